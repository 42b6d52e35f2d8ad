//! The JUnit XML report.

use std::time::Duration;

use pilothouse_core::Status;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::SuiteRun;
use crate::{
    progress::format_result,
    terminal::{get_serialized_name, sanitize_line},
};

pub(super) fn build_report(runs: &[SuiteRun], elapsed: Duration) -> Report {
    let mut suite = TestSuite::new("pilothouse");
    suite.set_time(elapsed).add_test_cases(runs.iter().map(build_test_case));
    let mut report = Report::new("pilothouse");
    report.set_time(elapsed).add_test_suite(suite);
    report
}

fn build_test_case(run: &SuiteRun) -> TestCase {
    let (result, task) = (&run.result, sanitize_xml(run.task));
    let name = if run.round == 1 { task.clone() } else { format!("{task} (round {})", run.round) };
    let mut case = TestCase::new(name, TestCaseStatus::success());
    case.set_classname(task).set_time(Duration::from_millis(result.metrics.total_ms.into()));
    case.system_out = result.run.as_deref().map(|directory| sanitize_xml(directory).into());
    if !run.is_passed() {
        let kind = if result.status == Status::Error { NonSuccessKind::Error } else { NonSuccessKind::Failure };
        case.status = TestCaseStatus::non_success(kind);
        case.status.set_type(get_serialized_name(&result.status)).set_message(sanitize_xml(&format_result(result)));
    }
    case
}

/// XML 1.0 cannot represent control characters, U+FFFE or U+FFFF, and `quick_junit` removes only the ASCII ones.
fn sanitize_xml(text: &str) -> String {
    sanitize_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
