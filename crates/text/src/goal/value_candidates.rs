//! Lists every interpretation of a step's tokens as a value with an optional field label.

use std::ops::Range;

use super::{Clause, Phrase};
use crate::lexicon::Verb;
use crate::{Token, TokenKind, WordClass};

/// The maximum length of a label that is adjacent to its value, and of a fragment of a phrase.
const MAX_FRAGMENT_TOKEN_COUNT: usize = 4;
/// The maximum number of phrases in the label of one option.
const MAX_OPTION_PHRASE_COUNT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelRelation {
    /// A preposition joins them: "Ada into Name", "the name to Ada".
    Prepositional,
    /// They are adjacent: "name Ada", "2 adults".
    Adjacent,
    /// A whole phrase, with no label.
    Unlabeled,
    /// Part of a phrase, or several phrases. It is valid only if it matches the label of an option.
    Fragment,
}

#[derive(Clone, Debug)]
pub struct ValueCandidate<'a> {
    pub value: Range<usize>,
    pub label: Range<usize>,
    pub relation: LabelRelation,
    /// The phrase in which the value starts.
    pub phrase: &'a Phrase,
}

impl ValueCandidate<'_> {
    pub fn token_indexes(&self) -> impl Iterator<Item = usize> + use<> {
        self.value.clone().chain(self.label.clone())
    }
}

pub fn find_value_candidates(clause: &Clause) -> Vec<ValueCandidate<'_>> {
    let phrases: Vec<&Phrase> =
        clause.phrases.iter().filter(|phrase| !phrase.is_subordinate && !phrase.is_inherited).collect();
    let tokens = &clause.tokens;
    let mut candidates = Vec::new();
    for (phrase_index, &phrase) in phrases.iter().enumerate() {
        let Range { start, end } = phrase.range;
        if phrase.follows(WordClass::DictationPreposition) && tokens[start].kind != TokenKind::Quoted {
            candidates.push(ValueCandidate {
                value: start..end,
                label: 0..0,
                relation: LabelRelation::Unlabeled,
                phrase,
            });
            continue;
        }
        let mut add = |value: Range<usize>, label: Range<usize>, relation| {
            let value = trim_articles(tokens, value);
            if !value.is_empty() {
                candidates.push(ValueCandidate { value, label, relation, phrase });
            }
        };
        let later = &phrases[phrase_index + 1..];
        let literals = (start..end).filter(|index| {
            // A literal in the object of a command is a value: "track parcel AB12".
            let is_code = phrase_index == 0
                && clause.verb == Verb::Other
                && tokens[*index].kind == TokenKind::Literal
                && *index > start;
            tokens[*index].is_verbatim() && (is_code || is_introduced(&tokens[start..*index], &tokens[*index]))
        });
        let values: Vec<Range<usize>> =
            std::iter::once(start..end).chain(literals.take(1).map(|index| index..end)).collect();
        let mut labels = find_label_ranges(&phrases[..phrase_index], phrase, later);
        // In "set the city to Bern", the city is not a value for the field Bern.
        if matches!(clause.verb, Verb::Set | Verb::Edit) && later.first().is_some_and(|it| it.preposition == "to") {
            labels.retain(|label| label.start < start);
        }
        // In "set the title of issue 3 in the printer project to Jam", the label is only "the title".
        if matches!(clause.verb, Verb::Set | Verb::Edit) && phrase.preposition == "to" && !phrase.is_list_item {
            let object = phrases[..phrase_index].iter().rfind(|it| it.preposition.is_empty());
            let attribute = object.map(|it| clause.split_attribute_and_owner(it).map_or(it.range.clone(), |it| it.0));
            labels.extend(attribute.filter(|it| !it.is_empty() && !labels.contains(it)));
        }
        for value in values {
            add(value.clone(), 0..0, LabelRelation::Unlabeled);
            labels.iter().for_each(|label| add(value.clone(), label.clone(), LabelRelation::Prepositional));
        }
        // The value may contain prepositions: "thanks for the help into Message".
        if let Some(label) = later
            .iter()
            .skip(1)
            .find(|it| it.preposition == "into" && it.range.start > end)
            .filter(|_| phrase_index == 0 && !later.iter().any(|it| it.is_list_item))
        {
            add(start..label.range.start - 1, label.range.clone(), LabelRelation::Prepositional);
        }
        // In "change the name to Ada Byron", the label precedes the phrase, so the phrase is not split.
        let is_whole_value =
            phrase.preposition == "to" && !phrase.is_list_item && phrase_index > 0 && tokens[start].is_verbatim();
        for split_index in (start + 1..end).filter(|split_index| {
            split_index - start <= MAX_FRAGMENT_TOKEN_COUNT && !tokens[*split_index].is_word("of") && !is_whole_value
        }) {
            add(split_index..end, start..split_index, LabelRelation::Adjacent);
        }
        // "12 High Street" is one name.
        let is_one_name = |split_index: usize| {
            tokens[split_index].kind == TokenKind::Name && tokens[split_index - 1].kind == TokenKind::Name
        };
        for split_index in (start + 1..end).filter(|split_index| {
            end - split_index <= MAX_FRAGMENT_TOKEN_COUNT
                && !tokens[split_index - 1].is(WordClass::Filler)
                && !is_one_name(*split_index)
        }) {
            add(start..split_index, split_index..end, LabelRelation::Adjacent);
        }
        for fragment_start in start..end {
            (fragment_start + 1..=end.min(fragment_start + MAX_FRAGMENT_TOKEN_COUNT))
                .for_each(|fragment_end| add(fragment_start..fragment_end, 0..0, LabelRelation::Fragment));
        }
        for last in later.iter().take(MAX_OPTION_PHRASE_COUNT - 1).filter(|last| last.range.start > start) {
            add(start..last.range.end, 0..0, LabelRelation::Fragment);
        }
    }
    candidates
}

/// The token ranges of the neighboring phrases that a preposition relates to `phrase` as its label. A label may contain
/// a preposition.
fn find_label_ranges(earlier: &[&Phrase], phrase: &Phrase, later: &[&Phrase]) -> Vec<Range<usize>> {
    let mut labels = Vec::new();
    // The items of a list share the label that follows them: "red and blue as colours".
    let after_list =
        &later[later.iter().take_while(|it| it.is_list_item && it.preposition == phrase.preposition).count()..];
    // In "set the city to Bergen in the settings", the last phrase is a location and not a label.
    let is_location = |next: &Phrase| {
        phrase.preposition == "to" && !earlier.is_empty() && next.follows(WordClass::LocationPreposition)
    };
    if let Some(next) =
        after_list.first().filter(|next| next.follows(WordClass::LabelPreposition) && !is_location(next))
    {
        labels.extend(
            after_list
                .iter()
                .take(2)
                .take_while(|it| !it.is_list_item && (it.range == next.range || it.preposition != "into"))
                .map(|it| next.range.start..it.range.end),
        );
    }
    if let Some(previous) =
        earlier.last().filter(|_| phrase.follows(WordClass::ValuePreposition) && !phrase.is_list_item)
    {
        labels.push(previous.range.clone());
        let second_previous = earlier.iter().nth_back(1).filter(|_| !previous.is_list_item);
        labels.extend(second_previous.map(|first| first.range.start..previous.range.end));
    }
    // The items of a list share the label that precedes them: "the sliders to 5, 3 and 8".
    let before_list = earlier.iter().rev().skip_while(|it| it.is_list_item).nth(1);
    if phrase.is_list_item
        && phrase.range.len() == 1
        && phrase.preposition == "to"
        && later.first().is_none_or(|next| next.is_list_item)
    {
        labels.extend(before_list.map(|label| label.range.clone()));
    }
    labels.retain(|label| !label.is_empty());
    labels
}

/// Whether `before` only introduces `value`, as in "the number 7".
fn is_introduced(before: &[Token], value: &Token) -> bool {
    let is_described =
        before.first().is_some_and(|first| first.is(WordClass::DefiniteDeterminer)) && value.kind != TokenKind::Name;
    is_described || !before.is_empty() && before.iter().all(|token| !token.is_content_word())
}

fn trim_articles(tokens: &[Token], range: Range<usize>) -> Range<usize> {
    let article_count = tokens[range.clone()].iter().take_while(|token| token.is(WordClass::Article)).count();
    // A lone "a" is a value, not an article.
    if article_count == range.len() && article_count > 1 {
        0..0
    } else {
        (range.start + article_count).min(range.end - 1)..range.end
    }
}
