//! Rejects cookie banners, unless the goal mentions them.

use pilothouse_text::WordClass;
use pilothouse_text::similarity::AnalyzedText;

use super::form::build_toggle_action;
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::Attempt;
use crate::state::PlanState;

pub fn reject_cookies(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if ctx.is_finished()
        || ctx.plan.steps.iter().flat_map(|step| &step.tokens).any(|it| WordClass::ConsentWord.contains(&it.normalized))
    {
        return None;
    }
    let mentions =
        |text: Option<&str>| text.is_some_and(|text| AnalyzedText::new(text).contains(WordClass::ConsentWord));
    let is_about_cookies = |control: &IndexedControl| {
        [&control.label, &control.row, &control.group, &control.hint_text]
            .iter()
            .any(|text| text.contains(WordClass::ConsentWord))
            || mentions(ctx.page.observation.modal.as_deref())
            || !control.repeated
                && ctx.page.body_text().contains(WordClass::ConsentWord)
                && ctx.get_label_coverage(control) < 0.5
    };
    let buttons = ctx
        .page
        .clickable()
        .filter(|control| !control.is_toggle() && control.covered_by.is_none() && !control.off_screen);
    let buttons =
        buttons.filter(|control| !control.leaves_page() && ctx.is_untried(control) && is_about_cookies(control));
    let find_button = |class| buttons.clone().find(|control| control.label.contains(class));
    // A blocking banner without a reject button has the option in its settings.
    let is_blocking = ctx.page.controls.iter().any(|control| control.covered_by.is_some());
    let find_in_settings = || {
        if !ctx.state.step.attempts.contains(&Attempt::CookieSettings) {
            return find_button(WordClass::ManageLabel).filter(|control| !control.label.contains(WordClass::SaveLabel));
        }
        let checked_toggle = ctx.page.enabled().find(|control| {
            control.is_toggle() && control.is_on() && control.covered_by.is_none() && ctx.is_untried(control)
        });
        checked_toggle.or_else(|| find_button(WordClass::SaveLabel)).or_else(|| find_button(WordClass::ConfirmLabel))
    };
    let button = find_button(WordClass::RejectLabel).or_else(|| is_blocking.then(find_in_settings)?)?;
    state.step.attempts.extend([button.key(), Attempt::CookieSettings]);
    Some(RuleResult::act(build_toggle_action(button, false), Feature::Obstacle))
}
