//! Commands for the settings file and the keychain. No command returns an API key or a secret's value.

use pilothouse_agent::{SavedSecret, Settings, build_models};
use pilothouse_core::Rule;
use pilothouse_decider::{BUILT_IN, TEXT_KEY_VARIABLE, key_variable};
use pilothouse_privacy::secret_store;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::{Result, run_blocking};

#[derive(Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum KeyOwner {
    Decider,
    Fallback,
    TextModel,
}

#[derive(Serialize, Type)]
pub struct KeyStatus {
    /// The environment variable that can supply the key instead of the keychain.
    variable: String,
    present: bool,
}

impl KeyOwner {
    fn get_variable(self) -> Result<Option<&'static str>> {
        Ok(match self {
            Self::Decider => key_variable(Settings::load()?.decider.as_deref().unwrap_or(BUILT_IN)),
            Self::Fallback => key_variable(Settings::load()?.fallback_decider.as_deref().unwrap_or(BUILT_IN)),
            Self::TextModel => Some(TEXT_KEY_VARIABLE),
        })
    }
}

/// Applies `edit` to the settings file, and returns the settings reloaded from it.
async fn update_settings(edit: impl FnOnce(&mut Settings) -> Result<()> + Send + 'static) -> Result<Settings> {
    run_blocking(|| {
        let mut settings = Settings::load()?;
        edit(&mut settings)?;
        settings.save()?;
        Ok(Settings::load()?)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn load_settings() -> Result<Settings> {
    Ok(Settings::load()?)
}

#[tauri::command]
#[specta::specta]
pub async fn save_settings(settings: Settings) -> Result<Settings> {
    update_settings(move |saved| {
        // Keep `secrets`: only `save_secret` and `remove_secret` change it, together with the keychain.
        // Keep `rules`: a run can have added one since the interface loaded `settings`.
        let Settings { secrets, rules, .. } = std::mem::take(saved);
        *saved = Settings { secrets, rules, ..settings };
        Ok(())
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn save_secret(secret: SavedSecret, value: String) -> Result<Settings> {
    update_settings(|settings| Ok(settings.add_secret(secret, value.into())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_secret(secret: SavedSecret) -> Result<Settings> {
    update_settings(move |settings| Ok(settings.remove_secret(&secret)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn add_rule(rule: Rule) -> Result<Settings> {
    update_settings(|settings| {
        if !settings.rules.contains(&rule) {
            settings.rules.push(rule);
        }
        Ok(())
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_rule(rule: Rule) -> Result<Settings> {
    update_settings(move |settings| {
        settings.rules.retain(|saved| *saved != rule);
        Ok(())
    })
    .await
}

/// Returns `None` if the decider needs no key.
#[tauri::command]
#[specta::specta]
pub async fn get_key_status(owner: KeyOwner) -> Result<Option<KeyStatus>> {
    let get_status = |variable: &str| KeyStatus {
        variable: variable.into(),
        present: secret_store::get_provider_key(variable).is_some(),
    };
    run_blocking(move || Ok(owner.get_variable()?.map(get_status))).await
}

/// Stores `key` in the keychain, or deletes the entry if `key` is `None`.
#[tauri::command]
#[specta::specta]
pub async fn set_key(owner: KeyOwner, key: Option<String>) -> Result<()> {
    run_blocking(move || {
        let variable = owner.get_variable()?.ok_or("This decider takes no key.")?;
        Ok(key.map_or_else(
            || secret_store::delete_entry(variable),
            |key| secret_store::store_entry(variable, &key.trim().into()),
        )?)
    })
    .await
}

/// Sends one synthetic question to the configured decider or its fallback, and returns the latency in milliseconds.
#[tauri::command]
#[specta::specta]
pub async fn test_connection(is_fallback: bool) -> Result<f64> {
    let models = run_blocking(move || {
        let mut options = Settings::load()?.decider_options();
        let fallback = options.fallback.take().filter(|_| is_fallback);
        Ok(build_models(fallback.as_deref().unwrap_or(&options))?)
    })
    .await?;
    Ok(models.test_connection().await?)
}
