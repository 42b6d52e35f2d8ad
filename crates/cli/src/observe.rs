//! `pilothouse observe`.

use anyhow::anyhow;
use pilothouse_agent::{ObservedPage, PageObserver, RunOptions, Settings};
use pilothouse_browser::ObserveOptions;
use pilothouse_core::{Observation, Status, Task, parse_http_url};

use crate::{
    error::{ExitResult, Interrupted, usage_error},
    flags::{BrowserFlags, ScopeFlags},
    progress::print_warning,
    signals,
    terminal::{print_json, print_stdout, sanitize_line, sanitize_lines},
};

#[derive(clap::Args)]
pub struct Args {
    /// The page; with --attach, the open tab unless given
    #[arg(required_unless_present = "attach")]
    url: Option<String>,
    /// Also show far-off controls that match these words
    #[arg(long)]
    goal: Option<String>,
    /// The size of the view
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    tokens: Option<u32>,
    /// Print the whole observation as JSON
    #[arg(long)]
    json: bool,
    /// How long to wait for the page to show something
    #[arg(long, value_name = "MS")]
    step_timeout_ms: Option<u32>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn execute(args: Args) -> ExitResult {
    let mut settings = Settings::load().map_err(usage_error)?;
    args.url.as_deref().map(parse_http_url).transpose().map_err(usage_error)?;
    settings.budgets.step_timeout_ms = args.step_timeout_ms.unwrap_or(settings.budgets.step_timeout_ms);
    let task = Task { url: args.url, ..Task::default() };
    let options = RunOptions {
        browser: args.browser.build_options(&settings),
        allow_domains: args.scope.read_domains()?,
        allow_origins: args.scope.allow_origin.clone(),
        ..settings.run_options(task, &args.scope.parse_secrets()?).map_err(usage_error)?
    };
    let view = build_view_options(args.goal.unwrap_or_default(), args.tokens);
    let stop_token = signals::cancel_on_interrupt()?;
    let observer = PageObserver::new(options).map_err(usage_error)?;
    let result = stop_token.run_until_cancelled(observer.observe(view)).await;
    observer.close().await;
    let ObservedPage { blocked_url, observation } =
        result.ok_or(Interrupted)?.map_err(|error| anyhow!(error.message))?;
    if let Some(url) = blocked_url {
        print_warning(&format!("the page leads to {url}, outside the scope; allow its host with --allow-domain"));
    }
    match observation {
        None => return Ok(Status::Blocked.exit_code()),
        Some(observation) if args.json => print_json(&observation)?,
        Some(observation) => print_stdout(sanitize_lines(&format_page_view(&observation)))?,
    }
    Ok(0)
}

pub fn build_view_options(focus: String, tokens: Option<u32>) -> ObserveOptions {
    ObserveOptions { focus, tokens: tokens.map_or(ObserveOptions::default().tokens, |tokens| tokens as usize) }
}

/// A line with the title and the URL, followed by the view or the open dialog.
pub fn format_page_view(observation: &Observation) -> String {
    let body = match &observation.dialog {
        Some(dialog) => format!("A {} dialog is open: {}", dialog.kind, dialog.message),
        None => observation.to_prompt_text(),
    };
    format!("{}\n{body}", sanitize_line(format!("{} <{}>", observation.title, observation.url).trim_start()))
}
