//! `RunFixture` writes synthetic run directories, for tests that need no browser.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use image::{DynamicImage, ImageFormat, Rgb, RgbImage};
use pilothouse_core::{Event, Frame, Rect, TextBox};
use pilothouse_journal::{JournalWriter, RunDirectory};
use pilothouse_privacy::Redactor;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::build_default_options;

pub struct RunFixture {
    /// The timestamp of the next event or frame.
    at_ms: u32,
    pub step: u32,
    journal: Option<JournalWriter>,
    redactor: Redactor,
    directory: TempDir,
}

impl RunFixture {
    pub const WIDTH: u32 = 640;
    pub const HEIGHT: u32 = 360;

    /// Creates a run whose first event starts `task`.
    pub fn start(task: Value) -> Self {
        let directory = TempDir::new().expect("failed to create a temporary directory");
        let journal = Some(JournalWriter::create(directory.path().join("run")).expect("failed to create the journal"));
        let mut fixture = Self { at_ms: 0, step: 0, journal, redactor: build_default_options().redactor, directory };
        let time = "2027-01-01T00:00:00Z";
        fixture.emit(json!({"type": "started", "time": time, "task": task, "decider": "built-in", "authorized": false, "secrets": []}));
        fixture
    }

    /// Returns the directory that contains the run directory.
    pub fn runs_directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn run_directory(&self) -> PathBuf {
        self.runs_directory().join("run")
    }

    pub fn open(&self) -> RunDirectory {
        RunDirectory::open(self.run_directory()).expect("failed to open the run")
    }

    pub fn set_time(&mut self, ms: u32) -> &mut Self {
        self.at_ms = ms;
        self
    }

    pub fn emit(&mut self, kind: Value) -> &mut Self {
        let event =
            Event { at_ms: self.at_ms, step: self.step, kind: serde_json::from_value(kind).expect("invalid event") };
        let journal = self.journal.as_mut().expect("the journal is closed");
        journal.append(&self.redactor.redact(event)).expect("failed to append the event");
        self
    }

    /// Starts a step on a page that shows `lines`.
    pub fn observe(&mut self, lines: &[&str]) -> &mut Self {
        self.step += 1;
        let lines: Vec<Value> = lines.iter().map(|text| json!({"text": text})).collect();
        let observation = json!({"url": "http://shop.test/", "title": "", "width": 0, "height": 0, "above": 0, "below": 0, "controls": [], "lines": lines});
        self.emit(json!({"type": "step_started", "task_step": 0, "title": "Looking"}))
            .emit(json!({"type": "observed", "observation": observation, "ms": 1}))
    }

    pub fn build_click_action(name: &str) -> Value {
        let rect = json!({"x": 100, "y": 100, "width": 80, "height": 30});
        json!({"do": "click", "target": {"id": 1, "role": "button", "name": name, "rect": rect, "guard": ""}})
    }

    /// Emits the start of a click, without its result.
    pub fn start_click(&mut self, name: &str, sensitive: bool) -> &mut Self {
        let source = if sensitive {
            json!({"type": "person", "account": "operator", "ask": 1})
        } else {
            json!({"type": "rules"})
        };
        let (action, caption) = (Self::build_click_action(name), format!("Click {name}"));
        self.emit(
            json!({"type": "acting", "action": action, "caption": caption, "allowed_by": source, "sensitive": sensitive}),
        )
    }

    pub fn finish_action(&mut self, delivery: &str) -> &mut Self {
        self.emit(
            json!({"type": "acted", "receipt": {"delivery": delivery, "act_ms": 1, "settle_ms": 1}, "changes": []}),
        )
    }

    pub fn click(&mut self, name: &str) -> &mut Self {
        self.observe(&[name]).start_click(name, false).finish_action("effect_seen")
    }

    /// Adds a solid-color frame. Each of `texts` is an element path and its text, placed 40 pixels below the previous
    /// one.
    pub fn add_frame(&mut self, color: [u8; 3], texts: Option<&[(&str, &str)]>) -> &mut Self {
        self.add_scaled_frame(1, color, texts)
    }

    /// Like `add_frame`, with the width and height divided by `divisor`.
    pub fn add_scaled_frame(&mut self, divisor: u32, color: [u8; 3], texts: Option<&[(&str, &str)]>) -> &mut Self {
        let mut jpeg = Cursor::new(Vec::new());
        let image = DynamicImage::from(RgbImage::from_pixel(Self::WIDTH / divisor, Self::HEIGHT / divisor, Rgb(color)));
        image.write_to(&mut jpeg, ImageFormat::Jpeg).expect("failed to encode the JPEG");
        let mut frame = Frame::new(jpeg.into_inner(), Self::WIDTH, self.at_ms);
        let to_text_box = |(row, (path, text)): (i32, &(&str, &str))| TextBox {
            text: (*text).to_owned(),
            rect: Rect { x: 0, y: row * 40, width: 200, height: 30 },
            path: (*path).to_owned(),
        };
        frame.texts.extend(texts.map(|texts| (0..).zip(texts).map(to_text_box).collect()));
        let frame = self.redactor.mask_frame(frame, &[]).expect("failed to mask the frame");
        self.journal.as_ref().expect("the journal is closed").frames().push(&frame);
        self
    }

    /// Closes the journal without a final event, as a killed process would.
    pub fn kill(&mut self) -> &mut Self {
        self.journal = None;
        self
    }

    pub fn finish(&mut self) -> &mut Self {
        let metrics =
            json!({"total_ms": self.at_ms, "model_calls": 0, "cdp_calls": 0, "retries": 0, "stale_decisions": 0});
        let result = json!({"status": "complete", "message": "All done", "verified": false, "citations": [], "assertions": [], "steps": self.step, "metrics": metrics});
        self.emit(json!({"type": "finished", "result": result})).kill()
    }
}
