//! Scores the built-in decider on MiniWoB++ (Farama Foundation, MIT license), by each page's own reward.
//!
//! Run it with `make miniwob`. Each argument is a filter: only tasks whose name contains a filter are run.
//! `docs/built-in.md` describes the method.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path as UrlPath, State},
    http::{StatusCode, Uri},
    response::Html,
    routing::{get, post},
};
use pilothouse_tests::{HttpServer, Sandbox, install_python_package, run_checked, serve_file};
use rustix::process::Signal;
use serde_json::{Value, json};

/// Only the package's pages are used, so its Python dependencies are not installed.
const PIP_ARGS: &str = "miniwob==1.1.0 --no-deps";
/// Excluded, because their rewards depend on reacting in real time.
const REAL_TIME_TASKS: [&str; 5] = ["button-delay", "chase-circle", "hover-shape", "moving-items", "simon-says"];
/// Tasks are assigned to the splits alternately, in name order. Goals are not printed, to keep the second split unseen.
const SPLITS: [&str; 2] = ["development", "held out"];
const SEEDS: [u32; 3] = [1, 2, 3];
const MAX_STEP_COUNT: &str = "20";
const EPISODE_TIMEOUT: Duration = Duration::from_secs(30);

/// Appended to each task page. Starts the episode that the query string seeds, without the page's timer and score
/// display, and posts its goal and its raw reward.
const EPISODE_SETUP: &str = "
<style>#reward-display, #click-canvas { display: none !important }</style>
<script>
  addEventListener('load', () => {
    function post(path, value) {
      const request = new XMLHttpRequest();
      request.open('POST', path, false);
      request.setRequestHeader('Content-Type', 'application/json');
      request.send(JSON.stringify(value));
    }
    Math.seedrandom(location.search);
    core.EPISODE_MAX_TIME = 1e6;
    core.startEpisodeReal();
    core.endEpisode = (reward) => post('/reward', reward);
    const utterance = core.getUtterance();
    post('/goal', utterance.utterance ?? utterance);
  });
</script>";

/// The first goal and the first reward that an episode's page posts.
#[derive(Default)]
struct Episode {
    goal: OnceLock<String>,
    reward: OnceLock<Value>,
}

fn main() -> ExitCode {
    let filters = Vec::from_iter(env::args().skip(1));
    let html_directory = install_pages();
    let (mut win_counts, mut episode_counts) = ([0; SPLITS.len()], [0; SPLITS.len()]);
    for (index, task) in list_tasks(&html_directory).iter().enumerate() {
        if !filters.is_empty() && !filters.iter().any(|filter| task.contains(filter)) {
            continue;
        }
        let split_index = index % SPLITS.len();
        let win_count = SEEDS.into_iter().filter(|seed| run_episode(&html_directory, task, *seed)).count();
        println!("{task:<32} {:<12} {win_count} of {}", SPLITS[split_index], SEEDS.len());
        win_counts[split_index] += win_count;
        episode_counts[split_index] += SEEDS.len();
    }
    if episode_counts == [0; SPLITS.len()] {
        eprintln!("No task name contains any of {filters:?}.");
        return ExitCode::FAILURE;
    }
    println!();
    for (index, split) in SPLITS.into_iter().enumerate().filter(|(index, _)| episode_counts[*index] > 0) {
        print_total(split, win_counts[index], episode_counts[index]);
    }
    print_total("total", win_counts.iter().sum(), episode_counts.iter().sum());
    ExitCode::SUCCESS
}

fn print_total(label: &str, win_count: usize, episode_count: usize) {
    let percent = 100.0 * win_count as f64 / episode_count as f64;
    println!("{label:<12} {win_count} of {episode_count} episodes ({percent:.1}%)");
}

/// Installs the package on first use, and returns its `html` directory.
fn install_pages() -> PathBuf {
    let script = "import sysconfig; print(sysconfig.get_path('purelib'))";
    let site_packages = run_checked(Command::new(install_python_package(PIP_ARGS)).args(["-c", script]));
    Path::new(site_packages.trim_end()).join("miniwob/html")
}

/// Returns the sorted task names, without `REAL_TIME_TASKS`.
fn list_tasks(html_directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(html_directory.join("miniwob")).expect("failed to list the task pages").flatten();
    let names = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".html")?.to_owned()));
    let mut tasks: Vec<String> = names.filter(|name| !REAL_TIME_TASKS.contains(&name.as_str())).collect();
    tasks.sort();
    tasks
}

/// Returns whether the page of `task` gives a raw reward of 1 within `EPISODE_TIMEOUT`.
fn run_episode(html_directory: &Path, task: &str, seed: u32) -> bool {
    let episode = Arc::new(Episode::default());
    let server = HttpServer::start(build_router(html_directory).with_state(episode.clone()));
    let url = format!("{}/miniwob/{task}.html?{seed}", server.url());
    let mut sandbox = Sandbox::default();
    sandbox.timeout = EPISODE_TIMEOUT;

    // The page generates the goal from `seed`, so a first run only loads the page.
    let wait_step = json!({"do": "wait", "ms": EPISODE_TIMEOUT.as_millis()});
    sandbox.write("load.json", &json!({"url": url, "steps": [wait_step]}).to_string());
    let output = sandbox.run_pilothouse_with_signal(&["run", "load.json"], || episode.goal.get().map(|_| Signal::INT));
    let goal = episode.goal.get().unwrap_or_else(|| panic!("{url} posted no goal: {}", output.stderr));

    let args = ["run", "--url", &url, "--goal", goal, "--authorize", "--max-steps", MAX_STEP_COUNT];
    sandbox.run_pilothouse_with_signal(&args, || episode.reward.get().map(|_| Signal::INT));
    episode.reward.get().and_then(Value::as_f64).is_some_and(|reward| reward >= 1.0)
}

fn build_router(html_directory: &Path) -> Router<Arc<Episode>> {
    let (pages_directory, html_directory) = (html_directory.join("miniwob"), html_directory.to_owned());
    let serve_task_page = async move |UrlPath(file_name): UrlPath<String>| {
        let html = fs::read(pages_directory.join(file_name)).map_err(|_| StatusCode::NOT_FOUND)?;
        Ok::<_, StatusCode>(Html([&html, EPISODE_SETUP.as_bytes()].concat()))
    };
    Router::new()
        .route("/goal", post(async |State(episode): State<Arc<Episode>>, Json(goal)| drop(episode.goal.set(goal))))
        .route(
            "/reward",
            post(async |State(episode): State<Arc<Episode>>, Json(reward)| drop(episode.reward.set(reward))),
        )
        .route("/miniwob/{file_name}", get(serve_task_page))
        .fallback(async move |uri: Uri| serve_file(&html_directory, uri.path()))
}
