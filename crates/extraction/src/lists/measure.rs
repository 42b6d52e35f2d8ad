//! A `Measure` is a numeric column of a list, which need not be a table.

use indexmap::IndexMap;
use pilothouse_core::truncate;
use pilothouse_text::lexicon::{Attribute, PhraseList};
use pilothouse_text::quantity::{Dimension, Quantity};
use pilothouse_text::{Token, WordClass, split_words};

use super::record::{Cell, Record};

/// The qualifier of a relative date, such as "2 days ago".
const RELATIVE_DATE_QUALIFIER: &str = "ago";

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// Its heading, or else the word beside its numbers, as in "120 reviews".
    pub name: Vec<Token>,
    pub dimension: Dimension,
    /// Whether it holds the records' IDs, which are not measurements.
    pub is_identifier: bool,
    /// Identifies the column across records.
    key: String,
}

/// The value of a measure in one record.
#[derive(Clone)]
pub struct Value<'a> {
    pub cell: &'a Cell,
    pub quantity: Quantity,
    /// The text that changes the quantity's meaning, such as "per month". Values with different ones are not comparable.
    qualifier: String,
}

impl Value<'_> {
    pub fn is_relative_date(&self) -> bool {
        self.qualifier == RELATIVE_DATE_QUALIFIER
    }
}

impl Measure {
    fn new(record: &Record, cell: &Cell, quantity: &Quantity) -> Self {
        let is_name = |word: &&Token| !word.starts_with_digit() && !word.is_stop_word() && !word.span.is_empty();
        let after = cell.words.iter().filter(is_name).find(|word| word.span.start == quantity.span.end + 1);
        let before = cell.words.iter().filter(is_name).rfind(|word| word.span.end < quantity.span.start);
        let is_date = match after {
            Some(word) => word.normalized == RELATIVE_DATE_QUALIFIER,
            None => quantity.is_year() && may_hold_years(&cell.heading, quantity),
        };
        let dimension = if is_date { Dimension::Date } else { quantity.dimension() };
        let neighbor = if dimension == Dimension::Date { before } else { after.or(before) };
        let name = if cell.heading.is_empty() { Vec::from_iter(neighbor.cloned()) } else { cell.heading.clone() };
        let is_named = !cell.heading.is_empty() || matches!(dimension, Dimension::Scalar | Dimension::Date);
        let key = match is_named {
            _ if cell.is_in_column => join_stems(&name),
            true => format!("{}[{}]", join_stems(&name), dimension == Dimension::Date && !quantity.is_year()),
            false => format!("[{dimension:?}]"),
        };
        Self { name, dimension, key, is_identifier: record.is_key(cell) && dimension == Dimension::Scalar }
    }

    /// The measures that at least a third of `records` have. Numbers in record labels are excluded.
    pub fn collect(records: &[&Record]) -> Vec<Self> {
        let mut seen = IndexMap::<String, (Self, usize)>::new();
        for record in records {
            for (cell, quantity) in get_quantities(record) {
                // A date may precede a time in its column, and a sentence may contain a number.
                let is_column_value = std::ptr::eq(quantity, &cell.quantities[0])
                    && (cell.is_numeric_value() || !quantity.is_scalar() && cell.words.len() <= 8);
                if cell.is_in_column && !is_column_value {
                    continue;
                }
                let measure = Self::new(record, cell, quantity);
                let (first, count) = seen.entry(measure.key.clone()).or_insert((measure.clone(), 0));
                *count += 1;
                // A column of counts can contain a value that looks like a year.
                if first.dimension == Dimension::Date && measure.dimension == Dimension::Scalar {
                    first.dimension = Dimension::Scalar;
                }
            }
        }
        seen.into_values().filter(|(_, count)| 3 * count >= records.len()).map(|(measure, _)| measure).collect()
    }

    /// The cell of `record` that has this measure, whether or not it parses.
    pub fn find_cell<'a>(&self, record: &'a Record) -> Option<&'a Cell> {
        let column_cell = record.cells.iter().find(|cell| cell.is_in_column && join_stems(&cell.heading) == self.key);
        column_cell.or_else(|| Some(self.find_in_card(record)?.0))
    }

    /// Of several prices in a card, returns the lowest that is not marked as a `SecondaryPrice`.
    fn find_in_card<'a>(&self, record: &'a Record) -> Option<(&'a Cell, &'a Quantity)> {
        let matching =
            get_quantities(record).filter(|(cell, quantity)| Self::new(record, cell, quantity).key == self.key);
        let get_rank = |(cell, quantity): &(&Cell, &Quantity)| {
            let price = if self.dimension == Dimension::Money { quantity.value } else { 0.0 };
            (is_secondary_price(cell, quantity), !cell.is_numeric_value(), price)
        };
        matching.min_by(|a, b| get_rank(a).partial_cmp(&get_rank(b)).unwrap_or(std::cmp::Ordering::Equal))
    }

    /// The value in `record`, or `None` if it shows none. It is an error if its cell is not exactly one value.
    pub fn read_value<'a>(&self, record: &'a Record) -> Result<Option<Value<'a>>, String> {
        let Some(cell) = self.find_cell(record).filter(|cell| !cell.is_blank()) else { return Ok(None) };
        let value = match self.find_in_card(record) {
            Some((cell, quantity)) if !cell.is_in_column => parse_card_value(cell, quantity),
            _ => parse_column_value(cell),
        };
        let mut value = value.ok_or_else(|| {
            format!(
                "“{}” in the record “{}” is not a single number or date.",
                truncate(&cell.text, 60),
                truncate(&record.label().text, 60)
            )
        })?;
        if value.is_relative_date() {
            value.quantity.value = -value.quantity.value;
            let suffix = format!(" {RELATIVE_DATE_QUALIFIER}");
            if value.cell.text[value.quantity.span.end..].starts_with(&suffix) {
                value.quantity.span.end += suffix.len();
            }
        }
        Ok(Some(value))
    }

    /// The value in each of `records`. It is an error if one does not parse, or if two are not comparable.
    pub fn read_values<'a>(&self, records: &[&'a Record]) -> Result<Vec<Option<Value<'a>>>, String> {
        let values: Vec<_> = records.iter().map(|record| self.read_value(record)).collect::<Result<_, _>>()?;
        let mut nonzero = values.iter().flatten().filter(|value| value.quantity.value != 0.0);
        let Some(first) = nonzero.next() else { return Ok(values) };
        match nonzero.find(|other| other.quantity.unit != first.quantity.unit || other.qualifier != first.qualifier) {
            Some(other) => Err(describe_mismatch(&first.cell.text, &other.cell.text)),
            None => Ok(values),
        }
    }

    /// Scores `word` as its name: 4 for the same stem, 3 for a synonym, 1 for an attribute of its dimension, or 0.
    pub fn score_name(&self, word: &Token) -> usize {
        let matches_dimension = Attribute::find_by_name(word).is_some_and(|it| it.dimension == Some(self.dimension));
        let has_other_name = self.dimension == Dimension::Money
            && (self.names_dimension(Dimension::Money)
                || WordClass::SecondaryPrice.match_prefix(&self.name).is_some() && !self.key.starts_with('['));
        if self.name.contains(word) {
            4
        } else if word.has_synonym_in(&self.name) {
            3
        } else {
            usize::from(matches_dimension && !has_other_name)
        }
    }

    /// Whether its name is an attribute of `dimension`, as "Price" is of `Money`.
    pub fn names_dimension(&self, dimension: Dimension) -> bool {
        self.name.iter().filter_map(Attribute::find_by_name).any(|attribute| attribute.dimension == Some(dimension))
    }

    /// The one of `measures` that best matches `words` and `dimension`. Of equal matches, it is the one with the fewest
    /// other words, or the creation date. Returns `None` if that leaves several.
    pub fn find_by_name<'a>(measures: &'a [Self], words: &[&Token], dimension: Option<Dimension>) -> Option<&'a Self> {
        let is_compatible = |measure: &&Self| {
            dimension.is_none_or(|required| measure.dimension == required || measure.dimension == Dimension::Scalar)
        };
        let get_rank = |measure: &Self| {
            let name_score: usize = words.iter().map(|word| measure.score_name(word)).sum();
            let is_extra = |name: &&Token| !name.is_stop_word() && !words.iter().any(|word| word.is_synonym_of(name));
            let is_primary = WordClass::PrimaryHeading.occurs_in(&measure.name);
            let has_extra_word = measure.name.iter().any(|name| is_extra(&name));
            (2 * name_score + usize::from(Some(measure.dimension) == dimension), !has_extra_word, is_primary)
        };
        let candidates =
            Vec::from_iter(measures.iter().filter(is_compatible).filter(|measure| get_rank(measure).0 > 0));
        let best_rank = candidates.iter().map(|measure| get_rank(measure)).max()?;
        match Vec::from_iter(candidates.into_iter().filter(|measure| get_rank(measure) == best_rank))[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

pub fn describe_mismatch(first: &str, second: &str) -> String {
    let (first, second) = (truncate(first, 60), truncate(second, 60));
    format!("“{first}” and “{second}” are in different currencies or units, which cannot be compared.")
}

fn join_stems(words: &[Token]) -> String {
    words.iter().map(|word| word.stem.as_str()).collect()
}

fn may_hold_years(heading: &[Token], number: &Quantity) -> bool {
    match heading.iter().find_map(Attribute::find_by_name) {
        Some(attribute) => attribute.dimension == Some(Dimension::Date),
        None => {
            heading.is_empty()
                || heading.iter().any(|word| word.normalized.ends_with("ed"))
                || number.value > 1900.0 && number.value < 2100.0 && !WordClass::IdentifierHeading.matches(heading)
        }
    }
}

fn get_quantities(record: &Record) -> impl Iterator<Item = (&Cell, &Quantity)> {
    let is_measured = |cell: &&Cell| {
        record.cells.len() == 1 || !std::ptr::eq(*cell, record.label()) || cell.is_in_column && cell.is_numeric_value()
    };
    record
        .cells
        .iter()
        .filter(is_measured)
        .flat_map(|cell| cell.quantities.iter().map(move |quantity| (cell, quantity)))
}

fn is_secondary_price(cell: &Cell, quantity: &Quantity) -> bool {
    let before = cell.words.iter().rfind(|word| word.span.end <= quantity.span.start && !word.span.is_empty());
    let after = cell.words.iter().find(|word| word.span.start == quantity.span.end + 1 && word.normalized != "was");
    before.into_iter().chain(after).any(|word| WordClass::SecondaryPrice.matches_word(word))
}

/// Parses all of `cell`. The text beside its quantity becomes the qualifier.
fn parse_column_value(cell: &Cell) -> Option<Value<'_>> {
    let has_former_price = cell.quantities.len() > 1 && cell.quantities.iter().any(|it| is_secondary_price(cell, it));
    let is_in_parentheses = |quantity: &Quantity| cell.text[..quantity.span.start].trim_end().ends_with('(');
    let is_aside = |quantity: &&Quantity| {
        cell.quantities.len() > 1 && (is_secondary_price(cell, quantity) || is_in_parentheses(quantity))
    };
    let (mut quantity, time) = match Vec::from_iter(cell.quantities.iter().filter(|it| !is_aside(it)))[..] {
        [only] => (only.clone(), None),
        [date, time, ..] if date.dimension() == Dimension::Date && time.dimension() == Dimension::TimeOfDay => {
            (date.clone(), Some(time))
        }
        _ => return None,
    };
    let mut rest = cell.text.clone();
    for span in time.iter().map(|time| time.span.clone()).chain([quantity.span.clone()]) {
        rest.replace_range(span, " ");
    }
    if let Some(time) = time {
        quantity.add_time_of_day(time);
    }
    let is_date = quantity.dimension() == Dimension::Date;
    let is_significant = |word: &Token| {
        let is_weekday = word.normalized.len() > 2
            && WordClass::Weekday.entries().iter().any(|name| name.starts_with(&word.normalized));
        word.normalized.contains(char::is_alphanumeric) && !(is_date && (is_weekday || word.is_stop_word()))
    };
    if cell.quantities.len() > 1 && !is_date {
        rest = if has_former_price { String::new() } else { rest.split('(').next().unwrap_or_default().to_owned() };
    }
    let symbols = rest
        .trim_prefix('+')
        .chars()
        .filter(|character| !character.is_alphanumeric() && !" ,.*†\u{a0}".contains(*character));
    let words = Vec::from_iter(split_words(&rest).into_iter().filter(is_significant));
    // Digits outside the quantity are a number that did not parse.
    let has_stray_digits = !is_date && rest.contains(char::is_numeric);
    (!has_stray_digits).then(|| Value { cell, quantity, qualifier: join_stems(&words) + &String::from_iter(symbols) })
}

/// A card has other text beside its values, so only a range, a bound and a rate such as "per night" are significant.
fn parse_card_value<'a>(cell: &'a Cell, quantity: &Quantity) -> Option<Value<'a>> {
    let after = &cell.text[quantity.span.end..];
    let is_range_with = |other: &Quantity| {
        let between =
            cell.text.get(quantity.span.end..other.span.start).or(cell.text.get(other.span.end..quantity.span.start));
        between.is_some_and(|between| matches!(between.trim(), "-" | "–" | "to"))
    };
    let is_time_range = matches!(quantity.dimension(), Dimension::Date | Dimension::TimeOfDay);
    if after.starts_with('+') && quantity.is_scalar() || !is_time_range && cell.quantities.iter().any(is_range_with) {
        return None;
    }
    let qualifier = match &split_words(after)[..] {
        [period, ..] if after.trim_start().starts_with('/') => period.stem.clone(),
        [per, period, ..] if ["per", "a", "an"].contains(&per.normalized.as_str()) => period.stem.clone(),
        [word, ..] if word.normalized == RELATIVE_DATE_QUALIFIER || WordClass::RateAdverb.matches_word(word) => {
            word.stem.clone()
        }
        _ => String::new(),
    };
    let mut quantity = quantity.clone();
    let time = cell.quantities.iter().find(|time| time.dimension() == Dimension::TimeOfDay);
    if let (Dimension::Date, Some(time)) = (quantity.dimension(), time) {
        quantity.add_time_of_day(time);
    }
    Some(Value { cell, quantity, qualifier })
}

/// The words of the first entry of `phrases`, which is the usual name of its attribute or state.
pub fn split_first_entry(phrases: &PhraseList) -> Vec<Token> {
    phrases.entries().first().map_or_default(|entry| split_words(entry))
}
