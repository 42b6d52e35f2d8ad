//! Moves a scripted slider with keys, and a stepper with its buttons, by one increment for each decision.

use pilothouse_core::{Action, Role};
use pilothouse_text::WordClass;
use pilothouse_text::goal::Phrase;

use super::metric::find_numbers;
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::PlanState;

/// Page keys are tried if the target is more than this many increments away.
const MIN_PAGE_KEY_STEP_COUNT: f64 = 6.0;

pub fn is_slider(control: &IndexedControl) -> bool {
    !control.accepts_text()
        && (matches!(control.role, Role::Slider | Role::SpinButton)
            || control.hint_text.contains(WordClass::SliderHandle))
}

/// Whether the control is the increment button of a pair such as "−" and "+".
pub fn is_stepper(ctx: &RuleContext, control: &IndexedControl) -> bool {
    !control.is_field()
        && control.label.contains(WordClass::IncrementLabel)
        && find_decrement_button(ctx, control).is_some()
}

fn find_decrement_button<'a>(ctx: &RuleContext<'a>, up: &IndexedControl) -> Option<&'a IndexedControl<'a>> {
    let neighbors = ctx.page.controls.iter().skip(up.index.saturating_sub(2)).take(4);
    let buttons =
        neighbors.filter(|control| control.label.contains(WordClass::DecrementLabel) && control.context == up.context);
    buttons.min_by_key(|control| control.index > up.index)
}

/// The widget's current value, from the control, an adjacent field, an adjacent line or its row.
pub fn read_value(ctx: &RuleContext, control: &IndexedControl) -> Option<f64> {
    let neighbors = ctx.page.controls.iter().skip(control.index.saturating_sub(2)).take(3);
    let mut values =
        neighbors.rev().filter(|it| it.id == control.id || !is_slider(control) && it.context == control.context);
    let own_value = values.find_map(|it| find_numbers(it.value.as_ref()?).first().copied());
    let in_row = || find_numbers(&control.context).last().copied();
    let in_view = || {
        let lines = &ctx.page.observation.lines;
        let index = lines.iter().position(|line| line.control_ids.contains(&control.id))?;
        let adjacent_lines =
            [index, index + 1, index.saturating_sub(1)].into_iter().filter_map(|index| lines.get(index));
        adjacent_lines.filter_map(|line| find_numbers(&ctx.page.observation.get_line_text(line)).last().copied()).next()
    };
    own_value.or_else(in_view).or_else(in_row)
}

/// Returns `None` if the value is within half an increment of `target`.
pub fn step_toward(ctx: &RuleContext, control: &IndexedControl, target: f64) -> Option<RuleResult> {
    let current = read_value(ctx, control)?;
    let range = control.range.clone().unwrap_or_default();
    let distance = (target - current).abs();
    if distance <= range.step.unwrap_or(f64::EPSILON) / 2.0 {
        return None;
    }
    if !is_slider(control) {
        return Some(RuleResult::click(
            if target > current { control } else { find_decrement_button(ctx, control)? },
            Feature::WidgetStep,
        ));
    }
    if !control.focused {
        return Some(RuleResult::click(control, Feature::WidgetStep));
    }
    let is_nearer = |end: Option<f64>| end.is_some_and(|end| (target - end).abs() + 1.0 < distance);
    let is_far = distance > MIN_PAGE_KEY_STEP_COUNT * range.step.unwrap_or(1.0) && are_page_keys_effective(ctx);
    let (up, down) = match control.role {
        _ if is_far => ("PageUp", "PageDown"),
        Role::SpinButton => ("ArrowUp", "ArrowDown"),
        _ => ("ArrowRight", "ArrowLeft"),
    };
    let keys = [(is_nearer(range.min), "Home"), (is_nearer(range.max), "End"), (target > current, up)];
    Some(RuleResult::press(
        keys.into_iter().find(|(applies, _)| *applies).map_or(down, |(_, key)| key),
        Feature::WidgetStep,
    ))
}

/// The effect of page keys varies by widget. Returns `false` once one had no effect, or overshot and was reversed.
fn are_page_keys_effective(ctx: &RuleContext) -> bool {
    let presses = ctx.input.history.iter().rev().map_while(|entry| match &entry.action {
        Action::Press { key } => Some((key.as_str(), entry.changes.is_empty())),
        _ => None,
    });
    let jumps: Vec<(&str, bool)> = presses.filter(|(key, _)| key.starts_with("Page")).collect();
    jumps.iter().all(|(key, had_no_effect)| !had_no_effect && *key == jumps[0].0)
}

/// The target value: `number`, or for "raise it by 2", the initial value changed by `number`.
pub fn resolve_target_value(
    ctx: &RuleContext,
    state: &mut PlanState,
    control: &IndexedControl,
    phrase: &Phrase,
    number: f64,
) -> f64 {
    let Some(current) = read_value(ctx, control).filter(|_| phrase.preposition == "by") else { return number };
    let is_decrease = ctx.clause.verb_token().is_some_and(|verb| verb.is(WordClass::DecrementLabel));
    *state.step.target_value.get_or_insert(if is_decrease { current - number } else { current + number })
}
