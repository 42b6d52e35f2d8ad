//! Recognises the routine purposes of an action. An action that matches none is `Intent::Unknown`.

use pilothouse_core::{Action, ActionContext, Control, InputKind, Key, Role};

use super::{
    fields::{find_bulk_action, is_new_password, is_password, is_preference, is_role_choice},
    keywords::{KeywordClass, NormalizedText},
    urls::is_same_document_link,
};

/// A longer label is a sentence or a row, in which a keyword means little.
const MAX_LABEL_WORD_COUNT: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    SignIn,
    SignUp,
    Search,
    /// Opens, shows or scrolls something.
    Browse,
    /// Changes a field, which may save itself.
    EditField,
    /// Saves an edit or adds a record.
    Save,
    Unknown,
}

pub(super) fn get_intent(action: &Action<Control>, context: &ActionContext) -> Intent {
    match action {
        Action::Hover { .. }
        | Action::Scroll { .. }
        | Action::Navigate { .. }
        | Action::Back
        | Action::SwitchTab { .. }
        | Action::CloseTab { .. }
        | Action::Wait { .. } => Intent::Browse,
        Action::Type { target, .. } | Action::Select { target, .. } | Action::Upload { target, .. } => {
            get_field_intent(target, context)
        }
        Action::Drag { .. } => Intent::EditField,
        Action::DismissDialog => Intent::Unknown,
        // A prompt that is given a text asks for a name or a value.
        Action::AcceptDialog { text } => match text {
            Some(_) => Intent::EditField,
            None => get_question_intent(context),
        },
        Action::Click { target }
        | Action::DoubleClick { target }
        | Action::RightClick { target }
        | Action::Check { target }
        | Action::Uncheck { target } => get_click_intent(target, context),
        Action::Press { key } => Key::parse(key).map_or(Intent::Unknown, |key| get_key_intent(&key, context)),
    }
}

pub(super) fn is_search_field(field: &Control) -> bool {
    let labels = format!("{} {}", field.name, field.placeholder.as_deref().unwrap_or_default());
    field.role == Role::Searchbox
        || field.region == Some(Role::Search)
        // A toggle named "Spam filter" is a setting.
        || (field.checked.is_none() && NormalizedText::new(&labels).contains(KeywordClass::Filter))
}

fn get_field_intent(field: &Control, context: &ActionContext) -> Intent {
    let is_described = !field.name.is_empty() || field.editable || !field.context.is_empty();
    // A switch takes effect at once, so its name must be recognised, and not merely free of harmful words.
    let is_unknown_switch = field.role == Role::Switch && !context.changed_fields.last().is_some_and(is_preference);
    match () {
        () if is_search_field(field) => Intent::Search,
        () if is_described && !is_unknown_switch => Intent::EditField,
        () => Intent::Unknown,
    }
}

fn get_key_intent(key: &Key, context: &ActionContext) -> Intent {
    let is_shortcut = key.has_command_modifier();
    match (key.key.as_str(), &context.target) {
        ("s" | "S", _) if is_shortcut => Intent::Save,
        ("Enter", Some(field)) if field.kind.is_some() && !field.submits => match &context.submits {
            _ if is_search_field(field) => Intent::Search,
            Some(form) if form.method != "script" && !form.button.is_empty() => get_label_intent(&form.button, context),
            _ if is_sign_in(&NormalizedText::new(""), context) => Intent::SignIn,
            _ => Intent::Save,
        },
        ("Enter" | " ", Some(target)) if !target.editable => get_click_intent(target, context),
        (_, Some(field)) if field.editable && !is_shortcut => get_field_intent(field, context),
        ("Tab" | "Escape" | "Home" | "End" | "PageUp" | "PageDown", _) => Intent::Browse,
        (name, _) if name.starts_with("Arrow") => Intent::Browse,
        _ => Intent::Unknown,
    }
}

fn get_click_intent(target: &Control, context: &ActionContext) -> Intent {
    let is_field = target.editable
        || target.checked.is_some()
        || matches!(target.role, Role::Option | Role::Combobox | Role::Listbox | Role::Slider | Role::MenuItemRadio)
        || target.kind == Some(InputKind::Select);
    if context.submits.is_none() && is_field {
        return get_field_intent(target, context);
    }
    let label = if target.name.is_empty() { &context.visible_text } else { &target.name };
    let is_view_control = target.popup
        || target.expanded.is_some()
        || matches!(target.role, Role::Tab | Role::TreeItem | Role::Row | Role::GridCell)
        || !is_same_document_link(context.destination.as_deref(), &context.url);
    match get_label_intent(label, context) {
        Intent::SignIn => Intent::SignIn,
        _ if is_view_control && context.submits.is_none() => Intent::Browse,
        intent => intent,
    }
}

fn get_label_intent(label: &str, context: &ActionContext) -> Intent {
    let text = NormalizedText::new(find_bulk_action(context).unwrap_or(label));
    let is_answer = text.contains_verb(KeywordClass::Affirmative) || text.starts_with(KeywordClass::Dismiss);
    // "Apply" to selected rows runs whatever the page means by it, so it is no edit.
    let has_changes =
        !context.changed_fields.is_empty() && (context.selected_rows.is_empty() || context.dialog.is_some());
    let is_search_form = has_changes && context.changed_fields.iter().all(|change| change.kind == InputKind::Search);
    let is_page_number = !label.is_empty() && label.trim().bytes().all(|byte| byte.is_ascii_digit());
    // Each command of "Save and close" must be routine.
    let clauses = NormalizedText::split_clauses(find_bulk_action(context).unwrap_or(label));
    let is_routine_clause = |clause: &NormalizedText| {
        [KeywordClass::Save, KeywordClass::Apply, KeywordClass::Continue, KeywordClass::Dismiss, KeywordClass::Browse]
            .into_iter()
            .any(|class| clause.contains_verb(class))
    };
    match () {
        () if is_sign_up(&text, context) => Intent::SignUp,
        () if is_sign_in(&text, context) => Intent::SignIn,
        () if text.count_words() > MAX_LABEL_WORD_COUNT => Intent::Unknown,
        () if text.contains_verb(KeywordClass::Save) => {
            if clauses.iter().all(is_routine_clause) {
                Intent::Save
            } else {
                Intent::Unknown
            }
        }
        () if (text.contains(KeywordClass::Filter) && !has_unrelated_verb(&text)) || is_search_form => Intent::Search,
        () if text.contains_verb(KeywordClass::Browse) || is_page_number => Intent::Browse,
        () if is_answer && is_cookie_notice(context) => Intent::Browse,
        () if has_changes && (text.contains_verb(KeywordClass::Apply) || is_plain_submit(&text)) => Intent::Save,
        // Under "Add an address", the form's button adds one, whatever it is named.
        () if has_changes
            && context.submits.is_some()
            && NormalizedText::new(&context.heading).contains_verb(KeywordClass::Save)
            && !is_answer =>
        {
            Intent::Save
        }
        // Some dialogs save as they close.
        () if has_changes && context.dialog.is_some() && label.eq_ignore_ascii_case("close") => Intent::Save,
        () if is_plain_submit(&text) => get_question_intent(context),
        () => Intent::Unknown,
    }
}

/// "Apply filters" and "Clear search" are searches, but "Rebuild search index" is not.
fn has_unrelated_verb(label: &NormalizedText) -> bool {
    let verbs =
        [KeywordClass::Filter, KeywordClass::Apply, KeywordClass::Clear, KeywordClass::Browse, KeywordClass::Remove];
    !verbs.into_iter().any(|class| label.contains_verb(class))
}

fn is_plain_submit(label: &NormalizedText) -> bool {
    label.contains_verb(KeywordClass::Affirmative) || label.contains_verb(KeywordClass::Continue)
}

/// The intent of confirming the context's dialog.
fn get_question_intent(context: &ActionContext) -> Intent {
    let title = context.dialog.as_deref().and_then(|dialog| dialog.lines().next()).unwrap_or_default();
    if NormalizedText::new(title).contains_verb(KeywordClass::Save) { Intent::Save } else { Intent::Unknown }
}

fn is_cookie_notice(context: &ActionContext) -> bool {
    context
        .dialog
        .as_deref()
        .is_some_and(|dialog| NormalizedText::new(dialog).contains_any_word(&["cookie", "cookies"]))
}

/// The heading of the target's form and the path that it posts to.
fn describe_form(context: &ActionContext) -> NormalizedText {
    let path = context.submits.as_ref().and(context.destination.as_deref()).and_then(|url| url.splitn(4, '/').nth(3));
    NormalizedText::new(&format!("{} {}", context.heading, path.unwrap_or_default()))
}

fn is_sign_up(label: &NormalizedText, context: &ActionContext) -> bool {
    context.changed_fields.iter().any(is_password)
        && !context.changed_fields.iter().any(is_role_choice)
        && (label.contains(KeywordClass::SignUp)
            || (describe_form(context).contains(KeywordClass::SignUp) && !label.contains(KeywordClass::SignIn)))
}

fn is_sign_in(label: &NormalizedText, context: &ActionContext) -> bool {
    let password_count = context.changed_fields.iter().filter(|change| is_password(change)).count();
    if label.contains_verb(KeywordClass::SignIn) {
        return password_count <= 1;
    }
    let is_neutral =
        label.count_words() == 0 || is_plain_submit(label) || label.contains_any_word(&["verify", "go", "enter"]);
    let form = describe_form(context);
    let is_password_prompt = password_count == 1
        && context.fields.len() <= 3
        && !form.contains(KeywordClass::AccessForm)
        && !form.contains_verb(KeywordClass::Save);
    // A user name and a password, or a password under a sign-in heading, are a sign-in whatever the button says.
    let is_saving = [KeywordClass::Save, KeywordClass::Apply].into_iter().any(|class| label.contains_verb(class));
    let has_credentials =
        password_count == 1 && (form.contains(KeywordClass::SignIn) || context.changed_fields.len() == 2);
    (is_neutral || (has_credentials && !is_saving))
        && !context.changed_fields.iter().any(is_role_choice)
        && password_count <= 1
        && !context.changed_fields.iter().any(is_new_password)
        && (is_password_prompt || form.contains(KeywordClass::SignIn))
}
