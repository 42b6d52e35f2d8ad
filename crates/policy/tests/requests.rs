//! Tests the analysis of requests, and the matching of a user's rules.

use pilothouse_core::{ActionContext, Control, FieldChange, Rule, RuleDecision};
use pilothouse_policy::{
    RuleSubject, find_rule, propose_rule,
    risk::{RawRequest, RequestAnalysis, RequestEffect},
    validate_rules,
};
use proptest::{prelude::*, test_runner::RngSeed};

/// `line` is a method, a path and a body, separated by spaces.
fn analyze(line: &str, headers: &[(&str, &str)]) -> RequestAnalysis {
    let mut parts = line.splitn(3, ' ');
    let (method, path) = (parts.next().unwrap(), parts.next().unwrap());
    let (url, body) = (format!("https://shop.example{path}"), parts.next().unwrap_or_default());
    RawRequest { method, url: &url, headers: headers.to_vec(), body }.analyze()
}

fn check_effects(is_expected: fn(&RequestEffect) -> bool, lines: &[&str]) {
    let effects = lines.iter().map(|line| (*line, analyze(line, &[]).effect));
    assert_eq!(Vec::from_iter(effects.filter(|(_, effect)| !is_expected(effect))), []);
}

#[test]
fn recognises_reads() {
    check_effects(
        |effect| *effect == RequestEffect::Read,
        &[
            "GET /orders/3",
            "GET /help/delete-account",
            "GET /issues?action=search",
            "GET /mail?action=share&id=3",
            "GET /?controller=Task&action=confirm&id=3",
            "POST /api/products/search",
            "POST /index/_search {}",
            "POST /api/getDeletedItems",
            r#"POST /rpc {"method":"session-stats"}"#,
            r#"POST /json {"method":"core.get_config","params":[]}"#,
            r##"POST /graphql {"query":"# mutation\nquery { deletedItems { id } }"}"##,
            r#"POST /graphql [{"query":"{ a }"},{"query":"query B { b }"}]"#,
            r#"POST /api/search {"query":"drop shipping"}"#,
        ],
    );
}

#[test]
fn finds_harm_that_counts_in_the_background() {
    check_effects(
        |effect| matches!(effect, RequestEffect::Harmful(_)),
        &[
            "DELETE /api/projects/4",
            "DELETE /api/sessions/4",
            "DELETE /analytics/reports/4",
            "POST /items/4 a=1&_method=delete",
            "POST /items/4?_method=DELETE",
            "POST /items/4/delete/",
            "POST /delete/report",
            "POST /v1/instances/vm-204:restart",
            "POST /trpc/user.deleteMany",
            "POST /cart/pay",
            "POST /index.php action=deleteuser",
            r#"POST /rpc {"method":"recording-remove"}"#,
            r#"POST /rpc [{"method":"list"},{"method":"findAndDelete"}]"#,
            r#"POST /web/call {"method":"call","params":{"method":"destroy"}}"#,
            r#"POST /graphql {"query":"query A { a } mutation B { harmless: deleteTeam { id } }"}"#,
            r#"POST /graphql {"query":"mutation { ...F } fragment F on Mutation { deleteTeam }"}"#,
            r#"POST /graphql {"operationName":"DeleteTeam","extensions":{}}"#,
            "GET /graphql?query=mutation{deleteTeam}",
            "POST /RPC2 <methodCall><methodName>system.shutdown</methodName></methodCall>",
            r#"WEBSOCKET /socket 42["delete_note",3]"#,
        ],
    );
}

#[test]
fn finds_harm_that_counts_after_an_action() {
    check_effects(
        |effect| matches!(effect, RequestEffect::Suspicious(_)),
        &[
            "GET /control?name=mailer&action=stop",
            "GET /control?action=clearlog",
            "GET /services/3/restart",
            "POST /keys/new",
            "POST /api/auth/keys",
            "PUT /teams/3/permissions",
            "POST /teams/3/members",
            "POST /orders",
            r#"PATCH /users/3 {"id":3,"isAdmin":true}"#,
            r#"PUT /users/3 {"user":{"active":false}}"#,
            r#"POST /query {"sql":"select 1; DROP TABLE users"}"#,
        ],
    );
}

#[test]
fn leaves_other_writes_unknown() {
    check_effects(
        |effect| *effect == RequestEffect::Unknown,
        &[
            "POST /api/v2/x7 7",
            "POST /orders/3/status",
            "POST /members/3/edit",
            "POST /api/dropdowns []",
            "PUT /api/list",
            "POST /invoices/3/collect",
            "POST /users/3/lock",
            "GET /tasks?action=close&id=3&csrf_token=a1",
            "POST /items _method=GET",
            r#"POST /todos {"task":"Delete old files"}"#,
            r#"PUT /users/3 {"name":"Ines","desk":"2A","role":"viewer"}"#,
            r#"POST /rpc [{"method":"list"},{"id":2}]"#,
            r#"POST /graphql {"query":"mutation { listItem(id: 3) }"}"#,
            r#"POST /graphql {"query":"query { a } } garbage"}"#,
        ],
    );
}

#[test]
fn recognises_routine_writes() {
    check_effects(
        |effect| *effect == RequestEffect::SignIn,
        &["POST /login", "POST /users/sign_in", "POST /oauth/token"],
    );
    check_effects(
        |effect| *effect == RequestEffect::Telemetry,
        &["POST /g/collect", r#"POST /analytics {"action":"delete"}"#],
    );
    check_effects(
        |effect| *effect == RequestEffect::Routine,
        &["DELETE /cart/items/3", "DELETE /api/session", "POST /timer/stop", "PUT /user/preferences"],
    );
}

#[test]
fn reads_overrides_and_operations_from_headers_and_multipart_bodies() {
    assert_eq!(analyze("POST /a", &[("X-HTTP-Method-Override", "delete")]).summary.method, "DELETE");
    let summary = analyze("POST /a", &[("SOAPAction", "\"urn:shop#RefundOrder\"")]).summary;
    assert_eq!(summary.to_string(), "POST https://shop.example/a (RefundOrder)");
    let body = "POST /a --x\r\nContent-Disposition: form-data; name=\"@action\"\r\n\r\nretire\r\n--x--";
    let summary = analyze(body, &[("Content-Type", "multipart/form-data; boundary=x")]).summary;
    assert_eq!(summary.operation.as_deref(), Some("@action=retire"));
}

fn parse_rule(keys: &str) -> Rule {
    toml::from_str(&format!("site = 'shop.example'\n{}", keys.replace("; ", "\n"))).unwrap()
}

fn build_context(control: &str) -> ActionContext {
    let target = Some(Control { name: control.into(), ..Control::default() });
    ActionContext { url: "https://www.shop.example/".into(), target, ..ActionContext::default() }
}

#[test]
fn amount_limit_needs_a_known_amount_in_its_currency() {
    let (rules, context) =
        ([parse_rule("control = 'pay now'; max_amount = '€50'; decision = 'allow'")], build_context("Pay now"));
    for (amount, expected) in [
        (Some("€50.00"), true),
        (Some("24,50 €"), true),
        (Some("EUR 3"), true),
        (Some("€50.01"), false),
        (Some("1.234 €"), false),
        (Some("€1,234"), false),
        (Some("$24"), false),
        (Some("24"), false),
        (None, false),
    ] {
        let subject = RuleSubject { context: &context, amount, request: None, is_change: true };
        assert_eq!(find_rule(&rules, subject).is_some(), expected, "{amount:?}");
    }
}

#[test]
fn strictest_matching_rule_wins() {
    let rules = [
        "decision = 'allow'",
        "request = 'post /people/*'; decision = 'deny'",
        "request = '* /teams'; decision = 'ask'",
    ]
    .map(parse_rule);
    let context = build_context("Save");
    for (line, expected) in [
        ("POST /people/7/edit", RuleDecision::Deny),
        ("POST //%70eople/7", RuleDecision::Deny),
        ("POST /people/", RuleDecision::Deny),
        ("PUT /teams/", RuleDecision::Ask),
        ("PUT /people/7", RuleDecision::Allow),
    ] {
        let summary = analyze(line, &[]).summary;
        let subject = RuleSubject { context: &context, amount: None, request: Some(&summary), is_change: true };
        assert_eq!(find_rule(&rules, subject).map(|rule| rule.decision), Some(expected), "{line}");
    }
    let other_site = ActionContext { url: "https://notshop.example/".into(), ..context };
    assert_eq!(
        find_rule(&rules, RuleSubject { context: &other_site, amount: None, request: None, is_change: true }),
        None
    );
}

#[test]
fn proposed_rule_allows_its_subject_and_no_other_change() {
    let mut context = build_context("Save");
    context.changed_fields.push(FieldChange { name: "Visibility".into(), ..FieldChange::default() });
    let summary = analyze(r#"POST /pages/41/rpc {"method":"publish"}"#, &[]).summary;
    let subject = RuleSubject { context: &context, amount: None, request: Some(&summary), is_change: true };
    let rules = [propose_rule(subject, false).unwrap()];
    assert_eq!(rules[0].request.as_deref(), Some("POST /pages/*/rpc publish"));
    assert!(find_rule(&rules, subject).is_some());

    let other_summary = analyze(r#"POST /pages/41/rpc {"method":"purge"}"#, &[]).summary;
    assert_eq!(find_rule(&rules, RuleSubject { request: Some(&other_summary), ..subject }), None);
    let mut other_context = context.clone();
    other_context.changed_fields.push(FieldChange { name: "Owner".into(), ..FieldChange::default() });
    assert_eq!(find_rule(&rules, RuleSubject { context: &other_context, ..subject }), None);

    for (control, is_payment) in [("OK", false), ("Pay now", true)] {
        let subject = RuleSubject { context: &build_context(control), amount: None, request: None, is_change: true };
        assert_eq!(propose_rule(subject, is_payment), None, "{control}");
    }
}

#[test]
fn invalid_rule_is_named_with_its_key() {
    for keys in ["request = '/orders'", "request = 'POST /a?b=c'", "max_amount = '50'", "control = ' '"] {
        let error = validate_rules(&[parse_rule(&format!("{keys}; decision = 'deny'"))]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("rule 1: `{}`", keys.split(' ').next().unwrap())), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn delete_is_never_a_read_whatever_its_body(path in "[a-zA-Z0-9/:._?=&-]{0,30}", body in r#"[\[\]{}":,a-z0-9 =&<>é]{0,60}"#) {
        let effect = analyze(&format!("DELETE /{path} {body}"), &[]).effect;
        prop_assert!(effect.is_write());
    }

    #[test]
    fn graphql_mutation_is_never_a_read(field in "[a-z][a-zA-Z]{0,12}", prefix in r"(query \{ a \} )?", depth in 0..200usize) {
        let query = format!("{prefix}mutation {{ {field} {} {} }}", "{ a ".repeat(depth), "}".repeat(depth));
        let effect = analyze(&format!("POST /graphql {}", serde_json::json!({"query": query})), &[]).effect;
        prop_assert_ne!(effect, RequestEffect::Read);
    }
}
