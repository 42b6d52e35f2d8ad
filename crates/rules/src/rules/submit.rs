//! Submits a form when the goal implies it.

use pilothouse_core::{InputKind, Reason, Role};
use pilothouse_text::WordClass;
use pilothouse_text::goal::{Clause, Reference, ReferenceKind};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{Term, get_best_similarity};

use super::{completion, form, list_selection, missing_value, ranking};
use crate::context::{RuleContext, RuleResult};
use crate::features::{Feature, Features};
use crate::grounding::Matcher;
use crate::page::IndexedControl;
use crate::scorer::MIN_LABEL_SCORE;
use crate::state::{DirtyForm, PlanState, SubmitPolicy};

pub fn mark_form_dirty(ctx: &RuleContext, state: &mut PlanState, field: &IndexedControl) {
    let policy = match ctx.clause.verb {
        _ if ctx.plan.forbids_submit => SubmitPolicy::None,
        _ if ctx.state.step.is_editing && ctx.clause.verb != Verb::Type => SubmitPolicy::Required,
        Verb::Set | Verb::Enable | Verb::Disable | Verb::Arrange => SubmitPolicy::SaveIfOffered,
        Verb::Check if ctx.clause.assigns_state() && !field.repeated => SubmitPolicy::SaveIfOffered,
        Verb::Edit | Verb::Other if !field.accepts_text() && !ctx.state.step.done => SubmitPolicy::SaveIfOffered,
        verb if verb.is_command() => SubmitPolicy::Required,
        _ => SubmitPolicy::None,
    };
    let policy = if ctx.clause.verb == Verb::Arrange && field.accepts_text() { SubmitPolicy::Required } else { policy };
    let previous_policy = ctx
        .state
        .dirty_form
        .as_ref()
        .filter(|dirty_form| dirty_form.form == field.form)
        .map_or(SubmitPolicy::None, |it| it.policy);
    state.dirty_form = Some(DirtyForm::new(field, policy.max(previous_policy)));
}

/// Submits the form of a command such as "search" or "sign in", unless the next step continues it.
pub fn submit_step_form(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let dirty_form = ctx.state.dirty_form.as_ref().filter(|_| ctx.state.step.filled)?;
    let button = find_submit_button(ctx, dirty_form).map(|(button, _)| button);
    if dirty_form.policy != SubmitPolicy::Required {
        // A multi-page form has the step's other fields on a later page.
        let has_more = !ctx.plan.forbids_submit
            && ctx.next_clause().is_some()
            && completion::find_unconsumed_phrase(ctx).is_some();
        let continue_button = button.filter(|it| has_more && it.label.is(WordClass::ContinueLabel))?;
        state.submitted_form = state.dirty_form.take();
        return Some(RuleResult::click(continue_button, build_button_features(1.0)));
    }
    let verb = ctx.clause.verb;
    let should_submit = match (completion::find_unconsumed_phrase(ctx), ctx.next_clause()) {
        // "Add milk and eggs" uses the form once for each.
        (Some(remaining), _) if verb == Verb::Create && remaining.is_list_item && remaining.preposition.is_empty() => {
            state.step.fields.clear();
            true
        }
        // The field for the remaining phrase may be on the next page.
        (Some(_), _) => {
            matches!(verb, Verb::Search | Verb::SignIn)
                || button.is_some_and(|it| it.label.contains(WordClass::CheckoutLabel))
        }
        (None, Some(next)) => {
            (button.is_none() || dirty_form.is_search || verb == Verb::SignIn) && !submits_explicitly(next, button)
        }
        (None, None) => true,
    };
    should_submit.then(|| submit_form(ctx, state, dirty_form))?
}

/// Whether `step` itself clicks `button` or presses Enter.
fn submits_explicitly(step: &Clause, button: Option<&IndexedControl>) -> bool {
    let object = step.collect_terms(step.phrases.iter().flat_map(|phrase| phrase.range.clone()));
    let names_button = button.is_some_and(|button| button.label.score_as_label(&object) > 0.7);
    let names_key = step.tokens.iter().any(|token| token.normalized == "enter");
    step.verb == Verb::Submit || step.verb == Verb::Click && (names_button || names_key)
}

/// Submits the form that an earlier step filled, before the goal ends or leaves the form.
pub fn submit_before_leaving(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let dirty_form = ctx.state.dirty_form.as_ref().filter(|dirty_form| dirty_form.policy > SubmitPolicy::None)?;
    (ctx.is_finished() || !continues_form(ctx, dirty_form)).then(|| submit_form(ctx, state, dirty_form))?
}

fn continues_form(ctx: &RuleContext, dirty_form: &DirtyForm) -> bool {
    let step = &ctx.state.step;
    let can_defer = || dirty_form.form.is_some() && find_submit_button(ctx, dirty_form).is_some();
    let is_in_form = |control: &IndexedControl| {
        !control.leaves_page() && (control.form == dirty_form.form || dirty_form.policy == SubmitPolicy::SaveIfOffered)
    };
    step.filled
        || step.done
        || submits_explicitly(ctx.clause, None)
        || ctx.clause.verb.sets_value() && can_defer()
        || form::has_value_for_form(ctx, dirty_form.form)
        || ranking::find_best_candidate(ctx).is_some_and(|candidate| is_in_form(candidate.control))
}

/// Handles "... and search" or "... and press Login" if the filled form's submit button has a different label.
pub fn submit_by_synonym(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let dirty_form = ctx.state.dirty_form.as_ref().filter(|_| !ctx.state.step.filled && !ctx.state.step.done)?;
    let words = ctx.remaining_tokens().chain(ctx.clause.verb_index.filter(|_| ctx.clause.verb != Verb::Click));
    let mut words = words.map(|index| ctx.token(index)).filter(|token| token.is_content_word()).peekable();
    if words.peek().is_none() || !words.all(|token| WordClass::SubmitLabel.contains(&token.normalized)) {
        return None;
    }
    state.step.done = true;
    state.step.consumed_tokens.extend(ctx.remaining_tokens());
    submit_form(ctx, state, &DirtyForm { policy: SubmitPolicy::Required, ..dirty_form.clone() })
}

/// Clicks the form's submit button, or else presses Enter in its field.
pub fn submit_form(ctx: &RuleContext, state: &mut PlanState, dirty_form: &DirtyForm) -> Option<RuleResult> {
    state.dirty_form = None;
    let Some(field) = ctx.page.get_control(dirty_form.field) else { return Some(RuleResult::Reevaluate) };
    let names_record = |it: &Reference| it.kind == ReferenceKind::Record && !Matcher::new(ctx, it).matches_label(field);
    let has_record = ctx.clause.find_references().iter().any(names_record);
    // A change to a named entity, or inside an application, must be saved.
    let is_persistent = ctx.clause.verb == Verb::Other
        || has_record
        || ctx.clause.tokens.iter().any(|it| it.is(WordClass::Possessive))
        || ctx.page.is_link_heavy();
    let saves = |(button, _): &(&IndexedControl, f32)| {
        dirty_form.policy != SubmitPolicy::SaveIfOffered
            || button.label.contains(WordClass::SaveLabel)
            || matches!(ctx.clause.verb, Verb::Arrange | Verb::Edit) && (button.submits || button.is_in_dialog())
            || ctx.clause.verb == Verb::Other && button.label.get_coverage(ctx.clause.verb_terms()) > 0.8
            || is_persistent && (button.submits || button.is_in_dialog()) && button.label.is(WordClass::SubmitLabel)
    };
    let mut disabled_button = ctx.page.controls[field.index..]
        .iter()
        .filter(|it| it.disabled && it.form == dirty_form.form && it.role == Role::Button);
    let disabled_button = disabled_button.find(|it| {
        dirty_form.policy == SubmitPolicy::Required
            && (it.submits || it.label.is(WordClass::SubmitLabel) && !it.label.is(WordClass::NextLabel))
    });
    let result = match find_submit_button(ctx, dirty_form).filter(saves) {
        Some((button, score)) => RuleResult::click(button, build_button_features(score)),
        None if let Some(button) = disabled_button => RuleResult::blocked(
            Reason::ValueRejected,
            format!("{} is disabled, so the form cannot be submitted.", button.label()),
        ),
        None if field.accepts_text()
            && (dirty_form.policy != SubmitPolicy::SaveIfOffered
                || has_record && !field.is_kind(InputKind::TextArea)) =>
        {
            RuleResult::press("Enter", Features::from(Feature::Submit).with(Feature::EnterKey, true))
        }
        None => return Some(RuleResult::Reevaluate),
    };
    if let Some(result) = missing_value::fill_required_field(ctx, field) {
        *state = ctx.state.clone();
        return Some(result);
    }
    state.submitted_form = Some(dirty_form.clone());
    // "Book the cheapest flight from ..." must still select a result after the form is submitted.
    state.step.done |= ctx.state.step.filled && !list_selection::is_ranked_purchase(ctx);
    Some(result)
}

fn build_button_features(score: f32) -> Features {
    Features::from(Feature::Submit).with(Feature::SubmitButtonMatch, score)
}

/// The button that submits the form, with its score.
fn find_submit_button<'a>(ctx: &RuleContext<'a>, dirty_form: &DirtyForm) -> Option<(&'a IndexedControl<'a>, f32)> {
    let field = ctx.page.get_control(dirty_form.field)?;
    let suggestion_count = ctx.page.controls.iter().filter(|control| control.role == Role::Option).count();
    let belongs_to_form = |control: &&IndexedControl| {
        // Without a form element, only proximity associates a button with the field.
        let is_near = !dirty_form.is_search || control.index.abs_diff(field.index) <= 2 + suggestion_count;
        let follows_field = !dirty_form.is_search && control.index > field.index && !control.repeated;
        let is_in_other_row = control.repeated && field.repeated && control.context != field.context;
        !is_in_other_row
            && control
                .form
                .map_or(is_near && (dirty_form.form.is_none() || follows_field), |it| Some(it) == dirty_form.form)
    };
    let can_submit = |control: &&IndexedControl| {
        let is_button =
            !control.leaves_page() && !control.is_toggle() && control.role != Role::Option && control.role != Role::Tab;
        // A form may have buttons for other commands: "Close issue" beside "Comment".
        let is_other_command = matches!(control.verb(), Some(Verb::Other | Verb::Remove))
            && !control.label.contains(WordClass::SubmitLabel)
            && ctx.get_label_coverage(control) < MIN_LABEL_SCORE
            && ctx.page.clickable().filter(|it| it.submits && it.form == control.form).count() > 1;
        // "Add row" extends the form.
        let adds_other = control.verb() == Some(Verb::Create)
            && !control.submits
            && !control.label.terms.iter().all(|term| get_best_similarity(&ctx.clause.terms, term) >= MIN_LABEL_SCORE)
            && ctx.is_in_app()
            && !control.is_in_dialog();
        let is_button = is_button && !is_other_command && !adds_other && !control.is_menu();
        // Enter submits a search more reliably than an unidentified icon beside it.
        let is_button = is_button && !(dirty_form.is_search && control.is_icon() && control.role != Role::Button);
        is_button && (!control.label.contains(WordClass::CancelLabel) || ctx.get_label_coverage(control) >= 0.9)
    };
    let search = [Term::new("search")];
    let verb = if dirty_form.is_search && ctx.clause.verb != Verb::Arrange { &search } else { ctx.clause.verb_terms() };
    let score = |control: &IndexedControl| {
        let submits = f32::from(control.submits);
        let by_verb = control.label.score_as_label(verb).max(0.8 * control.hint_text.get_coverage(verb));
        let by_name = if control.label.is(WordClass::SubmitLabel) {
            0.8
        } else {
            0.6 * f32::from(control.has_label_or_hint(WordClass::SubmitLabel))
        };
        let distance = control
            .index
            .checked_sub(field.index)
            .map_or(if control.submits || dirty_form.is_search { 0.1 } else { 0.2 }, |gap| 0.001 * gap.min(50) as f32);
        let occlusion_penalty = 0.05 * f32::from(control.covered_by.is_some());
        0.1 + 0.75 * by_verb.max(by_name).max(0.5 * submits) + 0.25 * submits - distance - occlusion_penalty
    };
    let scored = ctx
        .page
        .clickable()
        .filter(belongs_to_form)
        .filter(can_submit)
        .map(|control| (control, score(control).min(1.0)));
    scored.filter(|(_, score)| *score >= 0.5).max_by(|a, b| a.1.total_cmp(&b.1))
}
