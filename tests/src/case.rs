//! The schema of the case files, and their loader.

use std::{collections::BTreeMap, fs, path::Path};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::Table;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub name: String,

    pub page: String,
    pub pages: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,

    pub url: Option<String>,
    pub goal: Option<String>,
    pub steps: Option<Value>,
    pub inputs: Option<Value>,
    pub assertions: Vec<Value>,
    /// The task's other keys.
    pub task: Map<String, Value>,
    pub task_text: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    pub signal: Option<Signal>,
    pub timeout_seconds: Option<u64>,

    pub decisions: Option<Vec<ScriptedDecision>>,
    pub omit_decider_flag: bool,
    pub fault: Option<Fault>,
    pub decider_delay_ms: u64,
    pub probabilities: BTreeMap<String, f64>,
    pub cost: Option<f64>,

    pub expected_hits: Option<Vec<String>>,
    pub expected_status: Option<String>,
    pub expected_reason: Option<String>,
    pub expected_exit_code: Option<i32>,
    pub expected_output: Vec<String>,
    pub expected_message: Vec<String>,
    pub expected_answer: Vec<String>,
    pub forbidden_answer: Vec<String>,
    pub expected_citations: Vec<String>,
    /// Expected values in the result, by JSON pointer.
    pub expected_result: BTreeMap<String, Value>,
    pub expected_journal: Vec<String>,
    pub expected_view: Option<Vec<String>>,
    pub forbidden_view: Vec<String>,
    pub max_view_length: Option<usize>,
    pub forbidden_text: Vec<String>,
    pub expected_paths: Vec<String>,
    pub forbidden_paths: Vec<String>,
    pub max_decider_calls: Option<usize>,
    pub expected_files: BTreeMap<String, String>,
    pub forbidden_files: Vec<String>,
    pub video: Option<VideoExpectation>,
    pub follow_up: Option<FollowUp>,
}

/// The decision that the mock decider returns until the page reports `hit`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptedDecision {
    pub op: String,
    pub target: Option<String>,
    pub field: Option<String>,
    pub value: Option<String>,
    pub hit: String,
}

impl ScriptedDecision {
    pub fn new_click(target: &str, hit: String) -> Self {
        Self { op: "CLICK".into(), target: Some(target.into()), hit, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Hang,
    Html,
    #[serde(rename = "401")]
    Unauthorized,
    #[serde(rename = "429_once")]
    RateLimitedOnce,
    UnknownOption,
    InvalidSum,
    NotArgmax,
    MissingOption,
    Uniform,
    Rounded,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Signal {
    #[serde(rename = "SIGINT")]
    Interrupt,
    #[serde(rename = "SIGTERM")]
    Terminate,
    #[serde(rename = "SIGKILL")]
    Kill,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VideoExpectation {
    pub duration_seconds: Option<[f64; 2]>,
    pub expected_text: Vec<String>,
    pub forbidden_text: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FollowUp {
    Render,
    Replay,
    Tamper,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    #[serde(default)]
    defaults: Table,
    case: Vec<Table>,
}

impl Case {
    pub fn parse(text: &str) -> Self {
        toml::from_str(text).unwrap_or_else(|error| panic!("invalid case: {error}"))
    }

    pub fn to_task_text(&self) -> String {
        let url = self.url.as_deref().unwrap_or("{SITE}");
        let task_fields = json!({"url": url, "goal": self.goal, "steps": self.steps, "inputs": self.inputs, "assertions": self.assertions});
        let mut task = self.task.clone();
        task.extend(task_fields.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())));
        task.retain(|_, value| !value.is_null() && *value != json!([]));
        self.task_text.clone().unwrap_or_else(|| Value::from(task).to_string())
    }
}

/// Loads every case in `tests/cases`, named `group/name`. An invalid case yields an error for that case only.
pub fn load_cases() -> Vec<(String, Result<Case, String>)> {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/cases");
    let mut paths: Vec<_> =
        fs::read_dir(directory).expect("failed to read the case directory").flatten().map(|file| file.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    paths.iter().flat_map(|path| load_group(path)).collect()
}

fn load_group(path: &Path) -> Vec<(String, Result<Case, String>)> {
    let group_name = path.file_stem().unwrap_or_default().display();
    let case_file: CaseFile = match toml::from_str(&fs::read_to_string(path).expect("failed to read the case file")) {
        Ok(case_file) => case_file,
        Err(error) => return vec![(format!("{group_name}/"), Err(error.to_string()))],
    };
    let apply_defaults = |case_fields: Table| {
        let mut fields = case_file.defaults.clone();
        fields.extend(case_fields);
        let name = format!("{group_name}/{}", fields.get("name").and_then(|name| name.as_str()).unwrap_or_default());
        (name, fields.try_into().map_err(|error: toml::de::Error| error.to_string()))
    };
    case_file.case.iter().cloned().map(apply_defaults).collect()
}
