//! Dismisses the overlay that covers the control that a rule chose.

use pilothouse_core::NextStep;
use pilothouse_text::WordClass;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::Attempt;
use crate::state::PlanState;

pub fn dismiss_overlay(ctx: &RuleContext, state: &mut PlanState, step: &NextStep) -> Option<RuleResult> {
    let NextStep::Act { action } = step else { return None };
    let target = ctx.page.get_control(*action.target()?).filter(|target| target.covered_by.is_some())?;
    let reachable = ctx.page.clickable().filter(|control| control.covered_by.is_none() && ctx.is_untried(control));
    let is_close_button = |control: &&IndexedControl| {
        control.label.is(WordClass::CloseLabel)
            || control.has_label_or_hint(WordClass::CloseLabel) && control.is_in_dialog()
    };
    // The topmost overlay is usually last in the document.
    if let Some(button) =
        reachable.filter(|control| !control.repeated || control.context.is_empty()).filter(is_close_button).last()
    {
        state.step.attempts.insert(button.key());
        return Some(RuleResult::click(button, Feature::Obstacle));
    }
    state.step.attempts.insert(Attempt::Escape(target.id)).then(|| RuleResult::press("Escape", Feature::Obstacle))
}
