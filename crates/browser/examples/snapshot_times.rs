//! Times `PageReader::observe`, from the call to the redacted observation, on pages of four layouts and four sizes.
//!
//! One line of the page changes between samples, as it would after an action.

use std::time::{Duration, Instant};

use axum::{Router, extract::Path, response::Html, routing::get};
use pilothouse_browser::{Browser, BrowserOptions, ObserveOptions, PageOptions, RequestSink};
use pilothouse_core::{Action, Target, Task};
use pilothouse_policy::Scope;
use pilothouse_privacy::{Redacted, Redactor};

const LAYOUTS: [&str; 4] = ["list", "table", "cards", "article"];
const ELEMENT_COUNTS: [usize; 4] = [30, 5_000, 50_000, 500_000];
const SAMPLE_COUNT: usize = 41;

/// Every layout has about ten elements per item.
fn render_page(layout: &str, element_count: usize) -> String {
    let items = |item: &dyn Fn(usize) -> String| (0..element_count / 10).map(item).collect::<String>();
    let body = match layout {
        "list" => items(&|index| {
            format!(
                "<li><a href=/item/{index}>Part {index}</a>{}</li>",
                format!(" <span>size {index}</span>").repeat(8)
            )
        }),
        "table" => {
            let row = |index| {
                format!(
                    "<tr><td><input type=checkbox aria-label=Pick><td>Invoice {index}<td>Acme<td><b>${index}</b><td><a href=/{index}>View</a> <button>Archive</button>"
                )
            };
            format!("<table>{}</table>", items(&row))
        }
        "cards" => {
            let card = |index| {
                format!(
                    "<div class=card><div style='height:120px'></div><h3><a href=/{index}>Product {index}</a></h3><p>Some <em>words</em></p><div><span>${index}</span><button>Add</button><button>Save</button></div></div>"
                )
            };
            format!("<div style='display:grid;grid-template-columns:repeat(4,1fr)'>{}</div>", items(&card))
        }
        _ => items(&|index| {
            let paragraph = format!(
                "<p>{}<a href=#{index}>note {index}</a>, <code>code</code> and <em>stress</em>.",
                "Plain running words. ".repeat(12)
            );
            let chapter = if index % 40 == 0 { "</section><section>" } else { "" };
            format!("{chapter}<div><h3>Part {index}</h3>{paragraph}{paragraph}</div>")
        }),
    };
    format!("<!doctype html><p id=count>0</p><button onclick='count.textContent++'>Count</button><main>{body}</main>")
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let origin = format!("http://{}", listener.local_addr()?);
    let serve = async |Path((layout, element_count)): Path<(String, usize)>| Html(render_page(&layout, element_count));
    tokio::spawn(axum::serve(listener, Router::new().route("/{layout}/{element_count}", get(serve))).into_future());
    let browser = Browser::start(&BrowserOptions::default()).await?;
    let click_count_button = Action::Click { target: Target { name: "Count".to_owned(), ..Target::default() } };
    println!("{:8} {:>8} {:>9} {:>10}", "shape", "elements", "first ms", "median ms");
    for (element_count, layout) in
        ELEMENT_COUNTS.into_iter().flat_map(|element_count| LAYOUTS.map(|layout| (element_count, layout)))
    {
        let url = format!("{origin}/{layout}/{element_count}");
        #[expect(clippy::disallowed_methods, reason = "this benchmark has no settings and no secrets")]
        let redactor = Redactor::load(&[], None)?;
        let options = PageOptions {
            requests: RequestSink {
                sender: tokio::sync::mpsc::unbounded_channel().0,
                includes_reads: false,
                includes_frames: false,
            },
            emulation: Default::default(),
            scope: Scope::new(&Task { url: Some(url.clone()), ..Task::default() }, &[], &[])?,
            redactor,
            downloads: Default::default(),
            step_timeout: Duration::from_secs(5),
            isolated: true,
            epoch: Instant::now(),
        };
        #[expect(clippy::disallowed_methods, reason = "this benchmark measures the browser crate without the gate")]
        let (reader, input) = browser.open_page(options).await?;
        input.act(Action::Navigate { url }, 0, None).await?;
        let mut durations_ms = Vec::new();
        for _ in 0..if element_count > 100_000 { 3 } else { SAMPLE_COUNT } {
            // Exclude the time that the browser takes to paint the previous change.
            tokio::time::sleep(Duration::from_millis(40 + element_count as u64 / 500)).await;
            let start_time = Instant::now();
            reader.observe(&ObserveOptions::default()).await?;
            durations_ms.push(start_time.elapsed().as_secs_f64() * 1000.0);
            let action = reader.locate(&click_count_button).await?.map_err(|error| error.message.clone())?;
            input.act(action.map(Redacted::into_inner), 0, None).await?;
        }
        let first_ms = durations_ms[0];
        durations_ms.sort_by(f64::total_cmp);
        println!("{layout:8} {element_count:8} {first_ms:9.1} {:10.1}", durations_ms[durations_ms.len() / 2]);
        input.close().await;
    }
    browser.close().await;
    Ok(())
}
