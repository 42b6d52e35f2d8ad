//! Opens the tab, section or menu in "under Notifications, ..." first, because another section may have similar controls.

use pilothouse_core::Role;
use pilothouse_text::WordClass;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::scorer::MIN_FOUND_SCORE;
use crate::state::PlanState;

const MIN_SECTION_SCORE: f32 = 0.7;

pub fn open_named_section(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let names_menu = ctx
        .remaining_phrases()
        .any(|it| it.follows(WordClass::LocationPreposition) && ctx.token(it.range.end - 1).is_word("menu"));
    let is_collapsed = |control: &&IndexedControl| {
        control.role == Role::Tab && !control.selected
            || control.expanded == Some(false) && !control.is_dropdown()
            || names_menu && control.is_menu() && control.expanded != Some(true) && !control.repeated
    };
    let collapsed = ctx.page.clickable().filter(is_collapsed).filter(|control| ctx.is_untried(control));
    let collapsed = collapsed.filter(|control| ctx.get_label_coverage(control) > MIN_FOUND_SCORE);
    let locations = ctx.remaining_phrases().filter(|phrase| phrase.follows(WordClass::LocationPreposition));
    let pairs = locations.flat_map(|phrase| {
        collapsed.clone().map(move |control| (phrase, control, ctx.score_label(phrase.range.clone(), control)))
    });
    let (phrase, control, score) = pairs.filter(|it| it.2 >= MIN_SECTION_SCORE).max_by(|a, b| a.2.total_cmp(&b.2))?;
    state.step.consumed_tokens.extend(phrase.range.clone());
    state.step.attempts.insert(control.key());
    Some(RuleResult::click(control, (Feature::NamedOption, score)))
}
