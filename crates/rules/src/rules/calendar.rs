//! Navigates an open calendar to the target month and clicks the day.

use jiff::civil::Date;
use pilothouse_core::Reason;
use pilothouse_text::WordClass;
use pilothouse_text::date::{find_dates, find_month_and_year};
use pilothouse_text::normalize::normalize;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::page::IndexedControl;
use crate::state::{PendingWidget, PlanState};

/// The length of February.
const MIN_DAY_CELL_COUNT: usize = 28;
/// A more distant date takes too many clicks to reach.
const MAX_NAVIGATION_DAYS: i32 = 370;

pub fn select_day(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let Some(PendingWidget::Date { target }) = ctx.state.pending else { return None };
    let days = find_day_cells(ctx);
    if let Some((day, _)) = days.iter().find(|(day, date)| *date == target && !day.disabled) {
        state.pending = None;
        return Some(RuleResult::click(day, Feature::WidgetStep));
    }
    let is_shown = days.iter().any(|(_, date)| *date == target);
    let month_button = days.first().filter(|_| !is_shown).and_then(|(first, date)| {
        let direction = if target < *date { WordClass::PreviousLabel } else { WordClass::NextLabel };
        let month_buttons = ctx.page.clickable().filter(|control| {
            control.has_label_or_hint(direction)
                && !control.label.normalized.contains("year")
                && days.iter().all(|(day, _)| day.id != control.id)
        });
        month_buttons.min_by_key(|control| control.index.abs_diff(first.index))
    });
    let build_error = || RuleResult::blocked(Reason::OptionNotFound, format!("The calendar does not offer {target}."));
    Some(month_button.map_or_else(build_error, |month_button| RuleResult::click(month_button, Feature::WidgetStep)))
}

/// Also selects the typed date `target` if a calendar has opened within `MAX_NAVIGATION_DAYS` of it.
pub fn confirm_typed_date(ctx: &RuleContext, state: &mut PlanState, target: Date) -> RuleResult {
    let is_near = |(day, date): &(&IndexedControl, Date)| {
        ctx.is_new(day) && (target - *date).get_days().abs() < MAX_NAVIGATION_DAYS
    };
    if find_day_cells(ctx).first().is_some_and(is_near) {
        state.pending = Some(PendingWidget::Date { target });
        return RuleResult::Reevaluate;
    }
    let mut selected_cells = ctx.page.clickable().filter(|control| ctx.is_new(control) && control.selected);
    selected_cells
        .find(|control| control.name == target.day().to_string())
        .map_or(RuleResult::Reevaluate, |day| RuleResult::click(day, Feature::WidgetStep))
}

/// The day cells on the page, each with its date.
pub fn find_day_cells<'a>(ctx: &RuleContext<'a>) -> Vec<(&'a IndexedControl<'a>, Date)> {
    let cells = ctx.page.controls.iter().filter(|control| !control.is_field());
    let dated_cells =
        cells.clone().filter(|control| control.name.len() > 5 && control.name.contains(|c: char| c.is_ascii_digit()));
    let dated_cells: Vec<_> =
        dated_cells.filter_map(|control| Some((control, *find_dates(&control.name, ctx.today).first()?))).collect();
    if dated_cells.len() >= MIN_DAY_CELL_COUNT {
        return dated_cells;
    }
    let numbered: Vec<(&IndexedControl, i8)> =
        cells.filter_map(|control| Some((control, control.name.parse().ok()?))).collect();
    let Some(mut month) = find_first_month(ctx, &numbered) else { return Vec::new() };
    // A grid may start with the last days of the previous month. Each decrease in the day number starts a new month.
    let starts_in_previous_month = numbered.iter().take(7).skip(1).any(|(_, day)| *day == 1);
    if starts_in_previous_month {
        month = month.yesterday().map_or(month, |day| day.first_of_month());
    }
    let mut previous = 0;
    let dated = numbered.into_iter().filter_map(|(control, day)| {
        if day < std::mem::replace(&mut previous, day) {
            month = month.last_of_month().tomorrow().ok()?;
        }
        Some((control, month.with().day(day).build().ok()?))
    });
    dated.collect()
}

fn find_first_month(ctx: &RuleContext, cells: &[(&IndexedControl, i8)]) -> Option<Date> {
    let (first, _) = cells.first()?;
    let before = ctx.page.controls[..first.index].iter().rev().take(6).rev();
    let selected: Vec<&str> = before.map(|control| control.value.as_deref().unwrap_or(&control.name)).collect();
    let normalize_caption = |text: &str| Some(normalize(text)).filter(|text| find_dates(text, ctx.today).is_empty());
    let texts = [first.section.clone(), ctx.page.lines.join(" "), selected.join(" ")];
    let lines = ctx.page.lines.iter().filter_map(|line| find_month_and_year(&normalize_caption(line)?));
    lines.chain(texts.iter().filter_map(|text| find_month_and_year(&normalize(text)))).next()
}
