//! Builds the interface before Tauri embeds it, so that `cargo build` needs no separate npm step.

use std::{path::Path, process::Command};

const UI_DIRECTORY: &str = "../ui";
const SOURCES: [&str; 4] = ["src", "index.html", "package-lock.json", "vite.config.ts"];

fn main() {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={UI_DIRECTORY}/{source}");
    }
    if !Path::new(UI_DIRECTORY).join("node_modules").exists() {
        run_npm(&["ci", "--include=dev"]);
    }
    run_npm(&["run", "build"]);
    tauri_build::build();
}

fn run_npm(args: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program)
        .args(args)
        .current_dir(UI_DIRECTORY)
        .status()
        .unwrap_or_else(|error| panic!("building the window needs Node.js 26 or later, with npm on PATH: {error}"));
    assert!(status.success(), "`npm {}` failed in ui/", args.join(" "));
}
