//! Scores every value candidate of a step against every field.

use jiff::civil::Date;
use pilothouse_core::{Action, ControlId, InputKind, Role};
use pilothouse_text::goal::{LabelRelation, Phrase, ReferenceKind, ValueCandidate, find_value_candidates};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, Term};
use pilothouse_text::{LEXICON, WordClass};

use super::binding_scorer::BindingScorer;
use super::form_match::{self, FormMatch};
use super::value::Value;
use crate::context::{RuleContext, type_text};
use crate::grounding::contains_token;
use crate::page::IndexedControl;
use crate::rules::{calendar, inputs, slider};
use crate::scorer::MIN_SYNONYM_SCORE;

/// Breaks a tie in favor of the candidate that covers more tokens.
const SCORE_PER_TOKEN: f32 = 0.015;
/// The label score of a field that is identified only by the Edit button that revealed it.
const REVEALED_FIELD_SCORE: f32 = 0.75;

pub struct Binding<'a> {
    pub candidate: ValueCandidate<'a>,
    pub control: &'a IndexedControl<'a>,
    pub setting: Setting,
    pub score: f32,
    /// Other tokens of the step that identify the field's row.
    row_tokens: Vec<usize>,
}

pub enum Setting {
    Text(String),
    /// The index of a native select's option.
    Option(usize),
    NoOption,
    Toggle(bool),
    Dropdown(String),
    Calendar(Date),
    Level(f64),
}

impl Binding<'_> {
    pub fn tokens(&self) -> impl Iterator<Item = usize> {
        self.candidate.token_indexes().chain(self.row_tokens.iter().copied())
    }

    /// The first action that applies `setting`.
    pub fn action(&self) -> Action<ControlId> {
        match &self.setting {
            Setting::Text(text) => type_text(self.control, text),
            Setting::Option(index) => {
                Action::Select { target: self.control.id, option: self.control.options[*index].label.clone() }
            }
            Setting::Toggle(on) => super::build_toggle_action(self.control, *on),
            _ => Action::Click { target: self.control.id },
        }
    }
}

/// All bindings, in descending order of score. Ties keep the order of the goal, then of the page.
pub fn score_bindings<'a>(ctx: &RuleContext<'a>) -> Vec<Binding<'a>> {
    let verb = ctx.clause.verb;
    let days =
        if ctx.clause.tokens.iter().any(|it| it.is_verbatim()) { calendar::find_day_cells(ctx) } else { Vec::new() };
    let mut bindings = Vec::new();
    for mut candidate in find_value_candidates(ctx.clause)
        .into_iter()
        .filter(|it| it.value.clone().all(|index| ctx.is_unconsumed(index)))
    {
        // After "remote" has checked its checkbox, the remaining "nurse jobs" is the search query.
        if verb == Verb::Search
            && candidate.relation == LabelRelation::Fragment
            && candidate.value.start > candidate.phrase.range.start
            && ctx.filter_unconsumed(candidate.phrase.range.clone()).eq(candidate.value.clone())
        {
            candidate.relation = LabelRelation::Unlabeled;
        }
        let has_no_value = verb == Verb::Hover
            || ctx.has_verb(&["double click", "double tap", "right click"])
            || verb == Verb::Drag && !ctx.has_verb(&["move"])
            || verb == Verb::Submit
                && !candidate.phrase.follows(WordClass::ValueIntroducer)
                && !ctx.token(candidate.value.start).is_verbatim();
        // In "mark it as done", the last word is a state and not another checkbox.
        let is_state = verb == Verb::Check && candidate.phrase.preposition == "as" && ctx.state.step.filled;
        // In "change the priority of it to low", the attribute is not a value.
        if has_no_value || is_state || ctx.clause.split_attribute_and_owner(candidate.phrase).is_some() {
            continue;
        }
        let value = Value::new(ctx, &candidate);
        let labels = if candidate.label.is_empty() {
            score_by_preposition(ctx, candidate.phrase)
        } else {
            score_by_label(ctx, &candidate)
        };
        for (control, label) in ctx
            .page
            .controls
            .iter()
            .zip(labels)
            .filter(|(control, _)| !control.disabled && !inputs::has_input(ctx, control))
        {
            let pair = BindingScorer { ctx, candidate: &candidate, value: &value, control, label };
            let is_day = days.first().is_some_and(|(day, _)| day.id == control.id);
            let Some((setting, score)) = pair.score_setting(is_day).filter(|(_, score)| *score > 0.2) else { continue };
            // In "prices under 50", the words before the preposition also identify the field.
            let before = ctx.remaining_phrases().find(|it| it.range.end + 1 == candidate.phrase.range.start);
            let is_caption = |index: &usize| {
                candidate.label.is_empty()
                    && control.is_field()
                    && before.is_some_and(|it| it.range.contains(index))
                    && !ctx.token(*index).is_verbatim()
                    && control.label.get_coverage(ctx.token(*index).terms()) > 0.8
            };
            let context_tokens: Vec<(usize, f32)> = ctx
                .remaining_tokens()
                .filter(|index| ctx.token(*index).as_number().is_none() || !slider::is_slider(control))
                .filter(|index| {
                    control.repeated && !candidate.token_indexes().any(|it| it == *index) || is_caption(index)
                })
                .map(|index| (index, 1.0))
                .collect();
            let row = ctx.score_context(&context_tokens, control);
            let factor = if control.covered_by.is_some() { 0.9 } else { 1.0 };
            // A field in the site's navigation needs a stronger match.
            let is_in_menu =
                control.is_in_region(&[Role::Navigation]) && !matches!(verb, Verb::Search | Verb::Type | Verb::SignIn);
            let factor = if is_in_menu { 0.85 * factor } else { factor };
            let token_count =
                candidate.token_indexes().filter(|index| ctx.token(*index).is_content_word()).count().min(4) as f32;
            let score = factor * score + SCORE_PER_TOKEN * token_count + 0.1 * row.score;
            let row_tokens = if verb.is_command() && verb != Verb::Drag { Vec::new() } else { row.found_tokens };
            bindings.push(Binding { candidate: candidate.clone(), control, setting, score, row_tokens });
        }
    }
    bindings.retain(|binding| form_match::match_form(ctx, binding.control) != FormMatch::Mismatch);
    bindings.sort_by(|a, b| b.score.total_cmp(&a.score));
    bindings
}

/// Scores each control against the preposition of an unlabeled value, as "Origin" matches "from".
fn score_by_preposition(ctx: &RuleContext, phrase: &Phrase) -> Vec<f32> {
    let field_label = match phrase.preposition.as_str() {
        "to" if ctx.has_verb(&["rename"]) => "named",
        _ if phrase.follows(WordClass::DictationPreposition) => "saying",
        _ if phrase.follows(WordClass::LessThanPreposition) => "below",
        _ if phrase.follows(WordClass::GreaterThanPreposition) => "above",
        lead => lead,
    };
    let field_labels = LEXICON.field_labels.get(field_label);
    let field_labels: Vec<AnalyzedText> =
        field_labels.iter().flat_map(|list| list.entries()).map(|field_label| AnalyzedText::new(field_label)).collect();
    // In "directed by Varda", the participle before the preposition also identifies the field.
    let before = phrase.range.start.checked_sub(2).map(|index| ctx.token(index));
    let participle = before.filter(|word| word.normalized.ends_with("ed") && !word.is_verbatim());
    // The preposition is stronger evidence for the phrase directly after it than for later list items.
    let list_penalty = if phrase.is_list_item { 0.1 } else { 0.0 };
    let score = |control: &IndexedControl| {
        let score_field_label = |field_label: &AnalyzedText| {
            let caption = if control.is_dropdown() && control.caption().normalized.starts_with(&field_label.normalized)
            {
                0.9
            } else {
                0.0
            };
            control
                .label
                .score_as_label(&field_label.terms)
                .max(0.7 * control.hint_text.get_coverage(&field_label.terms).floor())
                .max(caption)
        };
        let label_scores = field_labels
            .iter()
            .enumerate()
            .map(|(rank, field_label)| score_field_label(field_label) - 0.02 * rank as f32 - list_penalty);
        // "Assign it to Ada" sets the Assignee field.
        let by_verb = if ctx.clause.verb == Verb::Other && control.is_field() {
            control.label.score_as_label(ctx.clause.verb_terms())
        } else {
            0.0
        };
        label_scores
            .chain([by_verb])
            .chain(participle.map(|word| 1.1 * control.label.score_as_label(word.terms())))
            .fold(0.0, f32::max)
    };
    let has_value = |control: &IndexedControl| {
        control.is_field() || control.is_toggle() || control.is_dropdown() || control.role == Role::Option
    };
    ctx.page.controls.iter().map(|control| if has_value(control) { score(control) } else { 0.0 }).collect()
}

/// Scores each control against the label of `candidate`. "The second box" matches by role and position.
fn score_by_label(ctx: &RuleContext, candidate: &ValueCandidate) -> Vec<f32> {
    let controls = &ctx.page.controls;
    let label: Vec<usize> = candidate.label.clone().collect();
    let empty_text = AnalyzedText::default();
    let names: Vec<&AnalyzedText> = controls
        .iter()
        .map(|control| if control.is_field() || control.is_dropdown() { &control.label } else { &empty_text })
        .collect();
    let embedding_tokens = if candidate.relation == LabelRelation::Prepositional { &label[..] } else { &[] };
    let query: Vec<(usize, f32)> = label.iter().map(|index| (*index, 1.0)).collect();
    let is_generic = candidate.relation == LabelRelation::Prepositional
        && label.iter().all(|index| !ctx.token(*index).is_content_word() && !ctx.token(*index).is_word("it"));
    let position = label.iter().find_map(|index| ctx.token(*index).as_ordinal());
    // The caption contains only the attribute ("Supplier"); the form identifies its owner.
    let attribute_and_owner = ctx
        .clause
        .phrases
        .iter()
        .filter(|it| it.range == candidate.label)
        .find_map(|it| ctx.clause.split_attribute_and_owner(it));
    let caption =
        ctx.clause.collect_terms(attribute_and_owner.map_or(candidate.label.clone(), |(attribute, _)| attribute));
    let mut rank = 0;
    let score = |(control, embedding_score): (&IndexedControl, f32)| {
        let label_score = if control.is_field() || control.is_dropdown() && control.value.is_some() {
            ctx.score_control(&query, control)
                .score
                .max(embedding_score)
                .max(0.6 * control.group.score_as_label(&ctx.clause.collect_terms(label.clone())))
        } else if control.is_dropdown() {
            ctx.score_control(&query, control).score.max(0.85 * control.caption().get_coverage(&caption))
        } else {
            ctx.score_control(&query, control).score.max(0.9 * ctx.score_context(&query, control).score)
        };
        if !is_generic
            || label_score >= 0.9
            || !control.is_field()
            || ctx.get_role_factor(label.iter().copied(), control) < 1.0
        {
            return label_score;
        }
        rank += 1;
        match position {
            Some(position) => f32::from(rank == position) * 0.9,
            // `Edit` prefers a filled field; other verbs prefer an empty one.
            None if ctx.clause.verb == Verb::Edit => {
                if control.filled {
                    0.65 + 0.05 * f32::from(control.is_kind(InputKind::TextArea))
                } else {
                    0.55
                }
            }
            None if control.filled && control.editable => 0.55,
            None => label_score.max(0.65),
        }
    };
    let mut scores: Vec<f32> = controls.iter().zip(ctx.score_embeddings(embedding_tokens, &names)).map(score).collect();
    if let Some(field) = find_revealed_field(ctx, &caption) {
        scores[field.index] = scores[field.index].max(REVEALED_FIELD_SCORE);
    }
    // A confirmation field such as "Once again" inherits the score of the field before it.
    for pair in controls
        .windows(2)
        .filter(|it| it[1].accepts_text() && it[0].kind == it[1].kind && it[1].label.contains(WordClass::RepeatField))
    {
        scores[pair[1].index] = scores[pair[1].index].max(0.9 * scores[pair[0].index]);
    }
    scores
}

/// The field for `attribute` that an Edit button has just revealed, whatever its label: the one that contains the
/// record's name if that is the attribute, or else the only one, if the button was in the attribute's section.
fn find_revealed_field<'a>(ctx: &RuleContext<'a>, attribute: &[Term]) -> Option<&'a IndexedControl<'a>> {
    let button = ctx.last_clicked().filter(|_| ctx.state.step.is_editing)?;
    let fields =
        Vec::from_iter(ctx.page.enabled().filter(|it| ctx.is_new(it) && it.accepts_text() && !it.is_search_box()));
    let is_attribute = |text: &str| AnalyzedText::new(text).get_coverage(attribute) > MIN_SYNONYM_SCORE;
    if is_attribute("name title") {
        let references = ctx.clause.find_references();
        let has_name = |field: &&IndexedControl| {
            let value = AnalyzedText::new(field.value.as_deref().unwrap_or_default());
            let mut records = references.iter().filter(|it| it.kind == ReferenceKind::Record && !it.name.is_empty());
            !field.is_kind(InputKind::TextArea)
                && records.any(|it| it.name.iter().all(|index| contains_token(&value, ctx.token(*index))))
        };
        if let Some(field) = fields.iter().copied().find(has_name) {
            return Some(field);
        }
    }
    let [field] = fields[..] else { return None };
    is_attribute(&format!("{} {} {}", button.name, button.section, button.context)).then_some(field)
}
