//! Selects an option in a scripted dropdown that has just been opened.

use pilothouse_core::{Reason, Role};
use pilothouse_text::similarity::AnalyzedText;

use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::Feature;
use crate::grounding::is_same_value;
use crate::page::IndexedControl;
use crate::scorer::MIN_LABEL_SCORE;
use crate::state::{PendingWidget, PlanState};

pub fn select_option(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let Some(PendingWidget::Option { field, target }) = &ctx.state.pending else { return None };
    let terms = AnalyzedText::new(target).terms;
    let is_option = |control: &&IndexedControl| {
        control.id != *field && (ctx.is_new(control) || control.is_in_region(&[Role::Listbox, Role::Menu]))
    };
    let scored = ctx.page.clickable().filter(is_option).map(|control| (control, control.label.score_as_label(&terms)));
    let field_label = ctx.page.get_control(*field).map(|field| field.label.clone()).unwrap_or_default();
    let is_match = |(option, score): &(&IndexedControl, f32)| {
        *score >= MIN_LABEL_SCORE && is_same_value(ctx, &option.name, target, &field_label)
    };
    if let Some(click) = RuleResult::click_best_option(scored.filter(is_match).collect()) {
        state.pending = None;
        return Some(click);
    }
    // A long list has a text field that filters it.
    let mut filters =
        ctx.page.enabled().filter(|control| control.accepts_text() && (ctx.is_new(control) || control.focused));
    if let Some(filter) = filters.find(|control| ctx.is_untried(control)) {
        state.step.attempts.insert(filter.key());
        return Some(RuleResult::act(type_text(filter, target), Feature::WidgetStep));
    }
    Some(RuleResult::blocked(Reason::OptionNotFound, format!("The opened dropdown has no option \"{target}\".")))
}
