//! Ranks the controls that a step could click.

mod context_features;
mod conventions;
mod query;

use std::ops::Range;

use pilothouse_core::Role;
use pilothouse_text::WordClass;
use pilothouse_text::goal::Phrase;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use self::query::TargetQuery;
use super::form;
use crate::context::RuleContext;
use crate::features::{Features, STOP_LOGIT};
use crate::page::IndexedControl;
use crate::scorer::{MIN_FOUND_SCORE, MIN_SYNONYM_SCORE, MatchScore};
use crate::state::{DirtyForm, SubmitPolicy};

#[derive(Clone)]
pub struct ClickCandidate<'a> {
    pub control: &'a IndexedControl<'a>,
    pub features: Features,
    pub logit: f32,
    pub match_score: MatchScore,
    /// The tokens of a container that the form behind the control must account for.
    pub deferred_tokens: Range<usize>,
}

impl ClickCandidate<'_> {
    pub fn is_viable(&self) -> bool {
        self.logit > STOP_LOGIT
    }
}

/// The best candidate, if it outranks stopping.
pub fn find_best_candidate<'a>(ctx: &RuleContext<'a>) -> Option<ClickCandidate<'a>> {
    rank_candidates(ctx).into_iter().next().filter(ClickCandidate::is_viable)
}

/// The candidates that are grounded, in descending order of logit.
pub fn rank_candidates<'a>(ctx: &RuleContext<'a>) -> Vec<ClickCandidate<'a>> {
    if !needs_click(ctx) {
        return Vec::new();
    }
    let query = TargetQuery::new(ctx);
    let controls: Vec<&IndexedControl> = ctx.page.enabled().filter(|control| is_allowed(ctx, control)).collect();
    let names: Vec<&AnalyzedText> = controls.iter().map(|control| &control.label).collect();
    let similarities = ctx.score_embeddings(&query.get_embedding_tokens(), &names);
    let candidates =
        controls.into_iter().zip(similarities).filter_map(|(it, similarity)| query.score_candidate(it, similarity));
    let mut candidates = Vec::from_iter(candidates);
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    candidates
}

pub fn needs_click(ctx: &RuleContext) -> bool {
    let (step, verb) = (&ctx.state.step, ctx.clause.verb);
    let first_phrase = ctx.remaining_phrases().find(|phrase| !phrase.is_negated);
    // A further item of a list, such as "the mug" in "add the kettle and the mug".
    let is_next_item = |phrase: &Phrase| {
        phrase.preposition.is_empty()
            && (phrase.is_list_item || verb.sets_value())
            && phrase.range.clone().all(|index| ctx.is_unconsumed(index))
            && !phrase.range.clone().all(|index| step.navigation_tokens.contains(&index))
    };
    match verb {
        Verb::Type => first_phrase.is_some_and(|phrase| phrase.is_list_item && is_next_item(phrase)),
        Verb::SignIn if step.filled || ctx.page.has_password_field() => false,
        _ if step.done || step.filled && !verb.is_command() => first_phrase.is_some_and(is_next_item),
        _ => !has_filled_form(ctx) || first_phrase.is_some_and(|phrase| phrase.preposition.is_empty()),
    }
}

fn has_filled_form(ctx: &RuleContext) -> bool {
    let has_selected_option = |dirty_form: &DirtyForm| {
        ctx.clause.verb == Verb::Other
            && ctx.page.get_control(dirty_form.field).is_some_and(|it| it.is_field() && it.form.is_some())
    };
    ctx.state.step.filled
        && ctx
            .state
            .dirty_form
            .as_ref()
            .is_some_and(|it| it.policy == SubmitPolicy::Required || has_selected_option(it))
}

fn is_allowed(ctx: &RuleContext, control: &IndexedControl) -> bool {
    // In "open Offers > Offers", the second step is the entry of the menu that the first has opened.
    let has_entry =
        || ctx.page.controls.iter().any(|it| ctx.is_new(it) && it.label.normalized == control.label.normalized);
    if ctx.last_clicked().is_some_and(|it| it.id == control.id)
        && !ctx.is_new(control)
        && control.is_menu()
        && has_entry()
    {
        return false;
    }
    // After a command has filled a form, only that form's submit button completes it.
    (!has_filled_form(ctx) || control.repeated && !control.leaves_page())
        && (!control.is_field() || ctx.clause.verb == Verb::Click)
        && !is_link_to_setting(ctx, control)
        // The site's "New" menu links to one kind of record, and lists the others.
        && !(ctx.clause.verb == Verb::Create && control.opens_on_hover() && control.label.terms.len() == 1)
        // A checkbox is a setting or a selection, unless its label starts with the command.
        && !(matches!(ctx.clause.verb, Verb::Remove | Verb::Edit) && control.is_toggle() && control.verb() != Some(ctx.clause.verb))
        && (!control.selects_row() || form::may_select_row(ctx))
        // A menu that this step has opened is not the step's command.
        && (ctx.is_untried(control) || !control.popup && (control.expanded.is_none() || !ctx.clause.verb.is_command()))
        && ctx.input.may_click(control)
}

/// Whether the control only navigates, although the step changes a setting: the link "bob" does not deactivate bob.
fn is_link_to_setting(ctx: &RuleContext, control: &IndexedControl) -> bool {
    let changes_setting = matches!(ctx.clause.verb, Verb::Set | Verb::Enable | Verb::Disable | Verb::Uncheck)
        || ctx.has_verb(&["tick"])
        || ctx.clause.assigns_state();
    (changes_setting
        && (control.leaves_page()
            || control.role == Role::Tab
            || control.role == Role::Link && ctx.clause.verb != Verb::Set)
        || (changes_setting || ctx.clause.verb == Verb::Arrange) && control.expanded.is_some())
        && control.label.get_coverage(ctx.clause.verb_terms()) < MIN_FOUND_SCORE
        && !is_labeled_with_value(ctx, control)
}

/// Whether the control's label is the value in "set it to High" or "export as PDF".
fn is_labeled_with_value(ctx: &RuleContext, control: &IndexedControl) -> bool {
    let mut values = ctx.remaining_phrases().filter(|it| ["to", "as", "by"].contains(&&*it.preposition));
    values.any(|it| control.label.score_as_label(&ctx.clause.collect_terms(it.range.clone())) > MIN_SYNONYM_SCORE)
}

/// Whether `phrase` may be a value for the form that the click opens, as "named Editors" is.
pub fn is_value(ctx: &RuleContext, phrase: &Phrase) -> bool {
    let (verb, tokens) = (ctx.clause.verb, &ctx.clause.tokens[phrase.range.clone()]);
    let is_definite = tokens[0].is_determiner() && !tokens.iter().any(|token| token.is_verbatim());
    verb.is_command() && verb != Verb::Remove && phrase.follows(WordClass::ValueIntroducer) && !is_definite
}

/// Whether an earlier phrase names the entity. In "from Ada to Ben", "Ben" does not name it.
pub fn follows_name(ctx: &RuleContext, phrase: &Phrase) -> bool {
    let earlier = ctx.remaining_phrases().take_while(|other| other.range != phrase.range);
    earlier.flat_map(|other| other.range.clone()).any(|index| ctx.token(index).is_verbatim())
}

/// Whether the token describes an entity that does not exist yet: "bob" in "add user bob", "private" in "create a
/// private project".
pub fn is_new_name(ctx: &RuleContext, index: usize) -> bool {
    let is_new_in = |phrase: &Phrase| {
        let is_in_row = |index: usize| {
            ctx.page
                .controls
                .iter()
                .any(|it| it.repeated && it.row.get_coverage(ctx.token(index).terms()) >= MIN_FOUND_SCORE)
        };
        let follows_noun = (phrase.range.start..index).any(|before| ctx.token(before).is_entity_noun());
        let head =
            phrase.range.clone().rfind(|index| ctx.token(*index).is_content_word() && !ctx.token(*index).is_verbatim());
        let is_modifier = || {
            ctx.token(phrase.range.start).is_indefinite_article()
                && ctx.token(index).is_content_word()
                && (!ctx.token(index).is_entity_noun() || head.is_some_and(|head| ctx.token(head).is_entity_noun()))
                && head.is_some_and(|head| index < head && (ctx.token(head).is_entity_noun() || !is_in_row(head)))
        };
        phrase.range.contains(&index)
            && phrase.preposition.is_empty()
            && !ctx.phrase_contains(phrase, WordClass::DefiniteDeterminer)
            && (follows_noun || ctx.token(index).is_verbatim() || is_modifier())
            && (!is_in_row(index) || is_modifier() && head.is_some_and(|head| ctx.token(head).is_entity_noun()))
    };
    ctx.clause.verb == Verb::Create && ctx.clause.phrases.iter().any(is_new_in)
}
