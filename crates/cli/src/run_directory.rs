//! The subcommands that operate on a run directory and need no browser.

use std::{
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use pilothouse_core::Mask;
use pilothouse_journal::{self as journal, ExportFormat, RunDirectory};
use pilothouse_video::{self as video, Style};
use tokio_util::sync::CancellationToken;

use crate::{
    error::{ExitResult, Interrupted, usage_error},
    signals,
    terminal::{format_elapsed, print_json, print_stderr, print_stdout, sanitize_line, sanitize_lines},
};

#[derive(clap::Subcommand)]
pub enum RunDirectoryCommand {
    /// Turn a run into a task of exact steps, a Playwright test or a report
    Export {
        run: PathBuf,
        /// task, playwright or html
        #[arg(long, default_value = "task")]
        format: ExportFormat,
        /// [default: stdout]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Make an MP4 or a GIF from a run
    Render {
        run: PathBuf,
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
        /// true-time, demo, or a style file
        #[arg(long, value_name = "NAME|FILE", default_value = "true-time")]
        style: String,
    },
    /// Check that a run's log is whole and unedited
    Verify { run: PathBuf },
    /// Show where two runs part; exits with 1 if they do
    Diff {
        first: PathBuf,
        second: PathBuf,
        /// Print the comparison as JSON
        #[arg(long)]
        json: bool,
    },
    /// Mask words or places in a run for good
    #[command(group = clap::ArgGroup::new("masks").required(true).multiple(true))]
    Redact {
        run: PathBuf,
        /// Text to remove from the log and cover in the frames
        #[arg(long, group = "masks")]
        word: Vec<String>,
        /// Elements to cover in the frames
        #[arg(long, group = "masks")]
        selector: Vec<String>,
        /// A place to cover in every frame
        #[arg(long, group = "masks", value_name = "X,Y,WIDTH,HEIGHT", value_parser = parse_rect)]
        rect: Vec<[i32; 4]>,
    },
}

fn parse_rect(text: &str) -> Result<[i32; 4], &'static str> {
    let numbers: Option<Vec<i32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("expected four integers, such as 0,0,300,40")
}

pub async fn execute(command: RunDirectoryCommand) -> ExitResult {
    match command {
        RunDirectoryCommand::Export { run, format, output } => {
            let text = journal::export_run(&open_run_directory(&run)?, format)?;
            match output {
                Some(file) => fs::write(&file, text).map_err(|error| anyhow!("{}: {error}", file.display()))?,
                None if io::stdout().is_terminal() => print_stdout(sanitize_lines(&text))?,
                // Not sanitized: a name must keep its bidirectional marks, or the replay would not match it.
                None => print_stdout(text.trim_end_matches('\n'))?,
            }
        }
        RunDirectoryCommand::Render { run, output, style } => {
            video::validate_output_path(&output).map_err(usage_error)?;
            render_video(&run, &Style::load(&style).map_err(usage_error)?, &output, &signals::cancel_on_interrupt()?)?;
        }
        RunDirectoryCommand::Verify { run } => {
            let result = journal::verify_run(&run).map_err(usage_error)?;
            print_stdout(sanitize_lines(&result.to_string()))?;
            return Ok(u8::from(!result.is_intact()));
        }
        RunDirectoryCommand::Diff { first, second, json } => {
            let (first, second) = (open_run_directory(&first)?, open_run_directory(&second)?);
            let diff = journal::diff_runs(&first, &second)?;
            if json { print_json(&diff) } else { print_stdout(sanitize_lines(&diff.to_string())) }?;
            return Ok(u8::from(!diff.is_identical()));
        }
        RunDirectoryCommand::Redact { run, word, selector, rect } => {
            let words = word.into_iter().map(|word| Mask { word: Some(word), ..Mask::default() });
            let selectors = selector.into_iter().map(|selector| Mask { selector: Some(selector), ..Mask::default() });
            let rects = rect.into_iter().map(|rect| Mask { rect: Some(rect), ..Mask::default() });
            let masks: Vec<Mask> = words.chain(selectors).chain(rects).collect();
            masks.iter().try_for_each(Mask::validate).map_err(usage_error)?;
            let summary = journal::redact_run(&run, &masks)?;
            print_stdout(sanitize_lines(&summary.to_string()))?;
            return Ok(u8::from(summary.unproven_frame_count > 0));
        }
    }
    Ok(0)
}

fn open_run_directory(run: &Path) -> Result<RunDirectory> {
    RunDirectory::open(run).map_err(usage_error)
}

pub fn render_video(run: &Path, style: &Style, output: &Path, stop_token: &CancellationToken) -> Result<()> {
    let directory = open_run_directory(run)?;
    let progress_bar = ProgressBar::new(100);
    let rendered = video::render_video(&directory, style, output, |fraction| {
        progress_bar.set_position((fraction * 100.0) as u64);
        !stop_token.is_cancelled()
    });
    progress_bar.finish_and_clear();
    let video =
        rendered.map_err(|error| if stop_token.is_cancelled() { anyhow!(Interrupted) } else { anyhow!(error) })?;
    let name = sanitize_line(&output.display().to_string());
    print_stderr(format_args!("Wrote {name}: {}, {}×{}", format_elapsed(video.duration_ms), video.width, video.height));
    Ok(())
}
