//! Snapshots from a goal and a page to the ranked steps. `UPDATE_EXPECT=1` rewrites them.

use expect_test::{Expect, expect};
use pilothouse_core::NextStep;

use super::page_notation::{format_step, parse_page};

const MAX_STEP_COUNT: usize = 3;
const MIN_PROBABILITY: f64 = 0.005;

/// Each line has a step's probability, the step, and its rule with its features.
#[track_caller]
fn check(goal: &str, page: &str, expected: Expect) {
    let input = parse_page(goal, page.lines());
    let steps = super::build_lexical_decider().predict(&input).steps;
    let lines = steps.iter().take(MAX_STEP_COUNT).filter(|step| step.probability >= MIN_PROBABILITY).map(|step| {
        let text = match (&step.next_step, format_step(&step.next_step, &input)) {
            (NextStep::Blocked { message, .. }, _) => message.clone(),
            (_, (text, row)) if row.is_empty() => text,
            (_, (text, row)) => format!("{text} < {row}"),
        };
        let explanation = step.explanation.as_ref().unwrap();
        let features = Vec::from_iter(explanation.features.iter().map(|feature| feature.name.as_str()));
        format!("{:.2} {text} [{}: {}]\n", step.probability, explanation.rule, features.join(" "))
    });
    expected.assert_eq(&String::from_iter(lines));
}

const ISSUE: &str = "
    @ /team/printer/issues/5
    navigation link Issues -> /team/printer/issues
    # Add duplex support #5
    - 3 comments
    button Close issue";

const GROUPS: &str = "
    # Groups
    button Delete < Sales Europe | 4 members
    button Delete < South Sudan | 2 members
    button Delete < beta-run | 1 member
    button Delete < Support | 9 members";

#[test]
fn acts_on_the_record_that_the_page_is_about() {
    check(
        "Close the issue about duplex support in the printer project",
        ISSUE,
        expect![[r#"
            0.98 click Close issue [click: click label_match]
            0.02 No control on this page matches "Close the issue about duplex support in the printer project". [stop: ]
        "#]],
    );
    check(
        "Close issue 5",
        ISSUE,
        expect![[r#"
            0.99 click Close issue [click: click label_match]
            0.01 No control on this page matches "Close issue 5". [stop: ]
        "#]],
    );
}

#[test]
fn leaves_the_page_of_another_record() {
    check(
        "Close the issue about the jammed paper tray",
        ISSUE,
        expect![[r#"
            0.92 click Issues [explore: mentioned mention_coverage mention_length site_wide explore]
            0.08 "the jammed paper tray" was not found, in "Close the issue about the jammed paper tray". [stop: ]
        "#]],
    );
    check(
        "Close issue 3",
        ISSUE,
        expect![[r#"
            0.92 click Issues [explore: mentioned mention_coverage mention_length site_wide explore]
            0.08 "issue 3" was not found, in "Close issue 3". [stop: ]
        "#]],
    );
    check(
        "Close issue 5 in the scanner project",
        ISSUE,
        expect![[r#"
            0.87 click Issues [explore: mentioned mention_coverage mention_length container_pending site_wide explore]
            0.13 "the scanner project" was not found, in "Close issue 5 in the scanner project". [stop: ]
        "#]],
    );
}

#[test]
fn matches_only_a_whole_name() {
    check(
        "Delete the group Support",
        GROUPS,
        expect![[r#"
        1.00 click Delete < Support 9 members [click: click label_match exact_name]
    "#]],
    );
    check(
        "Delete the group Sales",
        GROUPS,
        expect![[r#"
        1.00 "the group Sales" was not found, in "Delete the group Sales". [stop: ]
    "#]],
    );
    check(
        "Delete Sudan",
        GROUPS,
        expect![[r#"
        1.00 "Sudan" was not found, in "Delete Sudan". [stop: ]
    "#]],
    );
    check(
        "Delete the beta group",
        GROUPS,
        expect![[r#"
        1.00 "the beta group" was not found, in "Delete the beta group". [stop: ]
    "#]],
    );
}

#[test]
fn selects_only_the_named_option() {
    let page = "select Country = Choose, South Sudan, South Africa, Guinea-Bissau, Peru (PE)";
    check(
        "Set the country to Peru",
        page,
        expect![[r#"
            0.99 select Country = Peru (PE) [fill field: fill field_match known_form]
            0.01 No control on this page matches "Set the country to Peru". [stop: ]
        "#]],
    );
    check(
        "Set the country to Sudan",
        page,
        expect![[r#"
            0.94 combobox "Country" has no option "Sudan". [fill field: failure]
            0.06 No control on this page matches "Set the country to Sudan". [stop: ]
        "#]],
    );
    check(
        "Set the country to Guinea",
        page,
        expect![[r#"
            0.94 combobox "Country" has no option "Guinea". [fill field: failure]
            0.06 No control on this page matches "Set the country to Guinea". [stop: ]
        "#]],
    );
    check(
        "Set the country to South Korea",
        page,
        expect![[r#"
            0.94 combobox "Country" has no option "South Korea". [fill field: failure]
            0.06 No control on this page matches "Set the country to South Korea". [stop: ]
        "#]],
    );
}

#[test]
fn stops_at_a_part_that_it_cannot_execute() {
    check(
        "Close issue 5 unless it has comments",
        ISSUE,
        expect![[r#"
        1.00 "unless it has comments" is a condition, which the built-in decider does not evaluate. [unsupported goal: failure]
    "#]],
    );
    check(
        "Open the issues, then long-press the first one",
        ISSUE,
        expect![[r#"
        1.00 "long-press" is a gesture that the built-in decider does not make. [unsupported goal: failure]
    "#]],
    );
    check(
        "Close issue 5 as a duplicate",
        "# Add duplex support #5\nbutton Close issue",
        expect![[r#"
        1.00 No control on this page matches "Close issue 5 as a duplicate". [stop: ]
    "#]],
    );
}

#[test]
fn takes_a_condition_in_a_label_as_the_label() {
    check(
        "Tick notify me if someone replies",
        "checkbox Notify me if someone replies",
        expect![[r#"
        1.00 check Notify me if someone replies [fill field: fill field_match known_form]
    "#]],
    );
}

#[test]
fn prefers_the_container_to_a_site_wide_list() {
    let page = "navigation link Issues\nnavigation link Milestones\nlink team/printer\nlink team/printer-driver";
    check(
        "Close the issue about the tray in the printer repository",
        page,
        expect![[r#"
            0.91 click team/printer [explore: names_container mention_coverage explore]
            0.08 click Issues [explore: mentioned mention_coverage mention_length container_pending site_wide explore]
            0.01 "the tray" was not found, in "Close the issue about the tray in the printer repository". [stop: ]
        "#]],
    );
}

#[test]
fn searches_the_list_of_the_category_before_paging() {
    let page = "# Books\nsearchbox Search\nlink Emma < Emma | 1815\nlink Next";
    check(
        "Set the year of the book Dune to 1965",
        page,
        expect![[r#"
            0.53 type Search = Dune [explore: search_box on_record_list explore]
            0.40 click Next [explore: next_page on_record_list explore]
            0.07 "the book Dune" was not found, in "Set the year of the book Dune to 1965". [stop: ]
        "#]],
    );
}

#[test]
fn opens_the_editor_of_the_attribute() {
    let page = "# sorter\nbutton Edit < Tags\nbutton Edit < Description";
    check(
        "Set the description of the sorter model to \"Ranks parcels\"",
        page,
        expect![[r#"
            0.89 click Edit < Description [explore: edit_button attribute_section explore]
            0.09 click Edit < Tags [explore: edit_button explore]
            0.01 No control on this page matches "Set the description of the sorter model to "Ranks parcels"". [stop: ]
        "#]],
    );
}

#[test]
fn opens_the_named_record_and_not_its_category() {
    check(
        "Open the Sensors flow",
        "link Flows < Flows | Reports | Sensors\nlink Sensors",
        expect![[r#"
        1.00 click Sensors [click: click label_match exact_name]
    "#]],
    );
}

#[test]
fn opens_the_menu_of_the_row() {
    let page = "menu Actions < Harvest | 3 tasks\nmenu Actions < Sowing | 5 tasks\nnavigation link Settings";
    check(
        "Archive the project Sowing",
        page,
        expect![[r#"
            0.95 click Actions < Sowing 5 tasks [explore: row_menu exact_name explore]
            0.03 hover Actions < Sowing 5 tasks [explore: row_hover explore]
            0.01 click Settings [explore: settings_link site_wide explore]
        "#]],
    );
}

#[test]
fn opens_the_profile_menu_for_an_own_setting() {
    check(
        "Change my display name to Ada",
        "navigation menu Create\nnavigation menu Profile\nlink Help",
        expect![[r#"
            0.80 click Profile [explore: collapsed profile_link site_wide explore]
            0.11 click Create [explore: collapsed site_wide explore]
            0.08 No control on this page matches "Change my display name to Ada". [stop: ]
        "#]],
    );
}

#[test]
fn does_not_fill_the_form_of_another_category() {
    let page = "# Components\nnavigation link Milestones\ntextbox Name\nsubmit Add";
    check(
        "Add a milestone named Harvest",
        page,
        expect![[r#"
            0.92 click Milestones [explore: mentioned mention_coverage mention_length site_wide explore]
            0.08 No control on this page matches "Add a milestone named Harvest". [stop: ]
        "#]],
    );
    check(
        "Add a component named Harvest",
        page,
        expect![[r#"
            0.99 type Name = Harvest [fill field: fill field_match known_form]
            0.01 No control on this page matches "Add a component named Harvest". [stop: ]
        "#]],
    );
}
