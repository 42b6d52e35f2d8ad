//! Verifies an MP4 with independent tools: ffprobe, ffmpeg and Tesseract.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::{case::VideoExpectation, run_checked};

pub(crate) fn check_video(path: &Path, expected: &VideoExpectation) -> Vec<String> {
    let probe_args = ["-v", "error", "-of", "json", "-show_entries", "stream=codec_name,pix_fmt:format=duration"];
    let output = Command::new("ffprobe").args(probe_args).arg(path).output().expect("failed to spawn ffprobe");
    let probe: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let stream = &probe["streams"][0];
    if stream["codec_name"] != "h264" || !matches!(stream["pix_fmt"].as_str(), Some("yuv420p" | "yuvj420p")) {
        return vec![format!("{} is not an H.264 video in 4:2:0: {probe}", path.display())];
    }
    let mut failures = Vec::new();
    let seconds: f64 = probe["format"]["duration"].as_str().and_then(|text| text.parse().ok()).unwrap_or(0.0);
    let [min_seconds, max_seconds] = expected.duration_seconds.unwrap_or([0.1, 120.0]);
    if !(min_seconds..=max_seconds).contains(&seconds) {
        failures.push(format!("expected a duration of {min_seconds} to {max_seconds} s, got {seconds} s"));
    }
    if !expected.expected_text.is_empty() || !expected.forbidden_text.is_empty() {
        let text = recognize_video_text(path);
        failures.extend(
            expected
                .expected_text
                .iter()
                .filter(|word| !text.contains(*word))
                .map(|word| format!("no frame shows {word:?}")),
        );
        failures.extend(
            expected
                .forbidden_text
                .iter()
                .filter(|word| text.contains(*word))
                .map(|word| format!("a frame shows {word:?}")),
        );
    }
    failures
}

/// Returns the OCR text of every distinct frame.
pub fn recognize_video_text(video: &Path) -> String {
    let directory = tempfile::tempdir().expect("failed to create a temporary directory");
    let filter_args = ["-vf", "mpdecimate,scale=800:-2,format=gray", "-fps_mode", "vfr"];
    run_checked(
        Command::new("ffmpeg")
            .args(["-v", "error", "-i"])
            .arg(video)
            .args(filter_args)
            .arg(directory.path().join("%05d.png")),
    );
    let frames = fs::read_dir(directory.path()).expect("failed to list the frames").flatten();
    let frame_paths: Vec<String> = frames.map(|frame| frame.path().display().to_string()).collect();
    let list_path = directory.path().join("frames.txt");
    fs::write(&list_path, frame_paths.join("\n")).expect("failed to write the frame list");
    run_checked(Command::new("tesseract").env("OMP_THREAD_LIMIT", "1").arg(list_path).args(["-", "--psm", "11"]))
}
