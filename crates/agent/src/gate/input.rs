//! The types that restrict input to the `gate` module: nothing else can construct an `AuthorizedAction` or reach the
//! `PageInput` in a `GatedInput`.

use std::sync::Arc;

use pilothouse_browser::{Browser, BrowserError, PageInput, PageOptions, PageReader};
use pilothouse_core::{Action, ActionResult, AuthorizationSource, DeliveryStatus, Digest};
use pilothouse_policy::risk::Risk;
use tokio::time::sleep;

use super::{build_empty_action_result, history::AssessedAction};
use crate::{options::to_duration, page_access::Page};

pub(super) struct AuthorizedAction {
    pub action: Arc<AssessedAction>,
    pub authorized_by: AuthorizationSource,
    pub is_sensitive: bool,
    pub amount: Option<String>,
    /// The page sends the input only while its `ActionContext` has the digest that was assessed.
    checks_digest: bool,
}

impl AuthorizedAction {
    pub fn non_sensitive(action: Arc<AssessedAction>, authorized_by: AuthorizationSource) -> Self {
        // A key or a dialog has no target whose fingerprint would detect a change.
        let checks_digest = matches!(action.action(), Action::Press { .. } | Action::AcceptDialog { .. });
        Self { action, authorized_by, is_sensitive: false, amount: None, checks_digest }
    }

    pub fn sensitive(action: Arc<AssessedAction>, authorized_by: AuthorizationSource, risk: &Risk) -> Self {
        Self { is_sensitive: true, amount: risk.amount.clone(), ..Self::non_sensitive(action, authorized_by) }
    }

    pub fn with_digest(self) -> Self {
        // An action whose context was not read has none.
        Self { checks_digest: self.action.context.digest != Digest::default(), ..self }
    }
}

pub(crate) struct GatedInput(pub(super) Box<dyn PageInput>);

impl GatedInput {
    pub async fn open_page(browser: &Browser, options: PageOptions) -> Result<Page, BrowserError> {
        #[expect(clippy::disallowed_methods, reason = "the one permitted caller")]
        let (reader, input) = browser.open_page(options).await?;
        Ok(Self::build_page(reader, input))
    }

    pub fn build_page(reader: Arc<dyn PageReader>, input: Box<dyn PageInput>) -> Page {
        Page { reader, input: Self(input) }
    }

    pub async fn close_page(&self) {
        self.0.close().await;
    }

    /// `number` identifies the action as the cause of its requests.
    pub(super) async fn send_action(
        &self,
        authorized: AuthorizedAction,
        number: u32,
    ) -> Result<ActionResult, BrowserError> {
        let digest = authorized.checks_digest.then_some(&authorized.action.context.digest);
        match authorized.action.action().clone() {
            Action::Wait { ms } => {
                sleep(to_duration(ms)).await;
                Ok(ActionResult { settle_ms: ms.into(), ..build_empty_action_result(DeliveryStatus::NoEffect) })
            }
            action => Ok(self.0.act(action, number, digest).await?.into_inner()),
        }
    }
}
