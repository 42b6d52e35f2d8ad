//! Clicks the control that a step names, in the row or card that it names.

use pilothouse_core::{Action, ControlId, Reason, Role};
use pilothouse_text::WordClass;
use pilothouse_text::goal::{Phrase, ReferenceKind};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use super::list_selection::{self, ListSelection};
use super::ranking::{self, ClickCandidate};
use super::{form, submit};
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::state::{PendingWidget, PlanState};

/// Logits that differ by less than this are tied.
const TIE_MARGIN: f32 = 0.08;
/// A click with a lower `LabelMatch` or `Paraphrase` is executed, but leaves the goal unverified.
const MIN_VERIFIED_SCORES: [(Feature, f32); 2] = [(Feature::LabelMatch, 0.6), (Feature::Paraphrase, 0.75)];
/// The score at which a label is the step's object and nothing else.
const MIN_EXACT_SCORE: f32 = 0.85;

pub fn click_named_control(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if !ranking::needs_click(ctx) {
        return None;
    }
    let candidates = ranking::rank_candidates(ctx);
    let (candidate, is_repeated, alternatives) = match list_selection::select_from_list(ctx, state, &candidates) {
        // The control was selected by position, so similar controls are not alternatives.
        ListSelection::Selected(candidate, is_repeated) => (candidate, is_repeated, &[][..]),
        ListSelection::NotOnPage(step) => return step,
        ListSelection::Unspecified => {
            let (best, rest) = candidates.split_first()?;
            if let Some(alternative) = find_tied_candidate(ctx, best, rest).filter(|_| best.is_viable()) {
                let (step, one, other) = (&ctx.clause.text, best.control.label(), alternative.control.label());
                let message = format!("\"{step}\" matches {one} and {other} equally.");
                return Some(RuleResult::blocked(Reason::AmbiguousTarget, message));
            }
            (best.clone(), list_selection::needs_another_click(ctx, best), rest)
        }
    };
    record_click(ctx, state, &candidate, is_repeated);
    let control = candidate.control;
    let Some(action) = build_action(ctx, control) else {
        return candidate.is_viable().then_some(RuleResult::Reevaluate);
    };
    let is_distinct =
        |it: &&ClickCandidate| it.logit < candidate.logit - TIE_MARGIN && !has_same_effect(ctx, control, it.control);
    let alternatives = alternatives
        .iter()
        .filter(is_distinct)
        .map(|it| (Action::Click { target: it.control.id }, it.features.clone()));
    Some(RuleResult::act(action, candidate.features.clone()).with_alternatives(alternatives))
}

/// `is_repeated` says that the step needs another click after this one.
fn record_click(ctx: &RuleContext, state: &mut PlanState, candidate: &ClickCandidate, is_repeated: bool) {
    let (control, verb, match_score) = (candidate.control, ctx.clause.verb, &candidate.match_score);
    state.step.attempts.insert(control.key());
    state.step.click_count = if is_repeated { state.step.click_count + 1 } else { 0 };
    let is_weak =
        MIN_VERIFIED_SCORES.iter().any(|(it, min)| candidate.features.get_value(*it).is_some_and(|score| score < *min));
    let opens_form = verb == Verb::Create && !control.submits && !ctx.clause.find_assigned_values().is_empty();
    if let Some(noun) = list_selection::find_unconfirmed_noun(ctx) {
        state.warnings.push(format!("The page does not identify {} as the \"{}\".", control.label(), noun.text));
    } else if is_weak && verb != Verb::SignIn && !opens_form && !(control.submits && ctx.state.dirty_form.is_some()) {
        state.warnings.push(format!("\"{}\" is only a weak match for {}.", ctx.clause.text, control.label()));
    }
    let is_declared = control.popup || control.expanded == Some(false);
    let object = ctx.remaining_phrases().next().map_or(0..0, |phrase| phrase.range.clone());
    let may_open_menu = if verb.is_command() {
        is_declared || !control.repeated && !control.submits && !control.leaves_page()
    } else {
        // "Profile and Settings" only contains "Settings".
        let names_widget =
            object.clone().any(|it| ctx.token(it).get_roles().is_some() || ctx.token(it).is(WordClass::WidgetNoun));
        control.popup
            && !names_widget
            && control.label.score_as_label(&ctx.clause.collect_terms(object.clone())) < MIN_EXACT_SCORE
    };
    if may_open_menu {
        let mut before = Box::new(state.step.clone());
        before.navigation_tokens.extend(match_score.found_tokens.iter().filter(|it| {
            if verb.is_command() {
                control.repeated && !match_score.label_tokens.contains(it)
            } else {
                !object.contains(it)
            }
        }));
        state.pending = Some(PendingWidget::Menu { before, is_declared });
    }
    if candidate.features.contains(Feature::Paraphrase) && control.leaves_page() && verb == Verb::Open {
        let (before, warning_count) = (Box::new(state.step.clone()), ctx.state.warnings.len());
        state.pending = Some(PendingWidget::SimilarLink { before, warning_count });
    }
    if !is_repeated {
        // The form that the click opens need not name the row.
        let is_context =
            |it: &&usize| !match_score.label_tokens.contains(it) && !candidate.deferred_tokens.contains(it);
        state.step.navigation_tokens.extend(match_score.found_tokens.iter().filter(is_context));
        state.step.done = true;
        state.step.consumed_tokens.extend(get_consumed_tokens(ctx, candidate));
    }
    let submits_form = |form| {
        control.submits && control.form == form
            || !control.is_toggle() && control.label.contains(WordClass::SubmitLabel)
    };
    state.submitted_form = state.dirty_form.take_if(|dirty_form| submits_form(dirty_form.form));
    if control.is_toggle() && ctx.state.dirty_form.is_some() {
        submit::mark_form_dirty(ctx, state, control);
    }
}

/// Returns `None` if the control is already in the requested state.
fn build_action(ctx: &RuleContext, control: &IndexedControl) -> Option<Action<ControlId>> {
    let is_current_page = control.href.as_ref() == Some(&ctx.page.observation.url);
    let is_current_page = is_current_page && ctx.page.topic.get_coverage(&control.label.terms) > 0.8;
    let on = !matches!(ctx.clause.verb, Verb::Uncheck | Verb::Disable);
    match ctx.clause.verb {
        Verb::Hover => Some(Action::Hover { target: control.id }),
        Verb::Click if ctx.has_verb(&["double click", "double tap"]) => {
            Some(Action::DoubleClick { target: control.id })
        }
        Verb::Click if ctx.has_verb(&["right click"]) => Some(Action::RightClick { target: control.id }),
        Verb::Click => Some(form::build_toggle_action(control, !control.is_on() || control.role == Role::Radio)),
        Verb::Open if control.expanded == Some(true) || control.selected && control.role == Role::Tab => None,
        Verb::Enable if control.selected => None,
        _ if is_current_page || control.is_toggle() && control.is_on() == on => None,
        _ => Some(form::build_toggle_action(control, on)),
    }
}

/// The tokens that the click consumes. Values and further items of a list stay unconsumed.
fn get_consumed_tokens(ctx: &RuleContext, candidate: &ClickCandidate) -> Vec<usize> {
    let is_consumed = |(phrase_index, phrase): &(usize, &Phrase)| {
        let is_found = phrase
            .range
            .clone()
            .any(|index| ctx.token(index).is_content_word() && candidate.match_score.found_tokens.contains(&index));
        let is_in_url = phrase.preposition == "as"
            && candidate.control.href.as_ref().is_some_and(|href| {
                AnalyzedText::new(href).get_coverage(&ctx.clause.collect_terms(phrase.range.clone())) > 0.9
            });
        is_found || is_in_url || (*phrase_index == 0 || !phrase.is_list_item) && !ranking::is_value(ctx, phrase)
    };
    // Grounding has accounted for the references.
    let references = ctx.clause.find_references().into_iter().filter(|it| it.kind != ReferenceKind::Object);
    let phrases = ctx.remaining_phrases().enumerate().filter(is_consumed).map(|(_, phrase)| phrase.range.clone());
    let is_in_label = |index: &usize| contains_token(&candidate.control.label, ctx.token(*index));
    let is_matched = |index: &usize| {
        candidate.match_score.found_tokens.contains(index) || is_in_label(index) || !ranking::is_new_name(ctx, *index)
    };
    let words = phrases.chain(references.map(|reference| reference.range)).flatten();
    words.filter(|index| is_matched(index) && !candidate.deferred_tokens.contains(index)).collect()
}

/// A candidate whose logit is tied with `best` and whose click would have a different effect.
fn find_tied_candidate<'a, 'b>(
    ctx: &RuleContext,
    best: &ClickCandidate,
    rest: &'b [ClickCandidate<'a>],
) -> Option<&'b ClickCandidate<'a>> {
    let is_generic =
        ctx.clause.verb == Verb::Open && ctx.remaining_tokens().all(|index| !ctx.token(index).is_content_word());
    let object = ctx.remaining_phrases().next().map(|phrase| ctx.token(phrase.range.start));
    if is_generic || object.is_some_and(|first| first.is_indefinite_article() || first.is_word("any")) {
        return None;
    }
    let mut tied = rest.iter().take_while(|other| other.logit > best.logit - TIE_MARGIN);
    tied.find(|other| !has_same_effect(ctx, best.control, other.control))
}

fn has_same_effect(ctx: &RuleContext, one: &IndexedControl, other: &IndexedControl) -> bool {
    let acts_on_row = ctx.clause.verb.is_command() || one.label.is(WordClass::OpenLabel) || one.role == Role::Button;
    let is_other_row = one.row.normalized != other.row.normalized && acts_on_row && !other.is_site_wide();
    one.leaves_page() && one.href == other.href || one.name == other.name && !is_other_row
}
