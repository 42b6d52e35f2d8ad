//! `DecisionService` calls the models. It applies the site policy before page text is sent, and enforces the budgets.

use std::{
    collections::HashSet,
    sync::{Arc, Once},
    time::Instant,
};

use parking_lot::Mutex;
use pilothouse_core::{
    Decision, DecisionInput, EventKind, ModelCall, NoteKind, Observation, PromptKind, Reason, Task, parse_http_url,
};
use pilothouse_decider::{
    BUILT_IN, Capabilities, DecideError, Decider, DeciderOptions, Models, RemainingBudget, SetupError,
    build_hosted_decider,
};
use pilothouse_extraction::GoalDriver;
use pilothouse_policy::{SiteRestriction, find_site_restrictions};
use pilothouse_privacy::Redacted;
use pilothouse_rules::RuleDecider;

use crate::{
    RunError, RunOptions, Settings, SiteModes,
    events::{EventSink, get_elapsed_ms},
    page_access::PageAccess,
    prompter::Prompter,
    usage::Usage,
};

pub(crate) struct DecisionService {
    options: Arc<RunOptions>,
    models: Models,
    events: Arc<EventSink>,
    prompter: Arc<Prompter>,
    page: Arc<PageAccess>,
    state: Mutex<ServiceState>,
}

#[derive(Default)]
struct ServiceState {
    /// Everyone outside this process who gets every page: hosted models apart from the fallback, and an MCP client.
    recipients: Vec<String>,
    /// Each restricted host whose pages a user has agreed to send, with the recipients that the prompt named.
    approved_hosts: HashSet<(String, String)>,
    usage: Usage,
    /// The value of `usage` when the budgets were last reset.
    budget_start: Usage,
    /// A request to a hosted model has had no reply. If it was cancelled, it is a call of unknown cost.
    has_pending_request: bool,
}

/// Builds the decider that `options` names, its text model and its fallback. It sends no request.
pub fn build_models(options: &DeciderOptions) -> Result<Models, SetupError> {
    let decider: Arc<dyn Decider> = match options.name.as_str() {
        BUILT_IN => Arc::new(RuleDecider::new()),
        _ => build_hosted_decider(options)?,
    };
    let models = Models::new(decider, options)?;
    Ok(match &options.fallback {
        Some(fallback) => models.with_fallback(build_models(fallback)?),
        None => models,
    })
}

impl DecisionService {
    pub fn new(
        options: Arc<RunOptions>,
        models: Models,
        events: Arc<EventSink>,
        prompter: Arc<Prompter>,
        page: Arc<PageAccess>,
    ) -> Self {
        let state = Mutex::new(ServiceState { recipients: models.recipients(), ..ServiceState::default() });
        Self { options, models, events, prompter, page, state }
    }

    pub fn get_capabilities(&self, is_fallback: bool) -> Capabilities {
        self.get_models(is_fallback).capabilities()
    }

    pub fn get_fallback_name(&self) -> Option<&str> {
        self.models.fallback().map(Models::name)
    }

    pub fn is_chat_model(&self) -> bool {
        self.models.is_chat_model()
    }

    fn get_models(&self, is_fallback: bool) -> &Models {
        self.models.fallback().filter(|_| is_fallback).unwrap_or(&self.models)
    }

    pub fn add_recipient(&self, name: &str) {
        self.state.lock().recipients.push(name.to_owned());
    }

    /// Opens the models' connections, or downloads the built-in decider's model.
    pub fn preload(&self) -> impl Future<Output = ()> + use<> {
        let (models, events, once) = (self.models.clone(), self.events.clone(), Once::new());
        let report_download = move |_, total_bytes: u64| {
            let megabytes = total_bytes / 1_000_000;
            let text = format!("Fetching the built-in decider's model ({megabytes} MB). This happens once.");
            once.call_once(|| events.emit_note(NoteKind::Waited, text));
        };
        async move { models.preload(report_download).await }
    }

    /// Fails unless `observation` may be sent to every recipient. Prompts for a restriction that a user can override.
    pub async fn check_site_policy(&self, observation: &Observation) -> Result<(), RunError> {
        let recipients = self.state.lock().recipients.clone();
        if recipients.is_empty() {
            return Ok(());
        }
        self.check_restrictions(&find_site_restrictions(&self.options.sites, observation), &recipients).await
    }

    /// Like `check_site_policy`, for the fallback decider and pages that have `restrictions`.
    pub async fn check_fallback_policy(&self, restrictions: &[SiteRestriction]) -> Result<(), RunError> {
        self.check_restrictions(restrictions, &self.get_models(true).recipients()).await
    }

    async fn check_restrictions(
        &self,
        restrictions: &[SiteRestriction],
        recipients: &[String],
    ) -> Result<(), RunError> {
        let recipient = recipients.join(" and ");
        for restriction in restrictions.iter().filter(|_| !recipients.is_empty()) {
            let approval = (restriction.host.clone(), recipient.clone());
            if self.state.lock().approved_hosts.contains(&approval) {
                continue;
            }
            let (site, explanation) = (restriction.host.clone(), restriction.explanation.clone());
            let kind = PromptKind::Site { site, explanation, recipient: recipient.clone() };
            if !restriction.is_overridable || self.prompter.prompt_user(kind).await.get_authorization().is_none() {
                return Err(build_site_error(restriction, &recipient));
            }
            self.state.lock().approved_hosts.insert(approval);
        }
        Ok(())
    }

    /// Asks through `driver`, so that the clicks that paginate a list pass the gate like any other decision.
    /// `input.observation` is ignored: the journal stores `observation` in its own event. With an `escalation_cause`,
    /// the fallback decider is asked.
    pub async fn request_decision(
        &self,
        driver: &mut GoalDriver,
        mut input: DecisionInput,
        observation: &Observation,
        escalation_cause: Option<&str>,
    ) -> Result<Decision, RunError> {
        self.check_site_policy(observation).await?;
        if escalation_cause.is_some() {
            self.check_fallback_policy(&find_site_restrictions(&self.options.sites, observation)).await?;
        }
        let models = self.get_models(escalation_cause.is_some());
        let page = self.page.get_reader().await?;
        let (redactor, start) = (&self.options.redactor, Instant::now());
        input.secrets = redactor.secret_names();
        let redacted = redactor.redact(DecisionInput { observation: observation.clone(), ..input.clone() });
        let budget = self.get_remaining_budget()?;
        self.state.lock().has_pending_request = !models.recipients().is_empty();
        // Only polled for a goal that has a question.
        let content =
            async { page.read_content().await.map_err(|error| DecideError::new(error.reason(), error.to_string())) };
        let decision = driver.decide(models, redactor, &redacted, content, budget).await;
        let decision = Decision {
            decider: Some(models.name().to_owned()),
            escalation_cause: escalation_cause.map(str::to_owned),
            ..decision.map_err(|error| self.record_failure("A decision that could not be used", error))?
        };
        self.record_usage(&decision.model_calls);
        let (input, ms) = (Box::new(input), get_elapsed_ms(start));
        self.events.emit(EventKind::Decided { input, decision: Box::new(decision.clone()), ms });
        decision.notes.iter().for_each(|note| self.events.emit_note(NoteKind::Info, note));
        Ok(decision)
    }

    /// Asks the text model for the URL at which `goal` should start.
    pub async fn propose_start_url(&self, goal: &str) -> Result<String, RunError> {
        const PURPOSE: &str = "Choosing a start URL";
        let models = self.models.find_text_writer().unwrap_or(&self.models);
        let proposal = models.propose_start_url(&self.options.redactor.redact(goal.to_owned())).await;
        let (url, model_calls) = proposal.map_err(|error| self.record_failure(PURPOSE, error))?;
        self.record_usage(&model_calls);
        self.events.emit(EventKind::ModelCalled { purpose: PURPOSE.into(), model_calls });
        let Some(url) = url.and_then(|url| parse_http_url(&url).ok()) else {
            return Err(RunError::new(
                Reason::TextRequired,
                "The goal does not say where to start. Give the task a url.",
            ));
        };
        self.events.emit_note(NoteKind::Info, format!("The text model proposed to start at {url}."));
        Ok(url.into())
    }

    /// Fails if the decider has already chosen `max_steps` actions.
    pub fn check_step_budget(&self) -> Result<(), RunError> {
        let max_steps = self.options.budgets.max_steps;
        if self.get_budget_usage().decided_actions < max_steps {
            return Ok(());
        }
        Err(RunError::new(Reason::StepLimit, format!("The limit of {max_steps} steps was reached.")))
    }

    pub fn record_decided_action(&self) {
        self.state.lock().usage.decided_actions += 1;
    }

    /// The usage of the whole run. Call it when no request is in flight: a pending one is counted as cancelled.
    pub fn finalize_usage(&self) -> Usage {
        let state = &mut *self.state.lock();
        if std::mem::take(&mut state.has_pending_request) {
            state.usage.add_call(&ModelCall::default());
        }
        state.usage
    }

    /// Makes the whole of each budget available again.
    pub fn reset_budgets(&self) {
        let usage = self.finalize_usage();
        self.state.lock().budget_start = usage;
    }

    fn get_budget_usage(&self) -> Usage {
        let state = self.state.lock();
        state.usage.since(&state.budget_start)
    }

    /// A decider that has cost nothing is not subject to the cost limit.
    fn get_remaining_budget(&self) -> Result<RemainingBudget, RunError> {
        let (usage, budgets) = (self.get_budget_usage(), &self.options.budgets);
        let (spent, limit) = (usage.known_dollars(), budgets.max_dollars);
        if spent > 0.0 && spent >= limit {
            return Err(RunError::new(Reason::MoneyLimit, format!("The cost limit of ${limit} was reached.")));
        }
        Ok(RemainingBudget { calls: budgets.max_model_calls.saturating_sub(usage.model_calls), dollars: limit - spent })
    }

    fn record_failure(&self, purpose: &str, mut error: DecideError) -> RunError {
        let model_calls = std::mem::take(&mut error.model_calls);
        self.record_usage(&model_calls);
        if !model_calls.is_empty() {
            self.events.emit(EventKind::ModelCalled { purpose: purpose.into(), model_calls });
        }
        error.into()
    }

    fn record_usage(&self, model_calls: &[ModelCall]) {
        if self.get_budget_usage().total_dollars().is_some() && model_calls.iter().any(|call| call.dollars.is_none()) {
            let warning = "The provider does not say what a request costs, so the money limit cannot hold. Set the \
                model's price with --decider-price, --fallback-price or --text-price.";
            self.events.emit_note(NoteKind::Warning, warning);
        }
        let state = &mut *self.state.lock();
        state.has_pending_request = false;
        model_calls.iter().for_each(|call| state.usage.add_call(call));
    }
}

/// Decides a past step again, with no browser. No user can be prompted, so a restricted page is never sent.
pub async fn replay_decision(
    input: DecisionInput,
    decider: &DeciderOptions,
    sites: &SiteModes,
) -> Result<Redacted<Decision>, RunError> {
    let models = build_models(decider).map_err(|error| RunError::new(Reason::ProviderError, error.to_string()))?;
    let recipients = models.recipients();
    if !recipients.is_empty()
        && let Some(restriction) = find_site_restrictions(sites, &input.observation).first()
    {
        return Err(build_site_error(restriction, &recipients.join(" and ")));
    }
    let task = Task { url: Some(input.observation.url.clone()), ..Task::default() };
    // The run has redacted `input`, so a saved secret that cannot be read does not prevent the replay.
    let load_redactor = move || {
        let settings = Settings::load()?;
        settings.build_redactor(&task, &[]).or_else(|_| settings.build_redactor(&Task::default(), &[]))
    };
    let redactor = tokio::task::spawn_blocking(load_redactor).await;
    let redactor = redactor.map_err(RunError::failed)?.map_err(RunError::failed)?;
    Ok(redactor.redact(models.decide(&redactor.redact(input), RemainingBudget::default()).await?))
}

fn build_site_error(restriction: &SiteRestriction, recipient: &str) -> RunError {
    let (host, explanation) = (&restriction.host, restriction.explanation.trim_end_matches('.'));
    let message = format!("{host} was not sent to {recipient}. {explanation}. Its mode in the settings decides this.");
    RunError::new(Reason::SitePolicy, message)
}
