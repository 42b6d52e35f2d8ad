//! Learns an app's own nouns for its records from its navigation: a link to "Queues" makes "queue" a category.

use std::collections::BTreeSet;

use pilothouse_core::Role;
use pilothouse_text::goal::Goal;
use pilothouse_text::{TokenKind, split_words};

use crate::page::Page;

/// A longer label is a title or a sentence, and not the name of a list.
const MAX_LIST_NAME_BYTES: usize = 30;

/// The nouns of `goal` whose plural is in the name of a link, a tab or the first heading, each with the word before it
/// if the name has that too: "host" and "virtual host". Each word is a stem.
pub fn find_categories(goal: &Goal, page: &Page) -> BTreeSet<String> {
    let links = page.controls.iter().filter(|it| matches!(it.role, Role::Link | Role::Tab) || it.is_site_wide());
    let names = links.filter(|link| !link.has_record_row()).map(|link| &link.name).chain(&page.first_heading);
    let names = Vec::from_iter(names.filter(|name| name.len() <= MAX_LIST_NAME_BYTES).map(|name| split_words(name)));
    let mut categories = BTreeSet::new();
    for [modifier, noun] in goal.steps.iter().flat_map(|step| step.tokens.array_windows()) {
        for name in names.iter().filter(|_| noun.kind == TokenKind::Word && !noun.is_plural()) {
            let Some(index) = name.iter().position(|word| word == noun && word.is_plural()) else { continue };
            categories.insert(noun.stem.clone());
            if name[..index].last() == Some(modifier) && modifier.kind == TokenKind::Word {
                categories.insert(format!("{} {}", modifier.stem, noun.stem));
            }
        }
    }
    categories
}
