//! Parsing and comparing URLs and hosts.

use url::{Host, Url};

use crate::truncate;

pub const MAX_URL_LENGTH: usize = 8192;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("\"{0}\" is not an HTTP URL; it must start with http:// or https://")]
    NotWeb(String),
    #[error("\"{0}\" is not a valid URL: {1}")]
    Invalid(String, url::ParseError),
    #[error("a URL may not contain a user name or password; use browser.http_auth with a secret")]
    Credentials,
    #[error("a URL is at most {MAX_URL_LENGTH} characters")]
    TooLong,
    #[error("\"{0}\" is not a host name; write it as example.com, with no scheme, port or path")]
    NotAHost(String),
}

/// Parses an http or https URL that has no credentials.
pub fn parse_http_url(text: &str) -> Result<Url, UrlError> {
    if text.len() > MAX_URL_LENGTH {
        return Err(UrlError::TooLong);
    }
    // The text before an `@` may be a password, so errors omit it.
    let redacted_text = || truncate(text.rsplit('@').next().unwrap_or(text), 80);
    match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => Err(UrlError::Credentials),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => Err(UrlError::NotWeb(redacted_text())),
        Err(cause) => Err(UrlError::Invalid(redacted_text(), cause)),
    }
}

/// The serialized origin of `url`, such as `https://shop.example:8443`. `None` if it is opaque.
pub fn get_origin(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin()).filter(url::Origin::is_tuple).map(|origin| origin.ascii_serialization())
}

/// Parses a host name that a user typed, and returns it in lowercase Punycode.
pub fn parse_host(text: &str) -> Result<String, UrlError> {
    let name = text.trim().trim_start_matches("*.").trim_matches('.');
    let host = Host::parse(name).ok().filter(|_| !name.contains('*'));
    host.map(|host| host.to_string()).ok_or_else(|| UrlError::NotAHost(truncate(text, 80)))
}

/// Whether `url` is on the host `domain` or on a subdomain of it.
pub fn is_in_domain(url: &Url, domain: &str) -> bool {
    let rest = url.host_str().and_then(|host| host.trim_end_matches('.').strip_suffix(domain));
    rest.is_some_and(|rest| rest.is_empty() || (rest.ends_with('.') && domain != "localhost"))
}
