//! Checks the result of the last action for errors that the page reports.

use pilothouse_core::{Action, ChangeKind, DeliveryStatus, HistoryEntry, NextStep, Reason};
use pilothouse_text::WordClass;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::state::Attempt;
use crate::state::PlanState;

/// A longer page that mentions an error is treated as content, and not as an error page.
const MAX_ERROR_PAGE_LINE_COUNT: usize = 15;
const MAX_NOTICE_BYTES: usize = 58;

/// Returns `Some` if the goal cannot continue.
pub fn check_last_action(ctx: &RuleContext, state: &mut PlanState, entry: &HistoryEntry) -> Option<RuleResult> {
    if let Some(error) = &entry.error {
        // A stale or covered target is retried; a value that the field rejected is not.
        let reached_page = !matches!(entry.delivery, DeliveryStatus::NotSent | DeliveryStatus::StoppedByGuard);
        return reached_page.then(|| RuleResult::blocked(Reason::ValueRejected, error.clone()));
    }
    let submitted_form = state.submitted_form.take();
    let target = entry.action.target();
    let is_click_or_key = matches!(entry.action, Action::Click { .. } | Action::Press { .. });
    if !is_click_or_key {
        return None;
    }
    let has_no_effect = entry.delivery == DeliveryStatus::NoEffect && entry.changes.is_empty();
    if has_no_effect && state.step.done || entry.delivery == DeliveryStatus::Unknown {
        let target_label = target.map_or("the key".to_owned(), |target| target.label());
        state.warnings.push(format!("Pressing {target_label} had no visible effect."));
    }
    // An empty search result is not a rejection.
    if submitted_form.as_ref().is_some_and(|submitted_form| submitted_form.is_search)
        || state.step.attempts.contains(&Attempt::SiteSearch) && !state.step.done
    {
        return None;
    }
    let observation = ctx.page.observation;
    let title = ctx.page.first_heading.as_ref().unwrap_or(&observation.title);
    let is_error = AnalyzedText::new(title).contains(WordClass::ErrorPageTitle)
        && ctx.page.lines.len() < MAX_ERROR_PAGE_LINE_COUNT;
    if is_error
        && entry.url != observation.url
        && state.step.done
        && AnalyzedText::new(title).get_coverage(&ctx.clause.terms) < 0.3
    {
        return Some(RuleResult::blocked(Reason::TargetNotFound, format!("The site returned an error page: {title}")));
    }
    let is_error_message =
        |text: &&String| text.len() < 300 && AnalyzedText::new(text).contains(WordClass::ErrorMessage);
    let form = submitted_form
        .as_ref()
        .map(|submitted_form| submitted_form.form)
        .or(target.filter(|it| it.submits).map(|it| it.form));
    let has_field = |name: &str| ctx.page.controls.iter().any(|control| control.is_field() && control.name == name);
    let was_rejected = submitted_form.as_ref().is_some_and(|submitted_form| has_field(&submitted_form.name));
    let is_form_present = was_rejected || form.is_some() && entry.url == observation.url;
    let invalid =
        ctx.page.controls.iter().find(|control| {
            is_form_present && control.invalid.is_some() && (was_rejected || Some(control.form) == form)
        });
    let alerts = observation.alerts.iter().filter(|alert| was_rejected || !state.alerts.contains(alert));
    // One or two new lines without a new control are the page's response to the command.
    let is_response = state.step.done
        && ctx.clause.verb.is_command()
        && ctx.clause.verb != Verb::Search
        && entry.changes.len() <= 2
        && !ctx.page.controls.iter().any(|it| ctx.is_new(it));
    let has_control =
        |text: &&String| observation.lines.iter().any(|line| line.text == **text && !line.control_ids.is_empty());
    let added_lines =
        entry.changes.iter().filter(|change| (was_rejected || is_response) && change.kind == ChangeKind::Added);
    let added_lines = added_lines.map(|change| &change.text).filter(|text| !has_control(text));
    // Next to a success message, a long line that mentions errors is help text.
    let has_succeeded = added_lines.clone().any(|line| {
        AnalyzedText::new(line).contains(WordClass::SuccessMessage)
            && !is_error_message(&line)
            && !AnalyzedText::new(line).contains(WordClass::Negation)
    });
    let added_lines = added_lines.filter(|line| !has_succeeded || line.len() < MAX_NOTICE_BYTES);
    let mut errors: Vec<&str> = alerts.chain(added_lines).filter(is_error_message).map(String::as_str).collect();
    errors.extend(invalid.and_then(|control| control.invalid.as_deref()).filter(|explanation| !explanation.is_empty()));
    if let Some(field) = invalid.filter(|control| control.accepts_text() && !control.filled && !control.private) {
        return Some(RuleResult::propose(NextStep::NeedsText { target: field.id }, Feature::MissingValue));
    }
    let message = match (errors.first(), invalid) {
        (Some(error), _) => format!("The page reported an error: {error}"),
        (_, Some(field)) => format!("The page marks {} as invalid. {}", field.label(), observation.alerts.join(" ")),
        _ => return None,
    };
    Some(RuleResult::blocked(Reason::ValueRejected, message.trim().to_owned()))
}
