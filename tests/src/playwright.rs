//! Runs exported tests with the real Playwright.

use std::path::Path;

use serde_json::json;

use crate::Sandbox;

/// Runs the sandbox's `*.spec.js` files with Playwright. On failure, returns its output as the error.
pub fn run_playwright(sandbox: &Sandbox, env: &[(&str, &str)]) -> Result<(), String> {
    let node_modules = Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules");
    let browser = pilothouse_browser::find_browser(None).expect("no browser was found");
    let config = json!({"timeout": 60_000, "use": {"launchOptions": {"executablePath": browser}}});
    sandbox.write("playwright.config.js", &format!("module.exports = {config}"));
    let output = sandbox
        .build_external_command(node_modules.join(".bin/playwright"))
        .args(["test", "--reporter=line"])
        .env("NODE_PATH", &node_modules)
        .envs(env.iter().copied())
        .output()
        .expect("failed to spawn Playwright; `make test` installs it");
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }
}
