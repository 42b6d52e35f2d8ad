//! Answers questions that compare groups of records, such as "Which customer spent the most?".

use indexmap::IndexMap;
use pilothouse_text::WordClass;
use pilothouse_text::goal::QuestionKind;
use pilothouse_text::quantity::Dimension;

use super::Rejection;
use super::measure::{Measure, Value};
use super::select::Selection;
use super::terms::names_column;
use crate::finding::Finding;

impl<'a> Selection<'a> {
    /// The sum of `numbers`, which is indexed like `matches`, for each subject.
    fn sum_by_subject(&self, numbers: impl Iterator<Item = f64>) -> Result<IndexMap<&'a str, f64>, Rejection> {
        let mut sums = IndexMap::<&str, f64>::new();
        for (record, number) in self.matches.iter().zip(numbers) {
            let subject = self.find_subject(record).ok_or(Rejection::Unrelated)?;
            if !subject.is_blank() {
                *sums.entry(&subject.text).or_default() += number;
            }
        }
        Ok(sums)
    }

    fn build_group_finding(&self, names: &[&str], formatted: &str, number: f64) -> Finding {
        let quotes = self.matches.iter().map(|record| record.quote.clone()).collect();
        Finding { number: Some(number), ..Finding::new(format!("{} ({formatted})", names.join(", ")), quotes) }
    }

    /// The subject with the extreme sum. Returns `None` if the question compares single records.
    pub fn find_extreme_sum(
        &self,
        kind: QuestionKind,
        measure: &Measure,
        values: &[Option<Value>],
    ) -> Result<Option<Finding>, Rejection> {
        let question = self.question;
        let numbers = || values.iter().map(|value| value.as_ref().map_or(0.0, |value| value.quantity.value));
        let sums = self.sum_by_subject(numbers())?;
        let Some(reference) = values.iter().flatten().find(|value| value.quantity.value != 0.0) else {
            return Ok(None);
        };
        if sums.len() == self.matches.len() || !question.sort_keys.is_empty() || measure.dimension == Dimension::Date {
            return Ok(None);
        }
        let is_cumulative_verb = matches!(&question.words[..question.cue.start], [.., verb, _] if WordClass::CumulativeVerb.matches_word(verb));
        let is_total = WordClass::TotalCue
            .find_in(&question.words)
            .is_some_and(|cue| !measure.name.contains(&question.words[cue.start]));
        let subject = self.find_subject(self.matches[0]).ok_or(Rejection::Unrelated)?;
        // "Which invoice" compares invoices even if the customers that label them repeat.
        let is_group =
            self.columns.iter().any(|term| term.index < question.cue.start && names_column(question, term, subject))
                || !self.columns.iter().any(|term| self.names_records(term)) && !self.is_named;
        let is_additive = !WordClass::NonAdditiveHeading.occurs_in(&measure.name)
            && !matches!(measure.dimension, Dimension::Percentage | Dimension::Rating | Dimension::Temperature);
        if !is_cumulative_verb && !(is_group && (is_total || is_additive)) {
            return Ok(None);
        }
        let (names, best) =
            find_extreme(kind, &sums).filter(|_| question.ranks == (0..1)).ok_or(Rejection::Unrelated)?;
        let (formatted, number) = reference.quantity.format_value(&reference.cell.text, best);
        if is_cumulative_verb || is_total {
            return Ok(Some(self.build_group_finding(&names, &formatted, number)));
        }
        // Without such a cue, the answer must be the same for single records and for their sums.
        let sign = if kind == QuestionKind::Maximum { 1.0 } else { -1.0 };
        let extreme_record =
            self.matches.iter().zip(numbers()).max_by(|(_, a), (_, b)| (sign * a).total_cmp(&(sign * b)));
        match extreme_record.and_then(|(record, _)| self.find_subject(record)) {
            Some(subject) if names == [subject.text.as_str()] => Ok(Some(self.build_group_finding(&names, &format!("{formatted} in total"), number))),
            _ => Err(format!("“{}” is first by the sum of its records, but not by a single record. Ask for the total to compare sums.", names.join(", ")).into()),
        }
    }

    /// Answers "Which department has the most employees": the subject with the highest or lowest number of records.
    pub fn find_most_frequent(&self) -> Result<Finding, Rejection> {
        let question = self.question;
        let counts = self.sum_by_subject(std::iter::repeat(1.0))?;
        let subject = self.find_subject(self.all_records[0]).ok_or(Rejection::Unrelated)?;
        self.require_used_columns(|term| names_column(question, term, subject))?;
        let cue = question.words[question.cue.clone()].first().map(|word| word.normalized.as_str());
        let counts_records =
            matches!(cue, Some("most" | "fewest" | "least")) || question.words.iter().any(|word| word.stem == "number");
        let has_groups = counts.len() < self.matches.len() && question.sort_keys.is_empty() && question.ranks == (0..1);
        let (names, count) = find_extreme(question.kind, &counts)
            .filter(|_| counts_records && has_groups)
            .ok_or(Rejection::Unrelated)?;
        Ok(self.build_group_finding(&names, &count.to_string(), count))
    }
}

/// The names with the extreme number, and that number.
fn find_extreme<'a>(kind: QuestionKind, numbers: &IndexMap<&'a str, f64>) -> Option<(Vec<&'a str>, f64)> {
    let best = match kind {
        QuestionKind::Maximum => numbers.values().copied().reduce(f64::max),
        QuestionKind::Minimum => numbers.values().copied().reduce(f64::min),
        _ => None,
    }?;
    Some((numbers.iter().filter(|(_, number)| (**number - best).abs() < 1e-6).map(|(name, _)| *name).collect(), best))
}
