//! Types the task's inputs and secrets into their fields.

use pilothouse_core::{Action, ControlId, Input, InputValue, is_same_name};
use pilothouse_text::WordClass;
use pilothouse_text::lexicon::Verb;

use pilothouse_text::similarity::AnalyzedText;

use super::{form, ranking, submit};
use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::{DirtyForm, PlanState, SubmitPolicy};

pub fn fill_inputs(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    // A page that a plain click has just opened belongs to the next step.
    if ctx.state.step.done && !ctx.clause.verb.is_command() {
        return None;
    }
    // "Reset my password" follows its link, and does not fill the sign-in form.
    let has_values = !(ctx.input.secrets.is_empty() && ctx.input.inputs.is_empty());
    if !has_values
        || ctx.clause.verb == Verb::Other
            && !ctx.state.step.filled
            && ranking::find_best_candidate(ctx).is_some_and(|candidate| candidate.control.leaves_page())
    {
        return None;
    }
    let key = |control: &IndexedControl| format!("{} {}", control.id, control.name);
    let fields =
        ctx.page.enabled().filter(|control| control.is_field() && !control.readonly && control.covered_by.is_none());
    let mut fields = fields.filter(|control| !ctx.state.filled_inputs.contains(&key(control)));
    let (field, action) = fields.find_map(|control| {
        Some((control, build_input_action(ctx, control).or_else(|| build_secret_action(ctx, control))?))
    })?;
    state.filled_inputs.insert(key(field));
    // Typing an input does not cause a form to be submitted unless the step refers to that form.
    let is_sign_in_wall = is_sign_in_wall(ctx);
    let is_for_step =
        !is_sign_in_wall && (field.is_password() || ctx.clause.verb.sets_value() || ctx.clause.verb == Verb::SignIn);
    state.step.filled |= is_for_step;
    if is_for_step || ctx.state.step.done && ctx.clause.verb != Verb::Buy {
        submit::mark_form_dirty(ctx, state, field);
    }
    if is_sign_in_wall && field.is_password() {
        state.dirty_form = Some(DirtyForm::new(field, SubmitPolicy::Required));
    }
    Some(RuleResult::act(action, Feature::SuppliedValue))
}

/// Whether a sign-in form blocks a step that is unrelated to signing in.
pub fn is_sign_in_wall(ctx: &RuleContext) -> bool {
    let is_short_form =
        ctx.page.controls.iter().filter(|control| control.accepts_text() && !control.is_search_box()).count() <= 2;
    let is_relevant = ctx.clause.verb == Verb::SignIn || ctx.clause.verb.sets_value() || ctx.state.step.filled;
    // A form with two password fields changes the password.
    ctx.page.has_password_field()
        && ctx.page.controls.iter().filter(|control| control.is_password()).count() == 1
        && is_short_form
        && !is_relevant
        && !ctx.state.step.done
        && ranking::find_best_candidate(ctx).is_none()
}

/// Whether a task input targets the field, in which case no value from the goal is typed into it.
pub fn has_input(ctx: &RuleContext, control: &IndexedControl) -> bool {
    find_input(ctx, control).is_some()
}

fn find_input<'a>(ctx: &RuleContext<'a>, control: &IndexedControl) -> Option<&'a Input> {
    let matches_role = |input: &&Input| input.role.as_ref().is_none_or(|role| role == control.role.as_str());
    // The label of a control without a name is its placeholder or its id.
    let is_named =
        |input: &&Input| [&control.name, &control.label.normalized].iter().any(|name| is_same_name(&input.name, name));
    ctx.input.inputs.iter().filter(matches_role).find(is_named)
}

fn build_input_action(ctx: &RuleContext, control: &IndexedControl) -> Option<Action<ControlId>> {
    let input = find_input(ctx, control).filter(|_| !ctx.is_finished())?;
    match (&input.text, &input.secret) {
        (_, Some(name)) => Some(type_secret(control, name)),
        (Some(text), _) if control.value.as_ref() == Some(text) => None,
        (Some(text), _) if !control.options.is_empty() => {
            Some(Action::Select { target: control.id, option: text.clone() })
        }
        (text, _) => Some(type_text(control, text.as_ref()?)),
    }
}

/// Types a secret into a field that matches its name, if the step signs in or mentions the field or the secret.
fn build_secret_action(ctx: &RuleContext, control: &IndexedControl) -> Option<Action<ControlId>> {
    let secrets = &ctx.input.secrets;
    if ctx.is_finished() || control.filled || !control.accepts_text() || control.is_search_box() || secrets.is_empty() {
        return None;
    }
    // The form is empty because it has been submitted.
    let step = &ctx.state.step;
    if step.done && step.filled && ctx.state.dirty_form.is_none() && ctx.clause.verb != Verb::SignIn {
        return None;
    }
    let password = AnalyzedText::new("password");
    let score = |name: &AnalyzedText| {
        let by_kind = if control.is_password() { 0.7 * name.get_coverage(&password.terms) } else { 0.0 };
        control.label.score_as_label(&name.terms).max(by_kind).max(if control.is_password() && secrets.len() == 1 {
            0.6
        } else {
            0.0
        })
    };
    let step_text = AnalyzedText { normalized: String::new(), terms: ctx.clause.terms.clone() };
    let names = secrets.iter().map(|secret| (secret, AnalyzedText::new(secret))).filter(|(_, name)| score(name) >= 0.6);
    let rank = |name: &AnalyzedText| score(name) + step_text.get_coverage(&name.terms) / 2.0;
    let (secret, name) = names.max_by(|a, b| rank(&a.1).total_cmp(&rank(&b.1)))?;
    let is_mentioned = step_text.get_coverage(&name.terms) > 0.8
        || control.is_password() && step_text.get_coverage(&password.terms) > 0.8;
    let is_step_form = ctx
        .state
        .dirty_form
        .as_ref()
        .is_some_and(|dirty_form| dirty_form.form == control.form && dirty_form.policy == SubmitPolicy::Required);
    // The form of an existing record has a password field that the step must leave blank.
    let is_step_form = is_step_form
        && (control.required && !step.is_editing
            || ctx.clause.verb == Verb::Create
            || ctx.has_verb(&["register", "sign up", "join"]));
    let is_step_form = is_step_form && !matches!(ctx.clause.verb, Verb::Edit | Verb::Set);
    let should_type = is_mentioned
        || is_sign_in_wall(ctx)
        || is_step_form && !ctx.plan.steps[..ctx.state.step_index].iter().any(|step| step.verb == Verb::SignIn)
        || ctx.clause.verb == Verb::SignIn && !control.has_label_or_hint(WordClass::SearchField);
    (should_type && !form::is_in_other_form(ctx, control)).then(|| type_secret(control, secret))
}

/// Types the sign-in secret into a "current password" field. It is never used as a new password.
pub fn fill_current_password(ctx: &RuleContext, field: &IndexedControl) -> Option<RuleResult> {
    let signed_in_with = ctx.input.history.iter().find_map(|entry| match &entry.action {
        Action::Type { target, value: InputValue::Secret { name } } if target.kind == field.kind => Some(name),
        _ => None,
    });
    let name = signed_in_with.filter(|_| field.is_password() && field.label.contains(WordClass::CurrentValueField))?;
    Some(RuleResult::act(type_secret(field, name), Feature::SuppliedValue))
}

fn type_secret(control: &IndexedControl, name: &str) -> Action<ControlId> {
    Action::Type { target: control.id, value: InputValue::Secret { name: name.to_owned() } }
}
