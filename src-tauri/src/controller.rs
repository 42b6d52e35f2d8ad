//! One interface for controlling a run, whether it is in this process or connected over IPC.

use pilothouse_agent::RunController;
use pilothouse_core::{Command, Explanation, Observation, Point};
use pilothouse_ipc::RemoteRunController;
use pilothouse_privacy::SecretString;

use crate::error::Result;

#[derive(Clone)]
pub enum AnyController {
    Local(RunController),
    Remote(RemoteRunController),
}

impl AnyController {
    pub fn send(&self, command: Command) {
        match self {
            Self::Local(controller) => controller.send(command),
            Self::Remote(controller) => controller.send(command),
        }
    }

    /// Stops the run, and rejects all further reads and actions of a remote client.
    pub fn revoke(&self) {
        if let Self::Remote(controller) = self {
            controller.revoke();
        }
        self.send(Command::Stop);
    }

    pub async fn observe(&self) -> Result<Observation> {
        match self {
            Self::Local(controller) => Ok(controller.observe().await?),
            Self::Remote(controller) => Ok(controller.observe().await?),
        }
    }

    pub async fn explain_point(&self, point: Point) -> Result<Explanation> {
        match self {
            Self::Local(controller) => Ok(controller.explain_point(point).await?),
            Self::Remote(controller) => Ok(controller.explain_point(point).await?),
        }
    }

    pub async fn explain_name(&self, name: &str) -> Result<Vec<Explanation>> {
        match self {
            Self::Local(controller) => Ok(controller.explain_name(name).await?),
            Self::Remote(controller) => Ok(controller.explain_name(name).await?),
        }
    }

    pub async fn reveal(&self, token: &str) -> Option<SecretString> {
        match self {
            Self::Local(controller) => controller.reveal(token),
            Self::Remote(controller) => controller.reveal(token).await,
        }
    }
}
