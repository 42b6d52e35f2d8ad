//! A text notation for observations, with one control, heading or line of text on each line.
//!
//! `# TEXT` is a heading, `- TEXT` is plain text, and `@ PATH` is the page's URL. A control is
//! `[navigation] KIND NAME [= OPTIONS OR VALUE] [-> PATH] [< ROW]`, where the cells of a row are separated by ` | `.

use pilothouse_core::{Action, Control, DecisionInput, InputValue, Line, LineKind, NextStep, Role, SelectOption};
use pilothouse_decider::testing::{build_control, build_input};

const ORIGIN: &str = "https://shop.example";

pub fn parse_page<'a>(goal: &str, lines: impl IntoIterator<Item = &'a str>) -> DecisionInput {
    let mut input = build_input(goal, Vec::new());
    let observation = &mut input.observation;
    for (line, id) in lines.into_iter().map(str::trim).filter(|line| !line.is_empty()).zip(1..) {
        match line.split_at(2) {
            ("@ ", path) => observation.url = format!("{ORIGIN}{path}"),
            ("# ", _) => observation.lines.push(Line { text: line.into(), kind: LineKind::Heading, ..Line::default() }),
            ("- ", text) => observation.lines.push(Line { text: text.into(), ..Line::default() }),
            _ => {
                let (line, row) = line.split_once(" < ").unwrap_or((line, ""));
                let control = Control { context: row.replace(" | ", " "), ..parse_control(line, id) };
                observation.lines.push(Line {
                    text: format!("{row} | {control}"),
                    control_ids: vec![id],
                    ..Line::default()
                });
                observation.controls.push(control);
            }
        }
    }
    let names = Vec::from_iter(observation.controls.iter().map(|control| (control.role.clone(), control.name.clone())));
    observation.controls.iter_mut().for_each(|it| {
        it.repeated = names.iter().filter(|(role, name)| (role, name) == (&it.role, &it.name)).count() > 1
    });
    input
}

fn parse_control(line: &str, id: u32) -> Control {
    let (region, line) = line.strip_prefix("navigation ").map_or((None, line), |rest| (Some(Role::Navigation), rest));
    let (line, path) = line.split_once(" -> ").map_or((line, format!("/{id}")), |(line, path)| (line, path.into()));
    let (line, value) = line.split_once(" = ").unwrap_or((line, ""));
    let (kind, name) = line.split_once(' ').expect("a control has a kind and a name");
    let base = |role| Control { region, form: Some(1), ..build_control(id, role, name) };
    match kind {
        "link" => Control { href: Some(format!("{ORIGIN}{path}")), form: None, ..base(kind) },
        "button" | "tab" => Control { form: None, ..base(kind) },
        "menu" => Control { form: None, popup: true, expanded: Some(false), ..base("button") },
        "submit" => Control { submits: true, ..base("button") },
        "searchbox" => Control { editable: true, form: Some(2), ..base(kind) },
        "checkbox" | "radio" => Control { checked: Some(false), ..base(kind) },
        "checked" => Control { checked: Some(true), ..base("checkbox") },
        "select" => {
            let build_option = |(label, index): (&str, u32)| SelectOption {
                label: label.into(),
                selected: index == 0,
                disabled: false,
            };
            Control {
                editable: false,
                options: value.split(", ").zip(0..).map(build_option).collect(),
                ..base("combobox")
            }
        }
        _ => {
            let value = Some(value.to_owned()).filter(|value| !value.is_empty());
            Control { kind: Some(kind.into()), filled: value.is_some(), value, ..base("textbox") }
        }
    }
}

/// `step` as `click Save` or `type City = Bern`, and the row of its target.
pub fn format_step(step: &NextStep, input: &DecisionInput) -> (String, String) {
    let action = match step {
        NextStep::Act { action } => action.clone().map(|id| input.observation.get_control(id).unwrap()),
        NextStep::Done { .. } => return ("done".into(), String::new()),
        NextStep::NeedsText { .. } | NextStep::Blocked { .. } => return ("stop".into(), String::new()),
    };
    let text = match &action {
        Action::Click { target } => format!("click {}", target.name),
        Action::Hover { target } => format!("hover {}", target.name),
        Action::Check { target } => format!("check {}", target.name),
        Action::Uncheck { target } => format!("uncheck {}", target.name),
        Action::Type { target, value: InputValue::Text { text } } => format!("type {} = {text}", target.name),
        Action::Select { target, option } => format!("select {} = {option}", target.name),
        Action::Press { key } => format!("press {key}"),
        other => format!("{:?}", other.kind()).to_lowercase(),
    };
    (text, action.target().map(|target| target.context.clone()).unwrap_or_default())
}
