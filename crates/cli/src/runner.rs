//! Executes one run: connects to the window, gets a browser from a Grid, and waits for the result.

use anyhow::Result;
use pilothouse_agent::{InteractionMode, Run, RunController, RunOptions, build_empty_result};
use pilothouse_core::{Command, Event, Reason, RunResult, Status};
use pilothouse_ipc::{IpcClient, get_socket_path};
use tokio_util::sync::CancellationToken;

use crate::{error::usage_error, grid::Grid, progress};

/// Runs `options` to completion and calls `on_event` for each event. `inspect` also streams the run to the window.
pub async fn execute_run(
    mut options: RunOptions,
    grid: Option<&Grid>,
    inspect: bool,
    stop_token: &CancellationToken,
    on_event: impl FnMut(&Event, &RunController),
) -> Result<RunResult> {
    let no_window_error =
        |error| usage_error(format!("--inspect needs an open window; start pilothouse-desktop ({error})"));
    let mut ipc_client = None;
    if inspect {
        let (client, host) = IpcClient::connect(&get_socket_path()).await.map_err(no_window_error)?;
        ipc_client = Some(client);
        options = RunOptions {
            host: Some(host),
            interaction_mode: InteractionMode::Window,
            keep_frames: true,
            has_live_view: true,
            ..options
        };
    }
    let Some(grid) = grid else { return start_and_wait(options, ipc_client, stop_token, on_event).await };
    options.clone().validate().map_err(usage_error)?;
    let session = match stop_token.run_until_cancelled(grid.create_session(options.browser.headed)).await {
        Some(Ok(session)) => session,
        Some(Err(error)) => {
            return Ok(build_empty_result(Status::Error, Some(Reason::BrowserNotFound), error.to_string()));
        }
        None => return Ok(build_empty_result(Status::Aborted, None, "The run was stopped.".to_owned())),
    };
    options.browser.cdp_url = Some(session.cdp_url.clone());
    let result = start_and_wait(options, ipc_client, stop_token, on_event).await;
    grid.delete_session(session).await;
    result
}

async fn start_and_wait(
    options: RunOptions,
    ipc_client: Option<IpcClient>,
    stop_token: &CancellationToken,
    on_event: impl FnMut(&Event, &RunController),
) -> Result<RunResult> {
    let validated = options.validate().map_err(usage_error)?;
    validated.warning().into_iter().for_each(progress::print_warning);
    let mut run = validated.start().map_err(usage_error)?;
    if let Some(ipc_client) = ipc_client {
        ipc_client.attach_run("pilothouse run", Vec::new(), &mut run.handle);
    }
    Ok(wait_for_result(run, stop_token, on_event).await)
}

/// Passes each event to `on_event` until the run ends, and stops the run when `stop_token` is cancelled.
async fn wait_for_result(
    Run { mut handle, result }: Run,
    stop_token: &CancellationToken,
    mut on_event: impl FnMut(&Event, &RunController),
) -> RunResult {
    let forward_events = async {
        let mut is_stopping = false;
        loop {
            tokio::select! {
                event = handle.events.recv() => match event {
                    Some(event) => on_event(&event, &handle.controller),
                    None => return Ok(()),
                },
                () = stop_token.cancelled(), if !is_stopping => {
                    is_stopping = true;
                    handle.controller.send(Command::Stop);
                }
            }
        }
    };
    // If the task fails before it emits `Finished`, `handle` keeps the event channel open.
    match tokio::try_join!(forward_events, result) {
        Ok(((), result)) => result,
        Err(error) => build_empty_result(Status::Error, None, format!("The run ended without a result: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use pilothouse_agent::Settings;
    use pilothouse_core::Task;

    use super::*;

    #[tokio::test]
    async fn returns_error_if_run_task_fails_with_event_channel_open() {
        let directory = tempfile::tempdir().unwrap();
        let mut options = Settings::default().run_options(Task::default(), &[]).unwrap();
        options.runs_directory = Some(directory.path().to_owned());
        let (_session, handle) = options.validate().unwrap().start_session("test").unwrap();
        let run = Run { handle, result: tokio::spawn(async { panic!("injected") }) };
        let stop_token = CancellationToken::new();
        let result = tokio::time::timeout(Duration::from_secs(30), wait_for_result(run, &stop_token, |_, _| {})).await;
        assert_eq!(result.expect("the wait ends when the task fails").status, Status::Error);
    }
}
