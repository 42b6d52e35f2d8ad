//! External browsers, persistent profiles, TLS and HTTP authentication, and browser failures.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
};

use axum::{Router, http::HeaderMap, http::StatusCode, response::Html};
use pilothouse_browser::find_browser;
use pilothouse_core::Status;
use pilothouse_tests::{
    ChildGuard, CommandOutput, HttpServer, RunDriver, Sandbox, TestServer, find_processes, load_cases, run_case,
    run_checked, take_stdout_lines, wait_until,
};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A browser that the test launches, with a remote debugging port.
struct ExternalBrowser {
    process: ChildGuard,
    debugging_url: String,
    profile: TempDir,
}

fn read_debugging_url(profile: &Path) -> Option<String> {
    let text = fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
    Some(format!("http://127.0.0.1:{}", text.split_once('\n')?.0))
}

fn list_tab_urls(url: &str) -> Vec<String> {
    let request = async { reqwest::get(format!("{url}/json/list")).await?.json::<Vec<Value>>().await };
    let targets = tokio::runtime::Runtime::new().unwrap().block_on(request).unwrap();
    targets
        .iter()
        .filter(|target| target["type"] == "page")
        .map(|tab| tab["url"].as_str().unwrap().to_owned())
        .collect()
}

fn kill_browser_processes(profile: &Path, argument: &str) {
    for pid in find_processes(profile, argument) {
        kill_process(pid, Signal::KILL).ok();
    }
}

impl ExternalBrowser {
    fn launch(url: &str) -> Self {
        Self::launch_with_flags(url, &[])
    }

    fn launch_with_flags(url: &str, flags: &[String]) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(find_browser(None).unwrap());
        command.args(["--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-port=0", "--disable-quic"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
        command.args(flags).args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.path().display())).arg(url).env("TMPDIR", profile.path());
        let process = ChildGuard::spawn(command.stderr(Stdio::null()));
        let debugging_url = wait_until("the debugging port", || read_debugging_url(profile.path()));
        wait_until("the first tab", || list_tab_urls(&debugging_url).into_iter().find(|tab_url| tab_url == url));
        Self { process, debugging_url, profile }
    }
}

fn run_task_with_signal(
    sandbox: &Sandbox,
    task: &Value,
    args: &[&str],
    poll_signal: impl FnMut() -> Option<Signal>,
) -> CommandOutput {
    sandbox.write("task.json", &task.to_string());
    sandbox.run_pilothouse_with_signal(&[&["run", "task.json", "--json"], args].concat(), poll_signal)
}

fn run_task(sandbox: &Sandbox, task: &Value, args: &[&str]) -> Value {
    run_task_with_signal(sandbox, task, args, || None).json()
}

fn build_click_task(url: &str, name: &str) -> Value {
    json!({"url": url, "steps": [{"do": "click", "name": name}]})
}

#[test]
fn connected_browser_transfers_files_and_keeps_existing_tabs() {
    let external_server = TestServer::serve_page("<h1>Somebody's mail</h1>");
    let external_tab_url = format!("{}/?their-own-tab", external_server.url);
    let browser = ExternalBrowser::launch(&external_tab_url);
    let names = [
        "act/upload",
        "act/download",
        "act/popup",
        "act/cross-site-frame",
        "downloads/late-link-download-is-saved-before-exit",
        "downloads/inline-pdf-is-saved",
        "downloads/missing-file-fails-its-step",
        "downloads/truncated-file-fails-its-step",
        "fields/upload-through-a-button",
        "settling/blob-downloads-do-not-overwrite",
        "settling/slow-download-in-a-new-tab",
        "settling/scope-applies-to-popup-and-redirect",
    ];
    let cases = load_cases();
    for name in names {
        let mut case = cases.iter().find(|(case_name, _)| case_name == name).expect(name).1.clone().unwrap();
        case.args.extend(["--cdp-url".to_owned(), browser.debugging_url.clone()]);
        case.forbidden_text.push("their-own-tab".to_owned());
        assert_eq!(run_case(&case), [""; 0], "{name}");
        wait_until("the run's tabs to close", || {
            (list_tab_urls(&browser.debugging_url) == [external_tab_url.as_str()]).then_some(())
        });
    }
}

#[test]
fn discarded_tab_is_reloaded() {
    let server = TestServer::serve_page(r#"<button onclick="hit('clicked')">Refresh</button>"#);
    let sandbox = Sandbox::default();
    let manifest = json!({
        "manifest_version": 3, "name": "Discard", "version": "1", "permissions": ["tabs"],
        "host_permissions": ["http://127.0.0.1/*"], "background": {"service_worker": "worker.js"},
    });
    sandbox.write("extension/manifest.json", &manifest.to_string());
    sandbox.write(
        "extension/worker.js",
        "(async function discardLoadedTab() {
            const [tab] = await chrome.tabs.query({url: 'http://127.0.0.1/*', status: 'complete'});
            if (!tab) return setTimeout(discardLoadedTab, 50);
            await chrome.tabs.create({url: 'about:blank'});
            const {discarded} = await chrome.tabs.discard(tab.id);
            fetch(new URL(`/hit?value=discarded-${discarded}`, tab.url));
        })()",
    );
    let extension_flag = format!("--load-extension={}", sandbox.path().join("extension").display());
    let browser = ExternalBrowser::launch_with_flags(&format!("{}/", server.url), &[extension_flag]);
    wait_until("the tab to be discarded", || server.hits().pop());
    let task = json!({"steps": [{"do": "click", "name": "Refresh"}]});
    let result =
        run_task(&sandbox, &task, &["--cdp-url", &browser.debugging_url, "--attach", "--target-match", "127.0.0.1"]);
    assert_eq!(server.hits(), ["discarded-true", "clicked"], "{result}");
}

#[test]
fn attached_tab_is_not_reloaded_and_hooks_are_removed() {
    let server = TestServer::serve_page(
        "<x-a></x-a><script>const native = setTimeout; let hooked = false;
        document.querySelector('x-a').attachShadow({mode: 'closed'}).innerHTML = `<button onclick=\"hit('go')\">Go</button>`;
        setInterval(() => { if (hooked != (setTimeout != native)) hit((hooked = !hooked) ? 'hooked' : 'restored'); }, 5);
        hit('loaded')</script>",
    );
    let url = format!("{}/?editor", server.url);
    let browser = ExternalBrowser::launch(&url);
    wait_until("the page to load", || server.hits().pop());
    let task = json!({"steps": [{"do": "wait", "ms": 200}, {"do": "click", "name": "Go"}]});
    let attach = |target_match| {
        run_task(
            &Sandbox::default(),
            &task,
            &["--cdp-url", &browser.debugging_url, "--attach", "--target-match", target_match],
        )
    };

    let no_match_result = attach("spreadsheet");
    assert!(no_match_result["message"].as_str().unwrap().contains("spreadsheet"), "{no_match_result}");
    let result = attach("editor");
    assert_eq!(result["status"], "complete", "{result}");
    wait_until("the hooks to be removed", || server.hits().pop().filter(|last| last == "restored"));
    assert_eq!(server.hits(), ["loaded", "hooked", "go", "restored"]);
    assert_eq!(list_tab_urls(&browser.debugging_url), [url]);
}

#[test]
fn keep_open_preserves_final_page() {
    let server = TestServer::serve_page("<a href='/?done'>Go</a>");
    let final_url = format!("{}/?done", server.url);
    let browser = ExternalBrowser::launch("about:blank");
    run_task(
        &Sandbox::default(),
        &build_click_task(&server.url, "Go"),
        &["--cdp-url", &browser.debugging_url, "--keep-open"],
    );
    assert!(list_tab_urls(&browser.debugging_url).contains(&final_url));

    let sandbox = Sandbox::default();
    let profile = sandbox.path().join("profile");
    sandbox.write("task.json", &build_click_task(&server.url, "Go").to_string());
    run_checked(&mut sandbox.build_command("run task.json --keep-open --profile profile"));
    let open_tabs = list_tab_urls(&read_debugging_url(&profile).unwrap());
    kill_browser_processes(&profile, "");
    assert_eq!(open_tabs, [final_url]);
}

#[test]
fn only_named_profile_persists_cookies() {
    let server = TestServer::serve_page(
        "<button onclick=\"hit(document.cookie); document.cookie = 'user=ada; max-age=999'\">Go</button>",
    );
    let sandbox = Sandbox::default();
    for args in [&["--profile", "kept"][..], &["--profile", "kept"], &[], &[]] {
        run_task(&sandbox, &build_click_task(&server.url, "Go"), args);
    }
    assert_eq!(server.hits(), ["", "user=ada", "", ""]);
}

#[test]
fn reports_page_crash_and_browser_loss() {
    for reason in ["PAGE_CRASHED", "BROWSER_LOST"] {
        let server = TestServer::serve_page("<button onclick=\"hit('go')\">Go</button>");
        let browser = ExternalBrowser::launch("about:blank");
        let task = json!({"url": server.url, "steps": [{"do": "click", "name": "Go"}, {"do": "click", "name": "Never there"}]});
        let output = run_task_with_signal(
            &Sandbox::default(),
            &task,
            &["--cdp-url", &browser.debugging_url, "--step-timeout-ms", "60000"],
            || {
                match (server.hits().is_empty(), reason) {
                    (true, _) => {}
                    (_, "BROWSER_LOST") => browser.process.kill(),
                    _ => kill_browser_processes(browser.profile.path(), "--type=renderer"),
                }
                None
            },
        );
        assert_eq!((output.exit_code, output.json()["reason"].as_str()), (Some(1), Some(reason)), "{}", output.stdout);
    }
}

#[test]
fn rejects_certificate_unless_task_trusts_it() {
    let sandbox = Sandbox::default();
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        command.args(arguments.split(' ')).current_dir(sandbox.path()).stderr(Stdio::null());
        command
    };
    for name in ["site", "other"] {
        run_checked(&mut openssl(&format!(
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout {name}.key -out {name}.pem"
        )));
    }
    let serve_args = "s_server -accept 127.0.0.1:0 -www -cert site.pem -key site.key";
    let mut server = ChildGuard::spawn(openssl(serve_args).stdout(Stdio::piped()));
    let mut lines = take_stdout_lines(&mut server.0);
    let url = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(|url| format!("https://{url}/"))).unwrap();

    for (browser, status) in [
        (json!({}), "error"),
        (json!({"certificate": "other.pem"}), "error"),
        (json!({"certificate": "site.pem"}), "complete"),
    ] {
        let result = run_task(
            &sandbox,
            &json!({"url": url, "browser": browser, "steps": [{"do": "wait", "text": "s_server"}]}),
            &[],
        );
        assert_eq!(result["status"], status, "{result}");
        assert_eq!(result["message"].as_str().unwrap().contains("certificate"), status == "error");
    }
}

#[test]
fn http_authentication_reads_password_from_secret() {
    let handle_request = async |headers: HeaderMap| match headers
        .get("authorization")
        .is_some_and(|value| value == "Basic YWRhOm9wZW4tc2VzYW1l")
    {
        true => Ok(Html("<button>Inside</button>")),
        false => Err((StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=staging")], "Who are you?")),
    };
    let server = HttpServer::start(Router::new().fallback(handle_request));
    let mut task = build_click_task(&server.url(), "Inside");
    task["browser"] = json!({"http_auth": {"username": "ada", "secret": "staging"}});

    for (password, secret, should_complete) in [
        ("open-sesame", "staging=PASS", true),
        ("wrong-words", "staging=PASS", false),
        ("open-sesame", "staging=PASS@https://elsewhere.example", false),
    ] {
        let mut sandbox = Sandbox::default();
        sandbox.set_env("PASS", password);
        let result = run_task(&sandbox, &task, &["--secret", secret, "--step-timeout-ms", "1000"]);
        assert_eq!(result["status"] == "complete", should_complete, "{result}");
    }
}

#[test]
fn headed_browser_adds_no_elements_to_page() {
    let server = TestServer::serve_page(
        "<button onclick=\"hit([navigator.userAgent.includes('Headless'), document.body.childElementCount])\">Go</button>",
    );
    let sandbox = Sandbox::default();
    sandbox.write("task.json", &build_click_task(&server.url, "Go").to_string());
    run_checked(
        sandbox.build_external_command("sh").args(["-c", r#"xvfb-run -a "$PILOTHOUSE" run task.json --headed"#]),
    );
    assert_eq!(server.hits(), ["false,1"]);
}

#[test]
fn attached_tab_aborts_a_sensitive_request() {
    let server = TestServer::serve_page(
        "<button onclick=\"fetch('/projects/4',{method:'DELETE'})\">Tidy up</button><script>hit('loaded')</script>",
    );
    let browser = ExternalBrowser::launch(&format!("{}/", server.url));
    wait_until("the page to load", || server.hits().pop());
    let task = json!({"steps": [{"do": "click", "name": "Tidy up"}]});
    let args = ["--cdp-url", &browser.debugging_url, "--attach", "--authorize"];
    let result = run_task(&Sandbox::default(), &task, &args[..3]);
    assert_eq!((result["status"].as_str(), server.count_requests("/projects/4")), (Some("needs_confirmation"), 0));
    let result = run_task(&Sandbox::default(), &task, &args);
    assert_eq!((result["status"].as_str(), server.count_requests("/projects/4")), (Some("complete"), 1));
}

#[test]
fn connected_browser_repeats_the_action_of_an_approved_request() {
    let other_server =
        TestServer::serve_page("<script>setInterval(() => fetch('/own', {method: 'DELETE'}), 50)</script>");
    let browser = ExternalBrowser::launch(&format!("{}/", other_server.url));
    let case = r#"
        page = '''<button onclick="hit('clicked');fetch('/projects/4',{method:'DELETE'})">Tidy up</button>'''
        steps = [{do="click", name="Tidy up"}]
    "#;
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut run = RunDriver::start(case, |options| options.browser.cdp_url = Some(browser.debugging_url.clone()));
        let (id, request) = run.wait_for_approval_request().await;
        assert!(request.explanation.contains("aborted"), "{}", request.explanation);
        let own_count = other_server.count_requests("/own");
        wait_until("the other tab's request", || (other_server.count_requests("/own") > own_count).then_some(()));
        run.answer_prompt(id, true, None);
        assert_eq!(run.wait_for_result().await.status, Status::Complete);
        assert_eq!((run.server.hits().len(), run.server.count_requests("/projects/4")), (2, 1));
    });
}

#[test]
fn launched_browser_requests_no_other_host() {
    // The proxy forwards nothing. The browser bypasses it for the page, which is on loopback.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = TestServer::serve_page(
        "<form action=/><label>Email <input name=email></label><label>Password <input name=word type=password></label>
         <button>Sign in</button></form><script>if(location.search)document.body.innerHTML='Welcome'</script>",
    );
    let mut sandbox = Sandbox::default();
    let (browser, address) = (find_browser(None).unwrap(), proxy.local_addr().unwrap());
    let script = format!("#!/bin/sh\nexec '{}' \"$@\" --proxy-server=http://{address}\n", browser.display());
    sandbox.write_executable("browser.sh", &script);
    sandbox.set_env("PILOTHOUSE_BROWSER", &sandbox.path().join("browser.sh").display().to_string());
    // A sign-in starts the password leak check. The other requests follow the launch within the wait.
    let steps = json!([
        {"do": "type", "name": "Email", "text": "ada@example.com"},
        {"do": "type", "name": "Password", "text": "violet-ferry-9041"},
        {"do": "click", "name": "Sign in"},
        {"do": "wait", "ms": 4000},
    ]);
    let result = run_task(&sandbox, &json!({"url": server.url, "steps": steps}), &[]);
    assert_eq!(result["status"], "complete", "{result}");

    proxy.set_nonblocking(true).unwrap();
    let read_request_line = |stream| BufReader::new(stream).lines().next().and_then(Result::ok);
    let requests: Vec<_> = proxy.incoming().map_while(Result::ok).map(read_request_line).collect();
    assert_eq!(requests, []);
}
