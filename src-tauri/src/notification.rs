//! Desktop notifications for prompts.

use pilothouse_core::{PromptKind, truncate};
use pilothouse_journal::format_prompt_title;
use tauri::{AppHandle, Manager, UserAttentionType};
use tauri_plugin_notification::NotificationExt;

/// Notifies the user of a prompt, unless the window has focus.
pub fn notify_user(app: &AppHandle, kind: &PromptKind) {
    let Some(window) = app.get_webview_window("main").filter(|window| !window.is_focused().unwrap_or(false)) else {
        return;
    };
    let message = match kind {
        PromptKind::Approval { .. } => format!("Approve: {}", format_prompt_title(kind)),
        PromptKind::Scope { .. } | PromptKind::Site { .. } => "A run asks about a site.".into(),
        PromptKind::Value { .. } => "A run needs a value.".into(),
        PromptKind::ManualControl { .. } => "A run needs you to use the page.".into(),
    };
    // Notification servers parse markup, and the title contains page text.
    let body = truncate(&message, 120).replace(['<', '>', '&'], " ");
    // Errors are ignored, because the window also shows the prompt.
    app.notification().builder().title("Pilothouse is waiting for you").body(body).show().ok();
    window.request_user_attention(Some(UserAttentionType::Informational)).ok();
}
