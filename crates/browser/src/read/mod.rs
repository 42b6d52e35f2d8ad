//! Reads the page across its frames: observations, targets, action contexts and assertions.

mod action_context;
mod diff;
mod frames;
mod locate;
mod observe;
mod queries;
mod view;

pub use self::{
    action_context::{build_target_changed_error, parse_key},
    diff::diff_observations,
    observe::ObserveOptions,
};
use crate::{BrowserError, Result, page::World};

/// Returns `None` if an embedded frame is detached or unresponsive, so that the rest of the page can be read.
fn ignore_detached_frame<T>(world: &World, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(BrowserError::DocumentDetached) if world.parent.is_some() => Ok(None),
        result => result.map(Some),
    }
}
