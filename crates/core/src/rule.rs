//! A user's rule for the gate. `pilothouse-policy` validates and matches it.

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::VisitText;

/// It matches an action or a request if every given key matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A host, with its subdomains.
    pub site: String,
    /// The control's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<String>,
    /// A method, a path glob and optionally an operation, such as `POST /orders/*`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// The largest amount, with its currency. An unknown amount or another currency does not match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_amount: Option<String>,
    /// The names of the only fields that may have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<String>>,
    pub decision: RuleDecision,
}

/// In ascending order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum RuleDecision {
    Allow,
    Ask,
    Deny,
}

/// `allow "Pay now" up to $50 on shop.example`.
impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.decision {
            RuleDecision::Allow => "allow",
            RuleDecision::Ask => "ask before",
            RuleDecision::Deny => "deny",
        })?;
        match (&self.control, &self.request) {
            (Some(control), Some(request)) => write!(formatter, " {request} from \"{control}\""),
            (Some(control), None) => write!(formatter, " \"{control}\""),
            (None, Some(request)) => write!(formatter, " {request}"),
            (None, None) => write!(formatter, " every change"),
        }?;
        self.max_amount.iter().try_for_each(|amount| write!(formatter, " up to {amount}"))?;
        for fields in self.fields.iter().filter(|fields| !fields.is_empty()) {
            write!(formatter, " that changes only {}", fields.join(", "))?;
        }
        write!(formatter, " on {}", self.site)
    }
}
