//! Test utilities: input builders, a page notation, and a mock model server on loopback.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router, routing::post};
use parking_lot::Mutex;
use pilothouse_core::{Block, BlockKind, Control, DecisionInput, Line, Observation, PageContent, Role};
use pilothouse_privacy::{Redacted, Redactor};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{DeciderOptions, Models, providers};

pub fn build_proptest_config() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn build_control(id: u32, role: &str, name: &str) -> Control {
    let role = Role::from(role);
    let (editable, checked) =
        (matches!(role, Role::Textbox | Role::Combobox), (role == Role::Checkbox).then_some(false));
    Control { id, role, name: name.into(), editable, checked, ..Control::default() }
}

pub fn build_input(goal: &str, controls: Vec<Control>) -> DecisionInput {
    let build_line = |control: &Control| Line {
        text: control.to_string(),
        off_screen: control.off_screen,
        control_ids: vec![control.id],
        ..Line::default()
    };
    let lines = controls.iter().map(build_line).collect();
    let observation = Observation { url: "https://shop.example/".into(), lines, controls, ..Observation::default() };
    DecisionInput { goal: goal.into(), today: "2027-01-02".into(), observation, ..DecisionInput::default() }
}

#[expect(clippy::disallowed_methods, reason = "test inputs contain no secret")]
pub fn build_redactor() -> Redactor {
    Redactor::load(&[], None).unwrap()
}

pub fn redact<T: pilothouse_core::VisitText>(value: T) -> Redacted<T> {
    build_redactor().redact(value)
}

/// Parses one block from each line of `text`: `# heading`, `= header | row`, `| row | cells`, `- item | lines`,
/// `_ footer | row`, `> spanning row`, `: label | value`, or plain text.
pub fn parse_page(url: &str, text: &str) -> PageContent {
    let mut group = 0;
    let parse_block = |line: &str| {
        let (kind, text) = match line.split_at_checked(2) {
            Some(("# ", text)) => (BlockKind::Heading, text),
            Some(("= ", text)) => (BlockKind::HeaderRow, text),
            Some(("| ", text)) => (BlockKind::Row, text),
            Some(("- ", text)) => (BlockKind::Item, text),
            Some(("_ ", text)) => (BlockKind::FooterRow, text),
            Some(("> ", text)) => (BlockKind::SpanningRow, text),
            Some((": ", text)) => (BlockKind::Field, text),
            _ => (BlockKind::Text, line),
        };
        let is_listed = !matches!(kind, BlockKind::Heading | BlockKind::Text);
        group += u32::from(!is_listed || kind == BlockKind::HeaderRow);
        let cells = text.split('|').filter(|_| is_listed).map(|cell| cell.trim().to_owned()).collect();
        Block {
            kind,
            text: text.into(),
            cells,
            group: (is_listed && kind != BlockKind::Field).then_some(group),
            ..Block::default()
        }
    };
    let blocks = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(parse_block).collect();
    PageContent { url: url.into(), blocks, ..PageContent::default() }
}

/// The configured replies of a `MockServer`, and the requests that it received.
#[derive(Default)]
pub struct MockResponses {
    /// By question ID: the name of the option to choose, a substring of its description, or the probability of yes.
    /// Other questions get a uniform distribution.
    pub answers: Vec<(&'static str, Value)>,
    /// Text model replies by schema name. Each is used once, in order. A string is sent verbatim.
    pub texts: Vec<(&'static str, Value)>,
    /// The HTTP statuses of the first System One requests.
    pub failures: Vec<u16>,
    pub requests: Vec<Value>,
}

type SharedResponses = Arc<Mutex<MockResponses>>;

pub struct MockServer {
    pub url: String,
    responses: SharedResponses,
}

impl MockServer {
    pub async fn start(responses: MockResponses) -> Self {
        let responses = SharedResponses::new(responses.into());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/v1/systemone", post(handle_system_one))
            .route("/chat/completions", post(handle_chat_completion));
        tokio::spawn(axum::serve(listener, routes.with_state(responses.clone())).into_future());
        Self { url, responses }
    }

    pub fn build_models(&self, with_text_model: bool, option_cap: Option<usize>) -> Models {
        let (text_model, text_url) = with_text_model.then(|| ("writer".into(), self.url.clone())).unzip();
        let options = DeciderOptions { name: self.url.clone(), option_cap, text_model, text_url, ..Default::default() };
        let decider = providers::build_decider_with_environment(&options, &|_| None).unwrap();
        Models::with_environment(decider, &options, &|_| None).unwrap()
    }

    pub fn get_requests(&self) -> Vec<Value> {
        self.responses.lock().requests.clone()
    }
}

async fn handle_system_one(
    State(responses): State<SharedResponses>,
    Json(request): Json<Value>,
) -> impl axum::response::IntoResponse {
    let mut responses = responses.lock();
    responses.requests.push(request.clone());
    let build_answer = |(id, question): (&String, &Value)| {
        let base_id = id.trim_end_matches("_within");
        let configured = responses
            .answers
            .iter()
            .find(|(configured_id, _)| *configured_id == base_id)
            .map(|(_, configured)| configured);
        let Some(options) = question["criteria"].as_object() else {
            return (id.clone(), json!({"type": "noul", "noul": configured.unwrap_or(&json!(0.5))}));
        };
        let is_match = |(name, text): &(&String, &Value)| {
            configured
                .and_then(Value::as_str)
                .is_some_and(|configured| *name == configured || text.as_str().unwrap().contains(configured))
        };
        let chosen =
            options.iter().filter(is_match).min_by_key(|(_, text)| text.to_string().len()).map(|(name, _)| name);
        let uniform = 1.0 / options.len() as f64;
        let probabilities =
            options.keys().map(|name| (name, chosen.map_or(uniform, |chosen| f64::from(chosen == name))));
        let choice = chosen.or(options.keys().next());
        (id.clone(), json!({"type": "choice", "choice": choice, "probabilities": Value::from_iter(probabilities)}))
    };
    let answers = Value::from_iter(request["questions"].as_object().unwrap().iter().map(build_answer));
    let usage = json!({"input_tokens": 100, "output_tokens": 5, "cost": 0.25});
    let (status, reply) = match responses.failures.is_empty() {
        true => (200, json!({"answers": answers, "usage": usage})),
        false => (responses.failures.remove(0), json!({"detail": "echoed page text"})),
    };
    (StatusCode::from_u16(status).unwrap(), [("retry-after-ms", "1")], Json(reply))
}

async fn handle_chat_completion(State(responses): State<SharedResponses>, Json(request): Json<Value>) -> Json<Value> {
    let mut responses = responses.lock();
    let index = responses.texts.iter().position(|(name, _)| request["response_format"]["json_schema"]["name"] == *name);
    let reply = index.map_or_default(|index| responses.texts.remove(index).1);
    responses.requests.push(request);
    let content = reply.as_str().map_or_else(|| reply.to_string(), Into::into);
    Json(json!({"choices": [{"finish_reason": "stop", "message": {"content": content}}]}))
}
