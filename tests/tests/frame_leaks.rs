//! Visits generated pages that paint a planted value in a marker colour, and searches every image for that colour.
//!
//! `leak-pages/` builds each page from a seed. `LEAK_PAGE_COUNT` and `LEAK_FIRST_SEED` select the seeds, and
//! `LEAK_OUTPUT_DIRECTORY` keeps the images that have the marker.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    ops::Range,
    path::{Path, PathBuf},
    process::Command as ProcessCommand,
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use pilothouse_agent::{InteractionMode, RunHandle, RunOptions};
use pilothouse_core::{Action, Command, EventKind, Mask, ParsedStep, PromptKind, Target, Task};
use pilothouse_journal::{ExportFormat, RunDirectory, export_run, redact_run};
use pilothouse_tests::{Case, TestServer, await_with_timeout, build_default_options, run_checked};
use regex::Regex;
use tempfile::TempDir;

/// One page for each mechanism in `leak-pages/mechanisms.ts`.
const DEFAULT_PAGE_COUNT: u32 = 23;
/// A report has the images of its last 60 steps, and a page takes two steps.
const PAGES_PER_RUN: u32 = 25;
const SECRET: &str = "MARMALADE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ImageKind {
    Frame,
    Thumbnail,
    Report,
    Screenshot,
}

struct CapturedImage {
    kind: ImageKind,
    seed: Option<u32>,
    jpeg: Vec<u8>,
}

struct VisitedRun {
    /// The thumbnails and screenshots.
    images: Vec<CapturedImage>,
    /// What each page reported that it did, by seed.
    scenarios: BTreeMap<u32, String>,
    run_directory: PathBuf,
    _runs_directory: TempDir,
}

fn read_number(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn get_seed_batches() -> Vec<Range<u32>> {
    let first_seed = read_number("LEAK_FIRST_SEED", 0);
    let end_seed = first_seed + read_number("LEAK_PAGE_COUNT", DEFAULT_PAGE_COUNT);
    (first_seed..end_seed)
        .step_by(PAGES_PER_RUN as usize)
        .map(|seed| seed..end_seed.min(seed + PAGES_PER_RUN))
        .collect()
}

fn start_page_server() -> TestServer {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut esbuild = ProcessCommand::new(directory.join("../node_modules/.bin/esbuild"));
    let script = run_checked(esbuild.arg(directory.join("leak-pages/page.ts")).arg("--bundle"));
    let pages = [("/page.js".into(), script), ("/page".into(), "<body><script src=/page.js></script>".into())];
    TestServer::start(Case { pages: pages.into(), ..Case::default() })
}

fn build_mask(word: Option<&str>, selector: Option<&str>) -> Mask {
    Mask { word: word.map(str::to_owned), selector: selector.map(str::to_owned), rect: None }
}

/// Approves every prompt, and returns the thumbnails of the prompts.
async fn collect_thumbnails(mut handle: RunHandle) -> Vec<CapturedImage> {
    let mut thumbnails = Vec::new();
    while let Some(event) = handle.events.recv().await {
        let EventKind::PromptOpened { prompt } = event.kind else { continue };
        handle.controller.send(Command::Answer { id: prompt.id, yes: true, text: None });
        if let PromptKind::Approval { request } = prompt.kind
            && let Some(image) = request.screenshot
        {
            let seed = parse_seed(&request.context.url);
            let jpeg = STANDARD.decode(image.as_str()).unwrap();
            thumbnails.push(CapturedImage { kind: ImageKind::Thumbnail, seed, jpeg });
        }
    }
    thumbnails
}

/// Finds the seed in a page's URL or heading.
fn parse_seed(text: &str) -> Option<u32> {
    let (_, rest) = text.split_once("seed=").or_else(|| text.split_once("Page "))?;
    rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// With `is_control`, nothing on the pages is private.
async fn visit_pages(seeds: Range<u32>, is_control: bool) -> VisitedRun {
    let (server, runs_directory) = (start_page_server(), TempDir::new().unwrap());
    let task = format!("{{url: '{}', goal: unused, browser: {{width: 640, height: 400}}}}", server.url);
    let mut options = RunOptions {
        task: Task::parse(&task).unwrap(),
        runs_directory: Some(runs_directory.path().to_owned()),
        interaction_mode: InteractionMode::Window,
        keep_frames: true,
        record: true,
        ..build_default_options()
    };
    if !is_control {
        options.redactor.add_secret("word", SECRET.into(), Vec::new());
        options.task.masks.push(build_mask(None, Some(".customer")));
    }
    let (mut session, handle) = options.validate().unwrap().start_session("a test client").unwrap();
    let run_directory = handle.run_directory.clone();
    let thumbnails = tokio::spawn(collect_thumbnails(handle));
    let (mut images, mut scenarios) = (Vec::new(), BTreeMap::new());
    for seed in seeds {
        let url = format!("{}/page?seed={seed}{}", server.url, if is_control { "&control" } else { "" });
        session.act(Action::Navigate { url }).await.unwrap();
        tokio::time::sleep(Duration::from_millis(u64::from(seed * 37 % 300))).await;
        // A screenshot can be refused, and a click can be cancelled because the page changed.
        if let Ok(frame) = session.screenshot().await {
            images.push(CapturedImage { kind: ImageKind::Screenshot, seed: Some(seed), jpeg: frame.jpeg.to_vec() });
        }
        let action = Action::Click { target: Target { name: "Pay now".into(), ..Target::default() } };
        session.run_step(ParsedStep::Act { action, confirm: false }).await.ok();
        let wait_for_scenario = async {
            loop {
                match server.hits().into_iter().find(|hit| hit.starts_with(&format!("{seed}: "))) {
                    Some(scenario) => break scenario,
                    None => tokio::time::sleep(Duration::from_millis(20)).await,
                }
            }
        };
        scenarios.insert(seed, await_with_timeout(&format!("the page of seed {seed}"), wait_for_scenario).await);
    }
    session.close().await;
    images.extend(thumbnails.await.unwrap());
    VisitedRun { images, scenarios, run_directory, _runs_directory: runs_directory }
}

/// Returns the stored frames, and the images in the report.
fn read_stored_images(run_directory: &Path) -> Vec<CapturedImage> {
    let run = RunDirectory::open(run_directory).unwrap();
    let (frames, mut images, mut seed) = (run.frames(), Vec::new(), None);
    for record in frames.records() {
        let texts = frames.read_text_boxes(record).unwrap().unwrap_or_default();
        seed = texts.iter().find_map(|text_box| parse_seed(&text_box.text)).or(seed);
        images.push(CapturedImage { kind: ImageKind::Frame, seed, jpeg: frames.read_jpeg(record).unwrap() });
    }
    let report = export_run(&run, ExportFormat::Html).unwrap();
    for captures in Regex::new("image/jpeg;base64,([^\"]+)").unwrap().captures_iter(&report) {
        images.push(CapturedImage {
            kind: ImageKind::Report,
            seed: None,
            jpeg: STANDARD.decode(&captures[1]).unwrap(),
        });
    }
    images
}

/// Whether any pixel is closer to magenta than grey text, masks and JPEG noise can be.
fn has_marker(jpeg: &[u8]) -> bool {
    let pixels = image::load_from_memory(jpeg).unwrap().into_rgb8().into_raw();
    let mut offset = 0;
    // An iterator is several times slower in an unoptimised build.
    while offset < pixels.len() {
        let threshold = pixels[offset + 1] as u16 + 90;
        if pixels[offset] as u16 > threshold && pixels[offset + 2] as u16 > threshold {
            return true;
        }
        offset += 3;
    }
    false
}

#[derive(Default)]
struct Findings {
    image_counts: BTreeMap<ImageKind, u32>,
    seeds_with_frames: BTreeSet<u32>,
    /// The kind and the scenario of each image that has the marker.
    marked_images: BTreeSet<(ImageKind, String)>,
}

impl Findings {
    fn search_images(&mut self, run: &VisitedRun, images: &[CapturedImage], should_keep: bool) {
        for (index, image) in images.iter().enumerate() {
            *self.image_counts.entry(image.kind).or_default() += 1;
            self.seeds_with_frames.extend(image.seed.filter(|_| image.kind == ImageKind::Frame));
            if !has_marker(&image.jpeg) {
                continue;
            }
            let scenario = image.seed.and_then(|seed| run.scenarios.get(&seed)).cloned().unwrap_or_default();
            self.marked_images.insert((image.kind, scenario));
            if let Some(directory) = env::var_os("LEAK_OUTPUT_DIRECTORY").filter(|_| should_keep) {
                let name = format!("{}-{:?}-{index}.jpg", image.seed.unwrap_or_default(), image.kind);
                fs::write(Path::new(&directory).join(name), &image.jpeg).unwrap();
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_image_shows_private_value() {
    let (mut findings, mut page_count) = (Findings::default(), 0);
    for seeds in get_seed_batches() {
        page_count += seeds.len();
        let run = visit_pages(seeds, false).await;
        findings.search_images(&run, &run.images, true);
        findings.search_images(&run, &read_stored_images(&run.run_directory), true);
        let Findings { image_counts, seeds_with_frames, marked_images } = &findings;
        println!(
            "{page_count} pages, {} with frames: {image_counts:?}; leaks: {marked_images:?}",
            seeds_with_frames.len()
        );
    }
    assert_eq!(findings.marked_images, BTreeSet::new());
    assert_eq!(findings.image_counts.len(), 4, "an image kind is missing");
    assert!(findings.seeds_with_frames.len() * 2 > page_count, "most pages have no frame");
}

/// This is also the control of the other test: the same pages show the marker in every kind of image.
#[tokio::test(flavor = "multi_thread")]
async fn public_value_is_visible_until_redacted() {
    let (mut control, mut redacted) = (Findings::default(), Findings::default());
    for seeds in get_seed_batches() {
        let run = visit_pages(seeds, true).await;
        control.search_images(&run, &run.images, false);
        control.search_images(&run, &read_stored_images(&run.run_directory), false);
        let masks =
            [build_mask(Some(SECRET), None), build_mask(Some("OLEANDER"), None), build_mask(None, Some(".picture"))];
        assert_eq!(redact_run(&run.run_directory, &masks).unwrap().unproven_frame_count, 0);
        redacted.search_images(&run, &read_stored_images(&run.run_directory), true);
    }
    let marked_page_count = control.marked_images.iter().filter(|(kind, _)| *kind == ImageKind::Frame).count();
    println!("{marked_page_count} of {} pages show the marker in a frame", control.seeds_with_frames.len());
    let marked_kinds: BTreeSet<_> = control.marked_images.iter().map(|(kind, _)| kind).collect();
    assert_eq!(marked_kinds.len(), 4, "the marker was found only in {marked_kinds:?}");
    assert_eq!(redacted.marked_images, BTreeSet::new());
}
