//! Geometry, tabs, browser events and explanations of what a page offers.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Control, VisitText};

/// CSS pixels from the top left of the tab's viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

/// Why an element was or was not offered to the decider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Explanation {
    #[serde(rename = "standing")]
    pub availability: ControlAvailability,
    /// A short description of the element, and of whatever hides or covers it.
    pub detail: String,
    pub control: Option<Control>,
    /// An assertion about the element that currently passes.
    #[serde(rename = "check")]
    pub assertion: Option<crate::Assertion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum ControlAvailability {
    Offered,
    Hidden,
    Covered,
    Disabled,
    OffScreen,
    OverBudget,
    NotAControl,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Tab {
    pub index: u32,
    pub url: String,
    pub active: bool,
}

/// An event in the browser that is not part of an `ActionResult`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum BrowserEvent {
    Navigated {
        url: String,
    },
    TabOpened,
    TabClosed,
    Alert {
        message: String,
    },
    Downloaded {
        path: String,
    },
    DownloadFailed {
        name: String,
        cause: String,
    },
    /// A document outside the scope; its request was never sent.
    #[serde(rename = "refused")]
    NavigationBlocked {
        url: String,
        frame: bool,
    },
    ConsoleError {
        text: String,
    },
    RequestFailed {
        url: String,
        cause: String,
    },
}
