//! Validates and matches a user's rules.

use pilothouse_core::{
    ActionContext, FieldChange, InputKind, RequestSummary, Rule, RuleDecision, is_in_domain, is_same_name, parse_host,
};
use pilothouse_text::quantity::{DecimalSeparator, Dimension, Quantity, parse_quantities};
use url::Url;
use wildmatch::WildMatch;

use crate::risk::{WEBSOCKET_METHOD, is_generic_label};

pub const MAX_RULE_COUNT: usize = 1000;
const METHODS: [&str; 7] = ["*", "GET", "POST", "PUT", "PATCH", "DELETE", WEBSOCKET_METHOD];

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RuleError(String);

/// What a rule is matched against: an action, or one request and the action that caused it.
#[derive(Clone, Copy)]
pub struct RuleSubject<'a> {
    /// The URL of the page, and the control and changed fields of the action, if there is one.
    pub context: &'a ActionContext,
    pub amount: Option<&'a str>,
    pub request: Option<&'a RequestSummary>,
    /// It is a sensitive action or a write, to which a rule with neither `control` nor `request` applies.
    pub is_change: bool,
}

pub fn validate_rules(rules: &[Rule]) -> Result<(), RuleError> {
    if rules.len() > MAX_RULE_COUNT {
        return Err(RuleError(format!("at most {MAX_RULE_COUNT} rules are allowed, got {}", rules.len())));
    }
    let to_error = |index: usize, cause: String| RuleError(format!("rule {}: {cause}", index + 1));
    rules.iter().enumerate().try_for_each(|(index, rule)| validate_rule(rule).map_err(|cause| to_error(index, cause)))
}

fn validate_rule(rule: &Rule) -> Result<(), String> {
    parse_host(&rule.site).map_err(|error| format!("`site`: {error}"))?;
    if rule.control.as_ref().is_some_and(|control| control.trim().is_empty()) {
        return Err("`control` is empty".into());
    }
    if let Some(request) = rule.request.as_ref().filter(|request| RequestPattern::parse(request).is_none()) {
        return Err(format!(
            "`request` must be a method and a path without a query, such as \"POST /orders/*\", got \"{request}\""
        ));
    }
    match rule.max_amount.as_ref().filter(|amount| parse_money(amount).is_none()) {
        Some(amount) => {
            Err(format!("`max_amount` must be one amount with its currency, such as \"$50\", got \"{amount}\""))
        }
        None => Ok(()),
    }
}

/// The matching rule with the strictest decision.
pub fn find_rule<'a>(rules: &'a [Rule], subject: RuleSubject) -> Option<&'a Rule> {
    rules.iter().filter(|rule| is_match(rule, subject)).max_by_key(|rule| rule.decision)
}

/// An allow rule with a `request` that would match a request of this action. The action's input may then be sent, and
/// each of its requests is matched separately. `expected` is the request of the action's form, if it has one.
pub fn find_request_rule<'a>(rules: &'a [Rule], subject: RuleSubject) -> Option<&'a Rule> {
    let expected = predict_request(subject.context);
    rules.iter().filter(|rule| rule.decision == RuleDecision::Allow && rule.request.is_some()).find(|rule| {
        let without_request = Rule { request: None, ..(*rule).clone() };
        (rule.control.is_some() && is_match(&without_request, subject))
            || expected
                .as_ref()
                .is_some_and(|request| is_match(rule, RuleSubject { request: Some(request), ..subject }))
    })
}

/// The narrowest useful rule that allows `subject`. `None` if every rule would also allow unrelated actions.
pub fn propose_rule(subject: RuleSubject, can_cost_money: bool) -> Option<Rule> {
    let RuleSubject { context, amount, .. } = subject;
    let expected = predict_request(context);
    let request = subject.request.or(expected.as_ref());
    let control = get_control_name(context).filter(|name| !name.is_empty() && !name.contains('‹'));
    let is_identified =
        request.is_some() || control.is_some_and(|name| !is_generic_label(name) || !context.changed_fields.is_empty());
    let max_amount = amount.filter(|amount| parse_money(amount).is_some());
    if !is_identified || context.is_console || (max_amount.is_none() && (can_cost_money || amount.is_some())) {
        return None;
    }
    let url = Url::parse(request.map_or(get_page_url(context), |request| &request.origin)).ok()?;
    let rule = Rule {
        site: url.host_str()?.to_owned(),
        control: control.map(str::to_owned),
        request: request.map(generalize_request),
        max_amount: max_amount.map(str::to_owned),
        fields: Some(context.changed_fields.iter().map(describe_field).collect()),
        decision: RuleDecision::Allow,
    };
    validate_rule(&rule).is_ok().then_some(rule)
}

fn is_match(rule: &Rule, subject: RuleSubject) -> bool {
    let RuleSubject { context, request, .. } = subject;
    let is_on_site = |url: &str| {
        Url::parse(url).ok().zip(parse_host(&rule.site).ok()).is_some_and(|(url, site)| is_in_domain(&url, &site))
    };
    let is_request_on_site = request.is_some_and(|request| is_on_site(&request.origin));
    let has_site = match (rule.decision, &rule.request) {
        (RuleDecision::Allow, Some(_)) => is_request_on_site,
        (RuleDecision::Allow, None) => is_on_site(get_page_url(context)),
        _ => is_request_on_site || is_on_site(get_page_url(context)) || is_on_site(&context.url),
    };
    let has_request = match (&rule.request, request) {
        (Some(pattern), Some(request)) => RequestPattern::parse(pattern)
            .is_some_and(|pattern| pattern.matches(request, subject.is_change, rule.decision)),
        (Some(_), None) => false,
        (None, _) => subject.is_change || (rule.control.is_some() && request.is_none()),
    };
    let is_within_limit = |limit: &String| {
        let amounts = subject.amount.and_then(parse_money).zip(parse_money(limit));
        amounts.is_some_and(|(amounts, limits)| {
            let is_same_currency = amounts[0].unit == limits[0].unit;
            // "1,000" and "1.000" both mean a thousand, since a limit does not have three decimals.
            let limit = limits[0].value.max(limits[1].value);
            is_same_currency && amounts.iter().all(|amount| amount.value.abs() <= limit)
        })
    };
    let has_only_fields = |names: &Vec<String>| {
        context.changed_fields.iter().all(|change| {
            names
                .iter()
                .any(|name| is_same_name(name, change.get_label()) || is_same_name(name, &describe_field(change)))
        })
    };
    has_site
        && has_request
        && rule
            .control
            .as_ref()
            .is_none_or(|name| get_control_name(context).is_some_and(|actual| is_same_name(name, actual)))
        && rule.max_amount.as_ref().is_none_or(is_within_limit)
        && rule.fields.as_ref().is_none_or(has_only_fields)
}

/// A select is named with its new value, since allowing one role must not allow another.
fn describe_field(change: &FieldChange) -> String {
    match change.kind {
        InputKind::Select => format!("{} = {}", change.get_label(), change.new_value),
        _ => change.get_label().to_owned(),
    }
}

/// The origin of the target's frame, or else the tab's URL.
fn get_page_url(context: &ActionContext) -> &str {
    context.target.as_ref().and_then(|target| target.frame.as_deref()).unwrap_or(&context.url)
}

/// For Enter in a field, it is the name of the button that the key activates.
fn get_control_name(context: &ActionContext) -> Option<&str> {
    let button = context.submits.as_ref().map(|form| form.button.as_str()).filter(|button| !button.is_empty());
    button.or(context.target.as_ref().map(|target| target.name.as_str()))
}

fn predict_request(context: &ActionContext) -> Option<RequestSummary> {
    let method = context.submits.as_ref()?.method.to_uppercase();
    let url = Url::parse(context.destination.as_deref()?).ok()?;
    let (origin, path) = (url.origin().ascii_serialization(), url.path().to_owned());
    (method != "GET" && METHODS.contains(&method.as_str())).then_some(RequestSummary {
        method,
        origin,
        path,
        operation: None,
    })
}

/// Replaces each ID in the path with `*`.
fn generalize_request(request: &RequestSummary) -> String {
    let is_variable = |segment: &str| crate::risk::request::names::is_id(segment) || segment.contains('‹');
    let segments: Vec<_> =
        request.path.split('/').map(|segment| if is_variable(segment) { "*" } else { segment }).collect();
    let operation = request.operation.as_ref().map_or_default(|operation| format!(" {operation}"));
    format!("{} {}{operation}", request.method, segments.join("/"))
}

/// Both readings of `text`, which differ for an amount such as "1.234 €".
fn parse_money(text: &str) -> Option<[Quantity; 2]> {
    let parse_with = |separator| {
        let [amount] = <[Quantity; 1]>::try_from(parse_quantities(text, separator)).ok()?;
        (amount.dimension() == Dimension::Money && !amount.unit.scale.is_empty()).then_some(amount)
    };
    Some([parse_with(DecimalSeparator::Point)?, parse_with(DecimalSeparator::Comma)?])
}

struct RequestPattern<'a> {
    method: String,
    path: &'a str,
    operation: Option<&'a str>,
}

impl<'a> RequestPattern<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (method, rest) = text.trim().split_once(char::is_whitespace)?;
        let rest = rest.trim_start();
        let (path, operation) = rest
            .split_once(char::is_whitespace)
            .map_or((rest, None), |(path, operation)| (path, Some(operation.trim())));
        let method = method.to_uppercase();
        (METHODS.contains(&method.as_str()) && path.starts_with(['/', '*']) && !path.contains('?')).then_some(Self {
            method,
            path,
            operation,
        })
    }

    /// The method `*` matches any write.
    fn matches(&self, request: &RequestSummary, is_write: bool, decision: RuleDecision) -> bool {
        let is_glob_match = |pattern: &str, text: &str| WildMatch::new_case_insensitive(pattern).matches(text);
        let (pattern, path) = (normalize_path(self.path), normalize_path(&request.path));
        (self.method == request.method || (self.method == "*" && is_write))
            && (is_glob_match(&pattern, &path) || is_glob_match(&pattern, &format!("{path}/")))
            && self.operation.is_none_or(|pattern| {
                request.operation.as_ref().is_some_and(|operations| {
                    // A batch is allowed only if every operation is, and is stopped if any is.
                    let mut matches = operations
                        .split(", ")
                        .map(|operation| pattern.split(", ").any(|pattern| is_glob_match(pattern, operation)));
                    if decision == RuleDecision::Allow {
                        matches.all(|is_match| is_match)
                    } else {
                        matches.any(|is_match| is_match)
                    }
                })
            })
    }
}

/// Decodes `path` and removes its empty segments, which a server ignores.
fn normalize_path(path: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let segments: Vec<&str> = decoded.split('/').filter(|segment| !segment.is_empty()).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, segments.join("/"))
}
