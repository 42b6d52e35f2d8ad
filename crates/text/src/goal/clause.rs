//! `Clause`: one step of a goal, with its verb and its tokens grouped into phrases.

use std::collections::BTreeSet;
use std::ops::Range;

use super::phrasing::rewrite_idiom;
use crate::lexicon::Verb;
use crate::similarity::Term;
use crate::{Token, TokenKind, WordClass};

#[derive(Clone, Debug)]
pub struct Clause {
    pub text: String,
    pub verb: Verb,
    pub verb_index: Option<usize>,
    pub tokens: Vec<Token>,
    /// The first phrase is the verb's object.
    pub phrases: Vec<Phrase>,
    /// The terms of all `tokens`.
    pub terms: Vec<Term>,
}

/// The tokens between two prepositions, commas or conjunctions.
#[derive(Clone, Debug, Default)]
pub struct Phrase {
    pub range: Range<usize>,
    /// The preposition before the phrase or before its list. Empty if there is none.
    pub preposition: String,
    /// Whether it follows a comma or "and".
    pub is_list_item: bool,
    pub is_negated: bool,
    /// Whether it gives a reason or a time, and so requests nothing.
    pub is_subordinate: bool,
    /// Whether it was copied from an earlier step to identify this step's subject.
    pub is_inherited: bool,
}

impl Phrase {
    pub fn follows(&self, class: WordClass) -> bool {
        class.contains(&self.preposition)
    }
}

impl Clause {
    /// Returns `None` if `tokens` request nothing, or forbid something.
    pub(super) fn parse(goal: &str, tokens: &[Token]) -> Option<Self> {
        let mut tokens = tokens.to_vec();
        while tokens.pop_if(|last| last.kind == TokenKind::Punctuation || last.is_word("and")).is_some() {}
        let start = tokens.iter().position(|token| !is_lead_in(token))?;
        tokens.drain(..start);
        if tokens[0].is(WordClass::Negation) {
            return None;
        }
        let text = goal[tokens[0].span.start..tokens[tokens.len() - 1].span.end].to_owned();
        let terms = tokens.iter().flat_map(|token| token.terms().to_vec()).collect();
        let idiom_verb = rewrite_idiom(&mut tokens);
        let verb_index = find_verb_index(&tokens);
        let has_assignment = tokens.iter().any(|token| [":", "=", "is"].iter().any(|word| token.is_word(word)));
        let implied_verb = if has_assignment { Verb::Type } else { Verb::Open };
        let spelled_verb = verb_index.map(|index| tokens[index].as_verb().unwrap_or(Verb::Other));
        let mut verb = idiom_verb.or(spelled_verb).unwrap_or(implied_verb);
        let object_start = verb_index.map_or(0, |index| index + 1);
        let mut end = tokens.len();
        let last = &tokens[end - 1];
        let preserves_state =
            verb_index.is_some_and(|index| tokens[index].is_word("leave") || tokens[index].is_word("keep"));
        if preserves_state && last.is(WordClass::UnchangedState) {
            return None;
        }
        // A trailing state determines the verb: "turn the alerts off", "make sure that alerts are enabled".
        let takes_state = preserves_state || matches!(verb, Verb::Set | Verb::Click);
        if takes_state
            && end > object_start + 1
            && (!tokens[end - 2].is(WordClass::Preposition) || tokens[end - 2].is_word("is"))
        {
            let states = [(WordClass::OnState, Verb::Enable), (WordClass::OffState, Verb::Disable)];
            let is_answer = last.is_word("yes") || last.is_word("no");
            if let Some((_, state_verb)) = states.into_iter().find(|(state, _)| last.is(*state) && !is_answer) {
                (verb, end) = (state_verb, end - 1 - usize::from(tokens[end - 2].is_word("is")));
            }
        }
        // Without an object, "Go" or "Select" is the label of a control.
        if tokens.len() == 1 && verb_index.is_some() && (verb == Verb::Open || verb.sets_value()) {
            verb = Verb::Other;
        }
        let mut phrases = split_phrases(&tokens, object_start..end, verb);
        phrases.extend(split_phrases(&tokens, 0..verb_index.unwrap_or(0), verb));
        // "An exchange named audit"
        for [phrase, next] in phrases.array_windows() {
            let is_named = ["named", "called", "titled"].contains(&next.preposition.as_str());
            let noun = &mut tokens[phrase.range.end - 1];
            noun.is_category |= is_named && noun.kind == TokenKind::Word && noun.is_content_word();
        }
        Some(Self { text, verb, verb_index, tokens, phrases, terms })
    }

    /// Marks the nouns that are in `categories` as types of records, in the phrases that describe a record. An entry is
    /// the stem of a noun, or the stems of a modifier and its noun.
    pub fn mark_categories(&mut self, categories: &BTreeSet<String>) {
        let new_record = self.phrases.first().filter(|it| self.verb == Verb::Create && it.preposition.is_empty());
        let references = self.find_references().into_iter().filter(|reference| !reference.name.is_empty());
        let ranges = references.filter(|it| it.category.is_some() || it.name.len() > 1).map(|it| it.range);
        let is_new = |phrase: &&Phrase| !self.tokens[phrase.range.start].is(WordClass::DefiniteDeterminer);
        for range in Vec::from_iter(ranges.chain(new_record.filter(is_new).map(|phrase| phrase.range.clone()))) {
            let is_listed = |token: &Token| token.kind == TokenKind::Word && categories.contains(&token.stem);
            let Some(index) = range.clone().rfind(|index| is_listed(&self.tokens[*index])) else { continue };
            self.tokens[index].is_category = true;
            let compound = || format!("{} {}", self.tokens[index - 1].stem, self.tokens[index].stem);
            if index > range.start && categories.contains(&compound()) {
                self.tokens[index - 1].mark_as_generic();
            }
        }
    }

    /// Whether the step gives a record a state, as "mark it as read" and "make ada an editor" do.
    pub fn assigns_state(&self) -> bool {
        self.verb == Verb::Check
            && self.verb_token().is_some_and(|verb| !verb.is_word("check") && !verb.is_word("tick"))
    }

    pub fn verb_token(&self) -> Option<&Token> {
        self.verb_index.map(|index| &self.tokens[index])
    }

    pub fn verb_terms(&self) -> &[Term] {
        self.verb_token().map_or(&[], Token::terms)
    }

    pub fn collect_terms(&self, tokens: impl IntoIterator<Item = usize>) -> Vec<Term> {
        tokens.into_iter().flat_map(|index| self.tokens[index].terms().to_vec()).collect()
    }

    /// The text of the tokens in `range`, without quotation marks.
    pub fn get_source_text(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        for index in range.clone() {
            let token = &self.tokens[index];
            if index > range.start && self.tokens[index - 1].span.end != token.span.start {
                text.push(' ');
            }
            text.push_str(&token.text);
        }
        text
    }

    /// The token ranges of the attribute and its owner, if the step assigns a value to "the year of Dune" or "Dune's
    /// year".
    pub fn split_attribute_and_owner(&self, phrase: &Phrase) -> Option<(Range<usize>, Range<usize>)> {
        let assigns_value =
            matches!(self.verb, Verb::Set | Verb::Edit) && self.phrases.iter().any(|it| it.preposition == "to");
        let Range { start, end } = phrase.range;
        let possessive_index = (start..end - 1)
            .rfind(|index| self.tokens[*index].is_word("of") || self.tokens[*index].is_possessive_noun());
        let possessive_index = possessive_index.filter(|_| assigns_value && phrase.preposition.is_empty())?;
        Some(if self.tokens[possessive_index].is_possessive_noun() {
            (possessive_index + 1..end, start..possessive_index + 1)
        } else {
            (start..possessive_index, possessive_index + 1..end)
        })
    }

    /// The name within `range`. A name that follows its noun, as in "the page Old news", extends to `range.end`.
    pub fn find_name(&self, range: Range<usize>) -> Option<Range<usize>> {
        let mut verbatim_indexes =
            range.clone().filter(|index| self.tokens[*index].is_verbatim() || self.tokens[*index].is_possessive_noun());
        let (first, last) = verbatim_indexes.clone().next().zip(verbatim_indexes.next_back())?;
        let follows_noun = first > range.start + 1 && self.tokens[first].kind == TokenKind::Name;
        Some(first..if follows_noun { range.end } else { last + 1 })
    }

    pub(super) fn has_pronoun_object(&self) -> bool {
        self.phrases
            .first()
            .is_some_and(|object| self.tokens[object.range.clone()].iter().all(|it| it.is(WordClass::Pronoun)))
    }

    pub(super) fn inherit_subject(&mut self, other: &Self) {
        for phrase in other.phrases.iter().filter(|phrase| !phrase.is_subordinate) {
            let start = self.tokens.len();
            self.tokens.extend_from_slice(&other.tokens[phrase.range.clone()]);
            self.terms.extend(other.collect_terms(phrase.range.clone()));
            self.phrases.push(Phrase { range: start..self.tokens.len(), is_inherited: true, ..Phrase::default() });
        }
    }
}

/// Whether `token` can precede the verb without meaning, as in "please" or "I would like to".
pub(super) fn is_lead_in(token: &Token) -> bool {
    token.kind == TokenKind::Punctuation
        || token.is(WordClass::Filler)
        || token.is(WordClass::SequenceAdverb)
        || token.is_word("and")
        || token.is_word("to")
}

/// The first word is the verb, unless a phrase such as "under Privacy" comes before it.
pub(super) fn find_verb_index(tokens: &[Token]) -> Option<usize> {
    let start = tokens.iter().position(|token| !is_lead_in(token))?;
    let first = &tokens[start];
    let precedes = |word| tokens.get(start + 1).is_some_and(|next| next.is_word(word));
    if first.is(WordClass::Preposition) || first.is_word("like") && precedes("to") {
        let is_verb = |index: &usize| {
            let before = &tokens[index - 1];
            let is_noun = before.is_determiner() || before.is(WordClass::Preposition) && !before.is_word("to");
            tokens[*index].as_verb().is_some() && !is_noun
        };
        let after_comma = (start + 1..tokens.len()).filter(is_verb).find(|index| tokens[index - 1].is_word(","));
        return after_comma.or_else(|| (start + 1..tokens.len()).find(is_verb));
    }
    let is_label = (precedes(":") || precedes("=") || precedes("is")) && !first.as_verb().is_some_and(Verb::sets_value);
    (first.kind == TokenKind::Word && !first.is_determiner() && !is_label).then_some(start)
}

fn split_phrases(tokens: &[Token], bounds: Range<usize>, verb: Verb) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    let mut current = Phrase { range: bounds.start..bounds.start, ..Phrase::default() };
    for index in bounds.clone() {
        let token = &tokens[index];
        let is_last = index + 1 == bounds.end;
        if current.follows(WordClass::DictationPreposition)
            && tokens[current.range.start].kind != TokenKind::Quoted
            && tokens[current.range.start].kind != TokenKind::Punctuation
        {
            current.range.end = index + 1;
            continue;
        }
        let is_separator =
            [",", "and", "."].iter().any(|word| token.is_word(word)) || token.is_word("or") && current.is_negated;
        // "Below" is deictic in "the box below", and a preposition in "below 20".
        let is_deictic = token.is(WordClass::Filler)
            && !token.is_word("is")
            && tokens.get(index + 1).is_none_or(|it| it.as_number().is_none());
        let is_preposition =
            !is_last && !is_deictic && (token.is(WordClass::Preposition) || token.is_word(":") || token.is_word("="));
        // In "no to cookies", "no" is an answer and not a negation.
        let is_answer = token.is_word("no") && tokens.get(index + 1).is_some_and(|it| it.is(WordClass::Preposition));
        let is_negation = !is_last && token.is(WordClass::Negation) && !is_answer;
        if token.is_word(":") && current.range.is_empty() {
            current.range = index + 1..index + 1;
            continue;
        }
        // In "order one of each: soup, bread", the words before the colon are not an object.
        if token.is_word(":")
            && phrases.is_empty()
            && matches!(verb, Verb::Buy | Verb::Remove | Verb::Choose | Verb::Check)
            && !tokens[current.range.clone()].iter().any(Token::is_content_word)
        {
            current.range = index + 1..index + 1;
            continue;
        }
        // In "films directed by Varda", the participle belongs to the preposition.
        if is_preposition
            && token.is_word("by")
            && current.range.len() > 1
            && tokens[index - 1].kind == TokenKind::Word
            && tokens[index - 1].normalized.ends_with("ed")
        {
            current.range.end -= 1;
        }
        // "To Rome tomorrow" has a date with no preposition.
        let is_relative_date =
            token.kind == TokenKind::Literal && token.text.chars().all(|c| c.is_alphabetic() || c == ' ');
        if is_relative_date
            && !current.range.is_empty()
            && matches!(tokens[index - 1].kind, TokenKind::Name | TokenKind::Quoted)
        {
            let date_phrase = Phrase { range: index..index, preposition: "on".to_owned(), ..Phrase::default() };
            phrases.push(std::mem::replace(&mut current, date_phrase));
        }
        if !(is_separator || is_preposition || is_negation) {
            current.range.end = index + 1;
            continue;
        }
        let mut next = Phrase { range: index + 1..index + 1, ..current.clone() };
        if is_separator {
            // "No" negates one item; "without" negates the whole list.
            next.is_negated &= WordClass::Negation.contains(&current.preposition);
            next.is_list_item = true;
            if current.preposition == "between" {
                next.preposition = "until".to_owned();
            }
        } else if is_preposition {
            let object = tokens.get(index + 2).is_some_and(|it| it.is(WordClass::Pronoun) || it.is_determiner());
            let is_purpose =
                token.is_word("to") && verb == Verb::Click && object && tokens[index + 1].as_verb().is_some();
            next.is_subordinate = is_purpose || token.is(WordClass::Subordinator);
            next.is_list_item &= current.range.is_empty();
            next.preposition = token.normalized.clone();
            // In "except the one from Priya", the negation extends to the next phrase.
            let is_placeholder = !current.range.is_empty()
                && tokens[current.range.clone()].iter().all(|it| !it.is_content_word() || it.is_entity_noun());
            next.is_negated = is_negation || current.is_negated && is_placeholder;
        } else {
            next.is_negated = true;
        }
        phrases.push(std::mem::replace(&mut current, next));
    }
    phrases.push(current);
    phrases.retain(|phrase| !phrase.range.is_empty());
    phrases
}
