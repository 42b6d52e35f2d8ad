//! Detects pages of banks, password managers and key management.

use pilothouse_core::{Observation, is_in_domain};
use url::Url;

use super::urls::is_documentation_url;

const BANK_DOMAINS: &str = "chase.com wellsfargo.com citi.com capitalone.com americanexpress.com discover.com schwab.com \
    fidelity.com vanguard.com pnc.com truist.com ally.com hsbc.com hsbc.co.uk barclays.co.uk natwest.com \
    nationwide.co.uk santander.com santander.co.uk monzo.com revolut.com n26.com wise.com paypal.com venmo.com ubs.com \
    postfinance.ch raiffeisen.ch sparkasse.de dkb.de ing.com ing.de ing.nl abnamro.nl bnpparibas.net credit-agricole.fr \
    societegenerale.fr bbva.es bbva.com unicredit.it intesasanpaolo.com itau.com.br rbc.com td.com anz.com.au \
    westpac.com.au icbc.com.cn mufg.jp sbi.co.in coinbase.com kraken.com binance.com robinhood.com";
const PASSWORD_MANAGER_DOMAINS: &str = "1password.com 1password.eu bitwarden.com bitwarden.eu lastpass.com dashlane.com \
    keepersecurity.com nordpass.com roboform.com pass.proton.me passwords.google.com";

const BANK_TITLES: &[&str] =
    &["online banking", "online-banking", "internet banking", "e-banking", "netbanking", "网上银行"];
const PASSWORD_MANAGER_TITLES: &[&str] =
    &["vaultwarden", "web vault", "password manager", "password vault", "passbolt"];
const KEY_TITLES: &[&str] =
    &["api key", "api token", "access token", "access keys", "ssh keys", "secret keys", "recovery codes"];
const KEY_SEGMENTS: &[&str] =
    &["apikeys", "apitokens", "accesstokens", "personalaccesstokens", "sshkeys", "securitycredentials"];

/// The reason why sending `observation` to a hosted model or an MCP client needs approval, if it does.
pub fn detect_sensitive_site(observation: &Observation) -> Option<String> {
    let url = Url::parse(&observation.url).ok()?;
    let is_listed = |domains: &str| domains.split_whitespace().any(|domain| is_in_domain(&url, domain));
    let title = observation.title.to_lowercase();
    let has_title = |phrases: &[&str]| phrases.iter().any(|phrase| title.contains(phrase));
    let path = format!("{}/{}", url.path(), url.fragment().unwrap_or_default()).to_lowercase().replace(['-', '_'], "");
    let has_segment = |names: &[&str]| path.split('/').any(|segment| names.contains(&segment));

    let kind = if is_listed(BANK_DOMAINS) || url.host_str()?.split(['.', '-']).any(is_bank_name) {
        "a bank's"
    } else if is_listed(PASSWORD_MANAGER_DOMAINS) {
        "a password manager's"
    } else if is_documentation_url(url.as_str()) {
        return None;
    } else if has_title(BANK_TITLES) {
        "a bank's"
    } else if has_title(PASSWORD_MANAGER_TITLES) {
        "a password manager's"
    } else if has_title(KEY_TITLES)
        || has_segment(KEY_SEGMENTS)
        || (has_segment(&["settings", "account"]) && has_segment(&["keys", "tokens", "secrets", "credentials"]))
    {
        "a key-management"
    } else {
        return None;
    };
    Some(format!("It looks like {kind} page."))
}

fn is_bank_name(host_label: &str) -> bool {
    const NON_FINANCIAL_PREFIXES: [&str; 8] = ["food", "blood", "data", "word", "world", "image", "gen", "bur"];
    host_label.strip_suffix("bank").is_some_and(|prefix| !NON_FINANCIAL_PREFIXES.contains(&prefix))
        || host_label.ends_with("banking")
        || ["bankof", "banco", "banque", "sparkasse"].iter().any(|prefix| host_label.starts_with(prefix))
}
