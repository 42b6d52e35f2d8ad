//! `Question`: the structure of a question, as far as it can be parsed without the page that answers it.

use std::cmp::Ordering;
use std::ops::Range;

use crate::lexicon::{AnswerType, Attribute, PhraseList, State};
use crate::quantity::{DecimalSeparator, Dimension, Quantity, parse_quantities};
use crate::tokenizer::tokenize;
use crate::{LEXICON, Token, TokenKind, WordClass, split_words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionKind {
    Fact,
    /// The records that satisfy the conditions.
    List,
    Count,
    Total,
    Average,
    Minimum,
    Maximum,
}

/// The attributes that a superlative may compare, each with `Minimum` or `Maximum`. "Oldest" is the maximum age or the
/// minimum date.
type SortKeys = Vec<(&'static Attribute, QuestionKind)>;

#[derive(Clone, Debug)]
pub struct QuestionTerm {
    pub word: Token,
    /// The index in `Question::words`.
    pub index: usize,
    pub is_negated: bool,
}

/// A required state or its opposite. "Not sold out" differs from "in stock": it includes items on order.
#[derive(Clone, Debug)]
pub struct StateFilter {
    pub state: &'static State,
    pub is_positive: bool,
    pub is_negated: bool,
}

/// A comparison, such as "under $20".
#[derive(Clone, Debug)]
pub struct Comparison {
    pub accepted_orderings: Vec<Ordering>,
    pub limit: Quantity,
    pub range: Range<usize>,
    /// The attributes that the wording implies, as "cheaper" implies price.
    pub attributes: Vec<&'static Attribute>,
}

impl Comparison {
    /// Currencies and temperature scales are not converted. A limit in `$` is comparable with any dollar.
    pub fn is_comparable_with(&self, quantity: &Quantity) -> bool {
        match (self.limit.unit.scale, quantity.unit.scale) {
            ("", _) | (_, "") | ("USD", "CAD" | "AUD") => true,
            (limit_scale, scale) => limit_scale == scale,
        }
    }

    pub fn accepts(&self, quantity: &Quantity) -> bool {
        let limit = &self.limit;
        let (value, limit) = match (quantity.dimension(), limit.dimension()) {
            (Dimension::Date, Dimension::Scalar) => (quantity.value.floor(), limit.value),
            (Dimension::Date, Dimension::Date) => {
                (quantity.truncate_date_like(limit).unwrap_or(quantity.value), limit.value)
            }
            (Dimension::Scalar, Dimension::Scalar) => (quantity.value, limit.value),
            // If only one side has a unit, the other is assumed to have the same unit.
            (Dimension::Scalar, _) | (_, Dimension::Scalar) => (quantity.written_value, limit.written_value),
            _ => (quantity.value, limit.value),
        };
        self.accepted_orderings.contains(&if (value - limit).abs() < 1e-9 {
            Ordering::Equal
        } else {
            value.total_cmp(&limit)
        })
    }
}

#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    pub kind: QuestionKind,
    pub answer_type: Option<AnswerType>,
    /// Whether the answer is yes or no.
    pub is_yes_no: bool,
    pub words: Vec<Token>,
    /// The indexes of the words that determine `kind`.
    pub cue: Range<usize>,
    pub sort_keys: SortKeys,
    /// The requested ranks: `1..2` for "second cheapest", `0..3` for "three cheapest".
    pub ranks: Range<usize>,
    pub comparisons: Vec<Comparison>,
    pub state_filters: Vec<StateFilter>,
    /// The words that no other field accounts for, without stop words.
    pub terms: Vec<QuestionTerm>,
}

/// `consumed[index]` is set once `words[index]` has been parsed.
struct Parser<'a> {
    words: &'a [Token],
    consumed: Vec<bool>,
}

impl Parser<'_> {
    fn find_unconsumed(&self, phrases: &PhraseList) -> Option<Range<usize>> {
        let match_at = |index| Some(index..index + phrases.match_prefix(&self.words[index..])?);
        (0..self.words.len()).filter_map(match_at).find(|range| !self.consumed[range.clone()].contains(&true))
    }

    fn consume(&mut self, phrases: &PhraseList) -> Option<Range<usize>> {
        self.find_unconsumed(phrases).inspect(|range| self.consumed[range.clone()].fill(true))
    }

    /// Like `consume`, but skips a cue that is part of a noun.
    fn consume_cue(&mut self, phrases: &PhraseList) -> Option<Range<usize>> {
        self.find_unconsumed(phrases).filter(|range| !is_noun_cue(self.words, range))?;
        self.consume(phrases)
    }

    /// The start of the longest entry that ends at `end`.
    fn match_suffix(&self, phrases: &PhraseList, end: usize) -> Option<usize> {
        (end.saturating_sub(4)..end).find(|start| phrases.matches(&self.words[*start..end]))
    }

    /// Consumes a negation that precedes `index`, with only stop words between them.
    fn consume_negation(&mut self, index: usize) -> bool {
        let stop_word_count = self.words[..index].iter().rev().take_while(|word| word.is_stop_word()).count();
        let matches = (index - stop_word_count..=index)
            .rev()
            .find_map(|end| Some(self.match_suffix(&WordClass::QuestionNegation, end)?..end));
        matches.filter(|range| !self.consumed[range.start]).map(|range| self.consumed[range].fill(true)).is_some()
    }

    fn parse_comparisons(&mut self, text: &str) -> Vec<Comparison> {
        use Ordering::{Equal, Greater, Less};
        let mut comparisons: Vec<Comparison> = Vec::new();
        for limit in parse_quantities(text, DecimalSeparator::detect([text], "")) {
            let start = self.words.partition_point(|word| word.span.end <= limit.span.start);
            let end = self.words.partition_point(|word| word.span.start < limit.span.end);
            if self.consumed[start..end].contains(&true) {
                continue;
            }
            let follows = |normalized: &str| start > 0 && self.words[start - 1].normalized == normalized;
            let match_cue_after = |class: WordClass| {
                (end..self.words.len().min(end + 2))
                    .find_map(|index| Some(index..index + class.match_prefix(&self.words[index..])?))
            };
            let match_attribute_cue = |get_cues: fn(&Attribute) -> &PhraseList| {
                // "Older than 30" is about age, and "older than 1990" about a date.
                let is_applicable = |it: &&Attribute| {
                    it.dimension != Some(Dimension::Date) || limit.is_year() || limit.dimension() == Dimension::Date
                };
                let matches = Vec::from_iter(
                    LEXICON
                        .attributes
                        .iter()
                        .filter(is_applicable)
                        .filter(|it| self.match_suffix(get_cues(it), start).is_some()),
                );
                let from = self.match_suffix(get_cues(matches.first()?), start)?;
                Some((from..start, matches))
            };
            let match_cue_before = |class: WordClass| Some((self.match_suffix(&class, start)?..start, Vec::new()));
            let ends_range = follows("and")
                && comparisons.last().is_some_and(|lower_bound| {
                    lower_bound.range.end + 1 == start && self.words[lower_bound.range.start].normalized == "between"
                });
            let has_unit = !limit.is_scalar()
                || self.words[start.saturating_sub(2)..start].iter().any(|word| {
                    Attribute::find_by_name(word).is_some_and(|it| it.dimension == Some(Dimension::Rating))
                });
            let forms = [
                (
                    match_cue_before(WordClass::AtMost)
                        .or(match_cue_after(WordClass::OrLess).map(|cue| (cue, Vec::new()))),
                    &[Less, Equal][..],
                ),
                (
                    match_cue_before(WordClass::AtLeast)
                        .or(match_cue_after(WordClass::OrMore).map(|cue| (cue, Vec::new()))),
                    &[Greater, Equal],
                ),
                (match_attribute_cue(|it| &it.less_than).or(match_cue_before(WordClass::LessThan)), &[Less]),
                (match_attribute_cue(|it| &it.greater_than).or(match_cue_before(WordClass::GreaterThan)), &[Greater]),
                (follows("between").then(|| (start - 1..start, Vec::new())), &[Greater, Equal]),
                (ends_range.then(|| (start - 1..start, Vec::new())), &[Less, Equal]),
                (has_unit.then(|| (start..start, Vec::new())), &[Equal]),
            ];
            let Some(((cue, attributes), accepted_orderings)) =
                forms.into_iter().find_map(|(cue, accepted_orderings)| Some((cue?, accepted_orderings)))
            else {
                continue;
            };
            self.consumed[cue.clone()].fill(true);
            self.consumed[start..end].fill(true);
            let is_negated = self.consume_negation(cue.start.min(start));
            let accepted_orderings = [Less, Equal, Greater]
                .into_iter()
                .filter(|order| accepted_orderings.contains(order) != is_negated)
                .collect();
            // Both bounds of a range cover all its words, so that the same neighboring words name their attribute.
            let first = if ends_range {
                comparisons.last().map_or(start, |lower_bound| lower_bound.range.start)
            } else {
                cue.start.min(start)
            };
            if let Some(lower_bound) = comparisons.last_mut().filter(|_| ends_range) {
                lower_bound.range.end = end;
                lower_bound.limit.inherit_unit(&limit);
            }
            comparisons.push(Comparison { accepted_orderings, limit, range: first..end, attributes });
        }
        // "A negative balance" is a comparison with zero. "Negative reviews" is a category.
        for (index, pair) in self.words.windows(2).enumerate() {
            let ordering =
                [("negative", Less), ("positive", Greater)].into_iter().find(|(word, _)| pair[0].normalized == *word);
            if let (Some((_, ordering)), true) =
                (ordering, WordClass::SignedAmount.matches_word(&pair[1]) && !self.consumed[index])
            {
                self.consumed[index] = true;
                let limit = Quantity::new(0.0, Dimension::Scalar, pair[0].span.clone());
                comparisons.push(Comparison {
                    accepted_orderings: vec![ordering],
                    limit,
                    range: index..index + 1,
                    attributes: Vec::new(),
                });
            }
        }
        comparisons
    }

    fn parse_superlative(&mut self) -> Option<(QuestionKind, Range<usize>, SortKeys)> {
        let superlatives = LEXICON
            .attributes
            .iter()
            .flat_map(|it| [(it, &it.minimum, QuestionKind::Minimum), (it, &it.maximum, QuestionKind::Maximum)]);
        // "Cheaper than the red one" is a comparison with a record, not a superlative.
        let is_superlative = |cue: &Range<usize>| self.words.get(cue.end).is_none_or(|next| next.normalized != "than");
        let matches =
            Vec::from_iter(superlatives.filter_map(|(it, phrases, kind)| {
                Some((it, kind, self.find_unconsumed(phrases).filter(is_superlative)?))
            }));
        if let Some((_, kind, cue)) = matches.first().cloned() {
            self.consumed[cue.clone()].fill(true);
            let same_cue = matches.into_iter().filter(|(_, _, range)| *range == cue);
            return Some((kind, cue.clone(), same_cue.map(|(attribute, kind, _)| (attribute, kind)).collect()));
        }
        // "Who joined first" ranks by date.
        if let [pronoun, .., last] = self.words
            && ["who", "which"].contains(&pronoun.normalized.as_str())
            && let Some((_, kind)) = [("first", QuestionKind::Minimum), ("last", QuestionKind::Maximum)]
                .into_iter()
                .find(|(word, _)| last.normalized == *word)
        {
            let date = LEXICON.attributes.iter().find(|attribute| attribute.dimension == Some(Dimension::Date))?;
            self.consumed[self.words.len() - 1] = true;
            return Some((kind, self.words.len() - 1..self.words.len(), vec![(date, kind)]));
        }
        let (kind, cue) = self
            .consume(&WordClass::MinimumCue)
            .map(|cue| (QuestionKind::Minimum, cue))
            .or_else(|| Some((QuestionKind::Maximum, self.consume(&WordClass::MaximumCue)?)))?;
        Some((kind, cue, Vec::new()))
    }

    fn parse_ranks(&mut self, cue: usize) -> Range<usize> {
        let Some(before) = cue.checked_sub(1).map(|index| &self.words[index..cue]) else { return 0..1 };
        let count = WordClass::Cardinal
            .index_of_match(before)
            .or(before[0].normalized.parse().ok())
            .filter(|count| (2..=20).contains(count));
        let ranks =
            WordClass::Ordinal.index_of_match(before).map(|rank| rank..rank + 1).or(count.map(|count| 0..count));
        self.consumed[cue - 1] |= ranks.is_some();
        ranks.unwrap_or(0..1)
    }
}

/// Whether the cue at `range` is part of a noun, as in "the phone number of Ada", "the word count" and "the list price".
fn is_noun_cue(words: &[Token], range: &Range<usize>) -> bool {
    let (before, after) = (words[..range.start].last(), &words[range.end..]);
    let follows_noun = before.is_some_and(|word| {
        !word.is_stop_word()
            && !WordClass::TotalCue.matches_word(word)
            && !WordClass::QuestionPrefix.matches_word(word)
            && !WordClass::ClauseConnector.matches_word(word)
    });
    let follows_extreme = before.is_some_and(|word| {
        [WordClass::MinimumCue, WordClass::MaximumCue, WordClass::AverageCue]
            .iter()
            .any(|class| class.matches_word(word))
    });
    match words[range.start].normalized.as_str() {
        "number" => {
            follows_noun && !follows_extreme
                || !after.iter().any(Token::is_plural) && after.first().is_some_and(Token::is_determiner)
        }
        "count" | "counts" => follows_noun,
        "list" | "listed" | "lists" | "listing" => {
            before.is_some() && after.first().is_none_or(|next| !next.is_stop_word()) || follows_noun
        }
        _ => false,
    }
}

impl Question {
    pub fn parse(text: &str) -> Self {
        let words = split_words(text);
        let quotations = Vec::from_iter(tokenize(text).into_iter().filter(|token| token.kind == TokenKind::Quoted));
        let is_quoted = |word: &Token| {
            // "No Time to Die" is a title even without quotation marks.
            let starts_title = word.span.start > 0
                && ["No", "Not", "Never"].contains(&word.text.as_str())
                && text[word.span.end..].trim_start().starts_with(char::is_uppercase);
            starts_title || quotations.iter().any(|quotation| quotation.span.contains(&word.span.start))
        };
        // A quoted word is part of a name, so it is never a cue.
        let mut parser = Parser { words: &words, consumed: words.iter().map(is_quoted).collect() };
        let comparisons = parser.parse_comparisons(text);
        let superlative = parser.parse_superlative();
        let mut state_filters = Vec::new();
        for state in &LEXICON.states {
            if let Some((range, is_positive)) = parser
                .consume(&state.negative)
                .map(|range| (range, false))
                .or_else(|| Some((parser.consume(&state.positive)?, true)))
            {
                state_filters.push(StateFilter {
                    state,
                    is_positive,
                    is_negated: parser.consume_negation(range.start),
                });
            }
        }
        let kinds = [
            (WordClass::AverageCue, QuestionKind::Average),
            (WordClass::CountCue, QuestionKind::Count),
            (WordClass::TotalCue, QuestionKind::Total),
            (WordClass::ListCue, QuestionKind::List),
        ];
        let parse_kind = |parser: &mut Parser| {
            kinds.iter().find_map(|(class, kind)| Some((*kind, parser.consume_cue(class)?, Vec::new())))
        };
        let (kind, cue, sort_keys) = superlative.or_else(|| parse_kind(&mut parser)).unwrap_or_else(|| {
            let asks_for_spending = LEXICON.answer_types[&AnswerType::Amount].match_prefix(&words).is_some()
                && WordClass::SpendingVerb.occurs_in(&words);
            (if asks_for_spending { QuestionKind::Total } else { QuestionKind::Fact }, 0..0, Vec::new())
        });
        let ranks = if matches!(kind, QuestionKind::Minimum | QuestionKind::Maximum) {
            parser.parse_ranks(cue.start)
        } else {
            0..1
        };
        let answer_cue = LEXICON
            .answer_types
            .iter()
            .filter_map(|(answer_type, phrases)| Some((phrases.find_in(&words)?, *answer_type)))
            .filter(|(range, _)| !is_quoted(&words[range.start]) && !is_noun_cue(&words, range));
        let answer_cue = answer_cue.min_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        if let Some((range, _)) = answer_cue.as_ref().filter(|(_, answer_type)| {
            matches!(answer_type, AnswerType::Extent | AnswerType::Amount)
                || (*answer_type, kind) == (AnswerType::Time, QuestionKind::Fact)
        }) {
            parser.consumed[range.clone()].fill(true);
        }
        // The rest of a prefix such as "add up" or "tell me" is not a search term.
        parser.consumed[..WordClass::QuestionPrefix.match_prefix(&words).unwrap_or(0)].fill(true);
        if kind == QuestionKind::Total {
            while parser.consume(&WordClass::TotalCue).is_some() {}
        }
        let mut terms: Vec<QuestionTerm> = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let is_negation = WordClass::QuestionNegation.match_prefix(&words[index..]).is_some();
            let is_hyphenated = text[..word.span.start].ends_with('-') || text[word.span.end..].starts_with('-');
            let is_name = index > 0 && word.is_capitalized() && word.normalized != "i" || is_hyphenated;
            if is_quoted(word) || !parser.consumed[index] && !is_negation && (is_name || !word.is_stop_word()) {
                // In "order no 5", "no" means "number".
                let is_number = word.starts_with_digit() && index > 0 && words[index - 1].normalized == "no";
                let is_negated = !is_number && parser.consume_negation(index);
                terms.push(QuestionTerm { word: word.clone(), index, is_negated });
            }
        }
        let is_yes_no =
            WordClass::YesNoPrefix.match_prefix(&words).is_some() && answer_cue.is_none() && kind == QuestionKind::Fact
                || words.iter().any(|word| word.normalized == "whether");
        let answer_type = answer_cue.map(|(_, answer_type)| answer_type);
        Self {
            text: text.into(),
            kind,
            answer_type,
            is_yes_no,
            cue,
            sort_keys,
            ranks,
            comparisons,
            state_filters,
            terms,
            words,
        }
    }

    /// Whether the question excludes the other pages of a list.
    pub fn is_limited_to_current_page(&self) -> bool {
        WordClass::CurrentPage.occurs_in(&self.words)
    }

    /// Whether the question is about the list as the page shows it, with its filters.
    pub fn is_about_current_view(&self) -> bool {
        self.is_limited_to_current_page()
            || self.words.iter().any(|word| WordClass::ViewWord.contains(&word.normalized))
    }

    /// Whether the answer needs every record of a list.
    pub fn is_aggregate(&self) -> bool {
        self.kind != QuestionKind::Fact
    }
}
