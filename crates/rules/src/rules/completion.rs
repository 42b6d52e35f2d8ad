//! Detects that a step or the goal is complete, and reports a step that no rule can execute.

use pilothouse_core::{NextStep, Reason};
use pilothouse_policy::risk;
use pilothouse_text::WordClass;
use pilothouse_text::goal::{Phrase, Reference};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use super::{explore, ranking};
use crate::context::{RuleContext, RuleResult};
use crate::features::{Feature, Features};
use crate::grounding::{Matcher, contains_token, find_open_references};
use crate::state::PlanState;

pub fn complete_goal(ctx: &RuleContext, _: &mut PlanState) -> Option<RuleResult> {
    let steps: Vec<&str> = ctx.plan.steps.iter().map(|step| step.text.as_str()).collect();
    let evidence = ctx.state.warnings.is_empty().then(|| format!("Every step was executed: {}.", steps.join("; ")));
    let features = Features::from(Feature::Done).with(Feature::WeakEvidence, evidence.is_none());
    ctx.is_finished().then(|| RuleResult::propose(NextStep::Done { evidence }, features))
}

pub fn complete_step(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step = &ctx.state.step;
    if !(step.done || step.filled && !super::list_selection::is_ranked_purchase(ctx))
        || find_unconsumed_phrase(ctx).is_some()
    {
        return None;
    }
    state.advance();
    Some(RuleResult::Reevaluate)
}

/// The first phrase that is unconsumed and requires an action.
pub fn find_unconsumed_phrase<'a>(ctx: &RuleContext<'a>) -> Option<&'a Phrase> {
    ctx.remaining_phrases()
        .filter(|phrase| !phrase.is_negated && !phrase.is_inherited)
        .find(|phrase| requires_action(ctx, phrase))
}

fn requires_action(ctx: &RuleContext, phrase: &Phrase) -> bool {
    let (page, step, verb) = (ctx.page, &ctx.state.step, ctx.clause.verb);
    let is_remaining = |index: &usize| ctx.token(*index).is_content_word() && !step.navigation_tokens.contains(index);
    let remaining_tokens: Vec<usize> = ctx.filter_unconsumed(phrase.range.clone()).filter(is_remaining).collect();
    let terms = ctx.clause.collect_terms(remaining_tokens.iter().copied());
    let contains_terms = |text: &AnalyzedText| text.get_coverage(&terms) > 0.8;
    let is_started = phrase.range.clone().any(|index| !ctx.is_unconsumed(index) && ctx.token(index).is_content_word());
    let is_location = phrase.follows(WordClass::LocationPreposition)
        || phrase.preposition == "to" && !matches!(verb, Verb::Edit | Verb::Set);

    // The tokens describe the current location, or name a secret.
    let is_current_section = || {
        page.controls
            .iter()
            .any(|control| contains_terms(&control.group) || control.selected && contains_terms(&control.label))
    };
    let is_secret = || ctx.input.secrets.iter().any(|secret| AnalyzedText::new(secret).get_coverage(&terms) > 0.4);
    if remaining_tokens.is_empty()
        || (is_location || is_started) && contains_terms(&page.topic)
        || is_location && is_current_section()
        || is_secret()
    {
        return false;
    }
    let has_empty_field =
        || page.enabled().any(|control| control.accepts_text() && !control.filled && !control.is_search_box());
    // "Private" in "create a private project"
    let is_new_property =
        |index: &usize| ranking::is_new_name(ctx, *index) && !contains_token(&page.topic, ctx.token(*index));
    let is_redundant = match phrase.preposition.as_str() {
        // "Find trains from ..."
        "" if remaining_tokens.iter().any(is_new_property) => false,
        "" => !phrase.is_list_item && (verb.is_command() || ctx.token(phrase.range.end - 1).is_word("form")),
        // "Mark it as done"
        "as" if verb == Verb::Check => ctx.phrase_contains(phrase, WordClass::CompletedState),
        // "Send a message to support", on the support form
        "to" if verb == Verb::Submit && !has_empty_field() => true,
        // "... from the list", but not "with the label bug" or "as a duplicate"
        preposition => {
            let is_widget = phrase
                .range
                .clone()
                .map(|it| ctx.token(it))
                .any(|it| it.get_roles().is_some() || it.is(WordClass::WidgetNoun));
            ctx.token(phrase.range.start).is_determiner()
                && !phrase.follows(WordClass::DictationPreposition)
                && (is_widget
                    || !verb.is_command()
                    || verb == Verb::Search
                    || preposition != "as" && remaining_tokens.len() == 1)
        }
    };
    let is_label = step.fields.iter().filter_map(|id| page.get_control(*id)).any(|field| contains_terms(&field.label));
    let is_optional = is_redundant || is_label || is_started && verb != Verb::Create;
    !is_optional || remaining_tokens.iter().any(|index| ctx.token(*index).is_verbatim())
}

/// Completes an `Open` step or a download whose words were all matched by the links followed, or by the page reached.
pub fn complete_navigation(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let (page, passed) = (ctx.page, &ctx.state.step.navigation_tokens);
    // A link that has the file's name and leaves the page unchanged has started the download.
    let has_stayed =
        ctx.input.history.last().is_some_and(|entry| entry.url == page.observation.url && entry.changes.is_empty());
    let has_downloaded =
        ctx.has_verb(&["download"]) && has_stayed && ctx.last_clicked().is_some_and(|it| it.href.is_some());
    if ctx.clause.verb != Verb::Open && !has_downloaded || ctx.state.step.done {
        return None;
    }
    let title = page.get_title();
    let references = find_open_references(ctx);
    let is_satisfied = |index: usize| {
        let token = ctx.token(index);
        let is_category = token.is_entity_noun() && !token.normalized.ends_with('s') && !references.is_empty();
        !token.is_content_word() || passed.contains(&index) || is_category || contains_token(&title, token)
    };
    let is_grounded =
        |reference| Matcher::new(ctx, reference).is_reached() || Matcher::new(ctx, reference).is_page_subject();
    let has_words = ctx.remaining_tokens().any(|index| ctx.token(index).is_content_word());
    let has_followed_link = !passed.is_empty() && ctx.last_clicked().is_some_and(|it| it.href.is_some() && !it.popup);
    let has_arrived = has_words
        && ctx.remaining_tokens().all(is_satisfied)
        && references.iter().all(is_grounded)
        && !page.is_search_results()
        && !super::list_selection::is_ranking(ctx)
        && (has_followed_link || ranking::find_best_candidate(ctx).is_none());
    (has_arrived || explore::has_redirected_to_result(ctx)).then(|| {
        state.advance();
        RuleResult::Reevaluate
    })
}

/// Proposes to stop, with the most specific cause.
pub fn report_blocked(ctx: &RuleContext, _: &mut PlanState) -> Option<RuleResult> {
    let (clause, step) = (ctx.clause, &ctx.state.step);
    let references = find_open_references(ctx);
    let is_missing = |reference: &&Reference| {
        let matcher = Matcher::new(ctx, reference);
        let is_shown = |control| matcher.matches_label(control) || matcher.matches_row(control);
        !reference.name.is_empty()
            && !matcher.is_reached()
            && !matcher.is_page_subject()
            && !ctx.page.controls.iter().any(is_shown)
    };
    let (reason, message) = if risk::is_challenge(&ctx.page.lines.join(" ")) {
        (Reason::BotWall, "The page shows a human-verification challenge.".to_owned())
    } else {
        let cause = match (references.iter().find(is_missing), find_unconsumed_phrase(ctx)) {
            (Some(missing), _) => format!("\"{}\" was not found, in", clause.get_source_text(missing.range.clone())),
            (_, Some(phrase)) if step.done || step.filled => {
                format!("No control on this page accepts \"{}\", in", clause.get_source_text(phrase.range.clone()))
            }
            _ => "No control on this page matches".to_owned(),
        };
        (Reason::TargetNotFound, format!("{cause} \"{}\".", clause.text))
    };
    Some(RuleResult::propose(NextStep::Blocked { reason, message }, Features::default()))
}
