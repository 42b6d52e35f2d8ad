//! Decides whether a form is the one for the step's command. Many forms have a "Name" field, but only one adds a
//! milestone.

use pilothouse_core::Role;
use pilothouse_text::goal::{Phrase, ReferenceKind};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::FUNCTION_WORD_WEIGHT;
use pilothouse_text::{Token, WordClass};

use crate::context::RuleContext;
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::scorer::MIN_FOUND_SCORE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FormMatch {
    Matches,
    Unknown,
    Mismatch,
}

pub fn match_form(ctx: &RuleContext, field: &IndexedControl) -> FormMatch {
    let form = Form { ctx, field };
    let is_other = form.is_list_filter()
        || form.creates_another_entity()
        || form.is_titled_for_other_category()
        || form.is_behind_opened_dialog()
        || form.is_other_account_form();
    match ctx.clause.verb {
        _ if is_other => FormMatch::Mismatch,
        _ if form.was_opened() => FormMatch::Matches,
        Verb::Create | Verb::Other => form.match_by_labels(),
        Verb::Edit if form.lacks_named_field() => FormMatch::Unknown,
        _ => FormMatch::Matches,
    }
}

/// The form that contains `field`.
struct Form<'t, 'a> {
    ctx: &'t RuleContext<'a>,
    field: &'t IndexedControl<'t>,
}

impl<'a> Form<'_, 'a> {
    fn controls(&self) -> impl Iterator<Item = &'a IndexedControl<'a>> + Clone {
        let (form, field_index) = (self.field.form, self.field.index);
        self.ctx
            .page
            .enabled()
            .filter(move |it| it.form == form && (form.is_some() || it.index.abs_diff(field_index) < 8))
    }

    fn buttons(&self) -> impl Iterator<Item = &'a IndexedControl<'a>> + Clone {
        self.controls().filter(|control| control.role == Role::Button)
    }

    /// Whether this step's click opened the form.
    fn was_opened(&self) -> bool {
        let step = &self.ctx.state.step;
        (step.done || step.is_editing) && !step.has_navigated_away
    }

    /// Whether the field only searches, sorts or filters, while the step needs another kind of field.
    fn is_list_filter(&self) -> bool {
        let (verb, field) = (self.ctx.clause.verb, self.field);
        let is_sort = verb == Verb::Arrange && self.ctx.has_verb_in(WordClass::SortVerb);
        let is_mutation = verb.is_command() && !matches!(verb, Verb::Search | Verb::Buy);
        let is_filter = !field.accepts_text()
            && field.label.contains(WordClass::SearchField)
            && !self.ctx.clause.tokens.iter().any(|it| it.is(WordClass::SearchField));
        let changes_record = is_mutation && self.ctx.page.is_link_heavy()
            || self.ctx.clause.find_references().iter().any(|it| {
                it.kind == ReferenceKind::Record
                    && !it.name.is_empty()
                    && !it.name.iter().all(|index| contains_token(&field.label, self.ctx.token(*index)))
            });
        is_sort && field.accepts_text()
            || changes_record
                && !self.ctx.has_verb_in(WordClass::LightVerb)
                && self.ctx.clause.verb_token().is_some_and(|it| it.as_verb().is_some())
                && self.ctx.page.is_search_form(field.form)
            || changes_record && field.is_search_box()
            || is_mutation && (field.is_search_box() || field.label.contains(WordClass::SortVerb) || is_filter)
    }

    /// Whether the step changes an existing entity, while the form creates a new one or filters a list.
    fn creates_another_entity(&self) -> bool {
        let (clause, step) = (self.ctx.clause, &self.ctx.state.step);
        let submits: Vec<&IndexedControl> = self.buttons().filter(|it| it.submits).collect();
        let is_create_button = |it: &&IndexedControl| it.verb() == Some(Verb::Create);
        let is_edit = self.ctx.has_verb(&["rename"])
            || clause.phrases.iter().any(|it| clause.split_attribute_and_owner(it).is_some());
        let is_create_or_search = |it: &&IndexedControl| {
            is_create_button(it) && !self.field.filled || it.label.contains(WordClass::SearchField)
        };
        // A "Create ticket" form does not match "resolve the ticket".
        let inherited_tokens = clause.phrases.iter().filter(|it| it.is_inherited).flat_map(|it| it.range.clone());
        let entity_terms =
            clause.collect_terms(inherited_tokens.filter(|index| clause.tokens[*index].is_entity_noun()));
        is_edit && !self.was_opened() && !step.filled && !submits.is_empty() && submits.iter().all(is_create_or_search)
            || clause.verb == Verb::Other
                && submits
                    .iter()
                    .any(|it| is_create_button(it) && it.label.get_coverage(&entity_terms) >= MIN_FOUND_SCORE)
    }

    /// Whether the step adds a tag, and the page's title is "Add New Post".
    fn is_titled_for_other_category(&self) -> bool {
        let (ctx, page) = (self.ctx, self.ctx.page);
        let object = ctx.clause.phrases.iter().take(1).flat_map(|phrase| &ctx.clause.tokens[phrase.range.clone()]);
        let Some(noun) = object.rev().find(|token| ctx.clause.verb == Verb::Create && token.is_entity_noun()) else {
            return false;
        };
        let title = page.get_title();
        let mut words = title.normalized.split(' ').skip_while(|word| !["add", "new", "create"].contains(word));
        let subject = words.find(|word| !["add", "new", "create", "a", "an"].contains(word));
        ctx.is_in_app()
            && !self.field.is_in_dialog()
            && subject.is_some_and(|word| WordClass::EntityNoun.contains(word))
            && !contains_token(&title, noun)
            && !contains_token(&self.field.label, noun)
    }

    fn is_behind_opened_dialog(&self) -> bool {
        let is_behind = self.field.covered_by.is_some() && !self.field.is_in_dialog();
        is_behind && self.ctx.state.step.done && self.ctx.page.observation.modal.is_some()
    }

    /// Whether another password form matches the verb, as when a page has both sign-in and sign-up forms.
    fn is_other_account_form(&self) -> bool {
        let (clause, page) = (self.ctx.clause, self.ctx.page);
        let matches_verb =
            |control: &IndexedControl| control.submits && control.label.score_as_label(clause.verb_terms()) > 0.8;
        let is_in_other_password_form = |control: &IndexedControl| {
            control.form != self.field.form && page.enabled().any(|it| it.form == control.form && it.is_password())
        };
        clause.verb.is_command()
            && self.controls().any(|it| it.is_password())
            && !self.controls().any(matches_verb)
            && page.clickable().any(|it| matches_verb(it) && is_in_other_password_form(it))
    }

    /// Whether the step's object has a word that the blank field lacks: "the site title" is not an empty "Title".
    fn lacks_named_field(&self) -> bool {
        let (ctx, field) = (self.ctx, self.field);
        let is_missing = |index: usize| {
            let token = ctx.token(index);
            let is_present =
                [&field.label, &field.hint_text, &field.group].iter().any(|it| it.get_coverage(token.terms()) >= 0.5);
            token.weight() > FUNCTION_WORD_WEIGHT
                && token.get_roles().is_none()
                && !is_present
                && !ctx.state.step.navigation_tokens.contains(&index)
        };
        let is_blank = self.controls().all(|it| !(it.accepts_text() && it.filled));
        let mut object = ctx.clause.phrases.iter().take(1).flat_map(|it| it.range.clone());
        ctx.page.is_link_heavy() && field.accepts_text() && is_blank && object.any(is_missing)
    }

    fn match_by_labels(&self) -> FormMatch {
        let (ctx, clause) = (self.ctx, self.ctx.clause);
        let starts_with_noun = |it: &&Phrase| {
            ctx.token(it.range.start).is_determiner()
                || clause.verb == Verb::Create && ctx.token(it.range.start).is_entity_noun()
        };
        let object = clause.phrases.first().filter(|it| it.preposition.is_empty()).filter(starts_with_noun);
        let words = object.iter().flat_map(|it| it.range.clone()).map(|index| ctx.token(index));
        let mut nouns = words
            .filter(|it| {
                (it.is_content_word() || it.is(WordClass::GenericNoun) && !it.is_word("new")) && !it.is_verbatim()
            })
            .peekable();
        // A ticket's form has a Milestone field, but does not add a milestone.
        let page = ctx.page;
        let title = page.get_title();
        let is_caption = |it: &&IndexedControl| {
            clause.verb != Verb::Create || it.role == Role::Button && !it.popup || it.accepts_text()
        };
        let texts =
            self.controls().filter(is_caption).flat_map(|it| [&it.label, &it.hint_text, &it.group]).chain([&title]);
        let is_linked = |noun: &Token| {
            page.explorable()
                .any(|it| it.leaves_page() && !it.selected && ctx.is_untried(it) && contains_token(&it.label, noun))
        };
        let has_other_page = clause.verb == Verb::Create && nouns.clone().any(is_linked);
        // A form that writes a comment does not match "approve the comment".
        let targets_existing_entity = clause.verb == Verb::Other
            && object.is_some_and(|it| ctx.token(it.range.start).is(WordClass::DefiniteDeterminer))
            && self.field.accepts_text()
            && ctx.page.is_link_heavy();
        let is_named = nouns.peek().is_none()
            || !targets_existing_entity
                && nouns.any(|noun| texts.clone().any(|text| text.get_coverage(noun.terms()) >= MIN_FOUND_SCORE));
        let contains_verb = |it: &IndexedControl| it.label.score_as_label(clause.verb_terms()) > 0.7;
        let names_verb = self.buttons().any(contains_verb) && !has_other_page;
        if is_named || names_verb || targets_existing_entity && contains_verb(self.field) {
            FormMatch::Matches
        } else if has_other_page
            || clause.verb == Verb::Create
                && self.buttons().any(|it| it.label.contains(WordClass::SaveLabel))
                && ctx.page.first_heading.is_some()
        {
            FormMatch::Mismatch
        } else {
            FormMatch::Unknown
        }
    }
}
