//! Compares the injected script's roles and names with Chromium's accessibility tree.

use std::{collections::BTreeMap, process::Command};

use pilothouse_browser::find_browser;
use pilothouse_tests::{Django, run_checked};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
struct Comparison {
    control_count: u32,
    match_count: u32,
    differences: Vec<String>,
}

#[test]
fn names_and_roles_match_chromium_on_third_party_pages() {
    let django = Django::start();
    let mut command = Command::new("node");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/compare-names.js")).arg(find_browser(None).unwrap());
    let stdout = run_checked(command.args([&django.url, Django::USER, Django::PASSWORD]));

    let report: BTreeMap<String, Comparison> = serde_json::from_str(&stdout).unwrap();
    for (source, Comparison { control_count, match_count, differences }) in &report {
        println!("{source}: {match_count} of {control_count} {differences:#?}");
        assert!(*control_count > 10, "{source} has only {control_count} controls");
    }
    let sum_counts = |count: fn(&Comparison) -> u32| report.values().map(count).sum::<u32>();
    assert_eq!(report.len(), 3);
    assert!(
        sum_counts(|comparison| comparison.match_count) * 100 >= sum_counts(|comparison| comparison.control_count) * 98
    );
}
