//! The parts of a step that must be accounted for: the entities that it refers to, the values that it assigns, and its
//! conditions and gestures.

use std::ops::Range;

use super::{Clause, Phrase};
use crate::lexicon::Verb;
use crate::{Token, TokenKind, WordClass, date::parse_date};

/// The tokens that identify an existing entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub kind: ReferenceKind,
    pub range: Range<usize>,
    /// The indexes of the content words that distinguish the entity from others of its category.
    pub name: Vec<usize>,
    /// The index of the noun for its type: "model" in "the sorter model".
    pub category: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    /// The verb's direct object, which may also be the label of a control.
    Object,
    /// The record that the step changes: "Dune" in "the year of Dune", "the tray" in "the issue about the tray".
    Record,
    /// The location of the record: "in the printer project".
    Container,
}

/// A part of a step that is not an action on a named control.
#[derive(Clone, Debug, PartialEq)]
pub enum Qualifier {
    /// The token range of "if it costs under $30".
    Condition(Range<usize>),
    /// The token range of "long-press" or "swipe".
    Gesture(Range<usize>),
}

impl Clause {
    /// The existing entities that the step refers to, in order.
    pub fn find_references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        let mut previous: Option<&Phrase> = None;
        for phrase in self.phrases.iter().filter(|phrase| !phrase.is_negated && !phrase.is_subordinate) {
            let kind_and_range = match phrase.preposition.as_str() {
                "" if self.is_named_record_moved(phrase) => Some((ReferenceKind::Record, phrase.range.clone())),
                _ if matches!(self.verb, Verb::Type | Verb::Search | Verb::SignIn | Verb::Arrange | Verb::Drag) => None,
                _ if phrase.is_inherited => {
                    let is_name = |word: &Token| word.is_content_word() && !word.is_entity_noun();
                    self.tokens[phrase.range.clone()]
                        .iter()
                        .any(is_name)
                        .then(|| (ReferenceKind::Record, phrase.range.clone()))
                }
                "" => self.classify_object(phrase),
                _ => self.classify_complement(phrase, previous),
            };
            // Every word of "about the jammed paper tray" identifies the record.
            let has_category = !phrase.follows(WordClass::IdentifyingPreposition);
            references.extend(kind_and_range.and_then(|(kind, range)| self.build_reference(kind, range, has_category)));
            previous = Some(phrase);
        }
        references
    }

    /// "Move the post "Minutes" to the archive" changes a record, and need not be a drag.
    fn is_named_record_moved(&self, object: &Phrase) -> bool {
        let tokens = &self.tokens[object.range.clone()];
        let has_name = tokens.iter().any(|token| token.kind == TokenKind::Quoted)
            || tokens.iter().any(Token::is_entity_noun) && tokens.iter().any(Token::is_verbatim);
        self.verb_token().is_some_and(|verb| verb.is_word("move")) && has_name && !tokens[0].is_verbatim()
    }

    fn classify_object(&self, phrase: &Phrase) -> Option<(ReferenceKind, Range<usize>)> {
        let (range, first) = (phrase.range.clone(), &self.tokens[phrase.range.start]);
        let has_target = self.phrases.iter().any(|it| it.preposition == "to");
        if let Some((_, owner)) = self.split_attribute_and_owner(phrase) {
            return Some((ReferenceKind::Record, owner));
        }
        match self.verb {
            Verb::Edit if self.verb_token().is_some_and(|verb| verb.is_word("rename")) => {
                Some((ReferenceKind::Record, range))
            }
            Verb::Check if self.phrases.iter().any(|it| it.preposition == "as") => Some((ReferenceKind::Record, range)),
            // "The Editors group name" is a record followed by its attribute.
            Verb::Set | Verb::Edit if has_target => {
                let noun = (range.start..range.end - 1).rfind(|index| self.tokens[*index].is_entity_noun())?;
                Some((ReferenceKind::Record, range.start..noun + 1))
            }
            // Only an existing entity can be added to something: "add the label to the issue", "add a mug to the cart".
            Verb::Create => {
                let has_destination = has_target || self.phrases.iter().any(|it| it.preposition.starts_with("in"));
                let is_purchase = self.tokens[range.end..].iter().any(|token| token.is(WordClass::CartLabel));
                let is_text = self.tokens[range.clone()].iter().any(|token| token.kind == TokenKind::Quoted);
                let is_existing =
                    first.is(WordClass::DefiniteDeterminer) && !is_text || first.as_number().is_some() || is_purchase;
                (has_destination && is_existing).then_some((ReferenceKind::Object, range))
            }
            Verb::Submit if !self.tokens[range.clone()].iter().any(Token::is_verbatim) => None,
            _ => (!first.is_indefinite_article()).then_some((ReferenceKind::Object, range)),
        }
    }

    fn classify_complement(&self, phrase: &Phrase, previous: Option<&Phrase>) -> Option<(ReferenceKind, Range<usize>)> {
        let tokens = &self.tokens[phrase.range.clone()];
        let name = self.find_name(phrase.range.clone());
        let follows_existing = previous.is_some_and(|previous| {
            let is_new = self.verb == Verb::Create && previous.preposition.is_empty();
            let mut words = self.tokens[previous.range.clone()].iter();
            !is_new && words.any(|word| word.is(WordClass::DefiniteDeterminer))
        });
        if follows_existing && phrase.follows(WordClass::IdentifyingPreposition) {
            return Some((ReferenceKind::Record, phrase.range.clone()));
        }
        let is_quantity = |token: &Token| {
            token.as_number().is_some() && !token.text.starts_with('#')
                || parse_date(&token.text, Default::default()).is_some()
        };
        if self.verb == Verb::Buy || is_quantity(&tokens[0]) || tokens[0].is_indefinite_article() {
            return None;
        }
        // "The comment from Ines"
        if follows_existing && ["from", "by", "for"].contains(&&*phrase.preposition) && !tokens[0].is_determiner() {
            return Some((ReferenceKind::Record, name?));
        }
        let is_location = phrase.follows(WordClass::LocationPreposition)
            || phrase.preposition == "for"
            || phrase.preposition == "to" && self.verb == Verb::Create;
        let is_widget = tokens.iter().any(|token| token.get_roles().is_some() || token.is(WordClass::WidgetNoun));
        let is_noun = |token: &&Token| token.is_content_word() || token.is(WordClass::GenericNoun);
        // "To water the plants" is not a noun phrase.
        let is_noun_phrase =
            tokens[0].is_determiner() || phrase.preposition != "to" && tokens[tokens.len() - 1].is_entity_noun();
        let is_identified = name.is_some() || is_noun_phrase && tokens.iter().filter(is_noun).count() > 1;
        (is_location && is_identified && !is_widget).then(|| (ReferenceKind::Container, phrase.range.clone()))
    }

    fn build_reference(&self, kind: ReferenceKind, range: Range<usize>, has_category: bool) -> Option<Reference> {
        let token = |index: usize| &self.tokens[index];
        let is_noun = |index: &usize| token(*index).is_content_word() || token(*index).is(WordClass::GenericNoun);
        let mut words = Vec::from_iter(range.clone().filter(is_noun));
        let (first, last) = (*words.first()?, *words.last()?);
        let is_common = |index: usize| token(index).kind == TokenKind::Word && !token(index).is_possessive_noun();
        let is_known = |index: usize| token(index).is_entity_noun() || !token(index).is_content_word();
        let precedes_name = words.get(1).is_some_and(|second| token(*second).is_verbatim());
        let category = match () {
            _ if !has_category => None,
            _ if is_common(last) && is_known(last) => Some(last),
            _ if is_common(first) && (is_known(first) || precedes_name) => Some(first),
            _ => (is_common(last) && (first < last || token(range.start).is_determiner())).then_some(last),
        };
        words.retain(|index| Some(*index) != category && token(*index).is_content_word());
        (!words.is_empty() || category.is_some_and(|index| !is_known(index))).then_some(Reference {
            kind,
            range,
            name: words,
            category,
        })
    }

    /// The names, literals and quotations that the step assigns to fields.
    pub fn find_assigned_values(&self) -> Vec<&Token> {
        let references = self.find_references();
        let is_assigned = |phrase: &Phrase, token: &Token| match self.verb {
            Verb::Set | Verb::Edit => phrase.preposition == "to",
            Verb::Type => phrase.preposition.is_empty() && token.kind == TokenKind::Quoted,
            Verb::Create | Verb::Submit | Verb::Other => {
                phrase.follows(WordClass::NamingPreposition) || token.kind == TokenKind::Quoted
            }
            _ => false,
        };
        let phrases = self.phrases.iter().filter(|it| !it.is_negated && !it.is_subordinate && !it.is_inherited);
        let indexes = phrases.flat_map(|it| it.range.clone().filter(|index| is_assigned(it, &self.tokens[*index])));
        let unreferenced = indexes.filter(|index| references.iter().all(|it| !it.range.contains(index)));
        unreferenced.map(|index| &self.tokens[index]).filter(|token| token.is_verbatim()).collect()
    }

    /// The step's first condition or gesture. Dictated text has neither.
    pub fn find_qualifier(&self) -> Option<Qualifier> {
        let tokens = &self.tokens;
        let own_length = self.phrases.iter().find(|it| it.is_inherited).map_or(tokens.len(), |it| it.range.start);
        let dictation = tokens.iter().position(|token| token.is(WordClass::DictationPreposition));
        let end = dictation.unwrap_or(own_length);
        if let Some(index) = self.verb_index.filter(|index| tokens[*index].is(WordClass::Gesture)) {
            return Some(Qualifier::Gesture(index..index + 1));
        }
        let is_in = |class: WordClass, run: &Range<usize>| {
            let words = Vec::from_iter(tokens[run.clone()].iter().map(|token| token.normalized.as_str()));
            tokens[run.start].kind == TokenKind::Word && class.contains(&words.join(" "))
        };
        let starts_condition = |index: &usize| {
            let is_about_progress = tokens[*index..end].iter().any(|token| token.is(WordClass::ProgressWord));
            (index + 1..=end.min(index + 3)).any(|run_end| is_in(WordClass::Conditional, &(*index..run_end)))
                || tokens[*index].is(WordClass::TemporalConjunction) && index + 2 < end && !is_about_progress
        };
        (0..end).find(starts_condition).map(|start| Qualifier::Condition(start..end))
    }

    /// Whether the step only asks to check the page: "verify that the total is $5".
    pub fn is_check(&self) -> bool {
        let is_followed_by_clause = self.tokens.get(1).is_some_and(|token| token.is(WordClass::Complementizer));
        let has_copula = self.tokens.iter().any(|token| token.is_word("is") || token.is_word("are"));
        self.tokens[0].is(WordClass::CheckVerb) && (is_followed_by_clause || has_copula)
    }
}
