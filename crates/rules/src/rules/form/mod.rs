//! Assigns each value in a step to its field, in any order.

mod binding;
mod binding_scorer;
mod form_match;
mod value;

use std::ops::Range;

use pilothouse_core::{Action, ControlId, InputKind, Reason, Role};
use pilothouse_text::WordClass;
use pilothouse_text::goal::{LabelRelation, Reference, ReferenceKind, ValueCandidate};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use self::binding::{Binding, Setting, score_bindings};
use self::form_match::FormMatch;
use self::value::Value;
use super::{calendar, ranking, slider, submit};
use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::{Feature, Features};
use crate::grounding::{Matcher, find_missing, find_open_references};
use crate::page::IndexedControl;
use crate::state::{PendingWidget, PlanState};

/// A binding with a lower score is based only on the field's position.
pub const MIN_LABELED_SCORE: f32 = 0.58;
const MIN_BINDING_SCORE: f32 = 0.4;
const MIN_VERIFIED_SCORE: f32 = 0.5;

pub fn fill_field(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let (bindings, references) = score_grounded_bindings(ctx);
    let chosen = assign_bindings(ctx, &bindings);
    let binding = chosen.iter().min_by_key(|binding| binding.candidate.value.start)?;
    let (control, score) = (binding.control, binding.score);
    let is_unknown_form = !ctx.state.step.filled && form_match::match_form(ctx, control) == FormMatch::Unknown;
    if is_unknown_form
        && ctx.page.is_link_heavy()
        && chosen.iter().filter(|it| it.score >= MIN_LABELED_SCORE).count() < 2
    {
        return None;
    }
    let get_features = |binding: &Binding| {
        Features::from(Feature::Fill)
            .with(Feature::FieldMatch, binding.score)
            .with(if is_unknown_form { Feature::UnknownForm } else { Feature::KnownForm }, true)
    };
    let features = get_features(binding);
    if !control.repeated {
        state.step.navigation_tokens.extend(references.into_iter().flat_map(|reference| reference.range));
    }
    let mut consumed_tokens: Vec<usize> = binding.tokens().collect();
    // `None` if the field already has the value.
    let change = match &binding.setting {
        Setting::Text(text) => {
            let assigned_tokens: Vec<usize> = chosen.iter().flat_map(|binding| binding.tokens()).collect();
            let words = value::extend_text_range(ctx, binding, &assigned_tokens);
            let text =
                if words == binding.candidate.value { text.clone() } else { ctx.clause.get_source_text(words.clone()) };
            consumed_tokens.extend(words);
            type_value(ctx, state, binding, text).map(|action| RuleResult::act(action, features))
        }
        Setting::Option(index) => {
            (!control.options[*index].selected).then(|| RuleResult::act(binding.action(), features))
        }
        Setting::NoOption => {
            let message = format!(
                "{} has no option \"{}\".",
                control.label(),
                ctx.clause.get_source_text(binding.candidate.value.clone())
            );
            return Some(RuleResult::blocked(Reason::OptionNotFound, message));
        }
        Setting::Toggle(on) => (control.is_on() != *on).then(|| RuleResult::act(binding.action(), features)),
        Setting::Dropdown(target) => {
            state.pending = Some(PendingWidget::Option { field: control.id, target: target.clone() });
            Some(if control.expanded == Some(true) {
                RuleResult::Reevaluate
            } else {
                RuleResult::click(control, features)
            })
        }
        Setting::Calendar(target) => {
            state.pending = Some(PendingWidget::Date { target: *target });
            let is_unconsumed = calendar::find_day_cells(ctx).iter().any(|(day, _)| day.id == control.id);
            Some(if is_unconsumed { RuleResult::Reevaluate } else { RuleResult::click(control, features) })
        }
        Setting::Level(number) => {
            let target_value = slider::resolve_target_value(ctx, state, control, binding.candidate.phrase, *number);
            // The tokens stay unconsumed until the widget reaches the value.
            if let Some(result) = slider::step_toward(ctx, control, target_value) {
                submit::mark_form_dirty(ctx, state, control);
                return Some(result);
            }
            None
        }
    };
    let others = bindings.iter().filter(|other| other.candidate.value == binding.candidate.value);
    let is_whole = Value::new(ctx, &binding.candidate).get_part_for(control).is_none();
    let (same_value_bindings, alternatives): (Vec<&Binding>, Vec<&Binding>) =
        others.partition(|other| shares_value(control, other.control, is_whole));
    if score < MIN_VERIFIED_SCORE
        && alternatives.iter().any(|alternative| {
            alternative.score >= MIN_BINDING_SCORE
                && alternative.control.form == control.form
                && alternative.control.rect.y != control.rect.y
                && chosen.iter().all(|it| it.control.id != alternative.control.id)
        })
        && !control.required
        && !control.focused
    {
        let value = ctx.clause.get_source_text(binding.candidate.value.clone());
        state
            .warnings
            .push(format!("\"{value}\" was assigned to {}, but matches another field about as well.", control.label()));
    }
    if is_unknown_form {
        state.warnings.push(format!("The form's labels do not match \"{}\".", ctx.clause.text));
    }
    if same_value_bindings.is_empty() {
        state.step.consumed_tokens.extend(consumed_tokens);
    }
    state.step.filled = true;
    state.step.fields.insert(control.id);
    state.step.target_value = None;
    if change.is_some() || ctx.clause.verb.is_command() {
        submit::mark_form_dirty(ctx, state, control);
    }
    let alternatives = alternatives
        .into_iter()
        .filter(|alternative| chosen.iter().all(|binding| binding.control.id != alternative.control.id));
    Some(
        change
            .unwrap_or(RuleResult::Reevaluate)
            .with_alternatives(alternatives.map(|alternative| (alternative.action(), get_features(alternative)))),
    )
}

/// The bindings whose fields belong to the step's record and container, and the references that they were checked
/// against. A reference that is itself a value for the form is not among them.
fn score_grounded_bindings<'a>(ctx: &RuleContext<'a>) -> (Vec<Binding<'a>>, Vec<Reference>) {
    let (mut bindings, mut references) = (score_bindings(ctx), find_open_references(ctx));
    let overlaps = |range: &Range<usize>, reference: &Reference| {
        range
            .clone()
            .any(|it| reference.name.contains(&it) || reference.name.is_empty() && reference.category == Some(it))
    };
    // "Assign the issue X" refers to a record, while "track parcel X" may have a value.
    let acts_on_record = matches!(ctx.clause.verb, Verb::Other | Verb::Remove | Verb::Edit);
    for object in
        references.iter_mut().filter(|it| acts_on_record && it.kind == ReferenceKind::Object && !it.name.is_empty())
    {
        let is_definite = ctx.token(object.range.start).is(WordClass::DefiniteDeterminer);
        if is_definite && !ctx.has_verb_in(WordClass::LightVerb)
            || object.category.is_some_and(|it| ctx.token(it).is_entity_noun())
        {
            object.kind = ReferenceKind::Record;
        }
    }
    // The name of a record is not a value, but it may label the record's checkbox.
    bindings.retain(|binding| {
        let mut records = references.iter().filter(|it| it.kind == ReferenceKind::Record);
        let control = binding.control;
        // The checkbox of the row "beta-run" is not that of "beta".
        let is_other_row = |it: &Reference| {
            overlaps(&binding.candidate.value, it) && find_missing(ctx, std::slice::from_ref(it), control).is_some()
        };
        if control.is_toggle() && control.repeated && references.iter().any(is_other_row) {
            return false;
        }
        // In "add a note to order 7", the order is not the label of a field, nor text to type on its own page.
        let is_current = |it: &Reference| {
            let matcher = Matcher::new(ctx, it);
            it.kind == ReferenceKind::Container
                && overlaps(&binding.candidate.value, it)
                && (matcher.is_reached() || matcher.is_page_subject())
        };
        if matches!(binding.setting, Setting::Text(_))
            && binding.candidate.label.is_empty()
            && references.iter().any(is_current)
        {
            return false;
        }
        // In an app, a date field is not "the week" of "set the week to start on Sunday".
        let is_typed = matches!(binding.setting, Setting::Text(_) | Setting::Calendar(_));
        let is_unlabeled = binding.candidate.label.is_empty() && !ctx.state.step.is_editing;
        if is_typed && is_unlabeled && ctx.clause.verb == Verb::Set && ctx.page.is_link_heavy() {
            return false;
        }
        // A link on the way here has accounted for a name, so it is not a second value for a form that was submitted.
        let is_passed = binding.candidate.value.clone().all(|index| ctx.state.step.navigation_tokens.contains(&index));
        if is_passed && ctx.state.step.filled {
            return false;
        }
        let is_container =
            |it: &Reference| it.kind == ReferenceKind::Container && overlaps(&binding.candidate.label, it);
        if ctx.clause.verb == Verb::Create && references.iter().any(|it| is_container(it) && it.category.is_some()) {
            return false;
        }
        matches!(binding.setting, Setting::Toggle(_))
            && (ctx.clause.verb.sets_value() || ctx.has_verb_in(WordClass::OptOutVerb) && !control.has_record_row())
            || !records.any(|it| overlaps(&binding.candidate.value, it))
    });
    if references.is_empty() {
        return (bindings, references);
    }
    let chosen = assign_bindings(ctx, &bindings);
    let assigned_tokens = Vec::from_iter(chosen.iter().flat_map(|binding| binding.tokens()));
    let is_bound = |reference: &Reference, binding: &&Binding| {
        let ValueCandidate { value, label, .. } = &binding.candidate;
        let is_typed = matches!(binding.setting, Setting::Text(_));
        let value = if is_typed { value::extend_text_range(ctx, binding, &assigned_tokens) } else { value.clone() };
        // "In the printer project" is not free text for a Location field.
        let has_own_field = reference.category.is_none_or(|noun| label.contains(&noun))
            || matches!(binding.setting, Setting::Option(_) | Setting::Toggle(_))
            || reference.kind == ReferenceKind::Object;
        overlaps(&value, reference) && has_own_field
    };
    let verb = ctx.clause.verb;
    references.retain(|reference| match reference.kind {
        ReferenceKind::Record => true,
        ReferenceKind::Object if !verb.is_command() || verb == Verb::Buy => false,
        _ => !chosen.iter().any(|binding| is_bound(reference, binding)),
    });
    bindings.retain(|it| it.score >= MIN_BINDING_SCORE && find_missing(ctx, &references, it.control).is_none());
    (bindings, references)
}

/// Whether one value fills both fields: the parts of a date or a name, or a field and its confirmation.
fn shares_value(field: &IndexedControl, other: &IndexedControl, has_whole_value: bool) -> bool {
    let is_other_part = value::get_part(field).zip(value::get_part(other)).is_some_and(|(a, b)| a != b);
    let is_confirmation =
        other.label.contains(WordClass::RepeatField) && other.kind == field.kind && other.index > field.index;
    other.form == field.form
        && (is_other_part && !has_whole_value && other.section == field.section
            || is_confirmation && other.accepts_text())
}

fn type_value(ctx: &RuleContext, state: &mut PlanState, binding: &Binding, text: String) -> Option<Action<ControlId>> {
    let control = binding.control;
    let number = text.parse().ok().filter(|_| control.is_kind(InputKind::Number) || control.is_kind(InputKind::Range));
    let text = number
        .map_or(text, |it| slider::resolve_target_value(ctx, state, control, binding.candidate.phrase, it).to_string());
    if control.value.as_ref() == Some(&text) {
        return None;
    }
    // A search query is submitted as typed, without selecting a suggestion.
    let is_query = control.is_search_box() && (!control.popup || matches!(ctx.clause.verb, Verb::Search | Verb::Type));
    if !control.private && !is_query {
        state.pending = Some(PendingWidget::Suggestion { field: control.id, target: text.clone() });
    }
    Some(type_text(control, text))
}

/// Handles "clear the search box".
pub fn clear_field(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let object = ctx
        .remaining_phrases()
        .next()
        .filter(|_| ctx.clause.verb == Verb::Clear && ranking::find_best_candidate(ctx).is_none())?;
    let fields = ctx.page.enabled().filter(|control| control.accepts_text());
    let scored = fields.map(|control| (control, ctx.score_label(object.range.clone(), control)));
    let (field, score) = scored.filter(|(_, score)| *score >= MIN_LABELED_SCORE).max_by(|a, b| a.1.total_cmp(&b.1))?;
    state.step.consumed_tokens.extend(object.range.clone());
    state.step.done = true;
    Some(RuleResult::act(type_text(field, ""), (Feature::NamedOption, score)))
}

/// Whether the step has a value for a field of `form`. A command that would overwrite text starts a new submission
/// instead.
pub fn has_value_for_form(ctx: &RuleContext, form: Option<u32>) -> bool {
    let min_score = if ctx.clause.verb.sets_value() { MIN_BINDING_SCORE } else { MIN_LABELED_SCORE };
    let bindings = score_bindings(ctx);
    let mut fields =
        bindings.iter().filter(|it| it.control.form == form && it.score >= min_score).map(|it| it.control).peekable();
    let previous_verb = ctx.state.step_index.checked_sub(1).map(|index| ctx.plan.steps[index].verb_terms());
    let is_same_command = previous_verb.is_some_and(|verb| {
        ctx.clause.verb_token().is_some_and(|it| AnalyzedText::new(&it.normalized).get_coverage(verb) > 0.8)
    });
    fields.peek().is_some()
        && (ctx.clause.verb.sets_value()
            || !is_same_command && fields.all(|control| !(control.accepts_text() && control.filled)))
}

pub fn is_in_other_form(ctx: &RuleContext, field: &IndexedControl) -> bool {
    form_match::match_form(ctx, field) == FormMatch::Mismatch
}

/// Whether the step's verb can mean a row's checkbox: true for "select bob", false for "deactivate bob" or "mark bob as
/// active".
pub fn may_select_row(ctx: &RuleContext) -> bool {
    matches!(ctx.clause.verb, Verb::Choose | Verb::Check | Verb::Uncheck | Verb::Click) && !ctx.clause.assigns_state()
}

/// The highest-scoring bindings that share no token and no field.
fn assign_bindings<'a, 'b>(ctx: &RuleContext, bindings: &'b [Binding<'a>]) -> Vec<&'b Binding<'a>> {
    let candidate = ranking::find_best_candidate(ctx);
    let mut chosen: Vec<&Binding> = Vec::new();
    for binding in bindings.iter().filter(|binding| binding.score >= MIN_BINDING_SCORE) {
        let conflicts = |other: &&Binding| {
            // The items of a list may share one label, and then one field.
            let is_single_valued = matches!(binding.setting, Setting::Text(_)) && !binding.control.is_multi_value();
            let is_same_list = other.candidate.label == binding.candidate.label && !is_single_valued;
            let shares_words = other.tokens().any(|index| {
                binding.candidate.value.contains(&index) || !is_same_list && binding.candidate.label.contains(&index)
            });
            shares_words
                || other.control.id == binding.control.id && !(is_same_list && binding.candidate.phrase.is_list_item)
        };
        if !chosen.iter().any(conflicts)
            && candidate.as_ref().is_none_or(|candidate| precedes_click(ctx, binding, candidate))
        {
            chosen.push(binding);
        }
    }
    chosen
}

/// Whether `binding` is applied first, although the step also names a control to click.
fn precedes_click(ctx: &RuleContext, binding: &Binding, candidate: &ranking::ClickCandidate) -> bool {
    let (field, button) = (binding.control, candidate.control);
    if matches!(ctx.clause.verb, Verb::Click | Verb::Open) {
        return false;
    }
    if field.id == button.id {
        return true;
    }
    if ctx.clause.verb.sets_value() || ctx.clause.verb == Verb::Arrange {
        let margin = if ctx.clause.verb == Verb::Arrange { 0.03 } else { 0.15 };
        return binding.score >= MIN_LABELED_SCORE
            && (binding.score >= candidate.match_score.score - margin
                || binding.candidate.relation == LabelRelation::Prepositional);
    }
    let names_button = binding.candidate.value.clone().any(|index| {
        ctx.token(index).is_content_word()
            && (candidate.match_score.label_tokens.contains(&index)
                || button.repeated && candidate.match_score.found_tokens.contains(&index))
    });
    let is_same_form = field.form == button.form
        && !button.leaves_page()
        && (!button.repeated || field.context == button.context || field.role == Role::Radio && !field.repeated);
    let is_searching = ctx.clause.verb == Verb::Search && field.is_search_box();
    // The entity's form is already open, so an "Edit" link is not needed.
    let is_editing =
        ctx.clause.verb == Verb::Edit && !field.repeated && binding.score >= MIN_LABELED_SCORE && !button.repeated;
    is_searching
        || is_editing
        || !names_button && is_same_form && (binding.score >= MIN_LABELED_SCORE || field.index < button.index)
}

pub fn build_toggle_action(control: &IndexedControl, on: bool) -> Action<ControlId> {
    match (control.checked, on) {
        (None, _) => Action::Click { target: control.id },
        (_, true) => Action::Check { target: control.id },
        (_, false) => Action::Uncheck { target: control.id },
    }
}
