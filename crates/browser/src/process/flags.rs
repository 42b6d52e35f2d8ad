//! The browser's command line and preferences.

use std::{ffi::OsString, fs, io, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustls_pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{BrowserError, BrowserOptions, Result};

const DEFAULT_FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    // Disable network requests that the task did not cause.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-quic",
    "--disable-sync",
    "--no-pings",
    // No flag disables the check for components that load on demand, or for signed-in accounts. A `data:` URL has no host.
    "--component-updater=url-source=data:,",
    r#"--gaia-config-contents={"urls":{"list_accounts_url":{"url":"data:,"}}}"#,
    // Do not throttle background tabs.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-prompt-on-repost",
    // A page restored from this cache makes no request, so it would bypass the scope check.
    "--disable-back-forward-cache",
    // Otherwise input before a new page's first paint is dropped.
    "--allow-pre-commit-input",
    // Otherwise scrolling by keyboard is still in progress during the next snapshot.
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
];
const DISABLED_FEATURES: &[&str] = &[
    // These request documents without a navigation, or a different URL than the requested one.
    "Prerender2",
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    // With this, closing a tab sends a `keepalive` request that the gate is holding.
    "KeepAliveInBrowserMigration",
    // These contact the browser's vendor.
    "AimEnabled",
    "AutofillServerCommunication",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    "Translate",
    // These create a process or a frame host that is never used.
    "PaintHolding",
    "PreloadTopChromeWebUI",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];
/// Without `--blink-settings`, a headless browser reports no mouse, and pages disable their hover menus.
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--mute-audio",
    "--hide-scrollbars",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

pub fn build_flags(options: &BrowserOptions, profile: &Path, is_root: bool) -> Result<Vec<OsString>> {
    let mut flags: Vec<OsString> = DEFAULT_FLAGS.iter().map(OsString::from).collect();
    flags.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")).into());
    flags.push([OsString::from("--user-data-dir="), profile.into()].into_iter().collect());
    if !options.headed {
        flags.extend(HEADLESS_FLAGS.iter().map(OsString::from));
    }
    // Chromium cannot start its sandbox as root.
    if is_root {
        flags.push("--no-sandbox".into());
    }
    if let Some(certificate) = &options.certificate {
        flags.push(format!("--ignore-certificate-errors-spki-list={}", hash_public_key(certificate)?).into());
    }
    Ok(flags)
}

/// Sets what no flag can, unless the profile has a value for it. It disables the password manager, the leak check that
/// follows each sign-in, the PDF viewer, and prefetching, whose requests would bypass the scope check.
pub fn write_default_preferences(profile: &Path) -> io::Result<()> {
    let path = profile.join("Default/Preferences");
    let stored = match fs::read(&path) {
        // The browser replaces a file that it cannot parse.
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_else(|_| json!({})),
        Err(error) if error.kind() == io::ErrorKind::NotFound => json!({}),
        Err(error) => return Err(error),
    };
    let defaults = json!({
        "credentials_enable_service": false,
        "net": {"network_prediction_options": 2},
        "plugins": {"always_open_pdf_externally": true},
        "profile": {"password_manager_leak_detection": false},
    });
    let mut preferences = stored.clone();
    insert_missing_keys(&mut preferences, defaults);
    if preferences == stored {
        return Ok(());
    }
    fs::create_dir_all(profile.join("Default"))?;
    fs::write(path, preferences.to_string())
}

fn insert_missing_keys(target: &mut Value, defaults: Value) {
    let (Value::Object(target), Value::Object(defaults)) = (target, defaults) else { return };
    for (key, default) in defaults {
        insert_missing_keys(target.entry(key).or_insert_with(|| default.clone()), default);
    }
}

fn hash_public_key(path: &Path) -> Result<String> {
    let to_certificate_error =
        |cause: String| BrowserError::from_file(path, format!("it is not a PEM certificate ({cause})"));
    let certificate = CertificateDer::from_pem_file(path).map_err(|error| to_certificate_error(error.to_string()))?;
    let parsed =
        webpki::EndEntityCert::try_from(&certificate).map_err(|error| to_certificate_error(error.to_string()))?;
    Ok(BASE64_STANDARD.encode(Sha256::digest(parsed.subject_public_key_info())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_default_preferences_and_keeps_stored_ones() {
        let mut preferences = json!({"profile": {"name": "Work"}, "net": {"prefetch": 0}});
        insert_missing_keys(&mut preferences, json!({"profile": {"leak_check": false}, "net": {"prefetch": 2}}));
        assert_eq!(preferences, json!({"profile": {"name": "Work", "leak_check": false}, "net": {"prefetch": 0}}));
    }

    #[test]
    fn disables_sandbox_only_for_root_and_keeps_certificate_checks() {
        for is_root in [false, true] {
            let flags = build_flags(&BrowserOptions::default(), Path::new("profile"), is_root).unwrap();
            assert_eq!(flags.contains(&"--no-sandbox".into()), is_root);
            assert!(!flags.iter().any(|flag| flag.to_string_lossy().contains("certificate")));
        }
    }
}
