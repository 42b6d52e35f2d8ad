//! Sends calls to the injected script, and handles their timeouts.

use std::{sync::Arc, time::Duration};

use chromiumoxide_cdp::cdp::{
    browser_protocol::dom::{BackendNodeId, GetFrameOwnerParams},
    js_protocol::runtime::{CallArgument, CallFunctionOnParams, EvaluateParams},
};
use futures_util::future::join_all;
use pilothouse_core::ControlId;
use pilothouse_privacy::LabelledText;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{Navigation, Page, World};
use crate::{
    BrowserError, Result,
    cdp::{
        COMMAND_TIMEOUT,
        events::{ExceptionDetails, RemoteObject},
        replace_lone_surrogates,
    },
    script::{Call, DirectCall, calls},
};

/// How long a call may exceed its own wait before the tab counts as unresponsive.
const GRACE_PERIOD: Duration = Duration::from_secs(6);
/// Shorter than for a top document, because the run can continue without an embedded frame.
const FRAME_CALL_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EvaluateReply {
    result: RemoteObject,
    exception_details: Option<ExceptionDetails>,
}

impl Page {
    /// Makes `call` in `world`. The result is not redacted.
    pub async fn call<T: DeserializeOwned>(&self, world: &World, call: &Call<T>) -> Result<T> {
        let timeout = if world.parent.is_some() { FRAME_CALL_TIMEOUT } else { COMMAND_TIMEOUT };
        self.call_with_timeout(world, call, timeout).await
    }

    /// Like `call`, for a function that can itself wait for up to `max_wait`.
    pub async fn call_with_wait<T: DeserializeOwned>(
        &self,
        world: &World,
        call: &Call<T>,
        max_wait: Duration,
    ) -> Result<T> {
        let grace_period = if world.parent.is_some() { FRAME_CALL_TIMEOUT } else { GRACE_PERIOD };
        self.call_with_timeout(world, call, max_wait + grace_period).await
    }

    async fn call_with_timeout<T: DeserializeOwned>(
        &self,
        world: &World,
        call: &Call<T>,
        timeout: Duration,
    ) -> Result<T> {
        let name = &call.name;
        tracing::trace!(%name, "call");
        let reply = self.evaluate(world, self.build_expression(world, call), timeout).await?.to_text();
        let parsed = serde_json::from_str::<(T, ControlId, Vec<LabelledText>, u32)>(&replace_lone_surrogates(&reply));
        // Serde's message can quote a truncated part of the reply, which the redactor might not match.
        let (value, next_control_id, labelled_texts, labelled_text_count) = parsed.map_err(|error| {
            BrowserError::Script(format!("the result of {name} is invalid at column {}", error.column()))
        })?;
        self.lock_state().record_control_ids(world, next_control_id);
        self.options.redactor.learn_credentials(&labelled_texts);
        if !labelled_texts.is_empty()
            && let Some(context) = self.lock_state().context_mut(world)
        {
            context.labelled_text_count = context.labelled_text_count.max(labelled_text_count);
        }
        Ok(value)
    }

    /// Makes `call` in `world`, and ignores its result.
    pub fn post_call(&self, world: &World, call: &Call<()>) {
        let command = EvaluateParams::new(self.build_expression(world, call));
        self.post(&world.session, &EvaluateParams { unique_context_id: Some(world.unique_id.clone()), ..command });
    }

    fn build_expression<T>(&self, world: &World, Call { name, arguments, .. }: &Call<T>) -> String {
        let mut state = self.lock_state();
        let received_count = state.context_mut(world).map_or(0, |context| context.labelled_text_count);
        let first_control_id = state.tabs.get(&world.tab).map_or(0, |tab| tab.last_control_id) + 1;
        format!(
            "pilothouse.call('{name}',{arguments},{first_control_id},{},{received_count})",
            state.causes.action_number()
        )
    }

    pub async fn evaluate(&self, world: &World, expression: String, timeout: Duration) -> Result<RemoteObject> {
        let unique_context_id = Some(world.unique_id.clone());
        let command =
            EvaluateParams { unique_context_id, await_promise: Some(true), ..EvaluateParams::new(expression) };
        let reply: EvaluateReply = self.await_reply(world, self.send(&world.session, &command), timeout).await?;
        match reply.exception_details {
            Some(exception) => Err(BrowserError::Script(self.redact_value(exception.format_message(), &world.origin))),
            None => Ok(reply.result),
        }
    }

    /// Waits for `reply` from `world`. Fails early if a dialog opens, the tab crashes or the document is detached.
    pub async fn await_reply<T>(
        &self,
        world: &World,
        reply: impl Future<Output = Result<T>>,
        timeout: Duration,
    ) -> Result<T> {
        let interruption = self.wait_until(|state| {
            let blocking_error = state.get_blocking_error();
            blocking_error.or_else(|| state.context_mut(world).is_none().then_some(BrowserError::DocumentDetached))
        });
        tokio::select! {
            biased;
            reply = reply => reply,
            error = interruption => Err(error),
            () = self.clock.sleep_until(self.get_deadline(timeout)) => Err(self.handle_call_timeout(world)),
        }
    }

    fn handle_call_timeout(&self, world: &World) -> BrowserError {
        let mut state = self.lock_state();
        // The browser delays calls while a navigation is in progress.
        if state.frames.get(&world.frame).is_none_or(|frame| frame.navigation != Navigation::Idle) {
            return BrowserError::DocumentDetached;
        }
        if world.parent.is_none() {
            drop(state);
            return self.mark_unresponsive();
        }
        state.context_mut(world).into_iter().for_each(|context| context.is_unresponsive = true);
        let probe = self.send::<_, EvaluateReply>(&world.session, &EvaluateParams::new("0"));
        let (page, world) = (Arc::downgrade(&self.0), world.clone());
        tokio::spawn(async move {
            if let (Ok(_), Some(page)) = (probe.await, page.upgrade()) {
                Page(page).update_state(|state| {
                    state.context_mut(&world).into_iter().for_each(|context| context.is_unresponsive = false)
                });
            }
        });
        BrowserError::DocumentDetached
    }

    /// Makes every later call to the active tab fail immediately, and returns that error.
    pub fn mark_unresponsive(&self) -> BrowserError {
        self.update_state(|state| {
            state.tabs.get_mut(&state.active_tab_id).into_iter().for_each(|tab| tab.is_unresponsive = true)
        });
        BrowserError::Unresponsive
    }

    /// Makes `call` in `world`, with `node` as its first argument.
    pub async fn call_with_node(&self, world: &World, node: BackendNodeId, call: DirectCall) -> Result<()> {
        #[derive(Deserialize)]
        struct ResolveNodeReply {
            object: RemoteObject,
        }

        // The generated type lacks `executionContextId`.
        let parameters = json!({"backendNodeId": node, "executionContextId": world.context_id});
        let reply = self.browser.cdp.send_raw(&world.session, "DOM.resolveNode", &parameters);
        let reply =
            self.await_reply(world, async { reply.await.map_err(|_| BrowserError::Lost) }, COMMAND_TIMEOUT).await?;
        let reply = reply.ok().and_then(|reply| serde_json::from_str::<ResolveNodeReply>(reply.get()).ok());
        let object_id = reply.and_then(|reply| reply.object.object_id).ok_or(BrowserError::DocumentDetached)?;
        let command = CallFunctionOnParams {
            object_id: Some(object_id.into()),
            arguments: Some(vec![CallArgument { value: Some(call.arguments), ..CallArgument::default() }]),
            ..CallFunctionOnParams::new(format!("function(rest){{pilothouse.{}(this,...rest)}}", call.name))
        };
        let reply = self.send::<_, EvaluateReply>(&world.session, &command);
        self.await_reply(world, reply, COMMAND_TIMEOUT).await.map(drop)
    }

    /// Returns the worlds of the child frames of `parent`, after registering their owner elements in `parent`.
    pub async fn register_child_frames(&self, parent: &World) -> Vec<World> {
        let children = self.lock_state().get_child_worlds(&parent.frame);
        join_all(children.iter().map(|child| self.register_frame(parent, child))).await;
        children
    }

    async fn register_frame(&self, parent: &World, child: &World) -> Option<()> {
        if self.lock_state().context_mut(child)?.registered_parent.as_ref() != Some(&parent.unique_id) {
            let owner = self.execute(&parent.session, GetFrameOwnerParams::new(child.frame.clone())).await.ok()?;
            self.call_with_node(parent, owner.backend_node_id, calls::register_frame(&child.frame)).await.ok()?;
            self.lock_state().context_mut(child)?.registered_parent = Some(parent.unique_id.clone());
        }
        Some(())
    }
}
