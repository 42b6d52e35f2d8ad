//! Inserts a secret into every input that a page controls, and checks that no output contains it.

use pilothouse_tests::{Case, run_case};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

/// After the secret is typed, the page echoes it through every channel. The run stops at an approval that quotes it.
const CASE: &str = r#"
    goal = "Sign in, then pay"
    args = ["--secret", "password=PLANTED", "--frames"]
    inputs = [{name="Password", secret="password"}]
    page = '''<label>Password <input type=password id=field oninput="hit('typed')"></label><button id=go>Sign in</button><main></main>
    <script>go.onclick = () => {
      const secret = field.value, inAddress = encodeURIComponent(secret), main = document.querySelector('main');
      const add = (tag, fields) => main.appendChild(Object.assign(document.createElement(tag), fields));
      const base64 = btoa(String.fromCharCode(...new TextEncoder().encode(secret)));
      for (const text of [secret, inAddress, JSON.stringify(secret), base64]) add('p', {textContent: `Said ${text}`});
      add('p', {}).append(add('b', {textContent: secret.slice(0, 4)}), secret.slice(4));
      add('p', {role: 'alert', textContent: secret});
      add('input', {value: secret, placeholder: secret, title: secret});
      add('select', {ariaLabel: 'Hint'}).append(new Option('None'), new Option(secret));
      add('a', {textContent: `Link ${secret}`, href: `/away?${new URLSearchParams({secret})}`});
      add('iframe', {src: `{OTHER}/frame?${inAddress}`});
      add('form', {action: `/pay/${inAddress}`, method: 'post'}).append(secret, add('button', {textContent: `Pay ${secret}`}));
      document.title = secret;
      history.replaceState(null, '', `?said=${inAddress}#${base64}`);
      console.error(secret);
      fetch(`/missing/${inAddress}`);
      alert(secret);
      hit('planted');
      throw new Error(secret);
    }</script>'''
    pages."/frame" = '''<body><script>document.body.append(decodeURIComponent(location.search.slice(1)))</script>'''
    decisions = [
        {op="TYPE_TEXT", target="Password", hit="typed"},
        {op="CLICK", target="Sign in", hit="planted"},
        {op="CLICK", target="Pay", hit="never"},
    ]
    expected_status = "needs_confirmation"
    expected_message = ["Pay ‹secret:password›"]
    expected_journal = ["Said ‹secret:password›"]
    expected_hits = ["typed", "planted"]
"#;

proptest! {
    #![proptest_config(Config { cases: 6, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_output_contains_secret(prefix in "[a-zA-Z]{7}", special_characters in r#"[ "'\\/&%+=<>#?éß東🙂]{1,5}"#, suffix in "[a-z0-9]{7}") {
        let secret = format!("{prefix}{special_characters}{suffix}");
        let mut case = Case::parse(CASE);
        case.env.insert("PLANTED".into(), secret.clone());
        // The alphanumeric prefix and suffix survive escaping, so they detect an encoding that the redactor missed.
        case.forbidden_text = vec![secret, prefix, suffix];
        prop_assert_eq!(run_case(&case), Vec::<String>::new());
    }
}
