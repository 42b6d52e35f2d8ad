//! The flags that `run`, `observe` and `mcp` share. A flag overrides the settings file.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use pilothouse_agent::{RunOptions, Settings, parse_rules, read_input};
use pilothouse_browser::BrowserOptions;
use pilothouse_core::{Price, Task, parse_yaml};
use pilothouse_privacy::secret_store::SecretSpec;

use crate::error::usage_error;

const MAX_HOST_COUNT: usize = 1000;
const DAY_MS: i64 = 86_400_000;

#[derive(Args, Clone)]
#[command(next_help_heading = "Browser")]
pub struct BrowserFlags {
    /// The Chromium, Chrome or Edge to launch
    #[arg(long, value_name = "FILE")]
    browser: Option<PathBuf>,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Keep cookies and sign-ins in this directory between runs
    #[arg(long, value_name = "DIR", conflicts_with_all = ["cdp_url", "attach"])]
    profile: Option<PathBuf>,
    /// Use a running, remote or cloud browser
    #[arg(long, value_name = "URL")]
    cdp_url: Option<String>,
    /// Drive a tab that is already open, in a browser or an Electron app
    #[arg(long)]
    attach: bool,
    /// With --attach, the first tab whose title or URL contains this
    #[arg(long, value_name = "TEXT", requires = "attach")]
    target_match: Option<String>,
    /// Leave the final page open
    #[arg(long)]
    keep_open: bool,
}

impl BrowserFlags {
    pub fn build_options(&self, settings: &Settings) -> BrowserOptions {
        BrowserOptions {
            executable: self.browser.clone().or_else(|| settings.browser.clone()),
            headed: self.headed || settings.headed,
            profile: self.profile.clone(),
            cdp_url: self.cdp_url.clone(),
            attach: self.attach,
            target_match: self.target_match.clone(),
            keep_open: self.keep_open,
            ..BrowserOptions::default()
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Scope and secrets")]
pub struct ScopeFlags {
    /// Also allow this host and its subdomains; * is anywhere
    #[arg(long, value_name = "HOST")]
    allow_domain: Vec<String>,
    /// A JSON or YAML list of hosts to allow
    #[arg(long, value_name = "FILE")]
    allowlist: Option<PathBuf>,
    /// Allow exactly these origins, for frames too
    #[arg(long, value_name = "ORIGIN", conflicts_with_all = ["allow_domain", "allowlist"])]
    pub allow_origin: Vec<String>,
    /// A secret, typed only on its origin; VARIABLE can also be keychain:ENTRY or bitwarden:ITEM, after totp: for codes
    // Parsed by `parse_secrets`, because clap would print an invalid value, which may be the secret itself.
    #[arg(long, value_name = "NAME=VARIABLE[@ORIGIN]")]
    secret: Vec<String>,
}

impl ScopeFlags {
    pub fn read_domains(&self) -> Result<Vec<String>> {
        let mut domains: Vec<String> = read_list(self.allowlist.as_ref())?;
        domains.extend_from_slice(&self.allow_domain);
        let host_count = domains.len() + self.allow_origin.len();
        if host_count > MAX_HOST_COUNT {
            return Err(usage_error(format!(
                "at most {MAX_HOST_COUNT} hosts or origins can be allowed, got {host_count}"
            )));
        }
        Ok(domains)
    }

    pub fn parse_secrets(&self) -> Result<Vec<SecretSpec>> {
        self.secret.iter().map(|spec| spec.parse().map_err(|error| usage_error(format!("--secret: {error}")))).collect()
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Decider")]
pub struct DeciderFlags {
    /// built-in (default); a chat model: openai, anthropic, gemini, ollama or chat:URL; or a System One service:
    /// typesafe, openrouter, vercel, beatapi or a URL. Any but built-in is sent page text
    #[arg(long, value_name = "NAME")]
    decider: Option<String>,
    /// The decider's model
    #[arg(long, value_name = "MODEL")]
    decider_model: Option<String>,
    /// Its dollars per million tokens, for --max-dollars, if the provider reports no cost
    #[arg(long, value_name = "INPUT,OUTPUT")]
    decider_price: Option<Price>,
    /// Asked, and sent page text, only when the decider is unsure, stuck or cannot prove the outcome; none turns off
    /// a saved one
    #[arg(long, value_name = "NAME")]
    fallback_decider: Option<String>,
    /// The fallback decider's model
    #[arg(long, value_name = "MODEL")]
    fallback_model: Option<String>,
    /// Its dollars per million tokens
    #[arg(long, value_name = "INPUT,OUTPUT")]
    fallback_price: Option<Price>,
    /// The most options in one question
    #[arg(long, value_name = "N")]
    option_cap: Option<u32>,
    /// A chat model that writes field text and answers, if the decider cannot; it is sent page text
    #[arg(long, value_name = "MODEL")]
    text_model: Option<String>,
    /// The text model's OpenAI-compatible endpoint
    #[arg(long, value_name = "URL")]
    text_url: Option<String>,
    /// The text model's dollars per million tokens
    #[arg(long, value_name = "INPUT,OUTPUT")]
    text_price: Option<Price>,
}

impl DeciderFlags {
    pub fn apply_to(self, mut settings: Settings) -> Result<Settings> {
        if let Some(name) = self.decider {
            settings.select_decider(name);
        }
        if let Some(name) = self.fallback_decider {
            settings.select_fallback((name != "none").then_some(name));
        }
        if settings.fallback_decider.is_none() && (self.fallback_model.is_some() || self.fallback_price.is_some()) {
            return Err(usage_error("--fallback-model and --fallback-price require --fallback-decider"));
        }
        // A saved price applies only to the saved model.
        let get_price = |price: Option<Price>, model: &Option<String>, saved_price: Option<Price>, saved_model| {
            price.or(saved_price.filter(|_| model.is_none() || model == saved_model))
        };
        Ok(Settings {
            decider_price: get_price(
                self.decider_price,
                &self.decider_model,
                settings.decider_price,
                &settings.decider_model,
            ),
            fallback_price: get_price(
                self.fallback_price,
                &self.fallback_model,
                settings.fallback_price,
                &settings.fallback_model,
            ),
            text_price: get_price(self.text_price, &self.text_model, settings.text_price, &settings.text_model),
            decider_model: self.decider_model.or(settings.decider_model),
            fallback_model: self.fallback_model.or(settings.fallback_model),
            option_cap: self.option_cap.or(settings.option_cap),
            text_model: self.text_model.or(settings.text_model),
            text_url: self.text_url.or(settings.text_url),
            ..settings
        })
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Budgets")]
struct BudgetFlags {
    /// Actions that a decider may choose [default: 50]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    max_steps: Option<u32>,
    /// Requests to a decider or text model [default: 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=1_000_000))]
    max_model_calls: Option<u32>,
    /// Money spent on models [default: 1]
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    max_dollars: Option<f64>,
    /// The whole run, apart from waits for a user [default: 120000]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..=DAY_MS))]
    timeout_ms: Option<u32>,
    /// How long a step or an assertion waits for its target [default: 5000]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..=DAY_MS))]
    step_timeout_ms: Option<u32>,
    /// How long a question waits for a user; silence is no
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..=DAY_MS))]
    ask_timeout_ms: Option<u32>,
}

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|dollars| (0.0..=10_000.0).contains(dollars))
        .ok_or("expected a number from 0 to 10000, such as 0.25")
}

/// The operator's options for the agent. Neither a task nor an MCP client can change them.
#[derive(Args, Clone)]
pub struct AgentFlags {
    /// Let sensitive actions (pay, order, delete, send, publish) run without asking
    #[arg(long)]
    authorize: bool,
    /// Block every write, except signing in and recognised queries; --authorize does not lift it
    #[arg(long)]
    read_only: bool,
    /// Gate rules in TOML, added to those of the settings
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Where downloads go [default: in the run directory]
    #[arg(long, value_name = "DIR")]
    pub downloads: Option<PathBuf>,
    /// Keep the frames, so that a video can be rendered later
    #[arg(long)]
    frames: bool,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    decider: DeciderFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
    #[command(flatten)]
    browser: BrowserFlags,
}

/// The settings with the flags applied, and the contents of the files that the flags name.
#[derive(Clone)]
pub struct ResolvedConfig {
    settings: Settings,
    secrets: Vec<SecretSpec>,
    domains: Vec<String>,
    pub browser: BrowserOptions,
    flags: AgentFlags,
}

impl AgentFlags {
    pub fn resolve(&self) -> Result<ResolvedConfig> {
        let mut settings = Settings::load().map_err(usage_error)?;
        if let Some(file) = &self.rules {
            settings.rules.extend(read_input(file, parse_rules).map_err(usage_error)?);
        }
        let (limits, budgets) = (&self.budgets, &mut settings.budgets);
        budgets.max_steps = limits.max_steps.unwrap_or(budgets.max_steps);
        budgets.max_model_calls = limits.max_model_calls.unwrap_or(budgets.max_model_calls);
        budgets.max_dollars = limits.max_dollars.unwrap_or(budgets.max_dollars);
        budgets.timeout_ms = limits.timeout_ms.unwrap_or(budgets.timeout_ms);
        budgets.step_timeout_ms = limits.step_timeout_ms.unwrap_or(budgets.step_timeout_ms);
        budgets.ask_timeout_ms = limits.ask_timeout_ms.unwrap_or(budgets.ask_timeout_ms);
        let settings = self.decider.clone().apply_to(settings)?;
        let (secrets, domains, browser) =
            (self.scope.parse_secrets()?, self.scope.read_domains()?, self.browser.build_options(&settings));
        Ok(ResolvedConfig { settings, secrets, domains, browser, flags: self.clone() })
    }
}

impl ResolvedConfig {
    /// Whether neither a flag nor an attached tab defines the scope.
    pub fn has_no_scope(&self) -> bool {
        self.domains.is_empty() && self.flags.scope.allow_origin.is_empty() && !self.browser.attach
    }

    pub fn build_options(&self, task: Task) -> Result<RunOptions> {
        Ok(RunOptions {
            browser: self.browser.clone(),
            allow_domains: self.domains.clone(),
            allow_origins: self.flags.scope.allow_origin.clone(),
            authorize: self.flags.authorize,
            read_only: self.flags.read_only,
            downloads_directory: self.flags.downloads.clone(),
            keep_frames: self.flags.frames,
            ..self.settings.run_options(task, &self.secrets).map_err(usage_error)?
        })
    }
}

pub fn read_list<T: serde::de::DeserializeOwned>(file: Option<&PathBuf>) -> Result<Vec<T>> {
    file.map_or(Ok(Vec::new()), |file| read_input(file, parse_yaml).map_err(usage_error))
}
