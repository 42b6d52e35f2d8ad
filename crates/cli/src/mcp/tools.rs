//! The tools and their arguments. No tool accepts an API key, an endpoint, a scope, an approval or an arbitrary path.

use std::{ops::RangeInclusive, path::Path, sync::Arc};

use anyhow::{Result, anyhow, bail, ensure};
use pilothouse_core::{
    Action, Assertion, ControlId, Input, MAX_NAME_LENGTH, ParsedStep, Step, StepKind, Target, Task, parse_http_url,
};
use rmcp::{
    ErrorData,
    model::{JsonObject, Tool, ToolAnnotations},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

const MAX_STEP_COUNT: usize = 50;
const MAX_URL_COUNT: usize = 8;

pub enum ToolCall {
    Task(Box<Task>),
    Observe(ObserveArguments),
    /// `navigate` and `wait` are one step each.
    Act(Vec<ActStep>),
    Find(FindArguments),
    Extract(ExtractArguments),
    Research(ResearchArguments),
    Tabs(TabsArguments),
    Screenshot,
}

pub enum ActStep {
    ByRef(Action<ControlId>),
    ByName(Box<ParsedStep>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TaskArguments {
    /// An instruction or a question, in words.
    goal: String,
    /// Where to start. By default, the open page.
    url: Option<String>,
    /// Exact values for fields.
    #[serde(default)]
    inputs: Vec<Input>,
    /// What must be visible at the end.
    #[serde(default)]
    assertions: Vec<Assertion>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ObserveArguments {
    /// Far-off controls that match these words are shown too.
    #[serde(default)]
    pub focus: String,
    /// The size of the view, from 100 to 20000.
    pub tokens: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ActArguments {
    steps: Vec<ClientStep>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClientStep {
    /// The control's number in the view, in place of `name`.
    #[serde(rename = "ref")]
    control_id: Option<ControlId>,
    /// With `ref`, where a drag ends.
    to_ref: Option<ControlId>,
    #[serde(flatten)]
    step: Step,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NavigateArguments {
    url: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaitArguments {
    ms: Option<u32>,
    /// Until this text shows.
    text: Option<String>,
    /// Until this text is gone.
    gone: Option<String>,
    /// Hands the page to the user at the window, for this reason.
    person: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindArguments {
    pub query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtractArguments {
    #[serde(default)]
    pub kind: ContentKind,
    /// Long content comes in parts, from 1.
    pub page: Option<usize>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum ContentKind {
    #[default]
    Text,
    Tables,
    Lists,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResearchArguments {
    /// At most 8.
    pub urls: Vec<String>,
    /// Of a long page, the passages with these words are kept.
    #[serde(default)]
    pub query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TabsArguments {
    /// The index of a tab to switch to.
    pub switch: Option<u32>,
    /// The index of a tab to close.
    pub close: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EmptyArguments {}

pub fn list_tools() -> Vec<Tool> {
    fn build_tool<T: JsonSchema + 'static>(name: &'static str, is_read_only: bool, description: &'static str) -> Tool {
        let mut tool = Tool::new(name, description, JsonObject::new()).with_input_schema::<T>();
        let schema = Arc::make_mut(&mut tool.input_schema);
        remove_confirm_property(schema);
        // Some clients reject an object schema that has no `properties`.
        schema.entry("properties").or_insert_with(|| JsonObject::new().into());
        tool.with_annotations(ToolAnnotations::new().read_only(is_read_only))
    }
    vec![
        build_tool::<TaskArguments>(
            "browser_task",
            false,
            "Pursue a goal within set budgets, and report briefly. Its tab stays open for the other tools.",
        ),
        build_tool::<ObserveArguments>("observe", true, "The page as compact text, with a [number] for each control."),
        build_tool::<ActArguments>(
            "act",
            false,
            "Run up to 50 steps in order and return what changed. A step names its control by `ref`, or by `name` with an optional `role` and `near` (text of its row). It stops at the first that fails.",
        ),
        build_tool::<NavigateArguments>("navigate", false, "Open a URL and return its view."),
        build_tool::<FindArguments>("find", true, "Search the whole page for controls, also those out of view."),
        build_tool::<ExtractArguments>("extract", true, "The whole page's text, tables or lists."),
        build_tool::<ResearchArguments>(
            "research",
            false,
            "Read several URLs at once, leaving the open page as it is.",
        ),
        build_tool::<TabsArguments>("tabs", false, "List the tabs, after switching to one or closing one."),
        build_tool::<EmptyArguments>("screenshot", true, "A screenshot of the viewport, with private values covered."),
        build_tool::<WaitArguments>(
            "wait",
            true,
            "Wait for exactly one of: a time, text to show, text to disappear, or a user.",
        ),
    ]
}

/// Removes the task files' `confirm` key, which a client may not set, from `schema` and its subschemas.
fn remove_confirm_property(schema: &mut JsonObject) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.shift_remove("confirm");
    }
    for value in schema.values_mut() {
        let children = if let Value::Array(items) = value { items.as_mut_slice() } else { std::slice::from_mut(value) };
        children.iter_mut().filter_map(Value::as_object_mut).for_each(remove_confirm_property);
    }
}

impl ToolCall {
    pub fn parse(name: &str, mut arguments: JsonObject, uploads_directory: Option<&Path>) -> Result<Self> {
        let from_step = |step: Step| Ok(Self::Act(vec![ActStep::ByName(Box::new(parse_step(step)?))]));
        match name {
            "browser_task" => {
                let TaskArguments { goal, url, inputs, assertions } = parse_arguments(arguments)?;
                let task = Task { goal: Some(goal), url, inputs, assertions, ..Task::default() };
                task.validate()?;
                Ok(Self::Task(Box::new(task)))
            }
            "act" => {
                // A single step may be passed without `steps`.
                if arguments.contains_key("do") {
                    arguments = JsonObject::from_iter([("steps".to_owned(), vec![arguments].into())]);
                }
                let ActArguments { steps } = parse_arguments(arguments)?;
                require_in_range("the length of `steps`", steps.len(), 1..=MAX_STEP_COUNT)?;
                let parse_numbered = |(step, number): (ClientStep, usize)| {
                    step.parse(uploads_directory).map_err(|error| anyhow!("step {number}: {error}"))
                };
                steps.into_iter().zip(1..).map(parse_numbered).collect::<Result<_, _>>().map(Self::Act)
            }
            "navigate" => from_step(
                Action::<Target>::Navigate { url: parse_arguments::<NavigateArguments>(arguments)?.url }.into(),
            ),
            "wait" => {
                let WaitArguments { ms, text, gone, person } = parse_arguments(arguments)?;
                from_step(Step { kind: StepKind::Wait, ms, text, gone, person, ..Step::default() })
            }
            "observe" => {
                let observe: ObserveArguments = parse_arguments(arguments)?;
                observe.tokens.map_or(Ok(()), |tokens| require_in_range("`tokens`", tokens as usize, 100..=20_000))?;
                validate_search_text(&observe.focus).map(|()| Self::Observe(observe))
            }
            "find" => parse_arguments(arguments)
                .and_then(|find: FindArguments| validate_search_text(&find.query).map(|()| Self::Find(find))),
            "research" => {
                let research: ResearchArguments = parse_arguments(arguments)?;
                require_in_range("the length of `urls`", research.urls.len(), 1..=MAX_URL_COUNT)?;
                research.urls.iter().try_for_each(|url| parse_http_url(url).map(drop))?;
                validate_search_text(&research.query).map(|()| Self::Research(research))
            }
            "extract" => parse_arguments(arguments).map(Self::Extract),
            "tabs" => parse_arguments(arguments).map(Self::Tabs),
            "screenshot" => parse_arguments(arguments).map(|EmptyArguments {}| Self::Screenshot),
            _ => bail!(ErrorData::invalid_params(format!("there is no tool named {name}"), None)),
        }
    }

    /// The first URL that the call opens.
    pub fn get_url(&self) -> Option<&str> {
        match self {
            Self::Task(task) => task.url.as_deref(),
            Self::Research(research) => research.urls.first().map(String::as_str),
            Self::Act(steps) => steps.first()?.get_url(),
            _ => None,
        }
    }
}

impl ActStep {
    /// Whether another document is active after the step, even if its URL is the same.
    pub fn replaces_document(&self) -> bool {
        let Self::ByName(step) = self else { return false };
        let ParsedStep::Act { action, .. } = &**step else { return false };
        matches!(action, Action::Navigate { .. } | Action::SwitchTab { .. } | Action::CloseTab { .. })
    }

    pub fn get_url(&self) -> Option<&str> {
        let Self::ByName(step) = self else { return None };
        match &**step {
            ParsedStep::Act { action: Action::Navigate { url }, .. } => Some(url),
            _ => None,
        }
    }
}

impl ClientStep {
    fn parse(self, uploads_directory: Option<&Path>) -> Result<ActStep> {
        let Self { control_id, to_ref, mut step } = self;
        ensure!(!step.confirm, "a client cannot confirm its own step; a user is asked where that is needed");
        // Matching `text` would reveal the title and the URL of a tab on a restricted site.
        let is_tab_step = matches!(step.kind, StepKind::SwitchTab | StepKind::CloseTab);
        ensure!(!is_tab_step || step.text.is_none(), "a client selects a tab by `index`, which the `tabs` tool lists");
        for path in step.file.iter_mut().flat_map(|file| file.as_mut_slice()) {
            *path = resolve_upload_path(path, uploads_directory)?;
        }
        let Some(control_id) = control_id else {
            ensure!(to_ref.is_none(), "`to_ref` requires `ref`");
            return Ok(ActStep::ByName(Box::new(parse_step(step)?)));
        };
        ensure!(step.kind.allowed_keys().contains(&"name"), "this step takes no `ref`");
        // With placeholder names, the task file validation can check the other keys.
        step.name = Some(control_id.to_string());
        step.to = to_ref.map(|to| Target { name: to.to_string(), ..Target::default() }).or(step.to);
        let mut control_ids = [Some(control_id), to_ref].into_iter().flatten();
        let ParsedStep::Act { action, .. } = parse_step(step)? else { bail!("this step takes no `ref`") };
        action
            .try_map(|_| control_ids.next().ok_or_else(|| anyhow!("with `ref`, a drag needs `to_ref`")))
            .map(ActStep::ByRef)
    }
}

fn resolve_upload_path(file: &str, uploads_directory: Option<&Path>) -> Result<String> {
    let directory = uploads_directory
        .ok_or_else(|| anyhow!("uploads are off; the operator can start the server with --uploads DIR"))?;
    let path = directory.join(file).canonicalize().ok().filter(|path| path.starts_with(directory) && path.is_file());
    path.map(|path| path.display().to_string()).ok_or_else(|| anyhow!("no such file in the uploads directory: {file}"))
}

fn parse_step(step: Step) -> Result<ParsedStep> {
    let steps = Task { steps: vec![step], ..Task::default() }.parse_steps();
    Ok(steps.map_err(|error| anyhow!(error.message))?.remove(0))
}

fn parse_arguments<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    Ok(serde_json::from_value(arguments.into())?)
}

fn validate_search_text(text: &str) -> Result<()> {
    require_in_range("the length of the search text", text.chars().count(), 0..=MAX_NAME_LENGTH)
}

fn require_in_range(name: &str, value: usize, range: RangeInclusive<usize>) -> Result<()> {
    ensure!(range.contains(&value), "{name} must be {} to {}, got {value}", range.start(), range.end());
    Ok(())
}
