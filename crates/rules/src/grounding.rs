//! Checks that the entities to which a step refers are the ones that a control acts on. No rule writes through a
//! control for which a reference is missing.

use pilothouse_text::goal::{Reference, ReferenceKind};
use pilothouse_text::normalize::contains_phrase;
use pilothouse_text::similarity::{AnalyzedText, Term, get_best_similarity, get_weighted_mean};
use pilothouse_text::{Token, TokenKind, WordClass, lexicon::Verb, split_words};

use crate::context::RuleContext;
use crate::page::{Cell, IndexedControl};
use crate::rules::list_selection;
use crate::scorer::MIN_FOUND_SCORE;

/// The similarity of a synonym. A name does not match a spelling variant: "Martin" is not "Martina".
const MIN_NAME_SIMILARITY: f32 = 0.85;
/// A shorter number may be a count, so it is an identifier only next to a sign or a noun that marks it as one.
const MIN_UNIQUE_NUMBER_LENGTH: usize = 4;
/// More words than this around a name are a sentence, and not a longer name.
const MAX_EXTRA_NAME_WORD_COUNT: usize = 2;
/// The fraction of a line of plain text that a reference must cover for the page to be about it.
const MIN_CAPTION_COVERAGE: f32 = 0.5;

/// The step's references that no action has consumed. Of a list of objects, only the first is included.
pub fn find_open_references(ctx: &RuleContext) -> Vec<Reference> {
    let mut selector_tokens = list_selection::get_selector_tokens(ctx);
    // Results need not repeat the words of the form that returned them, and opening an entry writes nothing.
    if ctx.state.step.filled || !ctx.clause.verb.is_command() {
        selector_tokens.extend(list_selection::find_unmatched_tokens(ctx));
    }
    let is_open = |index: &usize| ctx.is_unconsumed(*index) && !selector_tokens.contains(index);
    let mut references = ctx.clause.find_references();
    let mut has_object = false;
    references.retain_mut(|reference| {
        reference.name.retain(is_open);
        reference.category = reference.category.filter(is_open);
        let is_identified = !reference.name.is_empty() || get_specific_category(ctx, reference).is_some();
        is_identified && (reference.kind != ReferenceKind::Object || !std::mem::replace(&mut has_object, true))
    });
    references
}

/// The category if it may be part of the identity, as "kettle" is in "the blue kettle" and "issue" is not.
fn get_specific_category<'a>(ctx: &RuleContext<'a>, reference: &Reference) -> Option<&'a Token> {
    reference
        .category
        .map(|index| ctx.token(index))
        .filter(|noun| noun.is_content_word() && !noun.is_common_entity_noun())
}

/// The first of `references` that neither `control`, its row nor its page identifies.
pub fn find_missing<'r>(
    ctx: &RuleContext,
    references: &'r [Reference],
    control: &IndexedControl,
) -> Option<&'r Reference> {
    let is_grounded = |reference: &Reference| {
        let matcher = Matcher::new(ctx, reference);
        let names_category = reference.category.is_some_and(|it| contains_token(&control.label, ctx.token(it)));
        // One of several similar controls acts on its row, whatever the page is about.
        let acts_on_row = control.repeated && !control.context.is_empty() && !control.is_site_wide();
        let allows_page = reference.kind == ReferenceKind::Container || !acts_on_row || names_category;
        matcher.is_reached() || matcher.matches_control(control) || allows_page && matcher.matches_page(control)
    };
    let (containers, records): (Vec<_>, Vec<_>) = references.iter().partition(|it| it.kind == ReferenceKind::Container);
    // Once a record has been identified by its name, a link to its container is enough.
    let has_record = records.iter().any(|record| !record.name.is_empty());
    let is_linked =
        |container| has_record && ctx.page.cells().iter().any(|it| Matcher::new(ctx, container).matches_cell(it));
    let missing_record = records.into_iter().find(|record| !is_grounded(record));
    missing_record.or_else(|| containers.into_iter().find(|container| !is_grounded(container) && !is_linked(container)))
}

/// Compares one reference with texts of the page.
pub struct Matcher<'t, 'a> {
    ctx: &'t RuleContext<'a>,
    pub reference: &'t Reference,
}

impl<'t, 'a> Matcher<'t, 'a> {
    pub fn new(ctx: &'t RuleContext<'a>, reference: &'t Reference) -> Self {
        Self { ctx, reference }
    }

    /// The tokens that must be found: the name, or else the category.
    pub fn get_required_tokens(&self) -> impl Iterator<Item = usize> + Clone {
        let Reference { name, category, .. } = self.reference;
        name.iter().copied().chain(category.filter(|_| name.is_empty()))
    }

    /// Whether the step arrived here through a link or a row that has the name.
    pub fn is_reached(&self) -> bool {
        self.get_required_tokens().all(|index| self.ctx.state.step.navigation_tokens.contains(&index))
    }

    /// Whether the page's title, a heading, a field or the current tab has the name, or its URL for a container.
    pub fn is_page_subject(&self) -> bool {
        let page = self.ctx.page;
        let is_in_url = self.reference.kind == ReferenceKind::Container || self.get_number().is_some();
        !page.is_search_results() && page.subjects().iter().any(|cell| self.matches_cell(cell))
            || is_in_url && page.path_segments().iter().any(|cell| self.matches_cell(cell))
    }

    fn matches_page(&self, control: &IndexedControl) -> bool {
        let (ctx, page) = (self.ctx, self.ctx.page);
        let terms = ctx.clause.collect_terms(self.reference.range.clone());
        let is_caption = |cell: &&Cell| {
            let coverage = get_weighted_mean(&cell.text.terms, |term| get_best_similarity(&terms, term));
            cell.is_plain && (coverage >= MIN_CAPTION_COVERAGE || self.reference.name.is_empty())
        };
        // An object's words may be divided: "Export" in the label, and "invoices" in the heading.
        let is_divided = self.reference.kind == ReferenceKind::Object
            && self.get_required_tokens().any(|index| contains_token(&control.label, ctx.token(index)))
            && self.matches_texts(&[&control.label, &page.topic], std::iter::empty());
        // A page that lists the record is not about it.
        let is_entry =
            |it: &IndexedControl| it.repeated && self.matches_row(it) || it.leaves_page() && self.matches_label(it);
        let is_listed = || {
            self.reference.kind != ReferenceKind::Container
                && !self.reference.name.is_empty()
                && page.controls.iter().any(is_entry)
        };
        self.is_page_subject()
            || is_divided
            || !is_listed() && page.cells().iter().filter(is_caption).any(|it| self.matches_cell(it))
    }

    fn matches_control(&self, control: &IndexedControl) -> bool {
        let (own, section) = (Cell::new(&control.name), Cell::new(&control.section));
        let cells = self.get_row_cells(control).chain([&own, &section]);
        self.matches_texts(&[&control.label, &control.hint_text, &control.row, &control.group], cells)
    }

    pub fn matches_label(&self, control: &IndexedControl) -> bool {
        self.contains_name(&[&control.label]) && self.matches_cell(&Cell::new(&control.name))
    }

    pub fn matches_row(&self, control: &IndexedControl) -> bool {
        self.matches_texts(&[&control.row], self.get_row_cells(control))
    }

    fn get_row_cells<'c>(&'c self, control: &'c IndexedControl) -> impl Iterator<Item = &'c Cell> {
        self.ctx.page.cells().iter().filter(|cell| control.row_text.contains(&cell.source))
    }

    fn matches_cell(&self, cell: &Cell) -> bool {
        self.matches_texts(&[&cell.text], [cell].into_iter())
    }

    fn contains_name(&self, texts: &[&AnalyzedText]) -> bool {
        self.get_required_tokens().all(|index| texts.iter().any(|text| contains_token(text, self.ctx.token(index))))
    }

    /// Whether `texts` contain the name, and one of `cells`, which are their parts, has it as a whole name.
    fn matches_texts<'c>(&self, texts: &[&AnalyzedText], cells: impl Iterator<Item = &'c Cell>) -> bool {
        if !self.contains_name(texts) {
            return false;
        }
        let ctx = self.ctx;
        let is_verbatim = self.reference.name.iter().all(|index| ctx.token(*index).is_verbatim());
        let missing_category = get_specific_category(ctx, self.reference)
            .filter(|noun| !is_verbatim && !texts.iter().any(|text| contains_token(text, noun)));
        // If other rows are kettles, "Blue" alone is not the blue kettle.
        let is_in_rows = |noun| ctx.page.controls.iter().any(|it| it.repeated && contains_token(&it.row, noun));
        let mut cells = cells.filter(|cell| self.contains_name(&[&cell.text])).peekable();
        !missing_category.is_some_and(is_in_rows)
            && (cells.peek().is_none() && missing_category.is_none()
                || cells.any(|cell| self.is_whole_name(&cell.source, missing_category.is_some())))
    }

    fn get_number(&self) -> Option<&'a Token> {
        let [index] = self.reference.name[..] else { return None };
        Some(self.ctx.token(index)).filter(|token| token.normalized.parse::<u64>().is_ok())
    }

    fn is_whole_name(&self, cell: &str, lacks_category: bool) -> bool {
        let (ctx, Reference { name, category, kind, .. }) = (self.ctx, self.reference);
        let (Some(first), Some(last)) = (name.first(), name.last()) else { return true };
        let (category, first_token) = (category.map(|index| ctx.token(index)), ctx.token(*first));
        let source = ctx.clause.get_source_text(*first..last + 1);
        let mut occurrences = find_occurrences(cell, source.trim_end_matches("'s")).into_iter().peekable();
        if occurrences.peek().is_none() {
            return !lacks_category;
        }
        if let Some(number) = self.get_number().filter(|it| it.normalized.len() < MIN_UNIQUE_NUMBER_LENGTH) {
            let marks_identifier = |Neighbor { word, gap }: &Neighbor| {
                gap.contains(['#', '-']) || word.is(WordClass::IdentifierNoun) || ctx.contains_word(word)
            };
            return cell.contains(&format!("#{}", number.normalized))
                || occurrences.any(|it| it.before.as_ref().map_or(it.after.is_none(), marks_identifier));
        }
        // "Ines" is Ines Duarte, but the group "Sales" is not "Sales Europe".
        let is_label = *kind == ReferenceKind::Object && category.is_none() && !ctx.clause.verb.is_command();
        let is_quoted = first_token.kind == TokenKind::Quoted;
        let is_complete = !is_label
            && !ctx.token(*last).is_possessive_noun()
            && category.map_or(is_quoted, |noun| !noun.is(WordClass::AccountNoun));
        occurrences.any(|occurrence| {
            let is_extended_after = |it: &Neighbor| {
                it.is_joined()
                    || occurrence.is_short
                        && it.extends_name(ctx)
                        && (lacks_category || is_complete && (is_quoted || it.word.is_capitalized()))
            };
            let is_extended_before = |it: &Neighbor| {
                it.is_joined() && !first_token.starts_with_digit()
                    || occurrence.is_short
                        && it.extends_name(ctx)
                        && (is_quoted || first_token.kind == TokenKind::Name && it.word.is_capitalized())
            };
            !occurrence.before.as_ref().is_some_and(is_extended_before)
                && !occurrence.after.as_ref().is_some_and(is_extended_after)
        })
    }
}

/// Whether the option `label`, which is similar to `value`, denotes the same thing. "South Sudan" is not "Sudan", nor is
/// "South Africa". A word that is in the step or in `field_label` does not distinguish them.
pub fn is_same_value(ctx: &RuleContext, label: &str, value: &str, field_label: &AnalyzedText) -> bool {
    let is_known = |word: &Token| field_label.get_coverage(word.terms()) >= MIN_NAME_SIMILARITY;
    let is_name = value.starts_with(char::is_uppercase);
    let extends = |neighbor: &Neighbor| {
        let word = &neighbor.word;
        neighbor.is_joined() && !word.starts_with_digit() && !ctx.contains_word(word)
            || word.is_capitalized()
                && neighbor.gap == " "
                && word.is_content_word()
                && !word.starts_with_digit()
                && !ctx.contains_word(word)
                && !is_known(word)
    };
    let occurrences = find_occurrences(label, value);
    if occurrences.is_empty() {
        let (label, words) = (AnalyzedText::new(label), split_words(value));
        let is_present = |word: &Token| label.get_coverage(word.terms()) >= MIN_NAME_SIMILARITY || is_known(word);
        return !is_name
            || words.iter().filter(|word| word.is_capitalized()).all(is_present)
            || label.get_coverage(&AnalyzedText::new(value).terms) >= MIN_NAME_SIMILARITY;
    }
    occurrences.iter().any(|it| !it.before.iter().chain(&it.after).any(extends))
}

pub fn contains_token(text: &AnalyzedText, token: &Token) -> bool {
    let min_similarity = if token.is_verbatim() { MIN_NAME_SIMILARITY } else { MIN_FOUND_SCORE };
    let mut terms = token.terms().iter().filter(|term| term.is_content_word() || !token.is_content_word());
    contains_phrase(&text.normalized, &token.normalized)
        || terms.all(|term| text.get_best_similarity(term) >= min_similarity)
}

/// A name in a text, with the adjacent words.
struct Occurrence {
    before: Option<Neighbor>,
    after: Option<Neighbor>,
    /// Whether so few words adjoin it without punctuation that together they may be one name.
    is_short: bool,
}

struct Neighbor {
    word: Token,
    /// The text between `word` and the name.
    gap: String,
}

impl Neighbor {
    /// Whether the word and the name are one identifier, as in "beta-run".
    fn is_joined(&self) -> bool {
        ["-", "_", "#"].contains(&self.gap.as_str())
    }

    fn extends_name(&self, ctx: &RuleContext) -> bool {
        let word = &self.word;
        self.gap == " "
            && word.terms().iter().all(Term::is_content_word)
            && word.is_content_word()
            && !word.starts_with_digit()
            && !word.is_entity_noun()
            && Verb::from_spelling(&word.normalized).is_none()
            && !ctx.contains_word(word)
    }
}

fn find_occurrences(text: &str, name: &str) -> Vec<Occurrence> {
    let (words, name) = (split_words(text), split_words(name));
    let build_neighbor =
        |word: &Token, gap: std::ops::Range<usize>| Neighbor { word: word.clone(), gap: text[gap].into() };
    let count_adjacent = |pairs: &mut dyn Iterator<Item = &[Token]>| {
        pairs.take_while(|pair| &text[pair[0].span.end..pair[1].span.start] == " ").count()
    };
    let runs = words.windows(name.len().max(1)).enumerate().filter(|(_, run)| **run == name);
    runs.map(|(start, run)| Occurrence {
        before: words[..start].last().map(|word| build_neighbor(word, word.span.end..run[0].span.start)),
        after: words.get(start + run.len()).map(|it| build_neighbor(it, run[run.len() - 1].span.end..it.span.start)),
        is_short: count_adjacent(&mut words[..=start].windows(2).rev())
            + count_adjacent(&mut words[start + run.len() - 1..].windows(2))
            <= MAX_EXTRA_NAME_WORD_COUNT,
    })
    .collect()
}
