//! Classifies a value candidate, and formats it for a field.

use std::ops::Range;

use jiff::civil::{Date, Time};
use pilothouse_core::InputKind;
use pilothouse_text::date::{DateOrder, format_with_hint, parse_date_in_order, parse_month_and_year, parse_time};
use pilothouse_text::goal::{LabelRelation, Phrase, ValueCandidate};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::normalize;
use pilothouse_text::similarity::Term;
use pilothouse_text::{TokenKind, WordClass};

use super::binding::Binding;
use crate::context::RuleContext;
use crate::page::IndexedControl;
use crate::rules::page_value;

pub struct Value {
    pub text: String,
    pub terms: Vec<Term>,
    /// The text to type: the tokens themselves, or the text on the page that they refer to.
    text_to_type: Option<String>,
    pub number: Option<f64>,
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// Whether it is a count or an amount, as in "add 2 mugs" and "pay 25.50".
    is_amount: bool,
    /// Whether it is capitalized words given as a person's full name.
    is_full_name: bool,
    pub is_content_word: bool,
    pub is_verbatim: bool,
    pub is_quoted: bool,
    /// Whether it follows "a" or "an", and so names a category.
    pub is_indefinite: bool,
    /// Whether it describes a new entity, as in "a task to water the plants".
    pub describes_new: bool,
    /// Whether it is the page's topic, as "trains" is on a timetable.
    pub is_topic: bool,
}

impl Value {
    pub fn new(ctx: &RuleContext, candidate: &ValueCandidate) -> Self {
        let range = candidate.value.clone();
        let tokens = &ctx.clause.tokens[range.clone()];
        let text = ctx.clause.get_source_text(range.clone());
        let terms = ctx.clause.collect_terms(range.clone());
        let single_token = tokens.first().filter(|_| tokens.len() == 1);
        let is_content_word = tokens.iter().any(|token| token.is_content_word());
        let is_verbatim =
            tokens.iter().all(|token| token.is_verbatim() || !token.is_content_word()) && tokens[0].is_verbatim();
        // "Fill in the Nickname field" names a field, and gives it no value.
        let names_field = |control: &IndexedControl| {
            control.is_field() && ctx.score_label(candidate.phrase.range.clone(), control) >= 0.8
        };
        let may_be_label = ctx.clause.verb.sets_value()
            && candidate.relation != LabelRelation::Prepositional
            && candidate.phrase.preposition.is_empty()
            && tokens[0].kind != TokenKind::Quoted;
        let text_to_type = match () {
            _ if may_be_label && ctx.page.controls.iter().any(names_field) => None,
            _ if !page_value::is_reference(ctx, &range) => (is_content_word || is_verbatim).then(|| text.clone()),
            _ if ctx.clause.verb == Verb::Search && candidate.label.is_empty() => Some(text.clone()),
            _ if ctx.clause.verb.sets_value() => page_value::find_value(ctx, range.clone()),
            _ => None,
        };
        let label = ctx.clause.get_source_text(candidate.label.clone()).to_lowercase();
        let is_name_label = match label.trim_start_matches("the ").trim_start_matches("my ") {
            "" => {
                candidate.relation == LabelRelation::Unlabeled
                    && ["", "as", "for", "named", "called"].contains(&&*candidate.phrase.preposition)
            }
            label => label == "name" || label == "full name",
        };
        let date_order = DateOrder::from_locale(&ctx.input.observation.locale);
        let mut buttons = ctx.page.clickable().filter(|control| control.submits);
        Self {
            number: tokens[0].as_number().filter(|_| tokens[1..].iter().all(|token| token.is(WordClass::UnitName))),
            date: single_token.and_then(|_| parse_date_in_order(&text, ctx.today, date_order)),
            time: single_token.and_then(|_| parse_time(&text)),
            is_amount: range.start == candidate.phrase.range.start
                && (range.end < candidate.phrase.range.end || candidate.phrase.preposition.is_empty()),
            is_full_name: is_name_label
                && is_verbatim
                && text.contains(' ')
                && tokens.iter().all(|it| it.kind != TokenKind::Literal),
            is_quoted: single_token.is_some_and(|token| token.kind == TokenKind::Quoted),
            is_indefinite: range.start > 0 && ctx.token(range.start - 1).is_indefinite_article(),
            describes_new: ["to", ":", "for"].contains(&candidate.phrase.preposition.as_str())
                && !ctx.token(candidate.phrase.range.start).is_determiner()
                && ctx.clause.phrases[0]
                    .range
                    .clone()
                    .any(|index| ctx.token(index).is_indefinite_article() || ctx.token(index).is_word("new")),
            is_topic: ctx.page.topic.get_coverage(&terms) > 0.8
                || buttons.any(|control| control.label.get_coverage(&terms) > 0.8),
            text,
            terms,
            text_to_type,
            is_content_word,
            is_verbatim,
        }
    }

    /// Whether its format implies the type of field: a date, time, email address or number.
    pub fn has_known_format(&self) -> bool {
        self.date.is_some() || self.time.is_some() || self.is_email() || self.number.is_some()
    }

    fn is_email(&self) -> bool {
        !self.text.contains(' ')
            && self.text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
    }

    pub fn is_email_or_url(&self) -> bool {
        self.is_email() || self.text.contains("://")
    }

    pub fn matches_field_type(&self, control: &IndexedControl) -> bool {
        let is_phone = self.text.len() >= 7 && self.text.chars().all(|c| c.is_ascii_digit() || "+-() ".contains(c));
        let words: Vec<&str> = self.text.split(' ').collect();
        let has_digit = |word: &&str| word.contains(|c: char| c.is_ascii_digit());
        let is_postcode = (4..=10).contains(&self.text.len()) && words.iter().all(has_digit) && self.date.is_none();
        let is_street = words.len() > 2 && has_digit(&words[0]) && self.date.is_none();
        is_postcode && control.label.contains(WordClass::PostcodeField)
            || is_street
                && control.label.contains(WordClass::StreetField)
                && !control.has_label_or_hint(WordClass::EmailField)
            || self.text.contains("://") && control.has_label_or_hint(WordClass::UrlField)
            || self.date.is_some()
                && (control.is_kind(InputKind::Date) || control.has_label_or_hint(WordClass::DateField))
            || self.time.is_some()
                && (control.is_kind(InputKind::Time) || control.has_label_or_hint(WordClass::TimeField))
            || self.is_email()
                && (control.is_kind(InputKind::Email)
                    || control.has_label_or_hint(WordClass::EmailField)
                    || control.label.normalized == "to")
            || is_phone
                && self.date.is_none()
                && (control.is_kind(InputKind::Tel) || control.has_label_or_hint(WordClass::PhoneField))
            || self.number.is_some() && self.is_amount && control.has_label_or_hint(WordClass::QuantityField)
    }

    /// Its number, or the end of the control's range that it names.
    pub fn get_number_for(&self, control: &IndexedControl) -> Option<f64> {
        let (range, normalized) = (control.range.clone().unwrap_or_default(), normalize(&self.text));
        let ends = [(WordClass::MaximumValue, range.max), (WordClass::MinimumValue, range.min)];
        self.number.or_else(|| ends.into_iter().find(|(class, _)| class.contains(&normalized))?.1)
    }

    /// The possible spellings of the part of a date or name that the field takes. `None` if the field takes no such
    /// part.
    pub fn get_part_for(&self, control: &IndexedControl) -> Option<Vec<String>> {
        let date = self.date.or_else(|| parse_month_and_year(&self.text));
        let format_date =
            |formats: &[&str]| date.map(|date| formats.iter().map(|it| date.strftime(it).to_string()).collect());
        let names = self.text.rsplit_once(' ').filter(|_| self.is_full_name);
        match get_part(control)? {
            Part::Day => self.date.and(format_date(&["%-d", "%d"])),
            Part::Month => format_date(&["%-m", "%m", "%B", "%b"]),
            Part::Year => format_date(&["%Y", "%y"]),
            Part::GivenName => names.map(|(given, _)| vec![given.to_owned()]),
            Part::FamilyName => names.map(|(_, family)| vec![family.to_owned()]),
        }
    }

    /// The text to type into the control, or `None` if it does not accept the value.
    pub fn get_text_for(&self, control: &IndexedControl) -> Option<String> {
        if control.is_kind(InputKind::Number) || control.is_kind(InputKind::Range) {
            return self
                .get_number_for(control)
                .or_else(|| self.text_to_type.as_ref()?.parse().ok())
                .map(|number| number.to_string());
        }
        let text_to_type = self.text_to_type.clone()?;
        match control.kind {
            Some(InputKind::Date) => self.date.map(|date| date.to_string()),
            Some(InputKind::Time) => self.time.map(|time| time.strftime("%H:%M").to_string()),

            Some(InputKind::Email) => text_to_type.contains(['@', '‹']).then_some(text_to_type),
            Some(InputKind::File) => None,
            // A reference must not resolve to the field's own value.
            _ if text_to_type != self.text && control.value.as_ref() == Some(&text_to_type) => None,
            _ if self.number.is_some() && !self.is_quoted && control.has_label_or_hint(WordClass::QuantityField) => {
                Some(text_to_type.trim_start_matches(['$', '€', '£']).to_owned())
            }
            _ => Some(
                self.date
                    .filter(|_| !self.is_quoted)
                    .and_then(|date| self.format_date_for(date, control))
                    .unwrap_or(text_to_type),
            ),
        }
    }

    fn format_date_for(&self, date: Date, control: &IndexedControl) -> Option<String> {
        let hint =
            format!("{} {} {}", control.placeholder.as_deref().unwrap_or_default(), control.name, control.context);
        let is_textual = self.text.contains(char::is_alphabetic);
        // The field's own pattern decides the order of an ambiguous date.
        let date = DateOrder::from_hint(&hint)
            .and_then(|order| parse_date_in_order(&self.text, date, Some(order)).filter(|_| !is_textual))
            .unwrap_or(date);
        format_with_hint(date, &hint)
            .or_else(|| (is_textual && self.matches_field_type(control)).then(|| date.to_string()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Day,
    Month,
    Year,
    GivenName,
    FamilyName,
}

pub fn get_part(control: &IndexedControl) -> Option<Part> {
    let is_named = |name: &str| control.label.score_as_label(&[Term::new(name)]) > 0.75;
    match control
        .label
        .normalized
        .rsplit(' ')
        .next()
        .filter(|_| control.is_field() && !control.is_kind(InputKind::Date))?
    {
        "day" | "dd" => Some(Part::Day),
        "month" | "mm" => Some(Part::Month),
        "year" | "yyyy" if !control.label.normalized.contains("mm") => Some(Part::Year),
        _ if is_named("first name") => Some(Part::GivenName),
        _ => is_named("last name").then_some(Part::FamilyName),
    }
}

/// Extends free text across prepositions, as in "Trip to Paris", up to the tokens that have another use.
pub fn extend_text_range(ctx: &RuleContext, binding: &Binding, assigned_tokens: &[usize]) -> Range<usize> {
    let Range { mut start, mut end } = binding.candidate.value;
    let can_extend = |phrase: &Phrase| {
        let tokens = &ctx.clause.tokens[phrase.range.clone()];
        let is_enclosed = binding.candidate.label.start > phrase.range.start;
        let is_location = ctx.clause.verb != Verb::Set && !is_enclosed && tokens[0].is_determiner()
            || tokens.iter().all(|it| !it.is_content_word());
        let names_control =
            ctx.page.controls.iter().any(|control| ctx.score_label(phrase.range.clone(), control) >= 0.7);
        // After a name, "passport number X123" is another label with its value.
        let is_labelled = phrase.is_list_item
            && ctx.token(binding.candidate.value.end - 1).is_verbatim()
            && !tokens[0].is_verbatim()
            && tokens.iter().any(|it| it.is_verbatim());
        let is_own_value = is_labelled
            || tokens.iter().any(|token| token.kind == TokenKind::Quoted)
            || !phrase.is_list_item && (phrase.follows(WordClass::NamingPreposition) || phrase.preposition == "with");
        let is_unconsumed =
            phrase.range.clone().all(|index| ctx.is_unconsumed(index) && !assigned_tokens.contains(&index));
        // Each item of a list is looked up by itself.
        let is_next_item = phrase.is_list_item && binding.control.is_multi_value();
        is_unconsumed
            && !(is_next_item
                || is_location
                || names_control
                || is_own_value
                || phrase.is_subordinate
                || phrase.is_inherited)
    };
    let is_delimited = matches!(ctx.token(end - 1).kind, TokenKind::Quoted)
        || ctx.token(end - 1).kind == TokenKind::Literal && end - start == 1;
    if is_delimited || binding.control.range.is_some() || page_value::is_reference(ctx, &binding.candidate.value) {
        return start..end;
    }
    // In "horror films by Varda", with several fields, "films" is the category searched and not part of a value.
    let ends_with_category =
        ctx.token(end - 1).kind == TokenKind::Word && ctx.token(end - 1).normalized.ends_with('s') && end - start > 1;
    if ctx.clause.verb == Verb::Search
        && !binding.control.is_search_box()
        && binding.candidate.phrase.preposition.is_empty()
        && ends_with_category
        && assigned_tokens.len() > end - start
    {
        return start..end - 1;
    }
    for phrase in &ctx.clause.phrases {
        if (end + 1..=end + 2).contains(&phrase.range.start) && can_extend(phrase) {
            end = phrase.range.end;
        }
    }
    for phrase in
        ctx.clause.phrases.iter().rev().filter(|_| binding.candidate.label.start > binding.candidate.value.start)
    {
        if phrase.range.end + 1 == start && can_extend(phrase) {
            start = phrase.range.start;
        }
    }
    start..end
}
