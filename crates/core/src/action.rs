//! Actions on a page, and their results.

use std::{convert::Infallible, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Point, Reason, StepKind, VisitText};

/// `T` identifies the control: a `Target` in a task, a `ControlId` in a decision, a `Control` once it is bound to a page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action<T> {
    Click {
        target: T,
    },
    DoubleClick {
        target: T,
    },
    RightClick {
        target: T,
    },
    Hover {
        target: T,
    },
    Check {
        target: T,
    },
    Uncheck {
        target: T,
    },
    Type {
        target: T,
        value: InputValue,
    },
    Select {
        target: T,
        option: String,
    },
    Upload {
        target: T,
        file: FilePaths,
    },
    Drag {
        target: T,
        to: T,
    },
    Press {
        key: String,
    },
    Navigate {
        url: String,
    },
    Back,
    /// With no `tab`, activates the next tab, or the first after the last.
    SwitchTab {
        tab: Option<TabSelector>,
    },
    /// With no `tab`, closes the active tab.
    CloseTab {
        tab: Option<TabSelector>,
    },
    Scroll {
        direction: Direction,
        target: Option<T>,
    },
    AcceptDialog {
        text: Option<String>,
    },
    DismissDialog,
    Wait {
        ms: u32,
    },
}

impl<T> Action<T> {
    pub fn target(&self) -> Option<&T> {
        match self {
            Self::Click { target }
            | Self::DoubleClick { target }
            | Self::RightClick { target }
            | Self::Hover { target }
            | Self::Check { target }
            | Self::Uncheck { target }
            | Self::Type { target, .. }
            | Self::Select { target, .. }
            | Self::Upload { target, .. }
            | Self::Drag { target, .. } => Some(target),
            Self::Scroll { target, .. } => target.as_ref(),
            _ => None,
        }
    }

    pub fn kind(&self) -> StepKind {
        match self {
            Self::Click { .. } => StepKind::Click,
            Self::DoubleClick { .. } => StepKind::DoubleClick,
            Self::RightClick { .. } => StepKind::RightClick,
            Self::Hover { .. } => StepKind::Hover,
            Self::Check { .. } => StepKind::Check,
            Self::Uncheck { .. } => StepKind::Uncheck,
            Self::Type { .. } => StepKind::Type,
            Self::Select { .. } => StepKind::Select,
            Self::Upload { .. } => StepKind::Upload,
            Self::Drag { .. } => StepKind::Drag,
            Self::Press { .. } => StepKind::Press,
            Self::Navigate { .. } => StepKind::Navigate,
            Self::Back => StepKind::Back,
            Self::SwitchTab { .. } => StepKind::SwitchTab,
            Self::CloseTab { .. } => StepKind::CloseTab,
            Self::Scroll { .. } => StepKind::Scroll,
            Self::AcceptDialog { .. } => StepKind::AcceptDialog,
            Self::DismissDialog => StepKind::DismissDialog,
            Self::Wait { .. } => StepKind::Wait,
        }
    }

    /// Converts each control with `convert`, the target first.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Action<U> {
        let Ok(action) = self.try_map(|control| Ok::<_, Infallible>(convert(control)));
        action
    }

    /// Like `map`, but returns the first error of `convert`.
    pub fn try_map<U, E>(self, mut convert: impl FnMut(T) -> Result<U, E>) -> Result<Action<U>, E> {
        Ok(match self {
            Self::Click { target } => Action::Click { target: convert(target)? },
            Self::DoubleClick { target } => Action::DoubleClick { target: convert(target)? },
            Self::RightClick { target } => Action::RightClick { target: convert(target)? },
            Self::Hover { target } => Action::Hover { target: convert(target)? },
            Self::Check { target } => Action::Check { target: convert(target)? },
            Self::Uncheck { target } => Action::Uncheck { target: convert(target)? },
            Self::Type { target, value } => Action::Type { target: convert(target)?, value },
            Self::Select { target, option } => Action::Select { target: convert(target)?, option },
            Self::Upload { target, file } => Action::Upload { target: convert(target)?, file },
            Self::Drag { target, to } => Action::Drag { target: convert(target)?, to: convert(to)? },
            Self::Press { key } => Action::Press { key },
            Self::Navigate { url } => Action::Navigate { url },
            Self::Back => Action::Back,
            Self::SwitchTab { tab } => Action::SwitchTab { tab },
            Self::CloseTab { tab } => Action::CloseTab { tab },
            Self::Scroll { direction, target } => {
                Action::Scroll { direction, target: target.map(convert).transpose()? }
            }
            Self::AcceptDialog { text } => Action::AcceptDialog { text },
            Self::DismissDialog => Action::DismissDialog,
            Self::Wait { ms } => Action::Wait { ms },
        })
    }
}

/// One path, or a list for a field that takes several files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(untagged)]
pub enum FilePaths {
    One(String),
    Many(Vec<String>),
}

impl FilePaths {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }

    pub fn as_mut_slice(&mut self) -> &mut [String] {
        match self {
            Self::One(path) => std::slice::from_mut(path),
            Self::Many(paths) => paths,
        }
    }
}

impl<T: Into<String>> From<T> for FilePaths {
    fn from(path: T) -> Self {
        Self::One(path.into())
    }
}

impl fmt::Display for FilePaths {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.as_slice().join(", "))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(untagged)]
pub enum TabSelector {
    /// From 0, in the order that the open tabs were opened.
    Index(u32),
    /// Part of the tab's title or URL, ignoring case.
    Text(String),
}

impl fmt::Display for TabSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(formatter, "tab {index}"),
            Self::Text(text) => write!(formatter, "tab \"{text}\""),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum InputValue {
    /// Tokens such as `‹card:1›` in `text` are replaced by their values, only on the origins that they were read from.
    Text {
        text: String,
    },
    Secret {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// A control named in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema, VisitText)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// The accessible name, ignoring case and outer spaces.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Text of its row or card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub near: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ActionResult {
    pub delivery: DeliveryStatus,
    /// Why the action failed.
    #[serde(rename = "refusal")]
    pub error: Option<ActionError>,
    /// Where the pointer pressed.
    pub point: Option<Point>,
    pub act_ms: f64,
    pub settle_ms: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    NotSent,
    /// The input would have hit another element, so the in-page guard cancelled it.
    StoppedByGuard,
    EffectSeen,
    NoEffect,
    /// The input may have reached the page, so it is never sent again.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ActionError {
    pub reason: Reason,
    pub message: String,
}
