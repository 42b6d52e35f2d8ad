//! The URLs that a run may open.

use std::collections::BTreeSet;

use pilothouse_core::{Task, UrlError, get_origin, is_in_domain, parse_host, parse_http_url, truncate};
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScopeError {
    #[error(transparent)]
    Url(#[from] UrlError),
    #[error("\"{0}\" is not an origin; write it as https://example.com, with no path")]
    NotAnOrigin(String),
    #[error("allowed origins are exact, so allowed domains cannot be added to them")]
    DomainsWithOrigins,
    #[error("the start URL's origin, {0}, is not among the allowed origins")]
    StartOriginNotAllowed(String),
}

fn parse_site(url: &str) -> Option<String> {
    get_site(&Url::parse(url).ok()?)
}

/// The registrable domain of `url`, or its host if it has none: an IP url or `localhost`.
fn get_site(url: &Url) -> Option<String> {
    let host = url.host_str()?.trim_end_matches('.');
    let is_domain = matches!(url.host(), Some(Host::Domain(_))) && !host.ends_with(".localhost");
    Some(psl::domain_str(host).filter(|_| is_domain).unwrap_or(host).to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope(ScopeKind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum ScopeKind {
    Anywhere,
    /// Top-level documents on these sites, and on these domains with their subdomains. Frames are not restricted.
    Sites {
        sites: BTreeSet<String>,
        domains: BTreeSet<String>,
    },
    /// Documents on exactly these origins, including frames.
    Origins(BTreeSet<String>),
}

impl Scope {
    pub fn new(task: &Task, domains: &[String], origins: &[String]) -> Result<Self, ScopeError> {
        if !origins.is_empty() {
            return if domains.is_empty() {
                Self::from_origins(task, origins)
            } else {
                Err(ScopeError::DomainsWithOrigins)
            };
        }
        let hosts = domains.iter().filter(|domain| *domain != "*").map(|domain| parse_host(domain));
        let hosts = hosts.collect::<Result<_, _>>()?;
        if domains.iter().any(|domain| domain == "*") {
            return Ok(Self(ScopeKind::Anywhere));
        }
        let sites = task.collect_urls().iter().filter_map(|url| parse_site(url)).collect();
        Ok(Self(ScopeKind::Sites { sites, domains: hosts }))
    }

    fn from_origins(task: &Task, origins: &[String]) -> Result<Self, ScopeError> {
        let parse_origin = |text: &String| match parse_http_url(text)? {
            url if url.path() == "/" && url.query().is_none() => Ok(url.origin().ascii_serialization()),
            _ => Err(ScopeError::NotAnOrigin(truncate(text, 80))),
        };
        let origins: BTreeSet<String> = origins.iter().map(parse_origin).collect::<Result<_, _>>()?;
        match task.url.as_deref().and_then(get_origin) {
            Some(origin) if !origins.contains(&origin) => Err(ScopeError::StartOriginNotAllowed(origin)),
            _ => Ok(Self(ScopeKind::Origins(origins))),
        }
    }

    /// Whether a document may load from `url`: in a tab if `is_top_level`, otherwise in a frame.
    pub fn allows(&self, url: &str, is_top_level: bool) -> bool {
        let Ok(parsed) = Url::parse(url) else { return url.is_empty() };
        match parsed.scheme() {
            "http" | "https" if parsed.username().is_empty() && parsed.password().is_none() => {}
            // These make no request: their content comes from a document that was allowed.
            "about" => return matches!(parsed.path(), "blank" | "srcdoc"),
            "data" => return !is_top_level,
            "blob" => return !is_top_level || self.allows(parsed.path(), true),
            _ => return false,
        }
        match &self.0 {
            ScopeKind::Anywhere => true,
            ScopeKind::Sites { sites, domains } => {
                !is_top_level
                    || get_site(&parsed).is_some_and(|site| sites.contains(&site))
                    || domains.iter().any(|domain| is_in_domain(&parsed, domain))
            }
            ScopeKind::Origins(origins) => origins.contains(&parsed.origin().ascii_serialization()),
        }
    }

    /// Adds the site of `url`, or its origin if the scope is a list of origins.
    pub fn allow(&mut self, url: &str) {
        match &mut self.0 {
            ScopeKind::Anywhere => {}
            ScopeKind::Sites { sites, .. } => sites.extend(parse_site(url)),
            ScopeKind::Origins(origins) => origins.extend(get_origin(url)),
        }
    }

    /// Whether the scope has no site or domain, as for a task that starts in an open tab.
    pub fn is_empty(&self) -> bool {
        matches!(&self.0, ScopeKind::Sites { sites, domains } if sites.is_empty() && domains.is_empty())
    }

    pub fn is_anywhere(&self) -> bool {
        self.0 == ScopeKind::Anywhere
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn build_scope(start_url: &str, domains: &[&str], origins: &[&str]) -> Result<Scope, ScopeError> {
        let to_strings = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
        Scope::new(
            &Task { url: Some(start_url.to_owned()), ..Task::default() },
            &to_strings(domains),
            &to_strings(origins),
        )
    }

    #[test]
    fn allows_start_site_and_listed_domains() {
        for (start_url, domains, url, expected) in [
            ("https://www.example.co.uk/", &[][..], "http://pay.EXAMPLE.co.uk.:81/x", true),
            ("https://www.example.co.uk/", &[], "https://other.co.uk/", false),
            ("https://a.github.io/", &[], "https://b.github.io/", false),
            ("https://github.io/", &[], "https://b.github.io/", false),
            ("https://example.com/", &[], "https://example.com.other.test/", false),
            ("https://example.com/", &[], "https://user:pass@example.com/", false),
            ("https://bücher.example/", &[], "https://xn--bcher-kva.example/", true),
            ("http://127.0.0.1:1/", &[], "http://127.0.0.1:2/", true),
            ("http://127.0.0.1/", &[], "http://10.0.0.1/", false),
            ("http://127.0.0.1/", &[], "http://localhost/", false),
            ("http://localhost/", &[], "http://app.localhost/", false),
            ("https://a.test/", &["Pay.B.test"], "https://eu.pay.b.test/", true),
            ("https://a.test/", &["pay.b.test"], "https://repay.b.test/", false),
            ("https://a.test/", &["*"], "https://b.test/", true),
            ("https://a.test/", &["*"], "file:///notes.txt", false),
            ("https://a.test/", &[], "about:blank", true),
            ("https://a.test/", &[], "blob:https://b.test/1", false),
        ] {
            assert_eq!(
                build_scope(start_url, domains, &[]).unwrap().allows(url, true),
                expected,
                "{start_url} to {url}"
            );
        }
    }

    #[test]
    fn only_origin_scope_restricts_frames() {
        assert!(build_scope("https://a.test/", &[], &[]).unwrap().allows("https://b.test/", false));
        let mut origin_scope = build_scope("https://a.test/", &[], &["https://a.test:443"]).unwrap();
        assert!(origin_scope.allows("https://a.test/x", false) && !origin_scope.allows("https://www.a.test/", false));
        origin_scope.allow("https://www.a.test/page");
        assert!(origin_scope.allows("https://www.a.test/", true) && !origin_scope.allows("http://www.a.test/", true));
    }

    #[test]
    fn rejects_invalid_domains_and_origins() {
        let start_url = "https://a.test/";
        for domain in ["https://b.test", "b.test:80", "b.test/x", "", "b*.test"] {
            assert!(
                matches!(build_scope(start_url, &[domain], &[]), Err(ScopeError::Url(UrlError::NotAHost(_)))),
                "{domain}"
            );
        }
        assert!(matches!(build_scope(start_url, &[], &["https://a.test/x"]), Err(ScopeError::NotAnOrigin(_))));
        assert!(matches!(build_scope(start_url, &[], &["https://b.test"]), Err(ScopeError::StartOriginNotAllowed(_))));
        assert_eq!(build_scope(start_url, &["*"], &[start_url]), Err(ScopeError::DomainsWithOrigins));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn rejects_site_name_outside_host(separator in "[.@:/?#\\\\%a-z-]{0,4}") {
            let scope = build_scope("https://shop.test/", &[], &[]).unwrap();
            for url in [format!("https://shop.test{separator}other.example/"), format!("https://other.example{separator}shop.test/")] {
                if scope.allows(&url, true) {
                    let host = Url::parse(&url).unwrap().host_str().unwrap().trim_end_matches('.').to_owned();
                    prop_assert!(host == "shop.test" || host.ends_with(".shop.test"), "{}", url);
                }
            }
        }
    }
}
