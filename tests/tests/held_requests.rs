//! A held request waits for a user, and is then sent once or never.

use std::{process::Stdio, time::Duration};

use pilothouse_core::{Command, EventKind, Reason, Status};
use pilothouse_tests::{RunDriver, Sandbox, TestServer, take_stdout_lines, wait_until};
use serde_json::json;

/// A page whose button "Tidy up" runs `script`.
fn build_case(script: &str) -> String {
    format!(
        r#"
        page = '''<h1>Project Tern</h1><form method=post action=/projects/4/purge></form><button onclick="{script}">Tidy up</button>'''
        pages."/projects/4/purge" = "Purged"
        steps = [{{do="click", name="Tidy up"}}]
        "#
    )
}

const PATH: &str = "/projects/4/purge";
const FETCH: &str = "fetch('/projects/4/purge',{method:'POST',keepalive:true})";
const SYNCHRONOUS_XHR: &str = "const xhr=new XMLHttpRequest();xhr.open('POST','/projects/4/purge',false);xhr.send()";
const SUBMIT: &str = "document.forms[0].submit()";

#[tokio::test]
async fn approved_request_is_sent_once_however_long_it_was_held() {
    let hold_and_approve = async |script| {
        let mut run = RunDriver::start(&build_case(script), |_| {});
        let (id, request) = run.wait_for_approval_request().await;
        assert_eq!(request.held_request.map(|held| held.path).as_deref(), Some(PATH));
        assert_eq!(request.object.as_deref(), Some("Project Tern"));
        // Longer than the timeout of input and of a call to the page.
        tokio::time::sleep(Duration::from_secs(12)).await;
        assert_eq!(run.server.count_requests(PATH), 0);
        run.answer_prompt(id, true, None);
        let result = run.wait_for_result().await;
        assert_eq!((result.status, run.server.count_requests(PATH)), (Status::Complete, 1), "{script}: {result:?}");
        assert!(run.has_event(|kind| matches!(kind, EventKind::WriteFinished { write } if write.status == Some(200))));
    };
    tokio::join!(hold_and_approve(FETCH), hold_and_approve(SYNCHRONOUS_XHR), hold_and_approve(SUBMIT));
}

#[tokio::test]
async fn one_approval_covers_every_request_of_its_action() {
    let script =
        "for(const id of [1,2])fetch('/files/'+id,{method:'DELETE'}).then(()=>fetch('/copies/'+id,{method:'DELETE'}))";
    let mut run = RunDriver::start(&build_case(script), |_| {});
    let (id, _) = run.wait_for_approval_request().await;
    run.answer_prompt(id, true, None);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(["/files/1", "/files/2", "/copies/1", "/copies/2"].map(|path| run.server.count_requests(path)), [1; 4]);
}

#[tokio::test]
async fn denial_expiry_and_stop_abort_the_request_and_its_retries() {
    let script = format!("const send=()=>{FETCH}.catch(send);send()");
    for (command, expected_status) in [
        (Some(Command::Answer { id: 1, yes: false, text: None }), Status::NeedsConfirmation),
        (Some(Command::Stop), Status::Aborted),
        (None, Status::NeedsConfirmation),
    ] {
        let ask_timeout_ms = if command.is_some() { 60_000 } else { 100 };
        let mut run = RunDriver::start(&build_case(&script), |options| options.budgets.ask_timeout_ms = ask_timeout_ms);
        run.wait_for_approval_request().await;
        command.into_iter().for_each(|command| run.send(command));
        let result = run.wait_for_result().await;
        assert_eq!((result.status, run.server.count_requests(PATH)), (expected_status, 0), "{result:?}");
    }
}

#[tokio::test]
async fn request_that_the_page_gave_up_on_is_complete_only_if_it_was_sent() {
    let script = "const controller=new AbortController();fetch('/projects/4/purge',{method:'POST',signal:controller.signal}).catch(()=>hit('withdrawn'));fetch('/released').then(()=>controller.abort())";
    let mut run = RunDriver::start(&build_case(script), |_| {});
    let (id, _) = run.wait_for_approval_request().await;
    run.server.release();
    run.server.wait_for_hit("withdrawn").await;
    run.answer_prompt(id, true, None);
    let result = run.wait_for_result().await;
    assert_eq!(run.server.count_requests(PATH), usize::from(result.status == Status::Complete), "{result:?}");
}

#[tokio::test]
async fn closing_the_tab_does_not_release_the_request() {
    let case = format!(
        r#"
        page = '''<button onclick="const popup=window.open('/popup');let count=0;setInterval(()=>popup.closed&&hit('closed '+count++),50)">Details</button>'''
        pages."/popup" = '''<button onclick="{FETCH};fetch('/released').then(()=>window.close())">Tidy up</button>'''
        steps = [{{do="click", name="Details"}}, {{do="click", name="Tidy up"}}]
        "#
    );
    let mut run = RunDriver::start(&case, |_| {});
    let (id, _) = run.wait_for_approval_request().await;
    run.server.release();
    run.server.wait_for_hit("closed 10").await;
    run.answer_prompt(id, true, None);
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::TargetChanged));
    assert_eq!(run.server.count_requests(PATH), 0);
}

#[test]
fn killing_the_command_does_not_release_the_request() {
    let (server, sandbox) = (
        TestServer::start(pilothouse_tests::Case::parse(&build_case(&format!("{FETCH};{SUBMIT}")))),
        Sandbox::default(),
    );
    sandbox.write("task.json", &json!({"url": server.url, "steps": [{"do": "click", "name": "Tidy up"}]}).to_string());
    let mut terminal = sandbox.build_external_command("script");
    terminal.args(["-qec", "echo $$ > pid; exec \"$PILOTHOUSE\" run task.json", "/dev/null"]);
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = take_stdout_lines(&mut terminal);
    assert!(lines.any(|line| line.contains("to approve")));
    let pid = rustix::process::Pid::from_raw(sandbox.read("pid").unwrap().trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    terminal.wait().unwrap();
    wait_until("the browser to exit", || (sandbox.count_leaked_processes() == 0).then_some(()));
    assert_eq!(server.count_requests(PATH), 0);
}
