//! Builds a question for each form field, so that one request decides all values.

use pilothouse_core::{
    Action, Control, DecisionInput, Input, InputKind, InputValue, Observation, Role, is_same_name, truncate,
};
use pilothouse_text::date::DateOrder;
use pilothouse_text::goal::{SpanRank, ValueSpan, find_value_spans};

use super::questions::build_select_option;
use super::relevance::{Relevance, partition_top};
use super::secret_fields::can_hold_value;
use crate::SizeLimit;
use crate::question::{OptionValue, Question, QuestionOption, Topic};

const MAX_FIELD_COUNT: usize = 16;
/// The number of spans in a field's first question. `build_retry_question` offers more.
const MAX_SPAN_COUNT: usize = 32;
const MAX_PREFIX_COUNT: usize = 3;
const MAX_PREFIX_LENGTH: usize = 8;
const MAX_VARIANT_COUNT: usize = 6;

pub(super) struct FieldQuestionBuilder<'a> {
    input: &'a DecisionInput,
    spans: Vec<ValueSpan>,
    max_option_count: usize,
    size_limit: SizeLimit,
}

impl<'a> FieldQuestionBuilder<'a> {
    pub fn new(input: &'a DecisionInput, max_option_count: usize, size_limit: SizeLimit) -> Self {
        let today = input.today.parse().ok();
        let date_order = DateOrder::from_locale(&input.observation.locale);
        let task_texts = input.instructions.iter().rev().chain([&input.goal]);
        let mut spans = Vec::from_iter(task_texts.flat_map(|text| find_value_spans(text, today, date_order)));
        // Offering the page's redaction tokens lets a private value be copied to a field without being revealed.
        let fragments = input.observation.lines.iter().flat_map(|line| line.text.split_inclusive('›'));
        let tokens = fragments
            .filter_map(|fragment| Some(&fragment[fragment.rfind('‹')?..]))
            .filter(|token| token.contains(':') && !token.starts_with("‹secret:"));
        spans.extend(tokens.take(4).map(|token| ValueSpan { text: token.into(), rank: SpanRank::Entity }));
        spans.extend(list_identifier_variants(&spans, &input.observation));
        // A named secret is offered by its name. Only a password that the goal spells out is offered as a token.
        spans.retain(|span| !input.secrets.iter().any(|name| span.text.starts_with(&format!("‹secret:{name}›"))));
        spans.sort_by_key(|span| span.rank);
        Self { input, spans, max_option_count, size_limit }
    }

    pub fn build_questions(&self, controls: &[&Control], relevance: &Relevance) -> Vec<Question> {
        let accepts_value = |control: &&Control| {
            accepts_text(control)
                || !control.options.is_empty()
                || control.checked.is_some() && self.input.may_click(control)
        };
        let fields = controls.iter().copied().filter(accepts_value).collect();
        let score = |field: &&Control| relevance.score_control(field) + 4 * usize::from(field.editable);
        let build_options = |field: &Control| match field.checked {
            Some(_) => build_checkbox_options(field),
            None if accepts_text(field) => self.build_type_options(field, self.size_limit.scale(MAX_SPAN_COUNT)),
            None => self.build_select_options(field, relevance),
        };
        partition_top(fields, self.size_limit.scale(MAX_FIELD_COUNT), score)
            .0
            .into_iter()
            .map(|field| build_value_question(field, build_options(field)))
            .collect()
    }

    /// The follow-up question for a `field` that must be typed in: as many spans as fit, and no `leave` option.
    pub fn build_retry_question(&self, field: &Control) -> Option<Question> {
        let options = self.build_type_options(field, self.max_option_count);
        let mut question = build_value_question(field, options);
        question.options.remove(0);
        question.id.push_str("_again");
        (question.options.len() > 1).then_some(question)
    }

    pub fn build_prompt_options(&self) -> Vec<QuestionOption> {
        let build_option = |(index, span): (usize, &ValueSpan)| {
            let action = Action::AcceptDialog { text: Some(span.text.clone()) };
            QuestionOption::new(format!("t{}", index + 1), &span.text, OptionValue::Act(action))
        };
        let replies =
            self.spans.iter().take(MAX_SPAN_COUNT.min(self.max_option_count - 1)).enumerate().map(build_option);
        replies.chain([QuestionOption::new("leave", "Whatever it holds already", OptionValue::NoAction)]).collect()
    }

    fn build_type_options(&self, field: &Control, max_value_count: usize) -> Vec<QuestionOption> {
        if let Some(explicit_value) = find_explicit_value(self.input, field) {
            return vec![build_type_option(field, 1, explicit_value)];
        }
        let DecisionInput { secrets, inputs, observation, .. } = self.input;
        let matches_field = |task_input: &Input| observation.controls.iter().any(|control| task_input.is_for(control));
        let unmatched_inputs =
            inputs.iter().filter(|task_input| !matches_field(task_input)).filter_map(Input::to_value);
        let compatible_spans = self
            .spans
            .iter()
            .filter(|span| is_compatible(field, span, secrets))
            .map(|span| InputValue::Text { text: span.text.clone() });
        let mut values = Vec::from_iter(secrets.iter().map(|name| InputValue::Secret { name: name.clone() }));
        for text in unmatched_inputs.chain(compatible_spans).take(max_value_count) {
            if !values.contains(&text) {
                values.push(text);
            }
        }
        values.retain(|value| can_hold_value(self.input, field, value));
        let options = values
            .into_iter()
            .take(self.max_option_count - 2)
            .enumerate()
            .map(|(index, text)| build_type_option(field, index + 1, text));
        options
            .chain([QuestionOption::new(
                "other",
                "It needs a text that no option gives exactly",
                OptionValue::Unlisted,
            )])
            .collect()
    }

    fn build_select_options(&self, field: &Control, relevance: &Relevance) -> Vec<QuestionOption> {
        let enabled_indexes = (0..field.options.len()).filter(|index| !field.options[*index].disabled).collect();
        let (best, _) = partition_top(enabled_indexes, MAX_SPAN_COUNT.min(self.max_option_count - 1), |index| {
            relevance.score_text(&field.options[*index].label)
        });
        let shorten_description =
            |option: QuestionOption| QuestionOption { description: option.short_description.clone(), ..option };
        best.into_iter().map(|index| shorten_description(build_select_option(field, index))).collect()
    }
}

/// The integers among `spans` as identifiers: "#3", and "INV-3" if a placeholder or the page has one such as "INV-12".
fn list_identifier_variants(spans: &[ValueSpan], observation: &Observation) -> Vec<ValueSpan> {
    fn find_prefix(word: &str) -> Option<&str> {
        let prefix = word.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_identifier = prefix.len() < word.len()
            && prefix.len() <= MAX_PREFIX_LENGTH
            && prefix.starts_with(char::is_alphabetic)
            && prefix.chars().all(|character| character.is_alphabetic() || character == '-');
        is_identifier.then_some(prefix)
    }

    let is_integer = |span: &&ValueSpan| span.text.bytes().all(|byte| byte.is_ascii_digit());
    let placeholders = observation.controls.iter().filter_map(|control| control.placeholder.as_ref());
    let texts = placeholders.chain(observation.lines.iter().map(|line| &line.text));
    let words = texts.flat_map(|text| text.split(|character: char| !character.is_alphanumeric() && character != '-'));
    let (integers, mut prefixes) = (Vec::from_iter(spans.iter().filter(is_integer)), vec!["#"]);
    for prefix in words.take_while(|_| !integers.is_empty()).filter_map(find_prefix) {
        if prefixes.len() < MAX_PREFIX_COUNT && !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    let texts = prefixes.iter().flat_map(|prefix| integers.iter().map(move |span| format!("{prefix}{}", span.text)));
    texts.take(MAX_VARIANT_COUNT).map(|text| ValueSpan { text, rank: SpanRank::Phrase }).collect()
}

/// `leave` is first because models favor early options, and leaving a field unchanged is harmless.
pub(super) fn build_value_question(field: &Control, options: Vec<QuestionOption>) -> Question {
    let name = truncate(&field.name, 200);
    let context =
        if field.repeated { format!(" ({})", truncate(&field.context, 80).replace('"', "'")) } else { String::new() };
    let placeholder_hint =
        field.placeholder.as_ref().map(|example| format!(" Its hint is: {}", truncate(example, 40).replace('"', "'")));
    let instructions =
        format!("What does `goal` want in [{}] \"{name}\"{context}?{}", field.id, placeholder_hint.unwrap_or_default());
    let leave = QuestionOption::new(
        "leave",
        "Nothing: the goal does not concern it, or it is right already",
        OptionValue::NoAction,
    );
    let options = [leave].into_iter().chain(options).collect();
    let title = format!("Value of {}", truncate(&name, 40));
    Question::new_choice(&format!("value_{}", field.id), Topic::Value(field.id), &title, &instructions, options)
}

pub(super) fn build_type_option(field: &Control, number: usize, value: InputValue) -> QuestionOption {
    let (name, description) = match &value {
        InputValue::Text { text } => (format!("t{number}"), text.clone()),
        InputValue::Secret { name } => (format!("secret:{name}"), format!("‹secret:{name}›")),
    };
    QuestionOption::new(name, description, OptionValue::Act(Action::Type { target: field.id, value }))
}

pub(super) fn build_checkbox_options(field: &Control) -> Vec<QuestionOption> {
    let target = field.id;
    let checked = QuestionOption::new("checked", "On", OptionValue::Act(Action::Check { target }));
    let unchecked = QuestionOption::new("unchecked", "Off", OptionValue::Act(Action::Uncheck { target }));
    if matches!(field.role, Role::Radio | Role::MenuItemRadio) { vec![checked] } else { vec![checked, unchecked] }
}

/// Whether `span` is a possible value for `field`.
fn is_compatible(field: &Control, span: &ValueSpan, secrets: &[String]) -> bool {
    let text = span.text.as_str();
    // An unquoted secret name refers to the secret, so it is never the text to type.
    if span.rank != SpanRank::Quoted
        && secrets.iter().any(|name| text.split(' ').any(|word| word.eq_ignore_ascii_case(name)))
    {
        return false;
    }
    match field.kind {
        Some(InputKind::Number | InputKind::Range) => text.parse::<f64>().is_ok(),
        Some(
            InputKind::Date
            | InputKind::DateTimeLocal
            | InputKind::Month
            | InputKind::Week
            | InputKind::Time
            | InputKind::Tel,
        ) => text.contains(char::is_numeric),
        _ if field.private && !secrets.is_empty() => span.rank <= SpanRank::Entity,
        _ => true,
    }
}

pub(super) fn accepts_text(control: &Control) -> bool {
    control.editable && !control.readonly
}

/// The task input that matches `field`, or the only secret if `field` is private and has its name.
pub(super) fn find_explicit_value(input: &DecisionInput, field: &Control) -> Option<InputValue> {
    match input.find_input(field) {
        Some(task_input) => task_input.to_value(),
        None => {
            let [secret_name] = &input.secrets[..] else { return None };
            (field.private && is_same_name(secret_name, &field.name))
                .then(|| InputValue::Secret { name: secret_name.clone() })
        }
    }
}
