use std::future::pending;

use pilothouse_core::{ModelCall, NoteKind, RequestSummary, SentWrite};
use tokio::{sync::mpsc::unbounded_channel, time::timeout};

use super::*;

const TEST_TIMEOUT: Duration = Duration::from_secs(30);

fn build_event(step: u32, kind: EventKind) -> Event {
    Event { at_ms: step, step, kind }
}

fn build_step_started(step: u32) -> Event {
    build_event(step, EventKind::StepStarted { task_step: 0, title: format!("step {step}") })
}

fn build_observed(step: u32) -> Event {
    build_event(step, EventKind::Observed { observation: Box::default(), ms: 1.0 })
}

fn build_model_called(step: u32, dollars: Option<f64>) -> Event {
    let model_calls = vec![ModelCall { dollars, ..ModelCall::default() }];
    build_event(step, EventKind::ModelCalled { purpose: String::new(), model_calls })
}

fn get_step_numbers(update: &RunUpdate) -> Vec<u32> {
    update.steps.iter().map(|step| step.record.number).collect()
}

#[test]
fn update_omits_earlier_steps_and_notes() {
    let build_step = |step| {
        let note = EventKind::Note { kind: NoteKind::Info, text: String::new(), citation: None };
        [build_step_started(step), build_observed(step), build_event(step, note)]
    };
    let mut live_model = LiveModel::default();
    live_model.apply_batch(&(1..=1000).flat_map(build_step).collect::<Vec<_>>());

    let update = live_model.apply_batch(&build_step(1001));
    assert_eq!((update.first_step_index, get_step_numbers(&update)), (999, vec![1000, 1001]));
    assert_eq!(update.notes.iter().map(|note| note.step).collect::<Vec<_>>(), [1001]);
    assert_eq!(update.details.iter().map(|detail| detail.step).collect::<Vec<_>>(), [1001]);
}

#[test]
fn update_includes_earlier_step_whose_write_finished() {
    let mut live_model = LiveModel::default();
    live_model.apply_batch(&(1..=4).map(build_step_started).collect::<Vec<_>>());
    let request = RequestSummary { method: "PUT".into(), path: "/cart".into(), ..RequestSummary::default() };
    let write = SentWrite { request, status: Some(204), step: Some(2) };
    let update = live_model.apply_batch(&[build_event(4, EventKind::WriteFinished { write })]);
    assert_eq!(get_step_numbers(&update), [2, 3, 4]);
    assert_eq!(update.steps[0].write_labels, ["PUT /cart → 204"]);
}

#[test]
fn sends_each_observation_once_and_only_changed_details() {
    let mut live_model = LiveModel::default();
    let mut apply = |batch: &[Event]| -> Vec<_> {
        let details = live_model.apply_batch(batch).details.into_iter();
        details.map(|detail| (detail.step, detail.observation.is_some(), detail.model_calls.len())).collect()
    };
    assert_eq!(apply(&[build_step_started(1)]), []);
    assert_eq!(apply(&[build_observed(1)]), [(1, true, 0)]);
    assert_eq!(apply(&[build_model_called(1, None)]), [(1, false, 1)]);
    assert_eq!(apply(&[build_event(1, EventKind::Resumed)]), []);
    let batch = [build_model_called(1, None), build_step_started(2), build_observed(2)];
    assert_eq!(apply(&batch), [(1, false, 2), (2, true, 0)]);
}

#[test]
fn formats_step_costs_without_exponent() {
    for (dollars, expected) in [(Some(120.0), "$120.00"), (Some(12.34), "$12.34"), (None, "cost unknown")] {
        let update = LiveModel::default().apply_batch(&[build_step_started(1), build_model_called(1, dollars)]);
        assert_eq!(update.steps[0].cost_label.as_deref(), Some(expected));
    }
}

#[tokio::test]
async fn stream_ends_when_channel_closes_without_finished_event() {
    let (sender, events) = unbounded_channel();
    sender.send(build_step_started(1)).unwrap();
    drop(sender);
    let mut published = Vec::new();
    let stream = stream_updates(events, pending::<()>(), |update| published.extend(get_step_numbers(&update)));
    timeout(TEST_TIMEOUT, stream).await.unwrap();
    assert_eq!(published, [1]);
}

#[tokio::test]
async fn stream_ends_when_run_task_panics_with_sender_alive() {
    let (sender, events) = unbounded_channel();
    sender.send(build_step_started(1)).unwrap();
    let run_task = tokio::spawn(async { panic!("injected panic") });
    let model = timeout(TEST_TIMEOUT, stream_updates(events, run_task, drop)).await.unwrap();
    assert_eq!(model.steps().len(), 1);
    assert!(sender.is_closed());
}
