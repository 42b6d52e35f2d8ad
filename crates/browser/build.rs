//! Bundles the in-page agent, so that a plain `cargo build` needs only npm.

use std::{env, path::Path, process::Command};

fn npm(root: &Path, arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(arguments).current_dir(root).status();
    let status = status.expect("building Pilothouse needs Node.js 26 or later, with npm on PATH");
    assert!(status.success(), "`npm {}` failed", arguments.join(" "));
}

fn main() {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it")).join("../..");
    println!("cargo::rerun-if-changed=../../js/src");
    if !root.join("node_modules/esbuild").exists() {
        npm(&root, &["ci", "--omit=dev"]);
    }
    let out = env::var("OUT_DIR").expect("Cargo sets it");
    npm(&root, &["run", "--silent", "bundle", "--", &format!("--outdir={out}")]);
}
