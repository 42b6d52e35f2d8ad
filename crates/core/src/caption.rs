//! Descriptions of actions, for users and for models.

use crate::{Action, Control, Direction, InputValue, Target, truncate};

/// Describes the control of an action.
pub trait DescribeTarget {
    fn describe(&self) -> String;
    /// Whether text typed into it must be omitted from a description.
    fn is_text_private(&self) -> bool;
}

impl DescribeTarget for Control {
    fn describe(&self) -> String {
        match self.repeated {
            true => self.label(),
            false => Control { role: self.role.clone(), name: self.name.clone(), ..Control::default() }.label(),
        }
    }

    fn is_text_private(&self) -> bool {
        self.private
    }
}

impl DescribeTarget for Target {
    fn describe(&self) -> String {
        let role = self.role.as_ref().map_or(String::new(), |role| format!("{role} "));
        let near = self.near.as_ref().map_or(String::new(), |near| format!(" near \"{near}\""));
        format!("{role}\"{}\"{near}", self.name.trim())
    }

    /// The field has not been located, so it may be private.
    fn is_text_private(&self) -> bool {
        true
    }
}

/// Calls `redact` on typed text before truncating it, since a truncated private value may not match.
pub fn describe_action<T: DescribeTarget>(action: &Action<T>, redact: impl Fn(&str) -> String) -> String {
    match action {
        Action::Click { target } => format!("Click {}", target.describe()),
        Action::DoubleClick { target } => format!("Double-click {}", target.describe()),
        Action::RightClick { target } => format!("Right-click {}", target.describe()),
        Action::Hover { target } => format!("Hover over {}", target.describe()),
        Action::Check { target } => format!("Check {}", target.describe()),
        Action::Uncheck { target } => format!("Uncheck {}", target.describe()),
        Action::Type { target, value } => match value {
            InputValue::Secret { name } => format!("Type ‹secret:{name}› into {}", target.describe()),
            InputValue::Text { text } if text.is_empty() => format!("Clear {}", target.describe()),
            InputValue::Text { .. } if target.is_text_private() => format!("Type into {}", target.describe()),
            InputValue::Text { text } => format!("Type \"{}\" into {}", truncate(&redact(text), 60), target.describe()),
        },
        Action::Select { target, option } => format!("Select \"{option}\" in {}", target.describe()),
        Action::Upload { target, file } => format!("Upload {file} to {}", target.describe()),
        Action::Drag { target, to } => format!("Drag {} to {}", target.describe(), to.describe()),
        Action::Press { key } => format!("Press {key}"),
        Action::Navigate { url } => format!("Open {url}"),
        Action::Back => "Go back".into(),
        Action::SwitchTab { tab: Some(tab) } => format!("Switch to {tab}"),
        Action::SwitchTab { tab: None } => "Switch to the next tab".into(),
        Action::CloseTab { tab: Some(tab) } => format!("Close {tab}"),
        Action::CloseTab { tab: None } => "Close the tab".into(),
        Action::Scroll { direction, target } => {
            let direction = match direction {
                Direction::Up => "up",
                Direction::Down => "down",
                Direction::Left => "left",
                Direction::Right => "right",
            };
            let suffix = target.as_ref().map_or(String::new(), |target| format!(" at {}", target.describe()));
            format!("Scroll {direction}{suffix}")
        }
        Action::AcceptDialog { .. } => "Accept the dialog".into(),
        Action::DismissDialog => "Dismiss the dialog".into(),
        Action::Wait { ms } => format!("Wait {ms} ms"),
    }
}
