//! Parses and formats dates and times of day.

use jiff::ToSpan;
use jiff::civil::{Date, Time};

use crate::normalize::normalize;
use crate::{LEXICON, WordClass};

/// The maximum number of words in a date: "Friday the 4th of March 2027".
pub(crate) const MAX_DATE_WORD_COUNT: usize = 6;

/// The regions that write the month before the day.
const MONTH_FIRST_REGIONS: [&str; 4] = ["US", "PH", "PR", "GU"];
/// The languages that write the year first, and so the month before the day.
const YEAR_FIRST_LANGUAGES: [&str; 6] = ["zh", "ja", "ko", "hu", "lt", "mn"];
/// The placeholders of a date pattern in English, German, French, Spanish and Italian, with their `strftime` fields.
const PATTERN_FIELDS: [(&[&str], &str); 8] = [
    (&["yyyy", "jjjj", "aaaa"], "%Y"),
    (&["yy", "aa"], "%y"),
    (&["mmmm"], "%B"),
    (&["mmm"], "%b"),
    (&["mm"], "%m"),
    (&["m"], "%-m"),
    (&["dd", "tt", "jj", "gg"], "%d"),
    (&["d"], "%-d"),
];

/// Decides whether `03/04/2027` is in April or in March.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// The order of the BCP 47 tag `locale`. It is `None` for an empty tag, and for English without a region or in
    /// Canada, where both orders are in use.
    pub fn from_locale(locale: &str) -> Option<Self> {
        let mut subtags = locale.split(['-', '_']);
        let language = subtags.next()?.to_lowercase();
        let region = subtags.find(|subtag| subtag.len() == 2).map(str::to_uppercase);
        match (language.as_str(), region.as_deref()) {
            ("", _) | ("en", None | Some("CA")) => None,
            (_, Some(region)) if MONTH_FIRST_REGIONS.contains(&region) => Some(Self::MonthFirst),
            (language, _) if YEAR_FIRST_LANGUAGES.contains(&language) => Some(Self::MonthFirst),
            _ => Some(Self::DayFirst),
        }
    }

    /// The order of the pattern in `hint`, such as "dd/mm/yyyy". A pattern that starts with the year gives `None`.
    pub fn from_hint(hint: &str) -> Option<Self> {
        match find_format(hint)?.trim_start_matches(['%', '-']).chars().next()? {
            'd' => Some(Self::DayFirst),
            'm' | 'b' | 'B' => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

/// The dates in `text`, in order.
pub fn find_dates(text: &str, today: Date) -> Vec<Date> {
    find_dates_in_order(text, today, None)
}

/// Like `find_dates`, with the `order` of `parse_date_in_order`.
pub fn find_dates_in_order(text: &str, today: Date, order: Option<DateOrder>) -> Vec<Date> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (mut dates, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let mut ends = (start + 1..=words.len().min(start + MAX_DATE_WORD_COUNT)).rev();
        let longest_match =
            ends.find_map(|end| Some((end, parse_date_in_order(&words[start..end].join(" "), today, order)?)));
        start = longest_match.map_or(start + 1, |(end, _)| end);
        dates.extend(longest_match.map(|(_, date)| date));
    }
    dates
}

/// Parses all of `text` as a date. A date without a year is its next occurrence from `today`.
pub fn parse_date(text: &str, today: Date) -> Option<Date> {
    parse_date_in_order(text, today, None)
}

/// Like `parse_date`. `order` applies if both orders give a valid date. With `None`, only slashes mean month first.
pub fn parse_date_in_order(text: &str, today: Date, order: Option<DateOrder>) -> Option<Date> {
    let normalized = normalize(text);
    let words: Vec<&str> = normalized.split(' ').collect();
    if let Some(days) = LEXICON.relative_days.get(&normalized) {
        return today.checked_add(days.days()).ok();
    }
    match words[..] {
        [weekday] | ["this" | "next", weekday] if WordClass::Weekday.contains(weekday) => {
            let weekday = jiff::civil::Weekday::from_monday_zero_offset(parse_weekday(weekday)?).ok()?;
            today.nth_weekday(1, weekday).ok()
        }
        ["next", unit] => add_duration(today, "1", unit),
        ["in", count, unit] | [count, unit, "from", "now" | "today"] => add_duration(today, count, unit),
        [a, b, c] if !text.trim().contains(' ') && parse_month(b).is_none() => {
            let default_order = if text.contains('/') { DateOrder::MonthFirst } else { DateOrder::DayFirst };
            parse_numeric_date(a, b, c, order.unwrap_or(default_order))
        }
        [first, ref rest @ ..] if parse_weekday(first).is_some() => {
            parse_textual_date(rest.trim_prefix(&["the"]), today)
        }
        _ => parse_textual_date(&words, today),
    }
}

/// Converts a date that has only digits and separators, such as `03/04/2027`, to ISO 8601.
pub fn convert_to_iso(text: &str, order: Option<DateOrder>) -> Option<String> {
    let is_numeric = text.trim().chars().all(|character| character.is_ascii_digit() || "/.-".contains(character));
    Some(parse_date_in_order(text, Date::ZERO, order).filter(|_| is_numeric)?.to_string())
}

fn add_duration(today: Date, count: &str, unit: &str) -> Option<Date> {
    let cardinal = WordClass::Cardinal.index_of(count).or((count == "a").then_some(1));
    let count = cardinal.map(|count| count as i64).or_else(|| count.parse::<u8>().ok().map(i64::from))?;
    let span = match unit.trim_end_matches('s') {
        "day" => count.days(),
        "week" => count.weeks(),
        "month" => count.months(),
        _ => return None,
    };
    today.checked_add(span).ok()
}

/// Tries year-month-day, then `order`, then the other order.
fn parse_numeric_date(a: &str, b: &str, c: &str, order: DateOrder) -> Option<Date> {
    let build =
        |year: &str, month: &str, day: &str| Date::new(parse_year(year)?, month.parse().ok()?, day.parse().ok()?).ok();
    let (day_first, month_first) = (build(c, b, a), build(c, a, b));
    build(a, b, c).or(if order == DateOrder::DayFirst { day_first.or(month_first) } else { month_first.or(day_first) })
}

fn parse_textual_date(words: &[&str], today: Date) -> Option<Date> {
    let (day, month, rest) = match words {
        [day, "of", name, rest @ ..] | [name, "the", day, rest @ ..] => (*day, parse_month(name)?, rest),
        [a, b, rest @ ..] => {
            parse_month(a).map(|month| (*b, month, rest)).or_else(|| Some((*a, parse_month(b)?, rest)))?
        }
        _ => return None,
    };
    let day = i8::try_from(parse_ordinal(day).or_else(|| day.parse().ok())?).ok()?;
    match rest {
        [] => (today.year()..=today.year().saturating_add(4))
            .filter_map(|year| Date::new(year, month, day).ok())
            .find(|it| *it >= today),
        [year_text] => Date::new(parse_year(year_text)?, month, day).ok(),
        _ => None,
    }
}

fn parse_year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|_| word.len() == 4)
}

/// The 1-based month whose name starts with `word`.
fn parse_month(word: &str) -> Option<i8> {
    find_by_prefix(WordClass::Month.entries(), word).map(|index| index + 1)
}

fn parse_weekday(word: &str) -> Option<i8> {
    find_by_prefix(WordClass::Weekday.entries(), word)
}

fn find_by_prefix(names: &[String], word: &str) -> Option<i8> {
    names.iter().position(|name| word.len() >= 3 && name.starts_with(word)).map(|index| index as i8)
}

/// The 1-based position that "third" or "3rd" denotes.
pub(crate) fn parse_ordinal(word: &str) -> Option<usize> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix)?.parse().ok());
    digits.or_else(|| WordClass::Ordinal.index_of(word).map(|index| index + 1)).filter(|position| *position > 0)
}

/// The first day of the month that occurs with its year in `normalized`, such as a calendar's caption.
pub fn find_month_and_year(normalized: &str) -> Option<Date> {
    let words: Vec<&str> = normalized.split(' ').collect();
    let parse_pair = |name: &str, number: &str| Date::new(parse_year(number)?, parse_month(name)?, 1).ok();
    let month_first = words.windows(2).find_map(|pair| parse_pair(pair[0], pair[1]));
    month_first.or_else(|| words.windows(2).find_map(|pair| parse_pair(pair[1], pair[0])))
}

/// Parses all of `text` as a month and a year, such as "March 2029". Returns the first day of that month.
pub fn parse_month_and_year(text: &str) -> Option<Date> {
    let (name, number) = text.split_once(' ')?;
    Date::new(parse_year(number)?, parse_month(&name.to_lowercase())?, 1).ok()
}

/// Parses all of `text` as a time of day: "19:30", "7:30 pm" or "7pm".
pub fn parse_time(text: &str) -> Option<Time> {
    let text = text.to_lowercase().replace([' ', '.'], "");
    let meridiem =
        [("am", 0), ("pm", 12)].iter().find_map(|(suffix, hours)| Some((text.strip_suffix(suffix)?, *hours)));
    let clock = meridiem.map_or(text.as_str(), |(clock, _)| clock);
    let (hour, minute) =
        clock.split_once(':').or(meridiem.map(|_| (clock, "00"))).filter(|(_, minute)| minute.len() == 2)?;
    let hour: i8 = hour.parse().ok()?;
    Time::new(meridiem.map_or(hour, |(_, hours)| hour % 12 + hours), minute.parse().ok()?, 0, 0).ok()
}

/// Formats `date` with the pattern in `hint`, such as "dd/mm/yyyy". Returns `None` if `hint` has no pattern.
pub fn format_with_hint(date: Date, hint: &str) -> Option<String> {
    Some(date.strftime(&find_format(hint)?).to_string())
}

/// The `strftime` format of the first word of `hint` that consists of three placeholders.
fn find_format(hint: &str) -> Option<String> {
    let convert_pattern = |pattern: &str| {
        let characters = Vec::from_iter(pattern.trim_matches(|c: char| !c.is_alphabetic()).chars());
        let convert_run = |run: &[char]| {
            let run = String::from_iter(run);
            let field = PATTERN_FIELDS.iter().find(|(placeholders, _)| placeholders.contains(&run.as_str()));
            field.map(|(_, field)| (*field).to_owned()).or(["/", ".", "-"].contains(&run.as_str()).then_some(run))
        };
        let format: String = characters.chunk_by(|a, b| a == b).map(convert_run).collect::<Option<_>>()?;
        (format.matches('%').count() == 3 && format.contains('d') && format.contains(['y', 'Y'])).then_some(format)
    };
    hint.to_lowercase().split([' ', '(', ')']).find_map(convert_pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SATURDAY: Date = Date::constant(2027, 1, 2);

    #[test]
    fn parses_dates() {
        for (text, expected) in [
            ("4 March 2027", Some("2027-03-04")),
            ("March 4th, 2028", Some("2028-03-04")),
            ("Friday the 5th of March", Some("2027-03-05")),
            ("1 Jan", Some("2028-01-01")),
            ("2027-03-04", Some("2027-03-04")),
            ("03/04/2027", Some("2027-03-04")),
            ("25/04/2027", Some("2027-04-25")),
            ("4.3.2027", Some("2027-03-04")),
            ("tomorrow", Some("2027-01-03")),
            ("next Saturday", Some("2027-01-09")),
            ("in two weeks", Some("2027-01-16")),
            ("30 February 2027", None),
            ("March 2027", None),
            ("1.2.3", None),
        ] {
            assert_eq!(parse_date(text, SATURDAY).map(|date| date.to_string()).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn resolves_ambiguous_date_by_hint_or_locale() {
        let parse = |text, order| parse_date_in_order(text, SATURDAY, order).unwrap().to_string();
        for hint in ["DD/MM/YYYY", "Anreise (TT.MM.JJJJ)", "jj/mm/aaaa", "Format: d/m/yyyy."] {
            assert_eq!(parse("03/04/2027", DateOrder::from_hint(hint)), "2027-04-03", "{hint}");
        }
        assert_eq!(parse("03-04-2027", DateOrder::from_hint("MM-DD-YYYY")), "2027-03-04");
        assert_eq!(parse("25/04/2027", DateOrder::from_hint("MM/DD/YYYY")), "2027-04-25");
        assert_eq!(["YYYY-MM-DD", "Add a summary"].map(DateOrder::from_hint), [None, None]);
        for (locale, expected) in [("en-GB", "2027-04-03"), ("de", "2027-04-03"), ("en_US", "2027-03-04")] {
            assert_eq!(parse("03/04/2027", DateOrder::from_locale(locale)), expected, "{locale}");
        }
        assert_eq!(["", "en", "en-CA"].map(DateOrder::from_locale), [None; 3]);
    }

    #[test]
    fn parses_times() {
        for (text, expected) in [("7pm", Some("19:00:00")), ("12:05 AM", Some("00:05:00")), ("7", None), ("16:9", None)]
        {
            assert_eq!(parse_time(text).map(|time| time.to_string()).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn formats_date_with_pattern_from_hint() {
        assert_eq!(format_with_hint(SATURDAY, "Born (DD.MM.YYYY)").as_deref(), Some("02.01.2027"));
        assert_eq!(format_with_hint(SATURDAY, "DD-MMM-YY").as_deref(), Some("02-Jan-27"));
        assert_eq!(format_with_hint(SATURDAY, "Born"), None);
    }
}
