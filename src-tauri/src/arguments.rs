//! The command-line arguments.

use std::{path::PathBuf, slice};

use clap::Parser;
use pilothouse_agent::{Settings, read_task};
use pilothouse_core::{Task, get_origin};
use pilothouse_privacy::secret_store::SecretSpec;

use crate::error::Result;

/// Opens the Pilothouse window.
#[derive(Parser)]
#[command(name = "pilothouse-desktop", version)]
pub struct Arguments {
    /// A task file, which is loaded and not started, or a run directory to show
    #[arg(value_name = "TASK|RUN")]
    pub path: Option<PathBuf>,
    /// A secret for this window's runs, typed only on that origin (default: that of TASK's start URL)
    // Parsed by `parse_secrets`, because clap would print an invalid value, which may be the secret itself.
    #[arg(long, value_name = "NAME=VARIABLE[@ORIGIN]")]
    secret: Vec<String>,
}

impl Arguments {
    /// Parses each `--secret` and sets its origin. With no origin, it would apply to every task that the user opens.
    pub fn parse_secrets(&self) -> Result<Vec<SecretSpec>> {
        let parse_secret = |argument: &String| {
            let mut spec: SecretSpec = argument.parse()?;
            if let (None, Some(path)) = (&spec.origin, &self.path) {
                spec.origin = read_task(path)?.collect_urls().first().and_then(|url| get_origin(url));
            }
            // Fails if the origin or the environment variable is missing.
            Settings::default().build_redactor(&Task::default(), slice::from_ref(&spec))?;
            Ok(spec)
        };
        self.secret.iter().map(parse_secret).collect()
    }
}
