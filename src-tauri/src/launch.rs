//! Commands that start runs from the window.

use std::collections::BTreeMap;

use pilothouse_agent::{InteractionMode, Run, RunOptions, Settings, ValidatedRun};
use pilothouse_core::{Breakpoints, Task, get_origin};
use pilothouse_journal::{get_default_runs_directory, get_unconfirmed_action_warning};
use pilothouse_privacy::secret_store::SecretSpec;
use pilothouse_shop::Shop;
use serde::{Deserialize, Serialize};
use specta::Type;
use tauri::{AppHandle, State};
use tokio::sync::OnceCell;

use crate::{
    error::{CommandError, Result, run_blocking},
    live_runs,
};

#[derive(Default)]
pub struct DemoShop(OnceCell<Shop>);

/// The `--secret` arguments. Each has its `origin` set.
pub struct CliSecrets(pub Vec<SecretSpec>);

#[derive(Serialize, Type)]
pub struct Sample {
    name: String,
    description: String,
    task: Task,
    /// The demo shop's fake credentials, by secret name.
    secrets: BTreeMap<String, String>,
}

#[derive(Deserialize, Type)]
pub struct LaunchOptions {
    task: Task,
    /// Secret values for this run only, by name. They may be typed only on the start URL's origin.
    secrets: BTreeMap<String, String>,
    authorize: bool,
    read_only: bool,
    paused: bool,
    record: bool,
    slow_motion_ms: u32,
    breakpoints: Breakpoints,
}

#[tauri::command]
#[specta::specta]
pub async fn list_samples(shop: State<'_, DemoShop>) -> Result<Vec<Sample>> {
    let shop = shop.0.get_or_try_init(Shop::start).await?;
    let samples = pilothouse_shop::build_samples(shop.url()).into_iter().map(|sample| Sample {
        name: sample.name,
        description: sample.description,
        task: sample.task,
        secrets: sample.secrets.into_iter().collect(),
    });
    Ok(samples.collect())
}

#[tauri::command]
#[specta::specta]
pub fn list_cli_secret_names(cli_secrets: State<CliSecrets>) -> Vec<String> {
    cli_secrets.0.iter().map(|spec| spec.name.clone()).collect()
}

/// Returns a warning if the last run of `task` sent a sensitive action whose outcome is unknown.
#[tauri::command]
#[specta::specta]
pub async fn get_rerun_warning(task: Task) -> Option<String> {
    get_unconfirmed_action_warning(&get_default_runs_directory(), &task)
}

/// Returns the run's id, which is the path of its directory.
#[tauri::command]
#[specta::specta]
pub async fn start_run(app: AppHandle, cli_secrets: State<'_, CliSecrets>, options: LaunchOptions) -> Result<String> {
    let cli_secrets = cli_secrets.0.clone();
    let Run { handle, result } = run_blocking(|| options.validate(cli_secrets)).await?.start()?;
    Ok(live_runs::track_local_run(app, handle, result))
}

impl LaunchOptions {
    fn validate(mut self, mut cli_secrets: Vec<SecretSpec>) -> Result<ValidatedRun> {
        // The engine accepts an empty task, for MCP sessions. The window does not.
        self.task.validate()?;
        self.secrets.retain(|_, value| !value.is_empty());
        let (settings, urls, required_names) =
            (Settings::load()?, self.task.collect_urls(), self.task.collect_secret_names());
        cli_secrets.retain(|spec| {
            let is_visited = urls.iter().any(|url| get_origin(url) == spec.origin);
            // A secret for another origin must not shadow a saved secret with the same name.
            let is_only_source =
                required_names.contains(&spec.name) && settings.secrets.iter().all(|saved| saved.name != spec.name);
            (is_visited || is_only_source) && !self.secrets.contains_key(&spec.name)
        });
        let start_url = urls.into_iter().next().unwrap_or_default();
        let options = settings.run_options(self.task, &cli_secrets)?;
        for (name, value) in self.secrets {
            let spec = SecretSpec::from_keychain(&name, &start_url, false)?;
            options.redactor.register_secret(&spec, value.into(), spec.origin.as_deref().unwrap_or_default())?;
        }
        let loaded_names = options.redactor.secret_names();
        if let Some(name) = required_names.iter().find(|name| !loaded_names.contains(name)) {
            return Err(CommandError(format!(
                "The task needs the secret \"{name}\". Give it under Secrets in the task panel, or save it in Settings."
            )));
        }
        let options = RunOptions {
            authorize: self.authorize,
            read_only: self.read_only,
            paused: self.paused,
            record: self.record,
            slow_ms: self.slow_motion_ms,
            breakpoints: self.breakpoints,
            keep_frames: true,
            has_live_view: true,
            interaction_mode: InteractionMode::Window,
            ..options
        };
        Ok(options.validate()?)
    }
}
