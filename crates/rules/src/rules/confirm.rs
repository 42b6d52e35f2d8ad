//! Completes the confirmations and checkout pages that follow a command. Each click still passes the gate.

use pilothouse_core::Role;
use pilothouse_text::goal::ReferenceKind;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::{contains_phrase, normalize};
use pilothouse_text::similarity::AnalyzedText;
use pilothouse_text::{WordClass, split_words};

use super::completion;
use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::Feature;
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::state::{Attempt, DirtyForm, PlanState, SubmitPolicy};

/// Confirms a prompt such as "Are you sure?".
pub fn confirm_dialog(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step = &ctx.state.step;
    let clicked = ctx.input.history.last()?.action.target()?;
    let is_handled_by_next_step = ctx.next_clause().is_some_and(|next| {
        matches!(next.verb, Verb::Click | Verb::Submit | Verb::Choose)
            || next.tokens.iter().any(|it| WordClass::CloseLabel.contains(&it.normalized))
    });
    if !step.done
        || !ctx.clause.verb.is_command()
        || is_handled_by_next_step
        || step.attempts.contains(&Attempt::Confirmation)
    {
        return None;
    }
    if let Some(result) = type_confirmation(ctx, state) {
        return Some(result);
    }
    let new_controls = ctx
        .page
        .clickable()
        .filter(|control| ctx.is_new(control) && control.covered_by.is_none() && !control.is_site_wide());

    // A confirmation popover may contain only its two buttons.
    let is_popover = ctx.page.enabled().filter(|control| ctx.is_new(control)).count() == 2
        && new_controls.clone().any(|control| control.label.is(WordClass::CancelLabel));
    let has_new_text_field =
        ctx.page.enabled().any(|control| ctx.is_new(control) && control.accepts_text() && !control.is_search_box());
    // A removal may have an optional field for the reason.
    let needs_no_text = ctx.clause.verb == Verb::Remove
        && completion::find_unconsumed_phrase(ctx).is_none()
        && !ctx.page.enabled().any(|control| control.required && !control.filled);
    // A command's link may lead to a page whose only form executes the command.
    let is_command_page = matches!(ctx.clause.verb, Verb::Remove | Verb::Other)
        && clicked.href.is_some()
        && ctx.input.history.last().is_some_and(|entry| entry.url != ctx.page.observation.url)
        && !has_new_text_field
        && new_controls.clone().filter(|it| it.submits && ctx.names_verb(it)).count() == 1
        && !new_controls.clone().any(|it| it.repeated && ctx.names_verb(it) || it.is_toggle())
        // After a link that has executed the command, such a button belongs to another record.
        && !ctx.page.observation.alerts.iter().any(|alert| AnalyzedText::new(alert).contains(WordClass::SuccessMessage))
        && ctx.clause.find_references().iter().all(|it| it.name.iter().all(|index| contains_token(ctx.page.body_text(), ctx.token(*index)) || contains_token(&ctx.page.topic, ctx.token(*index))));
    let has_prompt = is_popover
        || is_command_page
        || ctx.page.body_text().contains(WordClass::ConfirmationPrompt) && (!has_new_text_field || needs_no_text);
    let has_fields = ctx.page.enabled().any(|control| control.is_field() && control.is_in_dialog());
    let repeats_verb = |control: &IndexedControl| {
        ctx.names_verb(control) && control.name != clicked.name
            || (control.is_in_dialog() || control.submits && clicked.href.is_some()) && control.name == clicked.name
    };
    let buttons =
        new_controls.filter(|control| (has_prompt || control.is_in_dialog() && !has_fields) && !control.is_toggle());
    // Of "Remove" and "Remove with data", the label that adds nothing to the step is chosen.
    let negated = ctx.clause.phrases.iter().filter(|phrase| phrase.is_negated).flat_map(|phrase| phrase.range.clone());
    let negated = Vec::from_iter(negated.map(|index| ctx.token(index)).filter(|token| token.is_content_word()));
    let buttons = buttons.filter(|control| !negated.iter().any(|token| contains_token(&control.label, token)));
    let by_verb = || {
        let commands =
            buttons.clone().filter(|it| repeats_verb(it) && !it.leaves_page() && !it.label.is(WordClass::CloseLabel));
        // A dialog's title may repeat the label of its button.
        let rank = |it: &IndexedControl| ctx.get_label_coverage(it) + f32::from(it.role == Role::Button);
        commands.min_by(|a, b| rank(b).total_cmp(&rank(a)))
    };
    // The clicked button may itself become the confirmation.
    let has_become_prompt =
        |it: &&IndexedControl| !ctx.is_new(it) && it.name != clicked.name && it.label.contains(WordClass::ConfirmLabel);
    let find_changed_button = || ctx.page.get_control(clicked.id).filter(has_become_prompt);
    let button = buttons
        .clone()
        .find(|control| control.label.contains(WordClass::ConfirmLabel))
        .or_else(by_verb)
        .or_else(find_changed_button)?;
    state.step.attempts.insert(Attempt::Confirmation);
    state.pending = None;
    Some(RuleResult::click(button, Feature::Confirmation))
}

/// Answers "Type the project's name to confirm" with the word that the prompt quotes, or else the record's name.
fn type_confirmation(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let is_blank = |it: &&IndexedControl| ctx.is_new(it) && it.accepts_text() && !it.filled && !it.is_search_box();
    let [field] = Vec::from_iter(ctx.page.enabled().filter(is_blank))[..] else { return None };
    let prompt = format!("{} {} {}", field.name, field.context, ctx.page.observation.modal.as_deref().unwrap_or(""));
    if ctx.clause.verb != Verb::Remove || field.private || !contains_phrase(&normalize(&prompt), "to confirm") {
        return None;
    }
    let words = split_words(&prompt);
    let mut commands = words
        .array_windows()
        .filter(|[verb, word]| verb.as_verb() == Some(Verb::Type) && word.as_verb() == Some(Verb::Remove));
    let record = ctx.clause.find_references().into_iter().rfind(|it| it.kind != ReferenceKind::Container);
    let name = record.and_then(|it| Some(ctx.clause.get_source_text(*it.name.first()?..it.name.last()? + 1)));
    let text = commands.next().map(|[_, word]| word.text.clone()).or(name)?;
    state.step.attempts.insert(Attempt::Confirmation);
    (state.step.filled, state.pending) = (true, None);
    state.dirty_form = Some(DirtyForm::new(field, SubmitPolicy::Required));
    Some(RuleResult::act(type_text(field, text), Feature::Confirmation))
}

/// Continues a purchase from the cart through checkout to the order, if the goal has no further step.
pub fn complete_checkout(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step = &ctx.state.step;
    if ctx.clause.verb != Verb::Buy
        || !step.done
        || ctx.next_clause().is_some()
        || step.attempts.contains(&Attempt::Order)
    {
        return None;
    }
    let key = |control: &IndexedControl| Attempt::Control(format!("{} at {}", control.name, ctx.page.observation.url));
    let untried = ctx.page.clickable().filter(|control| !control.is_toggle() && !step.attempts.contains(&key(control)));
    let mut checkout_buttons = untried.clone().filter(|control| {
        let is_new = control.submits || ctx.is_new(control) && !control.is_site_wide();
        is_new
            && control.label.contains(WordClass::CheckoutLabel)
            && !control.label.contains(WordClass::CancelLabel)
            && !control.label.is(WordClass::NextLabel)
    });
    let has_just_added = ctx.input.history.last()?.action.target()?.name.to_lowercase().starts_with("add");
    let cart = || {
        untried
            .clone()
            .find(|control| has_just_added && control.leaves_page() && control.label.contains(WordClass::CartLabel))
    };
    let button =
        checkout_buttons.clone().find(|control| control.submits).or_else(|| checkout_buttons.next()).or_else(cart)?;
    if let Some(result) = super::missing_value::fill_required_field(ctx, button) {
        return Some(result);
    }
    state.step.attempts.insert(if button.label.contains(WordClass::RiskyLabel) { Attempt::Order } else { key(button) });
    state.submitted_form = state.dirty_form.take();
    Some(RuleResult::click(button, Feature::Confirmation))
}
