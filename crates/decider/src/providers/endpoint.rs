//! A JSON HTTP endpoint: connection reuse, retries, costs and the size limit of its requests.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pilothouse_core::{ModelCall, Price, Reason};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Host, Url};

use super::request_error::{ErrorKind, RequestError, SettingNames};
use crate::{CallLog, DecideError, SetupError, SizeLimit};

const MAX_RETRY_COUNT: u32 = 2;
const INITIAL_BACKOFF: Duration = Duration::from_millis(500);
/// Inference on a local CPU is much slower than a hosted service.
const LOOPBACK_TIMEOUT_FACTOR: u32 = 6;
const MAX_REPLY_BYTES: usize = 16 << 20;

/// What differs between APIs, apart from their request and reply bodies.
pub trait Protocol: Sync {
    /// The time limit of one attempt.
    fn get_timeout(&self) -> Duration;

    /// The input and output token counts of `reply`.
    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)>;

    /// The header whose value is the key. By default, the key is a bearer token.
    fn get_key_header(&self) -> Option<&'static str> {
        None
    }

    fn get_version_header(&self) -> Option<(&'static str, &'static str)> {
        None
    }
}

#[derive(Debug)]
pub struct Endpoint {
    pub url: Url,
    pub key: Option<SecretString>,
    pub setting_names: SettingNames,
    /// Applies to a reply that reports no cost.
    price: Option<Price>,
    size_limit: Mutex<SizeLimit>,
    /// Built on first use, because loading certificates takes milliseconds.
    client: OnceLock<Result<Client, String>>,
}

impl Endpoint {
    pub fn new(
        url: Url,
        key: Option<SecretString>,
        price: Option<Price>,
        setting_names: SettingNames,
    ) -> Result<Self, SetupError> {
        let (key, key_variable) =
            (key.map(|key| SecretString::from(key.expose_secret().trim())), setting_names.key_variable);
        if !url.username().is_empty() || url.password().is_some() {
            Err(SetupError(format!("A model URL must not contain credentials. Set the key in {key_variable}.")))
        } else if !(url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url)) {
            Err(SetupError(format!("The model at {} requires HTTPS: only loopback may use HTTP.", url.authority())))
        } else if key.as_ref().is_some_and(|key| !key.expose_secret().bytes().all(|byte| byte.is_ascii_graphic())) {
            Err(SetupError(format!("{key_variable} contains whitespace or a non-printable or non-ASCII character.")))
        } else if let Some(Price { input, output }) = price.filter(|price| !price.is_valid()) {
            Err(SetupError(format!("A model's prices must be from 0 to 10000, but are {input} and {output}.")))
        } else {
            Ok(Self { url, key, setting_names, price, size_limit: Mutex::default(), client: OnceLock::new() })
        }
    }

    pub fn host(&self) -> &str {
        self.url.authority()
    }

    pub fn size_limit(&self) -> SizeLimit {
        *self.size_limit.lock()
    }

    fn get_client(&self) -> Result<&Client, RequestError> {
        let build_client = || {
            // A redirect would send page text to a host that the user did not configure.
            let mut builder =
                Client::builder().tcp_nodelay(true).pool_idle_timeout(None).redirect(redirect::Policy::none());
            if is_loopback(&self.url) {
                builder = builder.no_proxy();
            }
            if self.url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
            builder
                .build()
                .map_err(|error| format!("requires the system's certificates, which failed to load ({error})"))
        };
        self.client.get_or_init(build_client).as_ref().map_err(RequestError::new_permanent)
    }

    /// Completes the TLS handshake before the first request. An error is ignored, because that request reports it.
    pub async fn preconnect(&self) {
        if let Ok(client) = self.get_client()
            && !is_loopback(&self.url)
        {
            client.head(self.url.clone()).timeout(Duration::from_secs(5)).send().await.ok();
        }
    }

    /// Requests `url`, which must be on this endpoint's origin. It is not a model call.
    pub async fn get_json(&self, protocol: &dyn Protocol, url: &Url) -> Result<Value, DecideError> {
        let result = self.send_once(protocol, url, None).await;
        result.map(|(_, reply)| reply).map_err(|error| self.build_error(&error.description))
    }

    /// Sends `request`, retrying transient errors, and records it in `call_log` even if it fails. The outer error is an
    /// exhausted budget. Pass the inner one to `convert_error`.
    pub async fn post_json(
        &self,
        protocol: &dyn Protocol,
        model: &str,
        request: String,
        call_log: &mut CallLog,
    ) -> Result<Result<Value, RequestError>, DecideError> {
        call_log.check_budget()?;
        let start_time = Instant::now();
        let mut model_call = ModelCall { model: model.into(), request, ..ModelCall::default() };
        let result = loop {
            let error = match self.send_once(protocol, &self.url, Some(&model_call.request)).await {
                Ok(reply) => break Ok(reply),
                Err(error) => error,
            };
            let delay = error.retry_after.unwrap_or_else(|| compute_backoff(model_call.retries));
            if error.kind != ErrorKind::Transient
                || model_call.retries == MAX_RETRY_COUNT
                || delay > (3 * self.get_timeout(protocol)).saturating_sub(start_time.elapsed())
            {
                break Err(error);
            }
            model_call.retries += 1;
            tokio::time::sleep(delay).await;
        };
        model_call.ms = start_time.elapsed().as_secs_f64() * 1000.0;
        if let Err(RequestError { kind: ErrorKind::TooLarge | ErrorKind::Rejected { .. }, .. }) = result {
            // A request that fails validation is not billed.
            (model_call.tokens, model_call.dollars) = (Some(0), Some(0.0));
        }
        let result = result.map(|(text, reply)| {
            let usage = protocol.parse_usage(&reply);
            let estimate = usage.zip(self.price).map(|((input, output), price)| price.compute_dollars(input, output));
            model_call.tokens = usage.and_then(|(input, output)| input.saturating_add(output).try_into().ok());
            model_call.dollars = parse_cost(&reply).or(estimate);
            model_call.model = reply["model"].as_str().unwrap_or(model).into();
            model_call.reply = text;
            reply
        });
        call_log.model_calls.push(model_call);
        Ok(result)
    }

    /// Converts the `error` of a request that was built at `used_limit`. If that request was too large, all later ones
    /// are smaller.
    pub fn convert_error(&self, error: &RequestError, used_limit: SizeLimit, call_log: &mut CallLog) -> DecideError {
        let smaller_limit = used_limit.halve().filter(|_| error.kind == ErrorKind::TooLarge);
        if let Some(smaller_limit) = smaller_limit {
            let size_limit = &mut *self.size_limit.lock();
            *size_limit = smaller_limit.max(*size_limit);
            call_log.notes.push(format!("The request was too large for the model at {}. Halving it.", self.host()));
        }
        DecideError { can_retry_smaller: smaller_limit.is_some(), ..self.build_error(&error.description) }
    }

    /// `description` continues "The model at HOST".
    pub fn build_error(&self, description: &str) -> DecideError {
        DecideError::new(Reason::ProviderError, format!("The model at {} {description}.", self.host()))
    }

    fn get_timeout(&self, protocol: &dyn Protocol) -> Duration {
        protocol.get_timeout() * if is_loopback(&self.url) { LOOPBACK_TIMEOUT_FACTOR } else { 1 }
    }

    /// Sends a POST if there is a `body`, and otherwise a GET.
    async fn send_once(
        &self,
        protocol: &dyn Protocol,
        url: &Url,
        body: Option<&str>,
    ) -> Result<(String, Value), RequestError> {
        let (client, key) = (self.get_client()?, self.key.as_ref().map(ExposeSecret::expose_secret));
        let mut request = match body {
            Some(body) => client.post(url.clone()).header(CONTENT_TYPE, "application/json").body(body.to_owned()),
            None => client.get(url.clone()),
        };
        request = match (key, protocol.get_key_header()) {
            (Some(key), Some(name)) => {
                let mut value = HeaderValue::from_str(key).expect("`Endpoint::new` accepts only printable keys");
                value.set_sensitive(true);
                request.header(name, value)
            }
            (Some(key), None) => request.bearer_auth(key),
            (None, _) => request,
        };
        if let Some((name, value)) = protocol.get_version_header() {
            request = request.header(name, value);
        }
        let mut response = request.timeout(self.get_timeout(protocol)).send().await?;
        let mut text = read_body(&mut response).await?;
        // A key under 12 bytes is a local server's placeholder, and replacing it could corrupt the reply.
        if let Some(key) = key.filter(|key| key.len() >= 12) {
            text = text.replace(key, "‹key›");
        }
        let status = response.status().as_u16();
        let classify = |status| RequestError::from_response(status, &text, response.headers(), self.setting_names);
        match serde_json::from_str::<Value>(&text) {
            Ok(reply) if response.status().is_success() => match reply["error"]["code"].as_u64() {
                // OpenRouter reports an upstream error in the body of a 200 response.
                Some(code) => Err(classify(u16::try_from(code).unwrap_or(status))),
                None => Ok((text, reply)),
            },
            Err(_) if response.status().is_success() => {
                Err(RequestError::new_permanent("returned a response that is not JSON. Check its URL and any proxy"))
            }
            _ => Err(classify(status)),
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(domain)) => domain == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// OpenRouter reports a number in `usage`, and Vercel's gateway a decimal string in `provider_metadata`.
fn parse_cost(reply: &Value) -> Option<f64> {
    let parse_value = |cost: &Value| cost.as_f64().or_else(|| cost.as_str()?.parse().ok());
    let costs = [&reply["usage"]["cost"], &reply["provider_metadata"]["gateway"]["cost"]];
    costs.into_iter().filter_map(parse_value).find(|cost| cost.is_finite() && *cost >= 0.0)
}

async fn read_body(response: &mut Response) -> Result<String, RequestError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(RequestError::new_permanent("returned a response larger than 16 MiB. Check its URL"));
        }
    }
    Ok(String::from_utf8_lossy_owned(body))
}

/// Exponential backoff, reduced by up to 25% of jitter so that parallel runs do not retry simultaneously.
fn compute_backoff(retries: u32) -> Duration {
    let jitter = RandomState::new().hash_one(retries) as f64 / u64::MAX as f64;
    (INITIAL_BACKOFF * 2_u32.pow(retries)).mul_f64(1.0 - jitter / 4.0)
}
