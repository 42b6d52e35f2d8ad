//! The named features of a candidate, and their weights. A candidate's logit is the weighted sum of its features.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// The logit of stopping, which is a candidate with no features. A candidate must exceed it to be chosen.
pub const STOP_LOGIT: f32 = 0.0;

/// A feature's value is 1 if it applies, unless it is described as a score, a fraction or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display, strum::EnumCount)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Feature {
    // Any candidate
    /// An earlier rule has a candidate, which is a prerequisite of this one.
    Preempted,
    /// Another element covers the control.
    Occluded,
    /// The control is in a landmark that every page has.
    SiteWide,
    /// The link leads to a subpath of this page.
    Subpath,

    // Steps that follow from the state
    /// It continues the interaction with a widget or a dialog.
    WidgetStep,
    /// The similarity of an option, a section or a dragged item to the step's words.
    NamedOption,
    /// The step spells out a key, a URL, a scroll or a wait.
    LiteralAction,
    /// The value is an input or a secret of the task.
    SuppliedValue,
    /// A field needs a value that the goal lacks.
    MissingValue,
    /// It dismisses a cookie banner or an overlay.
    Obstacle,
    /// It confirms the command that the step executed.
    Confirmation,
    /// The page reported an error, or the step cannot be executed for a known cause.
    Failure,
    /// Every step has been executed.
    Done,
    /// A step was executed with a warning.
    WeakEvidence,

    // Filling a field
    /// The bias of entering a value.
    Fill,
    /// The score of the field for the value, by label, format and position.
    FieldMatch,
    /// The form is the one for the step's command.
    KnownForm,
    /// Nothing identifies the form as the one for the step's command.
    UnknownForm,
    /// It selects the participle of the step's verb as the record's status.
    StatusOption,

    // Submitting a form
    /// The bias of submitting a form that the goal has filled.
    Submit,
    /// The score of the button as the form's submit button.
    SubmitButtonMatch,
    /// The form has no button.
    EnterKey,

    // Clicking the step's control
    /// The bias of a click that is matched by its label.
    Click,
    /// The lexical score of the control's label and context for the step.
    LabelMatch,
    /// The embedding similarity of the label, if it exceeds `LabelMatch`.
    Paraphrase,
    /// A paraphrase that is not a link, and so may write.
    ParaphrasedWrite,
    /// An entry of the page's main list, for a step that selects by position.
    ListEntry,
    /// The step names only a role: "the third checkbox".
    RoleNamed,
    /// The label has the object, and the verb is light or of the label's kind: "give it 4 stars".
    LabelIsObject,
    /// The label is the step's value, in a menu or a filter.
    LabelIsValue,
    /// The step contains the whole label: "continue as guest".
    LabelInStep,
    /// The default control of the named row: its "View" link, checkbox or remove icon.
    RowDefault,
    /// The label is only the verb, on the page of the step's object.
    BareCommand,
    /// The label is only the verb, and the object is a category: "New" for "add a user".
    GenericCommand,
    /// It opens a form, although the step's container is not on this page.
    UnseenContainer,
    /// The label or the row names another object than the step.
    OtherObject,
    /// The label has a command that the step does not request.
    OtherCommand,
    /// The step opens something, and the control executes a command.
    CommandOnOpen,
    /// The label contains an antonym of the step.
    Antonym,
    /// The label applies to all records, and the step to one.
    AppliesToAll,
    /// It encloses the button, is outside the opened menu, or is a field.
    WrongElement,
    /// The label or the row has a name of the step with the same spelling.
    ExactName,
    /// The label is the step's object, word for word.
    ExactPhrase,
    /// It is in the form that the goal has filled.
    InFilledForm,
    /// It is a tab, and the step names no tab.
    UnnamedTab,
    /// Its row contains none of the step's words.
    UnnamedRow,

    // Searching for the step's control
    /// The bias of an action that only reveals controls.
    Explore,
    /// The label is the name of the step's container.
    NamesContainer,
    /// The label is the name of the step's record.
    NamesRecord,
    /// It opens the menu of the record's row.
    RowMenu,
    /// It opens the editor of the record's row.
    RowEditor,
    /// It selects the record's row, for a command that applies to selected rows.
    RowCheckbox,
    /// That command's button is in the checkbox's form.
    BulkButton,
    /// It is another link in the record's row.
    RowLink,
    /// A hover may reveal the buttons of the record's row.
    RowHover,
    /// The label contains words of the step, such as the record's category.
    Mentioned,
    /// The fraction of the label that the step contains.
    MentionCoverage,
    /// The number of the step's words in the label.
    MentionLength,
    /// The link is for another part of the step than the container, which has not been reached.
    ContainerPending,
    /// It is an Edit button on the record's page.
    EditButton,
    /// The fraction of the step's attribute in the Edit button's section.
    AttributeSection,
    /// It leads to settings or to the administration.
    SettingsLink,
    /// It leads to the user's own profile, for "my nickname".
    ProfileLink,
    /// It leads to the user's own profile, for a step that names no record.
    ProfileSettings,
    /// It leads to the user list, for "carol's email".
    UserList,
    /// It leads to all records, or to closed ones, while the record has not been found.
    RecordList,
    /// Its label is a plural noun, so it may list the record.
    PluralLink,
    /// It leads to the cart, for a checkout.
    CartLink,
    /// It is a closed tab, menu or section.
    Collapsed,
    /// It is a menu of the site's navigation, while the step needs another page.
    SiteMenu,
    /// It is a section of this page, while the step needs another page.
    PageSection,
    /// It leads from one page of the settings to another.
    SettingsPage,
    /// Its label or its icon suggests the step's verb.
    OpensCommand,
    /// The last action revealed it, so a menu is searched before it closes.
    NewControl,
    /// The embedding similarity of its label to the step's words.
    LinkSimilarity,
    /// It leaves the page of the record or container that has been reached.
    LeavesRecord,
    /// It searches for the record by name.
    SearchBox,
    /// It opens the next page of a list.
    NextPage,
    /// It scrolls down, which renders further rows of a virtualized list.
    Scroll,
    /// This page lists records of the step's category.
    OnRecordList,
    /// The step names a category, and this page does not.
    OtherList,
    /// The query is a description, which the record's title may word differently.
    DescriptiveQuery,
    /// The page is still loading or animating.
    Loading,
    /// It closes a notice that the goal did not cause.
    Notice,
    /// It returns from a page that was opened on a guess.
    Backtrack,
    /// It returns from an error page.
    ErrorPage,
}

/// The features of one candidate whose value is not 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features(Vec<(Feature, f32)>);

impl Features {
    /// Adds `feature`. `value` is a number or a `bool`.
    pub fn with(mut self, feature: Feature, value: impl Into<f32>) -> Self {
        let value = value.into();
        if value != 0.0 {
            self.0.push((feature, value));
        }
        self
    }

    pub fn contains(&self, feature: Feature) -> bool {
        self.get_value(feature).is_some()
    }

    pub fn get_value(&self, feature: Feature) -> Option<f32> {
        self.iter().find(|(other, _)| *other == feature).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Feature, f32)> {
        self.0.iter().copied()
    }
}

impl From<Feature> for Features {
    fn from(feature: Feature) -> Self {
        Self::default().with(feature, true)
    }
}

impl From<(Feature, f32)> for Features {
    fn from((feature, value): (Feature, f32)) -> Self {
        Self::default().with(feature, value)
    }
}

/// The content of `data/weights.toml`.
#[derive(Deserialize)]
pub struct WeightsFile {
    pub temperature: f32,
    pub features: BTreeMap<Feature, WeightEntry>,
}

#[derive(Deserialize)]
pub struct WeightEntry {
    #[cfg(test)]
    pub prior: f32,
    pub weight: f32,
}

impl WeightsFile {
    pub fn load() -> Self {
        let file: Self = toml::from_str(include_str!("data/weights.toml")).expect("weights.toml is valid");
        assert_eq!(file.features.len(), <Feature as strum::EnumCount>::COUNT, "weights.toml lacks a feature");
        file
    }
}

#[derive(Clone, Debug)]
pub struct Weights {
    /// Indexed by `Feature`.
    pub values: Vec<f32>,
    /// Divides the logits before the softmax.
    pub temperature: f32,
}

pub static FITTED_WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    let WeightsFile { temperature, features } = WeightsFile::load();
    Weights { values: features.values().map(|entry| entry.weight).collect(), temperature }
});

impl Weights {
    pub fn get_weight(&self, feature: Feature) -> f32 {
        self.values[feature as usize]
    }

    pub fn get_logit(&self, features: &Features) -> f32 {
        features.iter().map(|(feature, value)| self.get_weight(feature) * value).sum()
    }

    /// The softmax over `candidates`.
    pub fn get_probabilities<'a>(&self, candidates: impl Iterator<Item = &'a Features>) -> Vec<f64> {
        let logits = Vec::from_iter(candidates.map(|features| f64::from(self.get_logit(features) / self.temperature)));
        let max_logit = logits.iter().copied().fold(f64::MIN, f64::max);
        let odds = logits.iter().map(|logit| (logit - max_logit).exp());
        let total: f64 = odds.clone().sum();
        odds.map(|odds| odds / total).collect()
    }
}
