//! Computes counts, totals, averages, extremes and listings over a selection.

use std::collections::HashSet;

use pilothouse_text::goal::{QuestionKind, QuestionTerm};
use pilothouse_text::lexicon::AnswerType;
use pilothouse_text::quantity::Dimension;
use pilothouse_text::{Token, WordClass};

use super::Rejection;
use super::measure::{Measure, Value, split_first_entry};
use super::record::{Cell, Record};
use super::reduce::{AggregationRow, reduce};
use super::select::Selection;
use super::terms::names_column;
use crate::finding::Finding;

/// A row that equals the sum of at least this many others is unlikely to do so by chance.
const MIN_SUMMED_ROW_COUNT: usize = 4;

impl<'a> Selection<'a> {
    pub fn list_records(&self) -> Result<Finding, Rejection> {
        let question = self.question;
        let lists_all =
            question.kind == QuestionKind::List && question.words.iter().all(|word| word.normalized != "which");
        let requests_cell = self.columns.iter().any(|term| !self.names_records(term));
        // An answer that only repeats the record's name from the question is useless.
        let repeats_question = self.is_selected_by_label
            && self.named_records.len() == 1
            && self.condition_count == 0
            && !requests_cell
            && self.find_subject(self.named_records[0]).is_none_or(|subject| self.repeats_question(subject));
        // In "Which users are admins", an unused column is a condition that could not be applied.
        let is_predicate = |term: &&QuestionTerm| !self.names_records(term) && question.is_predicate(term);
        let has_blank_subject = self.matches.iter().any(|record| self.find_subject(record).is_none_or(Cell::is_blank));
        if !lists_all && (!self.is_filtered() || repeats_question)
            || has_blank_subject
            || self.columns.iter().any(is_predicate)
        {
            return Err(Rejection::Unrelated);
        }
        self.reduce_matches(QuestionKind::List, &[])
    }

    pub fn count_records(&self) -> Result<Finding, Rejection> {
        // "How many pages has Dune" reads a column; "how many books" counts records.
        if let Some(measure) = self.find_counted_measure() {
            self.require_used_columns(|term| measure.score_name(&term.word) > 0)?;
            return self.reduce_matches(QuestionKind::Total, &measure.read_values(&self.matches)?);
        }
        if let Some(record) = self.find_statistic() {
            return self.read_statistic(record);
        }
        let noun = self.find_counted_column();
        self.require_used_columns(|term| noun.is_some_and(|cell| cell.heading.contains(&term.word)))?;
        let Some(column) = noun else { return self.reduce_matches(QuestionKind::Count, &[]) };
        let cells = self.matches.iter().filter_map(|record| record.find_cell(&column.heading));
        let count = cells.filter(|cell| !cell.is_blank()).map(|cell| &cell.text).collect::<HashSet<_>>().len();
        // The customers in a list of orders are not all customers.
        let has_own_list =
            [WordClass::EntityNoun, WordClass::PersonNoun].iter().any(|class| class.occurs_in(&column.heading));
        let is_other_list = !self.is_named
            && (self.name.get_noun().is_some()
                || !self.all_records[0].is_key(column)
                || !self.name.is_main()
                || count < self.matches.len());
        if has_own_list
            && is_other_list
            && !self.is_filtered()
            && !WordClass::DistinctWord.occurs_in(&self.question.words)
        {
            return Err(Rejection::Unrelated);
        }
        let cited = if self.matches.is_empty() { self.all_records } else { &self.matches };
        let quotes = cited.iter().map(|record| record.quote.clone()).collect();
        Ok(Finding { number: Some(count as f64), ..Finding::new(count.to_string(), quotes) })
    }

    /// The only record whose label has the counted noun in the plural. "Users | 42" is a figure, not a user.
    fn find_statistic(&self) -> Option<&'a Record> {
        let noun = self.question.find_record_noun()?;
        let has_plural_noun =
            |record: &&&Record| record.label().words.iter().any(|word| *word == noun.word && word.is_plural());
        match self.matches[..] {
            [record] if has_plural_noun(&&record) && !self.name.is_named_by(&noun.word) => Some(record),
            _ => None,
        }
    }

    fn read_statistic(&self, record: &Record) -> Result<Finding, Rejection> {
        let is_requested =
            |word: &Token| word.has_synonym_in(&self.question.words) || WordClass::OptionalWord.matches_word(word);
        let numeric_cells = Vec::from_iter(record.cells.iter().filter(|cell| !cell.quantities.is_empty()));
        match numeric_cells[..] {
            [cell]
                if let [number] = &cell.quantities[..]
                    && number.is_scalar()
                    && number.span.len() == cell.text.len()
                    && record.label().words.iter().all(is_requested)
                    && (cell.heading.is_empty() || !record.is_key(cell)) =>
            {
                Ok(Finding {
                    number: Some(number.value),
                    ..Finding::new(cell.text.clone(), vec![record.quote.clone()])
                })
            }
            _ => Err(Rejection::Unrelated),
        }
    }

    /// Whether the count is the number of records, as opposed to a sum or a number of distinct values.
    pub fn counts_records(&self) -> bool {
        self.question.kind == QuestionKind::Count
            && self.find_counted_measure().is_none()
            && self.find_counted_column().is_none()
    }

    /// `summaries` are the list's own totals, which a computed total must not contradict.
    pub fn aggregate_measure(&self, summaries: &[&Record]) -> Result<Finding, Rejection> {
        let question = self.question;
        let Some((kind, measure)) = self.find_measure() else { return self.find_most_frequent() };
        let is_sum = matches!(kind, QuestionKind::Total | QuestionKind::Average);
        let subject = self.find_subject(self.all_records[0]);
        self.require_used_columns(|term| {
            let is_displayed = !is_sum
                && (term.index < question.cue.start && !question.is_predicate(term)
                    || subject.is_some_and(|cell| names_column(question, term, cell)));
            measure.score_name(&term.word) > 0 || is_displayed
        })?;
        if WordClass::OrdinalHeading.matches(&measure.name)
            || is_sum && matches!(measure.dimension, Dimension::Date | Dimension::TimeOfDay)
        {
            return Err(format!(
                "The values under “{}” are not amounts, so they cannot be ranked or added.",
                measure.name.first().map_or("", |word| &word.text)
            )
            .into());
        }
        self.reject_unmarked_total(measure)?;
        if !is_sum {
            let values = measure.read_values(&self.matches)?;
            return match self.find_extreme_sum(kind, measure, &values)? {
                Some(finding) => Ok(finding),
                None => self.reduce_matches(kind, &values),
            };
        }
        let mut values = measure.read_values(&self.matches)?;
        if kind == QuestionKind::Average {
            return self.reduce_matches(kind, &values);
        }
        self.multiply_by_quantities(measure, &mut values)?;
        self.reject_unsigned_transactions(&values)?;
        let finding = self.reduce_matches(kind, &values)?;
        self.reconcile_total(finding, measure, summaries)
    }

    /// Rejects a question with a column that its answer does not use, because that column is an unparsed condition.
    pub fn require_used_columns(&self, is_used: impl Fn(&QuestionTerm) -> bool) -> Result<(), Rejection> {
        let is_accounted_for = |term: &&QuestionTerm| {
            is_used(term) || self.names_records(term) || WordClass::OptionalWord.matches_word(&term.word)
        };
        self.columns.iter().all(is_accounted_for).then_some(()).ok_or(Rejection::Unrelated)
    }

    /// `values` is indexed like `matches`, and is empty for a count or a listing.
    fn reduce_matches(&self, kind: QuestionKind, values: &[Option<Value>]) -> Result<Finding, Rejection> {
        let question = self.question;
        if self.matches.is_empty() {
            let text = if question.kind == QuestionKind::Count { "0" } else { "None" };
            let quotes = self.all_records.iter().map(|record| record.quote.clone()).collect();
            let is_answer =
                question.kind == QuestionKind::Count || question.is_aggregate() && !self.named_records.is_empty();
            return is_answer
                .then(|| Finding { number: Some(0.0), ..Finding::new(text.into(), quotes) })
                .ok_or(Rejection::Unrelated);
        }
        let is_sum = matches!(kind, QuestionKind::Total | QuestionKind::Average);
        let mut rows = Vec::new();
        for (index, record) in self.matches.iter().enumerate() {
            let value = values.get(index).and_then(Option::as_ref);
            // A cell that spans several records is added once.
            let previous = index.checked_sub(1).and_then(|index| values.get(index)?.as_ref());
            if is_sum
                && value
                    .zip(previous)
                    .is_some_and(|(value, previous)| value.cell.is_repeated && value.cell.text == previous.cell.text)
            {
                continue;
            }
            let has_label = !is_sum && kind != QuestionKind::Count;
            rows.push(AggregationRow {
                label: if has_label {
                    self.describe_record(record, value.map(|value| value.cell))?
                } else {
                    String::new()
                },
                quote: &record.quote,
                record: Some(record),
                value: value.map(|value| (value.cell.text.as_str(), &value.quantity)),
            });
        }
        let finding = reduce(kind, question.ranks.clone(), rows)?;
        let has_tie = finding.records.len() > question.ranks.len();
        if !is_sum && has_tie && values.iter().flatten().any(Value::is_relative_date) {
            return Err("The records show only approximate dates, and several of them tie.".to_owned().into());
        }
        Ok(finding)
    }

    fn find_quantity_measure(&self) -> Option<&Measure> {
        self.measures.iter().find(|measure| WordClass::QuantityHeading.matches(&measure.name))
    }

    fn find_counted_measure(&self) -> Option<&Measure> {
        let question = self.question;
        let noun = question.find_record_noun();
        let is_counted = |term: &&&QuestionTerm| {
            noun.is_some_and(|noun| term.index <= noun.index)
                && !(self.names_records(term) && self.name.is_named_by(&term.word))
        };
        let find_named = |words: &[&Token]| {
            Measure::find_by_name(&self.measures, words, None).filter(|measure| {
                !matches!(measure.dimension, Dimension::Money | Dimension::Date) && !measure.is_identifier
            })
        };
        // "How many blue kettles are in stock" asks for the stock of one product.
        let find_stock = || {
            let filters = question.state_filters.iter().filter(|filter| filter.is_positive);
            let names = Vec::from_iter(filters.filter_map(|filter| split_first_entry(&filter.state.positive).pop()));
            find_named(&Vec::from_iter(names.iter().chain(self.columns.iter().map(|term| &term.word))))
        };
        let counts_units = noun.is_some_and(|noun| WordClass::UnitNoun.matches_word(&noun.word))
            && question.words.iter().any(|word| WordClass::PurchaseNoun.contains(&word.normalized));
        let names_product = self.is_selected_by_label
            && noun.is_none_or(|noun| {
                !self.names_records(noun)
                    || self.named_records.len() == 1 && !self.is_selected_exactly
                    || self.named_records[..].iter().all(|record| record.label().words.contains(&noun.word))
            });
        find_named(&Vec::from_iter(self.columns.iter().filter(is_counted).map(|term| &term.word)))
            .or_else(|| find_stock().filter(|_| names_product && self.named_records.len() == 1))
            .or_else(|| self.find_quantity_measure().filter(|_| counts_units || names_product))
    }

    /// The column whose distinct values "how many departments" counts. A list's own noun counts its records, unless a
    /// `rowspan` gives one of them several rows.
    fn find_counted_column(&self) -> Option<&'a Cell> {
        let noun = self.question.find_record_noun()?;
        let is_noun_heading = |cell: &&Cell| {
            cell.heading.contains(&noun.word)
                && cell.heading.iter().all(|word| {
                    *word == noun.word || WordClass::IdentifierHeading.matches_word(word) || word.stem == "name"
                })
        };
        let cell =
            self.all_records[0].cells.iter().find(is_noun_heading).filter(|cell| cell.parse_boolean().is_none())?;
        let has_rowspan =
            self.all_records.iter().any(|record| record.find_cell(&cell.heading).is_some_and(|cell| cell.is_repeated));
        let names_records = self.name.is_named_by(&noun.word) && self.names_records(noun)
            || WordClass::OptionalWord.matches_word(&noun.word) && self.all_records[0].is_key(cell);
        (has_rowspan || !names_records).then_some(cell)
    }

    /// The measure to aggregate. In priority order: the one that the superlative implies, a column named after the cue, a
    /// column named anywhere, or the only plausible one.
    fn find_measure(&self) -> Option<(QuestionKind, &Measure)> {
        let question = self.question;
        let find_named = |words: &[&Token], dimension| {
            Measure::find_by_name(&self.measures, words, dimension).filter(|measure| {
                !measure.is_identifier
                    || !words.iter().any(|word| self.name.is_named_by(word))
                        && words.iter().any(|word| WordClass::IdentifierHeading.matches_word(word))
            })
        };
        let get_words = |predicate: &dyn Fn(&QuestionTerm) -> bool| {
            Vec::from_iter(self.columns.iter().filter(|term| predicate(term)).map(|term| &term.word))
        };
        if !question.sort_keys.is_empty() {
            return question.sort_keys.iter().find_map(|(attribute, kind)| {
                let name = split_first_entry(&attribute.names);
                let mentioned = get_words(&|term| {
                    (term.index >= question.cue.end || term.index + 2 >= question.cue.start)
                        && !self.names_records(term)
                });
                let find_mentioned = || {
                    find_named(&mentioned, None).filter(|measure| {
                        attribute.dimension.is_some_and(|it| {
                            measure.dimension == it
                                || measure.dimension == Dimension::Scalar && measure.names_dimension(it)
                        })
                    })
                };
                Some((
                    *kind,
                    find_mentioned().or_else(|| {
                        find_named(&Vec::from_iter(&name), attribute.dimension).filter(|measure| {
                            measure.dimension != Dimension::Scalar || measure.score_name(&name[0]) > 0
                        })
                    })?,
                ))
            });
        }
        let after_cue = get_words(&|term| term.index >= question.cue.end && !self.names_records(term));
        let is_numeric =
            |word: &&Token| self.measures.iter().any(|measure| !measure.is_identifier && measure.score_name(word) > 0);
        let all_words = get_words(&|term| !self.names_records(term));
        let measure = match [after_cue, all_words].into_iter().find(|words| words.iter().any(is_numeric)) {
            Some(words) => find_named(&words, None)?,
            None => self.find_default_measure()?,
        };
        // With a quantity column, the price is a unit price, so the line totals are summed instead.
        let adds_prices =
            question.kind == QuestionKind::Total && self.find_quantity_measure().is_some() && is_unit_price(measure);
        let is_line_total = |other: &&Measure| {
            other.dimension == measure.dimension
                && *other != measure
                && WordClass::LineTotalHeading.occurs_in(&other.name)
                && !WordClass::UnitPriceWord.occurs_in(&other.name)
        };
        Some((question.kind, self.measures.iter().find(is_line_total).filter(|_| adds_prices).unwrap_or(measure)))
    }

    /// The measure for a question that names none, such as "Which invoice is the largest?".
    fn find_default_measure(&self) -> Option<&Measure> {
        let question = self.question;
        let numeric =
            Vec::from_iter(self.measures.iter().filter(|it| it.dimension != Dimension::Date && !it.is_identifier));
        let money = Vec::from_iter(
            numeric
                .iter()
                .copied()
                .filter(|it| it.dimension == Dimension::Money || it.names_dimension(Dimension::Money)),
        );
        let cue = question.words[question.cue.clone()].first().map(|word| word.normalized.as_str());
        let counts_records = matches!(cue, Some("most" | "fewest" | "least" | "best" | "worst" | "top"))
            && question.answer_type != Some(AnswerType::Amount)
            || question.terms.iter().any(|term| term.index >= question.cue.end && term.word.stem == "number");
        // "The highest priority" names a column that is not numeric.
        let names_text_column =
            self.columns.iter().any(|term| term.index == question.cue.end && !self.names_records(term));
        let asks_for_money =
            question.words.iter().any(|word| WordClass::AmountHeading.matches_word(word) && word.stem != "total");
        match (&money[..], &numeric[..]) {
            _ if counts_records || names_text_column => None,
            ([only], _) => Some(*only),
            // A number in free text, as in "Last 24 hours", is not known to be what the question compares.
            (_, [only]) if !asks_for_money && self.all_records[0].label().is_in_column => Some(*only),
            _ => money.into_iter().find(|measure| WordClass::LineTotalHeading.occurs_in(&measure.name)),
        }
    }

    /// Converts unit prices to line totals. A stock level counts only if the question asks for the value.
    fn multiply_by_quantities(&self, measure: &Measure, values: &mut [Option<Value>]) -> Result<(), Rejection> {
        let asks_for_value =
            self.question.words.iter().any(|word| ["value", "worth"].contains(&word.normalized.as_str()));
        let is_stock = |other: &&Measure| {
            asks_for_value && WordClass::StockHeading.occurs_in(&other.name) && other.dimension == Dimension::Scalar
        };
        let Some(multiplier) = self.find_quantity_measure().or(self.measures.iter().find(is_stock)) else {
            return Ok(());
        };
        let is_card_price =
            measure.dimension == Dimension::Money && self.matches.iter().any(|record| !record.label().is_in_column);
        if !is_unit_price(measure) && !is_card_price {
            return Ok(());
        }
        let is_marked_as_unit_price =
            WordClass::UnitPriceWord.occurs_in(&measure.name) || !WordClass::QuantityHeading.matches(&multiplier.name);
        for (value, record) in values.iter_mut().zip(&self.matches) {
            let Some(Value { quantity: price, cell, .. }) = value else { continue };
            let count = multiplier.read_value(record)?.map(|count| count.quantity.written_value);
            let count = count.ok_or_else(|| format!("The record “{}” has no quantity.", record.label().text))?;
            if count != 1.0 && !is_marked_as_unit_price && !WordClass::UnitPriceWord.occurs_in(&cell.words) {
                return Err(format!(
                    "It is unclear whether {} is the price of one “{}” or of all {count}.",
                    cell.text,
                    record.label().text
                )
                .into());
            }
            (price.value, price.written_value) = (price.value * count, price.written_value * count);
        }
        Ok(())
    }

    /// Rejects a total of debits and credits that have no signs.
    fn reject_unsigned_transactions(&self, values: &[Option<Value>]) -> Result<(), Rejection> {
        let has_kind = |class: WordClass| {
            self.matches.iter().flat_map(|record| &record.cells).any(|cell| class.matches(&cell.words))
        };
        let has_sign = values.iter().flatten().any(|value| value.quantity.value < 0.0);
        if has_kind(WordClass::CreditKind) && has_kind(WordClass::DebitKind) && !has_sign {
            return Err("The records mix debits and credits whose amounts have no signs.".to_owned().into());
        }
        Ok(())
    }

    /// Rejects a list whose first or last record has the sum of the others, and so is probably a total without a label.
    fn reject_unmarked_total(&self, measure: &Measure) -> Result<(), Rejection> {
        let records = self.all_records;
        let get_number = |record: &Record| Some(measure.read_value(record).ok()??.quantity.value);
        let sum: f64 = records.iter().filter_map(|record| get_number(record)).sum();
        let is_total = |record: &&&Record| {
            get_number(record).is_some_and(|number| number > 20.0 && (2.0 * number - sum).abs() < 0.0051)
                && self.matches.iter().any(|other| std::ptr::eq(*other, **record))
        };
        let can_be_total = records.len()
            >= MIN_SUMMED_ROW_COUNT + usize::from(measure.names_dimension(Dimension::Money))
            && self.matches.len() > 1;
        match records.first().into_iter().chain(records.last()).find(is_total).filter(|_| can_be_total) {
            Some(record) => {
                Err(format!("“{}” equals the sum of the other records, so it may be their total.", record.label().text)
                    .into())
            }
            None => Ok(()),
        }
    }

    /// Checks the `computed` total of a whole list against the list's own. They differ by shipping or by missing rows.
    fn reconcile_total(
        &self,
        computed: Finding,
        measure: &Measure,
        summaries: &[&Record],
    ) -> Result<Finding, Rejection> {
        let is_grand_total =
            |record: &&&Record| record.cells.iter().any(|cell| WordClass::GrandTotalLabel.matches(&cell.words));
        let find_stated = |record: &'_ &Record| {
            let cell = measure.find_cell(record).filter(|cell| cell.is_numeric_value())?;
            Some((cell.text.clone(), cell.quantities.first()?.written_value, record.quote.clone()))
        };
        let stated = Vec::from_iter(summaries.iter().filter(is_grand_total).filter_map(find_stated));
        let [(text, number, quote)] = &stated[..] else { return Ok(computed) };
        let tolerance = number.abs() * 0.002 + 0.0051;
        if self.is_filtered() || computed.number.is_none_or(|total| (total - number).abs() <= tolerance) {
            return Ok(computed);
        }
        if self.question.terms.iter().any(|term| term.word.is_plural()) {
            return Err(
                format!("The records add up to {}, but the list states a total of {text}.", computed.text()).into()
            );
        }
        Ok(Finding { number: Some(*number), ..Finding::new(text.clone(), vec![quote.clone()]) })
    }
}

fn is_unit_price(measure: &Measure) -> bool {
    let name = &measure.name;
    WordClass::UnitPriceWord.occurs_in(name) && measure.dimension != Dimension::Scalar
        || WordClass::PriceHeading.occurs_in(name) && !WordClass::LineTotalHeading.occurs_in(name)
}
