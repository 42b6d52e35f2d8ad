//! Finds a short fact: the passage that matches every term of the question, and the span in it that is the answer.

use std::ops::Range;
use std::sync::LazyLock;

use pilothouse_text::goal::{Question, QuestionKind, QuestionTerm, StateFilter};
use pilothouse_text::lexicon::{AnswerType, Attribute, PhraseList};
use pilothouse_text::quantity::{Dimension, Quantity};
use pilothouse_text::{LEXICON, Token, WordClass};
use regex::Regex;

use super::attribution::find_agent;
use super::finding::Finding;
use super::lists::find_role;
use super::page::Page;
use super::passages::{Passage, split_passages};

/// The minimum cosine similarity at which one word matches another.
const MIN_PARAPHRASE_SIMILARITY: f32 = 0.6;
/// The minimum weight of a term that matches in the passage itself, as opposed to its context.
const MIN_ANCHOR_WEIGHT: f32 = 0.9;
/// The number of best candidates that are compared by embeddings.
const MAX_PARAPHRASE_CANDIDATE_COUNT: usize = 4;

static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[\w.+-]+@[\w-]+(?:\.[\w-]+)+").expect("a valid pattern"));
static PHONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[+(]*\d(?:[\x20().-]{0,2}\d){6,14}").expect("a valid pattern"));

/// Returns the cosine similarity between a text and each of several others, or `None` without an embedding model.
pub(super) type Similarities<'a> = &'a dyn Fn(&str, &[&str]) -> Option<Vec<f32>>;

pub(super) struct Candidate {
    pub passage: Passage,
    /// The byte range of the answer, if the passage has a value of the requested type.
    span: Option<Range<usize>>,
    score: f32,
    /// The question's words that match neither the passage nor its context.
    missing: Vec<Token>,
    /// Whether a question term matches in the passage itself or in its label.
    is_anchored: bool,
    /// False if `missing` includes a superlative or a limit, which must occur literally.
    allows_paraphrase: bool,
}

impl Candidate {
    pub fn text(&self) -> &str {
        let text = &self.passage.cell.text;
        self.span.clone().map_or(text, |span| &text[span])
    }

    pub fn to_finding(&self) -> Finding {
        let span = self.span.clone().unwrap_or_default();
        let within = self.passage.cell.quantities.iter().filter(|quantity| span.contains(&quantity.span.start));
        let number = match Vec::from_iter(within)[..] {
            [only] if !matches!(only.dimension(), Dimension::Date | Dimension::TimeOfDay) => Some(only.written_value),
            _ => None,
        };
        Finding { number, ..Finding::new(self.text().into(), vec![self.passage.quote.clone()]) }
    }

    fn is_viable(&self) -> bool {
        self.span.is_some() && self.is_anchored && !self.passage.is_in_list
    }
}

/// A candidate for each passage of `page`, by descending score.
pub(super) fn rank_candidates(question: &Question, page: &Page) -> Vec<Candidate> {
    let mut found = Vec::from_iter(split_passages(page).into_iter().map(|passage| score_passage(question, passage)));
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// The best candidate that matches every term, directly or by one paraphrase. Returns `None` if passages with different
/// values tie.
pub(super) fn select_candidate<'a>(
    question: &Question,
    candidates: &'a [Candidate],
    similarities: Similarities,
) -> Option<&'a Candidate> {
    let viable_candidates = || candidates.iter().filter(|candidate| candidate.is_viable());
    let mut complete = viable_candidates().filter(|candidate| candidate.missing.is_empty());
    if let Some(best) = complete.next() {
        let is_conflicting = |other: &Candidate| {
            other.score == best.score && other.text() != best.text() && other.passage.quote != best.passage.quote
        };
        let is_whole_sentence = best.passage.is_prose && best.text() == best.passage.cell.text;
        return (is_whole_sentence || !complete.any(is_conflicting)).then_some(best);
    }
    // A word that occurs elsewhere on the page refers to something else, so it is not matched by paraphrase.
    let is_paraphrased = |candidate: &&Candidate| {
        let [word] = &candidate.missing[..] else { return false };
        let is_elsewhere = candidates.iter().any(|other| other.passage.cell.words.contains(word));
        let cell = &candidate.passage.cell;
        let extra_words = cell
            .words
            .iter()
            .chain(&cell.heading)
            .filter(|passage_word| !passage_word.is_stop_word() && !passage_word.has_synonym_in(&question.words));
        let texts = Vec::from_iter(extra_words.map(|passage_word| passage_word.normalized.as_str()));
        let can_be_paraphrased = candidate.allows_paraphrase
            && !is_elsewhere
            && !word.is_capitalized()
            && !word.starts_with_digit()
            && !WordClass::ExactMatchWord.matches_word(word)
            && !texts.is_empty();
        can_be_paraphrased
            && similarities(&word.normalized, &texts)
                .is_some_and(|cosines| cosines.iter().any(|cosine| *cosine >= MIN_PARAPHRASE_SIMILARITY))
    };
    viable_candidates().take(MAX_PARAPHRASE_CANDIDATE_COUNT).find(is_paraphrased)
}

fn score_passage(question: &Question, passage: Passage) -> Candidate {
    let Passage { cell, local_context, page_context, is_prose, .. } = &passage;
    let is_universal = *is_prose && WordClass::UniversalQuantifier.occurs_in(&cell.words);
    let has_dimension = |dimension: Dimension| {
        cell.quantities
            .iter()
            .any(|quantity| quantity.dimension() == dimension || dimension == Dimension::Date && quantity.is_year())
    };
    // A record's unlabelled date answers "when was it published, placed or issued", and its price answers "how much".
    let is_record_date = question.answer_type == Some(AnswerType::Time)
        && !is_prose
        && has_dimension(Dimension::Date)
        && cell.heading.iter().all(|word| Attribute::find_by_name(word).is_some());
    let is_record_price =
        question.answer_type == Some(AnswerType::Amount) && !is_prose && has_dimension(Dimension::Money);
    let is_record_location =
        question.answer_type == Some(AnswerType::Location) && WordClass::LocationNoun.occurs_in(&cell.heading);
    let pattern_range = get_contact_pattern(question)
        .filter(|(_, regex)| regex.is_match(&cell.text))
        .and_then(|(names, _)| names.find_in(&question.words));
    // "Shipping: $5" is an amount of money, but it is not the price.
    let has_own_label = !passage.is_labelled_by_heading
        && cell.heading.iter().any(|word| !word.is_stop_word())
        && !cell.heading.iter().any(|word| word.has_synonym_in(&question.words));
    let (mut score, mut missing) = (0.0, Vec::new());
    let mut is_anchored = (is_record_date || is_record_price || is_record_location)
        && question.terms.iter().any(|term| term.word.has_synonym_in(local_context));
    let requested_terms = question.get_requested_terms();
    let mut has_requested_label = true;
    for (index, term) in question.terms.iter().enumerate() {
        let QuestionTerm { word, index: word_index, .. } = term;
        let matches_role = find_role(question, term).is_some_and(|role| {
            role.headings.matches(&cell.heading) || cell.words.iter().any(|verb| role.verbs.contains(&verb.normalized))
        });
        let matches_by_type =
            Attribute::find_by_name(word).and_then(|attribute| attribute.dimension).is_some_and(has_dimension)
                && (*is_prose || !has_own_label)
                || pattern_range.as_ref().is_some_and(|range| range.contains(word_index))
                || is_record_date && WordClass::Participle.matches_word(word)
                || question.answer_type == Some(AnswerType::Location)
                    && *is_prose
                    && *word_index < 3
                    && WordClass::LocationNoun.matches_word(word);
        // "Red" in the previous sentence does not apply to a "kettle" that has its own modifier.
        let has_other_modifier = question.terms.get(index + 1).is_some_and(|next| {
            let before = cell.words.windows(2).find(|pair| pair[1] == next.word).map(|pair| &pair[0]);
            next.index == word_index + 1 && before.is_some_and(|passage_word| !passage_word.is_stop_word())
        });
        let weights = [
            (cell.heading.contains(word), 1.3),
            (word.has_synonym_in(&cell.heading) || matches_role, 1.2),
            (cell.words.contains(word), 1.0),
            (word.has_synonym_in(&cell.words) || matches_by_type, MIN_ANCHOR_WEIGHT),
            (word.has_synonym_in(local_context) && !(has_other_modifier && *is_prose), 0.6),
            (word.has_synonym_in(page_context) && !has_other_modifier, 0.4),
            (is_universal && index > 0, 0.1),
        ];
        let weight = weights.into_iter().find(|(applies, _)| *applies).map_or(0.0, |(_, weight)| weight);
        let is_requested = requested_terms.iter().any(|other| other.index == *word_index);
        // "The printer project" is identified by its name, even if the page does not say "project".
        let follows_name = index > 0
            && !is_requested
            && WordClass::EntityNoun.contains(&word.normalized)
            && question.terms[index - 1].index + 1 == *word_index
            && page_context.contains(&question.terms[index - 1].word)
            && !*is_prose;
        let is_optional = WordClass::OptionalWord.matches_word(word) && !word.is_capitalized() || follows_name;
        let is_head = requested_terms.last().is_some_and(|head| head.index == *word_index);
        has_requested_label &= *is_prose
            || !is_head
            || weight >= MIN_ANCHOR_WEIGHT
            || weight == 0.0 && !is_optional
            || pattern_range.is_some();
        score += if is_optional { weight / 4.0 } else { weight };
        is_anchored |= weight >= MIN_ANCHOR_WEIGHT && (!is_optional || cell.heading.contains(word));
        missing.extend((weight == 0.0 && !is_optional).then(|| word.clone()));
    }
    // A superlative's cue and a comparison's limit must occur in the passage.
    let cue = if matches!(question.kind, QuestionKind::Fact | QuestionKind::List | QuestionKind::Count) {
        &[][..]
    } else {
        &question.words[question.cue.clone()]
    };
    let limits = question
        .comparisons
        .iter()
        .flat_map(|comparison| &question.words[comparison.range.clone()])
        .filter(|word| word.starts_with_digit());
    let missing_conditions = cue
        .iter()
        .chain(limits)
        .filter(|word| !word.has_synonym_in(local_context) && !word.has_synonym_in(&cell.heading));
    let missing_conditions = Vec::from_iter(missing_conditions.cloned());
    let allows_paraphrase = missing_conditions.is_empty();
    missing.extend(missing_conditions);
    is_anchored |= cue.iter().any(|word| cell.heading.contains(word));
    let mentions_state = question.state_filters.iter().all(|StateFilter { state, .. }| {
        state.positive.occurs_in(&cell.words) || state.negative.occurs_in(&cell.words)
    });
    let has_new_word = cell.words.iter().any(|word| !word.is_stop_word() && !word.has_synonym_in(&question.words));
    // A passage cannot show that a negated word is absent.
    let has_negation = question.terms.iter().any(|term| term.is_negated);
    let is_partial_count = passage.may_be_partial && question.kind == QuestionKind::Count;
    let can_answer = has_new_word
        && has_requested_label
        && !has_negation
        && !is_partial_count
        && mentions_state
        && (*is_prose || question.kind != QuestionKind::List);
    let span = find_answer_span(question, &passage).filter(|_| can_answer);
    let extra_label_count =
        cell.heading.iter().filter(|word| !word.is_stop_word() && !word.has_synonym_in(&question.words)).count().min(3);
    score += if span.is_some() { 0.5 } else { 0.0 } - 0.05 * extra_label_count as f32 - missing.len() as f32;
    Candidate { passage, span, score, missing, is_anchored, allows_paraphrase }
}

/// If `question` asks for an email address or a phone number: the phrases that request it, and its regex.
fn get_contact_pattern(question: &Question) -> Option<(&'static PhraseList, &'static Regex)> {
    let patterns = [(AnswerType::Email, &*EMAIL), (AnswerType::Phone, &*PHONE)]
        .map(|(answer_type, regex)| (&LEXICON.answer_types[&answer_type], regex));
    let allows_contact = matches!(question.answer_type, None | Some(AnswerType::Email | AnswerType::Phone));
    patterns.into_iter().find(|(names, _)| allows_contact && names.occurs_in(&question.words))
}

fn find_answer_span(question: &Question, passage: &Passage) -> Option<Range<usize>> {
    let Passage { cell, is_prose, .. } = passage;
    let full_span = Some(0..cell.text.len());
    let is_queried = |word: &&Token| question.terms.iter().any(|term| term.word.is_synonym_of(word));
    let is_labelled = cell.heading.iter().any(|word| is_queried(&word));
    // In "$14 for adults and $6 for children", the last mentioned question term selects the clause.
    let clause_breaks =
        [" and ", ", "].map(|separator| Vec::from_iter(cell.text.match_indices(separator).map(|(offset, _)| offset)));
    let get_clause_index = |offset: usize| {
        clause_breaks.iter().map(|starts| starts.partition_point(|start| *start < offset)).sum::<usize>()
    };
    let mentions = Vec::from_iter(cell.words.iter().filter(is_queried));
    let specific_terms = question.terms.iter().filter(|term| {
        !WordClass::OptionalWord.matches_word(&term.word) && Attribute::find_by_name(&term.word).is_none()
    });
    let focus = specific_terms
        .filter_map(|term| Some(cell.words.iter().find(|word| word.is_synonym_of(&term.word))?.span.start))
        .max();
    let get_distance = |range: &Range<usize>| {
        let get_gap =
            |word: &Token| word.span.start.saturating_sub(range.end).max(range.start.saturating_sub(word.span.end));
        (
            focus.is_some_and(|focus| get_clause_index(focus) != get_clause_index(range.start)),
            mentions.iter().copied().map(get_gap).sum::<usize>(),
        )
    };
    if let Some((_, regex)) = get_contact_pattern(question) {
        return regex.find_iter(&cell.text).map(|found| found.range()).min_by_key(get_distance);
    }
    let is_in_question = |quantity: &&Quantity| question.text.contains(&cell.text[quantity.span.clone()]);
    let find_nearest = |predicate: &dyn Fn(&Quantity) -> bool| {
        let quantities = cell.quantities.iter().filter(|quantity| predicate(quantity) && !is_in_question(quantity));
        let found = quantities.min_by_key(|quantity| get_distance(&quantity.span))?;
        // Return the full text for a range ("3 to 5 days") or a limit ("at least $5"), where one quantity would
        // mislead.
        let has_limit_word = [WordClass::AtMost, WordClass::AtLeast, WordClass::GreaterThan, WordClass::LessThan]
            .iter()
            .any(|class| class.occurs_in(&cell.words));
        let is_partial_value = has_limit_word || cell.quantities.iter().any(|other| is_range(&cell.text, found, other));
        if is_partial_value || !*is_prose { full_span.clone() } else { Some(found.span.clone()) }
    };
    let first_term = question.terms.iter().find(|term| !WordClass::OptionalWord.matches_word(&term.word));
    let mut outer_terms = first_term
        .into_iter()
        .chain(question.terms.last().filter(|_| question.words.iter().any(|word| word.normalized == "does")));
    let dimension = outer_terms.find_map(|term| Attribute::find_by_name(&term.word)?.dimension);
    let any_dimension = question.terms.iter().rev().find_map(|term| Attribute::find_by_name(&term.word)?.dimension);
    let has_name_after = |after: &[&str]| {
        cell.words.windows(2).any(|pair| {
            let is_preposition = after.contains(&pair[0].normalized.as_str());
            is_preposition
                && (pair[0].normalized == "by" || pair[1].is_capitalized() || pair[1].starts_with_digit())
                && !pair[1].has_synonym_in(&question.words)
        })
    };
    let has_name =
        || cell.words.iter().skip(1).any(|word| word.is_capitalized() && !word.has_synonym_in(&question.words));
    let is_other_word = |word: &Token| {
        !word.is_stop_word()
            && !word.starts_with_digit()
            && !word.has_synonym_in(&question.words)
            && !WordClass::OptionalWord.matches_word(word)
    };
    let has_other_label_word = cell.heading.iter().any(is_other_word);
    let typed_span = match question.answer_type {
        _ if question.is_yes_no
            || !matches!(question.kind, QuestionKind::Fact | QuestionKind::Count | QuestionKind::List) =>
        {
            return full_span;
        }
        Some(AnswerType::Time) => {
            let is_time_word =
                |word: &Token| WordClass::Month.matches_word(word) || WordClass::TimeWord.matches_word(word);
            let find_by_time_word = || full_span.clone().filter(|_| cell.words.iter().any(is_time_word));
            let has_time = cell
                .quantities
                .iter()
                .any(|quantity| matches!(quantity.dimension(), Dimension::TimeOfDay | Dimension::Duration));
            find_nearest(&|quantity| quantity.dimension() == Dimension::Date || quantity.is_year())
                .or(full_span.clone().filter(|_| has_time))
                .or_else(find_by_time_word)
        }
        Some(AnswerType::Number) => find_nearest(&|quantity| {
            let after = Vec::from_iter(
                cell.words.iter().filter(|word| word.span.start > quantity.span.start && !word.starts_with_digit()),
            );
            // "5 new users" and "5 users selected" are not the number of users.
            let phrase = Vec::from_iter(after.iter().take_while(|word| !word.is_stop_word()));
            let is_counted = |word: &Token| {
                question.find_record_noun().map_or(is_queried(&word), |noun| noun.word.is_synonym_of(word))
            };
            let counts_queried_noun =
                phrase.iter().any(|word| is_counted(word)) && !phrase.iter().any(|word| is_other_word(word));
            let is_part = cell.quantities.len() > 1
                && !cell.text.ends_with('.')
                && cell.words.iter().any(|word| word.normalized == "of");
            let has_only_queried_words = !cell.words.iter().any(is_other_word)
                && (cell.quantities.len() == 1 && cell.words.iter().any(|word| is_counted(word) && word.is_plural())
                    || is_labelled && !has_other_label_word);
            let is_plain = quantity.is_scalar() && (!quantity.is_year() || has_only_queried_words);
            let is_age = question.kind != QuestionKind::Count && *is_prose;
            counts_queried_noun
                && !is_part
                && quantity.dimension() != Dimension::Money
                && (!quantity.is_year() || !*is_prose)
                || is_plain && (has_only_queried_words || is_age)
        }),
        Some(AnswerType::Amount) => find_nearest(&|quantity| {
            quantity.dimension() == any_dimension.unwrap_or(Dimension::Money)
        })
        .or_else(|| {
            find_nearest(&|quantity| {
                any_dimension.is_none() && *is_prose && !quantity.is_year() && quantity.dimension() != Dimension::Date
            })
        }),
        Some(AnswerType::Extent) => find_nearest(&|quantity| {
            !matches!(quantity.dimension(), Dimension::Scalar | Dimension::Money | Dimension::Date | Dimension::Rating)
        })
        .and(full_span.clone()),
        Some(AnswerType::Person) if cell.text.ends_with('.') => {
            full_span.clone().filter(|_| has_name() || has_name_after(&["by"]))
        }
        Some(AnswerType::Person) => {
            let roles = Vec::from_iter(question.terms.iter().filter_map(|term| find_role(question, term)));
            let is_verb = |word: &&Token| {
                question.terms.first().is_some_and(|term| term.word.is_synonym_of(word))
                    || roles.iter().any(|role| role.verbs.contains(&word.normalized))
            };
            let is_role_label = roles.iter().any(|role| role.headings.matches(&cell.heading));
            let agent = cell.words.iter().filter(is_verb).find_map(|verb| find_agent(&cell.text, &cell.words, verb));
            // The label must name a role, so that "Issue: Dark theme" is not a person.
            let is_role_name = !*is_prose
                && question.terms.first().is_some_and(|term| term.word.has_synonym_in(&cell.heading))
                && roles.is_empty();
            return agent
                .or(full_span
                    .filter(|_| (is_role_label || is_role_name) && cell.quantities.is_empty() && !cell.is_blank()));
        }
        Some(AnswerType::Location) => full_span.clone().filter(|_| {
            cell.words.windows(2).any(|pair| pair[1].is_capitalized() && pair[0].is_stop_word())
                || has_name_after(&["at"])
                || !*is_prose && cell.heading.iter().any(|word| WordClass::LocationNoun.matches_word(word))
        }),
        _ if dimension.is_some() => find_nearest(&|quantity| {
            Some(quantity.dimension()) == dimension || dimension == Some(Dimension::Date) && quantity.is_year()
        }),
        _ => {
            return full_span.filter(|_| {
                *is_prose || is_labelled || cell.heading.is_empty() && cell.words.iter().any(|word| is_queried(&word))
            });
        }
    };
    // A value whose label matches the question is accepted, unless it clearly has another type.
    let matches_label = match question.answer_type {
        Some(AnswerType::Person) => false,
        Some(AnswerType::Location) => !cell.is_numeric_value() && !*is_prose,
        Some(AnswerType::Number) if cell.quantities.is_empty() || has_other_label_word && cell.heading.len() <= 3 => {
            false
        }
        _ => {
            first_term.is_some_and(|term| term.word.has_synonym_in(&cell.heading)) && !*is_prose
                || cell.heading.len() > 3
        }
    };
    typed_span.or(full_span.filter(|_| is_labelled && matches_label))
}

fn is_range(text: &str, a: &Quantity, b: &Quantity) -> bool {
    let between = text.get(a.span.end..b.span.start).or(text.get(b.span.end..a.span.start));
    between.is_some_and(|between| matches!(between.trim(), "-" | "–" | "to" | "and" | "or" | "until"))
}
