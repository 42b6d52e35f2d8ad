//! Matches the filter words of a question against the cells of records.

use pilothouse_core::truncate;
use pilothouse_text::goal::{Question, QuestionKind, QuestionTerm};
use pilothouse_text::{Token, WordClass, split_words};

use super::Rejection;
use super::negation::{is_negated_at, strip_negative_prefix};
use super::record::{Cell, Record};
use super::terms::{find_role, names_column};

/// A longer cell is free text, which mentions things without being classified by them.
const MAX_CATEGORY_WORD_COUNT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum CellMatch {
    Absent,
    /// The cell has the words, but denies them ("Not refundable") or names something else ("South Sudan").
    Excluded,
    /// The cell has other words too, as "Senior engineer" has for "engineer".
    Partial,
    /// The other words do not change the meaning, as in "Fully refundable" and "Paid by card".
    Equivalent,
    Exact,
}

/// The records that satisfy one phrase of a question, or several that are alternatives.
pub struct Condition {
    pub flags: Vec<bool>,
    is_negated: bool,
    /// Whether it matches the records' labels or IDs, and so names records.
    pub is_by_key: bool,
    /// Whether it equals the cells that it matches.
    pub is_exact: bool,
}

pub struct FilterMatcher<'a> {
    pub question: &'a Question,
    pub records: &'a [&'a Record],
    /// The terms that name a column. One that locates a filter's value is moved to `bound_columns`.
    pub columns: Vec<&'a QuestionTerm>,
    pub bound_columns: Vec<&'a QuestionTerm>,
}

impl<'a> FilterMatcher<'a> {
    /// Adjacent words must all match. Phrases joined by "or", or by an "and" that no record satisfies, are alternatives.
    pub fn match_filters(&mut self, filters: &[&'a QuestionTerm]) -> Result<Vec<Condition>, Rejection> {
        let question = self.question;
        let get_text_between = |a: &QuestionTerm, b: &QuestionTerm| &question.text[a.word.span.end..b.word.span.start];
        let is_adjacent =
            |a: &&QuestionTerm, b: &&QuestionTerm| a.index + 1 == b.index && !get_text_between(a, b).contains(',');
        let phrases = Vec::from_iter(filters.chunk_by(is_adjacent));
        let get_conjunction = |index: usize| {
            let between = get_text_between(phrases.get(index.checked_sub(1)?)?.last()?, phrases.get(index)?[0]);
            let words = split_words(between);
            let has_word = |conjunction: &str| words.iter().any(|word| word.normalized == conjunction);
            if has_word("or") || has_word("nor") {
                Some("or")
            } else {
                (has_word("and") || between.contains(',')).then_some("and")
            }
        };
        let mut groups: Vec<Vec<Condition>> = Vec::new();
        for (index, phrase) in phrases.iter().enumerate() {
            let mut phrase = phrase.to_vec();
            // In "red or blue kettles", the noun belongs to both adjectives.
            if let ([_], Some(_), Some([_, .., noun])) =
                (&phrase[..], get_conjunction(index + 1), phrases.get(index + 1))
                && noun.word.is_plural()
                && !noun.word.is_capitalized()
            {
                phrase.push(noun);
            }
            let conditions = self.match_phrase(&phrase)?;
            let is_alternative = |last: &[Condition]| match get_conjunction(index) {
                Some("or") => true,
                Some(_) => !(0..self.records.len()).any(|row| last.iter().chain(&conditions).all(|it| it.flags[row])),
                None => false,
            };
            match groups.last_mut().filter(|last| is_alternative(last) && !conditions[0].is_negated) {
                Some(last) => *last = vec![merge_alternatives(last, &conditions)],
                None => groups.push(conditions),
            }
        }
        let mut conditions = Vec::from_iter(groups.into_iter().flatten());
        for condition in conditions.iter_mut().filter(|condition| condition.is_negated) {
            condition.flags.iter_mut().for_each(|flag| *flag = !*flag);
        }
        Ok(conditions)
    }

    /// Splits `phrase` into the longest runs that each occur in one cell, as "open" and "high" do in different columns.
    fn match_phrase(&mut self, mut phrase: &[&'a QuestionTerm]) -> Result<Vec<Condition>, Rejection> {
        let mut conditions: Vec<Condition> = Vec::new();
        while !phrase.is_empty() {
            let occurs = |length: &usize| {
                let mut cells = self.records.iter().flat_map(|record| &record.cells);
                cells.any(|cell| phrase[..*length].iter().all(|term| cell.words.contains(&term.word)))
            };
            let (run, rest) = phrase.split_at((2..=phrase.len()).rev().find(occurs).unwrap_or(1));
            let condition = self.match_run(run)?;
            let is_name_part = |term: &QuestionTerm| term.word.is_capitalized() || term.word.starts_with_digit();
            // "Ann Fox" is not "Ann Berg" in one column and "Ed Fox" in another.
            if !condition.is_exact
                && rest.first().is_some_and(|next| is_name_part(next))
                && is_name_part(run[run.len() - 1])
            {
                return Err(Rejection::Unrelated);
            }
            conditions.push(condition);
            phrase = rest;
        }
        Ok(conditions)
    }

    fn match_run(&mut self, run: &[&'a QuestionTerm]) -> Result<Condition, Rejection> {
        let words = Vec::from_iter(run.iter().map(|term| term.word.clone()));
        let column = self.find_column(run, &words);
        let is_negated = run[0].is_negated || column.is_some_and(|column| column.is_negated);
        let question = self.question;
        // "To Lisbon" is in the column "To".
        let preposition = question.words[..run[0].index].last().filter(|word| word.is_stop_word()).cloned();
        let preposition =
            Vec::from_iter(preposition.filter(|word| self.records[0].find_cell(std::slice::from_ref(word)).is_some()));
        let is_searched = |record: &Record, cell: &Cell| match column {
            Some(column) => names_column(question, column, cell),
            None if !preposition.is_empty() => cell.heading == preposition,
            None => self.may_contain(record, cell, &words),
        };
        let find_best_cell = |record: &&'a Record| {
            let cells = record.cells.iter().filter(|cell| is_searched(record, cell));
            let matches = cells.map(|cell| match (match_cell(cell, &words), record.is_key(cell)) {
                (CellMatch::Partial, true) if is_whole_name(question, cell) => (CellMatch::Exact, true, cell),
                (cell_match, is_key) => (cell_match, is_key, cell),
            });
            matches
                .max_by_key(|(cell_match, is_key, _)| (*cell_match, *is_key))
                .filter(|(it, ..)| *it > CellMatch::Absent)
        };
        let matches = Vec::from_iter(self.records.iter().map(find_best_cell));
        let best = matches.iter().flatten().max_by_key(|(cell_match, is_key, _)| (*cell_match, *is_key));
        let Some(&(best_match, is_by_key, best_cell)) = best else {
            let flags = self.match_sections(&words).or_else(|| self.match_open_status(&words));
            let flags = flags.or(column.map(|_| vec![false; self.records.len()])).ok_or(Rejection::Unrelated)?;
            return Ok(Condition { flags, is_negated, is_by_key: false, is_exact: true });
        };
        let is_exact = best_match == CellMatch::Exact;
        let is_common_noun = !words[0].is_capitalized() && !words[0].starts_with_digit();
        let mut flags = Vec::new();
        for found in &matches {
            let Some((cell_match, is_key, cell)) = found else {
                flags.push(false);
                continue;
            };
            let is_in_best_column = cell.heading == best_cell.heading;
            let is_ambiguous = match cell_match {
                CellMatch::Exact => !is_in_best_column && cell.is_in_column && !is_by_key,
                CellMatch::Partial => is_exact && is_in_best_column && is_common_noun && !is_key && cell.is_in_column,
                _ => false,
            };
            if is_ambiguous {
                let (text, phrase) = (truncate(&cell.text, 60), &best_cell.text);
                return Err(format!(
                    "It is unclear whether “{text}” in the column “{}” counts as “{phrase}”.",
                    cell.format_heading()
                )
                .into());
            }
            // The plural "kettles" includes "Red kettle" even if another record is named "Kettle".
            let accepts_partial = !is_exact
                || is_by_key && *is_key && words.last().is_some_and(Token::is_plural) && question.is_aggregate();
            let is_accepted =
                *cell_match >= CellMatch::Equivalent || *cell_match == CellMatch::Partial && accepts_partial;
            flags.push(is_accepted && (is_in_best_column || !is_exact && !is_by_key || !cell.is_in_column));
        }
        Ok(Condition { flags, is_negated, is_by_key, is_exact })
    }

    /// Takes the column term that locates `run`, as in "priority 1", "high priority" and "assigned to Bob".
    fn find_column(&mut self, run: &[&QuestionTerm], words: &[Token]) -> Option<&'a QuestionTerm> {
        let (question, start, end) = (self.question, run[0].index, run[run.len() - 1].index);
        let get_words_between = |column: &QuestionTerm| {
            question
                .words
                .get(column.index + 1..start)
                .or(question.words.get(end + 1..column.index))
                .unwrap_or_default()
        };
        let is_beside = |column: &QuestionTerm| {
            let is_link = |word: &Token| {
                word.is_stop_word() && !["and", "or"].contains(&word.normalized.as_str()) || word.normalized == "not"
            };
            get_words_between(column).iter().all(is_link)
        };
        let get_cells = |column: &'a QuestionTerm| {
            self.records
                .iter()
                .flat_map(|record| &record.cells)
                .filter(move |cell| names_column(question, column, cell))
        };
        let has_value = |column: &'a QuestionTerm| {
            is_beside(column) && get_cells(column).any(|cell| match_cell(cell, words) > CellMatch::Absent)
        };
        // "Assigned to Bob" matches nothing if Bob is only a reporter.
        let requires_value = |column: &'a QuestionTerm| {
            let has_preposition =
                matches!(get_words_between(column), [word] if ["by", "to"].contains(&word.normalized.as_str()));
            let is_agent = column.index < start && has_preposition || column.index == end + 1;
            let is_number =
                column.index + 1 == start && words[0].starts_with_digit() && find_role(question, column).is_none();
            is_agent && find_role(question, column).is_some()
                || is_number && get_cells(column).any(|cell| cell.heading.len() == 1)
        };
        let index = self.columns.iter().position(|column| has_value(column));
        let Some(index) = index.or_else(|| self.columns.iter().position(|column| requires_value(column))) else {
            // In "assigned to Bob or Ann", both names are in the column.
            let is_conjunction = |word: &Token| ["or", "and"].contains(&word.normalized.as_str());
            let previous = self
                .bound_columns
                .last()
                .copied()
                .filter(|_| question.words[..start].last().is_some_and(is_conjunction));
            return previous.filter(|column| get_cells(column).any(|cell| match_cell(cell, words) > CellMatch::Absent));
        };
        let column = self.columns.remove(index);
        self.bound_columns.push(column);
        Some(column)
    }

    /// Whether `words`, for which the question names no column, may be found in `cell`.
    fn may_contain(&self, record: &Record, cell: &Cell, words: &[Token]) -> bool {
        let is_text_search =
            WordClass::MentionCue.occurs_in(&self.question.words) || self.question.text.contains(['"', '“']);
        let is_short = cell.words.len() <= MAX_CATEGORY_WORD_COUNT;
        if is_text_search || cell.words == words && !words[0].starts_with_digit() {
            true
        } else if words.iter().all(Token::starts_with_digit) {
            // A bare number is an ID or a year, not a price or a count.
            record.is_key(cell)
                || cell.text.starts_with('#')
                || words[0].text.len() == 4
                    && cell.quantities.iter().any(|it| it.is_year() || it.get_month_index().is_some())
        } else if WordClass::StatusWord.matches(words) {
            // "Cannot open file" and "opened 2 days ago" are not the status "open".
            is_short
                && !std::ptr::eq(cell, record.label())
                && cell.words.iter().any(|word| word.normalized.ends_with(&words[0].normalized))
        } else {
            is_short
                || self.question.kind != QuestionKind::Count
                || words[0].is_capitalized()
                || WordClass::Month.matches(words)
        }
    }

    fn match_sections(&self, words: &[Token]) -> Option<Vec<bool>> {
        let flags =
            Vec::from_iter(self.records.iter().map(|record| words.iter().all(|word| record.section.contains(word))));
        flags.contains(&true).then_some(flags)
    }

    /// Matches "open" against statuses such as "new" and "fixed", if the lexicon classifies every one of them.
    fn match_open_status(&self, words: &[Token]) -> Option<Vec<bool>> {
        let is_open = |record: &&Record| {
            let status = &record.cells.iter().find(|cell| WordClass::StatusHeading.matches(&cell.heading))?.words;
            let is_open = WordClass::OpenStatus.matches(status);
            (is_open || WordClass::ClosedStatus.matches(status)).then_some(is_open)
        };
        self.records
            .iter()
            .map(is_open)
            .collect::<Option<_>>()
            .filter(|_| matches!(words, [word] if word.stem == "open"))
    }
}

/// Whether `question` has every word of `cell`, as "the red kettle" has under the heading "Kettles". "Red kettles" is a
/// category.
fn is_whole_name(question: &Question, cell: &Cell) -> bool {
    cell.words.iter().all(|word| question.words.iter().any(|other| other.normalized == word.normalized))
}

/// The union of two phrases. A negation of the first covers both, as in "not in Sales or Legal".
fn merge_alternatives(first: &[Condition], second: &[Condition]) -> Condition {
    let satisfies = |conditions: &[Condition], row: usize| conditions.iter().all(|condition| condition.flags[row]);
    Condition {
        flags: (0..first[0].flags.len()).map(|row| satisfies(first, row) || satisfies(second, row)).collect(),
        is_negated: first[0].is_negated,
        is_by_key: first[0].is_by_key,
        is_exact: false,
    }
}

fn match_cell(cell: &Cell, phrase: &[Token]) -> CellMatch {
    if !phrase.iter().all(|word| cell.words.contains(word)) {
        // "Not verified" is "unverified".
        if let ([word], [negation, base]) = (phrase, &cell.words[..])
            && negation.normalized == "not"
            && strip_negative_prefix(word).as_ref() == Some(base)
        {
            return CellMatch::Equivalent;
        }
        let is_prefixed = |word: &Token| strip_negative_prefix(word).is_some_and(|base| phrase == [base]);
        return if cell.words.iter().any(is_prefixed) { CellMatch::Excluded } else { CellMatch::Absent };
    }
    // A cell may list several values: "bug, urgent".
    let match_part = |part: &str| {
        let words = split_words(part);
        let start = words
            .iter()
            .position(|word| *word == phrase[0])
            .filter(|_| phrase.iter().all(|word| words.contains(word)))?;
        let (before, after) = (&words[..start], words.get(start + phrase.len()..).unwrap_or_default());
        let is_other_name =
            phrase[0].is_capitalized() && before.last().is_some_and(|word| WordClass::NamePrefix.matches_word(word));
        let is_denied_after = after.first().is_some_and(|word| WordClass::NegativeSuffix.contains(&word.normalized));
        let has_neutral_prefix = before.iter().all(|word| WordClass::Intensifier.matches_word(word));
        let has_neutral_suffix =
            after.first().is_none_or(|next| next.is_stop_word() || part[..next.span.start].ends_with('('));
        Some(if words == phrase {
            CellMatch::Exact
        } else if is_negated_at(&words, start) || is_other_name || is_denied_after {
            CellMatch::Excluded
        } else if has_neutral_prefix
            && has_neutral_suffix
            && !phrase[0].is_capitalized()
            && !phrase[0].starts_with_digit()
        {
            CellMatch::Equivalent
        } else {
            CellMatch::Partial
        })
    };
    let parts = cell.text.split(", ").flat_map(|part| part.split("; ")).chain([cell.text.as_str()]);
    parts.filter_map(match_part).max().unwrap_or(CellMatch::Partial)
}
