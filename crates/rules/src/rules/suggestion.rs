//! Selects the autocomplete suggestion that matches the text just typed.

use pilothouse_core::{Action, Reason, Role};
use pilothouse_text::WordClass;
use pilothouse_text::date::parse_date;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::contains_phrase;
use pilothouse_text::similarity::AnalyzedText;

use super::calendar;
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::grounding::is_same_value;
use crate::page::IndexedControl;
use crate::scorer::MIN_FOUND_SCORE;
use crate::state::Attempt;
use crate::state::{PendingWidget, PlanState};

const SUGGESTION_DELAY_MS: u32 = 400;
/// Applies to a suggestion that does not start with the typed text.
const INFIX_FACTOR: f32 = 0.96;

pub fn select_suggestion(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let Some(PendingWidget::Suggestion { field, target }) = &ctx.state.pending else { return None };
    state.pending = None;
    let Some(field) = ctx.page.get_control(*field) else { return Some(RuleResult::Reevaluate) };
    // A calendar that opens under a date field formats the date itself, and may ignore the typed text.
    if let Some(date) = parse_date(target, ctx.today) {
        return Some(calendar::confirm_typed_date(ctx, state, date));
    }
    let typed = target;
    let target = AnalyzedText::new(target);
    let is_suggestion = |control: &&IndexedControl| {
        control.role == Role::Option
            || ctx.is_new(control) && !control.submits && (field.popup || control.rect.y > field.rect.y)
    };
    let suggestions: Vec<&IndexedControl> =
        ctx.page.clickable().filter(|control| !control.is_toggle()).filter(is_suggestion).collect();
    if suggestions.is_empty() && field.popup && state.step.attempts.insert(Attempt::SuggestionWait(field.id)) {
        state.pending = ctx.state.pending.clone();
        return Some(RuleResult::act(Action::Wait { ms: SUGGESTION_DELAY_MS }, Feature::WidgetStep));
    }
    let next = ctx.next_clause().filter(|step| matches!(step.verb, Verb::Click | Verb::Choose | Verb::Open));
    let is_handled_by_next_step = next.is_some_and(|step| {
        let is_named = |control: &&IndexedControl| {
            AnalyzedText { terms: step.terms.clone(), ..AnalyzedText::default() }.get_coverage(&control.label.terms)
                > 0.6
        };
        suggestions.iter().any(is_named) || step.tokens.iter().any(|token| token.normalized.starts_with("suggestion"))
    });
    if is_handled_by_next_step {
        return Some(RuleResult::Reevaluate);
    }
    // A suggestion that only continues the typed text ranks below one that contains it as whole words.
    let score = |control: &IndexedControl| {
        let is_prefix = control.label.normalized.starts_with(&target.normalized);
        let is_partial_word = is_prefix && !contains_phrase(&control.label.normalized, &target.normalized);
        let allows_prefix = ctx.clause.phrases.iter().any(|it| it.follows(WordClass::PrefixPreposition));
        match () {
            _ if is_partial_word || is_prefix && allows_prefix => {
                if allows_prefix {
                    MIN_FOUND_SCORE
                } else {
                    0.0
                }
            }
            _ if !is_same_value(ctx, &control.name, typed, &field.label) && !is_prefix => 0.0,
            _ => control.label.score_as_label(&target.terms) * if is_prefix { 1.0 } else { INFIX_FACTOR },
        }
    };
    let scored = suggestions.into_iter().map(|control| (control, score(control)));
    if let Some(click) = RuleResult::click_best_option(scored.filter(|(_, score)| *score >= MIN_FOUND_SCORE).collect())
    {
        return Some(click);
    }
    if field.role == Role::Combobox && field.popup && ctx.clause.verb == Verb::Choose {
        return Some(RuleResult::blocked(
            Reason::OptionNotFound,
            format!("{} does not offer \"{typed}\".", field.label()),
        ));
    }
    Some(RuleResult::Reevaluate)
}
