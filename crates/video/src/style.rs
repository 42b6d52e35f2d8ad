//! The options of a video.

use std::{fs, ops::RangeInclusive};

use pilothouse_core::{Mask, Rect};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::{Result, VideoError};

/// The encoder's maximum frame size in pixels, in either orientation.
pub(crate) const MAX_LONG_SIDE: u32 = 3840;
pub(crate) const MAX_SHORT_SIDE: u32 = 2160;

/// The default is the `true-time` preset: the page at 1× speed, with captions and a clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(deny_unknown_fields)]
pub struct Style {
    /// In pixels. If neither `width` nor `height` is set, the page keeps its recorded size. If one is, the other
    /// follows from the aspect ratio.
    pub width: Option<u32>,
    pub height: Option<u32>,
    /// The part of the page to show, in CSS pixels.
    pub crop: Option<Rect>,
    /// In milliseconds since the run started.
    pub trim_start_ms: u32,
    pub trim_end_ms: Option<u32>,
    /// Includes the intervals in which Record was off.
    pub whole_run: bool,
    pub fps: u32,
    pub speed: f64,
    /// Scales the pauses that are inserted at each step. 0 inserts none.
    pub pace: f64,
    pub shorten_waits: bool,
    pub captions: bool,
    /// Replaces the captions of single steps.
    pub caption_edits: Vec<CaptionEdit>,
    pub clock: bool,
    /// A cursor, and a ring at each click.
    pub cursor: bool,
    /// The magnification at each target. 1 disables zooming.
    pub zoom: f64,
    /// A side panel with the probability bars and approvals.
    pub panel: bool,
    /// A margin and an address bar around the page.
    pub backdrop: bool,
    /// A title card, and an end card with the result, time and cost.
    pub cards: bool,
    /// Replaces the task's name on the title card.
    pub title: Option<String>,
    /// Masks email addresses and phone numbers.
    pub mask_contacts: bool,
    /// Additional masks, which apply only to this video.
    pub masks: Vec<Mask>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(deny_unknown_fields)]
pub struct CaptionEdit {
    pub step: u32,
    pub text: String,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            width: None,
            height: None,
            crop: None,
            trim_start_ms: 0,
            trim_end_ms: None,
            whole_run: false,
            fps: 30,
            speed: 1.0,
            pace: 0.0,
            shorten_waits: false,
            captions: true,
            caption_edits: Vec::new(),
            clock: true,
            cursor: false,
            zoom: 1.0,
            panel: false,
            backdrop: false,
            cards: false,
            title: None,
            mask_contacts: false,
            masks: Vec::new(),
        }
    }
}

impl Style {
    pub fn demo() -> Self {
        Self {
            pace: 1.0,
            shorten_waits: true,
            cursor: true,
            zoom: 1.35,
            panel: true,
            backdrop: true,
            cards: true,
            mask_contacts: true,
            ..Self::default()
        }
    }

    /// `name` is `true-time`, `demo`, or the path of a style file.
    pub fn load(name: &str) -> Result<Self> {
        if let Some(preset) = Self::find_preset(name) {
            return Ok(preset);
        }
        let to_read_error =
            |error| VideoError::Style(format!("{name} is not true-time, demo or a readable file ({error})"));
        Self::from_toml(&fs::read_to_string(name).map_err(to_read_error)?)
    }

    /// The keys of `text` override its `preset`, which defaults to `true-time`.
    pub fn from_toml(text: &str) -> Result<Self> {
        let to_parse_error = |error: toml::de::Error| VideoError::Style(error.to_string().trim_end().to_owned());
        let mut overrides: toml::Table = text.parse().map_err(to_parse_error)?;
        let preset = match overrides.remove("preset") {
            None => Self::default(),
            Some(name) => name
                .as_str()
                .and_then(Self::find_preset)
                .ok_or_else(|| VideoError::Style(format!("preset is {name}, but must be true-time or demo")))?,
        };
        let mut table = toml::Table::try_from(preset).expect("a style serializes as a TOML table");
        table.extend(overrides);
        let style: Self = table.try_into().map_err(to_parse_error)?;
        style.validate()?;
        Ok(style)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a style serializes as a TOML table")
    }

    fn find_preset(name: &str) -> Option<Self> {
        match name {
            "true-time" => Some(Self::default()),
            "demo" => Some(Self::demo()),
            _ => None,
        }
    }

    pub fn validate(&self) -> Result<()> {
        let side_range = 64.0..=f64::from(MAX_LONG_SIDE);
        check_range("width", self.width, side_range.clone())?;
        check_range("height", self.height, side_range)?;
        check_range("the shorter of width and height", self.width.min(self.height), 64.0..=f64::from(MAX_SHORT_SIDE))?;
        check_range("fps", Some(self.fps), 1.0..=60.0)?;
        check_range("speed", Some(self.speed), 0.1..=100.0)?;
        check_range("pace", Some(self.pace), 0.0..=10.0)?;
        check_range("zoom", Some(self.zoom), 1.0..=4.0)
    }
}

fn check_range(name: &str, value: Option<impl Into<f64>>, range: RangeInclusive<f64>) -> Result<()> {
    match value.map(Into::into) {
        Some(value) if !range.contains(&value) => {
            Err(VideoError::Style(format!("{name} is {value}, but must be from {} to {}", range.start(), range.end())))
        }
        _ => Ok(()),
    }
}
