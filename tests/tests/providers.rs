//! Runs `tests/providers/providers.test.ts`, which is TypeScript so that it can use the providers' official SDKs.

use std::process::Command;

use pilothouse_tests::{get_binary_path, run_checked};

#[test]
fn chat_providers_match_official_sdks() {
    let program = get_binary_path("pilothouse");
    run_checked(
        Command::new("node")
            .args(["--test", "--test-reporter=spec", "providers/providers.test.ts"])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .env("PILOTHOUSE_BUILD", program.parent().expect("no build directory found")),
    );
}
