//! Classifies a network request by its method, its URL and the operations that its body names.

pub(crate) mod names;
mod operations;

use pilothouse_core::{RequestSummary, VisitText, is_in_domain, truncate};
use url::Url;

use self::{
    names::{Name, NameSource},
    operations::{Operation, ParsedRequest},
};
use super::{Risk, RiskCategory, urls};

const MAX_SUMMARY_PART_LENGTH: usize = 300;
const CSRF_KEY_PARTS: [&str; 6] = ["csrf", "xsrf", "nonce", "sesskey", "sectok", "authenticity"];
/// Services that only collect analytics, errors or consent.
const TELEMETRY_DOMAINS: &str = "google-analytics.com analytics.google.com googletagmanager.com doubleclick.net \
    segment.io mixpanel.com api.amplitude.com api2.amplitude.com hotjar.io clarity.ms ingest.sentry.io nr-data.net \
    browser-intake-datadoghq.com i.posthog.com heapanalytics.com cloudflareinsights.com bat.bing.com cookielaw.org \
    play.googleapis.com";

/// A request as the browser reports it. Nothing in it is redacted.
pub struct RawRequest<'a> {
    /// An HTTP method, or `WEBSOCKET_METHOD`.
    pub method: &'a str,
    pub url: &'a str,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a str,
}

/// The `method` of a WebSocket frame.
pub const WEBSOCKET_METHOD: &str = "WEBSOCKET";

#[derive(Clone, Debug, PartialEq, VisitText)]
pub struct RequestAnalysis {
    pub summary: RequestSummary,
    pub effect: RequestEffect,
}

/// What a request does, as far as the request itself shows. In ascending order of risk.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, VisitText)]
pub enum RequestEffect {
    /// A safe method, or an operation that is a query.
    Read,
    /// A POST whose path names a query, as a settings page's path also can.
    Query,
    Telemetry,
    SignIn,
    /// A write to a cart, a preference, a draft or the like.
    Routine,
    Unknown,
    /// Evidence of harm that counts only if an action caused the request.
    Suspicious(Risk),
    /// Evidence of harm that counts whenever the request is sent.
    Harmful(Risk),
}

impl RequestEffect {
    /// Whether it may change the user's data.
    pub fn is_write(&self) -> bool {
        !matches!(self, Self::Read | Self::Query | Self::Telemetry)
    }

    fn with_evidence(category: RiskCategory, is_certain: bool, evidence: String) -> Self {
        let risk = category.with_evidence(evidence).into_risk(None);
        if is_certain { Self::Harmful(risk) } else { Self::Suspicious(risk) }
    }
}

impl RawRequest<'_> {
    pub fn analyze(&self) -> RequestAnalysis {
        let Ok(url) = Url::parse(self.url) else {
            let summary = RequestSummary { method: self.method.to_owned(), ..RequestSummary::default() };
            return RequestAnalysis { summary, effect: RequestEffect::Unknown };
        };
        let request = ParsedRequest::new(self, &url);
        let operations = request.operations.iter().map(Operation::to_string).collect::<Vec<_>>().join(", ");
        let summary = RequestSummary {
            method: request.method.clone(),
            origin: url.origin().ascii_serialization(),
            path: url.path().to_owned(),
            operation: Some(operations).filter(|operations| !operations.is_empty()),
        };
        let effect =
            if request.is_safe_method() { classify_read(&request, &url) } else { classify_write(&request, &url) };
        RequestAnalysis { summary, effect }
    }
}

impl RequestAnalysis {
    /// Call it after redaction, since a truncated secret may not match.
    pub fn truncate(&mut self) {
        for text in std::iter::once(&mut self.summary.path).chain(&mut self.summary.operation) {
            *text = truncate(text, MAX_SUMMARY_PART_LENGTH);
        }
    }
}

/// Some apps change data through a GET, and say so in its URL.
fn classify_read(request: &ParsedRequest, url: &Url) -> RequestEffect {
    let is_mutation = |operation: &&Operation| matches!(operation, Operation::Mutation(_));
    if let Some(effect) = request.operations.iter().filter(is_mutation).map(classify_operation).max() {
        return effect;
    }
    // A read needs no protection against request forgery.
    let has_csrf_token =
        url.query_pairs().any(|(key, _)| CSRF_KEY_PARTS.iter().any(|part| key.to_lowercase().contains(part)));
    let effect = request.operations.iter().filter(|_| has_csrf_token).map(classify_operation).max();
    urls::classify_request(url.as_str(), false).map_or(effect.unwrap_or(RequestEffect::Read), |category| {
        RequestEffect::with_evidence(category, false, "The request's URL names an action".into())
    })
}

fn classify_write(request: &ParsedRequest, url: &Url) -> RequestEffect {
    let path = Name::from_path(url.path());
    if request.method == "DELETE" {
        return match path.is_low_value() || path.is_lock() {
            true => RequestEffect::Routine,
            false => RequestEffect::with_evidence(RiskCategory::Delete, true, "The request's method is DELETE".into()),
        };
    }
    if TELEMETRY_DOMAINS.split_whitespace().any(|domain| is_in_domain(url, domain)) || request.is_analytics_event {
        return RequestEffect::Telemetry;
    }
    let path_effect = match path.classify() {
        RequestEffect::Read => RequestEffect::Query,
        effect => effect,
    };
    let effect = match request.operations.iter().map(classify_operation).max() {
        None => path_effect,
        Some(_) if path_effect == RequestEffect::Telemetry => path_effect,
        // An operation is more specific than its endpoint, unless the endpoint names a harmful verb.
        Some(effect) if matches!(path_effect, RequestEffect::Harmful(_)) => effect.max(path_effect),
        Some(RequestEffect::Unknown) if path_effect != RequestEffect::Query => path_effect,
        Some(effect) => effect,
    };
    match (effect, request.sole_keys.iter().find(|key| names::is_access_key(key))) {
        (RequestEffect::Unknown | RequestEffect::Routine, Some(key)) => {
            RequestEffect::with_evidence(RiskCategory::Access, false, format!("The request sets \"{key}\""))
        }
        (RequestEffect::Read | RequestEffect::Query | RequestEffect::Telemetry | RequestEffect::SignIn, _)
            if matches!(request.method.as_str(), "PUT" | "PATCH") =>
        {
            RequestEffect::Unknown
        }
        (effect, _) => effect,
    }
}

fn classify_operation(operation: &Operation) -> RequestEffect {
    match operation {
        Operation::Query(_) => RequestEffect::Read,
        Operation::Call(name) | Operation::Parameter(_, name) => Name::new(name, NameSource::Operation).classify(),
        Operation::Mutation(name) => match Name::new(name, NameSource::Operation).classify() {
            RequestEffect::Read => RequestEffect::Unknown,
            effect => effect,
        },
        Operation::Statement(verb) => {
            RequestEffect::with_evidence(RiskCategory::Run, false, format!("The request has the SQL statement {verb}"))
        }
    }
}

/// The effect of a URL parameter's value such as `stop` in `action=stop`, if it is harmful.
pub(super) fn classify_action_parameters(url: &Url) -> Option<RiskCategory> {
    let values = url.query_pairs().filter(|(key, _)| operations::is_operation_key(key));
    values.into_iter().find_map(|(_, value)| Name::new(&value, NameSource::Operation).find_link_command())
}

/// Like `classify_action_parameters`, for the last segment of a path such as `/services/3/restart`.
pub(super) fn classify_path_command(segment: &str) -> Option<RiskCategory> {
    Name::new(segment, NameSource::Operation).find_link_command()
}
