//! Runs every case in `cases/` against the built command.

use libtest_mimic::{Arguments, Trial};
use pilothouse_tests::{load_cases, run_case};

fn main() {
    let cases = load_cases();
    let trials = cases.into_iter().map(|(name, case)| {
        Trial::test(name, move || match run_case(&case?).as_slice() {
            [] => Ok(()),
            failures => Err(failures.join("\n").into()),
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
