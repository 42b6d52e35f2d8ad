//! Classifies a step's phrases by their role in choosing a control, and scores a control against them.

use std::ops::Range;

use pilothouse_text::WordClass;
use pilothouse_text::goal::{Phrase, Reference, ReferenceKind};
use pilothouse_text::lexicon::Verb;

use super::{ClickCandidate, follows_name, is_new_name, is_value};
use crate::context::RuleContext;
use crate::features::{Feature, Features, STOP_LOGIT};
use crate::grounding::{contains_token, find_missing, find_open_references};
use crate::page::IndexedControl;
use crate::rules::list_selection;
use crate::scorer::{MIN_SYNONYM_SCORE, MatchScore};

/// The weights of a phrase that need not be found, if it is and if it is not. A required phrase has weight 1.
const FOUND_DETAIL_WEIGHT: f32 = 0.5;
const MISSING_DETAIL_WEIGHT: f32 = 0.25;

/// The role of a phrase in choosing a control.
#[derive(Clone, Copy, PartialEq)]
pub enum PhraseRole {
    /// It names the target, and must be found.
    Object,
    /// It must be found if the control is repeated.
    Row,
    /// It may describe the control or its location.
    Detail,
    /// It is a value for a later action, and counts only if the control contains it.
    Deferred,
}

/// The step's token indexes, grouped by phrase.
pub struct TargetQuery<'t, 'a> {
    pub ctx: &'t RuleContext<'a>,
    /// The index of the verb, if the control's label must contain it.
    pub verb: Option<usize>,
    pub phrase_tokens: Vec<(PhraseRole, Vec<usize>)>,
    pub references: Vec<Reference>,
    /// Whether the step names its record, so that grounding identifies the page of a bare command.
    pub has_named_record: bool,
    pub is_ranking: bool,
}

impl<'t, 'a> TargetQuery<'t, 'a> {
    pub fn new(ctx: &'t RuleContext<'a>) -> Self {
        let mut excluded_tokens = list_selection::get_selector_tokens(ctx);
        excluded_tokens.extend(list_selection::find_unmatched_tokens(ctx));
        let references = find_open_references(ctx);
        // A category that no control has is that of every row, as in "the Backup plugin".
        let is_in_control = |index: &usize| {
            let has_noun = |it: &IndexedControl| {
                !it.is_site_wide() && it.verb() != Some(Verb::Create) && contains_token(&it.label, ctx.token(*index))
                    || it.repeated && contains_token(&it.row, ctx.token(*index))
            };
            ctx.page.controls.iter().any(has_noun)
        };
        let categories = references.iter().filter(|it| !it.name.is_empty()).filter_map(|it| it.category);
        excluded_tokens.extend(categories.filter(|it| ctx.token(*it).is_content_word() && !is_in_control(it)));
        // In "add bob to the Editors group", only the group exists on the page.
        let is_bare_name = |phrase: &Phrase| phrase.range.clone().all(|index| is_new_name(ctx, index));
        let adds_to_group = ctx.remaining_phrases().next().is_some_and(is_bare_name);
        // In "the article about glaciers", the second phrase names the target.
        let mut phrases = ctx.remaining_phrases().filter(|phrase| !phrase.is_negated);
        let is_category = |phrase: &Phrase| {
            phrase.range.clone().all(|index| ctx.token(index).is_entity_noun() || !ctx.token(index).is_content_word())
        };
        let is_generic_object = !ctx.clause.verb.is_command() && phrases.next().is_some_and(is_category);
        let object = usize::from(
            is_generic_object
                && phrases.next().is_some_and(|phrase| {
                    phrase.preposition == "about"
                        || phrase.follows(WordClass::NamingPreposition)
                        || phrase.preposition == "from"
                        || phrase.preposition == "by"
                }),
        );
        let role = |(phrase_index, phrase): (usize, &Phrase)| {
            let is_word = |index: &usize| !excluded_tokens.contains(index) && !is_new_name(ctx, *index);
            let words: Vec<usize> = ctx.filter_unconsumed(phrase.range.clone()).filter(is_word).collect();
            let name_tokens =
                words.iter().copied().filter(|index| words.len() == 1 || !ctx.token(*index).is_entity_noun());
            let terms = ctx.clause.collect_terms(name_tokens);
            let is_in_row =
                || ctx.page.controls.iter().any(|control| control.repeated && control.row.get_coverage(&terms) > 0.8);
            let is_verbatim = words.iter().any(|index| ctx.token(*index).is_verbatim());
            let is_value = is_value(ctx, phrase);
            let role = if phrase_index < object {
                PhraseRole::Deferred
            } else if phrase_index == object && !is_value || adds_to_group && phrase.preposition == "to" && is_verbatim
            {
                PhraseRole::Object
            } else if phrase.is_list_item {
                PhraseRole::Deferred
            } else if is_value {
                if !follows_name(ctx, phrase) && is_in_row() { PhraseRole::Row } else { PhraseRole::Deferred }
            } else if ctx.clause.verb == Verb::Remove && !ctx.token(phrase.range.start).is_determiner() {
                PhraseRole::Object
            } else if is_verbatim || phrase.is_inherited || is_in_row() {
                PhraseRole::Row
            } else {
                PhraseRole::Detail
            };
            (role, words)
        };
        let phrase_tokens = ctx.remaining_phrases().filter(|phrase| !phrase.is_negated).enumerate().map(role).collect();
        // If the page has buttons such as "Deactivate", enabling or disabling is a command.
        let has_buttons = matches!(ctx.clause.verb, Verb::Enable | Verb::Disable)
            && ctx
                .page
                .clickable()
                .any(|it| !it.is_toggle() && matches!(it.verb(), Some(Verb::Enable | Verb::Disable)));
        Self {
            ctx,
            verb: ctx.clause.verb_index.filter(|_| ctx.clause.verb.is_command() || has_buttons),
            phrase_tokens,
            has_named_record: references.iter().any(|it| it.kind != ReferenceKind::Container && !it.name.is_empty()),
            is_ranking: list_selection::is_ranking(ctx),
            references,
        }
    }

    /// The tokens to compare by embedding. Empty if one is verbatim, because a name or number has no paraphrase.
    pub fn get_embedding_tokens(&self) -> Vec<usize> {
        let object =
            self.phrase_tokens.first().filter(|(role, _)| *role == PhraseRole::Object).into_iter().flat_map(|it| &it.1);
        let words: Vec<usize> = self.verb.into_iter().chain(object.copied()).collect();
        if words.iter().any(|index| self.ctx.token(*index).is_verbatim()) { Vec::new() } else { words }
    }

    /// The weighted tokens that apply to the control, and whether its row matches only partly.
    fn weight_tokens(&self, control: &IndexedControl) -> (Vec<(usize, f32)>, bool) {
        let ctx = self.ctx;
        let (mut weighted, mut is_wrong_row) = (Vec::new(), false);
        for (role, words) in &self.phrase_tokens {
            let found_tokens =
                ctx.score_context(&words.iter().map(|index| (*index, 1.0)).collect::<Vec<_>>(), control).found_tokens;
            let words = self.remove_category_nouns(words, &found_tokens, *role);
            let mut content_tokens = words.iter().filter(|index| ctx.token(**index).is_content_word());
            let (matches_any, all) = (
                content_tokens.clone().any(|index| found_tokens.contains(index)),
                content_tokens.all(|index| found_tokens.contains(index)),
            );
            let weight = match role {
                PhraseRole::Object => 1.0,
                PhraseRole::Row if control.repeated => 1.0,
                _ if all => FOUND_DETAIL_WEIGHT,
                PhraseRole::Deferred => continue,
                PhraseRole::Row | PhraseRole::Detail => MISSING_DETAIL_WEIGHT,
            };
            // A command in a row needs the row to have its object: "Add to cart" beside a stove adds no kayak.
            let needs_name = *role == PhraseRole::Object
                && self.verb.is_some()
                && !control.context.is_empty()
                && words.iter().any(|it| ctx.token(*it).is_content_word() && !ctx.token(*it).is_entity_noun());
            is_wrong_row |= control.repeated && weight == 1.0 && (matches_any || needs_name) && !all;
            weighted.extend(words.into_iter().map(|index| (index, weight)));
        }
        (weighted, is_wrong_row)
    }

    /// Removes the category nouns that were not found, such as "user" in "the user bob" or "invoice" in "invoice 1042".
    fn remove_category_nouns(&self, words: &[usize], found_tokens: &[usize], role: PhraseRole) -> Vec<usize> {
        let token = |index: &usize| self.ctx.token(*index);
        let name = words.iter().rposition(|index| token(index).is_verbatim()).map(|start| &words[start..]);
        let is_title = |name: &[usize]| name.len() == 1 || words.len() > name.len() + 1;
        let ends_in_found_name =
            name.is_some_and(|name| is_title(name) && name.iter().all(|index| found_tokens.contains(index)));
        let has_more = role == PhraseRole::Row
            || self.phrase_tokens.iter().skip(1).any(|(role, _)| matches!(role, PhraseRole::Row | PhraseRole::Object))
            || words.iter().any(|index| token(index).is_content_word() && !token(index).is_entity_noun());
        // "In Settings, open users" names a list.
        let is_list = |index: &usize| role == PhraseRole::Object && self.verb.is_none() && token(index).is_plural();
        let has_location = self.references.iter().any(|it| it.kind == ReferenceKind::Container);
        let is_category = |index: &usize| {
            !token(index).is_verbatim()
                && !(has_location && is_list(index))
                && (ends_in_found_name || has_more && token(index).is_entity_noun())
        };
        words.iter().copied().filter(|index| found_tokens.contains(index) || !is_category(index)).collect()
    }

    /// Returns `None` if the control has nothing in common with the step, or is not grounded.
    pub fn score_candidate(&self, control: &'a IndexedControl<'a>, similarity: f32) -> Option<ClickCandidate<'a>> {
        let ctx = self.ctx;
        let (mut words, is_wrong_row) = self.weight_tokens(control);
        // The link "Sensors" opens "the Sensors flow".
        for reference in self.references.iter().filter(|it| ctx.clause.verb == Verb::Open && !it.name.is_empty()) {
            let is_in_label = |index: &usize| contains_token(&control.label, ctx.token(*index));
            if reference.name.iter().all(|it| is_in_label(it) && ctx.token(*it).is_verbatim()) {
                words.retain(|(index, _)| Some(*index) != reference.category || is_in_label(index));
            }
        }
        let with_verb = Vec::from_iter(self.verb.map(|index| (index, 1.0)).into_iter().chain(words.clone()));
        let match_score = ctx.score_control(&with_verb, control);
        let words = Vec::from_iter(words.into_iter().map(|(index, _)| index));
        let has_verb = self.verb.is_none_or(|verb| match_score.label_tokens.contains(&verb));
        let by_label = (has_verb && match_score.score > 0.0)
            .then(|| Features::from(Feature::Click).with(Feature::LabelMatch, match_score.score));
        let by_convention = self.find_convention(control, &words, &match_score.found_tokens).map(Features::from);
        let lexical =
            by_label.into_iter().chain(by_convention).max_by(|a, b| ctx.get_logit(a).total_cmp(&ctx.get_logit(b)));
        // "Flows" is the object of "stop all flows", and not its command.
        let is_only_object = || {
            self.verb.is_some()
                && (control.href.is_none() || self.has_named_record && !ctx.has_verb_in(WordClass::LightVerb))
                && !ctx.names_verb(control)
                && ctx.get_label_coverage(control) > MIN_SYNONYM_SCORE
        };
        let paraphrase = (similarity > 0.0 && !control.repeated && !is_only_object()).then(|| {
            Features::from(Feature::Click)
                .with(Feature::Paraphrase, similarity)
                .with(Feature::ParaphrasedWrite, control.href.is_none())
        });
        let features = match (lexical, paraphrase) {
            (Some(lexical), Some(other)) if ctx.get_logit(&lexical) < ctx.get_logit(&other).min(STOP_LOGIT) => other,
            (lexical, paraphrase) => lexical.or(paraphrase)?,
        };
        let has_object = words.iter().any(|index| ctx.token(*index).is_content_word());
        if is_wrong_row
            || self.is_excluded(control, &match_score, has_object)
            || self.ignores_value(control, &match_score)
        {
            return None;
        }
        let deferred_tokens = self.check_grounding(control, features.contains(Feature::Paraphrase))?;
        let features = features.with(Feature::UnseenContainer, !deferred_tokens.is_empty());
        let features = self.add_context_features(features, control, &match_score, &words);
        Some(ClickCandidate { control, logit: ctx.get_logit(&features), features, match_score, deferred_tokens })
    }

    /// Returns `None` if a reference is missing, unless it is a container that the form behind `control` may have as a
    /// field. Then returns that container's tokens.
    fn check_grounding(&self, control: &IndexedControl, is_paraphrase: bool) -> Option<Range<usize>> {
        let ctx = self.ctx;
        // The form's fields were grounded when they were filled.
        if control.submits && ctx.state.dirty_form.as_ref().is_some_and(|it| it.form == control.form) {
            return Some(0..0);
        }
        let is_paraphrased = |it: &&Reference| {
            is_paraphrase && it.kind == ReferenceKind::Object && (it.name.is_empty() || control.href.is_some())
        };
        let references = Vec::from_iter(self.references.iter().filter(|it| !is_paraphrased(it)).cloned());
        let Some(missing) = find_missing(ctx, &references, control) else { return Some(0..0) };
        let opens_form = ctx.clause.verb == Verb::Create
            && !control.submits
            && !control.repeated
            && (control.leaves_page() || control.popup || !ctx.clause.find_assigned_values().is_empty());
        (opens_form && missing.kind == ReferenceKind::Container).then(|| missing.range.clone())
    }

    /// Whether the click would execute the command without one of the step's values: "close it as a duplicate".
    fn ignores_value(&self, control: &IndexedControl, match_score: &MatchScore) -> bool {
        let ctx = self.ctx;
        let is_ignored = |phrase: &&Phrase| {
            let is_found = |index: usize| {
                !ctx.token(index).is_content_word()
                    || match_score.found_tokens.contains(&index)
                    || contains_token(&control.label, ctx.token(index))
            };
            let is_reference = self.references.iter().any(|it| phrase.range.contains(&it.range.start));
            !phrase.is_negated && !is_reference && !ctx.filter_unconsumed(phrase.range.clone()).all(is_found)
        };
        let is_state = |phrase: &Phrase| {
            phrase.preposition == "as"
                && matches!(ctx.clause.verb, Verb::Other | Verb::Remove)
                && !ctx.has_verb_in(WordClass::OutputVerb)
        };
        let executes_at_once = |phrase: &Phrase| {
            control.submits && is_value(ctx, phrase) || is_state(phrase) && control.href.is_none() && !control.is_menu()
        };
        !self.is_ranking && ctx.remaining_phrases().filter(is_ignored).any(executes_at_once)
    }
}
