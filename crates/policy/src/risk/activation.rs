//! Rules for activating a control with a click or a key. Its label is checked first, then its context.

use pilothouse_core::{ActionContext, Control, InputKind, Role, truncate};
use url::Url;

use super::{
    RiskCategory, RuleMatch,
    keywords::{KeywordClass, NormalizedText},
    labels::{LabelKind, classify_label, classify_question},
    money,
    request::classify_path_command,
    urls::{classify_request, is_documentation_url, is_same_document_link},
};

/// A dialog with more characters is a form or a page, not a confirmation.
const MAX_QUESTION_LENGTH: usize = 600;

pub(super) struct Activation<'a> {
    context: &'a ActionContext,
    /// The accessible name and the visible text, which can differ.
    labels: [&'a str; 2],
    /// The visible text, or the accessible name if there is none.
    text: NormalizedText,
    hints: &'a str,
    label_kind: LabelKind,
}

impl<'a> Activation<'a> {
    pub fn from_control(control: &'a Control, context: &'a ActionContext) -> Self {
        let is_command = context.submits.is_some() || matches!(control.role, Role::Button | Role::MenuItem);
        let label_kind = if is_command { LabelKind::Command } else { LabelKind::Title };
        let visible_text = &context.visible_text;
        let text = NormalizedText::new(if visible_text.is_empty() { &control.name } else { visible_text });
        Self { context, labels: [&control.name, visible_text], text, hints: &control.hints, label_kind }
    }

    /// For Enter in a field, which activates the form's button named `name`.
    pub fn from_submit_button(name: &'a str, context: &'a ActionContext) -> Self {
        Self { context, labels: [name, ""], text: NormalizedText::new(name), hints: "", label_kind: LabelKind::Command }
    }

    pub fn classify(&self) -> Option<RuleMatch> {
        if let Some(rule_match) = self.match_label().or_else(|| self.match_icon()).or_else(|| self.match_method()) {
            return Some(rule_match);
        }
        let is_dismissal = self.text.starts_with(KeywordClass::Dismiss);
        let is_affirmative = self.text.contains_verb(KeywordClass::Affirmative) && !is_dismissal;
        if !is_affirmative
            && (is_dismissal
                || self.text.starts_with(KeywordClass::ReadOnlyVerb)
                || self.text.contains(KeywordClass::LowValueObject))
        {
            return None;
        }
        match self.match_destination() {
            None if is_affirmative || !self.is_navigation() => self
                .match_question(is_affirmative)
                .or_else(|| self.match_price(is_affirmative))
                .or_else(|| self.match_form(is_affirmative)),
            destination_match => destination_match,
        }
    }

    /// Whether the control is a plain link to another document.
    fn is_navigation(&self) -> bool {
        self.context.submits.is_none() && !is_same_document_link(self.context.destination.as_deref(), &self.context.url)
    }

    fn has_write_method(&self) -> bool {
        self.context.submits.as_ref().is_some_and(|form| matches!(form.method.as_str(), "post" | "put" | "patch"))
    }

    fn match_label(&self) -> Option<RuleMatch> {
        self.labels.into_iter().find_map(|label| {
            let category = classify_label(label, self.label_kind)?;
            (!self.is_exempt(category, label)).then(|| category.with_label("Its label is", label))
        })
    }

    /// Classifies a control whose name has no letters by its class names.
    fn match_icon(&self) -> Option<RuleMatch> {
        if self.labels[0].contains(char::is_alphabetic) {
            return None;
        }
        let hints = NormalizedText::new(self.hints);
        let (category, evidence) = if hints.contains_any_word(&["trash", "delete", "destroy"]) {
            (RiskCategory::Delete, "It has a delete icon")
        } else if hints.contains_any_word(&["send", "plane"]) {
            (RiskCategory::Send, "It has a send icon")
        } else {
            return None;
        };
        (!self.is_exempt(category, "")).then(|| category.with_evidence(evidence))
    }

    /// Whether the context makes `label` harmless although it matches `category`.
    fn is_exempt(&self, category: RiskCategory, label: &str) -> bool {
        use RiskCategory::*;
        let label = NormalizedText::new(label);
        match category {
            Remove if self.label_kind == LabelKind::Title && self.is_trash_location() => true,
            Remove => !label.contains(KeywordClass::Commitment) && self.is_in_cart(),
            Delete if label.count_words() <= 1 => self.is_in_cart(),
            Delete => self.is_navigation() && self.is_documentation_link(),
            // For these categories a plain link only opens a form, whose button is classified when it is activated.
            Send | Publish | Access | Payout | Agree | Disrupt | Run | Irreversible => {
                self.is_navigation() && !self.is_record_link()
            }
            Pay | Order => self.is_navigation() && !self.is_record_link() && !label.contains(KeywordClass::Filler),
            Commit | Terminate => false,
        }
    }

    /// Whether the label matches only as a whole: a link or a row named "Trash" is a location, not a command.
    fn is_trash_location(&self) -> bool {
        self.text.find_matches(KeywordClass::Remove).all(|found| found.phrase.is_whole_text_only)
    }

    fn is_documentation_link(&self) -> bool {
        self.context.destination.as_deref().is_some_and(is_documentation_url)
    }

    /// Whether the destination identifies a record, with a query or a digit after its host.
    fn is_record_link(&self) -> bool {
        let path = self.context.destination.as_deref().and_then(|url| url.splitn(4, '/').nth(3));
        path.is_some_and(|path| path.contains(|c: char| c == '?' || c.is_ascii_digit()))
            && !self.is_documentation_link()
    }

    /// Whether the URL or the section names a cart. The query is ignored and each segment is matched separately, so a
    /// search for "cart" or a page about a leather bag does not match.
    fn is_in_cart(&self) -> bool {
        let Ok(url) = Url::parse(&self.context.url) else { return false };
        let route = url.fragment().and_then(|fragment| fragment.split('?').next()).unwrap_or_default();
        let section = self.context.target.as_ref().map_or("", |target| &target.section);
        let mut segments = [url.path(), route, section].into_iter().flat_map(|text| text.split(['/', '.', '(', ':']));
        segments.any(|segment| NormalizedText::new(segment).contains(KeywordClass::Cart))
    }

    fn match_method(&self) -> Option<RuleMatch> {
        let is_delete = self.context.submits.as_ref()?.method == "delete";
        let is_sign_out = self.text.contains_any_word(&["out", "logout", "signout"]);
        (is_delete && !is_sign_out && !self.is_in_cart())
            .then(|| RiskCategory::Delete.with_evidence("It sends a DELETE request"))
    }

    fn match_destination(&self) -> Option<RuleMatch> {
        let url = self.context.destination.as_deref()?;
        let is_requested = self.context.submits.is_some() || self.is_navigation();
        // In "Stop" to `/workers/mailer/stop`, the label shows that the path ends with a command.
        let path_end = url.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()?;
        let is_named_command =
            self.text.count_words() <= 2 && self.text.contains_any_word(&[path_end]) && !is_documentation_url(url);
        let path_command = || {
            classify_path_command(path_end).filter(|category| is_named_command && *category == RiskCategory::Disrupt)
        };
        let category = classify_request(url, self.has_write_method()).or_else(path_command).filter(|_| is_requested)?;
        Some(category.with_evidence(format!("It requests {}", truncate(url, 80))))
    }

    fn match_question(&self, is_affirmative: bool) -> Option<RuleMatch> {
        let nearby_text = &self.context.nearby_text;
        let (category, question) = match &self.context.dialog {
            Some(dialog) if dialog.chars().count() <= MAX_QUESTION_LENGTH => {
                // In a dialog with a question or a warning, any button that does not dismiss it confirms it.
                let is_question =
                    dialog.contains(['?', '？']) || NormalizedText::new(dialog).contains(KeywordClass::Warning);
                let is_button = self.label_kind == LabelKind::Command && self.text.count_words() > 0;
                let is_confirmation = is_affirmative || (is_button && is_question);
                let classify_title =
                    || classify_label(dialog.split(['.', '\n']).next()?, LabelKind::Command).filter(|_| is_affirmative);
                (classify_question(dialog, false).or_else(classify_title).filter(|_| is_confirmation)?, dialog)
            }
            // On a page with much text, "Continue" does not answer the questions and warnings near it.
            _ if is_affirmative
                && (!self.text.contains(KeywordClass::Continue) || nearby_text.len() <= MAX_QUESTION_LENGTH / 2) =>
            {
                let text = NormalizedText::new(nearby_text);
                let category = classify_question(nearby_text, false).filter(|_| {
                    text.contains(KeywordClass::ConfirmationPrefix) || text.contains(KeywordClass::Warning)
                });
                (category?, nearby_text)
            }
            _ => return None,
        };
        Some(category.with_evidence(format!("It confirms \"{}\"", truncate(&question.replace('\n', " "), 120))))
    }

    fn match_price(&self, is_affirmative: bool) -> Option<RuleMatch> {
        let ActionContext { nearby_text, fields, .. } = self.context;
        let has_amount = |text: &str| !money::find_amounts(text).is_empty();
        let is_purchase = self.label_kind == LabelKind::Command && self.text.contains(KeywordClass::Acquire);
        if (is_purchase || is_affirmative) && self.labels.into_iter().any(has_amount) {
            return Some(RiskCategory::Pay.with_evidence("Its label contains a price"));
        }
        let is_last_step =
            is_affirmative && !self.text.contains(KeywordClass::Continue) && money::find_total(nearby_text).is_some();
        let is_priced = is_purchase && !self.text.contains_any_word(&["get"]) && has_amount(nearby_text);
        let is_newsletter = fields.len() == 1 && NormalizedText::new(nearby_text).contains_any_word(&["newsletter"]);
        (is_last_step || (is_priced && !is_newsletter))
            .then(|| RiskCategory::Pay.with_evidence("It is next to a price"))
    }

    fn match_form(&self, is_affirmative: bool) -> Option<RuleMatch> {
        let fields = &self.context.fields;
        let is_submission = self.context.submits.is_some() || is_affirmative;
        let find_fields = |class| fields.iter().filter(move |field| NormalizedText::new(&field.name).contains(class));
        let has_field = |class| find_fields(class).next().is_some();
        let has_message = find_fields(KeywordClass::Message)
            .any(|field| !field.value.is_empty() && field.kind != InputKind::Checkbox);
        let has_email = fields.iter().any(|field| field.value.contains('@'));
        if self.context.payment_fields && (is_submission || self.text.starts_with(KeywordClass::Continue)) {
            Some(RiskCategory::Pay.with_evidence("Its form has card or account details"))
        } else if is_submission && has_field(KeywordClass::Amount) && has_field(KeywordClass::Payee) {
            Some(RiskCategory::Pay.with_evidence("Its form has an amount and a payee"))
        } else if self.text.contains_verb(KeywordClass::Reply) && (has_message || has_email) {
            Some(RiskCategory::Send.with_evidence("Its form has a message or an email address"))
        } else if has_message
            && is_affirmative
            && self.has_write_method()
            && !self.text.contains(KeywordClass::Continue)
        {
            Some(RiskCategory::Send.with_evidence("It submits a message"))
        } else {
            self.match_selected_deletion().filter(|_| is_submission)
        }
    }

    /// Matches a bulk action chosen in a select, or a checked "Delete" checkbox.
    fn match_selected_deletion(&self) -> Option<RuleMatch> {
        let mut selections = self.context.fields.iter().filter_map(|field| match field.value.as_str() {
            "checked" => Some(&field.name),
            _ => (field.kind == InputKind::Select).then_some(&field.value),
        });
        let deletion =
            selections.find(|label| classify_label(label, LabelKind::Title) == Some(RiskCategory::Delete))?;
        Some(RiskCategory::Delete.with_label("Its form selects", deletion))
    }
}
