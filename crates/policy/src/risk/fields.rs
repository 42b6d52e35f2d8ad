//! Rules for what a form changes: its changed fields, and its purpose.

use pilothouse_core::{ActionContext, FieldChange, InputKind};

use super::{
    RiskCategory, RuleMatch,
    keywords::{KeywordClass, NormalizedText},
};

/// The first changed field that affects access, visibility, credentials or payouts.
pub(super) fn match_changed_fields(changes: &[FieldChange]) -> Option<RuleMatch> {
    changes.iter().find_map(|change| Some(classify_change(change)?.with_label("It changes", change.get_label())))
}

/// Matches a chosen option that is itself a command, such as "Refunded". A bulk action counts even if it is the default.
pub(super) fn match_chosen_option(context: &ActionContext) -> Option<RuleMatch> {
    let changes = context.changed_fields.iter().filter(|change| change.kind == InputKind::Select);
    let defaults =
        context.fields.iter().filter(|field| field.kind == InputKind::Select && !context.selected_rows.is_empty());
    let page = NormalizedText::new(&format!("{} {}", context.page_heading, context.heading));
    changes.map(|change| &change.new_value).chain(defaults.map(|field| &field.value)).find_map(|option| {
        let text = NormalizedText::new(option);
        let is_cancellation = text.starts_with(KeywordClass::Cancelled) && page.contains(KeywordClass::Transaction);
        (is_cancellation || text.starts_with(KeywordClass::FinalState))
            .then(|| RiskCategory::Irreversible.with_label("Its form selects", option))
    })
}

/// Matches a form that issues a credential or grants access, whichever of its fields changed.
pub(super) fn match_form_purpose(context: &ActionContext) -> Option<RuleMatch> {
    let is_form = context.dialog.is_some() || context.submits.is_some() || !context.fields.is_empty();
    (is_form && NormalizedText::new(&context.heading).contains(KeywordClass::AccessForm))
        .then(|| RiskCategory::Access.with_label("Its form is", &context.heading))
}

/// The option that was chosen in a list of bulk actions. The form's button runs it, whatever its own label.
pub(super) fn find_bulk_action(context: &ActionContext) -> Option<&str> {
    let is_action_list = |change: &&FieldChange| {
        change.kind == InputKind::Select && get_labels(change).contains_any_word(&["action", "actions", "bulk"])
    };
    context.changed_fields.iter().find(is_action_list).map(|change| change.new_value.as_str())
}

/// Whether `change` chooses a role, which no sign-in or sign-up form of one's own does.
pub(super) fn is_role_choice(change: &FieldChange) -> bool {
    let is_choice = matches!(change.kind, InputKind::Checkbox | InputKind::Radio | InputKind::Select);
    let labels = get_labels(change);
    is_choice
        && !is_preference(change)
        && (labels.contains_any_word(&["role", "roles", "permissions", "admin", "administrator", "superuser"])
            || NormalizedText::new(&change.new_value).contains(KeywordClass::AccessValue))
}

pub(super) fn is_password(change: &FieldChange) -> bool {
    change.kind == InputKind::Password
}

/// Whether `change` is to a new password, as opposed to the current one.
pub(super) fn is_new_password(change: &FieldChange) -> bool {
    is_password(change) && get_labels(change).contains(KeywordClass::NewPassword)
}

/// Whether `change` only affects what the user sees.
pub(super) fn is_preference(change: &FieldChange) -> bool {
    change.kind == InputKind::Search
        || [get_labels(change), NormalizedText::new(&change.group)]
            .iter()
            .any(|text| text.contains(KeywordClass::Preference))
}

fn get_labels(change: &FieldChange) -> NormalizedText {
    NormalizedText::new(&format!("{} {}", change.name, change.hints))
}

fn classify_change(change: &FieldChange) -> Option<RiskCategory> {
    let (labels, group) = (get_labels(change), NormalizedText::new(&change.group));
    let is_toggle = matches!(change.kind, InputKind::Checkbox | InputKind::Radio);
    let is_choice = is_toggle || matches!(change.kind, InputKind::Select | InputKind::Hidden);
    let name = NormalizedText::new(&change.name);
    let is_display_option = name.starts_with(KeywordClass::Preference) || change.kind == InputKind::Search;
    let is_filter = labels.contains(KeywordClass::Filter) || group.contains(KeywordClass::Filter);
    if ((is_filter && !is_toggle) || name.starts_with(KeywordClass::Filter))
        || ((is_filter || is_display_option) && !labels.contains(KeywordClass::Audience))
    {
        return None;
    }
    if labels.contains(KeywordClass::CommandField) && !is_choice && !name.contains(KeywordClass::Description) {
        return Some(RiskCategory::Run);
    }
    if labels.contains(KeywordClass::PayoutField) {
        return Some(RiskCategory::Payout);
    }
    // A text field named "Token name" or "Role description" only describes its subject.
    let is_access_text =
        labels.contains(KeywordClass::AccessField) && (is_choice || !name.contains(KeywordClass::Description));
    if is_password(change) || is_access_text {
        return Some(RiskCategory::Access);
    }
    if !is_choice || (is_preference(change) && !labels.contains(KeywordClass::Audience)) {
        return None;
    }
    let is_access = |text: &NormalizedText| {
        [KeywordClass::AccessField, KeywordClass::AccessChoice, KeywordClass::Audience]
            .into_iter()
            .any(|class| text.contains(class))
    };
    let is_state = |text: &NormalizedText| text.contains(KeywordClass::StateField);
    let has_access_value = [&change.old_value, &change.new_value].into_iter().any(|value| {
        let value = NormalizedText::new(value);
        !is_toggle && (value.contains(KeywordClass::AccessValue) || value.contains(KeywordClass::Audience))
    });
    let is_access_option = change.kind == InputKind::Radio && name.contains(KeywordClass::AccessValue);
    let is_state_change = is_state(&labels) || is_state(&name) || (is_state(&group) && group.count_words() <= 2);
    (is_access(&labels) || is_access(&group) || is_state_change || has_access_value || is_access_option)
        .then_some(RiskCategory::Access)
}
