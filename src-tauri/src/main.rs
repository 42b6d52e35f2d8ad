//! The desktop application: a Tauri shell that connects the interface in `ui/` to the engine.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod api;
mod approvals;
mod arguments;
mod controller;
mod error;
mod events;
mod files;
mod frames;
mod launch;
mod live_runs;
mod notification;
mod run_update;
mod saved_runs;
mod settings;
mod shutdown;
mod tasks;
mod video;

use std::{env, path::PathBuf, process::ExitCode};

use clap::Parser;
use pilothouse_privacy::secret_store::SecretSpec;
use tauri::{Manager, WindowEvent};

fn main() -> ExitCode {
    disable_webkit_compositing();
    let arguments = arguments::Arguments::parse();
    match arguments.parse_secrets() {
        Err(error) => {
            eprintln!("--secret: {}", error.0);
            ExitCode::from(2)
        }
        Ok(_) if !has_display() => {
            eprintln!("There is no display to open the window on. `pilothouse run` works without one.");
            ExitCode::FAILURE
        }
        Ok(secrets) => {
            open_window(arguments.path, secrets);
            ExitCode::SUCCESS
        }
    }
}

fn has_display() -> bool {
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some())
}

fn open_window(path: Option<PathBuf>, secrets: Vec<SecretSpec>) {
    let api = api::create_builder();
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .manage(shutdown::CloseRequestPending::default())
        .manage(approvals::ApprovalCache::default())
        .manage(files::PathArgument(path))
        .manage(launch::DemoShop::default())
        .manage(launch::CliSecrets(secrets))
        .manage(live_runs::LiveRuns::default())
        .manage(saved_runs::RunCache::default())
        .manage(video::ActiveRenders::default())
        .invoke_handler(api::create_invoke_handler(&api))
        .setup(move |app| {
            api.mount_events(app);
            Ok(())
        })
        .on_window_event(|window, event| {
            if let WindowEvent::CloseRequested { api, .. } = event {
                api.prevent_close();
                shutdown::request_close(window.app_handle().clone());
            }
        })
        .run(tauri::generate_context!())
        .expect("the window could not be opened");
}

/// Without a GPU, WebKitGTK paints a canvas at under 10 frames a second with compositing and at over 30 without.
#[allow(unsafe_code)]
fn disable_webkit_compositing() {
    const VARIABLE: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
    if cfg!(target_os = "linux") && env::var_os(VARIABLE).is_none() {
        // SAFETY: no other thread has started yet.
        unsafe { env::set_var(VARIABLE, "1") };
    }
}
