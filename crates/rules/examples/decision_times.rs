//! Times decisions on pages of 150 controls: `cargo run --release -p pilothouse-rules --example decision_times`.

use std::sync::Arc;
use std::time::Instant;

use pilothouse_core::DecisionInput;
use pilothouse_decider::testing::{build_control, build_input, redact};
use pilothouse_decider::{DeciderOptions, Models, RemainingBudget};
use pilothouse_rules::RuleDecider;

const ADJECTIVES: &str = "Red Blue Green Oak Steel Linen Glass Brass Small Large";
const NOUNS: &str =
    "kettles lamps chairs rugs mugs clocks shelves mirrors towels vases baskets pans stools quilts trays";
const ROUND_COUNT: usize = 21;

/// Each value of `label_suffix` yields labels that the embedding cache has not seen.
fn build_catalog_input(goal: &str, label_suffix: usize) -> DecisionInput {
    let names = ADJECTIVES
        .split(' ')
        .flat_map(|adjective| NOUNS.split(' ').map(move |noun| format!("{adjective} {noun} {label_suffix}")));
    build_input(goal, names.zip(1..).map(|(name, id)| build_control(id, "link", &name)).collect())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let models = Models::new(Arc::new(RuleDecider::new()), &DeciderOptions::default())?;
    let paraphrase = "Open something to boil water in";
    models.decide(&redact(build_catalog_input(paraphrase, 0)), RemainingBudget::default()).await?;
    for (name, goal, has_new_labels) in [
        ("by words", "Open the brass clocks", false),
        ("by embeddings, cached labels", paraphrase, false),
        ("by embeddings, 150 new labels", paraphrase, true),
    ] {
        let mut durations = Vec::new();
        for round in 1..=ROUND_COUNT {
            let input = redact(build_catalog_input(goal, if has_new_labels { round } else { 0 }));
            let start = Instant::now();
            models.decide(&input, RemainingBudget::default()).await?;
            durations.push(start.elapsed());
        }
        durations.sort();
        println!("{name}: median {:.1?}, slowest {:.1?}", durations[ROUND_COUNT / 2], durations[ROUND_COUNT - 1]);
    }
    Ok(())
}
