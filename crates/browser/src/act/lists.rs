//! Selects an option of a native select or a custom list.

use std::time::{Duration, Instant};

use pilothouse_core::{Control, DeliveryStatus, InputKind, Reason, Role, Target};
use pilothouse_privacy::ExposeSecret;

use super::{ActionExecution, keyboard::TextEntry};
use crate::{
    Result,
    error::{ActionFailure, reject},
    page::World,
    script::{ListKind, OptionSearch, OptionSearchScope, TargetPurpose, calls},
};

const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// Limits the scrolling of a list that never ends.
const SCROLL_TIMEOUT: Duration = Duration::from_secs(30);

impl ActionExecution<'_> {
    pub(super) async fn select(&mut self, control: &Control, option: &str) -> Result<(), ActionFailure> {
        let world = self.resolve_worlds(control).await?;
        let option = self.page.options.redactor.restore(option, &world.origin)?;
        let option = option.expose_secret();
        if control.kind != Some(InputKind::Select) {
            return Box::pin(self.select_from_list(&world, control, option)).await;
        }
        // A select that depends on another field gets its options late.
        loop {
            match self.set_value_by_script(&world, control, &calls::select_option(control.into(), option)).await {
                Err(ActionFailure::Rejected(error))
                    if error.reason == Reason::OptionNotFound
                        && self.start_time.elapsed() < self.page.options.step_timeout =>
                {
                    tokio::time::sleep(RETRY_INTERVAL).await
                }
                result => break result?,
            }
        }
        self.settle().await?;
        self.verify_value(&world, control, &calls::is_option_selected(control.into(), option)).await
    }

    async fn select_from_list(&mut self, world: &World, control: &Control, label: &str) -> Result<(), ActionFailure> {
        let has_options = matches!(control.role, Role::Combobox | Role::Listbox | Role::Clickable)
            || control.popup
            || control.expanded.is_some();
        if !has_options || control.submits {
            return Err(reject(Reason::OptionNotFound, format!("{} has no options.", control.label())));
        }
        let entry = TextEntry { world, control, text: label, is_secret: false };
        let kind = self.page.call(world, &calls::get_list_kind(control.into())).await?;
        let should_open = kind == ListKind::Popup && control.expanded != Some(true);
        match kind {
            // Its popup is browser UI, which input events cannot reach.
            ListKind::Datalist => return self.fill_field(entry).await,
            ListKind::Popup if should_open => self.click(control).await?,
            // A click on a standalone list would choose whichever option is at its center.
            ListKind::Popup | ListKind::Standalone => {}
        }
        self.approved_digest = None;
        let mut search = self.search_list(entry, OptionSearchScope::Rendered).await?;
        if search.matches.is_empty() {
            if kind == ListKind::Popup && self.page.call(world, &calls::is_focus_editable()).await? {
                self.replace_text(entry).await?;
                self.settle().await?;
            }
            search = self.wait_for_option(entry).await?;
        }
        match &search.matches[..] {
            // A click would deselect it.
            [_] if search.is_selected && should_open => self.press_key("Escape").await,
            [_] if search.is_selected => {
                self.delivery = DeliveryStatus::NoEffect;
                Ok(())
            }
            [option] if !option.disabled => {
                // The search has its own timeout.
                self.start_time = Instant::now();
                self.click(option).await?;
                self.verify_value(world, control, &calls::was_option_accepted(control.into())).await
            }
            [_, _, ..] => {
                Err(reject(Reason::AmbiguousTarget, format!("{} has several options \"{label}\".", control.label())))
            }
            _ => {
                Err(reject(Reason::OptionNotFound, format!("{} has no option \"{label}\" to choose.", control.label())))
            }
        }
    }

    /// Polls for the option until the step's timeout. Scrolls through the list before that, and again after it.
    async fn wait_for_option(&self, entry: TextEntry<'_>) -> Result<OptionSearch, ActionFailure> {
        let mut search = self.search_list(entry, OptionSearchScope::Rendered).await?;
        if search.matches.is_empty() {
            search = self.scroll_through_list(entry).await?;
        }
        let deadline = self.page.get_deadline(self.page.options.step_timeout);
        while search.matches.is_empty() {
            if self.page.clock.elapsed() >= deadline {
                return self.scroll_through_list(entry).await;
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
            search = self.search_list(entry, OptionSearchScope::Rendered).await?;
        }
        Ok(search)
    }

    async fn scroll_through_list(&self, entry: TextEntry<'_>) -> Result<OptionSearch, ActionFailure> {
        let deadline = self.page.get_deadline(SCROLL_TIMEOUT);
        let mut search = self.search_list(entry, OptionSearchScope::FromTop).await?;
        while search.is_unfinished && self.page.clock.elapsed() < deadline {
            search = self.search_list(entry, OptionSearchScope::Below).await?;
        }
        Ok(search)
    }

    /// Searches the control's own list. If it refers to none, searches the whole page for an option.
    async fn search_list(&self, entry: TextEntry<'_>, scope: OptionSearchScope) -> Result<OptionSearch, ActionFailure> {
        let (page, call) = (self.page, calls::find_option(entry.control.into(), entry.text, scope));
        let mut search = page.call_with_wait(entry.world, &call, page.options.step_timeout).await?;
        if !search.matches.is_empty() {
            search.matches = page.convert_controls(&page.get_control_frame(entry.control).await?, search.matches);
        } else if !search.has_own_list {
            let target = Target { name: entry.text.to_owned(), role: None, near: None };
            match page.wait_for_target(&target, TargetPurpose::Option, Duration::ZERO).await? {
                Ok(option) => search.matches.push(option),
                Err(error) if error.reason == Reason::TargetNotFound => {}
                Err(error) => return Err(ActionFailure::Rejected(error)),
            }
        }
        Ok(search)
    }
}
