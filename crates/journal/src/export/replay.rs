//! The executed steps of a run, from which the task and Playwright exports are generated.

use pilothouse_core::{
    Action, ActionResult, BrowserEvent, Control, DeliveryStatus, InputValue, Observation, ParsedStep, Status, Target,
    Task, is_same_name,
};

use super::row_text::choose_row_text;
use crate::{
    ActionRecord, Change, RunDirectory, RunModel, StepRecord,
    error::{JournalError, Result},
};

pub(super) struct Replay {
    /// The original task's URL, browser options, masks and assertions, with no steps.
    pub base_task: Task,
    pub steps: Vec<ReplayStep>,
}

pub(super) enum ReplayStep {
    Action(Box<ReplayAction>),
    WaitForText(String),
    WaitUntilGone(String),
    WaitForUser(String),
    /// The newest tab has become the active tab.
    TabOpened,
    TabClosed,
    Downloaded,
}

impl ReplayStep {
    pub fn as_action(&self) -> Option<&ReplayAction> {
        if let Self::Action(replay_action) = self { Some(replay_action) } else { None }
    }
}

pub(super) struct ReplayAction {
    pub action: Action<Control>,
    pub caption: String,
    pub is_sensitive: bool,
    /// The action and the `confirm` flag of the original task's step, if that was an exact step.
    pub original: Option<(Action<Target>, bool)>,
    /// The path of the last successful HTTP write that the action caused.
    pub last_write_path: Option<String>,
    /// How long the action took to settle. Zero if a navigation or a write explains that time.
    pub settle_ms: f64,
    /// The goal that the action served, or an empty string.
    goal: String,
    /// The controls of the step's observation that have the role and name of one of the action's.
    namesakes: Vec<Control>,
}

impl Replay {
    pub fn from_run(run: &RunDirectory) -> Result<Self> {
        let model = run.model();
        let task = model
            .task()
            .ok_or_else(|| JournalError::InvalidInput("cannot export a run that has no started event".into()))?;
        let parsed_steps = task.parse_steps().unwrap_or_default();
        let mut steps = Vec::new();
        let mut is_new_tab_empty = false;
        let (mut current_task_step, mut repaired_task_step) = (None, None);
        for entry in model.timeline().iter().filter(|entry| entry.step > 0) {
            match entry.change {
                Change::StepStarted { task_step, .. } if current_task_step.replace(task_step) != Some(task_step) => {
                    steps.extend(parsed_steps.get(task_step as usize).and_then(convert_wait_step));
                }
                Change::StepRepaired { .. } => repaired_task_step = current_task_step,
                Change::ActionStarted(id) => {
                    let record = model.get_action(id);
                    if record.authorized_by.is_none() {
                        // The user's recorded action replaces the step that waits for a user.
                        steps.pop_if(|last| matches!(last, ReplayStep::WaitForUser(_)));
                        steps.push(ReplayStep::Action(ReplayAction::new(run, record, None)?.into()));
                    } else if !has_failed(record) {
                        let original = match current_task_step.and_then(|index| parsed_steps.get(index as usize)) {
                            // `confirm` applies to the target that the task names, not to a repaired one.
                            Some(ParsedStep::Act { action, confirm }) => {
                                Some((action.clone(), *confirm && repaired_task_step != current_task_step))
                            }
                            _ => None,
                        };
                        steps.push(ReplayStep::Action(ReplayAction::new(run, record, original)?.into()));
                    }
                }
                Change::Browser(BrowserEvent::TabOpened) => {
                    steps.push(ReplayStep::TabOpened);
                    is_new_tab_empty = true;
                }
                Change::Browser(BrowserEvent::Navigated { .. }) => is_new_tab_empty = false,
                Change::Browser(BrowserEvent::Downloaded { ref path }) => {
                    // A tab that only led to a download closes without an event.
                    steps.pop_if(|last| is_new_tab_empty && matches!(last, ReplayStep::TabOpened));
                    // Playwright's browser can display a PDF instead.
                    steps.extend((!path.ends_with(".pdf")).then_some(ReplayStep::Downloaded));
                }
                Change::Browser(BrowserEvent::TabClosed) => steps.push(ReplayStep::TabClosed),
                _ => {}
            }
        }
        let mut base_task = Task { goal: None, steps: Vec::new(), inputs: Vec::new(), ..task.clone() };
        base_task.url = base_task.url.or_else(|| find_first_url(model));
        if model.result().is_none_or(|result| result.status != Status::Complete) {
            base_task.assertions.clear();
        }
        Ok(Self { base_task, steps })
    }
}

fn has_failed(record: &ActionRecord) -> bool {
    let has_error = |result: &ActionResult| result.delivery == DeliveryStatus::StoppedByGuard || result.error.is_some();
    record.has_blocked_request || record.result().is_some_and(has_error)
}

fn convert_wait_step(step: &ParsedStep) -> Option<ReplayStep> {
    match step {
        ParsedStep::WaitForText(text) => Some(ReplayStep::WaitForText(text.clone())),
        ParsedStep::WaitUntilGone(text) => Some(ReplayStep::WaitUntilGone(text.clone())),
        ParsedStep::WaitForUser(reason) => Some(ReplayStep::WaitForUser(reason.clone())),
        ParsedStep::Act { .. } | ParsedStep::Goal { .. } => None,
    }
}

fn find_first_url(model: &RunModel) -> Option<String> {
    model.timeline().iter().find_map(|entry| match &entry.change {
        Change::Browser(BrowserEvent::Navigated { url }) => Some(url.clone()),
        _ => None,
    })
}

impl ReplayAction {
    fn new(run: &RunDirectory, record: &ActionRecord, original: Option<(Action<Target>, bool)>) -> Result<Self> {
        let mut action = (*record.action).clone();
        if let Action::Type { value, .. } = &mut action
            && let InputValue::Text { text } = value
            && let Some(name) = get_secret_name(text)
        {
            *value = InputValue::Secret { name };
        }
        let detail = run.read_step_detail(record.step)?;
        let step = run.model().find_step(record.step);
        let is_last_action = |step: &&StepRecord| step.actions.last().is_some_and(|last| std::ptr::eq(last, record));
        let mut writes = step.filter(is_last_action).into_iter().flat_map(|step| &step.writes);
        let last_write = writes.rfind(|write| {
            write.status.is_some_and(|status| status < 400) && !matches!(&*write.request.method, "GET" | "WEBSOCKET")
        });
        let is_navigation = |event: &BrowserEvent| matches!(event, BrowserEvent::Navigated { .. });
        let has_request =
            last_write.is_some() || step.is_some_and(|step| step.browser_events.iter().any(is_navigation));
        Ok(Self {
            caption: record.caption.clone(),
            is_sensitive: record.is_sensitive,
            last_write_path: last_write.map(|write| write.request.path.clone()),
            settle_ms: record.result().filter(|_| !has_request).map_or(0.0, |result| result.settle_ms),
            goal: detail.input.map_or_default(|input| input.goal),
            namesakes: detail.observation.map_or_default(|observation| find_namesakes(*observation, &action)),
            action,
            original,
        })
    }

    /// Returns the `Target` that `control` must match in a replay.
    pub fn build_target(&self, control: &Control) -> Target {
        let original = self.original.as_ref().and_then(|(action, _)| action.target());
        let original = original.filter(|target| is_same_name(&target.name, &control.name));
        // A sensitive control such as Delete must be in the same row in a replay, even if its name is unique.
        let needs_row = control.repeated || control.name.is_empty() || self.is_sensitive;
        let near =
            original.and_then(|target| target.near.clone()).or_else(|| needs_row.then(|| self.choose_near(control))?);
        Target { name: control.name.clone(), role: Some(control.role.to_string()), near }
    }

    /// Returns text of the row of `control`, or else of its section, that distinguishes it from its namesakes.
    fn choose_near(&self, control: &Control) -> Option<String> {
        let others = self.namesakes.iter().filter(|other| other.id != control.id && is_namesake(other, control));
        let (rows, sections): (Vec<&str>, Vec<&str>) = others.map(|other| (&*other.context, &*other.section)).unzip();
        let choose_section =
            || (!sections.is_empty()).then(|| choose_row_text(&control.section, &sections, &self.goal))?;
        choose_row_text(&control.context, &rows, &self.goal).or_else(choose_section)
    }
}

fn is_namesake(left: &Control, right: &Control) -> bool {
    left.role == right.role && is_same_name(&left.name, &right.name)
}

fn find_namesakes(observation: Observation, action: &Action<Control>) -> Vec<Control> {
    let mut targets = Vec::new();
    action.clone().map(|target| targets.push(target));
    observation
        .controls
        .into_iter()
        .filter(|control| targets.iter().any(|target| is_namesake(control, target)))
        .collect()
}

/// Returns the name of the secret that replaces `text`, if `text` is one token. A token is valid only in its own run.
fn get_secret_name(text: &str) -> Option<String> {
    let token = text.strip_circumfix('‹', '›').filter(|token| !token.contains('›'))?;
    let (kind, name) = token.split_once(':')?;
    Some(if kind == "secret" { name.to_owned() } else { format!("{kind}_{name}") })
}
