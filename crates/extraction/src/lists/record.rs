//! A `Record` is one row, card or item of a list.

use pilothouse_text::date::DateOrder;
use pilothouse_text::quantity::{DecimalSeparator, Dimension, Quantity, parse_quantities};
use pilothouse_text::{LEXICON, Token, TokenKind, WordClass, split_words};

use super::negation::strip_negative_prefix;
use crate::finding::Quote;

#[derive(Clone, Debug)]
pub struct Cell {
    /// Its column's header, or the label before it in a card.
    pub heading: Vec<Token>,
    pub text: String,
    /// The words of `text`, then the month name of each date, which has an empty span.
    pub words: Vec<Token>,
    pub quantities: Vec<Quantity>,
    /// Whether it is under a table's header, where all of it is one value.
    pub is_in_column: bool,
    /// Whether a `rowspan` repeats it from the previous record.
    pub is_repeated: bool,
}

impl Cell {
    pub fn new(heading: &str, text: &str, decimal_separator: DecimalSeparator) -> Self {
        let mut cell = Self {
            heading: split_words(heading),
            text: text.into(),
            words: split_words(text),
            quantities: parse_quantities(text, decimal_separator),
            is_in_column: false,
            is_repeated: false,
        };
        cell.update_month_names();
        cell
    }

    pub fn set_date_order(&mut self, order: DateOrder) {
        self.quantities.iter_mut().for_each(|quantity| quantity.set_date_order(order));
        self.update_month_names();
    }

    /// Makes "in March" match 2027-03-04.
    fn update_month_names(&mut self) {
        self.words.retain(|word| !word.span.is_empty());
        let names = self.quantities.iter().filter_map(|date| WordClass::Month.entries().get(date.get_month_index()?));
        self.words.extend(names.map(|name| Token::new(name, TokenKind::Word, 0..0)));
    }

    /// Whether it is empty or has a placeholder such as "–" or "n/a".
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(|character| "-–—−· ".contains(character)) || WordClass::BlankValue.matches(&self.words)
    }

    pub fn is_truncated(&self) -> bool {
        self.text.ends_with("...") || self.text.ends_with('…')
    }

    /// Whether it is one or more quantities with at most one other word.
    pub fn is_numeric_value(&self) -> bool {
        let is_outside_quantity = |word: &&Token| {
            !word.span.is_empty() && !self.quantities.iter().any(|quantity| quantity.span.contains(&word.span.start))
        };
        match self.words.iter().filter(is_outside_quantity).take(2).count() {
            0 => !self.quantities.is_empty(),
            1 => self.quantities.iter().any(|quantity| {
                quantity.span.start == 0 || matches!(quantity.dimension(), Dimension::Rating | Dimension::Date)
            }),
            _ => false,
        }
    }

    /// Reads "yes" or "no". Under the heading "Verified", it also reads "Verified", "Not verified" and "Unverified".
    pub fn parse_boolean(&self) -> Option<bool> {
        let is_heading = |words: &[Token]| self.is_in_column && !words.is_empty() && words == self.heading;
        let is_negated_heading = match &self.words[..] {
            [word] => strip_negative_prefix(word).is_some_and(|base| is_heading(&[base])),
            [negation, rest @ ..] => WordClass::CellNegation.contains(&negation.normalized) && is_heading(rest),
            [] => false,
        };
        let is_true = WordClass::TrueValue.matches(&self.words) || is_heading(&self.words);
        (is_true || is_negated_heading || WordClass::FalseValue.matches(&self.words)).then_some(is_true)
    }

    pub fn can_be_label(&self) -> bool {
        let mut states = LEXICON.states.iter().flat_map(|state| [&state.positive, &state.negative]);
        self.text.contains(char::is_alphabetic)
            && !self.is_numeric_value()
            && self.parse_boolean().is_none()
            && !states.any(|phrases| phrases.matches(&self.words))
            && ![WordClass::Badge, WordClass::StatusWord].iter().any(|class| class.matches(&self.words))
    }

    /// The heading as text, for messages.
    pub fn format_heading(&self) -> String {
        Vec::from_iter(self.heading.iter().map(|word| word.text.as_str())).join(" ")
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub cells: Vec<Cell>,
    pub(super) label_index: usize,
    /// The heading above it.
    pub section: Vec<Token>,
    pub quote: Quote,
}

impl Record {
    /// Returns `None` if `cells` is empty.
    pub fn new(cells: Vec<Cell>, section: &str, quote: Quote) -> Option<Self> {
        let label_column =
            cells.iter().position(|cell| WordClass::LabelHeading.matches(&cell.heading) && cell.can_be_label());
        // A card's first line is its title even when that is "1984" or "12 Monkeys".
        let first = cells.first()?;
        let is_title = first.heading.is_empty()
            && first.quantities.iter().any(|number| number.is_year() || number.is_scalar() && first.words.len() > 1);
        let label_index =
            label_column.or(is_title.then_some(0)).or_else(|| cells.iter().position(Cell::can_be_label)).unwrap_or(0);
        Some(Self { cells, label_index, section: split_words(section), quote })
    }

    /// The cell that names the record.
    pub fn label(&self) -> &Cell {
        &self.cells[self.label_index]
    }

    /// Whether `cell`, which is one of `cells`, is the label or an ID.
    pub fn is_key(&self, cell: &Cell) -> bool {
        let first = self.cells.iter().find(|cell| !cell.text.is_empty() && cell.parse_boolean().is_none());
        let has_unit = cell.quantities.iter().any(|quantity| !quantity.is_scalar());
        std::ptr::eq(cell, self.label())
            || WordClass::IdentifierHeading.matches(&cell.heading)
            || first.is_some_and(|first| std::ptr::eq(first, cell))
                && !has_unit
                && !WordClass::QuantityHeading.matches(&cell.heading)
    }

    /// The first cell under `heading`.
    pub fn find_cell(&self, heading: &[Token]) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.heading == heading)
    }

    /// The dimension that characterizes the record, with a preference for money.
    pub fn get_dimension(&self) -> Option<Dimension> {
        let get_dimensions = || self.cells.iter().flat_map(|cell| &cell.quantities).map(Quantity::dimension);
        get_dimensions()
            .find(|dimension| *dimension == Dimension::Money)
            .or(get_dimensions().find(|dimension| *dimension != Dimension::Scalar))
    }
}
