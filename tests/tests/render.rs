//! Renders synthetic runs in each style, and verifies the output with ffmpeg.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use image::RgbImage;
use pilothouse_core::{ActionContext, Rect};
use pilothouse_tests::{RunFixture, recognize_video_text};
use pilothouse_video::{RenderSummary, Style, VideoError, render_preview_frame, render_video};
use serde_json::json;

const COLORS: [[u8; 3]; 3] = [[220, 40, 40], [30, 160, 70], [40, 80, 220]];

/// Creates a run that shows each of `COLORS` for one second.
fn create_three_second_run() -> RunFixture {
    let mut run = RunFixture::start(json!({"name": "Paint the hull", "url": "http://shop.test/"}));
    for (second, color) in (0..).zip(COLORS) {
        run.set_time(second * 1000).add_frame(color, Some(&[])).click("Next");
    }
    run.set_time(3000).finish();
    run
}

fn render_file(run: &RunFixture, style: &Style, name: &str) -> (PathBuf, RenderSummary) {
    let path = run.runs_directory().join(name);
    let rendered = render_video(&run.open(), style, &path, |_| true).unwrap();
    (path, rendered)
}

fn extract_frame(video: &Path, seconds: f64) -> RgbImage {
    let filter = format!("fps=30,trim=start={seconds}");
    let frame_args = ["-vf", &filter, "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-"];
    let output = Command::new("ffmpeg").args(["-v", "error", "-i"]).arg(video).args(frame_args).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    image::load_from_memory(&output.stdout).unwrap().into_rgb8()
}

fn render_preview(run: &RunFixture, style: &Style, ms: u32) -> RgbImage {
    image::load_from_memory(&render_preview_frame(&run.open(), style, ms).unwrap().jpeg).unwrap().into_rgb8()
}

#[track_caller]
fn assert_color(image: &RgbImage, position: (u32, u32), expected: [u8; 3]) {
    let actual = image[position].0;
    assert!(
        (0..3).all(|channel| actual[channel].abs_diff(expected[channel]) <= 5),
        "expected {expected:?}, got {actual:?}"
    );
}

#[test]
fn mp4_and_gif_have_correct_colors_and_timing() {
    let run = create_three_second_run();
    for name in ["video.mp4", "video.gif"] {
        let (video, rendered) = render_file(&run, &Style { fps: 10, ..Style::default() }, name);
        assert_eq!(rendered.duration_ms, 3100);
        for (seconds, color) in [0.8, 1.1, 2.9].into_iter().zip(COLORS) {
            assert_color(&extract_frame(&video, seconds), (320, 180), color);
        }
    }
}

#[test]
fn size_crop_trim_and_speed_set_dimensions_and_duration() {
    let run = create_three_second_run();
    let check = |overrides: &str, expected: (u32, u32, u32)| {
        let style = Style::from_toml(&format!("fps = 10\ncaptions = false\nclock = false\n{overrides}")).unwrap();
        let RenderSummary { width, height, duration_ms, .. } = render_file(&run, &style, "video.mp4").1;
        assert_eq!((width, height, duration_ms), expected, "{overrides}");
        assert_eq!(Style::from_toml(&style.to_toml()).unwrap(), style);
    };
    check("", (640, 360, 3100));
    check("width = 321\nspeed = 2", (322, 182, 1600));
    check("width = 400\nheight = 400", (400, 400, 3100));
    check("crop = {x = 10, y = 10, width = 101, height = 99}", (102, 100, 3100));
    check("trim_start_ms = 1000\ntrim_end_ms = 1500", (640, 360, 600));
}

#[test]
fn rejects_invalid_style_or_path_without_writing() {
    for (text, expected_message) in
        [("zom = 2", "zom"), ("fps = 0", "fps"), ("speed = nan", "speed"), ("preset = 'slick'", "slick")]
    {
        assert!(Style::from_toml(text).unwrap_err().to_string().contains(expected_message), "{text}");
    }
    let run = create_three_second_run();
    let crop = Some(Rect { x: 600, y: 0, width: 100, height: 100 });
    for (style, name, expected_message) in [
        (Style { crop, ..Style::default() }, "a.mp4", "crop"),
        (Style { trim_start_ms: 9000, ..Style::default() }, "a.mp4", "trim"),
        (Style::default(), "a.avi", ".mp4 or .gif"),
        (Style::default(), "nowhere/a.mp4", "nowhere does not exist"),
    ] {
        let error = render_video(&run.open(), &style, &run.runs_directory().join(name), |_| true).unwrap_err();
        assert!(error.to_string().contains(expected_message), "{error}");
    }
    let cancelled =
        render_video(&run.open(), &Style::default(), &run.runs_directory().join("a.mp4"), |progress| progress < 0.5);
    assert!(matches!(cancelled, Err(VideoError::Cancelled)));
    assert_eq!(fs::read_dir(run.runs_directory()).unwrap().count(), 1);
}

#[test]
fn renders_only_recorded_intervals() {
    let mut run = RunFixture::start(json!({}));
    run.add_frame(COLORS[0], None)
        .set_time(1000)
        .emit(json!({"type": "recording", "on": true}))
        .add_frame(COLORS[1], None);
    run.set_time(1500)
        .emit(json!({"type": "recording", "on": false}))
        .set_time(1600)
        .add_frame(COLORS[2], None)
        .set_time(4000)
        .finish();
    let style = Style { fps: 10, ..Style::default() };
    assert_eq!(render_preview_frame(&run.open(), &style, 0).unwrap().duration_ms, 600);
    [0, 599].into_iter().for_each(|ms| assert_color(&render_preview(&run, &style, ms), (320, 180), COLORS[1]));
    assert_eq!(render_preview_frame(&run.open(), &Style { whole_run: true, ..style }, 0).unwrap().duration_ms, 4100);
}

#[test]
fn downscaled_frames_are_upscaled_with_aligned_masks() {
    let mut run = RunFixture::start(json!({}));
    run.add_frame(COLORS[0], Some(&[])).set_time(100);
    run.add_scaled_frame(2, COLORS[1], Some(&[("p", "Rope\n"), ("p", "crew@example.com\n")])).set_time(2000).finish();
    let style = Style { mask_contacts: true, captions: false, clock: false, ..Style::default() };
    let image = render_preview(&run, &style, 1000);
    assert_eq!(image.dimensions(), (RunFixture::WIDTH, RunFixture::HEIGHT));
    assert_color(&image, (180, 55), [52, 58, 70]);
    assert_color(&image, (600, 340), COLORS[1]);
}

#[test]
fn masks_contacts_and_substitutes_frame_with_unknown_text() {
    let mut run = RunFixture::start(json!({}));
    run.add_frame(COLORS[0], Some(&[("p", "crew@example.com\n"), ("p", "Rope")]))
        .set_time(1000)
        .add_frame(COLORS[1], None)
        .set_time(2000)
        .finish();
    let style = Style { mask_contacts: true, ..Style::default() };
    for ms in [0, 1500] {
        assert_color(&render_preview(&run, &style, ms), (100, 12), [52, 58, 70]);
        assert_color(&render_preview(&run, &style, ms), (100, 55), COLORS[0]);
    }
    assert_color(&render_preview(&run, &Style::default(), 1500), (100, 12), COLORS[1]);
}

#[test]
fn task_masks_apply_to_captions() {
    let render_caption = |name| {
        let mut run = RunFixture::start(json!({"masks": [{"word": "zanzibar"}, {"selector": "a[href]"}]}));
        render_preview(run.add_frame(COLORS[0], None).click(name).set_time(100).finish(), &Style::default(), 0)
    };
    assert!(render_caption("Zanzibar") == render_caption("•••") && render_caption("Falmouth") != render_caption("•••"));
}

#[test]
fn only_paced_video_advances_late_navigation_frame() {
    let mut run = RunFixture::start(json!({}));
    run.add_frame(COLORS[0], Some(&[("p", "Shelf")])).set_time(100).click("Next");
    run.set_time(120).add_frame(COLORS[0], Some(&[("p", "Shelf")]));
    run.set_time(150)
        .emit(json!({"type": "happened", "happening": {"type": "navigated", "url": "http://shop.test/till"}}));
    run.set_time(200).click("Pay").set_time(400).add_frame(COLORS[1], Some(&[("p", "Till")])).finish();
    let trimmed_style = Style { trim_start_ms: 200, ..Style::default() };
    assert_color(&render_preview(&run, &trimmed_style, 0), (320, 180), COLORS[0]);
    assert_color(&render_preview(&run, &Style { pace: 1.0, ..trimmed_style }, 0), (320, 180), COLORS[1]);
}

#[test]
fn renders_non_latin_caption_glyphs() {
    let run = create_three_second_run();
    let render_caption = |text: &str| {
        render_preview(&run, &Style::from_toml(&format!("caption_edits = [{{step = 1, text = '{text}'}}]")).unwrap(), 0)
    };
    // Missing glyphs would all render as the same placeholder box.
    for (first, second) in [("Привет", "Спасиб"), ("שלום", "תודה"), ("مرحبا", "سفينة")] {
        assert!(render_caption(first) != render_caption(second), "{first}");
    }
}

#[test]
fn demo_style_renders_captions_deterministically() {
    let mut run = RunFixture::start(json!({"name": "Paint the hull", "url": "http://shop.test/"}));
    let request = json!({"caption": "Click Pay", "action": RunFixture::build_click_action("Pay"), "scene": ActionContext::default(), "endings": [], "why": "It pays", "changed": []});
    run.add_frame([20; 3], Some(&[])).click("crew@example.com").observe(&[]);
    run.emit(
        json!({"type": "asked", "ask": {"id": 1, "expires_in_ms": 0, "about": {"type": "approval", "card": request}}}),
    );
    run.set_time(45_000)
        .emit(json!({"type": "answered", "id": 1, "outcome": "yes"}))
        .start_click("Pay", true)
        .finish_action("effect_seen")
        .finish();

    let style = Style { fps: 2, ..Style::demo() };
    let (video, rendered) = render_file(&run, &style, "a.mp4");
    assert!((8000..15_000).contains(&rendered.duration_ms), "{rendered:?}");
    assert!(fs::read(&video).unwrap() == fs::read(render_file(&run, &style, "b.mp4").0).unwrap());
    let text = recognize_video_text(&video);
    for expected_text in ["Paint the hull", "Click Pay", "45.0 s wait", "shortened", "Approved", "Complete"] {
        assert!(text.contains(expected_text), "no frame shows {expected_text:?}: {text}");
    }
    assert!(!text.contains("crew"));
}
