//! A client session passes through the same gates as a task.

use pilothouse_agent::{InteractionMode, RunOptions, Session, SiteMode};
use pilothouse_browser::ObserveOptions;
use pilothouse_core::{Action, DeliveryStatus, ParsedStep, Reason, Status, Target, Task};
use pilothouse_tests::{TestServer, set_up_case};
use tempfile::TempDir;

const SHOP_CASE: &str = r#"
    page = '''<button onclick="hit(this.textContent);this.textContent='Unsubscribe'">Subscribe to tides</button>
        <button onclick="hit('paid')">Pay now</button><button onclick="hit('map');document.body.append('Map open')">Map</button>'''
    pages."/two" = '''<h1>Second page</h1>'''
    goal = "unused"
"#;

async fn open_session(configure: impl FnOnce(&mut RunOptions)) -> (Session, TestServer, TempDir) {
    let (server, mut options, runs_directory) = set_up_case(SHOP_CASE);
    options.interaction_mode = InteractionMode::NonInteractive;
    configure(&mut options);
    let (mut session, _) = options.validate().unwrap().start_session("a test client").unwrap();
    session.act(Action::Navigate { url: server.url.clone() }).await.ok();
    (session, server, runs_directory)
}

#[tokio::test]
async fn client_acts_but_cannot_authorize_or_leave_scope() {
    let (mut session, server, _runs_directory) = open_session(|_| {}).await;
    let subscribe = session.observe(&ObserveOptions::default()).await.unwrap().controls[0].id;
    let outcome = session.act(Action::Click { target: subscribe }).await.unwrap();
    assert_eq!(outcome.result.unwrap().delivery, DeliveryStatus::EffectSeen);
    assert_eq!(outcome.observation.controls[0].name, "Unsubscribe");

    let click_pay = Action::Click { target: Target { name: "Pay now".into(), ..Target::default() } };
    let error = session.run_step(ParsedStep::Act { action: click_pay, confirm: true }).await.err().unwrap();
    assert_eq!(error.status, Status::NeedsConfirmation);

    let out_of_scope_url = server.expand_urls("{OTHER}/abroad");
    let task = Task { url: Some(out_of_scope_url.clone()), goal: Some("Click Map".into()), ..Task::default() };
    let pages = session.read_urls(&[server.expand_urls("{SITE}/two"), out_of_scope_url]).await.unwrap();
    assert_eq!(pages[0].as_ref().unwrap().blocks[0].text, "Second page");
    assert_eq!(pages[1].as_ref().unwrap_err().reason, Some(Reason::DomainBlocked));
    assert_eq!(session.run_task(Task { url: None, ..task.clone() }).await.status, Status::Complete);
    assert_eq!(session.run_task(task).await.reason, Some(Reason::DomainBlocked));

    assert_eq!(session.close().await.status, Status::Complete);
    assert_eq!(server.hits(), ["Subscribe to tides", "map"]);
    assert!(!server.request_log().paths.contains(&"/abroad".to_owned()));
}

#[tokio::test]
async fn disabled_site_rejects_reads_and_actions() {
    let (mut session, server, _runs_directory) =
        open_session(|options| options.sites = [("127.0.0.1".into(), SiteMode::Off)].into()).await;
    let click_map = Action::Click { target: Target { name: "Map".into(), ..Target::default() } };
    let errors = [
        session.observe(&ObserveOptions::default()).await.err(),
        session.search_controls("Map").await.err(),
        session.read_content().await.err(),
        session.screenshot().await.err(),
        session.run_step(ParsedStep::Act { action: click_map, confirm: false }).await.err(),
        session.run_step(ParsedStep::WaitForText("Map".into())).await.err(),
        session.read_urls(std::slice::from_ref(&server.url)).await.unwrap().remove(0).err(),
    ];
    assert_eq!(errors.map(|error| error?.reason), [Some(Reason::SitePolicy); 7]);
    let assertion_task = Task::parse("assertions: [{textContains: Map}]").unwrap();
    assert_eq!(session.run_task(assertion_task).await.reason, Some(Reason::SitePolicy));
    session.close().await;
    assert_eq!(server.hits(), [""; 0]);
}
