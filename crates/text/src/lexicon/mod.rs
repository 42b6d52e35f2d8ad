//! The types of `lexicon.toml`, which is parsed on first use.

mod phrase_list;
mod word_class;

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use indexmap::IndexMap;
pub use phrase_list::PhraseList;
use serde::Deserialize;
pub use word_class::WordClass;

use crate::Token;
use crate::quantity::Dimension;

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// The maximum number of words that are merged into one token or term.
pub(crate) const MAX_COMPOUND_WORD_COUNT: usize = 4;

/// Maps a stem to the indexes of the synonym groups that contain it.
pub(crate) type SynonymIndex = HashMap<String, Vec<usize>>;

/// The synonyms for questions: the names of each attribute, and `synonyms.facts`.
pub(crate) static FACT_SYNONYMS: LazyLock<SynonymIndex> = LazyLock::new(|| {
    let groups = LEXICON.attributes.iter().map(|attribute| &attribute.names).chain(&LEXICON.synonyms.facts);
    let mut index = SynonymIndex::new();
    for (group_index, group) in groups.enumerate() {
        for word in group.tokenized_entries().iter().flatten() {
            index.entry(word.stem.clone()).or_default().push(group_index);
        }
    }
    index
});

static VERBS_BY_SPELLING: LazyLock<HashMap<&str, Verb>> = LazyLock::new(|| {
    LEXICON.verbs.iter().flat_map(|(verb, list)| list.entries().iter().map(|entry| (entry.as_str(), *verb))).collect()
});

/// Each field is described beside its table in `lexicon.toml`.
#[derive(Deserialize)]
pub struct Lexicon {
    pub roles: HashMap<String, PhraseList>,
    pub field_labels: HashMap<String, PhraseList>,
    pub superlatives: HashMap<String, (Metric, Extremum)>,
    pub answer_types: IndexMap<AnswerType, PhraseList>,
    pub attributes: Vec<Attribute>,
    pub states: Vec<State>,
    pub person_roles: Vec<PersonRole>,
    pub(crate) antonyms: Vec<PhraseList>,
    pub(crate) relative_days: HashMap<String, i64>,
    pub(crate) synonyms: Synonyms,
    pub(crate) units: IndexMap<String, (Dimension, String, f64)>,
    verbs: HashMap<Verb, PhraseList>,
    /// Indexed by `WordClass`.
    #[serde(skip)]
    classes: Vec<PhraseList>,
}

#[derive(Deserialize)]
struct LexiconFile {
    shared: HashMap<String, PhraseList>,
    classes: BTreeMap<WordClass, PhraseList>,
    #[serde(flatten)]
    tables: Lexicon,
}

impl Lexicon {
    fn load() -> Self {
        let LexiconFile { shared, classes, tables } =
            toml::from_str(include_str!("lexicon.toml")).expect("lexicon.toml is valid");
        let classes = classes.into_iter().enumerate().map(|(index, (class, list))| {
            assert_eq!(class as usize, index, "lexicon.toml has no list for a class before {class:?}");
            list.expand_references(&shared)
        });
        Self { classes: classes.collect(), ..tables }
    }
}

#[derive(Deserialize)]
pub(crate) struct Synonyms {
    pub labels: Vec<PhraseList>,
    facts: Vec<PhraseList>,
}

/// The operation that a step requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Click,
    Open,
    Type,
    Set,
    Choose,
    Check,
    Uncheck,
    Enable,
    Disable,
    Search,
    Find,
    Arrange,
    Create,
    Edit,
    Remove,
    SignIn,
    Buy,
    Submit,
    Hover,
    Drag,
    Scroll,
    Back,
    Wait,
    Copy,
    Clear,
    /// Any other command. A control's label is expected to contain the word.
    Other,
}

impl Verb {
    pub fn from_spelling(normalized: &str) -> Option<Self> {
        VERBS_BY_SPELLING.get(normalized).copied()
    }

    /// Whether the verb assigns values to fields, and so is not part of a control's label.
    pub fn sets_value(self) -> bool {
        use Verb::*;
        matches!(self, Type | Set | Choose | Check | Uncheck | Enable | Disable)
    }

    /// Whether the control that executes the verb is labeled with it, as "Delete" is.
    pub fn is_command(self) -> bool {
        use Verb::*;
        matches!(self, Create | Edit | Remove | SignIn | Buy | Submit | Search | Copy | Clear | Drag | Other)
    }
}

/// The value that a superlative in an instruction compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Price,
    Duration,
    Rating,
    Date,
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extremum {
    Minimum,
    Maximum,
}

/// The type of value that a question asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnswerType {
    Person,
    Location,
    Time,
    Number,
    Amount,
    Extent,
    Email,
    Phone,
}

/// A measurable property, such as price or weight, with the words that compare by it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Attribute {
    pub dimension: Option<Dimension>,
    pub names: PhraseList,
    pub minimum: PhraseList,
    pub maximum: PhraseList,
    pub less_than: PhraseList,
    pub greater_than: PhraseList,
}

impl Attribute {
    pub fn find_by_name(word: &Token) -> Option<&'static Self> {
        LEXICON.attributes.iter().find(|attribute| attribute.names.matches_word(word))
    }
}

/// A boolean property: the words for it ("in stock") and for its opposite ("sold out").
#[derive(Debug, Deserialize)]
pub struct State {
    pub positive: PhraseList,
    pub negative: PhraseList,
    #[serde(default)]
    pub implies_positive: PhraseList,
    #[serde(default)]
    pub implies_negative: PhraseList,
}

/// What a person is to a record, such as its author or its assignee.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PersonRole {
    pub verbs: PhraseList,
    pub nouns: PhraseList,
    pub headings: PhraseList,
}

impl PersonRole {
    /// Compares spellings, because "opened" and the status "open" have the same stem.
    pub fn find_by_verb(word: &Token) -> Option<&'static Self> {
        LEXICON.person_roles.iter().find(|role| role.verbs.contains(&word.normalized))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::split_words;

    #[test]
    fn includes_shared_lists_in_classes() {
        assert!(WordClass::Negation.contains("never") && WordClass::QuestionNegation.contains("never"));
        assert!(WordClass::LoadMoreLink.contains("show more"));
        assert!(LEXICON.classes.iter().flat_map(PhraseList::entries).all(|entry| !entry.starts_with('@')));
    }

    #[test]
    fn compares_strings_by_spelling_and_tokens_by_stem() {
        assert!(!WordClass::PriceHeading.contains("prices"));
        assert!(WordClass::PriceHeading.matches(&split_words("Prices")));
        assert_eq!(WordClass::CountCue.find_in(&split_words("So how many are left?")), Some(1..3));
    }

    #[test]
    fn assigns_each_spelling_to_one_verb() {
        let spelling_count: usize = LEXICON.verbs.values().map(|list| list.entries().len()).sum();
        assert_eq!(VERBS_BY_SPELLING.len(), spelling_count);
    }
}
