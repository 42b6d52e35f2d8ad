//! `pilothouse doctor`: checks each component that a run depends on. Each configured model is sent one
//! made-up question.

use std::{fs, time::Instant};

use anyhow::{Result, anyhow};
use pilothouse_agent::{Settings, build_models};
use pilothouse_browser::{Browser, BrowserOptions, find_browser};
use pilothouse_decider::DeciderOptions;
use pilothouse_journal::get_default_runs_directory;
use pilothouse_privacy::secret_store;
use serde::Serialize;

use crate::{
    error::ExitResult,
    flags::DeciderFlags,
    terminal::{print_json, print_stdout, sanitize_line},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Send no test request to the models
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    decider: DeciderFlags,
}

#[derive(Serialize)]
struct CheckResult {
    part: &'static str,
    ok: bool,
    /// Every run depends on this component.
    required: bool,
    detail: String,
}

impl CheckResult {
    fn new(part: &'static str, required: bool, outcome: Result<String>) -> Self {
        Self { part, required, ok: outcome.is_ok(), detail: outcome.unwrap_or_else(|error| error.to_string()) }
    }
}

pub async fn execute(args: Args) -> ExitResult {
    let loaded_settings = Settings::load();
    let settings = args.decider.apply_to(loaded_settings.as_ref().cloned().unwrap_or_default())?;
    let settings_path = loaded_settings.map(|_| Settings::path().display().to_string());
    let keychain = secret_store::check_keychain().map(|()| format!("{} saved", settings.secrets.len()));
    let mut decider = settings.decider_options();
    let fallback = decider.fallback.take();
    let mut checks = vec![
        CheckResult::new("settings", true, settings_path.map_err(Into::into)),
        CheckResult::new("browser", true, check_browser(&settings).await),
        CheckResult::new("runs", true, check_runs_directory()),
        CheckResult::new("decider", true, check_decider(&decider, args.offline).await),
    ];
    if let Some(fallback) = fallback {
        checks.push(CheckResult::new("fallback", true, check_decider(&fallback, args.offline).await));
    }
    checks.extend([
        CheckResult::new("keychain", false, keychain.map_err(Into::into)),
        CheckResult::new("window", false, check_window().await),
    ]);
    if args.json {
        print_json(&checks)?;
    } else {
        for CheckResult { part, ok, required, detail } in &checks {
            let label = match (ok, required) {
                (true, _) => "ok",
                (false, true) => "FAILED",
                (false, false) => "absent",
            };
            print_stdout(format_args!("{label:7}{part:10}{}", sanitize_line(detail)))?;
        }
    }
    Ok(u8::from(checks.iter().any(|check| check.required && !check.ok)))
}

async fn check_browser(settings: &Settings) -> Result<String> {
    let path = find_browser(settings.browser.as_deref())?;
    let started = Instant::now();
    let browser =
        Browser::start(&BrowserOptions { executable: Some(path.clone()), ..BrowserOptions::default() }).await?;
    let elapsed_ms = started.elapsed().as_millis();
    browser.close().await;
    Ok(format!("{} started in {elapsed_ms} ms", path.display()))
}

fn check_runs_directory() -> Result<String> {
    let directory = get_default_runs_directory();
    let probe = fs::create_dir_all(&directory).and_then(|()| tempfile::tempfile_in(&directory));
    probe.map_err(|error| anyhow!("{}: {error}", directory.display()))?;
    Ok(directory.display().to_string())
}

async fn check_decider(options: &DeciderOptions, is_offline: bool) -> Result<String> {
    let models = build_models(options)?;
    let (name, recipients) = (models.name(), models.recipients().join(" and "));
    Ok(if recipients.is_empty() {
        format!("{name}; no page text leaves this computer, so no test request was sent")
    } else if is_offline {
        format!("{name}; page text goes to {recipients}; no test request was sent")
    } else {
        let elapsed_ms = models.test_connection().await?;
        format!("{name}; page text goes to {recipients}; a test request was answered in {elapsed_ms:.0} ms")
    })
}

async fn check_window() -> Result<String> {
    let path = pilothouse_ipc::get_socket_path();
    let connection = pilothouse_ipc::IpcClient::connect(&path).await;
    connection.map_err(|_| anyhow!("no window is open; --inspect and MCP approvals use one if it is"))?;
    Ok(format!("open at {}", path.display()))
}
