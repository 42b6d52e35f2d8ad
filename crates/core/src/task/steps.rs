//! Conversion between a `Step`, as a file has it, and a `ParsedStep`.

use super::validate::{ValidationResult, require_max_length, require_non_empty};
use crate::{
    Action, Direction, FilePaths, InputValue, Key, MAX_GOAL_LENGTH, MAX_ITEM_COUNT, MAX_NAME_LENGTH, MAX_TEXT_LENGTH,
    MAX_WAIT_MS, ParsedStep, Step, StepKind, TabSelector, Target, parse_http_url,
};

impl StepKind {
    /// The value of `do`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The keys that a step of this kind may have, besides `do` and `confirm`.
    pub fn allowed_keys(self) -> &'static [&'static str] {
        match self {
            Self::Click | Self::DoubleClick | Self::RightClick | Self::Hover | Self::Check | Self::Uncheck => {
                &["name", "role", "near"]
            }
            Self::Type => &["name", "role", "near", "text", "secret"],
            Self::Select => &["name", "role", "near", "option"],
            Self::Upload => &["name", "role", "near", "file"],
            Self::Drag => &["name", "role", "near", "to"],
            Self::Scroll => &["name", "role", "near", "direction"],
            Self::Press => &["key"],
            Self::Navigate => &["url"],
            Self::Back | Self::DismissDialog => &[],
            Self::SwitchTab | Self::CloseTab => &["index", "text"],
            Self::AcceptDialog => &["text"],
            Self::Wait => &["ms", "text", "gone", "person"],
            Self::Goal => &["goal"],
        }
    }
}

impl Step {
    pub(super) fn parse(&self) -> ValidationResult<ParsedStep> {
        self.reject_unexpected_keys()?;
        let action = match self.kind {
            StepKind::Click => Action::Click { target: self.parse_target()? },
            StepKind::DoubleClick => Action::DoubleClick { target: self.parse_target()? },
            StepKind::RightClick => Action::RightClick { target: self.parse_target()? },
            StepKind::Hover => Action::Hover { target: self.parse_target()? },
            StepKind::Check => Action::Check { target: self.parse_target()? },
            StepKind::Uncheck => Action::Uncheck { target: self.parse_target()? },
            StepKind::Type => Action::Type {
                target: self.parse_target()?,
                value: parse_input_value(self.text.as_deref(), self.secret.as_deref())?,
            },
            StepKind::Select => Action::Select {
                target: self.parse_target()?,
                option: require_max_length("option", require_key("option", &self.option)?, MAX_NAME_LENGTH)?,
            },
            StepKind::Upload => Action::Upload {
                target: self.parse_target()?,
                file: validate_file_paths(require_key("file", &self.file)?)?,
            },
            StepKind::Drag => Action::Drag {
                target: self.parse_target()?,
                to: validate_target(require_key("to", &self.to)?.clone())?,
            },
            StepKind::Press => {
                let key = require_key("key", &self.key)?.clone();
                Key::parse(&key).map_err(|error| error.to_string())?;
                Action::Press { key }
            }
            StepKind::Navigate => {
                let url = require_key("url", &self.url)?.clone();
                parse_http_url(&url).map_err(|error| error.to_string())?;
                Action::Navigate { url }
            }
            StepKind::Back => Action::Back,
            StepKind::SwitchTab => Action::SwitchTab { tab: self.parse_tab()? },
            StepKind::CloseTab => Action::CloseTab { tab: self.parse_tab()? },
            StepKind::Scroll => {
                let has_target = self.name.is_some() || self.role.is_some() || self.near.is_some();
                let target = has_target.then(|| self.parse_target()).transpose()?;
                Action::Scroll { direction: self.direction.unwrap_or(Direction::Down), target }
            }
            StepKind::AcceptDialog => Action::AcceptDialog {
                text: self.text.as_ref().map(|text| require_max_length("text", text, MAX_TEXT_LENGTH)).transpose()?,
            },
            StepKind::DismissDialog => Action::DismissDialog,
            StepKind::Wait => return self.parse_wait(),
            StepKind::Goal => {
                let goal = require_non_empty("goal", require_key("goal", &self.goal)?, MAX_GOAL_LENGTH)?;
                return Ok(ParsedStep::Goal { goal, confirm: self.confirm });
            }
        };
        Ok(ParsedStep::Act { action, confirm: self.confirm })
    }

    fn reject_unexpected_keys(&self) -> ValidationResult {
        let serialized = serde_json::to_value(self).unwrap_or_default();
        let allowed = self.kind.allowed_keys();
        let mut keys = serialized.as_object().into_iter().flat_map(|step| step.keys()).map(String::as_str);
        let Some(unexpected) = keys.find(|key| !["do", "confirm"].contains(key) && !allowed.contains(key)) else {
            return Ok(());
        };
        let allowed = if allowed.is_empty() { "no keys".to_owned() } else { allowed.join(", ") };
        Err(format!("`{unexpected}` does not go with `do: {}`, which takes {allowed}", self.kind.as_str()))
    }

    fn parse_target(&self) -> ValidationResult<Target> {
        validate_target(Target {
            name: require_key("name", &self.name)?.clone(),
            role: self.role.clone(),
            near: self.near.clone(),
        })
    }

    fn parse_tab(&self) -> ValidationResult<Option<TabSelector>> {
        match (self.index, &self.text) {
            (index, None) => Ok(index.map(TabSelector::Index)),
            (None, Some(text)) => Ok(Some(TabSelector::Text(require_non_empty("text", text, MAX_NAME_LENGTH)?))),
            (Some(_), Some(_)) => Err("it takes `index` or `text`, not both".to_owned()),
        }
    }

    fn parse_wait(&self) -> ValidationResult<ParsedStep> {
        match (self.ms, &self.text, &self.gone, &self.person) {
            (Some(ms @ ..=MAX_WAIT_MS), None, None, None) => {
                Ok(ParsedStep::Act { action: Action::Wait { ms }, confirm: false })
            }
            (Some(_), None, None, None) => Err(format!("`ms` is at most {MAX_WAIT_MS}")),
            (None, Some(text), None, None) => {
                require_non_empty("text", text, MAX_NAME_LENGTH).map(ParsedStep::WaitForText)
            }
            (None, None, Some(text), None) => {
                require_non_empty("gone", text, MAX_NAME_LENGTH).map(ParsedStep::WaitUntilGone)
            }
            (None, None, None, Some(reason)) => {
                require_non_empty("person", reason, MAX_NAME_LENGTH).map(ParsedStep::WaitForUser)
            }
            _ => Err("`do: wait` needs exactly one of `ms`, `text`, `gone` and `person`".to_owned()),
        }
    }
}

fn require_key<'a, T>(key: &str, value: &'a Option<T>) -> ValidationResult<&'a T> {
    value.as_ref().ok_or_else(|| format!("it needs a value for `{key}`"))
}

/// `name` may be empty if `role` or `near` identifies the control.
fn validate_target(target: Target) -> ValidationResult<Target> {
    let check_name =
        if target.role.is_none() && target.near.is_none() { require_non_empty } else { require_max_length };
    check_name("name", &target.name, MAX_NAME_LENGTH)?;
    for (key, text) in [("role", &target.role), ("near", &target.near)] {
        text.as_ref().map(|text| require_non_empty(key, text, MAX_NAME_LENGTH)).transpose()?;
    }
    Ok(target)
}

fn validate_file_paths(file: &FilePaths) -> ValidationResult<FilePaths> {
    let paths = file.as_slice();
    if !(1..=MAX_ITEM_COUNT).contains(&paths.len()) {
        return Err(format!("`file` lists {} paths, and must list 1 to {MAX_ITEM_COUNT}", paths.len()));
    }
    paths.iter().try_for_each(|path| require_non_empty("file", path, MAX_NAME_LENGTH).map(drop))?;
    Ok(file.clone())
}

pub(super) fn parse_input_value(text: Option<&str>, secret: Option<&str>) -> ValidationResult<InputValue> {
    match (text, secret) {
        (Some(text), None) => Ok(InputValue::Text { text: require_max_length("text", text, MAX_TEXT_LENGTH)? }),
        (None, Some(name)) => Ok(InputValue::Secret { name: require_non_empty("secret", name, MAX_NAME_LENGTH)? }),
        (Some(_), Some(_)) => Err("it takes `text` or `secret`, not both".to_owned()),
        (None, None) => {
            Err("it needs `text` or `secret`; quote text that starts with #, and write \"\" for none".to_owned())
        }
    }
}

impl From<Action<Target>> for Step {
    fn from(action: Action<Target>) -> Self {
        let mut step = Self { kind: action.kind(), ..Self::default() };
        if let Some(Target { name, role, near }) = action.target().cloned() {
            (step.name, step.role, step.near) = (Some(name), role, near);
        }
        match action {
            Action::Click { .. } | Action::Hover { .. } | Action::Check { .. } | Action::Uncheck { .. } => step,
            Action::DoubleClick { .. } | Action::RightClick { .. } | Action::Back | Action::DismissDialog => step,
            Action::SwitchTab { tab } | Action::CloseTab { tab } => match tab {
                Some(TabSelector::Index(index)) => Self { index: Some(index), ..step },
                Some(TabSelector::Text(text)) => Self { text: Some(text), ..step },
                None => step,
            },
            Action::Type { value: InputValue::Text { text }, .. } => Self { text: Some(text), ..step },
            Action::Type { value: InputValue::Secret { name }, .. } => Self { secret: Some(name), ..step },
            Action::Select { option, .. } => Self { option: Some(option), ..step },
            Action::Upload { file, .. } => Self { file: Some(file), ..step },
            Action::Drag { to, .. } => Self { to: Some(to), ..step },
            Action::Press { key } => Self { key: Some(key), ..step },
            Action::Navigate { url } => Self { url: Some(url), ..step },
            Action::Scroll { direction, .. } => Self { direction: Some(direction), ..step },
            Action::AcceptDialog { text } => Self { text, ..step },
            Action::Wait { ms } => Self { ms: Some(ms), ..step },
        }
    }
}
