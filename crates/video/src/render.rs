//! Renders a whole video, or one preview frame.

use std::{
    io::{self, Cursor},
    path::Path,
    sync::mpsc::{SyncSender, sync_channel},
    thread,
};

use image::{DynamicImage, ImageFormat, RgbaImage};
use pilothouse_journal::RunDirectory;
use serde::Serialize;
use specta::Type;
use tempfile::NamedTempFile;

use crate::{
    Style,
    composition::Composition,
    encode::{Container, VideoFormat, VideoFrame},
    error::{Result, VideoError},
    paint::Painter,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
pub struct RenderSummary {
    pub duration_ms: u32,
    /// The number of encoded frames. A static interval has one per second.
    pub frame_count: u32,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Debug)]
pub struct Preview {
    pub jpeg: Vec<u8>,
    /// The duration of the whole video.
    pub duration_ms: u32,
}

/// Fails if [`render_video`] could not write `output_path`. It leaves no file.
pub fn validate_output_path(output_path: &Path) -> Result<()> {
    create_temporary_output(output_path)
        .map(drop)
        .map_err(|cause| VideoError::Output { path: output_path.to_owned(), cause })
}

/// Writes an MP4 or a GIF, according to the extension of `output_path`. `on_progress` receives the completed fraction,
/// and returns `false` to cancel. A failed or cancelled render leaves `output_path` unchanged.
pub fn render_video(
    run: &RunDirectory,
    style: &Style,
    output_path: &Path,
    on_progress: impl FnMut(f64) -> bool,
) -> Result<RenderSummary> {
    let to_output_error = |cause| VideoError::Output { path: output_path.to_owned(), cause };
    let (container, mut temporary_file) = create_temporary_output(output_path).map_err(to_output_error)?;
    let composition = Composition::new(run, style)?;
    let layout = &composition.layout;
    let format = VideoFormat { width: layout.width as u16, height: layout.height as u16, fps: style.fps };
    let (sender, frames) = sync_channel(1);
    let (paint_result, encode_result) = thread::scope(|scope| {
        let encoder = scope.spawn(|| {
            container.write(frames.into_iter(), format, temporary_file.as_file_mut(), get_parent_directory(output_path))
        });
        let paint_result = paint_frames(&composition, sender, on_progress);
        (paint_result, encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let summary = paint_result?;
    encode_result.map_err(to_output_error)?;
    temporary_file.persist(output_path).map_err(|error| to_output_error(error.error))?;
    Ok(summary)
}

/// Returns the frame at `ms` of the video that [`render_video`] would write.
pub fn render_preview_frame(run: &RunDirectory, style: &Style, ms: u32) -> Result<Preview> {
    let composition = Composition::new(run, style)?;
    let pixmap = Painter::new(&composition).paint(&composition.get_frame_state(ms.into()))?;
    let image =
        RgbaImage::from_raw(pixmap.width(), pixmap.height(), pixmap.take()).expect("a pixmap has four bytes per pixel");
    let mut jpeg = Cursor::new(Vec::new());
    DynamicImage::from(DynamicImage::from(image).into_rgb8()).write_to(&mut jpeg, ImageFormat::Jpeg)?;
    Ok(Preview { jpeg: jpeg.into_inner(), duration_ms: composition.timeline.duration_ms as u32 })
}

fn paint_frames(
    composition: &Composition,
    encoder: SyncSender<VideoFrame>,
    mut on_progress: impl FnMut(f64) -> bool,
) -> Result<RenderSummary> {
    let fps = composition.style.fps;
    let tick_ms = 1000.0 / f64::from(fps);
    let total_tick_count = ((composition.timeline.duration_ms / tick_ms).ceil() as u32).max(1);
    let mut painter = Painter::new(composition);
    let mut states =
        (0..total_tick_count).map(|tick| composition.get_frame_state(f64::from(tick) * tick_ms)).peekable();
    let (mut done_tick_count, mut frame_count) = (0, 0);
    while let Some(state) = states.next() {
        let mut tick_count = 1;
        // Limit a frame to one second and end with a single tick: players seek poorly in a long frame, and some
        // truncate the last one.
        while tick_count < fps
            && done_tick_count + tick_count + 1 < total_tick_count
            && states.next_if_eq(&state).is_some()
        {
            tick_count += 1;
        }
        if encoder.send(VideoFrame { pixmap: painter.paint(&state)?, tick_count }).is_err() {
            break; // The encoder has failed, and its thread returns the error.
        }
        (done_tick_count, frame_count) = (done_tick_count + tick_count, frame_count + 1);
        if !on_progress(f64::from(done_tick_count) / f64::from(total_tick_count)) {
            return Err(VideoError::Cancelled);
        }
    }
    let duration_ms = (f64::from(total_tick_count) * tick_ms) as u32;
    Ok(RenderSummary { duration_ms, frame_count, width: composition.layout.width, height: composition.layout.height })
}

/// Creates the temporary file that replaces `output_path` once it is complete.
fn create_temporary_output(output_path: &Path) -> io::Result<(Container, NamedTempFile)> {
    let container = Container::from_path(output_path)?;
    if output_path.is_dir() {
        return Err(io::Error::other("it is a directory"));
    }
    let directory = get_parent_directory(output_path);
    if !directory.is_dir() {
        return Err(io::Error::other(format!("directory {} does not exist", directory.display())));
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    Ok((container, builder.prefix(".pilothouse-").tempfile_in(directory)?))
}

fn get_parent_directory(output_path: &Path) -> &Path {
    output_path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
