//! Validates every kind of decision request against the types of the official `typesafe-sdk` package.

use std::process::Command;

use pilothouse_tests::{Case, Sandbox, TestServer, install_python_package};

const VALIDATION_SCRIPT: &str = r#"
import json, sys
from typesafe_sdk import Choice, Noul
from typesafe_sdk._core.questions import normalize_questions
from typesafe_sdk._schemas.models import SystemOneRequest

for line in open(sys.argv[1], encoding="utf-8"):
    request = json.loads(line)
    # The round trip preserves the whole request, so every field is known to the SDK.
    assert SystemOneRequest.model_validate(request, strict=True).model_dump(exclude_unset=True) == request
    kinds = {"choice": Choice, "noul": Noul}
    normalize_questions({name: kinds[question["type"]](**question) for name, question in request["questions"].items()})
"#;

const CASE: &str = r#"
page = '''<p>Rooms have been let here since 1987.</p><label>City <input oninput="if (value == 'Porto') hit('typed')"></label>
<label>Beds <select><option>One<option>Two</select></label><label><input type=checkbox>Breakfast</label>
<script>for (let n = 0; n < 300; n++) document.write(`<a href="/${n}">n${n}</a> `)</script>
<a href="javascript:hit('went');document.body.prepend('Found')">Last link</a>'''
decisions = [
  { op = "TYPE_TEXT", target = "City", field = "City", value = "Porto", hit = "typed" },
  { op = "CLICK", target = "Last link", hit = "went" },
]
"#;

#[test]
fn requests_match_official_sdk_types() {
    let (server, mut sandbox) = (TestServer::start(Case::parse(CASE)), Sandbox::default());
    sandbox.set_env("TYPESAFE_BASE_URL", &server.url);
    sandbox.set_env("TYPESAFE_API_KEY", "scripted");
    let goal = "Search for Porto. Since when have rooms been let?";
    let output = sandbox.run_pilothouse(&["run", "--url", &server.url, "--goal", goal, "--decider", "typesafe"]);
    let requests = server.request_log().decision_requests.join("\n");
    for id in ["operation", "select_target", "value_", "irreversible", "click_target_within", "proof_0", "fact"] {
        assert!(requests.contains(&format!("\"{id}")), "no request contains the question {id}: {}", output.stderr);
    }

    let validate = |requests: &str| {
        sandbox.write("requests.jsonl", requests);
        let mut python = Command::new(install_python_package("typesafe-sdk==0.7.6"));
        python
            .args(["-c", VALIDATION_SCRIPT])
            .arg(sandbox.path().join("requests.jsonl"))
            .output()
            .expect("failed to spawn Python")
    };
    let validation = validate(&requests);
    assert!(validation.status.success(), "{}", String::from_utf8_lossy(&validation.stderr));
    assert!(!validate(&requests.replace("\"instructions\"", "\"prompt\"")).status.success());
}
