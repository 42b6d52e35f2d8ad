//! The task that owns a client's session. A call runs there, so that it can outlive the request that started it.

use pilothouse_agent::AccessRequest;
use rmcp::model::CallToolResult;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
};

use super::{handlers::ToolHandler, tools::ToolCall};

pub enum Job {
    /// Closing or dropping the receiver cancels the call.
    Call(ToolCall, oneshot::Sender<CallOutcome>),
    AttachHost(mpsc::Sender<AccessRequest>),
    ResetView,
}

pub struct CallOutcome {
    pub result: CallToolResult,
    pub is_page_lost: bool,
}

/// Runs its jobs one at a time, in order.
pub struct Worker {
    jobs: mpsc::UnboundedSender<Job>,
    task: JoinHandle<()>,
}

impl Worker {
    pub fn spawn(handler: ToolHandler) -> Self {
        let (jobs, receiver) = mpsc::unbounded_channel();
        Self { jobs, task: tokio::spawn(run_jobs(handler, receiver)) }
    }

    pub fn send_job(&self, job: Job) {
        self.jobs.send(job).ok();
    }

    /// Ends the session after the remaining jobs. Returns `false` if the task panicked.
    pub async fn close(self) -> bool {
        drop(self.jobs);
        self.task.await.is_ok()
    }
}

async fn run_jobs(mut handler: ToolHandler, mut jobs: mpsc::UnboundedReceiver<Job>) {
    while let Some(job) = jobs.recv().await {
        match job {
            Job::Call(call, mut reply) => {
                let result = tokio::select! {
                    // A cancelled call must not advance, even if it is ready.
                    biased;
                    () = reply.closed() => continue,
                    // This future contains the whole run loop, and is too large to move on the stack.
                    result = Box::pin(handler.call_tool(call)) => result,
                };
                reply.send(CallOutcome { result, is_page_lost: handler.is_page_lost }).ok();
            }
            Job::AttachHost(host) => handler.session.attach_host(host).await,
            Job::ResetView => handler.reset_view(),
        }
    }
    Box::pin(handler.session.close()).await;
}
