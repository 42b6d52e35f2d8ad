//! Combines the evidence about an action with the evidence about each request that it causes.

use pilothouse_core::{Action, ActionContext, Control, FieldChange, InputKind, InputValue, Key, Role};

use super::{
    Risk, RiskCategory, RuleMatch, fields,
    intent::{Intent, get_intent, is_search_field},
    is_generic_label,
    keywords::{KeywordClass, NormalizedText},
    labels::classify_question,
    match_action, money,
    request::{RequestAnalysis, RequestEffect},
};

/// What is known about an action before its input is sent.
#[derive(Clone, Debug)]
pub struct ActionAssessment {
    /// The action needs approval before its input.
    pub risk: Option<Risk>,
    /// The input may be sent, but any write that it causes needs approval.
    pub write_risk: Option<Risk>,
    pub intent: Intent,
    /// The amount of money near the action.
    pub amount: Option<String>,
    /// The URL of the link that the action follows.
    link_url: Option<String>,
    is_typing: bool,
    opens_dialog: bool,
}

/// `previous` is the action before this one, which may have opened the dialog or the list that this one answers.
pub fn assess_action(
    action: &Action<Control>,
    context: &ActionContext,
    previous: Option<&ActionAssessment>,
) -> ActionAssessment {
    let intent = get_intent(action, context);
    let amount = money::find_action_cost(context);
    let into_risk = |found: RuleMatch| found.into_risk(amount.clone());
    let form_match = match intent {
        // A form's default button can be a search, while a script saves the field that has the focus.
        Intent::Search
            if matches!(action, Action::Press { .. }) && !context.target.as_ref().is_some_and(is_search_field) =>
        {
            fields::match_changed_fields(&context.changed_fields)
        }
        Intent::SignIn | Intent::SignUp | Intent::Search => None,
        Intent::Browse => {
            fields::match_changed_fields(&context.changed_fields).filter(|_| matches!(action, Action::Press { .. }))
        }
        Intent::EditField => match_edited_field(action, context).or_else(|| fields::match_chosen_option(context)),
        Intent::Save | Intent::Unknown => fields::match_changed_fields(&context.changed_fields)
            .or_else(|| fields::match_chosen_option(context))
            .or_else(|| fields::match_form_purpose(context)),
    };
    let (risk, write_risk) = match (match_action(action, context), form_match) {
        // The dialog's own button is classified next, and a write before that is held.
        (Some(found), _) if context.opens_dialog => (None, Some(found)),
        (Some(found), _) => (Some(found), None),
        (None, Some(found)) if is_commit(action, context, intent) => (Some(found), None),
        (None, found) => (None, found.or_else(|| match_consequential_label(action, context, intent))),
    };
    let inherited_risk = previous.filter(|previous| previous.is_typing || is_answer(action, context));
    let inherited_risk = inherited_risk.filter(|_| !matches!(intent, Intent::SignIn | Intent::SignUp | Intent::Search));
    let is_confirmation = context.target.as_ref().is_some_and(|target| is_generic_label(&target.name));
    ActionAssessment {
        risk: risk
            .map(into_risk)
            .or_else(|| inherited_risk.filter(|previous| previous.opens_dialog && is_confirmation)?.write_risk.clone()),
        write_risk: write_risk.map(into_risk).or_else(|| inherited_risk?.write_risk.clone()),
        intent,
        link_url: context.destination.clone().filter(|_| intent == Intent::Browse && action.target().is_some()),
        is_typing: matches!(action, Action::Type { .. }),
        opens_dialog: context.opens_dialog,
        amount,
    }
}

/// Typing is not preceded by a read of its context, so its field is described from its control.
fn match_edited_field(action: &Action<Control>, context: &ActionContext) -> Option<RuleMatch> {
    let Action::Type { target, value } = action else {
        // Outside a form, a field saves only itself, and its own change is the last.
        let is_alone = context.dialog.is_none()
            && context.target.as_ref().is_some_and(|target| target.form.is_none() && target.role != Role::Option);
        let start = if is_alone { context.changed_fields.len().saturating_sub(1) } else { 0 };
        return fields::match_changed_fields(&context.changed_fields[start..]);
    };
    let change = FieldChange {
        name: target.name.clone(),
        kind: target.kind.clone().unwrap_or(InputKind::Text),
        ..FieldChange::default()
    };
    // A sign-in form often checks a password or a code as it is typed.
    let is_credential_entry = fields::is_password(&change) || matches!(value, InputValue::Secret { .. });
    fields::match_changed_fields(&[change]).filter(|_| !is_credential_entry)
}

/// Whether `action` is known to save its form's changes. Any other may, so its writes are held.
fn is_commit(action: &Action<Control>, context: &ActionContext, intent: Intent) -> bool {
    let Some(target) = &context.target else { return false };
    let has_changes = !context.changed_fields.is_empty();
    let is_post =
        context.submits.as_ref().is_some_and(|form| !matches!(form.method.as_str(), "get" | "script" | "dialog"));
    if target.role == Role::Switch && target.form.is_none() && context.dialog.is_none() {
        // Next to a Save button, a switch does not save itself.
        return action.target().is_some()
            && !NormalizedText::new(&context.nearby_text).contains_any_word(&["save", "apply", "update"]);
    }
    // A form that acts on selected rows may do so with a GET, which would not be held.
    if context.submits.is_some() && !context.selected_rows.is_empty() {
        return true;
    }
    let label = NormalizedText::new(context.submits.as_ref().map_or(&target.name, |form| &form.button));
    // A button such as "Add token" next to no changed field opens a form, and "Add row" extends one.
    let is_save_button =
        label.contains_verb(KeywordClass::Save) && (label.count_words() == 1 || label.contains_any_word(&["save"]));
    intent == Intent::Save && has_changes && (is_post || is_save_button) && !context.opens_dialog
}

/// Matches a label or a question that is evidence of harm only together with a write.
fn match_consequential_label(action: &Action<Control>, context: &ActionContext, intent: Intent) -> Option<RuleMatch> {
    let is_enter = matches!(action, Action::Press { key } if Key::parse(key).is_ok_and(|key| key.key == "Enter"));
    if !matches!(intent, Intent::Save | Intent::Unknown)
        || !(is_enter
            || matches!(
                action,
                Action::Click { .. }
                    | Action::DoubleClick { .. }
                    | Action::RightClick { .. }
                    | Action::AcceptDialog { .. }
            ))
    {
        return None;
    }
    let label = context.target.as_ref().filter(|target| !target.editable).map_or("", |target| &target.name);
    let label = fields::find_bulk_action(context).unwrap_or(label);
    let text = NormalizedText::new(label);
    if text.contains(KeywordClass::AccessForm) {
        return Some(RiskCategory::Access.with_label("Its label is", label));
    }
    if text.contains_verb(KeywordClass::Consequential) && !text.contains(KeywordClass::Preference) {
        return Some(RiskCategory::Irreversible.with_label("Its label is", label));
    }
    let dialog = context.dialog.as_deref().filter(|_| intent == Intent::Unknown)?;
    let question = NormalizedText::new(dialog);
    let is_warning = question.contains(KeywordClass::Loss)
        || (dialog.contains(['?', '？']) && question.find_matches(KeywordClass::Consequential).next().is_some());
    let category = classify_question(dialog, false).or(is_warning.then_some(RiskCategory::Irreversible))?;
    Some(category.with_label("It answers", &dialog.replace('\n', " ")))
}

/// Whether `action` answers a dialog or picks from a list.
fn is_answer(action: &Action<Control>, context: &ActionContext) -> bool {
    let is_list_item = |target: &Control| matches!(target.role, Role::Option | Role::MenuItem | Role::MenuItemRadio);
    context.dialog.is_some()
        || matches!(action, Action::Press { .. })
        || context.target.as_ref().is_some_and(is_list_item)
}

/// Corrects an effect that was inferred from the path of a form's own save, where a word may be a name and not a verb.
pub fn refine_effect(request: &mut RequestAnalysis, action: &ActionAssessment, context: &ActionContext) {
    let summary = &request.summary;
    let is_save = action.intent == Intent::Save && !context.changed_fields.is_empty() && summary.operation.is_none();
    let Some(page_path) = context.url.strip_prefix(&summary.origin).filter(|_| is_save) else { return };
    let is_own_slug = page_path.starts_with(&summary.path)
        && summary.path.trim_end_matches('/').rsplit('/').next().is_some_and(|segment| segment.contains('-'));
    match &request.effect {
        RequestEffect::Query | RequestEffect::Telemetry => request.effect = RequestEffect::Unknown,
        RequestEffect::Suspicious(risk) | RequestEffect::Harmful(risk)
            if is_own_slug && summary.method == "POST" && !risk.is_about_access() =>
        {
            request.effect = RequestEffect::Unknown;
        }
        _ => {}
    }
}

/// The risk of `request`. `action` is the action that caused it, if any. With `requires_routine`, a write that is not
/// recognised as routine has a risk even without evidence of harm.
pub fn assess_request(
    request: &RequestAnalysis,
    action: Option<&ActionAssessment>,
    requires_routine: bool,
) -> Option<Risk> {
    let with_amount = |risk: &Risk| risk.clone().with_amount(action.and_then(|action| action.amount.clone()));
    let Some(action) = action else {
        return if let RequestEffect::Harmful(risk) = &request.effect { Some(risk.clone()) } else { None };
    };
    let action_risk = action.risk.as_ref().or(action.write_risk.as_ref());
    match &request.effect {
        RequestEffect::Harmful(risk) => Some(with_amount(risk)),
        RequestEffect::Read | RequestEffect::Query | RequestEffect::Telemetry => None,
        // A sign-in posts a password and gets a token.
        RequestEffect::Suspicious(risk)
            if risk.is_about_access() && matches!(action.intent, Intent::SignIn | Intent::SignUp) =>
        {
            None
        }
        RequestEffect::Suspicious(risk) if action.intent == Intent::Search && risk.is_order() => None,
        RequestEffect::Suspicious(risk) => Some(action_risk.cloned().unwrap_or_else(|| with_amount(risk))),
        _ if action_risk.is_some() => action_risk.cloned(),
        RequestEffect::SignIn | RequestEffect::Routine => None,
        RequestEffect::Unknown => {
            // A link whose own URL is the write is a button.
            let summary = &request.summary;
            let is_scripted_link = action.link_url.as_deref().and_then(|url| url.split(['?', '#']).next())
                == Some(&format!("{}{}", summary.origin, summary.path))
                && (summary.operation.is_none() || summary.method == "GET");
            (requires_routine && (action.intent == Intent::Unknown || is_scripted_link)).then(|| {
                RiskCategory::Irreversible
                    .with_evidence("It causes a write that is not recognised as routine")
                    .into_risk(action.amount.clone())
            })
        }
    }
}

/// Whether `request` may leave the browser in a read-only run: a read, a sign-in or a search.
pub fn is_allowed_read_only(request: &RequestAnalysis, action: Option<&ActionAssessment>) -> bool {
    let is_post = !matches!(request.summary.method.as_str(), "PUT" | "PATCH" | "DELETE");
    match (&request.effect, action.map(|action| action.intent)) {
        (RequestEffect::Read | RequestEffect::Query, _) => true,
        (RequestEffect::SignIn, intent) => intent != Some(Intent::Save),
        (RequestEffect::Unknown, Some(Intent::SignIn)) => is_post,
        (RequestEffect::Suspicious(risk), Some(Intent::SignIn)) => is_post && risk.is_about_access(),
        (RequestEffect::Unknown, Some(Intent::Search)) => {
            is_post && request.summary.operation.is_none() && action.is_some_and(|action| action.write_risk.is_none())
        }
        _ => false,
    }
}
