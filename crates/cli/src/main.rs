//! The `pilothouse` command.

mod approvals;
mod demo;
mod doctor;
mod error;
mod flags;
mod grid;
mod mcp;
mod observe;
mod progress;
mod prompt;
mod prompt_text;
mod run;
mod run_directory;
mod runner;
mod schema;
mod secret;
mod signals;
mod suite;
mod terminal;

use std::{io, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::{error::ExitResult, terminal::print_stdout};

/// An MCP call overflows the default 2 MiB stack in an unoptimized build. Unused stack pages cost no memory.
const THREAD_STACK_BYTES: usize = 16 << 20;

const EXAMPLES: &str = "Examples:
  pilothouse demo
  pilothouse run --url https://shop.example --goal 'add the blue kettle to the cart'
  pilothouse run checkout.yaml --secret password=SHOP_PASSWORD --record checkout.mp4
  pilothouse observe https://shop.example";

/// A browser agent that picks among a page's controls, and shows its work.
#[derive(Parser)]
#[command(name = "pilothouse", version, after_help = EXAMPLES)]
enum Cli {
    /// Run task files, directories of them, or the task given by --url and --goal
    Run(Box<run::Args>),
    /// Print a page as a model would be shown it
    Observe(Box<observe::Args>),
    /// Serve the browser to a coding agent over MCP, on stdio
    Mcp(Box<mcp::Args>),
    /// Run a sample task on the built-in demo shop
    Demo(Box<demo::Args>),
    /// Serve the demo shop until interrupted
    Shop(demo::ShopArgs),
    #[command(flatten)]
    RunDirectory(run_directory::RunDirectoryCommand),
    /// List what was approved, denied or allowed in all runs
    Approvals(approvals::Args),
    /// Keep secrets and provider keys in the OS keychain
    #[command(subcommand)]
    Secret(secret::SecretCommand),
    /// Check the installation
    Doctor(doctor::Args),
    #[command(flatten)]
    Editor(EditorCommand),
}

#[derive(Subcommand)]
enum EditorCommand {
    /// Print the JSON Schema of task files, for editors
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Ok(filter) = EnvFilter::try_from_env("PILOTHOUSE_LOG") {
        tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(io::stderr)
            .with_ansi(console::colors_enabled_stderr())
            .init();
    }
    ExitCode::from(run_subcommand(cli).unwrap_or_else(error::report_error))
}

fn run_subcommand(cli: Cli) -> ExitResult {
    // Most CPU time is spent in the browser, so more threads would only cost memory.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(THREAD_STACK_BYTES)
        .enable_all()
        .build()?;
    let result = runtime.block_on(async {
        match cli {
            Cli::Run(args) => run::execute(*args).await,
            Cli::Observe(args) => observe::execute(*args).await,
            Cli::Mcp(args) => mcp::execute(*args).await,
            Cli::Demo(args) => demo::execute(*args).await,
            Cli::Shop(args) => demo::serve_shop(args).await,
            Cli::RunDirectory(command) => run_directory::execute(command).await,
            Cli::Approvals(args) => approvals::execute(&args),
            Cli::Secret(command) => secret::execute(command),
            Cli::Doctor(args) => doctor::execute(args).await,
            Cli::Editor(EditorCommand::Schema) => {
                print_stdout(format_args!("{:#}", schema::build_task_schema())).map(|()| 0)
            }
            Cli::Editor(EditorCommand::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "pilothouse", &mut script);
                print_stdout(String::from_utf8_lossy(&script)).map(|()| 0)
            }
        }
    });
    // Dropping the runtime would wait for a thread that is blocked on stdin.
    runtime.shutdown_background();
    result
}
