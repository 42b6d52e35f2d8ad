//! The command's terminal prompt, secret storage and printed output.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use pilothouse_tests::{Case, Sandbox, TestServer, install_python_package, run_checked, take_stdout_lines};
use serde_json::{Value, json};

const PAGES: &str = r#"
page = '''<p>&#27;]0;owned&#7;</p><label>Password <input type=password onchange="hit(this.value)"></label>
<p>Total $40.00 <button onclick="hit('paid')">Pay now</button></p><button onclick="alert('\x1b[2J\x9b31m')">Shout</button>'''
"#;

fn set_up_task(steps: Value) -> (TestServer, Sandbox) {
    let (server, sandbox) = (TestServer::start(Case::parse(PAGES)), Sandbox::default());
    sandbox.write("task.json", &json!({ "url": server.url, "steps": steps }).to_string());
    (server, sandbox)
}

fn set_up_sign_in_task() -> (TestServer, Sandbox) {
    set_up_task(json!([{ "do": "type", "name": "Password", "secret": "password" }, { "do": "press", "key": "Tab" }]))
}

/// Runs the shell `script` with a GNOME Keyring private to `sandbox`, and returns its stdout.
fn run_with_keychain(sandbox: &Sandbox, script: &str) -> String {
    let unlock_script = r#"set -e
        printf unlock | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null & trap "kill $!" EXIT
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \
            string:org.freedesktop.secrets >/dev/null 2>&1; do kill -0 $!; sleep 0.1; done"#;
    let mut session = sandbox.build_external_command("dbus-run-session");
    session.args(["--", "sh", "-c", &format!("{unlock_script}\n{script}")]);
    run_checked(session.env("HOME", sandbox.path()).env("XDG_RUNTIME_DIR", sandbox.path()))
}

/// Runs `task.json` at a terminal and answers its prompt. Returns the prompt, the later output and the exit code.
fn answer_at_terminal(sandbox: &Sandbox, typed_ahead: &str, reply: &str) -> (String, String, Option<i32>) {
    let mut terminal = sandbox.build_external_command("script");
    terminal.args(["-qec", "\"$PILOTHOUSE\" run task.json", "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut terminal = terminal.spawn().unwrap();
    write!(terminal.stdin.as_ref().unwrap(), "{typed_ahead}").unwrap();
    let mut lines = take_stdout_lines(&mut terminal);
    let prompt_text = lines.by_ref().take_while(|line| !line.contains("y to approve")).collect();
    writeln!(terminal.stdin.as_ref().unwrap(), "{reply}").unwrap();
    (prompt_text, lines.collect(), terminal.wait().unwrap().code())
}

#[test]
fn terminal_prompt_ignores_typeahead_and_requires_yes() {
    for (typed_ahead, reply, expected_code, expected_hits) in [("n\n", "y", 0, &["paid"][..]), ("y\n", "", 3, &[])] {
        let (server, sandbox) = set_up_task(json!([{ "do": "click", "name": "Pay now" }]));
        let (prompt_text, remaining_output, exit_code) = answer_at_terminal(&sandbox, typed_ahead, reply);
        assert!(prompt_text.contains("Amount: $40.00"), "{prompt_text}");
        assert_eq!(exit_code, Some(expected_code), "{remaining_output}");
        assert_eq!(remaining_output.contains("A user denied: Click"), expected_hits.is_empty(), "{remaining_output}");
        assert_eq!(server.hits(), expected_hits);
    }
}

#[test]
fn terminal_prompt_saves_rule_that_approvals_names() {
    let (server, sandbox) = set_up_task(json!([{ "do": "click", "name": "Pay now" }]));
    let (prompt_text, remaining_output, exit_code) = answer_at_terminal(&sandbox, "", "a");
    let rule = r#"allow "Pay now" up to $40.00 on 127.0.0.1"#;
    assert!(prompt_text.contains(rule), "{prompt_text}");
    assert_eq!(exit_code, Some(0), "{remaining_output}");
    let second_run = sandbox.run_command_line("run task.json");
    assert!(second_run.stderr.contains(&format!("(allowed by the rule: {rule})")), "{}", second_run.stderr);
    assert_eq!(server.hits(), ["paid", "paid"]);

    let approvals: Vec<Value> = serde_json::from_str(&sandbox.run_command_line("approvals --json").stdout).unwrap();
    assert_eq!(approvals.iter().map(|approval| &approval["outcome"]).collect::<Vec<_>>(), ["allowed", "approved"]);
    assert_eq!((&approvals[0]["by"], &approvals[0]["amount"]), (&json!(format!("rule: {rule}")), &json!("$40.00")));
}

#[test]
fn page_text_cannot_emit_terminal_escapes() {
    let (server, sandbox) = set_up_task(json!([{ "do": "click", "name": "Shout" }]));
    for (args, expected_text) in [(["run", "task.json"], "[2J"), (["observe", &server.url], "]0;owned")] {
        let output = sandbox.run_pilothouse(&args);
        let printed_text = output.stdout + &output.stderr;
        assert!(
            printed_text.contains(expected_text) && !printed_text.contains(['\u{1b}', '\u{9b}', '\u{7}']),
            "{printed_text:?}"
        );
    }
}

#[test]
fn secret_is_stored_only_in_keychain() {
    let (server, mut sandbox) = set_up_sign_in_task();
    sandbox.set_env("SITE", &server.url);
    let script = r#"echo 'kept away 77' | "$PILOTHOUSE" secret set password --origin "$SITE"
        "$PILOTHOUSE" secret list
        "$PILOTHOUSE" run task.json
        cp config/pilothouse/settings.toml saved.toml
        "$PILOTHOUSE" secret remove password
        "$PILOTHOUSE" run task.json || echo "exit $?""#;
    assert_eq!(run_with_keychain(&sandbox, script), format!("password\t{}\nexit 2\n", server.url));
    assert_eq!(server.hits(), ["kept away 77"]);
    assert!(!sandbox.read("saved.toml").unwrap().contains("kept away"));
}

#[test]
fn format_1_settings_and_keychain_open_without_data_loss() {
    let mut sandbox = Sandbox::default();
    sandbox.set_env("STORED", concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1"));
    sandbox.write("task.yaml", "{url: 'http://localhost:8417/halyard', steps: [{do: type, name: Word, secret: word}]}");
    run_checked(sandbox.build_external_command("sh").args(["-c", r#"cp -R "$STORED/config" "$STORED/data" ."#]));
    let read_settings = || sandbox.read("config/pilothouse/settings.toml").unwrap();
    let stored = read_settings();
    let script = r#""$PILOTHOUSE" run task.yaml --dry-run --json
        echo other | "$PILOTHOUSE" secret set other --origin http://localhost:8417"#;
    // The URL is redacted only if the secret's stored value was read correctly.
    assert!(run_with_keychain(&sandbox, script).contains("8417/‹secret:word›"));
    let saved = read_settings();
    assert!(
        saved != stored && stored.lines().all(|line| saved.lines().any(|saved_line| saved_line == line)),
        "{saved}"
    );
}

/// Uses a mock `bw`, because the real program needs an account.
#[test]
fn reads_secret_from_unlocked_bitwarden() {
    let (server, mut sandbox) = set_up_sign_in_task();
    let session_check =
        r#"[ "$BW_SESSION $1 $2 $3" = "open get item Shop" ] || { echo 'Vault is locked.' >&2; exit 1; }"#;
    sandbox.write_executable(
        "bin/bw",
        &format!("#!/bin/sh\n{session_check}\necho '{{\"login\": {{\"password\": \"from the vault\"}}}}'"),
    );

    let path = format!("{}/bin:{}", sandbox.path().display(), std::env::var("PATH").unwrap());
    sandbox.set_env("PATH", &path);
    let command_line = "run task.json --secret password=bitwarden:Shop";
    sandbox.run_command_line(command_line).assert_usage_error("Vault is locked");
    sandbox.set_env("BW_SESSION", "open");
    sandbox.run_successfully(command_line);
    assert_eq!(server.hits(), ["from the vault"]);
}

#[test]
fn error_names_invalid_flag() {
    let (server, sandbox) = set_up_task(json!([{ "do": "back" }]));
    sandbox.write("list.json", r#"[{"nme": "x"}]"#);
    fs::write(sandbox.path().join("latin.yaml"), b"goal: Z\xfcrich").unwrap();
    for (command_line, expected_message) in [
        ("run", "name a task file"),
        ("run absent.yaml", "absent.yaml"),
        ("run latin.yaml", "UTF-8"),
        ("run task.json --inputs list.json", "list.json: line 1: unknown key `nme`"),
        ("run task.json --max-steps 0", "--max-steps"),
        ("run task.json --max-dollars NaN", "--max-dollars"),
        ("run task.json --allow-domain https://a.example", "not a host name"),
        ("run task.json --decider jeff", "jeff"),
        ("run task.json --record absent/a.mp4", "absent"),
        ("approvals --runs absent", "absent is not a directory"),
        ("mcp --secret password=PATH", "needs an origin"),
    ] {
        sandbox.run_command_line(command_line).assert_usage_error(expected_message);
    }
    assert!(server.request_log().paths.is_empty());
}

#[test]
fn schema_matches_parser() {
    let sandbox = Sandbox::default();
    sandbox.write("schema.json", &sandbox.run_pilothouse(&["schema"]).stdout);
    for (step, is_valid) in [
        (json!({ "do": "type", "name": "Postcode", "text": 8001 }), true),
        (json!({ "do": "drag", "name": "A", "to": { "name": "B" } }), true),
        (json!({ "do": "click", "name": "Go", "option": "x" }), false),
        (json!({ "do": "clik", "name": "Go" }), false),
    ] {
        sandbox.write("task.json", &json!({ "url": "https://shop.example/", "steps": [step] }).to_string());
        let mut validator = Command::new(install_python_package("jsonschema==4.25.1"));
        validator.args(["-m", "jsonschema", "-i", "task.json", "schema.json"]).current_dir(sandbox.path());
        assert_eq!(validator.output().unwrap().status.success(), is_valid, "{step}");
        assert_eq!(sandbox.run_pilothouse(&["run", "task.json", "--dry-run"]).exit_code == Some(0), is_valid, "{step}");
    }
}
