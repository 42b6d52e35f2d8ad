//! The page's text in the units that a name must fill: labels, table cells, headings and URL segments.

use pilothouse_core::{InputKind, Line, LineKind};
use pilothouse_text::similarity::AnalyzedText;

use super::{Page, strip_goal_text};

pub struct Cell {
    pub source: String,
    pub text: AnalyzedText,
    /// Whether its line is a text or a label with its value, and not a row of a list: it has no control and no third cell.
    pub is_plain: bool,
}

impl Cell {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), text: AnalyzedText::new(source), is_plain: false }
    }
}

impl Page<'_> {
    /// The name of each control, and each cell of each line.
    pub fn cells(&self) -> &[Cell] {
        self.cells.get_or_init(|| {
            let mut cells = Vec::from_iter(self.controls.iter().map(|control| Cell::new(&control.name)));
            for line in &self.observation.lines {
                let text = self.get_own_text(line);
                let parts = text.split('|').map(str::trim).filter(|part| !part.is_empty());
                let is_plain = line.control_ids.is_empty() && parts.clone().count() <= 2;
                cells.extend(parts.map(|part| Cell { is_plain, ..Cell::new(part) }));
            }
            cells
        })
    }

    /// The texts that say what the page is about: its title, its headings, its dialog, its current tabs and the values
    /// of its fields.
    pub fn subjects(&self) -> &[Cell] {
        self.subjects.get_or_init(|| {
            let observation = self.observation;
            let headings = observation.lines.iter().filter(|line| line.kind == LineKind::Heading);
            let is_row_title = |text: &String| self.controls.iter().any(|it| it.repeated && it.context.contains(text));
            let texts = headings.clone().map(|line| self.get_own_text(line));
            let texts = texts.enumerate().filter(|(index, text)| *index == 0 || !is_row_title(text)).map(|it| it.1);
            // Several headings that are links are the titles of a list.
            let has_one_linked_heading = headings.clone().filter(|line| !line.control_ids.is_empty()).count() == 1;
            let links = headings.filter(|_| has_one_linked_heading).flat_map(|it| observation.get_line_controls(it));
            let current = observation.controls.iter().filter(|control| control.selected);
            let fields =
                self.controls.iter().filter(|it| !it.is_search_box() && !it.repeated && !self.is_search_form(it.form));
            let values = fields.filter(|it| !it.is_kind(InputKind::TextArea)).filter_map(|it| it.value.clone());
            let texts = texts.chain(links.chain(current).map(|control| control.name.clone())).chain(values);
            texts.chain([observation.title.clone()]).chain(observation.modal.clone()).map(|it| Cell::new(&it)).collect()
        })
    }

    /// The names of the links to ancestors of this page, and then the segments of its URL's path.
    pub fn path_segments(&self) -> &[Cell] {
        self.path_segments.get_or_init(|| {
            let url = self.observation.url.split('?').next().unwrap_or_default();
            let is_ancestor =
                |href: &str| url.strip_prefix(href.trim_end_matches('/')).is_some_and(|it| it.starts_with('/'));
            let ancestors = self.controls.iter().filter(|control| control.href.as_deref().is_some_and(is_ancestor));
            let segments = url.split('/').skip(3).filter(|segment| !segment.is_empty());
            ancestors.map(|link| link.name.as_str()).chain(segments).map(Cell::new).collect()
        })
    }

    fn get_own_text(&self, line: &Line) -> String {
        strip_goal_text(&self.observation.get_line_text(line), self.goal)
    }
}
