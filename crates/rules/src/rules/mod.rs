//! The rules. Each proposes candidates with their features, and edits a copy of the state, which is kept only if its
//! best candidate is chosen.
//!
//! They are listed with prerequisites first. Once a rule has a candidate that outranks stopping, the candidates of later
//! rules get `Feature::Preempted`.

mod calendar;
mod checkboxes;
mod click;
mod completion;
mod confirm;
mod cookie_banner;
mod dialog;
mod direct_action;
mod drag;
mod dropdown;
mod dual_listbox;
mod explore;
mod form;
mod inputs;
pub mod list_selection;
mod menu;
mod metric;
mod missing_value;
pub mod overlay;
mod page_value;
mod ranking;
mod section;
mod slider;
mod split_input;
mod status;
mod submit;
mod suggestion;
pub mod verify;

use super::context::{RuleContext, RuleResult};
use super::state::PlanState;

/// The name that the journal records, and the rule.
type Rule = (&'static str, fn(&RuleContext, &mut PlanState) -> Option<RuleResult>);

/// The rules that complete what an earlier action started. They also apply after the last step.
pub const CONTINUATION_RULES: &[Rule] = &[
    ("answer dialog", dialog::answer_dialog),
    ("type remainder", split_input::type_remainder),
    ("move option", dual_listbox::move_option),
    ("select suggestion", suggestion::select_suggestion),
    ("select option", dropdown::select_option),
    ("select day", calendar::select_day),
    ("reject cookies", cookie_banner::reject_cookies),
    ("confirm command", confirm::confirm_dialog),
    ("resume step", menu::resume_step),
    ("submit query", explore::submit_query),
    ("submit before leaving", submit::submit_before_leaving),
    ("complete goal", completion::complete_goal),
];

/// The rules that execute the current step, or search for its control.
pub const STEP_RULES: &[Rule] = &[
    ("direct action", direct_action::execute_direct_action),
    ("drag", drag::drag_control),
    ("copy value", page_value::copy_value),
    ("open section", section::open_named_section),
    ("set all checkboxes", checkboxes::set_all_checkboxes),
    ("clear field", form::clear_field),
    ("fill field", form::fill_field),
    ("fill input", inputs::fill_inputs),
    ("request value", missing_value::request_field_value),
    ("uncheck others", checkboxes::uncheck_others),
    ("skip sign-in", missing_value::skip_if_signed_in),
    ("complete navigation", completion::complete_navigation),
    ("click", click::click_named_control),
    ("select status", status::select_status),
    ("submit form", submit::submit_step_form),
    ("submit by synonym", submit::submit_by_synonym),
    ("check out", confirm::complete_checkout),
    ("empty form", missing_value::handle_empty_form),
    ("complete step", completion::complete_step),
    ("sign-in wall", missing_value::report_sign_in_wall),
    ("explore", explore::explore),
    ("stop", completion::report_blocked),
];
