//! Dates and times of day as quantities.

use std::ops::Range;

use jiff::civil::Date;

use super::{Dimension, Quantity};
use crate::date::{DateOrder, find_dates_in_order};

const DAYS_PER_YEAR: f64 = 366.0;
const MINUTES_PER_DAY: f64 = 1440.0;
/// A two-digit year above this is in the 20th century, as in POSIX.
const MAX_SHORT_YEAR: u8 = 68;

/// The date that a text denotes in each `DateOrder`. The two are equal unless the text is ambiguous.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct DateReadings {
    day_first: Date,
    month_first: Date,
    selected: Date,
    /// The only order in which a numeric date is valid.
    implied_order: Option<DateOrder>,
    /// False for a month and a year, such as "March 2027".
    has_day: bool,
}

fn to_fractional_year(date: Date) -> f64 {
    f64::from(date.year()) + f64::from(date.day_of_year() - 1) / DAYS_PER_YEAR
}

impl Quantity {
    /// Parses `text[span]`. An ambiguous date is read in `default_order`, except that dots always mean day first.
    pub(super) fn parse_date(text: &str, span: Range<usize>, default_order: DateOrder) -> Option<Self> {
        let source = &text[span.clone()];
        let is_numeric = !source.contains(char::is_alphabetic);
        let expanded = match source.rsplit_once('/').map(|(start, year)| (start, year.parse::<u8>())) {
            Some((start, Ok(year))) if source.find('/') < Some(4) => {
                format!("{start}/{}{year:02}", if year > MAX_SHORT_YEAR { 19 } else { 20 })
            }
            _ => source.to_owned(),
        };
        let find_date = |text: &str, order| {
            find_dates_in_order(text, Date::ZERO, Some(order)).into_iter().find(|date| date.year() > 999)
        };
        let full_date = find_date(&expanded, DateOrder::DayFirst);
        let day_first = full_date.or_else(|| find_date(&format!("1 {source}"), DateOrder::DayFirst))?;
        let has_open_order = is_numeric && source.find(['/', '-']).is_some_and(|offset| offset <= 2);
        let month_first = if has_open_order { find_date(&expanded, DateOrder::MonthFirst)? } else { day_first };
        let implied_order = (has_open_order && day_first.day() > 12).then(|| {
            let starts_with_day = source.starts_with(&day_first.day().to_string());
            if starts_with_day { DateOrder::DayFirst } else { DateOrder::MonthFirst }
        });
        let dates =
            DateReadings { day_first, month_first, selected: day_first, implied_order, has_day: full_date.is_some() };
        let mut quantity = Self { dates: Some(dates), ..Self::new(0.0, Dimension::Date, span) };
        quantity.set_date_order(default_order);
        Some(quantity)
    }

    /// Rereads an ambiguous date in `order`. Other quantities are unchanged.
    pub fn set_date_order(&mut self, order: DateOrder) {
        if let Some(dates) = &mut self.dates {
            dates.selected = if order == DateOrder::DayFirst { dates.day_first } else { dates.month_first };
            self.value = to_fractional_year(dates.selected);
            self.written_value = self.value;
        }
    }

    pub fn is_ambiguous_date(&self) -> bool {
        self.dates.is_some_and(|dates| dates.day_first != dates.month_first)
    }

    /// The only order in which this numeric date is valid, as `DayFirst` for `25/03/2027`.
    pub fn get_implied_date_order(&self) -> Option<DateOrder> {
        self.dates?.implied_order
    }

    /// The 0-based month of a date.
    pub fn get_month_index(&self) -> Option<usize> {
        usize::try_from(self.dates?.selected.month() - 1).ok()
    }

    /// Adds the `Dimension::TimeOfDay` quantity `time` to this date, so that timestamps of one day can be ranked.
    pub fn add_time_of_day(&mut self, time: &Self) {
        self.value += time.value / MINUTES_PER_DAY / DAYS_PER_YEAR;
    }

    /// The value of this date at the precision of the date `limit`: the start of its day or of its month.
    pub(crate) fn truncate_date_like(&self, limit: &Self) -> Option<f64> {
        let date = self.dates?.selected;
        Some(to_fractional_year(if limit.dates?.has_day { date } else { date.first_of_month() }))
    }
}
