//! Regenerates the README's demo: runs `demo.yaml` on a new shop server, approves its order, and renders `demo.gif`.
//!
//! An optional argument sets the directory in which the run is kept.

use std::{env, error::Error, fs, path::Path, time::Duration};

use pilothouse_agent::{InteractionMode, RunOptions};
use pilothouse_core::{Command, EventKind, Task};
use pilothouse_journal::RunDirectory;
use pilothouse_shop::{PASSWORD, Shop};
use pilothouse_tests::build_default_options;
use pilothouse_video::{Style, render_video};

/// The approval prompt stays open long enough for a viewer to read it.
const APPROVAL_DELAY: Duration = Duration::from_secs(3);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let recordings_directory = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("recordings");
    let style = Style::from_toml(&fs::read_to_string(recordings_directory.join("demo.toml"))?)?;
    let (shop, runs_directory) = (Shop::start().await?, tempfile::tempdir()?);
    let run_directory = env::args().nth(1).map_or_else(|| runs_directory.path().join("run"), Into::into);
    let options = RunOptions {
        task: Task {
            url: Some(shop.url().to_owned()),
            ..Task::parse(&fs::read_to_string(recordings_directory.join("demo.yaml"))?)?
        },
        runs_directory: Some(runs_directory.path().to_owned()),
        output_directory: Some(run_directory.clone()),
        record: true,
        interaction_mode: InteractionMode::PromptOnly,
        ..build_default_options()
    };
    options.redactor.add_secret("password", PASSWORD.into(), vec![shop.url().trim_end_matches('/').to_owned()]);

    let mut run = options.validate()?.start()?;
    while let Some(event) = run.handle.events.recv().await {
        match &event.kind {
            EventKind::ActionStarted { caption, .. } => eprintln!("{caption}"),
            EventKind::PromptOpened { prompt } => {
                tokio::time::sleep(APPROVAL_DELAY).await;
                run.handle.controller.send(Command::Answer { id: prompt.id, yes: true, text: None });
            }
            EventKind::Finished { .. } => break,
            _ => {}
        }
    }
    let result = run.result.await?;
    if !result.verified || shop.order_count() != 1 {
        return Err(format!("the demo placed {} orders and ended with: {}", shop.order_count(), result.message).into());
    }
    let output = recordings_directory.join("demo.gif");
    let rendered = render_video(&RunDirectory::open(run_directory)?, &style, &output, |_| true)?;
    eprintln!("Wrote {}: {} ms, {} KB", output.display(), rendered.duration_ms, fs::metadata(&output)?.len() / 1000);
    Ok(())
}
