//! Commands that return JPEG frames as raw bytes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use img_parts::{ImageICC, jpeg::Jpeg};
use pilothouse_core::Frame;
use tauri::{AppHandle, State, ipc::Response};

use crate::{error::Result, live_runs::LiveRuns, saved_runs};

/// Waits until the hash of the run's latest frame differs from `last_hash`. Intermediate frames are skipped.
///
/// Returns the hash (4 bytes, little-endian), `is_substitute` (1 byte) and the JPEG, or no bytes if the run has ended.
#[tauri::command]
pub async fn wait_for_frame(live: State<'_, LiveRuns>, run_id: String, last_hash: Option<u32>) -> Result<Response> {
    let is_new = |frame: &Option<Frame>| frame.as_ref().is_some_and(|frame| Some(hash_frame(frame)) != last_hash);
    if let Some(mut frames) = live.subscribe_to_frames(&run_id)
        && let Ok(latest) = frames.wait_for(is_new).await
        && let Some(frame) = &*latest
    {
        let jpeg = strip_color_profile(frame.jpeg.to_vec())?;
        let hash = hash_frame(frame).to_le_bytes();
        return Ok(Response::new([&hash[..], &[frame.is_substitute.into()], &jpeg].concat()));
    }
    Ok(Response::new(Vec::new()))
}

fn hash_frame(frame: &Frame) -> u32 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((frame.is_substitute, &frame.jpeg)) as u32
}

/// Returns the JPEG displayed at `ms` on the run's clock, or no bytes if the run has no frames.
#[tauri::command]
pub async fn read_frame(app: AppHandle, run_id: String, ms: u32) -> Result<Response> {
    let jpeg = saved_runs::query_run(app, run_id, move |run| Ok(run.read_frame_at(ms)?)).await?;
    Ok(Response::new(jpeg.map(strip_color_profile).transpose()?.unwrap_or_default()))
}

/// Chromium embeds an sRGB profile, which is the default. WebKitGTK takes five times longer to apply it than to decode.
fn strip_color_profile(jpeg: Vec<u8>) -> Result<Vec<u8>> {
    let mut jpeg = Jpeg::from_bytes(jpeg.into())?;
    jpeg.set_icc_profile(None);
    Ok(jpeg.encoder().bytes().into())
}
