//! Terminal output. Pass text from a page or a file through `sanitize_line` first.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use pilothouse_journal::is_control_character;
pub use pilothouse_journal::sanitize_line;
use serde::Serialize;

pub fn sanitize_lines(text: &str) -> String {
    text.lines().map(sanitize_line).join("\n")
}

/// Prints progress. Write errors are ignored, so that a closed stderr does not stop a run.
pub fn print_stderr(line: impl Display) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// Prints a result. A broken pipe, as with `| head`, is not an error.
pub fn print_stdout(text: impl Display) -> Result<()> {
    match io::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(anyhow!("stdout: {error}")),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    // JSON escapes only the ASCII controls, but some terminals also interpret the others.
    let mut json = String::new();
    for character in serde_json::to_string(value)?.chars() {
        if is_control_character(character) {
            write!(json, "\\u{:04x}", u32::from(character))?;
        } else {
            json.push(character);
        }
    }
    print_stdout(json)
}

/// The serialized name of a unit enum variant.
pub fn get_serialized_name(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

pub fn format_elapsed(ms: u32) -> String {
    if ms < 1000 { format!("{ms} ms") } else { pilothouse_journal::format_duration(ms) }
}

pub fn pluralize(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_control_characters() {
        assert_eq!(sanitize_line("Pay\u{1b}[2K\r\nok\u{9b}1m\u{202e}"), "Pay\u{fffd}[2K  ok\u{fffd}1m\u{fffd}");
        assert_eq!(sanitize_lines("Zürich 東京\n👩‍💻"), "Zürich 東京\n👩‍💻");
    }
}
