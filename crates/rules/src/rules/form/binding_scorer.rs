//! Determines the setting that one value gives one control, and scores it.

use pilothouse_core::{InputKind, Role};
use pilothouse_text::WordClass;
use pilothouse_text::date::parse_time;
use pilothouse_text::goal::{LabelRelation, Phrase, ValueCandidate};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::normalize;
use pilothouse_text::similarity::{AnalyzedText, Term, get_best_similarity, get_weighted_mean};

use super::binding::Setting;
use super::value::{Value, get_part};
use crate::context::RuleContext;
use crate::grounding::is_same_value;
use crate::page::IndexedControl;
use crate::rules::{ranking, slider};

pub struct BindingScorer<'a> {
    pub ctx: &'a RuleContext<'a>,
    pub candidate: &'a ValueCandidate<'a>,
    pub value: &'a Value,
    pub control: &'a IndexedControl<'a>,
    /// The score of the control against the candidate's label or preposition.
    pub label: f32,
}

fn names_attribute(ctx: &RuleContext) -> bool {
    let is_attribute = |it: &Phrase| {
        ctx.clause.split_attribute_and_owner(it).is_some() || ctx.token(it.range.start).is(WordClass::Possessive)
    };
    ctx.clause.phrases.iter().any(is_attribute) && !ctx.has_verb(&["rename"])
}

impl BindingScorer<'_> {
    pub fn score_setting(&self, is_day: bool) -> Option<(Setting, f32)> {
        let Self { ctx, candidate, value, control, .. } = *self;
        // A "Day" field without a month or year field takes the whole date.
        let has_other_part =
            || ctx.page.controls.iter().any(|other| other.id != control.id && get_part(other).is_some());
        if let Some(spellings) = value.get_part_for(control).filter(|_| value.date.is_none() || has_other_part()) {
            let option = control.options.iter().position(|option| spellings.contains(&option.label));
            let setting =
                if control.accepts_text() { Setting::Text(spellings[0].clone()) } else { Setting::Option(option?) };
            return (!ctx.state.step.fields.contains(&control.id))
                .then_some((setting, 0.72 + 0.15 * self.label.min(0.5)));
        }
        // `Click` and `Open` can select an option, but never type.
        let allows_selection_only = matches!(ctx.clause.verb, Verb::Click | Verb::Open);
        if !control.options.is_empty()
            && ctx.clause.verb != Verb::Remove
            && (!allows_selection_only || candidate.relation != LabelRelation::Fragment)
        {
            return self.bind_option();
        }
        if allows_selection_only || ctx.clause.verb == Verb::Remove {
            return None;
        }
        if control.is_toggle() || control.role == Role::Option {
            return self.bind_toggle();
        }
        if candidate.relation == LabelRelation::Fragment && !value.has_known_format()
            || candidate.phrase.is_negated
            || ctx.state.step.fields.contains(&control.id)
                && !(control.is_multi_value() && candidate.phrase.is_list_item)
        {
            return None;
        }
        if control.accepts_text() {
            let text = value.get_text_for(control)?;
            return Some((Setting::Text(text), self.score_text_field()));
        }
        if let Some(date) = value.date.filter(|_| {
            is_day || control.is_field() || control.is_dropdown() || control.has_label_or_hint(WordClass::DateField)
        }) {
            return Some((Setting::Calendar(date), if is_day { 0.6 } else { self.score_text_field() }));
        }
        if let Some(number) =
            value.get_number_for(control).filter(|_| slider::is_slider(control) || slider::is_stepper(ctx, control))
        {
            slider::read_value(ctx, control)?;
            let is_named_by_role = candidate.label.clone().any(|index| ctx.token(index).get_roles().is_some());
            return Some((
                Setting::Level(number),
                0.95 * self.score_text_field().max(if is_named_by_role { 0.65 } else { 0.0 }),
            ));
        }
        let by_verb = if ctx.clause.verb == Verb::Arrange && candidate.relation == LabelRelation::Unlabeled {
            0.6 * control.label.get_coverage(ctx.clause.verb_terms())
        } else {
            0.0
        };
        let is_menu = control.repeated || control.is_site_wide();
        let is_setting =
            candidate.relation == LabelRelation::Prepositional || !ctx.clause.verb.is_command() || !is_menu;
        (control.is_dropdown() && is_setting)
            .then(|| (Setting::Dropdown(value.text.clone()), (0.95 * self.score_label_evidence()).max(by_verb)))
    }

    /// The score from the label or preposition alone.
    fn score_label_evidence(&self) -> f32 {
        let Self { ctx, candidate, value, control, label } = *self;
        match candidate.relation {
            // "Set the message to hello" assigns a value; "send a message to Ada" does not.
            LabelRelation::Prepositional
                if candidate.phrase.preposition == "to"
                    && ctx.clause.verb.is_command()
                    && ctx.clause.verb != Verb::Edit
                    && candidate.label.start < candidate.value.start =>
            {
                0.0
            }
            LabelRelation::Prepositional => label,
            LabelRelation::Adjacent => {
                // "Delivery address" is one label, and not the value "delivery" for an address.
                let is_one_label =
                    ctx.score_label(candidate.phrase.range.clone(), control) >= label - 0.05 && !value.is_verbatim;
                let is_plausible = value.is_verbatim || candidate.label.start < candidate.value.start && label >= 0.75;
                if is_plausible && !is_one_label { 0.95 * label } else { 0.0 }
            }
            LabelRelation::Unlabeled | LabelRelation::Fragment if control.private || control.is_search_box() => 0.0,
            // "Resolve it as fixed" names a state, and not a user name.
            LabelRelation::Unlabeled | LabelRelation::Fragment
                if candidate.phrase.preposition == "as"
                    && (control.filled || !value.is_verbatim && !ctx.page.has_password_field())
                    && ctx.clause.verb == Verb::Other =>
            {
                0.0
            }
            LabelRelation::Unlabeled | LabelRelation::Fragment => 0.8 * label,
        }
    }

    /// The score of typing the value into this field.
    fn score_text_field(&self) -> f32 {
        let Self { ctx, candidate, value, control, .. } = *self;
        let verb = ctx.clause.verb;
        let label_evidence = self.score_label_evidence();
        if !candidate.label.is_empty() {
            // A partly matching label more likely belongs to another field.
            let by_format = if value.matches_field_type(control) {
                (label_evidence + 0.03).max(0.72 + 0.25 * label_evidence)
            } else {
                label_evidence
            };
            return if label_evidence < 0.52 { label_evidence / 2.0 } else { by_format };
        }
        let is_object = candidate.phrase.preposition.is_empty();
        // A further list item goes into the same field as the previous one.
        if ctx.state.step.fields.contains(&control.id) {
            return 0.6;
        }
        if value.matches_field_type(control) {
            return 0.68 + 0.25 * label_evidence;
        }
        if control.is_search_box() {
            let has_own_for =
                ctx.clause.verb_token().is_some_and(|verb| verb.normalized.contains(' ') || verb.is_word("find"));
            // In "search the pages for Home", the object is the scope and not the query.
            let is_search_scope = !has_own_for
                && ctx.token(candidate.phrase.range.start).is_determiner()
                && ctx.clause.phrases.iter().any(|it| it.preposition == "for");
            let is_query = is_object && !is_search_scope
                || candidate.phrase.preposition == "for" && !has_own_for
                || verb == Verb::Arrange;
            let is_site_wide = if control.is_site_wide() { 0.04 } else { 0.0 };
            return match verb {
                // The query extends from the first item of a list: "oil and vinegar".
                Verb::Search
                    if is_query && !candidate.phrase.is_list_item && candidate.relation == LabelRelation::Unlabeled =>
                {
                    0.72 + 0.04 * control.label.get_coverage(ctx.clause.verb_terms()).floor()
                        + 0.03 * f32::from(!is_object)
                        - is_site_wide
                }
                Verb::Type | Verb::Arrange if is_query => 0.42,
                _ => 0.0,
            };
        }
        let is_new_text = match verb {
            Verb::Type => is_object || value.is_verbatim,
            Verb::Search
                if ctx.page.enabled().any(|it| it.is_search_box() && !it.is_site_wide() && it.form != control.form) =>
            {
                false
            }
            Verb::Search => {
                value.is_verbatim
                    || is_object
                        && !value.is_topic
                        && !ctx.token(candidate.phrase.range.start).is(WordClass::DefiniteDeterminer)
            }
            Verb::Create => {
                value.is_verbatim
                    || value.describes_new
                    || candidate.phrase.follows(WordClass::NamingPreposition)
                    || is_object && !value.is_indefinite
            }
            // "Change the amount to 55" matches only a field with that label.
            Verb::Edit
                if candidate.phrase.preposition == "to"
                    && (names_attribute(ctx) || ctx.page.is_link_heavy() && !ctx.state.step.is_editing) =>
            {
                false
            }
            _ => {
                let is_verb_form = || {
                    ctx.page.controls.iter().any(|it| {
                        it.submits && it.form == control.form && it.label.get_coverage(ctx.clause.verb_terms()) > 0.8
                    })
                };
                verb.is_command()
                    && (value.is_quoted
                        || value.is_verbatim && (!is_object || is_verb_form())
                        || candidate.phrase.follows(WordClass::NamingPreposition))
            }
        };
        let is_available = !control.filled && !control.private && !value.has_known_format()
            || value.number.is_some() && !control.filled;
        let is_long_text = value.is_quoted
            && value.text.contains(' ')
            && matches!(control.kind, Some(InputKind::TextArea | InputKind::ContentEditable));
        // The preposition in "by Mary" identifies a field, so the next empty field is not used.
        let has_identifying_preposition =
            ["by", "from", "in", "at", "on", "as"].contains(&candidate.phrase.preposition.as_str());
        let allows_next_field = !has_identifying_preposition || control.required || ctx.state.step.fields.is_empty();
        let is_list_setting = control.repeated && ctx.page.is_link_heavy() && !ctx.state.step.done;
        let by_position = if is_new_text && is_available && allows_next_field && !is_list_setting {
            0.42 + 0.03 * f32::from(control.focused || is_long_text || control.is_kind(InputKind::Number))
        } else {
            0.0
        };
        label_evidence.max(by_position) * if value.date.is_some() { 0.6 } else { 1.0 }
    }

    /// Combines an option's `similarity` to the value with the score of its group's label.
    fn score_choice(&self, similarity: f32) -> f32 {
        let Self { ctx, candidate, value, control, label } = *self;
        let by_verb = control.label.get_coverage(ctx.clause.verb_terms());
        let base_score = if value.number.is_some() { 0.62 } else { 0.85 };
        match candidate.relation {
            LabelRelation::Prepositional | LabelRelation::Adjacent if label < 0.4 => 0.0,
            LabelRelation::Prepositional | LabelRelation::Adjacent => similarity * (0.7 + 0.3 * label),
            LabelRelation::Unlabeled => similarity * (base_score + 0.15 * label.max(by_verb)),
            LabelRelation::Fragment if similarity < 0.8 || !value.is_content_word => 0.0,
            LabelRelation::Fragment => similarity * (base_score - 0.1 + 0.15 * label),
        }
    }

    fn get_name_similarity(&self, name: &AnalyzedText, source_name: &str) -> f32 {
        let exact = if source_name.trim() == self.value.text { 0.02 } else { 0.0 };
        match () {
            _ if name.normalized == normalize(&self.value.text) => 1.0 + exact,
            // An address matches only if all its terms do.
            _ if self.value.is_email_or_url() && name.get_coverage(&self.value.terms) < 0.99 => 0.0,
            _ => {
                let (similarity, control) = (0.97 * name.score_as_label(&self.value.terms), self.control);
                let is_option = !control.is_toggle() || control.role == Role::Radio;
                let field_label = if control.options.is_empty() { &control.group } else { &control.label };
                let is_other = similarity > 0.0
                    && is_option
                    && !is_same_value(self.ctx, source_name, &self.value.text, field_label);
                if is_other { 0.0 } else { similarity }
            }
        }
    }

    fn bind_option(&self) -> Option<(Setting, f32)> {
        let Self { ctx, candidate, value, control, label } = *self;
        let uses_embeddings = candidate.relation != LabelRelation::Fragment
            && !value.is_verbatim
            && (label >= 0.7 || ctx.clause.verb == Verb::Arrange);
        let embedding_tokens: Vec<usize> = candidate.value.clone().filter(|_| uses_embeddings).collect();
        let similarities = ctx.score_embeddings(&embedding_tokens, &control.option_labels().iter().collect::<Vec<_>>());
        // "The second result" does not refer to an option.
        let counts_options = !value.is_content_word
            && !candidate
                .value
                .clone()
                .any(|index| ctx.token(index).is(WordClass::GenericNoun) && ctx.clause.verb == Verb::Open);
        let position =
            candidate.value.clone().find_map(|index| ctx.token(index).as_ordinal()).filter(|_| counts_options);
        let score = |index: usize| {
            let by_time = value.time.is_some() && value.time == parse_time(&control.options[index].label);
            let by_position = if position == Some(index + 1) || by_time { 0.9 } else { 0.0 };
            self.get_name_similarity(&control.option_labels()[index], &control.options[index].label)
                .max(similarities[index])
                .max(by_position)
        };
        let enabled = (0..control.options.len()).rev().filter(|index| !control.options[*index].disabled);
        // The rest of the step distinguishes "Price ascending" from "Price descending".
        let rank = |(index, score): &(usize, f32)| {
            score
                + 0.01
                    * get_weighted_mean(&control.option_labels()[*index].terms, |it| {
                        get_best_similarity(&ctx.clause.terms, it)
                    })
        };
        let (index, similarity) =
            enabled.map(|index| (index, score(index))).max_by(|a, b| rank(a).total_cmp(&rank(b)))?;
        if candidate.phrase.is_negated {
            return None;
        }
        if similarity < 0.5 {
            return (candidate.relation == LabelRelation::Prepositional && label >= 0.85)
                .then_some((Setting::NoOption, 0.42));
        }
        Some((Setting::Option(index), self.score_choice(similarity)))
    }

    fn bind_toggle(&self) -> Option<(Setting, f32)> {
        let Self { ctx, candidate, value, control, label } = *self;
        let verb = ctx.clause.verb;
        let named_state = [(WordClass::OnState, true), (WordClass::OffState, false)]
            .into_iter()
            .find(|(class, _)| class.contains(&normalize(&value.text)));
        let is_radio = control.role == Role::Radio || control.role == Role::Option;
        if let Some((_, on)) = named_state.filter(|_| candidate.relation == LabelRelation::Prepositional && !is_radio) {
            return Some((Setting::Toggle(on), label));
        }
        let is_other_state =
            |it: &Phrase| it.preposition == "as" && !ctx.phrase_contains(it, WordClass::CompletedState);
        let names_state = ctx.clause.assigns_state() && ctx.clause.phrases.iter().any(is_other_state);
        if control.selects_row() && !super::may_select_row(ctx)
            || verb == Verb::Create && value.is_indefinite && candidate.relation != LabelRelation::Fragment
        {
            return None;
        }
        let is_opt_out = ctx.has_verb_in(WordClass::OptOutVerb);
        let on = (is_opt_out || matches!(verb, Verb::Uncheck | Verb::Disable)) == candidate.phrase.is_negated;
        // The object of a command is seldom a checkbox, so it must match the whole label.
        let min_similarity = if verb.is_command() && candidate.phrase.preposition.is_empty() { 0.85 } else { 0.55 };
        let mut similarity = self.get_name_similarity(&control.label, &control.name);
        if verb.sets_value() && verb != Verb::Type && candidate.relation == LabelRelation::Unlabeled {
            let query: Vec<(usize, f32)> = candidate.value.clone().map(|index| (index, 1.0)).collect();
            let embedding_score = if value.is_verbatim {
                0.0
            } else {
                ctx.score_embeddings(&candidate.value.clone().collect::<Vec<_>>(), &[&control.label])[0]
            };
            let in_row = if (control.repeated || control.name.is_empty()) && !names_state {
                let words = candidate.value.clone().filter(|index| ctx.token(*index).is_content_word());
                0.85 * control.row.get_coverage(&ctx.clause.collect_terms(words)).powi(2)
            } else {
                0.0
            };
            // "Deactivate bob", on his own page
            let is_switch = matches!(verb, Verb::Enable | Verb::Disable)
                && control.label.score_as_label(&[Term::new("enable")]) > 0.75;
            let name =
                ctx.clause.collect_terms(candidate.value.clone().filter(|index| !ctx.token(*index).is_entity_noun()));
            let is_entity_page = || ctx.page.is_about(&name) || control.row.get_coverage(&value.terms) > 0.8;
            let in_row = if is_switch && is_entity_page() { 0.85 } else { in_row };
            similarity =
                similarity.max(0.95 * ctx.score_control(&query, control).score).max(in_row).max(embedding_score)
                    * ctx.get_role_factor(candidate.value.clone(), control);
        }
        // "Create a private project", on the form that was opened for it
        if ctx.state.step.done && candidate.value.clone().all(|index| ranking::is_new_name(ctx, index)) {
            similarity = similarity.max(ctx.score_label(candidate.value.clone(), control));
        }
        let is_typed_text = verb == Verb::Type && value.is_quoted;
        (similarity >= min_similarity && (on || !is_radio) && !is_typed_text)
            .then(|| (Setting::Toggle(on), self.score_choice(similarity)))
    }
}
