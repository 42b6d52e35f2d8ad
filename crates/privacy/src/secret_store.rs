//! Sources of secrets: the environment, the OS keychain and Bitwarden.

use std::{
    fmt,
    process::{Command, Stdio},
    str::FromStr,
};

use pilothouse_core::{UrlError, get_origin, parse_http_url};
use secrecy::{ExposeSecret, SecretString};

use crate::totp::TotpGenerator;

const SERVICE: &str = "pilothouse";
pub const MAX_SECRET_BYTES: usize = 8192;
const MAX_NAME_LENGTH: usize = 64;

/// `NAME=[totp:]SOURCE[@ORIGIN]`: a secret's source, and the origin where it may be typed. It never contains the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SecretSpec {
    pub name: String,
    pub source: SecretSource,
    /// The value is an authenticator key, and one-time codes are typed.
    pub totp: bool,
    /// Defaults to the start URL's origin.
    pub origin: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretSource {
    Environment(String),
    Keychain(String),
    /// `field` is `password`, `username` or `totp`.
    Bitwarden {
        item: String,
        field: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum SecretStoreError {
    // The message omits the input, which may be the secret itself.
    #[error("write a secret as NAME=VARIABLE, NAME=keychain:ENTRY or NAME=bitwarden:ITEM, and never as its value")]
    Malformed,
    #[error("a secret's name is 1 to {MAX_NAME_LENGTH} letters, digits, spaces, dots, dashes or underscores")]
    InvalidName,
    #[error("what follows the @ must be an origin, such as https://example.com")]
    NoScheme,
    #[error(transparent)]
    InvalidOrigin(#[from] UrlError),
    #[error("the secret {0} needs an origin, as in {0}=VARIABLE@https://example.com, since there is no start URL")]
    NoOrigin(String),
    #[error("the environment variable {0} is not set")]
    NotSet(String),
    #[error("the secret {0} is empty")]
    Empty(String),
    #[error("the secret {0} is longer than {MAX_SECRET_BYTES} bytes")]
    TooLong(String),
    #[error("the keychain has no entry {0}; save it with `pilothouse secret set`")]
    NoEntry(String),
    #[error("the keychain cannot be used ({0}); give the secret in an environment variable instead")]
    Keychain(String),
    #[error("Bitwarden gave no {field} for {item}: {cause}")]
    Bitwarden { item: String, field: String, cause: String },
    #[error("the secret {0} is neither a base32 authenticator key nor an otpauth://totp URL")]
    InvalidTotpKey(String),
}

impl SecretSpec {
    /// A secret kept in the keychain.
    pub fn from_keychain(name: &str, origin: &str, totp: bool) -> Result<Self, SecretStoreError> {
        let origin = parse_origin(origin)?;
        let source = SecretSource::Keychain(format_entry_name(name, &origin));
        Ok(Self { name: validate_name(name)?, source, totp, origin: Some(origin) })
    }

    pub fn fetch_value(&self) -> Result<SecretString, SecretStoreError> {
        self.source.fetch()
    }

    /// Checks that `value` is usable as this secret.
    pub fn validate(&self, value: &SecretString) -> Result<(), SecretStoreError> {
        self.validate_value(value).map(drop)
    }

    /// Returns the generator of one-time codes if `value` is an authenticator key.
    pub(crate) fn validate_value(&self, value: &SecretString) -> Result<Option<TotpGenerator>, SecretStoreError> {
        let name = self.name.clone();
        match value.expose_secret() {
            "" => Err(SecretStoreError::Empty(name)),
            text if text.len() > MAX_SECRET_BYTES => Err(SecretStoreError::TooLong(name)),
            text if self.totp || text.starts_with("otpauth://") => {
                TotpGenerator::parse(text).map(Some).ok_or(SecretStoreError::InvalidTotpKey(name))
            }
            _ => Ok(None),
        }
    }
}

/// Each name and origin has a keychain entry of its own.
pub fn format_entry_name(name: &str, origin: &str) -> String {
    format!("{name} on {origin}")
}

fn validate_name(name: &str) -> Result<String, SecretStoreError> {
    let is_valid =
        (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || " ._-".contains(c));
    if is_valid { Ok(name.to_owned()) } else { Err(SecretStoreError::InvalidName) }
}

fn parse_origin(url: &str) -> Result<String, SecretStoreError> {
    get_origin(parse_http_url(url)?.as_str()).ok_or(SecretStoreError::Malformed)
}

impl FromStr for SecretSpec {
    type Err = SecretStoreError;

    fn from_str(text: &str) -> Result<Self, SecretStoreError> {
        let (name, rest) = text.split_once('=').ok_or(SecretStoreError::Malformed)?;
        // A Bitwarden item is often named by an email address.
        let split = rest.rsplit_once('@').filter(|(source, origin)| origin.contains("://") || !source.contains(':'));
        let (source, origin) = split.map_or((rest, None), |(source, origin)| (source, Some(origin)));
        let (source, totp) = source.strip_prefix("totp:").map_or((source, false), |source| (source, true));
        let is_variable = !source.is_empty() && source.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let source = match source.split_once(':') {
            None if is_variable => SecretSource::Environment(source.to_owned()),
            Some(("keychain", entry)) if !entry.is_empty() => SecretSource::Keychain(entry.to_owned()),
            Some(("bitwarden", item)) if !item.is_empty() && !item.starts_with('-') => {
                let named = item.rsplit_once('/').filter(|(_, field)| ["password", "username", "totp"].contains(field));
                let (item, field) = named.unwrap_or((item, if totp { "totp" } else { "password" }));
                SecretSource::Bitwarden { item: item.to_owned(), field: field.to_owned() }
            }
            _ => return Err(SecretStoreError::Malformed),
        };
        let totp = totp || matches!(&source, SecretSource::Bitwarden { field, .. } if field == "totp");
        let origin = origin.map(parse_origin).transpose().map_err(|_| SecretStoreError::NoScheme)?;
        Ok(Self { name: validate_name(name)?, source, totp, origin })
    }
}

impl fmt::Display for SecretSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, if self.totp { "totp:" } else { "" })?;
        match &self.source {
            SecretSource::Environment(variable) => write!(formatter, "{variable}")?,
            SecretSource::Keychain(entry) => write!(formatter, "keychain:{entry}")?,
            SecretSource::Bitwarden { item, field } => write!(formatter, "bitwarden:{item}/{field}")?,
        }
        self.origin.iter().try_for_each(|origin| write!(formatter, "@{origin}"))
    }
}

impl SecretSource {
    fn fetch(&self) -> Result<SecretString, SecretStoreError> {
        match self {
            Self::Environment(variable) => {
                std::env::var(variable).map(SecretString::from).map_err(|_| SecretStoreError::NotSet(variable.clone()))
            }
            Self::Keychain(entry) => with_entry(entry, keyring::Entry::get_password).map(SecretString::from),
            Self::Bitwarden { item, field } => fetch_from_bitwarden(item, field)
                .map_err(|cause| SecretStoreError::Bitwarden { item: item.clone(), field: field.clone(), cause }),
        }
    }
}

/// A provider's key: the environment variable of that name, or else the keychain's entry.
pub fn get_provider_key(variable: &str) -> Option<SecretString> {
    let sources = [SecretSource::Environment(variable.to_owned()), SecretSource::Keychain(variable.to_owned())];
    sources.iter().filter_map(|source| source.fetch().ok()).find(|key| !key.expose_secret().is_empty())
}

pub fn store_entry(entry: &str, value: &SecretString) -> Result<(), SecretStoreError> {
    with_entry(entry, |entry| entry.set_password(value.expose_secret()))
}

pub fn delete_entry(entry: &str) -> Result<(), SecretStoreError> {
    with_entry(entry, keyring::Entry::delete_credential)
}

/// Succeeds if there is a keychain to use.
pub fn check_keychain() -> Result<(), SecretStoreError> {
    with_entry(SERVICE, |_| Ok(()))
}

fn with_entry<T>(
    name: &str,
    operation: impl FnOnce(&keyring::Entry) -> keyring::Result<T>,
) -> Result<T, SecretStoreError> {
    keyring::Entry::new(SERVICE, name).and_then(|entry| operation(&entry)).map_err(|error| match error {
        keyring::Error::NoEntry => SecretStoreError::NoEntry(name.to_owned()),
        keyring::Error::NoDefaultStore => SecretStoreError::Keychain("no keychain service is running".to_owned()),
        other => SecretStoreError::Keychain(other.to_string()),
    })
}

fn fetch_from_bitwarden(item: &str, field: &str) -> Result<SecretString, String> {
    let output = Command::new("bw")
        .args(["get", "item", item, "--nointeraction"])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("its command `bw` did not start ({error})"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "{} (it must be unlocked, with BW_SESSION set)",
            stderr.lines().next().unwrap_or("it failed")
        ));
    }
    let item: serde_json::Value = serde_json::from_slice(&output.stdout).map_err(|_| "its reply is not an item")?;
    item["login"][field].as_str().map(SecretString::from).ok_or_else(|| "the item has none".to_owned())
}
