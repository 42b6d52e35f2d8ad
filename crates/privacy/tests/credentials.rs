//! Credentials that are recognized by their format, by their context, or by being written in a goal.

use pilothouse_privacy::{ExposeSecret, LabelledText, Redactor, SecretError, field_labels::is_private_label};
use proptest::{prelude::*, test_runner::RngSeed};

const SITE: &str = "https://shop.example";
const HEX: &str = "7be41c09d2a85f36e0b19c47aa53d8f6214e90cb";
const UUID: &str = "3f2b8c1e-9a47-4d05-b6e3-71c0d85a92f4";

#[expect(clippy::disallowed_methods, reason = "these tests add their own secrets")]
fn build_redactor() -> Redactor {
    Redactor::load(&[], None).unwrap()
}

fn expand_values(text: &str) -> String {
    text.replace("HEX", HEX).replace("UUID", UUID)
}

/// Checks texts in which `⟦…⟧` marks exactly what `find_spans` must match after `prepare`.
fn assert_marked_spans(marked_texts: &[&str], prepare: impl Fn(&Redactor, &str)) {
    let mut failures = Vec::new();
    for expected in marked_texts.iter().map(|text| expand_values(text)) {
        let (redactor, mut actual) = (build_redactor(), expected.replace(['⟦', '⟧'], ""));
        prepare(&redactor, &actual);
        for span in redactor.find_spans(&actual).into_iter().rev() {
            actual.insert(span.end, '⟧');
            actual.insert(span.start, '⟦');
        }
        failures.extend((actual != expected).then_some(actual));
    }
    assert!(failures.is_empty(), "unexpected spans: {failures:#?}");
}

fn build_labelled_text(text: &str, labels: &[&str]) -> LabelledText {
    let labels = labels.iter().map(|label| (*label).to_owned()).collect();
    LabelledText { text: expand_values(text), labels, ..LabelledText::default() }
}

#[test]
fn finds_credentials_by_format() {
    let texts = [
        "⟦-----BEGIN PGP PRIVATE KEY BLOCK-----\nComment: Ada <ada@example.com>\n\nlQOYBGHx\n=Zq3f\n-----END PGP PRIVATE KEY BLOCK-----⟧ Done",
        "⟦---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ---- P2/56wAAA+4AAAA3 ---- END SSH2 ENCRYPTED PRIVATE KEY ----⟧",
        "⟦-----BEGIN EC PRIVATE KEY----- MHcCAQEEIBkg4LVWM9nuwNSk⟧ and so on",
        "-----BEGIN CERTIFICATE----- MHcCAQEEIBkg4LVWM9nuwNSk -----END CERTIFICATE-----",
        "Private-Lines: 1\n⟦AAAAIGx0Zq3fP2x9LVWM9nuwNSk⟧\nPrivate-MAC: 12",
        "Open ⟦otpauth://totp/Acme:ada?secret=KRSXG5CTMVRXEZLU&issuer=Acme⟧ there",
        "/qr?data=⟦otpauth%3A%2F%2Ftotp%2FAcme%3Fsecret%3DKRSXG5CTMVRXEZLU⟧",
        "postgres://app:⟦Quince@7781x⟧@db.example:5432/shop",
        "redis://:⟦hunter⟧@cache.example and amqp://app:${PASSWORD}@queue.example",
        "http://shop.example:8080?email=ada@example.com",
        "Server=db;User Id=app;Password=⟦hunter⟧;Encrypt=true",
        "/login?user=ada&password=⟦open+sesame⟧&show_password=true",
        "Authorization: Basic ⟦YWRhOm9wZW4gc2VzYW1l⟧",
    ];
    assert_marked_spans(&texts, |_, _| {});
}

#[test]
fn finds_credentials_by_sentence() {
    let texts = [
        "The token “⟦HEX⟧” was issued.",
        "Your API key is ⟦UUID⟧.",
        "Your access token was created. Copy it now: ⟦HEX⟧",
        "⟦HEX⟧ is your new API key.",
        "Your new password for Build server is: ⟦qT4m Zx9K b2Lw 7HcV n5Rd Yp3s⟧",
        "Enter this key ⟦jbsw y3dp ehpk 3pxp⟧ into your app",
        "Add ⟦KRSXG5CTMVRXEZLU⟧ as the secret",
        "In your authenticator app, enter ⟦KRSXG5CTMVRXEZLU⟧",
        r#"{"id":"UUID","clientSecret":"⟦Zx9Kb2Lw7HcVn5RdYp3s⟧"}"#,
        "export SERVICE_TOKEN=⟦Zx9Kb2Lw7HcVn5RdYp3s==⟧",
        "curl -H 'Authorization: Token ⟦HEX⟧' https://shop.example/",
        "Temporary password: ⟦tulip-88!⟧",
        "PIN: ⟦4711⟧",
        "Use ⟦HEX⟧ to authenticate.",
        "Can't scan? Enter this code: ⟦KRSX G5CT MVRX EZLU⟧",
        "Save these one-time codes: ⟦4f9a1-c07be⟧",
        "Recovery codes: ⟦4f9a1-c07be⟧, ⟦83920-11745⟧ and ⟦x7k2m-9qp4z⟧",
        "Backup tokens: ⟦kq3mzt4a⟧ ⟦abuzeqik⟧ ⟦w7hxp2nd⟧",
        "Seed phrase: ⟦abandon ability able about above absent absorb abstract absurd abuse access accident⟧",
        "API-Schlüssel: ⟦HEX⟧",
        "您的密钥是⟦HEX⟧",
    ];
    assert_marked_spans(&texts, |_, _| {});
}

#[test]
fn keeps_identifiers_near_credential_words() {
    let texts = [
        "Fix token refresh in HEX",
        "Rotate the API key in commit HEX",
        "Rotate the API key | ada | HEX",
        "Key ID: UUID",
        "Public key: Zx9Kb2Lw7HcVn5RdYp3s",
        "Idempotency key UUID",
        "API key revoked. Deployed HEX",
        "Token ⟦Zx9Kb2Lw7HcVn5RdYp3s⟧ was used for order UUID",
        "Key: PROJ-1234, key uploads/2024/7be41c09d2a85f36.jpg, key billing-address-line-2",
        "Token expires 2027-01-09T06:45:53Z",
        "Password changed 2027-01-09, password: required, password 12-character minimum",
        "Reset password | ada1990 | Password ada@example.com",
        "Shipping 1234567 costs 1200 tokens",
        "[12] textbox \"PIN\" [123] button \"Go\"",
    ];
    assert_marked_spans(&texts, |_, _| {});
}

#[test]
fn learns_credentials_from_page_labels() {
    let rows: [(&str, &[&str], bool); 17] = [
        ("HEX", &["Key"], true),
        ("UUID", &["Secret (shown once)"], true),
        ("HEX", &["Value", "DEPLOY_TOKEN"], true),
        ("HEX", &["Nightly export", "API tokens"], true),
        ("HEX", &["Store your API key safely, since it opens your account."], true),
        ("Xy7!tulip", &["Initial password"], true),
        ("1234 5678", &["Keep these somewhere safe.", "Backup codes"], true),
        ("JBSW Y3DP EHPK 3PXP", &["Or enter this code manually:", "Two-factor authentication"], true),
        ("HEX", &["Commit", "API tokens"], false),
        ("HEX", &["Fix token refresh", "History"], false),
        ("UUID", &["Client ID", "Credentials"], false),
        ("UUID", &["Region", "API keys"], false),
        ("HEX", &["Fingerprint", "Keys"], false),
        ("ada1990", &["Created by", "Password"], false),
        ("PROJ-1234", &["Key"], false),
        ("nightly-export-2027", &["Token"], false),
        ("2027-01-09", &["Recovery codes"], false),
    ];
    for (text, labels, is_credential) in rows {
        let (redactor, entry) = (build_redactor(), build_labelled_text(text, labels));
        redactor.learn_credentials(std::slice::from_ref(&entry));
        assert_eq!(redactor.redact_text(&entry.text, SITE) == "‹key:1›", is_credential, "{entry:?}");
        // The frame scanner searches the page again when this changes.
        assert_eq!(redactor.secret_count() > 0, is_credential);
    }
}

#[test]
fn finds_learned_credential_without_its_label() {
    let texts = ["/keys/⟦HEX⟧/edit", "⟦7BE41C09D2A8 5F36⟧… was used", "7be41c0 is a commit", "⟦4711⟧ but not 147110"];
    assert_marked_spans(&texts, |redactor, _| {
        redactor.learn_credentials(&[build_labelled_text("HEX", &["Key"]), build_labelled_text("4711", &["PIN"])]);
    });
    let lines = vec![HEX.to_owned(), format!("The token {HEX} was issued.")];
    assert_eq!(build_redactor().redact(lines).into_inner(), ["‹key:1›", "The token ‹key:1› was issued."]);
}

#[test]
fn column_header_overrides_words_in_the_row() {
    assert_marked_spans(&["Rotate the API key | HEX"], |redactor, _| {
        redactor.learn_credentials(&[build_labelled_text("HEX", &["Commit", "Rotate the API key"])]);
    });
}

#[test]
fn finds_passwords_in_goals() {
    let goals = [
        "Sign in as ada with password ⟦Tangerine42x⟧",
        "Log in with username ada and password ⟦hunter⟧, then open Orders",
        "Log in with the password \"⟦open sesame⟧\".",
        "Log in (user: ada, password: ⟦hunter⟧)",
        "Enter ⟦hunter⟧ as the password and press Enter",
        "Type '⟦open sesame⟧' into the \"Password\" field",
        "Change my password from ⟦Quince7781⟧ to ⟦Tangerine42!⟧",
        "Set the password of user bob to ⟦marmalade⟧",
        "Sign in as ada with ⟦Tangerine42x⟧",
        "Log in as ada@example.com / ⟦hunter⟧",
        "Unlock the card with PIN ⟦4711⟧",
        "Melde dich mit dem Passwort ⟦Quince7781⟧ an",
        "用密码⟦Quince7781⟧登录",
        "Log in as grace using my password",
        "Sign in with the saved password and open order 123456",
        "Reset the password for \"alice\"",
        "Set the password hint to blue",
        "What is the password of the user alice?",
        "Click \"Forgot password\" and enter ada@example.com",
        "Use the password to log in",
    ];
    assert_marked_spans(&goals, Redactor::add_goal_literals);
}

#[test]
fn names_each_literal_once_and_restores_it_only_where_allowed() {
    let redactor = build_redactor();
    let names = ["tulip-88", "quince-77", "tulip-88", "password"].map(|value| redactor.add_literal("Password:", value));
    assert_eq!(names, ["password", "password_2", "password", "password_3"]);
    let text = redactor.redact_text("Password quince-77", SITE);
    assert_eq!(text, "Password ‹secret:password_2›");
    assert!(matches!(redactor.restore(&text, SITE), Err(SecretError::WrongOrigin { .. })));
    redactor.allow_literals(&text, SITE);
    assert_eq!(redactor.restore(&text, SITE).unwrap().expose_secret(), "Password quince-77");
    assert!(redactor.get_secret("password", SITE).is_err() && redactor.secret_names().is_empty());
}

#[test]
fn classifies_field_labels() {
    for label in ["Password", "PIN", "apiKey", "Card number", "Card", "Mot de passe", "Token", "新密码"] {
        assert!(is_private_label(label), "{label}");
    }
    for label in ["Token name", "Password hint", "PIN code", "Name on credit card", "Search secrets", "Shipping"] {
        assert!(!is_private_label(label), "{label}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(18), ..ProptestConfig::default() })]

    #[test]
    fn label_decides_whether_random_value_is_hidden(
        value in "[0-9a-f]{32,64}|[A-Za-z0-9]{24,48}|[A-Z2-7]{32}|[a-z]{2,4}_[A-Za-z0-9]{24}",
        label in "API key|Token|Client secret|Your new access token is|signing_key",
        identifier_label in "Commit|Order|Key ID|Checksum|Public key",
        separator in ": | = | \\| | ",
    ) {
        let redactor = build_redactor();
        let readable = format!("{identifier_label}{separator}{value}");
        prop_assert_eq!(&redactor.redact_text(&readable, SITE), &readable);
        let redacted = redactor.redact_text(&format!("{label}{separator}{value}"), SITE);
        prop_assert_eq!(redacted, format!("{label}{separator}‹key:1›"));
        prop_assert_eq!(redactor.redact_text(&readable, SITE), format!("{identifier_label}{separator}‹key:1›"));
    }

    #[test]
    fn goal_password_is_redacted_and_restored(password in "[A-Za-z]{3,6}[0-9][A-Za-z0-9#$%&*+@_-]{2,8}[a-z!]") {
        let (redactor, goal) = (build_redactor(), format!("Sign in as ada with password {password}, then open Orders"));
        redactor.add_goal_literals(&goal);
        let redacted = redactor.redact_text(&goal, SITE);
        prop_assert_eq!(&redacted, "Sign in as ada with password ‹secret:password›, then open Orders");
        redactor.allow_literals(&redacted, SITE);
        let restored = redactor.restore(&redacted, SITE).unwrap();
        prop_assert_eq!(restored.expose_secret(), goal);
    }

    #[test]
    fn spans_are_ordered_and_on_character_boundaries(pieces in prop::collection::vec(
        "password|token|key|PIN|recovery codes|sign in as|is|with|to|[a-f0-9]{4}|[A-Za-z0-9]{1,20}|://|-----BEGIN PRIVATE KEY-----|[ ]|[ ]|[\n:=.,/@\"'“”()‹›…é密码İ\u{a0}\u{3000}-]", 0..40,
    )) {
        let (redactor, text) = (build_redactor(), pieces.concat());
        redactor.add_goal_literals(&text);
        redactor.learn_credentials(&[build_labelled_text(&text, &["Recovery codes"])]);
        let mut previous_end = 0;
        for span in redactor.find_spans(&text) {
            prop_assert!(previous_end <= span.start && text.get(span.clone()).is_some_and(|it| !it.is_empty()));
            previous_end = span.end;
        }
    }
}
