//! Scores how well a control matches tokens of the goal.

use std::ops::Range;

use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, Term, combine_scores, get_best_similarity, get_weighted_mean};
use pilothouse_text::{TokenKind, WordClass};

use super::context::RuleContext;
use super::page::IndexedControl;

/// The score of a term by where it is found, relative to 1 for the control's label.
const ROW_FACTOR: f32 = 0.95;
const GROUP_FACTOR: f32 = 0.9;
const NAVIGATION_FACTOR: f32 = 0.9;
const TOPIC_FACTOR: f32 = 0.8;
const HINT_FACTOR: f32 = 0.8;
/// The minimum score at which a token counts as found.
pub const MIN_FOUND_SCORE: f32 = 0.6;
/// The minimum score at which a token counts as part of a label. The part of a compound reaches it.
pub const MIN_LABEL_SCORE: f32 = 0.5;
/// A synonym exceeds this score, and a spelling variant does not.
pub const MIN_SYNONYM_SCORE: f32 = 0.8;
/// Applies if a name, number or quotation is not found in the control or its context.
const MISSING_NAME_FACTOR: f32 = 0.6;
const ROLE_MISMATCH_FACTOR: f32 = 0.85;

/// The cosine of unrelated labels is below the start of this range; that of paraphrases reaches its end.
const COSINE_RANGE: Range<f32> = 0.25..0.75;
/// An embedding match never outscores a good lexical match.
const MAX_EMBEDDING_SCORE: f32 = 0.78;

#[derive(Clone, Debug, Default)]
pub struct MatchScore {
    pub score: f32,
    /// The tokens found in the control or around it.
    pub found_tokens: Vec<usize>,
    /// The tokens found in its label.
    pub label_tokens: Vec<usize>,
}

impl RuleContext<'_> {
    /// Scores a control against weighted tokens. At least one of them must be in the control's own name.
    pub fn score_control(&self, query: &[(usize, f32)], control: &IndexedControl) -> MatchScore {
        let mut match_score = self.score_context(query, control);
        let is_content_word = |index: &usize| self.token(*index).is_content_word();
        let has_no_content_word = !query.iter().any(|(index, _)| is_content_word(index));
        let is_anchored = match_score.label_tokens.iter().any(is_content_word)
            || has_no_content_word && self.get_label_coverage(control) > 0.9;
        match_score.score =
            if is_anchored { combine_scores(match_score.score, self.get_label_coverage(control)) } else { 0.0 };
        if self.clause.verb == Verb::Edit && control.is_field() && self.has_matching_value(query, control) {
            match_score.score = match_score.score.max(HINT_FACTOR);
        }
        match_score.score *= self.get_role_factor(query.iter().map(|(index, _)| *index), control);
        match_score
    }

    /// Whether the field's current value matches `query`, as in "rename Editors to Writers".
    fn has_matching_value(&self, query: &[(usize, f32)], control: &IndexedControl) -> bool {
        let words = query
            .iter()
            .map(|(index, _)| *index)
            .filter(|index| self.token(*index).is_content_word() && !self.token(*index).is_entity_noun());
        let words = self.clause.collect_terms(words);
        control.value.as_ref().is_some_and(|value| AnalyzedText::new(value).score_as_label(&words) > 0.95)
    }

    /// Scores the weighted fraction of `query` that is in the control or its context. No token needs to be in the
    /// label.
    pub fn score_context(&self, query: &[(usize, f32)], control: &IndexedControl) -> MatchScore {
        let mut match_score = MatchScore::default();
        let (mut total, mut factor) = (f32::EPSILON, 1.0);
        for &(index, importance) in query {
            let token = self.token(index);
            let hints = if control.is_icon() { ROW_FACTOR } else { HINT_FACTOR };
            let own_score = |term: &Term| {
                control.label.get_best_similarity(term).max(hints * control.hint_text.get_best_similarity(term))
            };
            let navigation_score =
                if self.state.step.navigation_tokens.contains(&index) { NAVIGATION_FACTOR } else { 0.0 };
            let context_score = |term: &Term| {
                let topic = TOPIC_FACTOR * self.page.topic.get_best_similarity(term);
                own_score(term)
                    .max(ROW_FACTOR * control.row.get_best_similarity(term))
                    .max(GROUP_FACTOR * control.group.get_best_similarity(term))
                    .max(topic)
                    .max(navigation_score)
            };
            let matches_role = token.get_roles().is_some_and(|roles| control.has_any_role(roles));
            // A literal such as an address or a code matches only if all its terms do.
            let is_partial_literal = token.kind == TokenKind::Literal
                && token.terms().iter().any(|term| context_score(term) < MIN_FOUND_SCORE);
            let token_score = if is_partial_literal { 0.0 } else { get_weighted_mean(token.terms(), context_score) }
                .max(if matches_role { ROW_FACTOR } else { 0.0 });
            // A generic noun such as "page" has half the weight when it is not found.
            let importance =
                if token_score < MIN_FOUND_SCORE && !token.is_content_word() { importance / 2.0 } else { importance };
            let weight = importance * token.terms().iter().map(|term| term.weight).sum::<f32>();
            match_score.score += weight * token_score;
            total += weight;
            if get_weighted_mean(token.terms(), own_score) >= MIN_LABEL_SCORE {
                match_score.label_tokens.push(index);
            }
            if token_score >= MIN_FOUND_SCORE {
                match_score.found_tokens.push(index);
            } else if token.is_verbatim() && importance >= 1.0 {
                factor = MISSING_NAME_FACTOR;
            }
        }
        match_score.score *= factor / total;
        match_score
    }

    /// Whether the row contains one of the step's names verbatim, which distinguishes "@sam" from "Sam".
    pub fn has_verbatim_name_in_row(&self, control: &IndexedControl) -> bool {
        control.repeated
            && self.clause.tokens.iter().any(|it| {
                it.is_verbatim()
                    && it.text != control.name
                    && !control.label.normalized.contains(&it.normalized)
                    && control.row_text.contains(&it.text)
            })
    }

    /// The weighted fraction of the control's label that the step contains.
    pub fn get_label_coverage(&self, control: &IndexedControl) -> f32 {
        let get_coverage =
            |text: &AnalyzedText| get_weighted_mean(&text.terms, |term| get_best_similarity(&self.clause.terms, term));
        if control.is_icon() {
            get_coverage(&control.label).max(get_coverage(&control.hint_text))
        } else {
            get_coverage(&control.label)
        }
    }

    pub fn get_role_factor(&self, tokens: impl Iterator<Item = usize>, control: &IndexedControl) -> f32 {
        let mut roles = tokens.filter_map(|index| self.token(index).get_roles()).peekable();
        if roles.peek().is_none() || roles.any(|roles| control.has_any_role(roles)) {
            1.0
        } else {
            ROLE_MISMATCH_FACTOR
        }
    }

    /// Scores the control against the tokens in `label`.
    pub fn score_label(&self, label: Range<usize>, control: &IndexedControl) -> f32 {
        let query: Vec<(usize, f32)> = label.clone().map(|index| (index, 1.0)).collect();
        self.score_control(&query, control).score
    }

    /// The embedding similarity, from 0 to 1, between `tokens` and each of `names`. All are 0 without an embedder.
    pub fn score_embeddings(&self, tokens: &[usize], names: &[&AnalyzedText]) -> Vec<f32> {
        let query_words: Vec<&str> = tokens.iter().map(|index| self.token(*index).normalized.as_str()).collect();
        let texts: Vec<&str> = names.iter().map(|name| name.normalized.as_str()).collect();
        let is_exact = tokens.iter().any(|index| self.token(*index).as_number().is_some());
        let cosines = self.embedder.filter(|_| !is_exact && !tokens.is_empty() && !names.is_empty());
        let Some(cosines) = cosines.and_then(|embedder| embedder.get_similarities(&query_words.join(" "), &texts))
        else {
            return vec![0.0; names.len()];
        };
        let query = self.clause.collect_terms(tokens.iter().copied());
        let score = |(cosine, name): (f32, &&AnalyzedText)| {
            let scaled = ((cosine - COSINE_RANGE.start) / (COSINE_RANGE.end - COSINE_RANGE.start)).clamp(0.0, 1.0);
            let is_unrelated = scaled == 0.0
                || !name.normalized.contains(char::is_alphabetic)
                || name.is(WordClass::GenericNoun)
                || name.is_antonym_of(&query)
                || is_sibling(name, &query);
            if is_unrelated { 0.0 } else { MAX_EMBEDDING_SCORE * scaled }
        };
        cosines.into_iter().zip(names).map(score).collect()
    }
}

/// Whether `name` and `query` have the same head noun and different modifiers. "Red kettle" and "blue kettle" have
/// close embeddings, but denote different things.
pub fn is_sibling(name: &AnalyzedText, query: &[Term]) -> bool {
    let get_content_terms =
        |terms: &[Term]| terms.iter().filter(|term| term.is_content_word()).cloned().collect::<Vec<_>>();
    match (&get_content_terms(&name.terms)[..], &get_content_terms(query)[..]) {
        ([.., label_modifier, label_head], [.., query_modifier, query_head]) => {
            label_head.get_similarity(query_head) >= MIN_FOUND_SCORE
                && label_modifier.get_similarity(query_modifier) < MIN_FOUND_SCORE
        }
        _ => false,
    }
}
