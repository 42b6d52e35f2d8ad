//! Moves the option just selected from the "available" list box to the "chosen" list box.

use pilothouse_core::{Action, Role};
use pilothouse_text::WordClass;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::PlanState;

/// The maximum number of controls between the two list boxes.
const MAX_CONTROL_DISTANCE: usize = 6;

pub fn move_option(ctx: &RuleContext, _: &mut PlanState) -> Option<RuleResult> {
    let Action::Select { target, .. } = &ctx.input.history.last()?.action else { return None };
    let is_list = |control: &IndexedControl| control.role == Role::Listbox;
    let source = ctx.page.get_control(target.id).filter(|control| is_list(control) && control.filled)?;
    let after = &ctx.page.controls[source.index + 1..];
    let between = &after[..after.iter().take(MAX_CONTROL_DISTANCE).position(is_list)?];
    let is_move_button = |control: &&IndexedControl| {
        control.role != Role::Textbox
            && !control.disabled
            && !control.leaves_page()
            && control.label.contains(WordClass::TransferLabel)
            && !control.label.contains(WordClass::AllQuantifier)
    };
    between.iter().find(is_move_button).map(|button| RuleResult::click(button, Feature::WidgetStep))
}
