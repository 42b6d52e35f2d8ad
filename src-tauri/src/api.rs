//! Declares the commands, events and constants that the interface uses. `ui/src/bindings.ts` is generated from them.

use std::collections::BTreeMap;

use pilothouse_core::{Status, StepKind};
use pilothouse_decider::{CHAT_PREFIX, DECIDERS};
use pilothouse_journal::format_status;
use pilothouse_video::Style;
use specta_typescript::semantic::Configuration;
use tauri::{Wry, ipc::Invoke};
use tauri_specta::{Builder, ErrorHandlingMode, collect_commands, collect_events};

use crate::{
    approvals, events::AppEvent, files, frames, launch, live_runs, saved_runs, settings, shutdown, tasks, video,
};

/// These return raw bytes, which specta cannot type. `ui/src/run/frames.ts` declares them.
const RAW_COMMANDS: [&str; 3] = ["wait_for_frame", "read_frame", "preview_video"];

pub fn create_builder() -> Builder<Wry> {
    Builder::new()
        .commands(collect_commands![
            shutdown::request_close,
            shutdown::acknowledge_close,
            shutdown::quit,
            approvals::load_approvals,
            approvals::search_approvals,
            approvals::export_approvals,
            files::open_argument,
            files::open_file,
            files::show_file,
            files::open_link,
            launch::list_samples,
            launch::list_cli_secret_names,
            launch::get_rerun_warning,
            launch::start_run,
            live_runs::send_command,
            live_runs::observe_page,
            live_runs::explain_point,
            live_runs::explain_name,
            live_runs::reveal_token,
            live_runs::revoke_access,
            live_runs::start_ipc_server,
            saved_runs::open_run,
            saved_runs::read_full_steps,
            saved_runs::read_step_detail,
            saved_runs::replay_decision,
            saved_runs::add_note,
            saved_runs::list_runs,
            saved_runs::delete_run,
            saved_runs::compare_runs,
            saved_runs::export_run,
            saved_runs::redact_run,
            settings::load_settings,
            settings::save_settings,
            settings::save_secret,
            settings::remove_secret,
            settings::add_rule,
            settings::remove_rule,
            settings::get_key_status,
            settings::set_key,
            settings::test_connection,
            tasks::parse_task,
            tasks::format_task,
            tasks::validate_task,
            tasks::resolve_file_paths,
            tasks::choose_task_file,
            tasks::save_task,
            video::find_recording,
            video::render_video,
            video::cancel_video,
            video::open_style,
            video::save_style,
        ])
        .events(collect_events![AppEvent])
        .constant("CHAT_PREFIX", CHAT_PREFIX)
        .constant("DECIDERS", DECIDERS)
        .constant("STYLES", BTreeMap::from([("demo", Style::demo()), ("true_time", Style::default())]))
        .constant("STATUS_LABELS", list_status_labels())
        .constant("STEP_KEYS", list_step_keys())
        .error_handling(ErrorHandlingMode::Throw)
        .disable_serde_phases()
        // No serialized float is NaN, so floats are typed as `number`, not `number | null`.
        .semantic_types(Configuration::empty().enable_lossless_floats())
}

/// A missing status is a type error in `ui/src/format.ts`, which indexes this object by `Status`.
fn list_status_labels() -> BTreeMap<String, &'static str> {
    use Status::*;
    let get_key = |status| serde_json::json!(status).as_str().expect("a status serializes as a string").to_owned();
    [Complete, DryRun, Error, NeedsConfirmation, NeedsLogin, NeedsInput, Blocked, BudgetExceeded, Unverified, Aborted]
        .map(|status| (get_key(status), format_status(status)))
        .into()
}

fn list_step_keys() -> Vec<(StepKind, &'static [&'static str])> {
    use StepKind::*;
    let common = [Goal, Click, Type, Select, Check, Uncheck, Press, Wait];
    let rare = [
        Navigate,
        Back,
        SwitchTab,
        CloseTab,
        Scroll,
        Hover,
        DoubleClick,
        RightClick,
        Upload,
        Drag,
        AcceptDialog,
        DismissDialog,
    ];
    common.into_iter().chain(rare).map(|kind| (kind, kind.allowed_keys())).collect()
}

pub fn create_invoke_handler(api: &Builder<Wry>) -> impl Fn(Invoke) -> bool + Send + Sync + 'static {
    let typed = api.invoke_handler();
    let raw: fn(Invoke<Wry>) -> bool =
        tauri::generate_handler![frames::wait_for_frame, frames::read_frame, video::preview_video];
    move |invoke| if RAW_COMMANDS.contains(&invoke.message.command()) { raw(invoke) } else { typed(invoke) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    /// On failure it regenerates the bindings, which must then be committed.
    #[test]
    fn committed_bindings_match_generated() {
        let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/src/bindings.ts");
        let directory = tempfile::tempdir().unwrap();
        let generated = directory.path().join("bindings.ts");
        super::create_builder().export(specta_typescript::Typescript::default(), &generated).unwrap();
        if fs::read(&generated).ok() != fs::read(committed).ok() {
            fs::copy(generated, committed).unwrap();
            panic!("ui/src/bindings.ts was stale, and has been generated again");
        }
    }
}
