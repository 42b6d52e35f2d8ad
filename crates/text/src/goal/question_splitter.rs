//! Separates the questions at the end of a goal from the instructions before them.

use super::Question;
use crate::WordClass::{ActionVerb, ClauseConnector, FactNoun, QuestionPrefix, RetrievalVerb};
use crate::lexicon::Attribute;
use crate::tokenizer::{get_span, tokenize};
use crate::{Token, TokenKind, split_sentences, split_words};

/// The text before the trailing questions of `goal`, and those questions. Without questions, the text is `goal`.
pub(super) fn split_off_questions(goal: &str) -> (&str, Vec<Question>) {
    let masked = mask_quotations(goal);
    let mut questions = Vec::new();
    let mut instructions_end = goal.len();
    for masked_sentence in Vec::from_iter(split_sentences(&masked)).into_iter().rev() {
        let span = get_span(&masked, masked_sentence);
        let text = &goal[span.clone()];
        let starts = Sentence::new(text, masked_sentence).find_question_offsets();
        let ends = starts.iter().skip(1).copied().chain([text.len()]);
        let texts = starts.iter().zip(ends).map(|(start, end)| trim_connectors(&text[*start..end]));
        questions.splice(0..0, texts.map(Question::parse));
        instructions_end = starts.first().map_or(instructions_end, |first| span.start + first);
        if starts.first() != Some(&0) {
            break;
        }
    }
    (if questions.is_empty() { goal } else { trim_connectors(&goal[..instructions_end]) }, questions)
}

/// Removes trailing connectors ("and", "then") and separators, and leading whitespace.
pub(super) fn trim_connectors(text: &str) -> &str {
    let connectors = split_words(text).into_iter().rev().take_while(|word| ClauseConnector.matches_word(word));
    let end = connectors.last().map_or(text.len(), |word| word.span.start);
    text[..end].trim_end_matches([' ', ',', ';', ':']).trim_start()
}

/// Replaces each byte inside quotation marks with "x", so that offsets stay valid for `goal`.
fn mask_quotations(goal: &str) -> String {
    let mut masked = goal.to_owned();
    for token in tokenize(goal).iter().filter(|token| token.kind == TokenKind::Quoted) {
        let content = goal[token.span.clone()].trim_prefix(|_: char| true).trim_suffix(|_: char| true);
        masked.replace_range(get_span(goal, content), &"x".repeat(content.len()));
    }
    masked
}

struct Sentence<'a> {
    text: &'a str,
    /// The words of `text`, with quotations masked.
    words: Vec<Token>,
    /// The indexes in `words` where a question could start: 0, and after a comma, colon, semicolon or connector.
    candidates: Vec<usize>,
    has_question_mark: bool,
}

impl<'a> Sentence<'a> {
    fn new(text: &'a str, masked: &str) -> Self {
        let words = split_words(masked);
        let follows_separator = |index: usize| {
            ClauseConnector.matches_word(&words[index - 1])
                || masked[words[index - 1].span.end..words[index].span.start].contains([',', ';', ':'])
        };
        let candidates = (0..words.len())
            .filter(|&index| !ClauseConnector.matches_word(&words[index]) && (index == 0 || follows_separator(index)))
            .collect();
        Self { text, words, candidates, has_question_mark: masked.ends_with('?') }
    }

    /// The byte offsets in `text` where questions start. The last question extends to the end of the sentence.
    fn find_question_offsets(&self) -> Vec<usize> {
        let words = &self.words;
        let mut starts = Vec::from_iter(self.candidates.iter().copied().filter(|index| self.starts_question(*index)));
        // "Can you open the settings?" is an instruction.
        let is_request =
            words.len() > 2 && words[1].normalized == "you" && ActionVerb.occurs_in(&words[2..words.len().min(4)]);
        let starts_with_instruction = words
            .first()
            .is_some_and(|word| [ActionVerb, RetrievalVerb, ClauseConnector].iter().any(|it| it.matches_word(word)));
        // All of "In the catalogue, which is cheapest?" is one question.
        if self.has_question_mark && !is_request && !starts_with_instruction && starts.first() != Some(&0) {
            starts.splice(..starts.len().min(1), [0]);
        }
        let connector_count = words.iter().take_while(|word| ClauseConnector.matches_word(word)).count();
        starts.into_iter().map(|index| if index <= connector_count { 0 } else { words[index].span.start }).collect()
    }

    fn get_candidates_after(&self, index: usize) -> impl Iterator<Item = usize> {
        self.candidates.iter().copied().filter(move |candidate| *candidate > index)
    }

    fn follows_connector(&self, index: usize) -> bool {
        ClauseConnector.matches_word(&self.words[index - 1])
    }

    fn starts_question(&self, index: usize) -> bool {
        let prefix_length = QuestionPrefix.match_prefix(&self.words[index..]);
        // After a comma, "which" or "who" starts a relative clause.
        let is_relative_clause = index > 0
            && !self.has_question_mark
            && !self.follows_connector(index)
            && self.words[index].is_stop_word()
            && prefix_length == Some(1);
        let precedes_action = !self.has_question_mark
            && self.get_candidates_after(index).any(|next| ActionVerb.matches_word(&self.words[next]));
        (prefix_length.is_some() && !is_relative_clause || self.starts_retrieval(index)) && !precedes_action
    }

    /// Whether a `RetrievalVerb` at `index` asks for an attribute or a computation, as in "find the price of".
    fn starts_retrieval(&self, index: usize) -> bool {
        let words = &self.words[index..];
        let Some([article, object @ ..]) = RetrievalVerb.match_prefix(words).map(|length| &words[length..]) else {
            return false;
        };
        let is_attribute = |word: &&Token| Attribute::find_by_name(word).is_some() || FactNoun.matches_word(word);
        let attribute_length = object.iter().take_while(is_attribute).count();
        // "Check the email box" and "name the group Admins" are instructions; "check the price of" is a question.
        let is_ambiguous_verb = ["check", "name"].contains(&words[0].normalized.as_str());
        let names_attribute = attribute_length > 0
            && object.get(attribute_length).map_or(!is_ambiguous_verb, |word| word.normalized == "of");
        let is_computation = || {
            let question = Question::parse(&self.text[words[0].span.start..]);
            if is_ambiguous_verb { !question.sort_keys.is_empty() } else { question.is_aggregate() }
        };
        !self.get_candidates_after(index).any(|next| self.follows_connector(next))
            && ["the", "how"].contains(&article.normalized.as_str())
            && (names_attribute || is_computation())
    }
}
