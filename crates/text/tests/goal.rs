//! The goal parser.

use std::collections::BTreeSet;

use pilothouse_text::goal::{Goal, Question, QuestionKind, find_value_spans};
use pilothouse_text::lexicon::Verb;

#[track_caller]
fn check_split(text: &str, actions: &[&str], questions: &[&str]) {
    let goal = Goal::parse(text);
    assert_eq!(goal.actions, actions);
    assert_eq!(Vec::from_iter(goal.questions.iter().map(|question| question.text.as_str())), questions);
}

#[test]
fn separates_questions_from_actions() {
    check_split("What does it cost?", &[], &["What does it cost?"]);
    check_split("In the catalogue, which is cheapest?", &[], &["In the catalogue, which is cheapest?"]);
    check_split("Find the price of the red kettle", &[], &["Find the price of the red kettle"]);
    check_split("Open Pricing and tell me what Pro costs", &["Open Pricing"], &["tell me what Pro costs"]);
    check_split("Sign in, then open Orders. How many are late?", &["Sign in", "open Orders."], &["How many are late?"]);
    check_split("Use the box to enter 5. Press Go", &["Use the box to enter 5.", "Press Go"], &[]);
    check_split("Who wrote it, and when was it published?", &[], &["Who wrote it", "when was it published?"]);
}

#[test]
fn finds_no_question_in_instructions() {
    for text in [
        "Type \"How are you?\" into Message",
        "Find the cheapest kettle and add it to the cart",
        "How many dots are there? Type the number.",
        "Open the report, which is under Files",
        "Count the dots and enter the number",
        "Can you open the settings?",
        "Check the email box",
        "Name the group Admins",
        "Find the cheapest kettle, add it to the cart",
    ] {
        let goal = Goal::parse(text);
        assert_eq!((goal.action_text.as_deref(), goal.questions.len()), (Some(text), 0), "{text}");
    }
}

#[track_caller]
fn check_steps(text: &str, labels: &[&str], expected: &[(Verb, &str)]) {
    let goal = Goal::parse_instructions(text, &BTreeSet::from_iter(labels.iter().map(|label| label.to_string())));
    assert_eq!(Vec::from_iter(goal.steps.iter().map(|step| (step.verb, step.text.as_str()))), expected);
}

#[test]
fn splits_instructions_into_steps() {
    check_steps("Open Settings > Privacy", &[], &[(Verb::Open, "Open Settings"), (Verb::Open, "Privacy")]);
    check_steps(
        "Please turn the alerts off and save",
        &[],
        &[(Verb::Disable, "turn the alerts off"), (Verb::Submit, "save")],
    );
    check_steps("Find the kettle and delete it", &[], &[(Verb::Remove, "Find the kettle and delete it")]);
    check_steps("Find the cheapest train", &[], &[(Verb::Search, "Find the cheapest train")]);
}

#[test]
fn keeps_conjunction_inside_label() {
    check_steps("Click save and continue", &[], &[(Verb::Click, "Click save"), (Verb::Submit, "continue")]);
    check_steps("Click save and continue", &["save and continue"], &[(Verb::Click, "Click save and continue")]);
}

#[test]
fn prohibition_is_part_of_an_action_but_not_a_step() {
    let goal = Goal::parse("Type Ada into Name, and do not submit");
    assert_eq!((goal.steps.len(), goal.forbids_submit), (1, true));
    assert_eq!(goal.actions, ["Type Ada into Name, and do not submit"]);
}

#[test]
fn parses_superlative_and_comparisons() {
    let question = Question::parse("Which is the second cheapest kettle between 1 and 2 kg?");
    assert_eq!((question.kind, question.ranks), (QuestionKind::Minimum, 1..2));
    assert_eq!(Vec::from_iter(question.comparisons.iter().map(|it| it.limit.value)), [1000.0, 2000.0]);
    assert_eq!(Vec::from_iter(question.terms.iter().map(|term| term.word.text.as_str())), ["kettle"]);
}

/// A model is offered the first 32 spans.
#[track_caller]
fn check_spans(goal: &str, expected: &[&str]) {
    let spans = find_value_spans(goal, Some(jiff::civil::date(2027, 1, 2)), None);
    let offered = Vec::from_iter(spans.iter().take(32).map(|span| span.text.as_str()));
    for text in expected {
        assert!(offered.contains(text), "{text:?} is not in {offered:?}");
    }
}

#[test]
fn ranks_likely_values_first() {
    check_spans(
        "Fly from New York to São Paulo on 4 March 2027 for two",
        &["New York", "São Paulo", "2027-03-04", "2"],
    );
    check_spans("Search for noise cancelling headphones under $120.", &["noise cancelling headphones", "120"]);
    check_spans(
        "Sign up as Ada Lovelace (ada@example.com), phone +41 44 555 12 34",
        &["Ada Lovelace", "Ada", "Lovelace", "ada@example.com", "+41 44 555 12 34"],
    );
    check_spans("Don't change it; set the title to 'It's here, at last' and save", &["It's here, at last"]);
    check_spans("Ship to 12 Main Street, Lisbon, Portugal", &["12 Main Street", "Lisbon"]);
    check_spans("Look up The Lord of the Rings", &["The Lord of the Rings"]);
    check_spans("Reply saying thanks, I will be there at noon", &["thanks, I will be there at noon"]);
    check_spans("Pay with ‹card:1›.", &["‹card:1›"]);
    check_spans("Suche nach „der Name der Rose“", &["der Name der Rose"]);
}

#[test]
fn finds_references_and_assigned_values() {
    for (goal, expected) in [
        (
            "Close the issue about the jammed tray in the printer project",
            "Record jammed tray; Container printer (project)",
        ),
        ("Set the year of the book Dune to 1965", "Record Dune (book); = 1965"),
        ("Rename Editors to Writers", "Record Editors; = Writers"),
        ("Mark issue 6 as resolved", "Record 6 (issue)"),
        ("Approve the comment from Ines", "Record Ines"),
        ("Add the note \"Call back\" to order 1001", "Container 1001 (order); = Call back"),
        ("Add a blue kettle to the cart", "Object blue (kettle)"),
        ("Add a task to water the plants", ""),
        ("Open Settings from the profile menu", "Object Settings"),
    ] {
        let step = &Goal::parse(goal).steps[0];
        let references = step.find_references().into_iter().map(|reference| {
            let name = Vec::from_iter(reference.name.iter().map(|index| step.tokens[*index].text.as_str())).join(" ");
            let category = reference.category.map(|index| format!(" ({})", step.tokens[index].text));
            format!("{:?} {name}{}", reference.kind, category.unwrap_or_default())
        });
        let values = step.find_assigned_values().into_iter().map(|value| format!("= {}", value.text));
        assert_eq!(Vec::from_iter(references.chain(values)).join("; "), expected, "{goal}");
    }
}

#[test]
fn finds_conditions_and_gestures() {
    use pilothouse_text::goal::Qualifier::{Condition, Gesture};
    for (goal, expected) in [
        ("Buy it if it costs under $30", Some("if it costs under $30")),
        ("Buy it as long as delivery is free", Some("as long as delivery is free")),
        ("Buy it when the price drops", Some("when the price drops")),
        ("Long-press the file", Some("Long-press")),
        ("Press Submit when you are done", None),
        ("Reply saying call me if you can", None),
        ("Type \"if only\" into Title", None),
    ] {
        let step = &Goal::parse(goal).steps[0];
        let text = step.find_qualifier().map(|(Condition(range) | Gesture(range))| step.get_source_text(range));
        assert_eq!(text.as_deref(), expected, "{goal}");
    }
}

#[test]
fn splits_a_leading_path_into_steps() {
    let steps = Goal::parse("Under Sales > Orders open order 7").steps;
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.text.as_str())), ["Sales", "Orders", "open order 7"]);
}

#[test]
fn rewrites_idioms() {
    for (goal, verb, expected_phrases) in [
        ("Make the user ines an editor", Verb::Check, &["the user ines", "editor"][..]),
        ("Make issue 3 critical", Verb::Check, &["issue 3", "critical"]),
        ("Promote ines to owner", Verb::Check, &["ines", "owner"]),
        ("Move the post Minutes to the trash", Verb::Remove, &["the post Minutes"]),
        ("Make a list", Verb::Create, &["a list"]),
        ("Make the payment", Verb::Create, &["the payment"]),
    ] {
        let step = &Goal::parse(goal).steps[0];
        let phrases = Vec::from_iter(step.phrases.iter().map(|phrase| step.get_source_text(phrase.range.clone())));
        assert_eq!(step.verb, verb, "{goal}");
        assert_eq!(phrases, expected_phrases, "{goal}");
    }
}
