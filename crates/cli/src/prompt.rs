//! Shows a run's prompts in the terminal and reads the answers from stdin.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
    thread,
};

use console::style;
use parking_lot::Mutex;
use pilothouse_agent::RunController;
use pilothouse_core::{Command, Prompt, PromptKind, Rule};
use pilothouse_journal::RunModel;

use crate::{
    prompt_text::format_prompt,
    terminal::{print_stderr, sanitize_line},
};

/// A line answers only the prompt that was open when it was entered.
pub struct TerminalPrompt(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The prompt that awaits a line.
    open_prompt: Option<(Prompt, RunController)>,
    /// The ID of the last prompt that was printed.
    shown_prompt_id: Option<u32>,
    /// A thread is blocked on stdin. It stays blocked if its prompt closes without an answer.
    is_reading: bool,
}

impl TerminalPrompt {
    /// Returns `None` unless stdin and stderr are both terminals.
    pub fn new() -> Option<Self> {
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| Self(Arc::default()))
    }

    /// Shows the open prompt of `model`, unless it is already shown.
    pub fn update_prompt(&self, model: &RunModel, controller: &RunController) {
        // The lock is held while printing, so that the reader thread cannot answer before `open_prompt` is set.
        let mut state = self.0.lock();
        let prompt = model.state().prompt.as_deref();
        let prompt_id = prompt.map(|prompt| prompt.id);
        if std::mem::replace(&mut state.shown_prompt_id, prompt_id) == prompt_id {
            return;
        }
        state.open_prompt = None;
        let Some(prompt) = prompt else { return };
        if matches!(prompt.kind, PromptKind::Value { private: true, .. }) {
            print_stderr(
                "The terminal would echo a private value, so it cannot be entered here. Pass it with --secret.",
            );
            return controller.send(parse_answer(prompt, ""));
        }
        if !std::mem::replace(&mut state.is_reading, true) {
            #[cfg(unix)]
            discard_pending_input();
            self.spawn_reader();
        }
        print_prompt(&prompt.kind);
        state.open_prompt = Some((prompt.clone(), controller.clone()));
    }

    fn spawn_reader(&self) {
        let state = self.0.clone();
        thread::spawn(move || {
            // End of input denies the prompt, like an empty line.
            let line = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
            let mut state = state.lock();
            state.is_reading = false;
            if let Some((prompt, controller)) = state.open_prompt.take() {
                controller.send(parse_answer(&prompt, &line));
            }
        });
    }
}

/// Discards pending input, so that a `y` entered before the prompt appeared cannot approve it.
#[cfg(unix)]
fn discard_pending_input() {
    use rustix::io::{ioctl_fionread, read};
    while ioctl_fionread(io::stdin()).is_ok_and(|count| count > 0) && read(io::stdin(), &mut [0; 256]).is_ok() {}
}

fn print_prompt(kind: &PromptKind) {
    for (index, line) in format_prompt(kind).into_iter().enumerate() {
        let line = if index == 0 { style(format!("\n{line}")).bold() } else { style(format!("  {line}")) };
        print_stderr(line.for_stderr());
    }
    if let Some(rule) = get_rule(kind) {
        print_stderr(format_args!("a to always allow this here, with the rule: {}", sanitize_line(&rule.to_string())));
    }
    print_stderr(match kind {
        PromptKind::Value { .. } => "Type the value, or nothing to stop:",
        PromptKind::Approval { .. } => "y to approve, n to deny, or n and what to do instead:",
        _ => "y or n:",
    });
}

fn get_rule(kind: &PromptKind) -> Option<&Rule> {
    if let PromptKind::Approval { request } = kind { request.rule.as_ref() } else { None }
}

fn parse_answer(prompt: &Prompt, line: &str) -> Command {
    let non_empty = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    let (word, rest) = line.trim().split_once([' ', ',']).unwrap_or((line.trim(), ""));
    let (yes, text) = match (&prompt.kind, word.to_lowercase().as_str()) {
        (PromptKind::Value { .. }, _) => (!line.is_empty(), non_empty(line)),
        (_, "y" | "yes") if rest.is_empty() => (true, None),
        (kind, "a" | "always") if rest.is_empty() && get_rule(kind).is_some() => {
            return Command::AllowAlways { id: prompt.id };
        }
        (_, "n" | "no") => (false, non_empty(rest.trim())),
        _ => (false, None),
    };
    Command::Answer { id: prompt.id, yes, text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approves_only_on_bare_yes() {
        let prompt = Prompt { id: 1, expires_in_ms: 0, kind: PromptKind::Scope { url: String::new() } };
        for (line, yes, text) in [
            (" Y ", true, None),
            ("yes", true, None),
            ("", false, None),
            ("a", false, None),
            ("yes but cheaper", false, None),
            ("no, take the red one", false, Some("take the red one")),
        ] {
            let expected = Command::Answer { id: 1, yes, text: text.map(str::to_owned) };
            assert!(parse_answer(&prompt, line) == expected, "{line}");
        }
    }
}
