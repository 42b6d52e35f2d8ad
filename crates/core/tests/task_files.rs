//! Task files as users write them.

use pilothouse_core::{Action, FilePaths, InputValue, MAX_STEP_COUNT, ParsedStep, Step, TabSelector, Target, Task};
use proptest::{prelude::*, test_runner::RngSeed};

fn build_task_file(step: &str) -> String {
    format!("url: https://shop.example/\nsteps:\n  - {{do: back}}\n  - {step}\n")
}

#[test]
fn keeps_scalars_as_literal_text() {
    for typed in ["no", "01234", "1.50", "1e3", "0x1F", "true", "null", "Null", "~", "2027-01-02", "12:30", "+41 44"] {
        let file = format!("\u{feff}# mine\n{}", build_task_file(&format!("do: type\n    name: A\n    text: {typed}")));
        assert_eq!(Task::parse(&file.replace('\n', "\r\n")).unwrap().steps[1].text.as_deref(), Some(typed));
    }
}

#[test]
fn reports_invalid_step_with_its_line() {
    for (step, expected) in [
        ("{do: click, nmae: Go}", "unknown key `nmae`"),
        ("{do: clik, name: Go}", "`clik`"),
        ("{do: click}", "step 2: it needs a value for `name`"),
        ("{do: click, name: Go, text: x}", "`text` does not go with `do: click`"),
        ("{do: click, name: Go, name: Stop}", "name"),
        ("{do: type, name: A, text: x, secret: y}", "not both"),
        ("{do: type, name: A, text: }", "quote text"),
        ("{do: wait, ms: 5, text: x}", "exactly one"),
        ("{do: wait, ms: 600001}", "at most 600000"),
        ("{do: wait, ms: 5s}", "a whole number"),
        ("{do: double_click}", "it needs a value for `name`"),
        ("{do: switch_tab, index: 1, text: Terms}", "not both"),
        ("{do: close_tab, name: Terms}", "which takes index, text"),
        ("{do: upload, name: Scans, file: []}", "`file` lists 0 paths"),
        ("{do: upload, name: Scans, file: [a.txt, '']}", "`file` is empty"),
        ("click Go", "`key: value`"),
        ("{do: press, key: Entr}", "Entr"),
        ("{do: navigate, url: 'javascript:go()'}", "not an HTTP URL"),
        ("{do: navigate, url: 'https://ada:pw@shop.example/'}", "user name or password"),
    ] {
        let error = Task::parse(&build_task_file(step)).unwrap_err().to_string();
        assert!(error.starts_with("line 4: ") && error.contains(expected), "{step}: {error}");
    }
}

#[test]
fn rejects_unquoted_text_that_a_hash_truncates() {
    for (step, quoted_text) in [
        ("do: type\n    name: Address\n    text: 12 Harbour Road #4B", "12 Harbour Road #4B"),
        ("do: goal\n    goal: Schließe Ticket #1042 als erledigt", "Schließe Ticket #1042 als erledigt"),
        ("do: click\n    name: Order # 1042", "Order # 1042"),
        ("do: click\n    name: Edit\n    near: #1042", "#1042"),
        ("do: goal\n    goal: Open the\n      channel #general", "Open the channel #general"),
    ] {
        let file = build_task_file(step);
        for file in [format!("\u{feff}{}", file.replace('\n', "\r\n")), file] {
            let error = Task::parse(&file).unwrap_err();
            assert!(error.message.contains(&format!("quote the text, as in \"{quoted_text}\"")), "{error}");
            assert_eq!(error.line, Some(file.lines().count() as u32), "{error}");
        }
    }
}

#[test]
fn accepts_comments_and_quoted_hashes() {
    for (step, expected) in [
        ("do: click #first\n    name: Go # the green one", "Go"),
        ("do: click\n    name: Go  # 2 buttons have this name", "Go"),
        ("do: click\n    #name: Stop\n    name: 'Order #1042' #quoted", "Order #1042"),
        ("do: click\n    name: C#7", "C#7"),
        ("do: drag\n    to: #nested\n      name: Done\n    name: |-\n      Card #3", "Card #3"),
    ] {
        assert_eq!(Task::parse(&build_task_file(step)).unwrap().steps[1].name.as_deref(), Some(expected));
    }
}

#[test]
fn rejects_invalid_task() {
    let steps = format!("steps: [{}]", "{do: back},".repeat(MAX_STEP_COUNT + 1));
    for (file, expected) in [
        ("", "empty"),
        ("url: https://shop.example/", "nothing to do"),
        ("url: shop.example\ngoal: x", "line 1: url: \"shop.example\" is not an HTTP URL"),
        ("goal: x\nsteps: [{do: back}]", "not both"),
        ("goal: x\nassertions:\n- {textContains: a, urlContains: b}", "line 3: assertion 1"),
        ("goal: x\nassertions: [{selector: a}]", "`value` or `checked`"),
        ("goal: x\nbrowser: {width: 5}", "200 to 4096"),
        ("steps: click", "a list"),
        ("goal: x\n---\ngoal: y", "document"),
        (&steps, "the limit is 10000"),
        (&"#".repeat(2 << 20), "larger than 1 MiB"),
    ] {
        let error = Task::parse(file).unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn collects_urls_from_start_steps_and_goals() {
    let goal = "Read (https://a.example/x), go to b.com, open notes.md, write to ada@c.com and type d.com";
    let task = Task::parse(&build_task_file(&format!("{{do: goal, goal: '{goal}'}}"))).unwrap();
    assert_eq!(task.collect_urls(), ["https://shop.example/", "https://a.example/x", "https://b.com"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn step_round_trips_through_yaml(name in "\\PC{0,8}x", text in "[ \n\r\t:#'\"~a0é-]{0,12}|null|(word ){30}|(?s).{0,20}") {
        let action = Action::Type { target: Target { name, ..Target::default() }, value: InputValue::Text { text } };
        let task = Task { steps: vec![Step::from(action.clone())], ..Task::default() };
        prop_assert_eq!(Task::parse(&task.to_yaml()).unwrap().parse_steps().unwrap(), [ParsedStep::Act { action, confirm: false }]);
    }

    #[test]
    fn upload_and_tab_steps_round_trip_through_yaml(paths in prop::collection::vec("[a-z0-9 .,#]{0,6}[a-z0-9]", 1..4), index in prop::option::of(0..9u32)) {
        let target = Target { name: "Scans".into(), ..Target::default() };
        for action in [
            Action::Upload { target: target.clone(), file: FilePaths::One(paths[0].clone()) },
            Action::Upload { target, file: FilePaths::Many(paths.clone()) },
            Action::SwitchTab { tab: index.map(TabSelector::Index) },
            Action::CloseTab { tab: Some(TabSelector::Text(paths[0].clone())) },
        ] {
            let task = Task { steps: vec![Step::from(action.clone())], ..Task::default() };
            prop_assert_eq!(Task::parse(&task.to_yaml()).unwrap().parse_steps().unwrap(), [ParsedStep::Act { action, confirm: false }]);
        }
    }

    #[test]
    fn corrupted_file_round_trips_or_reports_a_line_within_it(offset in 0..80usize, insertion in "[\\[\\]{}:,&*!|>'\"#\n\t -]{1,3}") {
        let mut file = build_task_file("{do: type, name: Email, text: ada}");
        file.insert_str(offset, &insertion);
        match Task::parse(&file) {
            Ok(task) => prop_assert_eq!(Task::parse(&task.to_yaml()), Ok(task)),
            Err(error) => {
 let line_count = file.split('\n').count() as u32;
 prop_assert!(!error.message.is_empty() && error.line.is_none_or(|line| (1..=line_count).contains(&line)), "{}", error);
},
        }
    }
}
