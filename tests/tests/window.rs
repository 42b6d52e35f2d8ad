//! Runs the window tests in `tests/window`, which are TypeScript so that they can use the WebDriver and MCP clients.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use libtest_mimic::{Arguments, Failed, Trial};
use pilothouse_tests::{get_binary_path, run_checked};

const TESTS_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");

/// Installs tauri-driver in `target/tools` on first use, and returns its path.
fn install_tauri_driver(build_directory: &Path) -> PathBuf {
    let tools_directory = build_directory.with_file_name("tools");
    let driver = tools_directory.join("bin/tauri-driver");
    if !driver.exists() {
        run_checked(
            Command::new(env!("CARGO"))
                .args(["install", "tauri-driver@^2", "--locked", "--debug", "--root"])
                .arg(tools_directory),
        );
    }
    driver
}

fn run_test_file(file: &Path) -> Result<(), Failed> {
    let program = get_binary_path("pilothouse-desktop");
    let build_directory = program.parent().expect("no build directory found");
    run_checked(
        Command::new("node")
            .args(["--test", "--test-reporter=spec"])
            .arg(file)
            .current_dir(TESTS_DIRECTORY)
            .env("PILOTHOUSE_BUILD", build_directory)
            .env("TAURI_DRIVER", install_tauri_driver(build_directory)),
    );
    Ok(())
}

fn main() {
    let files = fs::read_dir(Path::new(TESTS_DIRECTORY).join("window")).expect("failed to list tests/window").flatten();
    let trials = files.filter_map(|file| {
        let name = file.file_name().to_str()?.strip_suffix(".test.ts")?.to_owned();
        Some(Trial::test(name, move || run_test_file(&file.path())))
    });
    // One window and its browser keep two cores busy.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.collect()).exit();
}
