//! Fits `data/weights.toml` on the training split of the labeled decisions, and evaluates it on the held-out split.

use std::fmt::Write;

use super::labeled_decisions::{Sample, collect_samples};
use crate::RuleDecider;
use crate::features::{FITTED_WEIGHTS, Weights, WeightsFile};

const BIN_COUNT: usize = 10;
/// The standard deviation of a weight's Gaussian prior, as a fraction of its mean. The data has few examples of most
/// features, so the prior is narrow.
const PRIOR_DEVIATION: f32 = 0.08;
const ITERATION_COUNT: usize = 400;
const LEARNING_RATE: f32 = 0.01;
const TEMPERATURE_STEP: f32 = 0.05;
/// The probability of a decision that has no correct candidate, so that it has a finite loss.
const MIN_LIKELIHOOD: f64 = 1e-9;
/// The tolerance for embeddings that differ between processors.
const MAX_WEIGHT_DIFFERENCE: f32 = 0.1;

fn get_probabilities(weights: &Weights, sample: &Sample) -> Vec<f64> {
    weights.get_probabilities(sample.candidates.iter().map(|(features, _)| features))
}

/// Whether each candidate is correct. If none is, stopping is.
fn get_targets(sample: &Sample) -> Vec<bool> {
    let has_correct = sample.candidates.iter().any(|(_, is_correct)| *is_correct);
    sample
        .candidates
        .iter()
        .map(|(it, is_correct)| if has_correct { *is_correct } else { it.iter().next().is_none() })
        .collect()
}

fn get_likelihood(probabilities: &[f64], targets: &[bool]) -> f64 {
    probabilities
        .iter()
        .zip(targets)
        .filter(|(_, is_target)| **is_target)
        .map(|it| it.0)
        .sum::<f64>()
        .max(MIN_LIKELIHOOD)
}

fn fit_temperature(weights: &mut Weights, samples: &[Sample]) {
    let get_loss = |temperature: f32| -> f64 {
        let weights = Weights { temperature, ..weights.clone() };
        samples.iter().map(|it| -get_likelihood(&get_probabilities(&weights, it), &get_targets(it)).ln()).sum()
    };
    let grid = (1..=60_u8).map(|step| TEMPERATURE_STEP * f32::from(step));
    weights.temperature = grid.min_by(|a, b| get_loss(*a).total_cmp(&get_loss(*b))).expect("the grid is not empty");
}

/// The maximum a posteriori weights of a conditional logit model, by gradient descent in units of each prior's
/// standard deviation.
fn fit_weights(priors: &Weights, samples: &[Sample]) -> Weights {
    let mut weights = priors.clone();
    fit_temperature(&mut weights, samples);
    for _ in 0..ITERATION_COUNT {
        let mut gradient = vec![0.0; weights.values.len()];
        for sample in samples {
            let (probabilities, targets) = (get_probabilities(&weights, sample), get_targets(sample));
            let likelihood = get_likelihood(&probabilities, &targets);
            for (index, (features, _)) in sample.candidates.iter().enumerate().filter(|_| targets.contains(&true)) {
                let residual = probabilities[index] * (1.0 - f64::from(targets[index]) / likelihood);
                features.iter().for_each(|(feature, value)| {
                    gradient[feature as usize] += residual as f32 * value / weights.temperature
                });
            }
        }
        for ((weight, prior), gradient) in weights.values.iter_mut().zip(&priors.values).zip(gradient) {
            *weight -= LEARNING_RATE * (gradient * (PRIOR_DEVIATION * prior).powi(2) + *weight - prior);
        }
    }
    fit_temperature(&mut weights, samples);
    weights
}

fn write_weights(file: &WeightsFile, weights: &Weights) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/data/weights.toml");
    let current = std::fs::read_to_string(path).unwrap();
    let mut text = String::from_iter(current.split_inclusive('\n').take_while(|line| line.starts_with('#')));
    writeln!(text, "temperature = {:.2}\n\n[features]", weights.temperature).unwrap();
    for (feature, entry) in &file.features {
        writeln!(text, "{feature} = {{ prior = {:?}, weight = {:.2} }}", entry.prior, weights.get_weight(*feature))
            .unwrap();
    }
    std::fs::write(path, text).unwrap();
}

/// Prints and returns the accuracy and the expected calibration error, which is the difference between confidence and
/// accuracy, averaged over bins of equal width.
fn evaluate_split(decider: &RuleDecider, weights: &Weights, is_held_out: bool) -> (f64, f64) {
    let mut samples = collect_samples(decider, weights);
    samples.retain(|sample| sample.is_held_out == is_held_out);
    let (mut differences, mut correct_count) = ([0.0; BIN_COUNT], 0.0);
    for sample in &samples {
        let (confidence, is_correct) = (get_probabilities(weights, sample)[0], sample.candidates[0].1);
        differences[((confidence * BIN_COUNT as f64) as usize).min(BIN_COUNT - 1)] +=
            confidence - f64::from(is_correct);
        correct_count += f64::from(is_correct);
        // Errors on the held-out split are not printed, so that rules are not tuned to it.
        if !is_correct && !is_held_out {
            println!("incorrect at {confidence:.2}: {}", sample.description);
        }
    }
    let count = samples.len() as f64;
    let (accuracy, error) = (correct_count / count, differences.iter().map(|it| it.abs()).sum::<f64>() / count);
    println!("held out: {is_held_out}, {count} decisions, accuracy {accuracy:.3}, calibration error {error:.3}");
    (accuracy, error)
}

#[test]
fn meets_documented_figures_without_embeddings() {
    let (accuracy, error) = evaluate_split(&super::build_lexical_decider(), &FITTED_WEIGHTS, true);
    assert!(accuracy >= 0.835 && error <= 0.1, "accuracy {accuracy}, calibration error {error}");
}

/// With `PILOTHOUSE_REFIT=1`, writes the weights instead of comparing them.
#[tokio::test]
#[ignore = "downloads the embedding model"]
async fn weights_are_fitted() {
    let (decider, file) = (RuleDecider::new(), WeightsFile::load());
    decider.model.download(|_, _| {}).await;
    assert_eq!(decider.model.get_load_error(), None);
    // The rules' candidates depend on the weights, so they are collected with the priors, which a fit does not change.
    let priors = Weights { values: file.features.values().map(|entry| entry.prior).collect(), temperature: 1.0 };
    let mut training = collect_samples(&decider, &priors);
    training.retain(|sample| !sample.is_held_out);
    let weights = fit_weights(&priors, &training);
    if std::env::var_os("PILOTHOUSE_REFIT").is_some() {
        write_weights(&file, &weights);
    } else {
        for (feature, entry) in &file.features {
            let fitted = weights.get_weight(*feature);
            assert!(
                (fitted - entry.weight).abs() < MAX_WEIGHT_DIFFERENCE,
                "{feature} fits to {fitted}, not {}",
                entry.weight
            );
        }
    }
    evaluate_split(&decider, &weights, false);
    let (accuracy, error) = evaluate_split(&decider, &weights, true);
    assert!(accuracy >= 0.85 && error <= 0.075, "accuracy {accuracy}, calibration error {error}");
}
