//! A user's commands to a run.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Mask, Point, VisitText};

#[derive(Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Resume,
    /// Holds the next action once it is decided, before it runs.
    Pause,
    /// Runs the held action and holds the next.
    Step,
    Stop,
    /// Runs this option of the held decision instead of its `next_step`.
    Choose {
        step: u32,
        #[serde(rename = "head")]
        question: String,
        option: String,
    },
    /// Answers a `Prompt`. `text` is the requested value, or an instruction that accompanies a denial.
    Answer {
        id: u32,
        yes: bool,
        text: Option<String>,
    },
    /// Closes a prompt that nobody can answer any more, as if it had expired.
    Dismiss {
        id: u32,
    },
    /// Approves an approval prompt, and saves its `rule` in the settings.
    AllowAlways {
        id: u32,
    },
    Instruct {
        goal: Option<String>,
        instruction: Option<String>,
    },
    SetBreakpoints {
        breakpoints: Breakpoints,
    },
    /// Waits this long before each action.
    SlowMotion {
        ms: u32,
    },
    Record {
        on: bool,
    },
    AddMask {
        mask: Mask,
    },
    TakeOver,
    Input {
        input: UserInputEvent,
    },
    HandBack,
    Note {
        step: u32,
        text: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Breakpoints {
    /// Pause when the top probability is below this.
    #[serde(rename = "below")]
    pub min_probability: Option<f64>,
    /// Pause when the top option leads the next by less than this.
    #[serde(rename = "margin")]
    pub min_margin: Option<f64>,
    /// Values of `do`.
    pub operations: Vec<String>,
    #[serde(rename = "addresses")]
    pub url_substrings: Vec<String>,
    pub steps: Vec<u32>,
    /// Zero-based indexes of task steps.
    pub task_steps: Vec<u32>,
}

/// Input from the live view during manual control.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum UserInputEvent {
    Move {
        at: Point,
    },
    Down {
        at: Point,
        clicks: u32,
    },
    Up {
        at: Point,
        clicks: u32,
    },
    Wheel {
        at: Point,
        dx: i32,
        dy: i32,
    },
    /// A name that `Key::parse` accepts. A single character is typed.
    Key {
        key: String,
    },
    Paste {
        text: String,
    },
}
