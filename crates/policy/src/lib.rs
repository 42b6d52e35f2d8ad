//! What a run may do: the URLs it may open, the pages it may send to a model, a user's rules, and the
//! risk of an action or a request.

pub mod risk;
mod rules;
mod scope;
mod sites;

pub use rules::{RuleError, RuleSubject, find_request_rule, find_rule, propose_rule, validate_rules};
pub use scope::{Scope, ScopeError};
pub use sites::{SiteMode, SiteModes, SiteRestriction, find_site_restrictions, find_url_restriction};
