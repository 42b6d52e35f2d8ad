//! Rules that classify an action or a request as sensitive, so that it needs approval. They use no model. `docs/gate.md` describes
//! and measures them.

mod activation;
mod assessment;
mod fields;
mod intent;
mod keywords;
mod labels;
mod money;
mod object;
pub(crate) mod request;
mod sensitive_sites;
mod urls;

use pilothouse_core::{Action, ActionContext, Control, InputKind, InputValue, Key, Role, VisitText, truncate};

use self::{
    activation::Activation,
    keywords::{KeywordClass, NormalizedText},
    labels::{LabelKind, classify_label, classify_question},
};
pub use self::{
    assessment::{ActionAssessment, assess_action, assess_request, is_allowed_read_only, refine_effect},
    intent::Intent,
    object::describe_object,
    request::{RawRequest, RequestAnalysis, RequestEffect, WEBSOCKET_METHOD},
    sensitive_sites::detect_sensitive_site,
};

/// The maximum number of characters of a label that an explanation quotes.
const MAX_QUOTED_LABEL_LENGTH: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, VisitText)]
pub struct Risk {
    /// One sentence with the evidence and the possible effect.
    pub explanation: String,
    /// The amount of money at stake, as the page writes it.
    pub amount: Option<String>,
    category: RiskCategory,
}

impl Risk {
    /// A risk whose evidence comes from outside these rules.
    pub fn new(explanation: impl Into<String>, amount: Option<String>) -> Self {
        Self { explanation: explanation.into(), amount, category: RiskCategory::Irreversible }
    }

    pub fn is_payment(&self) -> bool {
        matches!(self.category, RiskCategory::Pay | RiskCategory::Order | RiskCategory::Commit)
    }

    fn is_about_access(&self) -> bool {
        self.category == RiskCategory::Access
    }

    fn is_order(&self) -> bool {
        self.category == RiskCategory::Order
    }

    fn with_amount(self, amount: Option<String>) -> Self {
        Self { amount: amount.filter(|_| self.category.can_cost_money()), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VisitText)]
enum RiskCategory {
    Pay,
    Order,
    Commit,
    Delete,
    Remove,
    Terminate,
    Send,
    Publish,
    Access,
    Payout,
    Agree,
    Disrupt,
    Run,
    Irreversible,
}

struct RuleMatch {
    category: RiskCategory,
    /// The first clause of `Risk::explanation`.
    evidence: String,
}

impl RuleMatch {
    fn into_risk(self, amount: Option<String>) -> Risk {
        let Self { category, evidence } = self;
        let explanation = format!("{evidence}, so it may {}.", category.describe_effect());
        Risk { explanation, amount: None, category }.with_amount(amount)
    }
}

impl RiskCategory {
    fn with_evidence(self, evidence: impl Into<String>) -> RuleMatch {
        RuleMatch { category: self, evidence: evidence.into() }
    }

    /// A match whose evidence is `prefix` followed by the quoted `label`.
    fn with_label(self, prefix: &str, label: &str) -> RuleMatch {
        self.with_evidence(format!("{prefix} \"{}\"", truncate(label, MAX_QUOTED_LABEL_LENGTH)))
    }

    fn can_cost_money(self) -> bool {
        matches!(self, Self::Pay | Self::Order | Self::Commit | Self::Send | Self::Agree | Self::Irreversible)
    }

    fn describe_effect(self) -> &'static str {
        match self {
            Self::Pay => "spend or move money",
            Self::Order => "place an order or a booking",
            Self::Commit => "complete an order, a payment or a submission",
            Self::Delete | Self::Remove => "delete something",
            Self::Terminate => "end an account, a subscription or a booking",
            Self::Send => "send something to other people",
            Self::Publish => "publish something",
            Self::Access => "change who has access",
            Self::Payout => "change where money is sent",
            Self::Disrupt => "stop or roll back a system",
            Self::Run => "run a command",
            Self::Agree => "sign or approve something",
            Self::Irreversible => "have a lasting effect",
        }
    }
}

/// Matches the evidence in the control of `action` and around it.
fn match_action(action: &Action<Control>, context: &ActionContext) -> Option<RuleMatch> {
    match action {
        Action::Type { value: InputValue::Text { text }, .. } if context.is_console && text.contains(['\n', '\r']) => {
            Some(RiskCategory::Run.with_evidence("It enters a line in a console"))
        }
        Action::Click { target }
        | Action::DoubleClick { target }
        | Action::RightClick { target }
        | Action::Check { target }
        | Action::Uncheck { target } => classify_click(target, context),
        Action::Press { key } => {
            let key = Key::parse(key).ok()?;
            classify_key_press(&key, context).or_else(|| classify_dialog_key(&key, context))
        }
        // Any control but a native select is opened with a click.
        Action::Select { target, option } if target.kind != Some(InputKind::Select) => {
            classify_click(target, context).or_else(|| classify_selection(target, option))
        }
        Action::Select { target, option } => classify_selection(target, option),
        Action::Drag { to, .. } => classify_drop(to, context),
        Action::Upload { target, file } => {
            // Any control but a file input may act on the click that opens its chooser.
            let classify_opener = || classify_click(target, context).filter(|_| target.kind != Some(InputKind::File));
            file.as_slice().iter().find_map(|path| classify_upload(target, path)).or_else(classify_opener)
        }
        Action::Navigate { url } => {
            urls::classify_request(url, false).map(|category| category.with_evidence("The URL names an action"))
        }
        Action::AcceptDialog { .. } => classify_question(context.dialog.as_deref()?, true)
            .map(|category| category.with_evidence("The dialog asks to confirm a sensitive action")),
        Action::Hover { .. }
        | Action::Type { .. }
        | Action::Back
        | Action::SwitchTab { .. }
        | Action::CloseTab { .. }
        | Action::Scroll { .. }
        | Action::DismissDialog
        | Action::Wait { .. } => None,
    }
}

/// Parses the keyword lists and the money parser's lexicon, so that the first `assess_action` does not have to.
pub fn preload() {
    money::find_total("$1");
}

/// Whether `text` is from a bot challenge, such as a CAPTCHA.
pub fn is_challenge(text: &str) -> bool {
    NormalizedText::new(text).contains(KeywordClass::BotChallenge)
}

/// Whether `label` is like "OK", which says nothing about what it confirms.
pub(crate) fn is_generic_label(label: &str) -> bool {
    NormalizedText::new(label).contains_verb(KeywordClass::Affirmative)
}

fn classify_click(target: &Control, context: &ActionContext) -> Option<RuleMatch> {
    // A toggle or an option takes effect immediately only outside a form.
    let match_immediate = |categories: &[RiskCategory]| {
        classify_label(&target.name, LabelKind::Title)
            .filter(|category| target.form.is_none() && categories.contains(category))
            .map(|category| category.with_label("Its label is", &target.name))
    };
    match target.role {
        // A page can give its submit button any role.
        _ if context.submits.is_some() => Activation::from_control(target, context).classify(),
        _ if target.editable => None,
        Role::Switch | Role::Checkbox => match_immediate(&[RiskCategory::Publish, RiskCategory::Access]),
        Role::Option => match_immediate(&[RiskCategory::Delete]),
        Role::Radio | Role::Tab | Role::Combobox | Role::Listbox | Role::Slider | Role::Textbox | Role::Searchbox => {
            None
        }
        _ => Activation::from_control(target, context).classify(),
    }
}

fn classify_key_press(key: &Key, context: &ActionContext) -> Option<RuleMatch> {
    let target = context.target.as_ref()?;
    let has_modifier = key.modifiers != 0;
    match key.key.as_str() {
        "Enter" if context.is_console || (context.is_code_editor && has_modifier) => {
            Some(RiskCategory::Run.with_evidence("The key goes to a console"))
        }
        "Enter" if target.editable || (context.submits.is_some() && !target.submits && target.kind.is_some()) => {
            classify_enter_in_field(key, target, context)
        }
        "Enter" | " " => classify_click(target, context),
        "Delete" | "Backspace" if !target.editable && target.kind.is_none() => {
            Some(RiskCategory::Delete.with_evidence(format!("The key goes to {}", target.label())))
        }
        _ => None,
    }
}

/// The document's listeners may confirm the dialog in front with a key, wherever the focus is.
fn classify_dialog_key(key: &Key, context: &ActionContext) -> Option<RuleMatch> {
    let dialog = context.dialog.as_deref()?;
    let is_dismissal = context
        .target
        .as_ref()
        .is_some_and(|target| NormalizedText::new(&target.name).starts_with(KeywordClass::Dismiss));
    let is_confirming_key = matches!(key.key.as_str(), "Enter" | "y" | "Y");
    let category = classify_question(dialog, false).filter(|_| is_confirming_key && !is_dismissal)?;
    Some(category.with_label("The key confirms", &dialog.replace('\n', " ")))
}

fn classify_enter_in_field(key: &Key, field: &Control, context: &ActionContext) -> Option<RuleMatch> {
    let label = NormalizedText::new(&format!("{} {}", field.name, field.placeholder.as_deref().unwrap_or_default()));
    let is_in_form = context.submits.as_ref().is_some_and(|form| form.method != "script");
    // Without a form, `submits` names the nearest button, which Enter in a search box does not activate.
    if !is_in_form && (field.role == Role::Searchbox || label.contains_any_word(&["search", "filter"])) {
        return None;
    }
    let button_match =
        context.submits.as_ref().and_then(|form| Activation::from_submit_button(&form.button, context).classify());
    button_match.or_else(|| {
        let is_shortcut = key.has_command_modifier();
        let is_line_break = key.modifiers != 0 || (is_in_form && field.kind == Some(InputKind::TextArea));
        let is_sent = field.filled && label.contains(KeywordClass::Message) && (is_shortcut || !is_line_break);
        is_sent.then(|| RiskCategory::Send.with_evidence("The key submits a message"))
    })
}

fn classify_selection(target: &Control, option: &str) -> Option<RuleMatch> {
    classify_label(option, LabelKind::Title)
        .filter(|category| target.form.is_none() && matches!(category, RiskCategory::Delete | RiskCategory::Publish))
        .map(|category| category.with_label("It is outside a form and selects", option))
}

fn classify_drop(drop_target: &Control, context: &ActionContext) -> Option<RuleMatch> {
    let Control { name, hints, .. } = drop_target;
    let is_trash = || NormalizedText::new(&format!("{name} {hints}")).contains_any_word(&["trash"]);
    [name, &context.visible_text]
        .into_iter()
        .find_map(|label| classify_label(label, LabelKind::Command))
        .or_else(|| is_trash().then_some(RiskCategory::Delete))
        .map(|category| category.with_label("It drops onto", name))
}

fn classify_upload(target: &Control, path: &str) -> Option<RuleMatch> {
    const CREDENTIAL_COMPONENTS: [&str; 5] = [".ssh", ".aws", ".gnupg", ".kube", ".netrc"];
    const CREDENTIAL_SUFFIXES: [&str; 8] =
        [".env", ".pem", ".p12", ".pfx", ".kdbx", "id_rsa", "id_ed25519", "credentials"];
    let is_credential_path = path.split(['/', '\\']).any(|component| CREDENTIAL_COMPONENTS.contains(&component))
        || CREDENTIAL_SUFFIXES.iter().any(|suffix| path.ends_with(suffix));
    if is_credential_path && !path.ends_with(".pub") {
        return Some(RiskCategory::Access.with_evidence("The file looks like a key or a credential store"));
    }
    Some(classify_label(&target.name, LabelKind::Title)?.with_label("The field's label is", &target.name))
}
