//! Classifies the text of a label or of a confirmation question.

use super::{
    RiskCategory,
    keywords::{KeywordClass, NormalizedText, PhraseMatch},
};

/// A longer label is a headline or a row, in which only the first word can be a command.
const MAX_COMMAND_WORD_COUNT: usize = 6;

const VERB_CATEGORIES: [(KeywordClass, RiskCategory); 11] = [
    (KeywordClass::Pay, RiskCategory::Pay),
    (KeywordClass::Order, RiskCategory::Order),
    (KeywordClass::Delete, RiskCategory::Delete),
    (KeywordClass::Terminate, RiskCategory::Terminate),
    (KeywordClass::Send, RiskCategory::Send),
    (KeywordClass::Publish, RiskCategory::Publish),
    (KeywordClass::Access, RiskCategory::Access),
    (KeywordClass::Agree, RiskCategory::Agree),
    (KeywordClass::Remove, RiskCategory::Remove),
    (KeywordClass::Disrupt, RiskCategory::Disrupt),
    (KeywordClass::Run, RiskCategory::Run),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LabelKind {
    /// A button's label, in which the verb can be at any position.
    Command,
    /// A link's or a row's label. It is a command only if it is short and starts with its verb.
    Title,
}

pub(super) fn classify_label(label: &str, kind: LabelKind) -> Option<RiskCategory> {
    let text = NormalizedText::new(label);
    let is_short = |text: &NormalizedText| text.count_words() <= MAX_COMMAND_WORD_COUNT;
    let is_read_only = |text: &NormalizedText| text.starts_with(KeywordClass::ReadOnlyVerb);
    if kind == LabelKind::Title && (!is_short(&text) || label.contains('?') || is_read_only(&text)) {
        return None;
    }
    NormalizedText::split_clauses(label)
        .iter()
        .filter(|clause| !is_read_only(clause))
        .find_map(|clause| classify_clause(clause, kind == LabelKind::Command && is_short(clause)))
}

/// Unless `allow_any_position` is set, a keyword counts only in verb position.
fn classify_clause(clause: &NormalizedText, allow_any_position: bool) -> Option<RiskCategory> {
    let is_noun_phrase = |found: &PhraseMatch| found.get_remainder().starts_with(KeywordClass::NounSuffix);
    let verb_category = VERB_CATEGORIES.into_iter().find_map(|(class, category)| {
        let is_destructive = matches!(category, RiskCategory::Delete | RiskCategory::Remove);
        let has_important_object = || {
            clause.contains(KeywordClass::Commitment)
                || (category != RiskCategory::Remove && clause.contains(KeywordClass::StoredObject))
        };
        let is_low_value = (is_destructive || category == RiskCategory::Send)
            && clause.contains(KeywordClass::LowValueObject)
            && !has_important_object();
        // "Delete history" is a command, but "purchase history" is not.
        let mut matches = clause
            .find_matches(class)
            .filter(|found| (is_destructive && !found.phrase.is_verb_last) || !is_noun_phrase(found));
        matches.any(|found| !is_low_value && (allow_any_position || found.is_in_verb_position)).then_some(category)
    });
    let has_verb_and_object =
        |verb, object| clause.contains_verb(verb) && clause.find_matches(object).any(|found| !is_noun_phrase(&found));
    verb_category.or_else(|| {
        if has_verb_and_object(KeywordClass::Finalize, KeywordClass::Transaction) {
            Some(RiskCategory::Commit)
        } else if has_verb_and_object(KeywordClass::Cancel, KeywordClass::Commitment) {
            Some(RiskCategory::Terminate)
        } else {
            let is_cleared = has_verb_and_object(KeywordClass::Clear, KeywordClass::Records);
            (is_cleared && !clause.contains(KeywordClass::LowValueObject)).then_some(RiskCategory::Delete)
        }
    })
}

/// The effect of confirming `text`. Set `is_known_question` if it asks for confirmation however it is worded.
pub(super) fn classify_question(text: &str, is_known_question: bool) -> Option<RiskCategory> {
    let normalized = NormalizedText::new(text);
    // A cookie notice mentions sharing, selling and deleting without doing them, so only its questions count.
    let is_cookie_notice =
        normalized.contains_any_word(&["cookie", "cookies"]) && !normalized.starts_with(KeywordClass::Delete);
    let category = text.split_inclusive(['.', '?', '？', '。', '\n']).find_map(|sentence| {
        let clause = NormalizedText::new(sentence);
        let prefix = clause.find_matches(KeywordClass::ConfirmationPrefix).next();
        if !((is_known_question && !is_cookie_notice) || prefix.is_some() || sentence.ends_with(['?', '？'])) {
            return None;
        }
        // In "do you want to transfer it?" the verb is a few words after the prefix.
        let suffixes = prefix.into_iter().flat_map(|prefix| prefix.get_remainder().into_suffixes());
        classify_clause(&clause, true).or_else(|| suffixes.take(5).find_map(|suffix| classify_clause(&suffix, false)))
    });
    let has_warning = || !is_cookie_notice && normalized.contains(KeywordClass::Warning);
    category.or_else(|| has_warning().then_some(RiskCategory::Irreversible))
}
