//! Finds a value that the goal refers to, but that only the page contains.

use std::ops::Range;

use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, Term};
use pilothouse_text::{Token, WordClass};

use crate::context::{RuleContext, RuleResult};
use crate::state::PlanState;

/// Stores the value in "copy the order number" for a later step.
pub fn copy_value(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let is_pasted_later = ctx.next_clause().is_some_and(|step| step.verb.sets_value());
    if ctx.clause.verb != Verb::Copy || !is_pasted_later {
        return None;
    }
    state.copied = Some(find_value(ctx, ctx.clause.phrases.first()?.range.clone())?);
    state.advance();
    Some(RuleResult::Reevaluate)
}

/// Whether the tokens in `value` refer to a value ("it", "the order number") instead of being one.
pub fn is_reference(ctx: &RuleContext, value: &Range<usize>) -> bool {
    let first = ctx.token(value.start);
    let is_definite = value.start > 0 && ctx.token(value.start - 1).is(WordClass::DefiniteDeterminer);
    let is_dictated = ctx
        .clause
        .phrases
        .iter()
        .any(|it| it.range.contains(&value.start) && it.follows(WordClass::DictationPreposition));
    !is_dictated
        && (value.len() == 1 && first.is(WordClass::Pronoun)
            || is_definite && !first.is_verbatim()
            || first.is(WordClass::Possessive))
}

pub fn find_value(ctx: &RuleContext, value: Range<usize>) -> Option<String> {
    let tokens: Vec<usize> = if ctx.token(value.start).is(WordClass::Pronoun) {
        if ctx.state.copied.is_some() {
            return ctx.state.copied.clone();
        }
        ctx.clause.phrases.iter().filter(|phrase| phrase.is_inherited).flat_map(|phrase| phrase.range.clone()).collect()
    } else {
        let source = ctx
            .clause
            .phrases
            .iter()
            .find(|phrase| phrase.range.start == value.end + 1 && phrase.preposition != "into");
        let source = source.filter(|phrase| {
            ctx.clause.verb == Verb::Copy
                || phrase.preposition == "from"
                || phrase.preposition == "in" && ctx.clause.phrases.len() > 2
        });
        value.chain(source.into_iter().flat_map(|phrase| phrase.range.clone())).collect()
    };
    let terms = ctx.clause.collect_terms(tokens.iter().copied());
    let words = || tokens.iter().map(|index| ctx.token(*index));
    let position = words().find_map(|token| token.as_ordinal());
    // A position selects a field, and never a part of its text.
    let is_position = |token: &Token| token.as_ordinal().is_some() || token.is(WordClass::LastPosition);
    if words()
        .zip(words().skip(1))
        .any(|(token, next)| is_position(token) && next.is(WordClass::GenericNoun) && next.get_roles().is_none())
    {
        return None;
    }
    let is_deictic = words().any(|token| ["below", "above", "shown"].iter().any(|word| token.is_word(word)));
    // Without a label, "the code shown" matches only if the page has a single line of text.
    let only_line = || ctx.page.lines.first().filter(|_| is_deictic && ctx.page.lines.len() == 1).cloned();
    find_labeled_value(ctx, &terms).or_else(|| find_field_value(ctx, &tokens, position)).or_else(only_line)
}

/// The value in a line such as "Order number: 1042", or in the cell after a label.
fn find_labeled_value(ctx: &RuleContext, query: &[Term]) -> Option<String> {
    let pairs = ctx.page.lines.iter().flat_map(|line| {
        let cells: Vec<&str> =
            line.split(" | ").flat_map(|cell| cell.splitn(2, ": ")).flat_map(|it| it.splitn(2, " is ")).collect();
        (1..cells.len()).map(move |index| {
            (AnalyzedText::new(cells[index - 1]).score_as_label(query), cells[index].trim_end_matches('.').trim())
        })
    });
    let best = pairs.filter(|(score, value)| *score >= 0.55 && !value.is_empty()).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, value)| value.to_owned())
}

/// The value of the field that `tokens` name by label or by role. `position` is 1-based.
fn find_field_value(ctx: &RuleContext, tokens: &[usize], position: Option<usize>) -> Option<String> {
    let query: Vec<(usize, f32)> = tokens.iter().map(|index| (*index, 1.0)).collect();
    let mut fields =
        ctx.page.controls.iter().filter(|control| control.is_field() && control.value.is_some()).filter(|control| {
            let matches_role = tokens
                .iter()
                .filter_map(|index| ctx.token(*index).get_roles())
                .any(|roles| control.has_any_role(roles));
            matches_role || ctx.score_control(&query, control).score >= 0.7
        });
    fields.nth(position.unwrap_or(1) - 1)?.value.clone()
}
