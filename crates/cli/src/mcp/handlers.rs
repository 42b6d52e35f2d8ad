//! The implementation of each tool.

use base64::{Engine, engine::general_purpose::STANDARD};
use itertools::Itertools;
use pilothouse_agent::{RunError, Session};
use pilothouse_browser::diff_observations;
use pilothouse_core::{DeliveryStatus, Observation, Reason, Task};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use super::{
    page_text,
    tools::{ActStep, ExtractArguments, ObserveArguments, ResearchArguments, TabsArguments, ToolCall},
};
use crate::{
    observe::{build_view_options, format_page_view},
    terminal::get_serialized_name,
};

pub struct ToolHandler {
    pub session: Session,
    /// The last observation that the client received, in full or as a diff.
    last_observation: Option<Observation>,
    pub is_page_lost: bool,
}

/// Text for the client; `Err` if the call failed.
type ToolReply = Result<String, String>;

impl ToolHandler {
    pub fn new(session: Session) -> Self {
        Self { session, last_observation: None, is_page_lost: false }
    }

    /// Makes the next action return the full view, for a client that did not receive the last result.
    pub fn reset_view(&mut self) {
        self.last_observation = None;
    }

    pub async fn call_tool(&mut self, call: ToolCall) -> CallToolResult {
        let mut image = None;
        let reply = match call {
            ToolCall::Task(task) => Ok(self.run_task(*task).await),
            ToolCall::Act(steps) => Ok(self.run_steps(steps).await),
            ToolCall::Observe(arguments) => self.observe_page(arguments).await.map(Ok),
            ToolCall::Find(arguments) => self.find_controls(&arguments.query).await.map(Ok),
            ToolCall::Extract(ExtractArguments { kind, page }) => self
                .session
                .read_content()
                .await
                .map(|content| page_text::format_chunk(&content, kind, page.unwrap_or(1))),
            ToolCall::Research(arguments) => self.read_urls(arguments).await.map(Ok),
            ToolCall::Tabs(arguments) => self.update_tabs(arguments).await.map(Ok),
            ToolCall::Screenshot => self.session.screenshot().await.map(|frame| {
                image = Some(ContentBlock::image(STANDARD.encode(&frame.jpeg), "image/jpeg"));
                Ok(if frame.is_substitute {
                    "An earlier screenshot, because the current viewport could not be masked.".to_owned()
                } else {
                    "A screenshot of the viewport, with private values covered.".to_owned()
                })
            }),
        };
        let reply = reply.unwrap_or_else(|error| Err(self.handle_error(&error)));
        let (Ok(text) | Err(text)) = &reply;
        self.session.log_sent_text(text);
        let content = image.into_iter().chain([ContentBlock::text(text.as_str())]).collect();
        if reply.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) }
    }

    fn handle_error(&mut self, error: &RunError) -> String {
        self.record_failure(error.reason);
        let reason = error.reason.map_or_default(|reason| format!(" ({})", get_serialized_name(&reason)));
        format!("{}{reason}: {}", get_serialized_name(&error.status), error.message)
    }

    fn record_failure(&mut self, reason: Option<Reason>) {
        self.is_page_lost |=
            matches!(reason, Some(Reason::BrowserLost | Reason::PageCrashed | Reason::PageUnresponsive));
    }

    async fn run_task(&mut self, task: Task) -> ToolReply {
        let result = self.session.run_task(task).await;
        self.record_failure(result.reason);
        self.last_observation = None;
        let mut summary = json!(result);
        if let Some(fields) = summary.as_object_mut() {
            fields.retain(|key, value| key != "run" && !value.is_null() && *value != json!([]));
        }
        if result.status.exit_code() == 0 { Ok(summary.to_string()) } else { Err(summary.to_string()) }
    }

    async fn observe_page(&mut self, ObserveArguments { focus, tokens }: ObserveArguments) -> Result<String, RunError> {
        let observation = self.session.observe(&build_view_options(focus, tokens)).await?;
        Ok(format_page_view(self.last_observation.insert(observation)))
    }

    async fn run_steps(&mut self, steps: Vec<ActStep>) -> ToolReply {
        // Control IDs restart after a navigation, so the client needs the full view even for the same URL.
        self.last_observation.take_if(|_| steps.iter().any(ActStep::replaces_document));
        let (step_count, mut lines, mut newest_observation, mut has_failed) = (steps.len(), Vec::new(), None, false);
        for (step, number) in steps.into_iter().zip(1..) {
            let outcome = match step {
                ActStep::ByRef(action) => self.session.act(action).await,
                ActStep::ByName(step) => self.session.run_step(*step).await,
            };
            match outcome {
                Ok(outcome) => {
                    let has_no_effect =
                        outcome.result.is_some_and(|result| result.delivery == DeliveryStatus::NoEffect);
                    if step_count > 1 && has_no_effect {
                        lines.push(format!("Step {number} had no visible effect."));
                    }
                    newest_observation = Some(outcome.observation);
                }
                Err(error) => {
                    let prefix = (step_count > 1).then(|| format!("Stopped at step {number} of {step_count}. "));
                    lines.push(prefix.unwrap_or_default() + &self.handle_error(&error));
                    has_failed = true;
                    break;
                }
            }
        }
        lines.extend(newest_observation.map(|observation| self.format_changes(observation)));
        if has_failed { Err(lines.join("\n")) } else { Ok(lines.join("\n")) }
    }

    /// The diff from `last_observation`, or the full view if that is shorter or if the dialog or the URL, other
    /// than its fragment, changed.
    fn format_changes(&mut self, observation: Observation) -> String {
        let view = format_page_view(&observation);
        let same_page = self.last_observation.as_ref().filter(|previous| {
            previous.url.split('#').next() == observation.url.split('#').next() && previous.dialog == observation.dialog
        });
        let diff = same_page
            .map(|previous| {
                let new_url =
                    (previous.url != observation.url).then(|| format!("The URL is now <{}>.", observation.url));
                new_url
                    .into_iter()
                    .chain(diff_observations(previous, &observation).into_iter().map(String::from))
                    .join("\n")
            })
            .filter(|diff| diff.len() < view.len());
        self.last_observation = Some(observation);
        match diff {
            Some(diff) if diff.is_empty() => "Done. Nothing in the view changed.".to_owned(),
            Some(diff) => diff,
            None => view,
        }
    }

    async fn find_controls(&mut self, query: &str) -> Result<String, RunError> {
        let controls = self.session.search_controls(query).await?;
        let lines: Vec<String> = controls.iter().map(page_text::format_search_result).collect();
        Ok(if lines.is_empty() {
            "No control matches. Use extract to read the page's text.".to_owned()
        } else {
            lines.join("\n")
        })
    }

    async fn read_urls(&mut self, ResearchArguments { urls, query }: ResearchArguments) -> Result<String, RunError> {
        let contents = self.session.read_urls(&urls).await?;
        let format_section = |(content, number): (Result<_, RunError>, usize)| match content {
            Ok(content) => page_text::format_excerpt(&content, &query),
            Err(error) => format!("URL {number} was not read: {}", error.message),
        };
        Ok(contents.into_iter().zip(1..).map(format_section).join("\n\n"))
    }

    async fn update_tabs(&mut self, TabsArguments { switch, close }: TabsArguments) -> Result<String, RunError> {
        if let Some(index) = switch {
            self.session.switch_tab(index).await?;
        }
        if let Some(index) = close {
            self.session.close_tab(index).await?;
        }
        let tabs = self.session.list_tabs().await?;
        let mut lines =
            tabs.iter().map(|tab| format!("{} {}{}", tab.index, tab.url, if tab.active { " (active)" } else { "" }));
        Ok(lines.join("\n"))
    }
}
