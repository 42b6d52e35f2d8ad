//! Resumes a step whose click only opened a menu, or a page of further links.

use pilothouse_core::Role;

use super::ranking;
use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::state::{PendingWidget, PlanState};

pub fn resume_step(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let mut resumed = PlanState { pending: None, ..state.clone() };
    let should_resume = match state.pending.take()? {
        PendingWidget::SimilarLink { before, warning_count } => {
            resumed.step = *before;
            resumed.warnings.truncate(warning_count);
            let candidate = ranking::find_best_candidate(&RuleContext { state: &resumed, ..*ctx });
            candidate.is_some_and(|candidate| !candidate.features.contains(Feature::Paraphrase))
        }
        PendingWidget::Menu { before, is_declared } => {
            resumed.step = *before;
            let mut new_controls = ctx.page.enabled().filter(|control| ctx.is_new(control)).peekable();
            let is_same_url = ctx.input.history.last().is_some_and(|entry| entry.url == ctx.page.observation.url);
            let is_heading =
                ctx.last_clicked().is_some_and(|it| it.role != Role::Button && ctx.page.get_control(it.id).is_some());
            // "New issue" has appeared under "+", or a Delete button under the heading "Delete".
            let has_new_match = || {
                let candidate = ranking::find_best_candidate(&RuleContext { state: &resumed, ..*ctx });
                candidate.is_some_and(|it| {
                    let is_entry = it.control.leaves_page() && it.match_score.label_tokens.len() > 1;
                    ctx.is_new(it.control) && (is_entry || is_heading && it.control.role == Role::Button)
                })
            };
            is_same_url
                && new_controls.peek().is_some()
                && new_controls.all(|control| !control.is_field() && !control.is_in_dialog())
                && (is_declared || has_new_match())
        }
        _ => return None,
    };
    if should_resume {
        *state = resumed;
    }
    Some(RuleResult::Reevaluate)
}
