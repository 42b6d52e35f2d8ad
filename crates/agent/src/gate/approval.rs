//! Asking a user to approve an action or a held request. An approval is valid only for the page state that it showed.

use std::{future::pending, sync::Arc, time::Duration};

use image::{ImageFormat, codecs::jpeg::JpegEncoder};
use itertools::Itertools;
use pilothouse_browser::PageReader;
use pilothouse_core::{
    Action, ApprovalRequest, AuthorizationSource, Base64Image, Control, Denial, Digest, EventKind, NoteKind,
    PromptKind, PromptOutcome, Reason, RequestSummary, Rule, TokenSuffix, VisitText,
};
use pilothouse_policy::{RuleSubject, propose_rule, risk::Risk};
use tokio::time::sleep;

use super::{
    ActionOutcome, ActionRequest, ActionSource, Authorization, AuthorizedAction, Gate,
    context_diff::diff_contexts,
    history::{ActionRecord, AssessedAction},
    interception::Refusal,
};
use crate::{
    InteractionMode, RunError, Settings, denials::describe_denials, page_access::evaluate_assertions,
    prompter::PromptResponse,
};

/// How often the page is compared with an open request. The page checks once more as the input is sent.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The horizontal and vertical CSS pixels around the target in the screenshot.
const CROP_MARGIN: (i32, i32) = (160, 60);
const MAX_LISTED_CHANGE_COUNT: usize = 8;

pub(super) enum Answer {
    Approved(AuthorizationSource),
    Refused(Refusal),
}

/// Records `subject` as unanswered if a client cancels the call that prompts for it.
struct AbandonedPrompt<'a> {
    gate: &'a Gate,
    subject: Option<String>,
}

impl Drop for AbandonedPrompt<'_> {
    fn drop(&mut self) {
        if let Some(action) = self.subject.take().filter(|_| !self.gate.control.is_stopped()) {
            self.gate.denials.record_denial(Denial {
                action,
                is_expired: true,
                instruction: None,
                ran_instead: Vec::new(),
            });
        }
    }
}

impl Gate {
    pub(super) async fn request_approval(&self, mut action: Arc<AssessedAction>, mut risk: Risk) -> Authorization {
        if self.prompter.mode() == InteractionMode::NonInteractive {
            return Err(self.build_unattended_error(&action, None, &risk));
        }
        let _prompt = self.prompt_lock.lock().await;
        // All prompts for one action share a deadline, so a page that keeps changing cannot extend the wait.
        let mut deadline = self.prompter.get_deadline();
        loop {
            let page = self.page.get_reader().await?;
            let previous = self.state.lock().previous_approval.replace(action.context.clone());
            let screenshot = match &action.context.target {
                Some(target) if !page.has_dialog() => capture_target(page, target).await,
                _ => None,
            };
            let changed = previous.map_or_default(|previous| diff_contexts(&previous, &action.context));
            let approval = ApprovalRequest { screenshot, changed, ..self.build_approval_request(&action, None, &risk) };
            let context_change = wait_for_context_change(page, action.action(), &action.context.digest);
            let (rule, kind) = (approval.rule.clone(), PromptKind::Approval { request: Box::new(approval) });
            let mut abandoned = AbandonedPrompt { gate: self, subject: Some(self.describe_subject(&action, None)) };
            let response = self.prompter.prompt_user_until(kind, deadline, context_change).await;
            abandoned.subject = None;
            // During manual control the user may be changing the page, so both the action and the next prompt wait.
            if matches!(response.outcome, PromptOutcome::Yes | PromptOutcome::Invalidated)
                && self.wait_for_manual_control_end().await?
            {
                deadline = self.prompter.get_deadline();
            }
            if response.outcome != PromptOutcome::Invalidated {
                return match self.apply_response(response, self.describe_subject(&action, None), rule) {
                    Answer::Approved(source) => {
                        Ok(Ok(AuthorizedAction::sensitive(action, source, &risk).with_digest()))
                    }
                    Answer::Refused(Refusal::Denied { instruction }) => Ok(Err(ActionOutcome::Denied { instruction })),
                    Answer::Refused(refusal) => Err(refusal.into_error()),
                };
            }
            let context = match page.read_action_context(action.action()).await? {
                Ok(context) => context.into_inner(),
                Err(error) => return Ok(Err(ActionOutcome::Stale(error.into_inner()))),
            };
            action = Arc::new(self.state.lock().history.assess_action(action.request.renew(), context));
            risk = action.assessment.risk.clone().unwrap_or(risk);
        }
    }

    /// Asks about `request`, which `record` caused. The page is not read, since it may be blocked on the request.
    pub(super) async fn request_write_approval(
        &self,
        record: Option<&ActionRecord>,
        request: &RequestSummary,
        risk: &Risk,
        is_held: bool,
    ) -> Answer {
        let action = record.map_or_else(|| Arc::new(self.build_page_action()), |record| record.action.clone());
        if self.prompter.mode() == InteractionMode::NonInteractive {
            return Answer::Refused(Refusal::Error(self.build_unattended_error(&action, Some(request), risk)));
        }
        let mut approval = self.build_approval_request(&action, Some(request), risk);
        if !is_held {
            approval.explanation +=
                " This browser cannot hold a request, so it was aborted. Approving lets the action be repeated once.";
        }
        let (rule, kind) = (approval.rule.clone(), PromptKind::Approval { request: Box::new(approval) });
        let response = self.prompter.prompt_user_until(kind, self.prompter.get_deadline(), pending()).await;
        self.apply_response(response, self.describe_subject(&action, Some(request)), rule)
    }

    /// Stands for the cause of a request that the page sent on its own.
    fn build_page_action(&self) -> AssessedAction {
        let request = ActionRequest::new(Action::Wait { ms: 0 }, ActionSource::Page, false);
        let context = self.build_minimal_context(&request.action);
        self.state.lock().history.assess_action(request, context)
    }

    /// `subject` describes what was asked, and `rule` is the one that the prompt offered.
    fn apply_response(&self, response: PromptResponse, subject: String, rule: Option<Rule>) -> Answer {
        if let Some(source) = response.get_authorization() {
            self.denials.record_approval(&subject);
            rule.into_iter().filter(|_| response.is_permanent).for_each(|rule| self.save_rule(rule));
            return Answer::Approved(source);
        }
        let (is_expired, instruction) =
            (response.outcome == PromptOutcome::Expired, response.text.filter(|text| !text.trim().is_empty()));
        let denial = Denial { action: subject, is_expired, instruction: instruction.clone(), ran_instead: Vec::new() };
        let message = describe_denials(std::slice::from_ref(&denial));
        self.denials.record_denial(denial);
        Answer::Refused(match instruction {
            Some(instruction) => {
                self.events.emit(EventKind::Instructed { goal: None, instruction: Some(instruction.clone()) });
                Refusal::Denied { instruction }
            }
            None => Refusal::Error(RunError::new(
                if is_expired { Reason::SensitiveAction } else { Reason::Denied },
                message,
            )),
        })
    }

    /// Call it after a denial with an instruction, before the instruction is followed.
    pub(super) async fn check_assertions_at_denial(&self) -> Result<(), RunError> {
        let results = evaluate_assertions(self.page.get_reader().await?, &self.options.task.assertions).await?;
        if results.contains(&false) {
            self.denials.mark_last_provable();
        }
        Ok(())
    }

    fn save_rule(&self, rule: Rule) {
        match Settings::append_rule(rule.clone()) {
            Ok(()) => self.events.emit_note(NoteKind::User, format!("Saved a rule: {rule}")),
            Err(error) => self.events.emit_note(
                NoteKind::Warning,
                format!("The rule applies only to this run, because it was not saved: {error}"),
            ),
        }
        self.rules.lock().push(rule);
    }

    fn build_unattended_error(
        &self,
        action: &AssessedAction,
        request: Option<&RequestSummary>,
        risk: &Risk,
    ) -> RunError {
        let remedy = match action.request.source {
            _ if self.options.client.is_some() => {
                "Only a user can allow it: in the Pilothouse window, with a rule, or by starting the server with --authorize."
            }
            ActionSource::Page => "To allow it, pass --authorize or add a rule.",
            _ => "To allow it, pass --authorize, add a rule or give the step `confirm: true`.",
        };
        let (subject, explanation) = (self.describe_subject(action, request), risk.explanation.trim_end_matches('.'));
        RunError::new(Reason::SensitiveAction, format!("Stopped before: {subject}. {explanation}. {remedy}"))
    }

    fn describe_cause(&self, action: &AssessedAction) -> String {
        match action.request.source {
            ActionSource::Page => "A request that the page started".into(),
            _ => self.events.describe_action(action.action()),
        }
    }

    /// Describes `action` with its object and its changed fields, and the `request` that it caused.
    pub(super) fn describe_subject(&self, action: &AssessedAction, request: Option<&RequestSummary>) -> String {
        let (context, mut subject) = (&action.context, self.describe_cause(action));
        if action.action().target().is_none() {
            subject.extend(context.target.iter().map(|target| format!(" in {}", target.label())));
            subject.extend(context.submits.iter().map(|form| format!(", which submits \"{}\"", form.button)));
        }
        let object = action.object.as_ref().filter(|object| !subject.contains(*object));
        subject.extend(object.map(|object| format!(", on \"{object}\"")));
        if !context.changed_fields.is_empty() {
            let omitted_count = context.changed_fields.len().saturating_sub(MAX_LISTED_CHANGE_COUNT);
            let changes = context.changed_fields.iter().take(MAX_LISTED_CHANGE_COUNT).map(ToString::to_string);
            subject += &format!(
                ", with {}",
                changes.chain((omitted_count > 0).then(|| format!("{omitted_count} more changes"))).join(", ")
            );
        }
        subject.extend(request.map(|request| format!(", which sends {request}")));
        subject
    }

    fn build_approval_request(
        &self,
        action: &AssessedAction,
        request: Option<&RequestSummary>,
        risk: &Risk,
    ) -> ApprovalRequest {
        let (redactor, mut context, mut tokens) = (&self.options.redactor, action.context.clone(), Vec::new());
        context.visit_text(&mut |text| tokens.extend(redactor.find_tokens(text).into_iter().map(str::to_owned)));
        let get_suffix = |token: String| Some(TokenSuffix { suffix: redactor.get_token_suffix(&token)?, token });
        let subject = RuleSubject { request, amount: risk.amount.as_deref(), ..action.build_rule_subject(true) };
        // A saved allow rule would have no effect against an ask rule.
        let has_rule = pilothouse_policy::find_rule(&self.rules.lock(), subject).is_some();
        ApprovalRequest {
            caption: self.describe_cause(action),
            action: self.events.conceal_action(action.action()),
            token_suffixes: tokens.into_iter().sorted().dedup().filter_map(get_suffix).collect(),
            object: action.object.clone(),
            held_request: request.cloned(),
            rule: propose_rule(subject, risk.is_payment()).filter(|_| !has_rule),
            amount: risk.amount.clone(),
            explanation: std::iter::once(&risk.explanation).chain(&self.earlier_run_warning).join(" "),
            next_best: action.request.next_best.clone(),
            changed: Vec::new(),
            screenshot: None,
            context,
        }
    }
}

/// Resolves when the context of `action` no longer has `digest`.
async fn wait_for_context_change(page: &dyn PageReader, action: &Action<Control>, digest: &Digest) -> PromptOutcome {
    loop {
        sleep(POLL_INTERVAL).await;
        if !matches!(page.read_action_context(action).await, Ok(Ok(context)) if context.digest == *digest) {
            return PromptOutcome::Invalidated;
        }
    }
}

async fn capture_target(page: &dyn PageReader, target: &Control) -> Option<Base64Image> {
    let rect = page.scroll_into_view(target).await.ok()?;
    let frame = page.screenshot().await.ok()?;
    let image = image::load_from_memory_with_format(&frame.jpeg, ImageFormat::Jpeg).ok()?;
    let scale = f64::from(image.width()) / f64::from(frame.viewport_width.max(1));
    // The page controls `rect`, so the sum is taken in `f64`, and the cast saturates.
    let to_pixels = |terms: &[i32]| (terms.iter().copied().map(f64::from).sum::<f64>() * scale) as u32;
    let (left, top) = (to_pixels(&[rect.x, -CROP_MARGIN.0]), to_pixels(&[rect.y, -CROP_MARGIN.1]));
    let right = to_pixels(&[rect.x, rect.width, CROP_MARGIN.0]);
    let bottom = to_pixels(&[rect.y, rect.height, CROP_MARGIN.1]);
    let cropped = image.crop_imm(left, top, right.saturating_sub(left), bottom.saturating_sub(top));
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 85).encode_image(&cropped).ok()?;
    Some(Base64Image::encode(&jpeg))
}
