//! Validation of a task.

use itertools::Itertools;

use crate::{Assertion, Emulation, ErrorPath, Input, Mask, ParsedStep, Task, TaskError, parse_http_url};

pub const MAX_STEP_COUNT: usize = 10_000;
/// For each of `inputs`, `assertions` and `masks`.
pub const MAX_ITEM_COUNT: usize = 200;
pub const MAX_GOAL_LENGTH: usize = 4_000;
pub const MAX_TEXT_LENGTH: usize = 100_000;
/// For names, options, selectors and other text that is searched for.
pub const MAX_NAME_LENGTH: usize = 2_000;
pub const MAX_WAIT_MS: u32 = 600_000;

/// The error is a message without its `ErrorPath`.
pub(super) type ValidationResult<T = ()> = Result<T, String>;

impl Task {
    pub fn validate(&self) -> Result<(), TaskError> {
        if let Some(url) = &self.url {
            parse_http_url(url).map_err(|error| error_at("url", None)(error.to_string()))?;
        }
        if self.parse_steps()?.is_empty() && self.assertions.is_empty() {
            return Err(TaskError::new("the task has nothing to do; give it a `goal`, `steps` or `assertions`"));
        }
        validate_each("inputs", &self.inputs, MAX_ITEM_COUNT, Input::validate)?;
        validate_each("assertions", &self.assertions, MAX_ITEM_COUNT, Assertion::validate)?;
        validate_each("masks", &self.masks, MAX_ITEM_COUNT, Mask::validate)?;
        self.browser.validate().map_err(error_at("browser", None))
    }

    /// Returns the steps in order. A top-level `goal` is one step.
    pub fn parse_steps(&self) -> Result<Vec<ParsedStep>, TaskError> {
        let Some(goal) = &self.goal else {
            return validate_each("steps", &self.steps, MAX_STEP_COUNT, crate::Step::parse);
        };
        let goal = match self.steps.as_slice() {
            [] => require_non_empty("goal", goal, MAX_GOAL_LENGTH),
            _ => Err("a task has `goal` or `steps`, not both; write the goal as a step with `do: goal`".to_owned()),
        };
        Ok(vec![ParsedStep::Goal { goal: goal.map_err(error_at("goal", None))?, confirm: false }])
    }

    /// The secrets that the task names.
    pub fn collect_secret_names(&self) -> Vec<String> {
        let typed = self.steps.iter().map(|step| &step.secret).chain(self.inputs.iter().map(|input| &input.secret));
        typed.flatten().chain(self.browser.http_auth.iter().map(|auth| &auth.secret)).unique().cloned().collect()
    }
}

fn error_at(key: &'static str, index: Option<usize>) -> impl Fn(String) -> TaskError {
    move |message| TaskError { line: None, path: Some(ErrorPath { key, index }), message }
}

fn validate_each<T, U>(
    key: &'static str,
    items: &[T],
    max_count: usize,
    validate: fn(&T) -> ValidationResult<U>,
) -> Result<Vec<U>, TaskError> {
    if items.len() > max_count {
        return Err(error_at(key, None)(format!("there are {}, and the limit is {max_count}", items.len())));
    }
    items.iter().enumerate().map(|(index, item)| validate(item).map_err(error_at(key, Some(index)))).collect()
}

pub(super) fn require_max_length(key: &str, text: &str, max_length: usize) -> ValidationResult<String> {
    match text.chars().count() {
        length if length > max_length => Err(format!("`{key}` has {length} characters, and the limit is {max_length}")),
        _ => Ok(text.to_owned()),
    }
}

pub(super) fn require_non_empty(key: &str, text: &str, max_length: usize) -> ValidationResult<String> {
    if text.trim().is_empty() { Err(format!("`{key}` is empty")) } else { require_max_length(key, text, max_length) }
}

impl Input {
    fn validate(&self) -> ValidationResult {
        require_non_empty("name", &self.name, MAX_NAME_LENGTH)?;
        super::steps::parse_input_value(self.text.as_deref(), self.secret.as_deref()).map(drop)
    }
}

impl Assertion {
    fn validate(&self) -> ValidationResult {
        let keys = [
            ("urlContains", &self.url_contains),
            ("textContains", &self.text_contains),
            ("selectorExists", &self.selector_exists),
            ("selector", &self.selector),
            ("state", &self.state),
        ];
        let mut given = keys.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?)));
        let (key, text) = match (given.next(), given.next()) {
            (Some(only), None) => only,
            (Some((first, _)), Some((second, _))) => {
                return Err(format!("`{first}` and `{second}` are two assertions; start each with its own `-`"));
            }
            (None, _) => {
                return Err("it needs a value for urlContains, textContains, selectorExists, selector or state".into());
            }
        };
        require_non_empty(key, text, MAX_NAME_LENGTH)?;
        match (key, usize::from(self.value.is_some()) + usize::from(self.checked.is_some())) {
            ("selector", 1) => Ok(()),
            ("selector", _) => {
                Err("`selector` needs either `value` or `checked`; alone, write `selectorExists`".into())
            }
            (_, 1..) => Err("`value` and `checked` go with `selector`".into()),
            ("state", _) if text != "ready" => Err("the only `state` is `ready`".into()),
            _ => Ok(()),
        }
    }
}

impl Mask {
    pub fn validate(&self) -> Result<(), String> {
        match (&self.selector, &self.word, self.rect) {
            (Some(selector), None, None) => require_non_empty("selector", selector, MAX_NAME_LENGTH).map(drop),
            (None, Some(word), None) => require_non_empty("word", word, MAX_NAME_LENGTH).map(drop),
            (None, None, Some([_, _, 1..=i32::MAX, 1..=i32::MAX])) => Ok(()),
            (None, None, Some(_)) => Err("`rect` is [x, y, width, height], with a width and height above 0".into()),
            _ => Err("it needs exactly one of `selector`, `word` and `rect`".into()),
        }
    }
}

impl Emulation {
    fn validate(&self) -> ValidationResult {
        let is_valid_side = |pixels: Option<u32>| pixels.is_none_or(|pixels| (200..=4096).contains(&pixels));
        let is_well_formed = |text: &Option<String>, punctuation: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
            text.as_ref().is_none_or(|text| (2..=200).contains(&text.len()) && text.chars().all(is_allowed))
        };
        let rules = [
            (is_valid_side(self.width) && is_valid_side(self.height), "`width` and `height` are 200 to 4096"),
            (self.scale.is_none_or(|scale| (0.5..=4.0).contains(&scale)), "`scale` is 0.5 to 4"),
            (is_well_formed(&self.locale, "-_"), "`locale` is a language tag such as de-CH"),
            (is_well_formed(&self.timezone, "/_+-"), "`timezone` is a name such as Europe/Zurich"),
            (matches!(self.color_scheme.as_deref(), None | Some("light" | "dark")), "`color_scheme` is light or dark"),
            (
                is_well_formed(&self.proxy, ":/.-_[]"),
                "`proxy` is a URL such as http://proxy.example:3128, with no credentials",
            ),
        ];
        rules.iter().find(|(is_met, _)| !is_met).map_or(Ok(()), |(_, rule)| Err((*rule).to_owned()))
    }
}
