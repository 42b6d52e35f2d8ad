//! The state that persists between decisions, as JSON in `DecisionInput::decider_state`. Journals store it, so the
//! serialized names are fixed.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::civil::Date;
use pilothouse_core::{Action, ControlId, DecisionInput};
use serde::{Deserialize, Serialize};

use super::page::{IndexedControl, Page};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedState {
    pub action: Action<ControlId>,
    /// The state to restore if `action` fails, and if it succeeds.
    pub before: PlanState,
    pub after: PlanState,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanState {
    #[serde(rename = "index")]
    pub step_index: usize,
    pub step: StepState,
    /// The labels on the page whose "and" does not split the goal.
    pub labels: BTreeSet<String>,
    /// The goal's nouns that pages have shown to be types of records.
    pub categories: BTreeSet<String>,
    /// The number of user instructions already read, and the range of steps that each denial removed, in order.
    #[serde(rename = "heard")]
    pub instruction_count: usize,
    #[serde(rename = "struck")]
    pub removed_steps: Vec<Range<usize>>,
    /// An interaction with a widget that needs a further action.
    pub pending: Option<PendingWidget>,
    /// A form with changes that have not been submitted.
    #[serde(rename = "unsent")]
    pub dirty_form: Option<DirtyForm>,
    /// The form that the last action submitted.
    #[serde(rename = "sent")]
    pub submitted_form: Option<DirtyForm>,
    /// The controls and alerts that were present before the last action.
    #[serde(rename = "seen")]
    pub seen_controls: BTreeSet<ControlId>,
    pub alerts: Vec<String>,
    /// The supplied inputs and secrets already typed, each with its field.
    #[serde(rename = "supplied")]
    pub filled_inputs: BTreeSet<String>,
    /// Text that a "copy" step took from the page.
    pub copied: Option<String>,
    /// The reasons why the goal is not verified.
    #[serde(rename = "doubts")]
    pub warnings: Vec<String>,
}

/// The state of the current step. Each set of `usize` holds indexes in `Clause::tokens`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepState {
    /// The tokens that an action has executed.
    #[serde(rename = "spent")]
    pub consumed_tokens: BTreeSet<usize>,
    /// The tokens that matched an intermediate control, such as a tab or a row.
    #[serde(rename = "passed")]
    pub navigation_tokens: BTreeSet<usize>,
    /// Whether the control that the verb names has been clicked.
    pub done: bool,
    /// Whether a link was followed after that click.
    #[serde(rename = "has_strayed")]
    pub has_navigated_away: bool,
    /// Whether a field has received its value, or already had it.
    pub filled: bool,
    /// The fields that contain a value from this step.
    pub fields: BTreeSet<ControlId>,
    #[serde(rename = "tried")]
    pub attempts: BTreeSet<Attempt>,
    /// The number of clicks so far, if the step requests several.
    #[serde(rename = "presses")]
    pub click_count: usize,
    /// The number of list pages already passed, and the number of entries on them.
    #[serde(rename = "pages")]
    pub page_count: usize,
    #[serde(rename = "skipped")]
    pub skipped_count: usize,
    /// The target value of a slider or stepper, if the step gives a relative change.
    #[serde(rename = "level")]
    pub target_value: Option<f64>,
    /// The number of actions used to search for a control.
    #[serde(rename = "detours")]
    pub exploration_count: usize,
    /// The number of links followed on a guess since the last one that matched the step.
    pub guess_depth: usize,
    /// Whether an Edit button was clicked to reveal the step's field.
    pub is_editing: bool,
}

/// Something that a rule does at most once in a step. A number counts repetitions from 0, unless it is a `ControlId`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    Confirmation,
    Order,
    Hover,
    CookieSettings,
    #[serde(rename = "query")]
    SiteSearch,
    /// Present from typing the site search's query until submitting it.
    UnsubmittedQuery,
    Wait(u32),
    Scroll(u32),
    Back(u32),
    Page(usize),
    /// Pressing Escape to uncover this control.
    Escape(ControlId),
    /// Waiting for the suggestions of this field.
    SuggestionWait(ControlId),
    /// Using the control with this key.
    #[serde(untagged)]
    Control(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PendingWidget {
    /// `target` was typed, and suggestions may follow.
    Suggestion {
        field: ControlId,
        #[serde(rename = "wanted")]
        target: String,
    },
    /// A dropdown was opened to choose `target`.
    Option {
        field: ControlId,
        #[serde(rename = "wanted")]
        target: String,
    },
    Date {
        #[serde(rename = "wanted")]
        target: Date,
    },
    /// The clicked command may only have opened a menu. `before` is the step's state without that click.
    Menu {
        before: Box<StepState>,
        /// Whether the control declares that it has a menu.
        is_declared: bool,
    },
    /// A link that matched only by embedding may lead to one that matches by words.
    #[serde(rename = "Guess")]
    SimilarLink {
        before: Box<StepState>,
        #[serde(rename = "doubts")]
        warning_count: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DirtyForm {
    /// The field changed last.
    pub field: ControlId,
    pub name: String,
    pub form: Option<u32>,
    #[serde(rename = "duty")]
    pub policy: SubmitPolicy,
    pub is_search: bool,
}

/// Whether the goal implies submitting the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SubmitPolicy {
    /// "Type Ada into Name" does not submit.
    None,
    /// "Turn off alerts" clicks a Save button if there is one.
    #[serde(rename = "Save")]
    SaveIfOffered,
    /// "Search for kettles" is incomplete until the form is submitted.
    #[serde(rename = "Send")]
    Required,
}

impl DirtyForm {
    pub fn new(field: &IndexedControl, policy: SubmitPolicy) -> Self {
        Self { field: field.id, name: field.name.clone(), form: field.form, policy, is_search: field.is_search_box() }
    }

    /// Updates `field` and `form`, because some pages render a form again when a choice changes.
    pub fn relocate_field(&mut self, input: &DecisionInput, page: &Page) {
        let is_same_url = input.history.last().is_some_and(|entry| entry.url == page.observation.url);
        let is_replacement = |it: &&IndexedControl| it.name == self.name && it.is_field() && it.filled && !it.repeated;
        if is_same_url
            && let Some(field) = page.get_control(self.field).or_else(|| page.controls.iter().find(is_replacement))
        {
            (self.field, self.form) = (field.id, field.form);
        }
    }
}

impl PlanState {
    pub fn advance(&mut self) {
        self.step_index += 1;
        self.step = StepState::default();
    }
}
