//! Site modes: which pages may be sent to a hosted model or an MCP client.

use std::collections::BTreeMap;

use pilothouse_core::{Observation, is_in_domain, parse_host};
use serde::{Deserialize, Serialize};
use specta::Type;
use url::Url;

use crate::risk;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum SiteMode {
    Off,
    Ask,
    Allowed,
}

/// By host. An entry covers its subdomains, unless they have their own.
pub type SiteModes = BTreeMap<String, SiteMode>;

/// A reason not to send a page.
pub struct SiteRestriction {
    pub host: String,
    pub explanation: String,
    /// A user can lift it for one run.
    pub is_overridable: bool,
}

/// The restrictions on `observation`, including those on its frames, whose text is in the view.
pub fn find_site_restrictions(modes: &SiteModes, observation: &Observation) -> Vec<SiteRestriction> {
    let urls = std::iter::once(&observation.url).chain(&observation.frames);
    let mut restrictions: Vec<SiteRestriction> = urls.filter_map(|url| find_url_restriction(modes, url)).collect();
    if get_mode(modes, &observation.url).is_none()
        && let Some(explanation) = risk::detect_sensitive_site(observation)
    {
        let host = get_host(&observation.url).unwrap_or_default();
        restrictions.push(SiteRestriction { host, explanation, is_overridable: true });
    }
    restrictions
}

/// The restriction that the mode of `url` imposes, regardless of the page's content.
pub fn find_url_restriction(modes: &SiteModes, url: &str) -> Option<SiteRestriction> {
    let (explanation, is_overridable) = match get_mode(modes, url)? {
        SiteMode::Allowed => return None,
        SiteMode::Ask => ("It is set to ask first.", true),
        SiteMode::Off => ("It is switched off.", false),
    };
    Some(SiteRestriction { host: get_host(url)?, explanation: explanation.into(), is_overridable })
}

fn get_mode(modes: &SiteModes, url: &str) -> Option<SiteMode> {
    let url = Url::parse(url).ok()?;
    let matches = modes.iter().filter_map(|(site, mode)| {
        let site = parse_host(site).ok()?;
        is_in_domain(&url, &site).then_some((site.len(), *mode))
    });
    matches.max_by_key(|(length, _)| *length).map(|(_, mode)| mode)
}

fn get_host(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.host_str()?.trim_end_matches('.').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_specific_entry_applies() {
        let modes =
            [("Example.com", SiteMode::Off), ("docs.example.com", SiteMode::Allowed), ("bücher.de", SiteMode::Ask)];
        let modes: SiteModes = modes.into_iter().map(|(site, mode)| (site.to_owned(), mode)).collect();
        let check = |url: &str, expected| assert_eq!(get_mode(&modes, url), expected, "{url}");
        check("https://example.com/", Some(SiteMode::Off));
        check("https://WWW.example.com.:8443/", Some(SiteMode::Off));
        check("https://v2.docs.example.com/", Some(SiteMode::Allowed));
        check("https://xn--bcher-kva.de/", Some(SiteMode::Ask));
        check("https://notexample.com/", None);
        check("https://example.com.evil.test/", None);
    }
}
