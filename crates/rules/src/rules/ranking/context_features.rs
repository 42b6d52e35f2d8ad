//! The features that make a control with a matching label more or less likely to be the step's target.

use pilothouse_core::Role;
use pilothouse_text::WordClass;
use pilothouse_text::goal::ReferenceKind;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::get_stem;
use pilothouse_text::similarity::{AnalyzedText, Term, get_best_similarity};

use super::query::{PhraseRole, TargetQuery};
use crate::features::{Feature, Features};
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::rules::list_selection;
use crate::scorer::{MIN_FOUND_SCORE, MIN_LABEL_SCORE, MatchScore, is_sibling};

/// The number of controls after a clickable row that may be its own buttons.
const MAX_INNER_CONTROL_COUNT: usize = 8;

impl TargetQuery<'_, '_> {
    /// Whether the step rules the control out, whatever its score.
    pub fn is_excluded(&self, control: &IndexedControl, match_score: &MatchScore, has_object: bool) -> bool {
        let (ctx, clause) = (self.ctx, self.ctx.clause);
        let is_negated = clause.phrases.iter().filter(|phrase| phrase.is_negated).any(|phrase| {
            let mut words = phrase.range.clone().map(|it| ctx.token(it)).filter(|it| it.is_content_word()).peekable();
            words.peek().is_some()
                && words.all(|it| contains_token(&control.row, it) || contains_token(&control.label, it))
        });
        // "Approved comments" approves nothing.
        let is_participle = |word: &str| {
            clause
                .verb_token()
                .is_some_and(|it| word.ends_with("ed") && word != it.normalized && get_stem(word) == it.stem)
        };
        let is_list_link = self.verb.is_some()
            && matches!(control.role, Role::Link | Role::Tab)
            && control.verb().is_none()
            && control.label.normalized.split(' ').any(is_participle);
        let is_visited = self.verb.is_none()
            && !match_score.label_tokens.is_empty()
            && match_score.label_tokens.iter().all(|index| ctx.state.step.navigation_tokens.contains(index))
            && !ctx.is_untried(control);
        let mut checkboxes = ctx.page.controls.iter().filter(|it| it.role == Role::Checkbox && it.form == control.form);
        let has_no_selected_row = self.verb.is_some()
            && has_object
            && control.label.contains(WordClass::BulkLabel)
            && checkboxes.clone().next().is_some()
            && !checkboxes.any(|it| it.is_on());
        // "Create…" is not "Create Issue".
        let is_in_control =
            |index: &usize| [&control.label, &control.row].iter().any(|it| contains_token(it, ctx.token(*index)));
        let is_partial_name = clause.verb == Verb::Click
            && self.references.iter().filter(|it| it.kind == ReferenceKind::Object).any(|object| {
                let names = object.name.iter().filter(|index| ctx.token(**index).is_verbatim());
                names.clone().any(|it| match_score.label_tokens.contains(it))
                    && !names.clone().all(|it| is_in_control(it) || ctx.state.step.navigation_tokens.contains(it))
            });
        // "Models" does not open "the sorter model", even on that model's page.
        let is_category_link = clause.verb == Verb::Open
            && self.references.iter().any(|it| {
                let is_singular = it.category.is_some_and(|noun| {
                    match_score.label_tokens.contains(&noun) && !ctx.token(noun).normalized.ends_with('s')
                });
                it.kind == ReferenceKind::Object
                    && is_singular
                    && control.label.normalized.ends_with('s')
                    && !it.name.is_empty()
                    && !it.name.iter().any(|index| contains_token(&control.label, ctx.token(*index)))
            });
        // "Close ticket" has a word of "set the title of the ticket to Jam", but sets nothing. Neither does "Edit".
        let value =
            ctx.remaining_phrases().find(|it| matches!(clause.verb, Verb::Set | Verb::Edit) && it.preposition == "to");
        let lacks_value = value.is_some_and(|it| {
            !it.range
                .clone()
                .any(|index| ctx.token(index).is_content_word() && match_score.label_tokens.contains(&index))
        });
        let is_other_command = clause.verb.sets_value()
            && control.role == Role::Button
            && matches!(control.verb(), Some(Verb::Other | Verb::Remove | Verb::Clear | Verb::Create))
            && control.label.terms.first().is_some_and(|it| get_best_similarity(&clause.terms, it) < MIN_FOUND_SCORE);
        is_negated
            || lacks_value
            || is_other_command
            || is_category_link
            || is_list_link
            || is_visited
            || has_no_selected_row
            || is_partial_name
            || !list_selection::is_within_limit(ctx, control)
    }

    /// Whether the label has a different object than the step: "Delete photo" for "my account", "as CSV" for "as PDF".
    fn has_other_object(&self, control: &IndexedControl) -> bool {
        let (ctx, clause, label) = (self.ctx, self.ctx.clause, &control.label);
        let is_unrequested =
            |term: &Term| term.is_content_word() && get_best_similarity(&clause.terms, term) < MIN_LABEL_SCORE;
        let differs_after_preposition =
            ctx.remaining_phrases().filter(|it| ["as", "by", "with"].contains(&&*it.preposition)).any(|phrase| {
                let rest = label.normalized.split_once(&format!(" {} ", phrase.preposition));
                rest.is_some_and(|(_, rest)| AnalyzedText::new(rest).terms.iter().all(is_unrequested))
            });
        let object =
            self.phrase_tokens.iter().find(|(role, _)| *role == PhraseRole::Object).map_or(&[][..], |it| &it.1);
        let is_present =
            |index: &usize| contains_token(label, ctx.token(*index)) || contains_token(&control.row, ctx.token(*index));
        let words = object.iter().copied().filter(|index| ctx.token(*index).is_content_word());
        let nouns = Vec::from_iter(words.clone().filter(|index| !ctx.token(*index).is_verbatim()));
        let has_other_modifier = !nouns.iter().all(is_present)
            && (control.is_toggle() || !clause.verb.is_command() && label.terms.len() == nouns.len())
            && is_sibling(label, &clause.collect_terms(nouns.iter().copied()));
        let has_category = clause.verb == Verb::Create
            || self.references.iter().any(|it| it.category.is_some())
            || nouns.iter().any(|it| ctx.token(*it).is_entity_noun());
        let is_other_noun = |word: &str| {
            let is_entity = WordClass::EntityNoun.contains(word) || clause.verb == Verb::Create && word == "page";
            let is_noun = !WordClass::CommandModifier.contains(word)
                && !WordClass::GenericNoun.contains(word)
                && !control.repeated;
            (if is_entity { has_category } else { is_noun }) && is_unrequested(&Term::new(word))
        };
        let is_determiner = |word: &&str| {
            WordClass::Article.contains(word) || WordClass::DefiniteDeterminer.contains(word) || *word == "new"
        };
        let mut label_words = label.normalized.split(' ');
        let starts_with_verb = label_words.next().is_some_and(|verb| !is_unrequested(&Term::new(verb)));
        let rest = Vec::from_iter(label_words.filter(|word| !is_determiner(word)));
        // A row that shows the record may also have a button for something else in it.
        let names_object =
            words.clone().any(|it| contains_token(label, ctx.token(it)) || control.repeated && is_present(&it));
        let has_other_noun =
            matches!(clause.verb, Verb::Create | Verb::Edit | Verb::Remove | Verb::Clear | Verb::Other)
                && !nouns.is_empty()
                && starts_with_verb
                && !names_object
                && (1..=2).contains(&rest.len())
                && !WordClass::Preposition.contains(rest[0])
                && rest.last().is_some_and(|noun| is_other_noun(noun));
        differs_after_preposition || has_other_modifier || has_other_noun
    }

    /// Adds to `features` those that depend on the control's context. `words` are the tokens that describe it.
    pub fn add_context_features(
        &self,
        features: Features,
        control: &IndexedControl,
        match_score: &MatchScore,
        words: &[usize],
    ) -> Features {
        let (ctx, clause, label) = (self.ctx, self.ctx.clause, &control.label);
        let has_object = words.iter().any(|index| ctx.token(*index).is_content_word());
        // "Change password" does not change a group, even on that group's page.
        let names_object =
            match_score.label_tokens.iter().any(|it| Some(*it) != self.verb && ctx.token(*it).is_content_word());
        let is_lone_link = !control.repeated && control.leaves_page() && !control.is_icon();
        // The site's "Add New" does not add a tag if the page has "Add New Tag".
        let names_verb_and_object = |other: &IndexedControl| {
            let mut nouns = words.iter().map(|index| ctx.token(*index)).filter(|word| word.is_entity_noun());
            ctx.names_verb(other) && nouns.any(|noun| contains_token(&other.label, noun))
        };
        let is_other_link = self.verb.is_some()
            && has_object
            && !names_object
            && (is_lone_link && ctx.get_label_coverage(control) < MIN_FOUND_SCORE
                || control.is_site_wide() && ctx.page.clickable().any(names_verb_and_object));
        // "Show the completed tasks" does not request "Clear completed".
        let is_unrequested =
            label.terms.first().is_some_and(|it| get_best_similarity(&clause.terms, it) < MIN_FOUND_SCORE);
        let is_unrequested_command = is_unrequested && control.verb().is_some_and(Verb::is_command);
        let is_destructive = matches!(control.verb(), Some(Verb::Remove | Verb::Clear))
            || clause.verb == Verb::Open && control.role == Role::Button;
        let requests_all = clause
            .tokens
            .iter()
            .any(|it| WordClass::AllQuantifier.contains(&it.normalized) || it.is(WordClass::ConsentWord));
        // The name of a clickable row includes the labels of its buttons.
        let mut following = ctx.page.controls[control.index..].iter().take(MAX_INNER_CONTROL_COUNT);
        let contains_button =
            self.verb.is_some() && following.any(|inner| control.encloses(inner) && ctx.names_verb(inner));
        // While a row's menu is open, a "Delete" outside it belongs to something else.
        let has_opened_row =
            ctx.last_clicked().is_some_and(|it| it.repeated) && !ctx.state.step.navigation_tokens.is_empty();
        let is_outside_menu = has_opened_row
            && !ctx.is_new(control)
            && ctx.page.controls.iter().any(|it| ctx.is_new(it) && ctx.names_verb(it));
        // A dialog's title may repeat the label of its button.
        let is_title_of_button = control.role == Role::Clickable
            && ctx.page.clickable().any(|it| it.role == Role::Button && it.name == control.name);
        let names_role =
            clause.tokens.iter().filter_map(|token| token.get_roles()).any(|roles| control.has_any_role(roles));
        let names_row =
            || words.iter().any(|it| ctx.token(*it).is_content_word() && contains_token(&control.row, ctx.token(*it)));
        let has_exact_name = words.iter().any(|index| ctx.token(*index).text == control.name);
        let is_exact_phrase = label.normalized.contains(' ')
            && ctx.remaining_phrases().take(1).any(|object| {
                let words =
                    object.range.clone().map(|index| ctx.token(index)).skip_while(|token| token.is_determiner());
                Vec::from_iter(words.map(|token| token.normalized.as_str())).join(" ") == label.normalized
            });
        let is_in_form =
            ctx.state.dirty_form.as_ref().is_some_and(|it| it.form == control.form && !control.leaves_page());
        features
            .with(Feature::OtherObject, is_other_link || self.has_other_object(control))
            .with(Feature::OtherCommand, is_unrequested_command && is_destructive)
            .with(
                Feature::CommandOnOpen,
                clause.verb == Verb::Open && (is_unrequested_command || control.role == Role::Checkbox),
            )
            .with(Feature::Antonym, label.is_antonym_of(&clause.terms))
            .with(
                Feature::AppliesToAll,
                label.contains(WordClass::AllQuantifier) && has_object && !requests_all && self.verb.is_some(),
            )
            .with(
                Feature::WrongElement,
                contains_button || is_outside_menu || is_title_of_button || control.is_field() && !names_role,
            )
            .with(Feature::Occluded, control.covered_by.is_some())
            .with(Feature::ExactName, f32::from(has_exact_name) + f32::from(ctx.has_verbatim_name_in_row(control)))
            .with(Feature::ExactPhrase, is_exact_phrase)
            .with(Feature::InFilledForm, is_in_form)
            .with(Feature::Subpath, ctx.page.links_to_subpath(control))
            .with(Feature::UnnamedTab, control.role == Role::Tab && !names_role)
            .with(Feature::SiteWide, control.is_site_wide())
            .with(Feature::UnnamedRow, control.repeated && has_object && !control.context.is_empty() && !names_row())
    }
}
