//! Interception in a tab's own session: the scope check for documents, HTTP authentication, and the requests that the
//! browser target does not see.

use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::{
        AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams, ContinueWithAuthParams,
        FailRequestParams,
    },
    network::ErrorReason,
};
use pilothouse_core::BrowserEvent;
use pilothouse_policy::risk::RequestEffect;
use pilothouse_privacy::ExposeSecret;

use super::{Page, setup::FRAME_BINDING_NAME, state::State};
use crate::{
    cdp::{
        events::{AuthChallenge, Event, RequestPaused},
        replace_lone_surrogates,
    },
    requests::Interception,
};

fn is_out_of_scope(state: &State, paused: &RequestPaused) -> bool {
    paused.resource_type == "Document"
        && !state.scope.allows(&paused.request.url, state.tabs.contains_key(&paused.frame_id))
}

impl Page {
    /// Returns a WebSocket frame, or a request of an attached tab, whose document predates the browser target's
    /// interception.
    pub(super) fn find_interception(&self, state: &State, session: &str, event: &Event) -> Option<Interception> {
        match event {
            _ if !state.sessions.contains_key(session) => None,
            Event::RequestPaused(paused)
                if self.browser.options.attach && !paused.is_response() && !is_out_of_scope(state, paused) =>
            {
                let interception = Interception::new(session, paused);
                (self.options.requests.includes_reads || interception.analysis.effect != RequestEffect::Read)
                    .then_some(interception)
            }
            Event::BindingCalled { name, payload, execution_context_id } if name == FRAME_BINDING_NAME => {
                let mut worlds = state.frames.keys().filter_map(|id| state.get_world(id));
                let world =
                    worlds.find(|world| world.session == session && world.context_id == *execution_context_id)?;
                Interception::from_frame(world, &replace_lone_surrogates(payload))
            }
            _ => None,
        }
    }

    /// Blocks a document outside the scope. Each hop of a redirect is paused and checked separately.
    pub(super) fn handle_paused_request(&self, state: &mut State, session: &str, paused: &RequestPaused) {
        let is_top_level = state.tabs.contains_key(&paused.frame_id);
        if is_out_of_scope(state, paused) {
            // An aborted request commits no error page, so the frame keeps its document.
            self.post(session, &FailRequestParams::new(paused.request_id.clone(), ErrorReason::Aborted));
            state.push_event(BrowserEvent::NavigationBlocked { url: paused.request.url.clone(), frame: !is_top_level });
            self.handle_aborted_navigation(state, &paused.frame_id);
        } else if !self.downloads.intercept_response(self, state, session, paused) {
            self.post(session, &ContinueRequestParams::new(paused.request_id.clone()));
        }
    }

    /// Provides the password only to its secret's origins, and only once per request.
    pub(super) fn handle_auth_challenge(
        &self,
        state: &mut State,
        session: &str,
        request_id: &str,
        challenge: &AuthChallenge,
    ) {
        let options = &self.options;
        let credentials =
            options.emulation.http_auth.as_ref().filter(|_| state.challenged_requests.insert(request_id.to_owned()));
        let password = credentials
            .and_then(|credentials| options.redactor.get_secret(&credentials.secret, &challenge.origin).ok());
        let response = match credentials.zip(password) {
            Some((credentials, password)) => AuthChallengeResponse {
                response: AuthChallengeResponseResponse::ProvideCredentials,
                username: Some(credentials.username.clone()),
                password: Some(password.expose_secret().to_owned()),
            },
            None => AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth),
        };
        self.post(session, &ContinueWithAuthParams::new(request_id.to_owned(), response));
    }
}
