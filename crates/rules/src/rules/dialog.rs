//! Answers the browser's own confirm and prompt dialogs.

use pilothouse_core::{Action, DialogKind};
use pilothouse_text::goal::Clause;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::{TokenKind, WordClass};

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::state::PlanState;

pub fn answer_dialog(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let dialog = ctx.page.observation.dialog.as_ref()?;
    let contains_class =
        |step: &Clause, class: WordClass| step.tokens.iter().any(|token| class.contains(&token.normalized));
    let next = ctx.next_clause();
    let text = ctx.remaining_tokens().map(|index| ctx.token(index)).chain(next.iter().flat_map(|step| &step.tokens));
    let values = ctx.clause.find_assigned_values();
    let text = values
        .into_iter()
        .filter(|it| it.kind == TokenKind::Quoted)
        .chain(text)
        .filter(|token| token.is_verbatim())
        .min_by_key(|token| token.kind != TokenKind::Quoted);
    // The new name in "rename it to Spring launch" may have several words.
    let new_value = ctx.remaining_phrases().find(|it| ctx.state.step.is_editing && it.preposition == "to");
    let text = new_value.map(|it| ctx.clause.get_source_text(it.range.clone())).or(text.map(|it| it.text.clone()));
    let text = text.filter(|_| dialog.kind == DialogKind::Prompt);
    let declines = next.is_some_and(|step| {
        contains_class(step, WordClass::CloseLabel) || contains_class(step, WordClass::RejectLabel)
    });
    let answers_dialog = |step: &Clause| {
        declines || contains_class(step, WordClass::ConfirmLabel) || text.is_some() && step.verb == Verb::Type
    };
    state.step.done |= state.step.is_editing && text.is_some();
    if next.is_some_and(answers_dialog) {
        state.advance();
        state.step.done = true;
    }
    state.step.consumed_tokens.extend(0..ctx.plan.steps.get(state.step_index).map_or(0, |step| step.tokens.len()));
    Some(RuleResult::act(
        if declines { Action::DismissDialog } else { Action::AcceptDialog { text } },
        Feature::WidgetStep,
    ))
}
