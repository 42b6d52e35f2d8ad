//! Live runs: publishes their updates to the interface and forwards the user's commands to them.

use std::{collections::HashMap, future::pending, io::ErrorKind};

use pilothouse_agent::RunHandle;
use pilothouse_core::{Command, Event, Explanation, Frame, Observation, Point, RunResult};
use pilothouse_ipc::{IpcServer, RemoteRun};
use pilothouse_journal::{Change, RECORDING_FILE, RunModel};
use pilothouse_privacy::ExposeSecret;
use tauri::{AppHandle, Manager, State};
use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
};

use crate::{
    controller::AnyController,
    error::Result,
    events::AppEvent,
    notification::notify_user,
    run_update::{RunUpdate, stream_updates},
    video,
};

type FrameReceiver = watch::Receiver<Option<Frame>>;

#[derive(Clone)]
struct LiveRun {
    controller: AnyController,
    frames: FrameReceiver,
}

/// The live runs, by run id. A run stays until its browser has closed and its video is written.
#[derive(Default)]
pub struct LiveRuns(watch::Sender<HashMap<String, LiveRun>>);

impl LiveRuns {
    pub fn subscribe_to_frames(&self, run_id: &str) -> Option<FrameReceiver> {
        self.0.borrow().get(run_id).map(|live| live.frames.clone())
    }

    /// Stops every run, denying its open prompt. Returns when the local runs' journals and videos are complete.
    pub async fn stop_all(&self) {
        self.0.borrow().values().for_each(|live| live.controller.revoke());
        let is_remote = |live: &LiveRun| matches!(live.controller, AnyController::Remote(_));
        self.0.subscribe().wait_for(|runs| runs.values().all(is_remote)).await.ok();
    }

    fn insert(&self, run_id: &str, controller: AnyController, frames: FrameReceiver) {
        self.0.send_modify(|runs| drop(runs.insert(run_id.to_owned(), LiveRun { controller, frames })));
    }

    fn remove(&self, run_id: &str) {
        self.0.send_modify(|runs| drop(runs.remove(run_id)));
    }

    fn get_controller(&self, run_id: &str) -> Result<AnyController> {
        self.0.borrow().get(run_id).map(|live| live.controller.clone()).ok_or_else(|| "The run has ended.".into())
    }
}

/// Tracks a run that the window started, and renders its video at the end if it was recorded. Returns the run id.
pub fn track_local_run(app: AppHandle, handle: RunHandle, mut run_task: JoinHandle<RunResult>) -> String {
    let RunHandle { controller, events, frames, run_directory } = handle;
    let id = run_directory.display().to_string();
    let (run_id, latest_frame) = (id.clone(), frames.clone());
    app.state::<LiveRuns>().insert(&run_id, AnyController::Local(controller), frames);
    tokio::spawn(async move {
        let model = publish_run(&app, &run_id, None, events, &mut run_task).await;
        let was_recorded = model.timeline().iter().any(|entry| entry.change == Change::Recording { is_on: true });
        // With no frame, the browser did not start, and the run's result already reports that.
        if was_recorded && latest_frame.borrow().is_some() {
            video::write_video(app.clone(), run_id.clone(), Default::default(), run_directory.join(RECORDING_FILE))
                .await;
        }
        // Wait for the browser to close. A `JoinHandle` must not be polled again after it has completed.
        if !run_task.is_finished() {
            run_task.await.ok();
        }
        app.state::<LiveRuns>().remove(&run_id);
    });
    id
}

/// Tracks a run of another process, which renders its own video.
async fn track_remote_run(app: AppHandle, remote_run: RemoteRun) {
    let run_id = remote_run.run_directory.display().to_string();
    app.state::<LiveRuns>().insert(&run_id, AnyController::Remote(remote_run.controller), remote_run.frames);
    publish_run(&app, &run_id, Some(remote_run.client), remote_run.events, pending::<()>()).await;
    app.state::<LiveRuns>().remove(&run_id);
}

/// Publishes the run's updates between a `RunStarted` and a `RunEnded`, and returns its final model.
async fn publish_run(
    app: &AppHandle,
    run_id: &str,
    client: Option<String>,
    events: mpsc::UnboundedReceiver<Event>,
    run_task: impl Future,
) -> RunModel {
    AppEvent::RunStarted { run_id: run_id.into(), client }.publish(app);
    let publish_update = |update: RunUpdate| {
        if let Some(prompt) = update.state.prompt.as_ref().filter(|_| update.is_new_prompt) {
            notify_user(app, &prompt.kind);
        }
        AppEvent::RunUpdated { run_id: run_id.into(), update: Box::new(update) }.publish(app);
    };
    let model = stream_updates(events, run_task, publish_update).await;
    AppEvent::RunEnded { run_id: run_id.into() }.publish(app);
    model
}

/// Ignores `command` if the run has ended.
#[tauri::command]
#[specta::specta]
pub fn send_command(live: State<LiveRuns>, run_id: String, command: Command) {
    if let Ok(controller) = live.get_controller(&run_id) {
        controller.send(command);
    }
}

#[tauri::command]
#[specta::specta]
pub async fn observe_page(live: State<'_, LiveRuns>, run_id: String) -> Result<Observation> {
    live.get_controller(&run_id)?.observe().await
}

#[tauri::command]
#[specta::specta]
pub async fn explain_point(live: State<'_, LiveRuns>, run_id: String, point: Point) -> Result<Explanation> {
    live.get_controller(&run_id)?.explain_point(point).await
}

#[tauri::command]
#[specta::specta]
pub async fn explain_name(live: State<'_, LiveRuns>, run_id: String, name: String) -> Result<Vec<Explanation>> {
    live.get_controller(&run_id)?.explain_name(&name).await
}

/// Returns the private value of `token` in an approval request. The value is never journaled.
#[tauri::command]
#[specta::specta]
pub async fn reveal_token(live: State<'_, LiveRuns>, run_id: String, token: String) -> Result<String> {
    let value = live.get_controller(&run_id)?.reveal(&token).await.ok_or("This value cannot be revealed.")?;
    Ok(value.expose_secret().to_owned())
}

#[tauri::command]
#[specta::specta]
pub fn revoke_access(live: State<LiveRuns>, run_id: String) -> Result<()> {
    live.get_controller(&run_id).map(|controller| controller.revoke())
}

/// Accepts runs from the CLI and MCP servers. The interface calls it after it subscribes, so that it misses no run.
#[tauri::command]
#[specta::specta]
pub async fn start_ipc_server(app: AppHandle) -> Result<()> {
    let mut server = IpcServer::bind_default().await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => "Commands and MCP sessions appear in the other open window, not in this one.".into(),
        _ => format!("Commands and MCP sessions cannot appear in this window: {error}"),
    })?;
    tokio::spawn(async move {
        while let Ok(remote_run) = server.accept().await {
            tokio::spawn(track_remote_run(app.clone(), remote_run));
        }
    });
    Ok(())
}
