//! Page content that is malformed or extreme must never cause a panic.

use pilothouse_decider::testing::build_proptest_config;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::{build_object_schema, build_rule_models, run_goal};

#[tokio::test]
async fn abstains_on_400_digit_number_in_list() {
    let oversized = "9".repeat(400);
    for sign in ["", "-"] {
        let page = format!(
            "# Kettles\n= Product | Price\n| Blue kettle | $5\n| Red kettle | {sign}${oversized}\n| Tin kettle | $7"
        );
        for goal in
            ["Which kettle is the cheapest?", "What is the total price of the kettles?", "What is the average price?"]
        {
            assert_eq!(run_goal(&build_rule_models(), goal, &[&page], None, 0).await.text(), "none", "{goal}");
        }
    }
}

/// One goal for each kind of question and each answer type that has its own code path.
const GOALS: &[&str] = &[
    "Which kettle is the cheapest?",
    "Which is the second most expensive?",
    "Which are the three newest?",
    "What is the total price?",
    "What is the average weight?",
    "How many kettles are in stock?",
    "List the red or blue kettles under $30",
    "Who spent the most?",
    "Is the red kettle in stock?",
    "What does the red kettle cost?",
    "When was it published?",
    "Who wrote it?",
    "Where is the shop?",
    "What is the email address?",
    "Extract the details",
];

/// Separated by `/`. They include separators, units and characters whose case mapping changes their byte length.
const FRAGMENTS: &str = "Red kettle/Blue kettle/Price/Weight/Total/Name/In stock/Sold out/by Ada/was/Free/published/\
    $/€/kg/%/-/−/0/5/1,5/1.019,90/1e999/NaN/∞/٣/½/İ/ẞ/é/\u{301}/✓/2027-03-04/31 February 9999/25:61/a@b.example/\
    Page 1 of 99999999999999999999/: / – / (/)/, /. /?/ / | / | ";

fn generate_page() -> impl Strategy<Value = String> {
    let fragment = prop_oneof![
        20 => select(Vec::from_iter(FRAGMENTS.split('/').map(String::from))),
        4 => "\\$?-?[0-9]{1,4}",
        1 => "\\$?[0-9]{90,400}",
        1 => "\\PC{1,4}",
    ];
    let text = (prop::collection::vec(fragment, 0..7), select(&["", " ", " | "][..]))
        .prop_map(|(fragments, separator)| fragments.join(separator));
    let line = (select(&["", "# ", "= ", "| ", "| ", "- ", "- "][..]), text)
        .prop_map(|(marker, text)| format!("{marker}{text}"));
    prop::collection::vec(line, 0..10).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn total_is_correct_or_absent(
        amounts in prop::collection::vec(-99_999..99_999i64, 2..8),
        negative_form in select(&["-{}", "−{}", "–{}", "({})", "{}-"][..]),
        summary_row in select(&["", "_ Everything", "| Total", "| Grand total", "| All entries"][..]),
        unparsed_cell in prop::option::of(select(&["TBD", "$3-$5", "€5.00", "$5/month", "$1.2.3"][..])),
    ) {
        let format_amount = |cents: i64| {
            let amount = format!("${}.{:02}", cents.abs() / 100, cents.abs() % 100);
            if cents < 0 { negative_form.replace("{}", &amount) } else { amount }
        };
        let total: i64 = amounts.iter().sum();
        let cells = amounts.iter().map(|cents| format_amount(*cents)).chain(unparsed_cell.map(String::from));
        let mut page = String::from("# Ledger\n= Entry | Amount\n");
        page.extend(cells.enumerate().map(|(index, cell)| format!("| Entry{index} | {cell}\n")));
        page.extend((!summary_row.is_empty()).then(|| format!("{summary_row} | {}", format_amount(total))));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let schema = build_object_schema(json!({"total": {"type": "number"}}));
        let outcome = runtime.block_on(run_goal(&build_rule_models(), "What is the total amount?", &[&page], Some(schema), 0));
        let actual = outcome.answer.and_then(|answer| answer.data?["total"].as_f64()).map(|total| (total * 100.0).round() as i64);
        prop_assert_eq!(actual, unparsed_cell.is_none().then_some(total), "{}", page);
    }

    #[test]
    fn handles_arbitrary_page_content(page in generate_page(), has_schema: bool) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let item = build_object_schema(json!({"name": {"type": "string"}, "price": {"type": "number"}}));
        let schema = has_schema.then(|| json!({"type": "array", "items": item}));
        for goal in GOALS {
            let outcome = runtime.block_on(run_goal(&build_rule_models(), goal, &[&page], schema.clone(), 0));
            prop_assert!(outcome.last_decision.is_ok(), "{goal}: {:?}", outcome.last_decision);
            prop_assert!(outcome.answer.is_none_or(|answer| !answer.citations.is_empty()), "{goal}");
        }
    }
}
