//! Selects among similar controls by position, superlative or count: "the third", "the cheapest", "all".

use pilothouse_core::Role;
use pilothouse_text::goal::Phrase;
use pilothouse_text::lexicon::{Extremum, Metric, Verb};
use pilothouse_text::{LEXICON, Token, WordClass};

use super::ranking::ClickCandidate;
use super::{explore, metric};
use crate::context::{RuleContext, RuleResult};
use crate::features::{Feature, Features};
use crate::page::IndexedControl;
use crate::scorer::{MIN_FOUND_SCORE, MatchScore};
use crate::state::PlanState;

/// Controls whose logit is within this margin of the best are items of one list.
const LIST_LOGIT_MARGIN: f32 = 3.2;
/// Within this margin, they match the step's words equally.
const EQUAL_LOGIT_MARGIN: f32 = 0.15;

const METRIC_NAMES: [(&str, Metric); 4] =
    [("price", Metric::Price), ("cost", Metric::Price), ("duration", Metric::Duration), ("rating", Metric::Rating)];

pub enum ListSelection<'a> {
    /// The control, and whether the step needs another click after it.
    Selected(ClickCandidate<'a>, bool),
    /// The control is not on this page of the list. The result, if any, opens the next page.
    NotOnPage(Option<RuleResult>),
    Unspecified,
}

enum Selector {
    Position(usize),
    /// From 0 for the last.
    FromEnd(usize),
    Superlative(Metric, Extremum),
    All,
}

fn find_selector(ctx: &RuleContext) -> Option<(usize, Selector)> {
    ctx.remaining_tokens().find_map(|index| {
        let token = ctx.token(index);
        let superlative = LEXICON.superlatives.get(&token.normalized).filter(|_| !token.is_verbatim());
        let selector = match (token.as_ordinal(), superlative) {
            (Some(position), _) => Selector::Position(position),
            (_, Some(&(metric, extremum))) => Selector::Superlative(find_named_metric(ctx).unwrap_or(metric), extremum),
            _ if token.is(WordClass::LastPosition) => Selector::FromEnd(0),
            _ if token.is(WordClass::PenultimatePosition) => Selector::FromEnd(1),
            _ if token.is(WordClass::FirstPosition) => Selector::Position(1),
            _ if token.is(WordClass::AllQuantifier)
                && !ctx.clause.phrases.iter().any(|it| it.is_list_item || it.preposition == ":") =>
            {
                Selector::All
            }
            _ => return None,
        };
        Some((index, selector))
    })
}

fn find_named_metric(ctx: &RuleContext) -> Option<Metric> {
    METRIC_NAMES
        .into_iter()
        .find(|(name, _)| ctx.clause.tokens.iter().any(|it| it.normalized.starts_with(name) && !it.is_verbatim()))
        .map(|(_, metric)| metric)
}

/// Whether the step selects by position, superlative or limit.
pub fn is_ranking(ctx: &RuleContext) -> bool {
    find_selector(ctx).is_some() || find_limit(ctx).is_some()
}

pub fn is_ranked_purchase(ctx: &RuleContext) -> bool {
    ctx.clause.verb == Verb::Buy && find_selector(ctx).is_some()
}

/// A phrase such as "under $100", with its number.
fn find_limit<'a>(ctx: &RuleContext<'a>) -> Option<(&'a Phrase, f64)> {
    let mut phrases = ctx
        .remaining_phrases()
        .filter(|it| it.follows(WordClass::LessThanPreposition) || it.follows(WordClass::GreaterThanPreposition));
    let limit_phrase = phrases.find_map(|phrase| Some((phrase, ctx.token(phrase.range.start).as_number()?)));
    // The limit may itself be the label of a filter.
    limit_phrase
        .filter(|(phrase, _)| !ctx.page.clickable().any(|control| ctx.score_label(phrase.range.clone(), control) > 0.7))
}

pub fn is_within_limit(ctx: &RuleContext, control: &IndexedControl) -> bool {
    let Some((phrase, limit)) = find_limit(ctx) else { return true };
    let unit_metric = metric::infer_metric(&ctx.clause.get_source_text(phrase.range.clone()));
    let values =
        metric::read_metric(ctx, control, unit_metric.or_else(|| find_named_metric(ctx)).unwrap_or(Metric::Number));
    values.is_some_and(|it| {
        if it == limit {
            phrase.preposition.starts_with("at ")
        } else {
            (it < limit) == phrase.follows(WordClass::LessThanPreposition)
        }
    })
}

/// The tokens that select among similar controls, which the selected control need not contain.
pub fn get_selector_tokens(ctx: &RuleContext) -> Vec<usize> {
    let is_in_label = |index: usize| {
        ctx.page.controls.iter().any(|control| control.label.get_coverage(ctx.token(index).terms()) > 0.8)
    };
    let superlative =
        find_selector(ctx).filter(|(index, it)| matches!(it, Selector::Superlative(..)) && !is_in_label(*index));
    let mut words: Vec<usize> =
        [superlative.map(|it| it.0), find_count(ctx).map(|it| it.0)].into_iter().flatten().collect();
    words.extend(find_limit(ctx).into_iter().flat_map(|(phrase, _)| phrase.range.clone()));
    words
}

/// The content tokens of a ranking step that no control or row contains, such as "room" in "the cheapest room".
pub fn find_unmatched_tokens(ctx: &RuleContext) -> Vec<usize> {
    let is_unmatched = |index: &usize| {
        let token = ctx.token(*index);
        let contains_token = |control: &IndexedControl| {
            control.label.get_coverage(token.terms()).max(control.row.get_coverage(token.terms())) >= MIN_FOUND_SCORE
        };
        token.is_content_word()
            && !token.is_verbatim()
            && !ctx.page.controls.iter().filter(|it| !it.is_site_wide()).any(contains_token)
    };
    if is_ranking(ctx) { ctx.remaining_tokens().filter(is_unmatched).collect() } else { Vec::new() }
}

/// A noun of the step's object that occurs nowhere on the page.
pub fn find_unconfirmed_noun<'a>(ctx: &RuleContext<'a>) -> Option<&'a Token> {
    let object = ctx.remaining_phrases().next()?;
    let is_metric = |it: &Token| {
        LEXICON.superlatives.contains_key(&it.normalized)
            || METRIC_NAMES.iter().any(|(name, _)| it.normalized.starts_with(name))
    };
    let is_shown = |it: &Token| {
        ctx.page.body_text().get_coverage(it.terms()).max(ctx.page.topic.get_coverage(it.terms())) >= MIN_FOUND_SCORE
    };
    let nouns = find_unmatched_tokens(ctx)
        .into_iter()
        .filter(|index| object.range.contains(index))
        .map(|index| ctx.token(index));
    nouns.into_iter().find(|it| !it.is_entity_noun() && it.as_number().is_none() && !is_metric(it) && !is_shown(it))
}

/// The token index and value of a count, as in "3 times" or "2 mugs".
pub fn find_count(ctx: &RuleContext) -> Option<(usize, usize)> {
    ctx.remaining_phrases()
        .flat_map(|phrase| ctx.filter_unconsumed(phrase.range.clone()).map(move |index| (phrase, index)))
        .find_map(|(phrase, index)| {
            let token = ctx.token(index);
            let is_count = index + 1 < phrase.range.end
                && (ctx.token(index + 1).is(WordClass::Times)
                    || (index == phrase.range.start
                        || find_selector(ctx).is_some_and(|(before, _)| before + 1 == index))
                        && ((index + 1..phrase.range.end).any(|it| ctx.token(it).normalized.ends_with('s'))
                            || ctx.token(index + 1).is_word("of")));
            let number =
                token.as_number().filter(|number| is_count && (1.0..=50.0).contains(number)).map(|it| it as usize);
            let is_label = || {
                ctx.page.controls.iter().any(|control| {
                    control.label.normalized == format!("{} {}", token.normalized, ctx.token(index + 1).normalized)
                })
            };
            let number = number.filter(|_| !is_label());
            Some((index, if token.is(WordClass::Twice) { 2 } else { number? }))
        })
}

/// Whether the step's count requires another click after this one.
pub fn needs_another_click(ctx: &RuleContext, candidate: &ClickCandidate) -> bool {
    find_count(ctx).is_some_and(|(index, count)| {
        candidate.control.label.get_coverage(ctx.token(index).terms()) < 0.9 && ctx.state.step.click_count + 1 < count
    })
}

pub fn select_from_list<'a>(
    ctx: &RuleContext<'a>,
    state: &mut PlanState,
    candidates: &[ClickCandidate<'a>],
) -> ListSelection<'a> {
    let best = candidates.first().filter(|candidate| candidate.is_viable());
    let is_similar = |candidate: &&ClickCandidate| {
        best.is_some_and(|best| {
            candidate.logit >= best.logit - LIST_LOGIT_MARGIN && candidate.control.role == best.control.role
        })
    };
    let mut similar: Vec<ClickCandidate> = candidates.iter().filter(is_similar).cloned().collect();
    similar.sort_by_key(|candidate| candidate.control.index);
    let Some((index, selector)) = find_selector(ctx) else {
        // "Like 3 posts" clicks three controls; "add 3 blue mugs" clicks one control three times.
        similar.retain(|candidate| best.is_some_and(|best| candidate.logit > best.logit - EQUAL_LOGIT_MARGIN));
        let next = similar.iter().find(|candidate| ctx.is_untried(candidate.control));
        return match next.filter(|_| find_count(ctx).is_some() && similar.len() > 1) {
            Some(candidate) => ListSelection::Selected(candidate.clone(), needs_another_click(ctx, candidate)),
            None => ListSelection::Unspecified,
        };
    };
    if best.is_some_and(|best| best.control.label.get_coverage(ctx.token(index).terms()) > 0.8) {
        return ListSelection::Unspecified;
    }
    let has_name = ctx.remaining_tokens().any(|index| ctx.token(index).is_verbatim());
    if similar.len() < 2
        && !has_name
        && !ctx.clause.verb.is_command()
        && !ctx.page.body_text().contains(WordClass::NoResultsMessage)
    {
        let entries = find_list_entries(ctx);
        if entries.len() > similar.len() {
            similar = entries
                .into_iter()
                .map(|control| ClickCandidate {
                    control,
                    features: Feature::ListEntry.into(),
                    logit: ctx.get_logit(&Features::from(Feature::ListEntry)),
                    match_score: MatchScore::default(),
                    deferred_tokens: 0..0,
                })
                .collect();
        }
    }
    let chosen = match selector {
        _ if similar.is_empty() && ctx.state.step.click_count == 0 => return ListSelection::Unspecified,
        // "The first two", "the last three"
        Selector::Position(1) | Selector::FromEnd(0)
            if find_count(ctx).is_some_and(|(number, _)| number == index + 1) =>
        {
            let mut untried = similar.iter().filter(|candidate| ctx.is_untried(candidate.control));
            let next = if matches!(selector, Selector::Position(_)) { untried.next() } else { untried.next_back() };
            return next.map_or(ListSelection::NotOnPage(None), |candidate| {
                ListSelection::Selected(candidate.clone(), needs_another_click(ctx, candidate))
            });
        }
        Selector::Position(position) => {
            let position = position.saturating_sub(ctx.state.step.skipped_count + 1);
            if position >= similar.len() {
                state.step.skipped_count += similar.len();
                return ListSelection::NotOnPage(explore::open_next_page(ctx, state));
            }
            similar.get(position)
        }
        Selector::FromEnd(position) => similar.iter().nth_back(position),
        Selector::Superlative(..) if similar.len() == 1 => similar.first(),
        Selector::Superlative(metric, extremum) => {
            let sign = if extremum == Extremum::Minimum { 1.0 } else { -1.0 };
            let values = similar
                .iter()
                .filter_map(|candidate| Some((candidate, sign * metric::read_metric(ctx, candidate.control, metric)?)));
            values.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(candidate, _)| candidate)
        }
        Selector::All => {
            let mut untried = similar.iter().filter(|candidate| ctx.is_untried(candidate.control));
            let next = untried.next().cloned();
            return next.map_or(ListSelection::NotOnPage(None), |candidate| {
                ListSelection::Selected(candidate, untried.next().is_some())
            });
        }
    };
    chosen.map_or(ListSelection::NotOnPage(None), |candidate| ListSelection::Selected(candidate.clone(), false))
}

/// The main link of each entry in the page's longest list. The links of a list have the same role and hints, and are
/// aligned or have rows.
fn find_list_entries<'a>(ctx: &RuleContext<'a>) -> Vec<&'a IndexedControl<'a>> {
    let is_pager = |control: &IndexedControl| {
        control.name.parse::<u32>().is_ok() && control.role == Role::Link && control.context.len() < 30
            || control.label.is(WordClass::NextLabel)
            || control.label.is(WordClass::PreviousLabel)
    };
    let is_entry = |control: &&IndexedControl| {
        !control.is_site_wide()
            && !control.is_risky()
            && !is_pager(control)
            && control.name.contains(char::is_alphanumeric)
    };
    let links: Vec<&IndexedControl> = ctx
        .page
        .clickable()
        .filter(is_entry)
        .filter(|control| control.role != Role::Button || control.label.contains(WordClass::OpenLabel))
        .collect();
    let get_list = |first: &IndexedControl| {
        let is_similar = |control: &&IndexedControl| {
            control.role == first.role
                && control.hints == first.hints
                && control.repeated == first.repeated
                && (control.rect.x == first.rect.x || !control.context.is_empty() && !first.context.is_empty())
        };
        let mut list: Vec<&IndexedControl> = links.iter().copied().filter(is_similar).collect();
        let has_rows = list.iter().any(|control| control.context != first.context);
        list.dedup_by(|a, b| has_rows && !a.context.is_empty() && a.context == b.context);
        list
    };
    let score_list = |list: &Vec<&IndexedControl>| {
        list.iter()
            .map(|control| {
                control.name.len().min(30)
                    + 20 * usize::from(!control.context.is_empty())
                    + 20 * usize::from(ctx.is_new(control))
            })
            .sum::<usize>()
    };
    links.iter().rev().map(|control| get_list(control)).max_by_key(score_list).unwrap_or_default()
}
