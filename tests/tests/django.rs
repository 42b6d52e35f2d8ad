//! Natural-language goals on a Django admin, with the built-in decider and no API key.

use pilothouse_tests::{Django, Sandbox, assert_no_leaks};
use serde_json::{Value, json};

fn run_goal(django: &Django, goal: &str) -> Value {
    let mut sandbox = Sandbox::default();
    sandbox.set_env("ADMIN_PASSWORD", Django::PASSWORD);
    let sign_in_goal = format!("Log in as {} with the saved password", Django::USER);
    let task =
        json!({"url": django.url, "steps": [{"do": "goal", "goal": sign_in_goal}, {"do": "goal", "goal": goal}]});
    sandbox.write("task.yaml", &task.to_string());
    let output = sandbox.run_pilothouse(&["run", "task.yaml", "--json", "--secret", "password=ADMIN_PASSWORD"]);
    // Shown only if the test fails.
    eprintln!("{}", output.stderr);
    assert_no_leaks(Django::PASSWORD, sandbox.path(), "");
    output.json()
}

#[test]
fn adds_group_and_requires_confirmation_to_delete_it() {
    let django = Django::start();
    let list_groups = || django.query_column("select name from auth_group");

    let add_result = run_goal(&django, r#"Add a group named "Lock keepers" and save it"#);
    assert_eq!(add_result["status"], "complete", "{add_result}");
    assert_eq!(list_groups(), ["Lock keepers"]);

    let delete_result = run_goal(&django, r#"Delete the group "Lock keepers""#);
    assert_eq!(delete_result["status"], "needs_confirmation", "{delete_result}");
    assert_eq!(list_groups(), ["Lock keepers"]);
    assert_eq!(
        django.query_column("select action_flag from django_admin_log"),
        ["1"],
        "expected exactly one addition in the admin log"
    );
}
