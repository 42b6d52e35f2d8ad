//! Requests a value that the goal requires but does not contain.

use pilothouse_core::{Action, NextStep, Reason};
use pilothouse_text::goal::Phrase;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::Term;

use super::{explore, inputs};
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::grounding::{find_missing, find_open_references};
use crate::page::IndexedControl;
use crate::state::PlanState;

/// A page with more controls than this is not only a sign-in form.
const MAX_SIGN_IN_PAGE_CONTROL_COUNT: usize = 12;

/// Requests text for a field that a phrase names without a value: "fill in my phone number".
pub fn request_field_value(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if !matches!(ctx.clause.verb, Verb::Type | Verb::Set | Verb::Edit) {
        return None;
    }
    let has_value =
        |it: &Phrase| it.preposition == "to" && it.range.clone().any(|index| ctx.token(index).is_verbatim());
    if ctx.page.is_link_heavy() && ctx.remaining_phrases().any(has_value) {
        return None;
    }
    let references = find_open_references(ctx);
    let is_value_field = |control: &&IndexedControl| {
        control.accepts_text()
            && find_missing(ctx, &references, control).is_none()
            && (ctx.clause.verb == Verb::Type || !control.is_search_box() && !ctx.page.is_search_form(control.form))
    };
    let fields = ctx.page.enabled().filter(is_value_field);
    let pairs = ctx.remaining_phrases().flat_map(|phrase| fields.clone().map(move |control| (phrase, control)));
    let scored = pairs.map(|(phrase, control)| (phrase, control, ctx.score_label(phrase.range.clone(), control)));
    let (phrase, field, _) = scored.filter(|it| it.2 >= 0.7).max_by(|a, b| a.2.total_cmp(&b.2))?;
    if ctx.state.filled_inputs.contains(&format!("{} {}", field.id, field.name))
        || inputs::has_input(ctx, field)
        || was_typed(ctx, field)
    {
        state.step.consumed_tokens.extend(phrase.range.clone());
        state.step.filled = true;
        return Some(RuleResult::Reevaluate);
    }
    Some(RuleResult::propose(NextStep::NeedsText { target: field.id }, Feature::MissingValue))
}

/// Whether a user or the text model has filled `field`.
fn was_typed(ctx: &RuleContext, field: &IndexedControl) -> bool {
    field.filled && ctx.input.history.iter().any(|entry| entry.action.target().is_some_and(|it| it.id == field.id))
}

/// Handles an empty required field in the form of `anchor` before submission: selects its only option, or requests a value.
pub fn fill_required_field(ctx: &RuleContext, anchor: &IndexedControl) -> Option<RuleResult> {
    let form = anchor.form;
    // An existing record was saved without the fields of its other sections. If the page needs one, it says so.
    let is_for_step =
        |field: &IndexedControl| !explore::is_setting(ctx) || field.section == anchor.section || field.is_password();
    let is_blank = |control: &IndexedControl| {
        control.accepts_text() && !control.filled
            || control.options.len() > 1 && control.value.as_ref().is_none_or(|it| !it.contains(char::is_alphanumeric))
    };
    let mut empty_fields =
        ctx.page.enabled().filter(|control| control.form == form && is_blank(control) && is_for_step(control));
    let is_sign_in = ctx.clause.verb == Verb::SignIn;
    let field =
        empty_fields.find(|control| form.is_some() && control.required || is_sign_in && control.is_password())?;
    let mut options = field.options.iter().filter(|it| !it.selected && !it.disabled);
    Some(match (options.next(), options.next()) {
        (Some(only), None) => {
            RuleResult::act(Action::Select { target: field.id, option: only.label.clone() }, Feature::MissingValue)
        }
        _ if is_sign_in && field.is_password() => build_sign_in_error(),
        _ => inputs::fill_current_password(ctx, field)
            .unwrap_or(RuleResult::propose(NextStep::NeedsText { target: field.id }, Feature::MissingValue)),
    })
}

pub fn report_sign_in_wall(ctx: &RuleContext, _: &mut PlanState) -> Option<RuleResult> {
    let is_small_page = ctx.page.controls.len() <= MAX_SIGN_IN_PAGE_CONTROL_COUNT;
    let has_no_password = ctx.clause.verb == Verb::SignIn && !ctx.state.step.done && ctx.page.has_password_field();
    (has_no_password || is_small_page && inputs::is_sign_in_wall(ctx)).then(build_sign_in_error)
}

fn build_sign_in_error() -> RuleResult {
    let message = "The page asks for a password. Pass it as a secret, and name the account in the goal.";
    RuleResult::blocked(Reason::SignInWall, message.to_owned())
}

/// Completes "sign in as ada" if the page shows that name and has a sign-out control.
pub fn skip_if_signed_in(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let (page, step) = (ctx.page, &ctx.state.step);
    if ctx.clause.verb != Verb::SignIn || step.filled || step.done || page.has_password_field() {
        return None;
    }
    let has_control =
        |label: &str| page.clickable().any(|control| control.label.score_as_label(&[Term::new(label)]) > 0.8);
    let name = ctx
        .remaining_phrases()
        .find(|phrase| phrase.preposition == "as")
        .map(|it| ctx.clause.collect_terms(it.range.clone()));
    let shows_user_name =
        name.as_ref().is_some_and(|name| page.body_text().get_coverage(name).max(page.topic.get_coverage(name)) > 0.9);
    (has_control("sign out") && (shows_user_name || name.is_none()) && !has_control("sign in")).then(|| {
        state.advance();
        RuleResult::Reevaluate
    })
}

/// Handles a form that the goal's last command opened, if the goal has no value for it.
pub fn handle_empty_form(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step = &ctx.state.step;
    let verb = ctx.clause.verb;
    let needs_form = verb.is_command() && !matches!(verb, Verb::Edit | Verb::Search);
    if !needs_form || !step.done || step.filled || ctx.next_clause().is_some() || ctx.page.has_password_field() {
        return None;
    }
    let creates_entity = verb == Verb::Create && !ctx.clause.phrases.iter().any(|it| it.preposition == "to");
    let is_empty = |control: &&IndexedControl| {
        ctx.is_new(control) && control.accepts_text() && !control.filled && !control.is_search_box()
    };
    let belongs_to_step = |control: &&IndexedControl| {
        creates_entity || control.is_in_dialog() || verb == Verb::Other && (control.required || control.focused)
    };
    let field = ctx.page.enabled().filter(is_empty).filter(belongs_to_step).min_by_key(|control| !control.required)?;
    if field.required && ctx.clause.verb == Verb::Create {
        return Some(RuleResult::propose(NextStep::NeedsText { target: field.id }, Feature::MissingValue));
    }
    state.warnings.push(format!("\"{}\" opened a form, which is still empty.", ctx.clause.text));
    state.step.filled = true;
    Some(RuleResult::Reevaluate)
}
