//! A task, with the same structure as its file. Doc comments on these types are the descriptions in the published schema.

mod comments;
mod file;
mod steps;
mod urls;
mod validate;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

pub use self::{
    file::{ErrorPath, MAX_TASK_FILE_BYTES, TaskError, parse_yaml},
    validate::{MAX_GOAL_LENGTH, MAX_ITEM_COUNT, MAX_NAME_LENGTH, MAX_STEP_COUNT, MAX_TEXT_LENGTH, MAX_WAIT_MS},
};
use crate::{Action, Control, Direction, FilePaths, InputValue, Target, VisitText, is_default, is_same_name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Where the run starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub url: Option<String>,
    /// Short for one `goal` step.
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// Exact values for goals. They win over any other text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub assertions: Vec<Assertion>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub browser: Emulation,
    /// What to cover in pictures, beyond secrets, private fields and private patterns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub masks: Vec<Mask>,
}

/// One step as it is written. Which keys it needs depends on `do`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub kind: StepKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub near: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub option: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<FilePaths>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub direction: Option<Direction>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ms: Option<u32>,
    /// A tab's index, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub index: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gone: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub person: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: Option<String>,
    /// Authorizes this one step.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirm: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Type,
    JsonSchema,
    strum::IntoStaticStr,
    VisitText,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "Verb")]
pub enum StepKind {
    #[default]
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Check,
    Uncheck,
    Type,
    Select,
    Upload,
    Drag,
    Press,
    Navigate,
    Back,
    SwitchTab,
    CloseTab,
    Scroll,
    AcceptDialog,
    DismissDialog,
    Wait,
    Goal,
}

/// A validated step.
#[derive(Clone, Debug, PartialEq)]
pub enum ParsedStep {
    Act { action: Action<Target>, confirm: bool },
    WaitForText(String),
    WaitUntilGone(String),
    WaitForUser(String),
    Goal { goal: String, confirm: bool },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The field's accessible name.
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret: Option<String>,
}

impl Input {
    pub fn is_for(&self, field: &Control) -> bool {
        is_same_name(&self.name, &field.name) && self.role.as_ref().is_none_or(|role| role == field.role.as_str())
    }

    pub fn to_value(&self) -> Option<InputValue> {
        let secret = self.secret.clone().map(|name| InputValue::Secret { name });
        secret.or_else(|| self.text.clone().map(|text| InputValue::Text { text }))
    }
}

/// One check of what is visible. `selector` goes with `value` or `checked`; the others stand alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Assertion {
    #[serde(default, skip_serializing_if = "is_default")]
    pub url_contains: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text_contains: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub selector_exists: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub selector: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked: Option<bool>,
    /// Only `ready`: the document has finished loading.
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: Option<String>,
}

/// What a task pins about its browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Emulation {
    /// The viewport, 1280 by 800 unless given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub width: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub height: Option<u32>,
    /// Device pixels per CSS pixel.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub locale: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timezone: Option<String>,
    /// `light` or `dark`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub color_scheme: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proxy: Option<String>,
    /// A PEM file with the one certificate to trust beyond the system's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub certificate: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub http_auth: Option<HttpAuth>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct HttpAuth {
    pub username: String,
    /// The name of the secret that holds the password.
    pub secret: String,
}

/// Exactly one of the keys is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Mask {
    #[serde(default, skip_serializing_if = "is_default")]
    pub selector: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub word: Option<String>,
    /// `[x, y, width, height]` in the viewport.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rect: Option<[i32; 4]>,
}
