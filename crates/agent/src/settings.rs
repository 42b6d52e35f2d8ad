//! The settings file that the command and the window share. It contains no key and no secret's value.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use pilothouse_browser::BrowserOptions;
use pilothouse_core::{Price, Rule, Task, UrlError, get_origin, parse_host};
use pilothouse_decider::{BUILT_IN, DeciderOptions, TEXT_KEY_VARIABLE, key_variable};
use pilothouse_policy::{RuleError, validate_rules};
use pilothouse_privacy::{
    Redactor, SecretString,
    secret_store::{self, SecretSpec, SecretStoreError},
};
use serde::{Deserialize, Serialize};
use specta::Type;
use tempfile::NamedTempFile;

use crate::{Budgets, RunOptions, SiteModes};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The browser's executable, if it is not at a default path.
    pub browser: Option<PathBuf>,
    pub headed: bool,
    /// The built-in decider unless given.
    pub decider: Option<String>,
    pub decider_model: Option<String>,
    pub decider_price: Option<Price>,
    /// Asked only when `decider` is unsure, stuck or cannot prove the outcome.
    pub fallback_decider: Option<String>,
    pub fallback_model: Option<String>,
    pub fallback_price: Option<Price>,
    pub option_cap: Option<u32>,
    pub text_model: Option<String>,
    pub text_url: Option<String>,
    pub text_price: Option<Price>,
    pub budgets: Budgets,
    pub sites: SiteModes,
    /// A user's notes, by host.
    pub site_notes: BTreeMap<String, String>,
    pub secrets: Vec<SavedSecret>,
    pub rules: Vec<Rule>,
}

/// A secret whose value is in the keychain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(deny_unknown_fields)]
pub struct SavedSecret {
    pub name: String,
    pub origin: String,
    /// The value is an authenticator key.
    #[serde(default)]
    pub totp: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("the settings file {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error(transparent)]
    Site(#[from] UrlError),
    #[error("the settings, {0}")]
    Rule(#[from] RuleError),
    #[error(transparent)]
    Vault(#[from] SecretStoreError),
}

impl Settings {
    pub fn path() -> PathBuf {
        dirs::config_dir().unwrap_or_default().join("pilothouse").join("settings.toml")
    }

    pub fn load() -> Result<Self, SettingsError> {
        Self::read(&Self::path())
    }

    pub fn save(&self) -> Result<(), SettingsError> {
        self.write(&Self::path())
    }

    /// Adds `rule` to the settings file.
    pub(crate) fn append_rule(rule: Rule) -> Result<(), SettingsError> {
        let mut settings = Self::load()?;
        settings.rules.retain(|saved| *saved != rule);
        settings.rules.push(rule);
        settings.save()
    }

    fn read(path: &Path) -> Result<Self, SettingsError> {
        match fs::read_to_string(path) {
            Ok(text) => toml::from_str::<Self>(&text).map_err(|error| build_file_error(path, error))?.validate(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(build_file_error(path, error)),
        }
    }

    fn write(&self, path: &Path) -> Result<(), SettingsError> {
        let text = toml::to_string(&self.clone().validate()?).map_err(|error| build_file_error(path, error))?;
        // The command and the window share the file, so it is replaced atomically.
        let directory = path.parent().unwrap_or(path);
        let replace_file = || {
            fs::create_dir_all(directory)?;
            let mut file = NamedTempFile::new_in(directory)?;
            file.write_all(text.as_bytes())?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        replace_file().map_err(|error| build_file_error(path, error))
    }

    /// Also makes each site's host canonical.
    fn validate(mut self) -> Result<Self, SettingsError> {
        validate_rules(&self.rules)?;
        let sites = self.sites.into_iter().map(|(host, mode)| parse_host(&host).map(|host| (host, mode)));
        self.sites = sites.collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// Stores `value` in the keychain and lists `secret`. The caller then saves the settings.
    pub fn add_secret(&mut self, secret: SavedSecret, value: SecretString) -> Result<(), SettingsError> {
        let spec = secret.spec()?;
        let origin = spec.origin.clone().unwrap_or_default();
        spec.validate(&value)?;
        secret_store::store_entry(&secret_store::format_entry_name(&spec.name, &origin), &value)?;
        self.secrets.retain(|saved| (&saved.name, &saved.origin) != (&spec.name, &origin));
        self.secrets.push(SavedSecret { origin, ..secret });
        Ok(())
    }

    /// Deletes `secret` from the keychain and the list. The caller then saves the settings.
    pub fn remove_secret(&mut self, secret: &SavedSecret) -> Result<(), SettingsError> {
        match secret_store::delete_entry(&secret_store::format_entry_name(&secret.name, &secret.origin)) {
            Ok(()) | Err(SecretStoreError::NoEntry(_)) => self.secrets.retain(|saved| saved != secret),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Changes the decider. A saved model and price apply only to the name that they were saved for.
    pub fn select_decider(&mut self, name: String) {
        if self.fallback_decider.as_ref() == Some(&name) && self.decider != self.fallback_decider {
            (self.decider_model, self.decider_price) = (self.fallback_model.clone(), self.fallback_price);
        } else if self.decider.as_ref() != Some(&name) {
            (self.decider_model, self.decider_price) = (None, None);
        }
        self.decider = Some(name);
    }

    /// Changes or removes the fallback decider, like `select_decider`.
    pub fn select_fallback(&mut self, name: Option<String>) {
        if self.fallback_decider != name {
            (self.fallback_decider, self.fallback_model, self.fallback_price) = (name, None, None);
        }
    }

    /// The chosen deciders, with their keys from the environment or else the keychain.
    pub fn decider_options(&self) -> DeciderOptions {
        let text_key = self.text_model.as_ref().and_then(|_| secret_store::get_provider_key(TEXT_KEY_VARIABLE));
        let build_options = |name: &str, model: &Option<String>, price, is_fallback| DeciderOptions {
            name: name.to_owned(),
            model: model.clone(),
            price,
            key: key_variable(name).and_then(secret_store::get_provider_key),
            option_cap: self.option_cap.map(|cap| cap as usize),
            text_model: self.text_model.clone(),
            text_url: self.text_url.clone(),
            text_price: self.text_price,
            text_key: text_key.clone(),
            fallback: None,
            is_fallback,
        };
        let build_fallback = |name| Box::new(build_options(name, &self.fallback_model, self.fallback_price, true));
        DeciderOptions {
            fallback: self.fallback_decider.as_deref().map(build_fallback),
            ..build_options(self.decider.as_deref().unwrap_or(BUILT_IN), &self.decider_model, self.decider_price, false)
        }
    }

    /// A redactor with the `given` secrets, and the saved ones that the task names or whose origin it visits.
    pub fn build_redactor(&self, task: &Task, given: &[SecretSpec]) -> Result<Redactor, SettingsError> {
        let (urls, named) = (task.collect_urls(), task.collect_secret_names());
        let origins: Vec<String> = urls.iter().filter_map(|url| get_origin(url)).collect();
        let mut specs = given.to_vec();
        for saved in self.secrets.iter().filter(|saved| given.iter().all(|spec| spec.name != saved.name)) {
            if named.contains(&saved.name) || origins.contains(&saved.origin) {
                specs.push(saved.spec()?);
            }
        }
        #[expect(clippy::disallowed_methods, reason = "the one permitted caller")]
        Ok(Redactor::load(&specs, urls.first().map(String::as_str))?)
    }

    /// The options that run `task` with these settings.
    pub fn run_options(&self, task: Task, secrets: &[SecretSpec]) -> Result<RunOptions, SettingsError> {
        Ok(RunOptions {
            redactor: self.build_redactor(&task, secrets)?,
            decider: self.decider_options(),
            browser: BrowserOptions { executable: self.browser.clone(), headed: self.headed, ..Default::default() },
            sites: self.sites.clone(),
            budgets: self.budgets.to_owned(),
            task,
            shared_browser: None,
            allow_domains: Vec::new(),
            allow_origins: Vec::new(),
            click_names: Vec::new(),
            authorize: false,
            read_only: false,
            rules: self.rules.clone(),
            client: None,
            heal: false,
            schema: None,
            runs_directory: None,
            output_directory: None,
            downloads_directory: None,
            keep_frames: false,
            record: false,
            has_live_view: false,
            interaction_mode: Default::default(),
            paused: false,
            breakpoints: Default::default(),
            slow_ms: 0,
            host: None,
        })
    }
}

/// Parses the text of a `--rules` file, which has only `[[rules]]` tables.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct RulesFile {
        rules: Vec<Rule>,
    }

    let RulesFile { rules } = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
    validate_rules(&rules).map_err(|error| error.to_string())?;
    Ok(rules)
}

impl SavedSecret {
    pub fn spec(&self) -> Result<SecretSpec, SecretStoreError> {
        SecretSpec::from_keychain(&self.name, &self.origin, self.totp)
    }
}

fn build_file_error(path: &Path, cause: impl ToString) -> SettingsError {
    SettingsError::File { path: path.to_owned(), cause: cause.to_string().trim_end().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SiteMode;

    fn round_trip(text: &str) -> Result<Settings, SettingsError> {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("settings.toml");
        fs::write(&path, text).unwrap();
        let settings = Settings::read(&path)?;
        settings.write(&path).unwrap();
        assert_eq!(Settings::read(&path).unwrap(), settings);
        Ok(settings)
    }

    #[test]
    fn omitted_keys_keep_their_defaults() {
        let settings = round_trip("[budgets]\nmax_steps = 7\n[sites]\n\"Bücher.Example\" = \"off\"").unwrap();
        assert_eq!(settings.budgets, Budgets { max_steps: 7, ..Budgets::default() });
        assert_eq!(settings.sites["xn--bcher-kva.example"], SiteMode::Off);
    }

    #[test]
    fn saved_model_and_price_follow_their_decider() {
        let text = "decider = 'typesafe'\ndecider_model = 'jev'\nfallback_decider = 'openai'\nfallback_model = 'gpt'";
        let saved = round_trip(&format!("{text}\nfallback_price = {{ input = 1, output = 2.5 }}")).unwrap();
        let select_decider = |name: &str| {
            let mut settings = saved.clone();
            settings.select_decider(name.into());
            (settings.decider_model.unwrap_or_default(), settings.decider_price)
        };
        assert_eq!(select_decider("typesafe"), ("jev".into(), None));
        assert_eq!(select_decider("openai"), ("gpt".into(), Some(Price { input: 1.0, output: 2.5 })));
        assert_eq!(select_decider("gemini"), (String::new(), None));
    }

    #[test]
    fn rejects_unknown_key_by_name() {
        assert!(round_trip("decidr = 'x'").unwrap_err().to_string().contains("decidr"));
    }
}
