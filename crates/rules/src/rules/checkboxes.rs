//! Sets a group of checkboxes.

use pilothouse_core::Role;
use pilothouse_text::WordClass;
use pilothouse_text::lexicon::Verb;

use super::form::{MIN_LABELED_SCORE, build_toggle_action};
use super::submit;
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::scorer::MIN_FOUND_SCORE;
use crate::state::PlanState;
use pilothouse_text::similarity::AnalyzedText;

/// Handles "tick every box", with optional exceptions.
pub fn set_all_checkboxes(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let object =
        ctx.remaining_phrases().next().filter(|_| ctx.clause.verb.sets_value() && ctx.clause.verb != Verb::Type)?;
    let checkboxes: Vec<&IndexedControl> =
        ctx.page.enabled().filter(|control| control.is_toggle() && control.role != Role::Radio).collect();
    let has_select_all = checkboxes
        .iter()
        .any(|control| control.label.contains(WordClass::AllQuantifier) && ctx.get_label_coverage(control) > 0.9);
    if !ctx.phrase_contains(object, WordClass::AllQuantifier) || has_select_all || checkboxes.is_empty() {
        return None;
    }
    let group_terms =
        ctx.clause.collect_terms(object.range.clone().filter(|index| ctx.token(*index).is_content_word()));
    let targets: Vec<&IndexedControl> = checkboxes
        .iter()
        .copied()
        .filter(|control| control.group.get_coverage(&group_terms).max(control.label.get_coverage(&group_terms)) >= 0.7)
        .collect();
    let on = !matches!(ctx.clause.verb, Verb::Uncheck | Verb::Disable);
    let is_excepted = |control: &IndexedControl| {
        ctx.clause
            .phrases
            .iter()
            .any(|phrase| phrase.is_negated && ctx.score_label(phrase.range.clone(), control) >= MIN_LABELED_SCORE)
    };
    // "Tick all the toppings" does not apply to the checkboxes of a page that has no toppings.
    let is_on_page = |text: &AnalyzedText| group_terms.is_empty() || text.get_coverage(&group_terms) >= MIN_FOUND_SCORE;
    let is_group_shown = is_on_page(&ctx.page.topic) || is_on_page(ctx.page.body_text());
    let targets = if targets.is_empty() { is_group_shown.then_some(checkboxes)? } else { targets };
    state.step.filled = true;
    let Some(control) =
        targets.into_iter().find(|control| control.is_on() != (on != is_excepted(control)) && ctx.is_untried(control))
    else {
        state.step.consumed_tokens.extend(0..ctx.clause.tokens.len());
        return Some(RuleResult::Reevaluate);
    };
    state.step.attempts.insert(control.key());
    submit::mark_form_dirty(ctx, state, control);
    Some(RuleResult::act(build_toggle_action(control, !control.is_on()), Feature::LiteralAction))
}

/// Handles "select only red": after "red" is checked, unchecks the rest of its group.
pub fn uncheck_others(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step_fields = &ctx.state.step.fields;
    let has_only = ctx.clause.verb.sets_value() && ctx.clause.tokens.iter().any(|token| token.is_word("only"));
    let mut checkboxes =
        ctx.page.enabled().filter(|control| has_only && control.role == Role::Checkbox && control.is_on());
    let kept = checkboxes
        .clone()
        .find(|control| step_fields.contains(&control.id) && !control.label.normalized.contains("only"))?;
    let other = checkboxes.find(|control| {
        !step_fields.contains(&control.id)
            && (control.form, &control.section) == (kept.form, &kept.section)
            && ctx.is_untried(control)
    })?;
    state.step.attempts.insert(other.key());
    submit::mark_form_dirty(ctx, state, other);
    Some(RuleResult::act(build_toggle_action(other, false), Feature::LiteralAction))
}
