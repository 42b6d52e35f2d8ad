//! Builds the clients from `DeciderOptions` and environment variables. Tasks and pages cannot affect them.

use std::sync::Arc;

use pilothouse_core::Price;
use secrecy::SecretString;
use url::Url;

use super::TextModel;
use super::chat::{Anthropic, ChatApi, ChatClient, ChatDecider, Gemini, ModelChoice, Ollama, OpenAi};
use super::endpoint::{Endpoint, is_loopback};
use super::request_error::SettingNames;
use super::system_one::SystemOne;
use crate::size_limit::MIN_OPTION_COUNT;
use crate::{Decider, DeciderOptions, SetupError};

pub const BUILT_IN: &str = "built-in";
pub const DECIDERS: [&str; 9] =
    [BUILT_IN, "openai", "anthropic", "gemini", OLLAMA, "typesafe", "openrouter", "vercel", "beatapi"];
/// It precedes the base URL of an OpenAI-compatible server in a decider's name.
pub const CHAT_PREFIX: &str = "chat:";
pub const TEXT_KEY_VARIABLE: &str = "TEXT_MODEL_API_KEY";
const OLLAMA: &str = "ollama";
const URL_KEY_VARIABLE: &str = "SYSTEM_ONE_API_KEY";
const CHAT_KEY_VARIABLE: &str = "CHAT_MODEL_API_KEY";
const OPENROUTER_KEY_VARIABLE: &str = "OPENROUTER_API_KEY";
const OPENROUTER_BASE_URL: &str = "https://openrouter.ai/api/v1";
const SYSTEM_ONE_PATH: &str = "v1/systemone";
const CHAT_COMPLETIONS_PATH: &str = "chat/completions";
const LATEST_MODEL: &str = "jev-latest";
const DEFAULT_MAX_OPTION_COUNT: usize = 240;
const OLLAMA_PORT: u16 = 11434;
const OLLAMA_DECISION_MODEL: &str = "nimble";

/// Returns the value of an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A hosted service that has a name, a default model and a required key.
struct Provider {
    name: &'static str,
    /// `None` for System One.
    chat_api: Option<&'static dyn ChatApi>,
    base_url: &'static str,
    base_url_variable: Option<&'static str>,
    /// `{model}` stands for the model's name.
    path: &'static str,
    model: &'static str,
    key_variable: &'static str,
    price: Option<Price>,
}

const TYPESAFE: Provider = Provider {
    name: "typesafe",
    chat_api: None,
    base_url: "https://api.typesafe.ai",
    base_url_variable: Some("TYPESAFE_BASE_URL"),
    path: SYSTEM_ONE_PATH,
    model: LATEST_MODEL,
    key_variable: "TYPESAFE_API_KEY",
    price: Some(Price { input: 0.042, output: 0.0 }),
};
const GATEWAY: Provider = Provider { base_url_variable: None, price: None, ..TYPESAFE };

static PROVIDERS: [Provider; 7] = [
    Provider {
        name: "openai",
        chat_api: Some(&OpenAi::Official),
        base_url: "https://api.openai.com/v1",
        base_url_variable: Some("OPENAI_BASE_URL"),
        path: CHAT_COMPLETIONS_PATH,
        // The larger models cannot turn reasoning off, so they return no log probabilities.
        model: "gpt-6.1-terra",
        key_variable: "OPENAI_API_KEY",
        price: None,
    },
    Provider {
        name: "anthropic",
        chat_api: Some(&Anthropic),
        base_url: "https://api.anthropic.com",
        base_url_variable: Some("ANTHROPIC_BASE_URL"),
        path: "v1/messages",
        model: "claude-sonnet-5-6",
        key_variable: "ANTHROPIC_API_KEY",
        price: None,
    },
    Provider {
        name: "gemini",
        chat_api: Some(&Gemini),
        base_url: "https://generativelanguage.googleapis.com",
        base_url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
        path: "v1/models/{model}:generateContent",
        model: "gemini-flash-latest",
        key_variable: "GEMINI_API_KEY",
        price: None,
    },
    TYPESAFE,
    Provider {
        name: "openrouter",
        base_url: "https://openrouter.ai/api",
        key_variable: OPENROUTER_KEY_VARIABLE,
        ..GATEWAY
    },
    Provider {
        name: "vercel",
        base_url: "https://ai-gateway.vercel.sh/typesafe",
        model: "typesafe-ai/jev",
        key_variable: "AI_GATEWAY_API_KEY",
        ..GATEWAY
    },
    Provider {
        name: "beatapi",
        base_url: "https://api.beatapi.io",
        model: "jev-1.14",
        key_variable: "BEATAPI_API_KEY",
        ..GATEWAY
    },
];

/// What a decider's name and model resolve to.
struct Service {
    chat_api: Option<&'static dyn ChatApi>,
    url: Url,
    model: ModelChoice,
    price: Option<Price>,
    /// The model may be small, so its reply schema lists every option.
    is_local: bool,
}

fn find_provider(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name == name)
}

/// The environment variable for the API key of the decider `name`.
pub fn key_variable(name: &str) -> Option<&'static str> {
    match name.strip_prefix(CHAT_PREFIX) {
        Some(base_url) if is_openrouter(base_url) => Some(OPENROUTER_KEY_VARIABLE),
        Some(_) => Some(CHAT_KEY_VARIABLE),
        None if name == OLLAMA => Some("OLLAMA_API_KEY"),
        None if name.contains("://") => Some(URL_KEY_VARIABLE),
        None => find_provider(name).map(|provider| provider.key_variable),
    }
}

pub fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Builds the client for `options.name`. Rejects an invalid name or URL, or a missing key. It sends no request.
pub fn build_hosted_decider(options: &DeciderOptions) -> Result<Arc<dyn Decider>, SetupError> {
    build_decider_with_environment(options, &read_variable)
}

pub fn build_decider_with_environment(
    options: &DeciderOptions,
    environment: Environment,
) -> Result<Arc<dyn Decider>, SetupError> {
    let name = options.name.as_str();
    let key_variable = key_variable(name).ok_or_else(|| {
        let names = DECIDERS.join(", ");
        SetupError(format!("Unknown decider \"{name}\". Use {names}, {CHAT_PREFIX}URL, or a System One URL."))
    })?;
    let key = options.key.clone().or_else(|| environment(key_variable).map(SecretString::from));
    if key.is_none() && find_provider(name).is_some() {
        return Err(SetupError(format!("The {name} decider requires an API key. Set {key_variable}.")));
    }
    let Service { chat_api, url, model, price, is_local } = resolve_service(options, environment)?;
    let default_option_count = match (chat_api, url.port(), &model) {
        (None, Some(OLLAMA_PORT), ModelChoice::Named(model)) if model.starts_with("tev1") => 24,
        (None, Some(OLLAMA_PORT), _) => 26,
        _ => DEFAULT_MAX_OPTION_COUNT,
    };
    let max_option_count = options.option_cap.unwrap_or(default_option_count);
    if !(MIN_OPTION_COUNT..=255).contains(&max_option_count) {
        return Err(SetupError(format!("--option-cap must be from 16 to 255, not {max_option_count}.")));
    }
    let model_flag = if options.is_fallback { "--fallback-model" } else { "--decider-model" };
    let endpoint = Endpoint::new(url, key, options.price.or(price), SettingNames { key_variable, model_flag })?;
    // The name is written to the journal, and the query of a URL may contain a key.
    let name = name.split('?').next().unwrap_or_default().to_owned();
    Ok(match (chat_api, model) {
        (None, ModelChoice::Named(model)) => Arc::new(SystemOne { name, endpoint, model, max_option_count }),
        (None, ModelChoice::Listed(_)) => unreachable!("a System One service always has a default model"),
        (Some(api), model) => Arc::new(ChatDecider {
            has_logprobs: (name == OLLAMA).into(),
            name,
            client: Arc::new(ChatClient::new(api, endpoint, model)),
            max_option_count,
            enumerates_options: is_local,
        }),
    })
}

fn resolve_service(options: &DeciderOptions, environment: Environment) -> Result<Service, SetupError> {
    let (name, model) = (options.name.as_str(), options.model.as_deref());
    let name_or_list_model = |base_url: &str, path| match model {
        Some(model) => Ok(ModelChoice::Named(model.into())),
        None => join_url(base_url, path).map(ModelChoice::Listed),
    };
    if let Some(provider) = find_provider(name) {
        let model = model.unwrap_or(provider.model);
        let base_url = provider.base_url_variable.and_then(environment).unwrap_or(provider.base_url.into());
        let url = join_url(&base_url, &provider.path.replace("{model}", model.trim_start_matches("models/")))?;
        let Provider { chat_api, price, .. } = *provider;
        Ok(Service { chat_api, url, model: ModelChoice::Named(model.into()), price, is_local: false })
    } else if name == OLLAMA {
        let base_url = parse_ollama_host(environment("OLLAMA_HOST").as_deref().unwrap_or("127.0.0.1"))?;
        let is_free = is_loopback(&base_url) && !model.is_some_and(|model| model.ends_with("cloud"));
        Ok(Service {
            chat_api: Some(&Ollama),
            url: join_url(base_url.as_str(), "api/chat")?,
            model: name_or_list_model(base_url.as_str(), "api/tags")?,
            price: is_free.then(Price::default),
            is_local: true,
        })
    } else if let Some(base_url) = name.strip_prefix(CHAT_PREFIX) {
        let (url, model) = (join_url(base_url, CHAT_COMPLETIONS_PATH)?, name_or_list_model(base_url, "models")?);
        Ok(Service { chat_api: Some(&OpenAi::Compatible), is_local: is_loopback(&url), url, model, price: None })
    } else {
        let url = if parse_url(name)?.path() == "/" { join_url(name, SYSTEM_ONE_PATH)? } else { parse_url(name)? };
        let default_model = if url.port() == Some(OLLAMA_PORT) { OLLAMA_DECISION_MODEL } else { LATEST_MODEL };
        let model = ModelChoice::Named(model.unwrap_or(default_model).into());
        Ok(Service { chat_api: None, is_local: is_loopback(&url), url, model, price: None })
    }
}

/// Reads `OLLAMA_HOST` as Ollama's clients do: the scheme and the port are optional, and it may be a bind address.
fn parse_ollama_host(host: &str) -> Result<Url, SetupError> {
    let host = host.trim().replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]");
    if host.contains("://") {
        return parse_url(&host);
    }
    let has_port =
        host.rsplit_once(':').is_some_and(|(_, port)| port.starts_with(char::is_numeric) && !port.contains(']'));
    let mut url = parse_url(&format!("http://{}{host}", if host.starts_with(':') { "127.0.0.1" } else { "" }))?;
    if !has_port {
        url.set_port(Some(OLLAMA_PORT)).ok();
    }
    Ok(url)
}

pub fn build_text_model(options: &DeciderOptions, environment: Environment) -> Result<Option<TextModel>, SetupError> {
    let Some(model) = &options.text_model else {
        return match options.text_url {
            Some(_) => Err(SetupError("--text-url requires --text-model.".into())),
            None => Ok(None),
        };
    };
    let base_url =
        options.text_url.clone().or_else(|| environment("TEXT_MODEL_BASE_URL")).unwrap_or(OPENROUTER_BASE_URL.into());
    let is_openrouter = is_openrouter(&base_url);
    let read_key =
        || environment(TEXT_KEY_VARIABLE).or_else(|| environment(OPENROUTER_KEY_VARIABLE).filter(|_| is_openrouter));
    let key = options.text_key.clone().or_else(|| read_key().map(SecretString::from));
    let key = key.or_else(|| options.key.clone().filter(|_| is_openrouter && options.name == "openrouter"));
    if is_openrouter && key.is_none() {
        return Err(SetupError(format!(
            "The text model requires an API key. Set {TEXT_KEY_VARIABLE} or {OPENROUTER_KEY_VARIABLE}, \
             or select another server with --text-url."
        )));
    }
    let setting_names = SettingNames { key_variable: TEXT_KEY_VARIABLE, model_flag: "--text-model" };
    let endpoint = Endpoint::new(join_url(&base_url, CHAT_COMPLETIONS_PATH)?, key, options.text_price, setting_names)?;
    let client = ChatClient::new(&OpenAi::Compatible, endpoint, ModelChoice::Named(model.clone()));
    Ok(Some(TextModel::new(Arc::new(client))))
}

fn is_openrouter(base_url: &str) -> bool {
    base_url.trim_end_matches('/') == OPENROUTER_BASE_URL
}

fn join_url(base_url: &str, path: &str) -> Result<Url, SetupError> {
    let mut url = parse_url(base_url)?;
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    Ok(url)
}

fn parse_url(text: &str) -> Result<Url, SetupError> {
    Url::parse(text).map_err(|error| SetupError(format!("Invalid model URL: {error}.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_setup_result(name: &str, variables: &[(&str, &str)], expected: &str) {
        let environment =
            |requested: &str| variables.iter().find(|(name, _)| *name == requested).map(|(_, value)| (*value).into());
        let options = DeciderOptions { name: name.into(), ..Default::default() };
        let actual = match build_decider_with_environment(&options, &environment) {
            Ok(decider) => {
                let Service { url, model, .. } = resolve_service(&options, &environment).unwrap();
                let model = match model {
                    ModelChoice::Named(model) => model,
                    ModelChoice::Listed(url) => url.into(),
                };
                format!("{url} {model} {}", decider.as_question_answerer().unwrap().max_option_count())
            }
            Err(error) => error.to_string(),
        };
        assert!(actual.contains(expected), "{actual}");
    }

    #[test]
    fn resolves_provider_names_and_urls() {
        for (name, expected) in [
            ("typesafe", "https://api.typesafe.ai/v1/systemone jev-latest 240"),
            ("openrouter", "https://openrouter.ai/api/v1/systemone"),
            ("vercel", "vercel.sh/typesafe/v1/systemone typesafe-ai/jev"),
            ("beatapi", "https://api.beatapi.io/v1/systemone jev-1.14"),
            ("openai", "https://api.openai.com/v1/chat/completions gpt-"),
            ("anthropic", "https://api.anthropic.com/v1/messages claude-"),
            ("gemini", "googleapis.com/v1/models/gemini-flash-latest:generateContent"),
            ("ollama", "http://127.0.0.1:11434/api/chat http://127.0.0.1:11434/api/tags"),
            ("chat:http://localhost:9/v1/", "http://localhost:9/v1/chat/completions http://localhost:9/v1/models"),
            ("http://127.0.0.1:11434", "http://127.0.0.1:11434/v1/systemone nimble 26"),
            ("https://gateway.example/?team=7", "https://gateway.example/v1/systemone?team=7 "),
            ("https://gateway.example/decide", "https://gateway.example/decide "),
        ] {
            assert_setup_result(name, &[(key_variable(name).unwrap(), "k")], expected);
        }
        let variables = [("TYPESAFE_API_KEY", "k"), ("TYPESAFE_BASE_URL", "http://localhost:9/")];
        assert_setup_result("typesafe", &variables, "http://localhost:9/v1/systemone");
    }

    #[test]
    fn parses_ollama_host() {
        for (host, expected) in [
            ("0.0.0.0", "http://127.0.0.1:11434/api/chat"),
            (":8000", "http://127.0.0.1:8000/api/chat"),
            ("localhost:8000", "http://localhost:8000/api/chat"),
            ("[::1]", "http://[::1]:11434/api/chat"),
            ("https://gpu.example/ollama", "https://gpu.example/ollama/api/chat"),
            ("gpu.example", "requires HTTPS"),
        ] {
            assert_setup_result("ollama", &[("OLLAMA_HOST", host)], expected);
        }
    }

    #[test]
    fn setup_errors_state_the_fix() {
        assert_setup_result("jev", &[], "Use built-in, openai");
        assert_setup_result("openrouter", &[("TYPESAFE_API_KEY", "k")], "Set OPENROUTER_API_KEY");
        assert_setup_result("anthropic", &[("OPENAI_API_KEY", "k")], "Set ANTHROPIC_API_KEY");
        assert_setup_result("http://models.example/v1/systemone", &[], "HTTPS");
        assert_setup_result("chat:http://localhost.example", &[], "HTTPS");
        assert_setup_result("chat:", &[], "Invalid model URL");
        assert_setup_result("https://ada:pw@models.example", &[], "SYSTEM_ONE_API_KEY");
        assert_setup_result("typesafe", &[("TYPESAFE_API_KEY", "a\nb")], "TYPESAFE_API_KEY contains");
    }

    #[test]
    fn sends_openrouter_key_only_to_openrouter() {
        let environment = |name: &str| (name == OPENROUTER_KEY_VARIABLE).then(|| "k".to_owned());
        let has_key = |url: Option<&str>| {
            let options =
                DeciderOptions { text_model: Some("m".into()), text_url: url.map(Into::into), ..Default::default() };
            build_text_model(&options, &environment).unwrap().unwrap().client.endpoint.key.is_some()
        };
        assert!(has_key(None));
        assert!(!has_key(Some("https://other.example/v1")));
        assert_eq!(key_variable("chat:https://openrouter.ai/api/v1"), Some(OPENROUTER_KEY_VARIABLE));
        assert_eq!(key_variable("chat:https://openrouter.ai.example/api/v1"), Some(CHAT_KEY_VARIABLE));
    }
}
