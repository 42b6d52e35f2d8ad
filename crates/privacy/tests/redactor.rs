//! What the redactor replaces, what it keeps, and where it restores a token.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pilothouse_core::{Action, Base64Image, Control, Digest, InputValue, Target};
use pilothouse_privacy::{ExposeSecret, Redactor, SecretError, secret_store::SecretSpec};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

const SHOP: &str = "https://shop.example";
const OTHER: &str = "https://other.example";

#[expect(clippy::disallowed_methods, reason = "these tests add their own secrets")]
fn build_redactor() -> Redactor {
    Redactor::load(&[], None).unwrap()
}

fn build_redactor_with(secret: &str) -> Redactor {
    let redactor = build_redactor();
    redactor.add_secret("s", secret.into(), vec![format!("{SHOP}/sign-in")]);
    redactor
}

#[test]
fn replaces_patterns_with_tokens() {
    // Joined here so that secret scanners do not flag this file.
    let key = ["sk", "live", "a1B2c3D4e5F6g7H8"].join("_");
    for (text, redacted) in [
        ("Card 4242 4242 4242 4242 12 28", "Card ‹card:1› 12 28"),
        ("Order 1042 4242-4242-4242-4242.", "Order 1042 ‹card:1›."),
        ("3782 822463 10005 or 378282246310005", "‹card:1› or ‹card:1›"),
        ("?n=pay%204242%204242%204242%204242&m=5555+5555+5555+4444", "?n=pay%20‹card:1›&m=‹card:2›"),
        ("卡号4242\u{a0}4242\u{a0}4242\u{a0}4242元", "卡号‹card:1›元"),
        ("GB82 WEST 1234 5698 7654 32 BIC", "‹iban:1› BIC"),
        ("to de89370400440532013000", "to ‹iban:1›"),
        ("SSN 219-09-9999, SSN: 219099999", "SSN ‹ssn:1›, SSN: ‹ssn:1›"),
        ("t=eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln&x", "t=‹jwt:1›&x"),
        (&format!("use {key}."), "use ‹key:1›."),
        ("?api_key=0f9e8d7c6b5a49382716&x=1", "?api_key=‹key:1›&x=1"),
        ("/delete?id=4&csrf_token=9f%2B8d7c6b5a49382716%3D#top", "/delete?id=4&csrf_token=‹key:1›#top"),
        ("/cart;jsessionid=1A530637289A03B07199A44E8D531427?n=2", "/cart;jsessionid=‹key:1›?n=2"),
        (&format!("/?token={}", ["sk", "live", "abcdefghijkl"].join("_")), "/?token=‹key:1›"),
        ("See /reset?token=0f9e8d7c6b5a49382716.c2ln.", "See /reset?token=‹key:1›."),
    ] {
        assert_eq!(build_redactor().redact_text(text, SHOP), redacted);
    }
}

#[test]
fn keeps_text_that_only_resembles_a_pattern() {
    for text in [
        "Tracking 4242 4242 4242 4243",
        "probability 0.4242424242424242",
        "at 1798901234567 ms",
        "GB83 WEST 1234 5698 7654 32",
        "call 219-099-9999 about part A-219-09-9999",
        "/sk-learn-in-10-short-lessons and task-0123456789abcdef01",
        "/glossary?token=the-word-for-a-unit-of-text&sid=12",
        "100% of %zz, %2",
    ] {
        assert_eq!(build_redactor().redact_text(text, SHOP), text);
    }
}

#[test]
fn matches_secret_in_rendered_forms() {
    for (secret, text, redacted) in [
        ("open  sesame\t9", "Said: OPEN SESAME 9!", "Said: ‹secret:s›!"),
        ("straße-weiß", "STRASSE-WEISS", "‹secret:s›"),
        ("a<b>&c\"def", "a&lt;b&gt;&amp;c&quot;def", "‹secret:s›"),
        ("marmalade", "MARMA\nLADE", "‹secret:s›"),
        ("a-very-long-passphrase", "Sent a-very-long-pa…", "Sent ‹secret:s›…"),
        ("4711", "PIN 4711, order 147110", "PIN ‹secret:s›, order 147110"),
        ("127", "[127] link 127.0.0.1 code 127", "[127] link 127.0.0.1 code ‹secret:s›"),
        ("in", "Sign in to continue", "Sign in to continue"),
        ("in", "/next?p=in&q=inn", "/next?p=‹secret:s›&q=inn"),
        ("secret", "‹secret:s› is secret", "‹secret:s› is ‹secret:s›"),
        ("hunter2", "‹secret:hunter2›", "‹secret:‹secret:s››"),
    ] {
        assert_eq!(build_redactor_with(secret).redact_text(text, SHOP), redacted);
    }
    let long: String = (0..400).map(|number| format!("{number:x}-")).collect();
    assert_eq!(build_redactor_with(&long).redact_text(&format!("<{long}>"), SHOP), "<‹secret:s›>");
}

#[test]
fn restores_tokens_only_on_their_origin() {
    let redactor = build_redactor_with("hunter2");
    let text = redactor.redact_text("4242 4242 4242 4242 hunter2 ‹quoted›", &format!("{SHOP}/pay"));
    assert_eq!(redactor.restore(&text, SHOP).unwrap().expose_secret(), "4242 4242 4242 4242 hunter2 ‹quoted›");
    for token in ["‹card:1›", "‹secret:s›"] {
        assert!(matches!(redactor.restore(token, OTHER), Err(SecretError::WrongOrigin { .. })));
    }
    assert!(matches!(redactor.restore("‹card:2›", SHOP), Err(SecretError::Unknown(_))));
    assert!(redactor.get_secret("s", "http://shop.example").is_err());
    assert_eq!(redactor.get_token_suffix("‹card:1›").unwrap(), "4242");
    assert!(redactor.reveal("‹secret:s›").is_none());
}

#[test]
fn redacts_strings_and_data_keys_but_not_enum_tags() {
    let build_action = |text: &str| Action::Type {
        target: Target { name: text.to_owned(), ..Target::default() },
        value: InputValue::Text { text: text.to_owned() },
    };
    for tag in ["type", "text"] {
        assert_eq!(*build_redactor_with(tag).redact(build_action(tag)), build_action("‹secret:s›"));
    }
    let extracted = build_redactor_with("hunter2").redact(json!({ "data": [{ "hunter2": 1, "digest": "hunter2" }] }));
    assert_eq!(*extracted, json!({ "data": [{ "‹secret:s›": 1, "digest": "‹secret:s›" }] }));
}

#[test]
fn exempts_hashes_and_images_by_type() {
    let (fingerprint, image) = (Digest::hash("control"), Base64Image::encode(b"not a secret"));
    let control = Control { name: fingerprint.as_str().into(), fingerprint: fingerprint.clone(), ..Control::default() };
    let redacted = build_redactor_with(fingerprint.as_str()).redact(control);
    assert_eq!((redacted.name.as_str(), &redacted.fingerprint), ("‹secret:s›", &fingerprint));
    assert_eq!(*build_redactor_with(image.as_str()).redact(image.clone()), image);
}

#[test]
fn parses_secret_spec_and_never_echoes_invalid_input() {
    for (input, expected) in [
        ("p=VAR@https://Shop.example/in", "p=VAR@https://shop.example"),
        ("code=totp:keychain:work", "code=totp:keychain:work"),
        ("p=bitwarden:ada@example.com", "p=bitwarden:ada@example.com/password"),
        ("code=bitwarden:Shop/totp@https://shop.example", "code=totp:bitwarden:Shop/totp@https://shop.example"),
    ] {
        assert_eq!(input.parse::<SecretSpec>().unwrap().to_string(), expected);
    }
    for input in ["hunter2", "p=hunter2!", "p=x@hunter2", "=VAR", "p=bitwarden:--hunter2"] {
        assert!(!input.parse::<SecretSpec>().unwrap_err().to_string().contains("hunter2"), "{input}");
    }
}

fn build_encodings(secret: &str) -> Vec<String> {
    let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let quoted = |text: &str| json!(text).to_string().strip_circumfix('"', '"').unwrap().to_owned();
    let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    vec![
        secret.to_owned(),
        secret.to_uppercase(),
        percent(secret).to_lowercase(),
        percent(&form),
        form,
        quoted(secret),
        quoted(&quoted(secret)),
        percent(&quoted(secret)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn redacts_every_encoding_of_a_secret(secret in r#"[a-z][ -~éß日😀]{5,14}[0-9]"#, user in "[a-z]{0,5}") {
        let redactor = build_redactor_with(&secret);
        for encoding in build_encodings(&secret) {
            let redacted = redactor.redact_text(&format!("→{encoding}←"), SHOP);
            prop_assert_eq!(&redacted, "→‹secret:s›←", "{}", encoding);
            prop_assert_eq!(redactor.redact_text(&redacted, SHOP), redacted);
        }
        let message = format!("{user}:{secret}!");
        for encoded in [STANDARD.encode(&message), URL_SAFE_NO_PAD.encode(&message)] {
            let covered: usize = redactor.find_spans(&encoded).iter().map(|span| span.len()).sum();
            prop_assert!(covered >= secret.len() * 4 / 3, "{}", encoded);
        }
    }

    #[test]
    fn restore_inverts_redact(pieces in prop::collection::vec(
        "4242424242424242|GB82WEST12345698765432|219-09-9999|%[0-9a-f]{0,2}|[0-9]{1,5}|[A-Z]{2}|[‹›é日 .+-]", 0..200,
    )) {
        let (redactor, text) = (build_redactor(), pieces.concat());
        let restored = redactor.restore(&redactor.redact_text(&text, SHOP), SHOP).unwrap();
        let strip_separators = |text: &str| text.replace("%20", "").replace([' ', '.', '+', '-'], "");
        prop_assert_eq!(strip_separators(restored.expose_secret()), strip_separators(&text));
    }
}
