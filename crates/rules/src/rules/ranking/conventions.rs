//! Controls that execute a step by convention, although their labels do not match its words.

use pilothouse_core::Role;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::Term;
use pilothouse_text::{Token, WordClass};

use super::query::TargetQuery;
use crate::features::Feature;
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::scorer::MIN_SYNONYM_SCORE;

impl TargetQuery<'_, '_> {
    /// The first convention that applies. `words` are the tokens that describe the control, and `found_tokens` are
    /// those found in it or its context.
    pub fn find_convention(
        &self,
        control: &IndexedControl,
        words: &[usize],
        found_tokens: &[usize],
    ) -> Option<Feature> {
        let (ctx, clause, label) = (self.ctx, self.ctx.clause, &control.label);
        let (verb, step) = (clause.verb, &ctx.state.step);
        let content_tokens = Vec::from_iter(words.iter().copied().filter(|index| ctx.token(*index).is_content_word()));
        let nouns = || content_tokens.iter().map(|index| ctx.token(*index));
        let is_in_control = |word: &Token| contains_token(&control.row, word) || contains_token(label, word);
        let is_in_row = || nouns().all(is_in_control);
        let is_label_of = |terms: &[Term]| label.score_as_label(terms) > MIN_SYNONYM_SCORE;
        let is_bare_verb = !control.repeated && is_label_of(clause.verb_terms());

        let has_role = words.iter().filter_map(|it| ctx.token(*it).get_roles()).any(|it| control.has_any_role(it));
        let is_named_section = verb == Verb::Open
            && control.expanded == Some(false)
            && clause.tokens.iter().any(|it| it.is(WordClass::CollapsibleNoun));
        if content_tokens.is_empty() && !verb.is_command() && (has_role || is_named_section) {
            return Some(Feature::RoleNamed);
        }

        let is_choosing = matches!(verb, Verb::Open | Verb::Choose | Verb::Click | Verb::Buy)
            || ctx.has_verb_in(WordClass::AcquireVerb);
        let opens_row = is_choosing
            && (label.is(WordClass::OpenLabel) || control.verb() == Some(Verb::Choose) && !control.is_toggle())
            || verb == Verb::Buy && label.contains(WordClass::IncrementLabel);
        let completes_row = ctx.has_verb(&["complete", "finish"])
            && control.role == Role::Checkbox
            && !label.contains(WordClass::AllQuantifier);
        let removes_row = verb == Verb::Remove
            && control.repeated
            && label.is(WordClass::CloseLabel)
            && label.normalized.chars().count() == 1;
        let names_row = !content_tokens.is_empty() || opens_row && (control.repeated || self.is_ranking);
        if (opens_row || completes_row || removes_row) && !control.context.is_empty() && names_row && is_in_row() {
            return Some(Feature::RowDefault);
        }

        let object = || {
            clause.collect_terms(clause.phrases.iter().take(1).flat_map(|it| ctx.filter_unconsumed(it.range.clone())))
        };
        if ctx.has_verb_in(WordClass::LightVerb) && is_label_of(&object()) && (!control.repeated || is_in_row()) {
            return Some(Feature::LabelIsObject);
        }

        // "Invite member", for "add a member"
        let is_same_operation =
            matches!(verb, Verb::Create | Verb::Remove) && control.verb() == Some(verb) && !control.repeated;
        if is_same_operation && label.terms.len() <= 3 && nouns().next().is_some_and(|noun| contains_token(label, noun))
        {
            return Some(Feature::LabelIsObject);
        }

        let is_in_menu = ctx.is_new(control) && ctx.last_clicked().is_some_and(|it| it.popup || it.expanded.is_some());
        let is_filter_value = verb == Verb::Arrange
            && label.is(WordClass::OnState)
            && nouns().any(|it| !it.is_entity_noun() && contains_token(&control.group, it));
        if is_in_menu && super::is_labeled_with_value(ctx, control) || is_filter_value {
            return Some(Feature::LabelIsValue);
        }

        // A single "Delete" may apply to something else, unless the step has reached or named the page's record.
        let is_reached = verb != Verb::Remove
            || !step.navigation_tokens.is_empty()
            || self.has_named_record
            || ctx.page.observation.modal.is_some();
        let is_on_page = |index: &usize| {
            let token = ctx.token(*index);
            let was_opened = token.is_entity_noun()
                && (!ctx.input.history.is_empty() || clause.tokens.iter().any(|it| it.is_word("this")))
                && !((control.is_site_wide() || verb == Verb::Create) && ctx.page.is_link_heavy());
            found_tokens.contains(index)
                || was_opened
                || self.references.iter().any(|it| it.range.contains(index) && !it.name.is_empty())
                || !control.repeated && contains_token(ctx.page.body_text(), token)
        };
        let is_submit =
            ctx.has_verb(&["submit", "finish"]) && control.submits && !label.contains(WordClass::CancelLabel);
        let is_command =
            verb.is_command() && (is_bare_verb && is_reached || self.is_ranking && ctx.names_verb(control));
        if (is_command || is_submit) && content_tokens.iter().all(is_on_page) {
            return Some(Feature::BareCommand);
        }

        let is_offer = verb == Verb::Buy
            && control.role == Role::Button
            && ctx.remaining_tokens().map(|index| ctx.token(index)).filter(|it| it.is_verbatim()).all(is_in_control)
            && ctx.get_label_coverage(control) > MIN_SYNONYM_SCORE
            && label.terms.iter().any(Term::is_content_word);
        let continues = verb.is_command()
            && label.contains(WordClass::ContinueLabel)
            && !content_tokens.is_empty()
            && nouns().all(|it| contains_token(label, it));
        if is_offer && is_in_row() || continues {
            return Some(Feature::LabelInStep);
        }

        // A link to the step's category leads to the right "New" button.
        let links_to_category = |it: &IndexedControl| {
            it.role == Role::Link
                && !it.selected
                && ctx.is_untried(it)
                && nouns().any(|noun| contains_token(&it.label, noun))
        };
        let is_generic = match verb {
            // In an app, "New" on a page that was only explored creates that page's kind of record.
            Verb::Create if ctx.page.is_link_heavy() && step.exploration_count > 0 => false,
            Verb::Create => nouns().all(Token::is_entity_noun) && !ctx.page.controls.iter().any(links_to_category),
            _ => verb == Verb::Submit && !nouns().any(Token::is_verbatim),
        };
        (is_bare_verb && is_generic).then_some(Feature::GenericCommand)
    }
}
