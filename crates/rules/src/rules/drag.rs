//! Drags a control onto another, or to another position in its list.

use pilothouse_core::Action;
use pilothouse_text::WordClass;
use pilothouse_text::goal::Phrase;
use pilothouse_text::lexicon::Verb;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::PlanState;

pub fn drag_control(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if ctx.clause.verb != Verb::Drag || ctx.state.step.done {
        return None;
    }
    let (object, rest) = ctx.clause.phrases.split_first()?;
    let is_direction =
        |index: &usize| ["up", "down", "left", "right"].iter().any(|word| ctx.token(*index).is_word(word));
    let direction = object.range.clone().find(is_direction);
    let subject = Phrase { range: object.range.start..direction.unwrap_or(object.range.end), ..object.clone() };
    let (source, score) = find_named_control(ctx, &subject, None)?;
    if !source.draggable && ctx.clause.verb_token().is_some_and(|verb| verb.is_word("move")) {
        return None;
    }
    let list: Vec<&IndexedControl> = ctx
        .page
        .controls
        .iter()
        .filter(|control| control.role == source.role && control.draggable == source.draggable)
        .collect();
    let source_index = list.iter().position(|control| control.id == source.id)?;
    let words = || (subject.range.end..ctx.clause.tokens.len()).map(|index| ctx.token(index));
    let relative_index = direction.and_then(|index| {
        let distance = words().find_map(|token| token.as_number()).unwrap_or(1.0) as usize;
        if ctx.token(index).is_word("up") || ctx.token(index).is_word("left") {
            source_index.checked_sub(distance)
        } else {
            Some(source_index + distance)
        }
    });
    let absolute_index = words().find_map(|token| match token.as_ordinal() {
        Some(position) => Some(position - 1),
        None if token.is(WordClass::FirstPosition) => Some(0),
        None => token.is(WordClass::LastPosition).then_some(list.len() - 1),
    });
    let to = match absolute_index.or(relative_index) {
        Some(position) => list.get(position)?,
        None => find_named_control(ctx, rest.first()?, Some(source))?.0,
    };
    state.step.done = true;
    state.step.consumed_tokens.extend(0..ctx.clause.tokens.len());
    Some(RuleResult::act(Action::Drag { target: source.id, to: to.id }, (Feature::NamedOption, score)))
}

fn find_named_control<'a>(
    ctx: &RuleContext<'a>,
    phrase: &Phrase,
    other: Option<&IndexedControl>,
) -> Option<(&'a IndexedControl<'a>, f32)> {
    let controls = ctx.page.enabled().filter(|control| other.is_none_or(|other| other.id != control.id));
    let scored = controls.map(|control| (control, ctx.score_label(phrase.range.clone(), control)));
    scored.filter(|(_, score)| *score >= 0.5).max_by(|a, b| a.1.total_cmp(&b.1))
}
