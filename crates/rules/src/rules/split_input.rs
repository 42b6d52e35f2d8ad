//! Types the rest of a text into the next field if the last field accepted only a prefix, as the fields of a one-time
//! code do.

use pilothouse_core::{Action, InputValue};

use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::Feature;
use crate::state::PlanState;

pub fn type_remainder(ctx: &RuleContext, _: &mut PlanState) -> Option<RuleResult> {
    let Action::Type { target, value: InputValue::Text { text } } = &ctx.input.history.last()?.action else {
        return None;
    };
    let field = ctx.page.get_control(target.id)?;
    let rest = text.strip_prefix(field.value.as_deref()?)?.trim_start_matches([' ', '-']);
    let next = ctx.page.controls.get(field.index + 1).filter(|next| next.accepts_text() && !next.filled)?;
    (!rest.is_empty() && next.rect.y == field.rect.y)
        .then(|| RuleResult::act(type_text(next, rest), Feature::WidgetStep))
}
