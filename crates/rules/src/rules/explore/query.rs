//! `SearchQuery`: what a step has not found yet.

use std::ops::Range;

use pilothouse_text::WordClass;
use pilothouse_text::goal::{Phrase, Reference, ReferenceKind};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, FUNCTION_WORD_WEIGHT};

use crate::context::RuleContext;
use crate::grounding::{Matcher, contains_token, find_open_references};
use crate::page::IndexedControl;
use crate::rules::ranking;

pub struct SearchQuery<'t, 'a> {
    pub ctx: &'t RuleContext<'a>,
    pub references: Vec<Reference>,
    /// The references that this page is not about.
    pub pending: Vec<Reference>,
    /// The token ranges of the phrases that may name a link. An attribute and its owner are separate ranges.
    pub names: Vec<Range<usize>>,
    /// The tokens of `names` that no link on the way here has matched.
    pub words: Vec<usize>,
    /// The tokens of the attribute that the step sets.
    pub attribute: Vec<usize>,
    /// Whether this page lists records like the one that is pending.
    pub is_on_record_list: bool,
}

impl<'t, 'a> SearchQuery<'t, 'a> {
    pub fn new(ctx: &'t RuleContext<'a>) -> Self {
        let clause = ctx.clause;
        let references = find_open_references(ctx);
        let is_pending = |reference: &&Reference| {
            let matcher = Matcher::new(ctx, reference);
            !matcher.is_reached() && !matcher.is_page_subject()
        };
        let pending = Vec::from_iter(references.iter().filter(is_pending).cloned());
        let phrases = ctx.remaining_phrases().filter(|phrase| !phrase.is_negated && !describes_new(ctx, phrase));
        let split_phrase =
            |it: &Phrase| clause.split_attribute_and_owner(it).map_or(vec![it.range.clone()], |(a, b)| vec![a, b]);
        let names = Vec::from_iter(phrases.flat_map(split_phrase));
        let has_attribute = is_setting(ctx) && !clause.assigns_state();
        let object = ctx.remaining_phrases().next().filter(|it| has_attribute && it.preposition.is_empty());
        let is_in_record =
            |index: &usize| references.iter().any(|it| it.kind != ReferenceKind::Object && it.range.contains(index));
        let attribute = object.iter().flat_map(|phrase| phrase.range.clone()).filter(|it| !is_in_record(it));
        let attribute = Vec::from_iter(attribute.filter(|index| ctx.token(*index).is_content_word()));
        // A menu may contain an entry with the menu's own name.
        let is_in_menu = ctx.last_clicked().is_some_and(|it| it.popup);
        let has_pending_record = pending.iter().any(|it| it.kind == ReferenceKind::Record);
        let is_word = |index: &usize| {
            let is_reached =
                |it: &Reference| it.kind != ReferenceKind::Object && !pending.contains(it) && it.range.contains(index);
            (is_in_menu || !ctx.state.step.navigation_tokens.contains(index))
                && ctx.token(*index).weight() > FUNCTION_WORD_WEIGHT
                && !references.iter().any(is_reached)
                // A record's status is reached through the record, and not through a "Statuses" link.
                && !(has_pending_record && attribute.contains(index))
        };
        let words = names.iter().flat_map(|name| ctx.filter_unconsumed(name.clone())).filter(is_word).collect();
        let mut query = Self { ctx, references, pending, names, words, attribute, is_on_record_list: false };
        query.is_on_record_list = query.detect_record_list();
        query
    }

    /// The reference to find next: the container, and then the record in it.
    pub fn get_next_reference(&self) -> Option<&Reference> {
        self.pending
            .iter()
            .min_by_key(|reference| (reference.kind != ReferenceKind::Container, reference.name.is_empty()))
    }

    /// Whether the reference to find next has a category, which names the list that contains it.
    pub fn has_category(&self) -> bool {
        let category = self.get_next_reference().and_then(|reference| reference.category);
        category.is_some_and(|index| self.ctx.token(index).is_entity_noun())
    }

    pub fn has_pending(&self, kind: ReferenceKind) -> bool {
        self.pending.iter().any(|reference| reference.kind == kind && !reference.name.is_empty())
    }

    /// Whether the step changes or commands a named entity that has not been found.
    pub fn is_record_pending(&self) -> bool {
        self.has_pending(ReferenceKind::Record)
            || self.has_pending(ReferenceKind::Container)
            || self.has_pending(ReferenceKind::Object) && (self.ctx.clause.verb.is_command() || self.switches_record())
    }

    /// Whether the step enables or disables a record, such as "the Backup plugin", and not a setting.
    pub fn switches_record(&self) -> bool {
        let category = self.get_next_reference().and_then(|reference| reference.category).map(|it| self.ctx.token(it));
        matches!(self.ctx.clause.verb, Verb::Enable | Verb::Disable)
            && category.is_some_and(|noun| noun.is_entity_noun() && !noun.is_plural())
    }

    /// Whether the step needs a list that this page is not: that of its record, or of the kind of record that it creates.
    pub fn needs_other_page(&self) -> bool {
        let (ctx, title) = (self.ctx, self.ctx.page.get_title());
        let is_missing =
            |index: &usize| ctx.token(*index).is_entity_noun() && !contains_token(&title, ctx.token(*index));
        self.is_record_pending() && !self.is_on_record_list
            || ctx.clause.verb == Verb::Create && self.references.is_empty() && self.words.iter().any(is_missing)
    }

    /// The record whose name is in the control's row. It need not be pending, because its row may be on its own page.
    pub fn find_record_in_row(&self, control: &IndexedControl) -> Option<&Reference> {
        let mut records =
            self.references.iter().filter(|it| it.kind != ReferenceKind::Container && !control.context.is_empty());
        let record = records.clone().rfind(|it| !it.name.is_empty()).or_else(|| records.next())?;
        Matcher::new(self.ctx, record).matches_row(control).then_some(record)
    }

    /// The `words` that `text` contains.
    pub fn find_words_in(&self, text: &AnalyzedText) -> Vec<usize> {
        self.words.iter().copied().filter(|index| contains_token(text, self.ctx.token(*index))).collect()
    }

    fn detect_record_list(&self) -> bool {
        let (ctx, page) = (self.ctx, self.ctx.page);
        let Some(reference) = self.get_next_reference() else { return false };
        let category_phrase = if reference.category.is_none() && reference.kind == ReferenceKind::Record {
            ctx.clause.phrases.first()
        } else {
            None
        };
        let nouns =
            category_phrase.iter().flat_map(|it| it.range.clone()).filter(|index| ctx.token(*index).is_entity_noun());
        let is_listed = reference.category.into_iter().chain(nouns).any(|index| {
            let is_in_path =
                || page.path_segments().last().is_some_and(|it| contains_token(&it.text, ctx.token(index)));
            ctx.state.step.navigation_tokens.contains(&index) && ctx.state.step.guess_depth == 0
                || contains_token(&page.get_title(), ctx.token(index))
                || is_in_path()
        });
        let offers_command = |control: &&IndexedControl| control.repeated && ctx.names_verb(control);
        is_listed
            || page.clickable().filter(offers_command).count() > 1
            || reference.category.is_none() && ctx.state.step.guess_depth > 0
    }
}

/// Whether the step changes a setting or an attribute.
pub fn is_setting(ctx: &RuleContext) -> bool {
    matches!(ctx.clause.verb, Verb::Set | Verb::Enable | Verb::Disable | Verb::Edit) || ctx.clause.assigns_state()
}

/// Whether `phrase` is a value or describes an entity that does not exist yet, so that no link has its words.
fn describes_new(ctx: &RuleContext, phrase: &Phrase) -> bool {
    let is_reference = || ctx.clause.find_references().iter().any(|it| phrase.range.contains(&it.range.start));
    match ctx.clause.verb {
        Verb::Create if phrase.preposition == "to" => {
            !ctx.token(phrase.range.start).is(WordClass::DefiniteDeterminer) && !is_reference()
        }
        Verb::Create => {
            !phrase.preposition.is_empty() && !phrase.follows(WordClass::LocationPreposition) && !is_reference()
        }
        Verb::Check if phrase.preposition == "as" => true,
        Verb::Search if phrase.preposition == "for" && ctx.clause.phrases.len() > 1 => true,
        verb => {
            phrase.follows(WordClass::DictationPreposition)
                || phrase.preposition == "to"
                    && (matches!(verb, Verb::Edit | Verb::Set)
                        || verb.is_command() && ranking::follows_name(ctx, phrase))
        }
    }
}
