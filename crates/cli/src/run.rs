//! `pilothouse run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pilothouse_agent::{InteractionMode, RunController, RunOptions, Schema, read_input, read_task};
use pilothouse_core::{Assertion, Event, Input, RunResult, Status, Task, is_same_name};
use pilothouse_journal::{FrameReader, RunModel};
use pilothouse_video::{Style, validate_output_path};
use tokio_util::sync::CancellationToken;

use crate::{
    error::{ExitResult, report_error, usage_error},
    flags::{AgentFlags, ResolvedConfig, read_list},
    grid::{Grid, GridFlags},
    progress,
    prompt::TerminalPrompt,
    run_directory,
    runner::execute_run,
    signals, suite,
    terminal::print_json,
};

const MAX_CLICK_NAME_COUNT: usize = 200;
const EXAMPLES: &str = "Examples:
  pilothouse run --url https://shop.example --goal 'what does the blue kettle cost?'
  pilothouse run checkout.yaml --secret password=SHOP_PASSWORD --record checkout.mp4
  pilothouse run checkout.yaml --inspect
  pilothouse run tasks/ --jobs 4 --repeat 10 --junit report.xml

Exit codes:
  0 complete or valid   1 error   2 bad flags or task   3 needs confirmation   4 needs login
  5 needs input   6 blocked   7 budget exceeded   10 unverified   130 aborted";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Task files, or directories of them
    #[arg(value_name = "TASK")]
    tasks: Vec<PathBuf>,
    /// The start URL; it replaces a task file's
    #[arg(long)]
    url: Option<String>,
    /// An instruction or a question, in words
    #[arg(long, conflicts_with = "tasks")]
    goal: Option<String>,
    /// A JSON or YAML list of exact field values: [{name, text}]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// A JSON or YAML list of assertions: [{textContains}]
    #[arg(long, value_name = "FILE")]
    assertions: Option<PathBuf>,
    /// Let a decider click only controls with these names
    #[arg(long, value_name = "NAME")]
    click_name: Vec<String>,
    /// A JSON Schema for the answer's data
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Let the decider repair an exact step whose target has drifted
    #[arg(long)]
    heal: bool,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    grid: GridFlags,
    #[command(flatten)]
    suite: suite::SuiteFlags,
}

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Print one JSON result on stdout
    #[arg(long)]
    pub json: bool,
    /// The run directory; an existing run is never overwritten [default: a new one in the data directory]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Keep frames and write a true-time MP4
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Show the run in the open window, and ask the user there
    #[arg(long)]
    pub inspect: bool,
    /// Validate only, with no browser and no run directory
    #[arg(long)]
    pub dry_run: bool,
}

/// The configuration and the task overrides that the flags apply to every task.
pub struct RunConfig {
    pub resolved: ResolvedConfig,
    pub grid: Option<Grid>,
    url: Option<String>,
    inputs: Vec<Input>,
    assertions: Vec<Assertion>,
    click_names: Vec<String>,
    schema: Option<Schema>,
    heal: bool,
}

impl RunConfig {
    fn from_args(args: &Args) -> Result<Self> {
        if args.click_name.len() > MAX_CLICK_NAME_COUNT || args.click_name.iter().any(|name| name.trim().is_empty()) {
            return Err(usage_error(format!(
                "--click-name requires a non-empty name, at most {MAX_CLICK_NAME_COUNT} times"
            )));
        }
        let schema = args.schema.as_ref().map(|file| read_input(file, Schema::parse));
        Ok(Self {
            resolved: args.agent.resolve()?,
            grid: args.grid.build_grid()?,
            url: args.url.clone(),
            inputs: read_list(args.inputs.as_ref())?,
            assertions: read_list(args.assertions.as_ref())?,
            click_names: args.click_name.clone(),
            schema: schema.transpose().map_err(usage_error)?,
            heal: args.heal,
        })
    }

    pub fn build_options(&self, mut task: Task) -> Result<RunOptions> {
        task.url = self.url.clone().or(task.url);
        let is_overridden = |input: &Input| self.inputs.iter().any(|other| is_same_name(&other.name, &input.name));
        task.inputs.retain(|input| !is_overridden(input));
        task.inputs.extend_from_slice(&self.inputs);
        task.assertions.extend_from_slice(&self.assertions);
        task.validate().map_err(usage_error)?;
        let (click_names, schema) = (self.click_names.clone(), self.schema.clone());
        Ok(RunOptions { click_names, schema, heal: self.heal, ..self.resolved.build_options(task)? })
    }
}

pub async fn execute(args: Args) -> ExitResult {
    let run_config = RunConfig::from_args(&args)?;
    let task = match args.tasks.as_slice() {
        [] if args.goal.is_none() && args.assertions.is_none() => {
            return Err(usage_error("name a task file, or give --url and --goal; `pilothouse demo` needs neither"));
        }
        [] if args.suite.requires_suite() => return Err(usage_error("a suite takes task files, not --goal")),
        [] => Task { goal: args.goal, ..Task::default() },
        [file] if !file.is_dir() && !args.suite.requires_suite() => read_task(file).map_err(usage_error)?,
        paths => return suite::execute(paths, run_config, &args.suite, &args.output).await,
    };
    run_single_task(run_config.build_options(task)?, run_config.grid.as_ref(), &args.output).await
}

/// Runs one task, with its progress and its prompts in the terminal.
pub async fn run_single_task(mut options: RunOptions, grid: Option<&Grid>, output: &OutputFlags) -> ExitResult {
    if let Some(video_path) = &output.record {
        // The video may be in the run directory, which does not exist yet.
        let is_in_new_run_directory = video_path
            .parent()
            .is_some_and(|directory| Some(directory) == output.out.as_deref() && !directory.exists());
        let probe_path = if is_in_new_run_directory {
            std::env::temp_dir().join(video_path.file_name().unwrap_or_default())
        } else {
            video_path.clone()
        };
        validate_output_path(&probe_path).map_err(usage_error)?;
        (options.keep_frames, options.record) = (true, true);
    }
    options.output_directory = output.out.clone();
    let stop_token = signals::cancel_on_interrupt()?;
    let result = if output.dry_run {
        options.validate().map_err(usage_error)?.dry_run()
    } else {
        let prompt = TerminalPrompt::new().filter(|_| !output.inspect);
        options.interaction_mode =
            if prompt.is_some() { InteractionMode::PromptOnly } else { InteractionMode::NonInteractive };
        let mut model = RunModel::default();
        let on_event = |event: &Event, controller: &RunController| {
            let change = model.apply(event);
            if let Some((severity, text)) = progress::describe_change(&model, &change) {
                progress::print_progress(event, severity, &text);
            }
            prompt.iter().for_each(|prompt| prompt.update_prompt(&model, controller));
        };
        execute_run(options, grid, output.inspect, &stop_token, on_event).await?
    };
    progress::print_summary(&result);
    let render_result =
        output.record.as_ref().map_or(Ok(()), |video_path| render_recording(&result, video_path, stop_token));
    if output.json { print_json(&result) } else { progress::print_answer(&result) }?;
    match (result.status.exit_code(), render_result) {
        (0, Err(error)) => Err(error),
        (code, render_result) => {
            render_result.map_err(report_error).ok();
            Ok(code)
        }
    }
}

fn render_recording(result: &RunResult, video_path: &Path, stop_token: CancellationToken) -> Result<()> {
    let Some(run) = result.run.as_deref().map(Path::new) else { return Ok(()) };
    // A run that failed before its first frame has already reported its error.
    if result.status != Status::Complete && FrameReader::open(run)?.records().is_empty() {
        return Ok(());
    }
    // If a signal stopped the run, the frames recorded until then are still rendered.
    let stop_token = if stop_token.is_cancelled() { CancellationToken::new() } else { stop_token };
    run_directory::render_video(run, &Style::default(), video_path, &stop_token)
}
