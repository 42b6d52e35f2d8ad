//! `pilothouse secret`. A value is never a command-line argument, which the shell's history and `ps` would expose.

use std::io::{self, IsTerminal, Read};

use anyhow::Result;
use console::Term;
use pilothouse_agent::{SavedSecret, Settings};
use pilothouse_core::get_origin;
use pilothouse_decider::{TEXT_KEY_VARIABLE, key_variable};
use pilothouse_privacy::{
    SecretString,
    secret_store::{self, MAX_SECRET_BYTES},
};

use crate::{
    error::{ExitResult, usage_error},
    terminal::{print_stderr, print_stdout, sanitize_line},
};

#[derive(clap::Subcommand)]
pub enum SecretCommand {
    /// Save a secret, read from a hidden prompt or from stdin
    Set {
        name: String,
        /// The only origin on which it is typed
        #[arg(long)]
        origin: String,
        /// The value is an authenticator key; one-time codes are typed
        #[arg(long)]
        totp: bool,
    },
    /// List the saved secrets' names and origins
    List,
    /// Remove a saved secret
    Remove {
        name: String,
        /// [default: every origin it is saved for]
        #[arg(long)]
        origin: Option<String>,
    },
    /// Save a provider's key, read from a hidden prompt or from stdin
    Key {
        /// A decider's name, such as openai or typesafe, or text for the text model
        provider: String,
        /// Remove it instead
        #[arg(long)]
        remove: bool,
    },
}

pub fn execute(command: SecretCommand) -> ExitResult {
    let mut settings = Settings::load().map_err(usage_error)?;
    match command {
        SecretCommand::Set { name, origin, totp } => {
            let secret = SavedSecret { name, origin, totp };
            secret.spec().map_err(usage_error)?;
            settings.add_secret(secret, read_value()?)?;
            settings.save()?;
            print_stderr("Saved in the keychain.");
        }
        SecretCommand::List => {
            for SavedSecret { name, origin, totp } in &settings.secrets {
                print_stdout(format_args!(
                    "{}\t{}{}",
                    sanitize_line(name),
                    sanitize_line(origin),
                    if *totp { "\tone-time codes" } else { "" }
                ))?;
            }
        }
        SecretCommand::Remove { name, origin } => {
            let origin = origin.map(|origin| get_origin(&origin).unwrap_or(origin));
            let mut matches = settings.secrets.clone();
            matches.retain(|saved| saved.name == name && origin.as_ref().is_none_or(|origin| *origin == saved.origin));
            if matches.is_empty() {
                return Err(usage_error(format!("no secret named {name} is saved; see `pilothouse secret list`")));
            }
            matches.iter().try_for_each(|secret| settings.remove_secret(secret))?;
            settings.save()?;
        }
        SecretCommand::Key { provider, remove } => {
            let entry = if provider == "text" { Some(TEXT_KEY_VARIABLE) } else { key_variable(&provider) };
            let entry = entry.ok_or_else(|| usage_error(format!("{provider} is not a provider that takes a key")))?;
            if remove { secret_store::delete_entry(entry) } else { secret_store::store_entry(entry, &read_value()?) }?;
        }
    }
    Ok(0)
}

fn read_value() -> Result<SecretString> {
    secret_store::check_keychain()?;
    let input = if io::stdin().is_terminal() {
        Term::stderr().write_str("Value (not shown): ")?;
        Term::stderr().read_secure_line()?
    } else {
        io::read_to_string(io::stdin().take(MAX_SECRET_BYTES as u64 + 3))?
    };
    match input.trim_end_matches(['\r', '\n']) {
        value if (1..=MAX_SECRET_BYTES).contains(&value.len()) => Ok(value.into()),
        _ => Err(usage_error(format!("the value must be 1 to {MAX_SECRET_BYTES} bytes long"))),
    }
}
