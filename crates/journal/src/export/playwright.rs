//! Renders a replay as a Playwright test. Text from the run appears only inside JSON string literals.

use pilothouse_core::{Action, Assertion, Control, Direction, Emulation, InputValue, Key};
use serde_json::{Value, json};

use super::replay::{Replay, ReplayAction, ReplayStep};

/// The name and source of each helper function, before those that it calls. A test includes only those that it needs.
const HELPERS: [(&str, &str); 13] = [
    ("secret", include_str!("playwright/secret.js.in")),
    ("approved", include_str!("playwright/approved.js.in")),
    ("trackActivity", include_str!("playwright/track-activity.js.in")),
    ("queueDialogAnswers", include_str!("playwright/queue-dialog-answers.js.in")),
    ("typeText", include_str!("playwright/type-text.js.in")),
    ("chooseOption", include_str!("playwright/choose-option.js.in")),
    ("uploadFiles", include_str!("playwright/upload-files.js.in")),
    ("findControl", include_str!("playwright/find-control.js.in")),
    ("hasText", include_str!("playwright/has-text.js.in")),
    ("waitForNewTab", include_str!("playwright/wait-for-new-tab.js.in")),
    ("findOpenTab", include_str!("playwright/find-open-tab.js.in")),
    ("findTab", include_str!("playwright/find-tab.js.in")),
    ("goBack", include_str!("playwright/go-back.js.in")),
];
const SCROLL_DISTANCE: i32 = 600;
const DEFAULT_VIEWPORT_SIZE: (u32, u32) = (1280, 800);
const TIMEOUT_PER_STEP_MS: usize = 15_000;
/// An action that took this long to settle probably waited for a timer, which Playwright cannot observe.
const MIN_TIMER_WAIT_MS: f64 = 200.0;
const MAX_TIMER_WAIT_MS: f64 = 1500.0;
/// In the order of the bits of `Key::modifiers`.
const MODIFIER_NAMES: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

pub(super) fn render_test(replay: &Replay, title: &str) -> String {
    let mut lines = vec![
        format!("test.setTimeout({});", (replay.steps.len() + 2) * TIMEOUT_PER_STEP_MS),
        "const activity = trackActivity(context);".to_owned(),
    ];
    if replay.steps.iter().filter_map(ReplayStep::as_action).any(|action| build_dialog_answer(action).is_some()) {
        lines.push("const answerDialog = queueDialogAnswers(context);".to_owned());
    }
    lines.extend(render_dialog_answers(&replay.steps));
    if let Some(url) = &replay.base_task.url {
        lines.extend([format!("await page.goto({});", quote_string(url)), "await activity.settle();".to_owned()]);
    }
    for (index, step) in replay.steps.iter().enumerate() {
        match step {
            ReplayStep::Action(replay_action) => {
                if build_dialog_answer(replay_action).is_none() {
                    lines.extend(render_approval_check(replay_action));
                    lines.extend(render_dialog_answers(&replay.steps[index + 1..]));
                    lines.push(render_action(replay_action, &replay.base_task.browser));
                }
                // The dialog's answer runs during this action, and settling would discard the write that it sends.
                let next_action = replay.steps.get(index + 1).and_then(ReplayStep::as_action);
                if next_action.and_then(build_dialog_answer).is_none() {
                    lines.extend(render_waits(replay_action));
                }
            }
            ReplayStep::WaitForText(text) => lines.push(render_text_assertion(text, true)),
            ReplayStep::WaitUntilGone(text) => lines.push(render_text_assertion(text, false)),
            ReplayStep::WaitForUser(_) => lines.push("await page.pause();".to_owned()),
            ReplayStep::TabOpened => lines.push("page = await waitForNewTab(page);".to_owned()),
            ReplayStep::TabClosed => lines.push("page = await findOpenTab(page);".to_owned()),
            ReplayStep::Downloaded => lines.push("await activity.expectDownload();".to_owned()),
        }
    }
    lines.extend(replay.base_task.assertions.iter().filter_map(render_assertion));
    let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    let mut source = format!(
        "import {{ expect, test }} from \"@playwright/test\";\n\ntest.use({});\n\ntest({}, async ({{ context, page }}) => {{\n{body}}});\n",
        build_test_options(&replay.base_task.browser),
        quote_string(title),
    );
    for (name, helper) in HELPERS {
        if source.contains(&format!("{name}(")) {
            source.extend(["\n", helper]);
        }
    }
    source
}

/// Returns a value whose `Display` output is a JSON string literal.
fn quote_string(text: &str) -> Value {
    text.into()
}

fn remove_nulls(mut object: Value) -> Value {
    object.as_object_mut().expect("the value is a JSON object").retain(|_, value| !value.is_null());
    object
}

fn get_viewport_size(browser: &Emulation) -> (u32, u32) {
    (browser.width.unwrap_or(DEFAULT_VIEWPORT_SIZE.0), browser.height.unwrap_or(DEFAULT_VIEWPORT_SIZE.1))
}

fn build_test_options(browser: &Emulation) -> Value {
    let (width, height) = get_viewport_size(browser);
    remove_nulls(json!({
        "viewport": {"width": width, "height": height},
        "actionTimeout": TIMEOUT_PER_STEP_MS,
        "deviceScaleFactor": browser.scale,
        "locale": browser.locale,
        "timezoneId": browser.timezone,
        "colorScheme": browser.color_scheme,
    }))
}

fn render_approval_check(replay_action: &ReplayAction) -> Option<String> {
    replay_action.is_sensitive.then(|| format!("approved({});", quote_string(&replay_action.caption)))
}

/// Returns the argument of `answerDialog`, if `replay_action` answers a dialog.
fn build_dialog_answer(replay_action: &ReplayAction) -> Option<Value> {
    match &replay_action.action {
        Action::AcceptDialog { text } => Some(remove_nulls(json!({"accept": true, "text": text}))),
        Action::DismissDialog => Some(json!({"accept": false})),
        _ => None,
    }
}

/// Renders the dialog answers with which `steps` begin. A dialog blocks the action that opens it, so they come first.
fn render_dialog_answers(steps: &[ReplayStep]) -> Vec<String> {
    let actions = steps.iter().filter_map(ReplayStep::as_action);
    let answers = actions.map_while(|action| Some((action, build_dialog_answer(action)?)));
    answers
        .flat_map(|(action, answer)| {
            render_approval_check(action).into_iter().chain([format!("answerDialog({answer});")])
        })
        .collect()
}

fn render_waits(replay_action: &ReplayAction) -> Vec<String> {
    let is_timed = replay_action.settle_ms >= MIN_TIMER_WAIT_MS && !matches!(replay_action.action, Action::Wait { .. });
    let min_wait_ms = (replay_action.settle_ms.min(MAX_TIMER_WAIT_MS) / 100.0).ceil() * 100.0;
    let settle = format!("await activity.settle({});", if is_timed { min_wait_ms.to_string() } else { String::new() });
    let expect_write =
        replay_action.last_write_path.iter().map(|path| format!("await activity.expectWrite({});", quote_string(path)));
    expect_write.chain([settle]).collect()
}

fn render_action(replay_action: &ReplayAction, browser: &Emulation) -> String {
    let find = |control: &Control| {
        let target = replay_action.build_target(control);
        let near = target.near.filter(|_| control.repeated);
        format!(
            "await findControl(page, {})",
            remove_nulls(json!({"role": target.role, "name": target.name, "near": near}))
        )
    };
    let render_call = |control: &Control, call: &str| format!("await ({}).{call};", find(control));
    match &replay_action.action {
        Action::Click { target } => render_call(target, "click()"),
        Action::DoubleClick { target } => render_call(target, "dblclick()"),
        Action::RightClick { target } => render_call(target, "click({ button: \"right\" })"),
        Action::Hover { target } => render_call(target, "hover()"),
        Action::Check { target } => render_call(target, "check()"),
        Action::Uncheck { target } => render_call(target, "uncheck()"),
        Action::Type { target, value } => {
            let text = match value {
                InputValue::Text { text } => quote_string(text).to_string(),
                InputValue::Secret { name } => format!("secret({})", quote_string(name)),
            };
            format!("await typeText({}, {text});", find(target))
        }
        Action::Select { target, option } => format!("await chooseOption({}, {});", find(target), quote_string(option)),
        Action::Upload { target, file } => format!("await uploadFiles({}, {});", find(target), json!(file)),
        Action::Drag { target, to } => render_call(target, &format!("dragTo({}, {{ steps: 10 }})", find(to))),
        Action::Press { key } => render_key_press(key),
        Action::Navigate { url } => format!("await page.goto({});", quote_string(url)),
        Action::Back => "await goBack(page);".to_owned(),
        Action::SwitchTab { tab } => format!("page = await findTab(page, {}, 1);", json!(tab)),
        Action::CloseTab { tab } => format!("await (await findTab(page, {}, 0)).close();", json!(tab)),
        Action::Scroll { direction, target } => {
            let (x, y) = match direction {
                Direction::Up => (0, -SCROLL_DISTANCE),
                Direction::Down => (0, SCROLL_DISTANCE),
                Direction::Left => (-SCROLL_DISTANCE, 0),
                Direction::Right => (SCROLL_DISTANCE, 0),
            };
            let (width, height) = get_viewport_size(browser);
            let move_to_center = || format!("await page.mouse.move({}, {});", width / 2, height / 2);
            let hover = target.as_ref().map_or_else(move_to_center, |target| render_call(target, "hover()"));
            format!("{hover}\n  await page.mouse.wheel({x}, {y});")
        }
        Action::Wait { ms } => format!("await page.waitForTimeout({ms});"),
        Action::AcceptDialog { .. } | Action::DismissDialog => unreachable!("render_dialog_answers renders these"),
    }
}

/// Playwright accepts no alias such as `Esc` or `Ctrl`, and presses only the keys of a US keyboard.
fn render_key_press(name: &str) -> String {
    let Ok(Key { key, modifiers, .. }) = Key::parse(name) else {
        return format!("await page.keyboard.press({});", quote_string(name));
    };
    if !key.is_ascii() {
        return format!("await page.keyboard.type({});", quote_string(&key));
    }
    let held_modifiers =
        (0_u8..).zip(MODIFIER_NAMES).filter(|&(bit, _)| modifiers & (1 << bit) != 0).map(|(_, name)| name);
    let parts: Vec<&str> = held_modifiers.chain([if key == " " { "Space" } else { &key }]).collect();
    format!("await page.keyboard.press({});", quote_string(&parts.join("+")))
}

fn render_text_assertion(text: &str, is_expected: bool) -> String {
    format!("await expect.poll(() => hasText(page, {}), {{ timeout: 10000 }}).toBe({is_expected});", quote_string(text))
}

fn render_assertion(assertion: &Assertion) -> Option<String> {
    let render_element_assertion = |selector: &str, matcher: &str| {
        format!("await expect(page.locator({}).first()).{matcher};", quote_string(selector))
    };
    Some(match assertion {
        Assertion { url_contains: Some(substring), .. } => {
            format!("await expect.poll(() => page.url()).toContain({});", quote_string(substring))
        }
        Assertion { text_contains: Some(text), .. } => render_text_assertion(text, true),
        Assertion { selector_exists: Some(selector), .. } => render_element_assertion(selector, "toBeVisible()"),
        Assertion { selector: Some(selector), value: Some(value), .. } => {
            render_element_assertion(selector, &format!("toHaveValue({})", quote_string(value)))
        }
        Assertion { selector: Some(selector), checked: Some(checked), .. } => {
            render_element_assertion(selector, &format!("toBeChecked({{ checked: {checked} }})"))
        }
        Assertion { state: Some(_), .. } => "await page.waitForLoadState();".to_owned(),
        _ => return None,
    })
}
