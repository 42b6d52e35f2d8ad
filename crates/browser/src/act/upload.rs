//! Uploads files through the chooser or the picker that a control opens, or else by dropping them on it.

use std::{path::PathBuf, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide_cdp::cdp::browser_protocol::{
    dom::{BackendNodeId, SetFileInputFilesParams},
    input::DispatchDragEventType,
    page::SetInterceptFileChooserDialogParams,
};
use pilothouse_core::{Control, Point, Reason};
use serde_json::json;

use super::{ActionExecution, input::DragEvent};
use crate::{
    BrowserError, Result,
    error::{ActionFailure, reject},
    page::{FileChooser, World},
    script::{ClickPointResult, FileContent, FilePicker, UploadState, calls},
};

/// Files that the browser cannot read by their paths are sent in one CDP message.
const MAX_INLINE_UPLOAD_BYTES: u64 = 50 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a control has to open a chooser before the files are dropped on it.
const DROP_DELAY: Duration = Duration::from_millis(300);
const COPY_OPERATION_MASK: i64 = 1;

struct Upload<'a> {
    control: &'a Control,
    world: World,
    paths: Vec<PathBuf>,
    /// The files' content, if the browser has no shared file system.
    remote_files: Option<Vec<FileContent>>,
}

impl Upload<'_> {
    fn format_paths(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.display().to_string()).collect()
    }

    fn check_file_count(&self, allows_multiple: bool) -> Result<(), ActionFailure> {
        let message = format!("{} takes one file, but `file` lists {}.", self.control.label(), self.paths.len());
        if allows_multiple || self.paths.len() == 1 { Ok(()) } else { Err(reject(Reason::ValueRejected, message)) }
    }
}

async fn read_files(paths: &[PathBuf]) -> Result<Vec<FileContent>> {
    let (mut files, mut total_size) = (Vec::new(), 0);
    for path in paths {
        total_size += tokio::fs::metadata(path).await.map_err(|error| BrowserError::from_file(path, error))?.len();
        if total_size > MAX_INLINE_UPLOAD_BYTES {
            let cause = format!(
                "the upload has {total_size} bytes, and the limit for a remote browser or a file picker is 50 MB"
            );
            return Err(BrowserError::from_file(path, cause));
        }
        let bytes = tokio::fs::read(path).await.map_err(|error| BrowserError::from_file(path, error))?;
        files.push(FileContent {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            mime_type: mime_guess::from_path(path).first_raw().unwrap_or_default().to_owned(),
            base64: BASE64_STANDARD.encode(bytes),
        });
    }
    Ok(files)
}

impl ActionExecution<'_> {
    pub(super) async fn upload(&mut self, control: &Control, files: &[String]) -> Result<(), ActionFailure> {
        // The upload clicks `control`, and the gate has not judged it as a submission.
        if control.submits {
            return Err(reject(
                Reason::ValueRejected,
                format!("{} submits a form, and takes no file.", control.label()),
            ));
        }
        let page = self.page;
        let mut paths = Vec::new();
        for file in files.iter().map(PathBuf::from) {
            paths.push(tokio::fs::canonicalize(&file).await.map_err(|error| BrowserError::from_file(&file, error))?);
        }
        let remote_files =
            if page.browser.download_directory.is_none() { Some(read_files(&paths).await?) } else { None };
        let upload = Upload { control, world: self.resolve_worlds(control).await?, paths, remote_files };
        page.lock_state().file_chooser = None;
        page.post_call(&upload.world, &calls::begin_upload());
        page.execute(&upload.world.session, SetInterceptFileChooserDialogParams::new(true)).await?;
        let result = self.deliver_files(&upload).await;
        page.post(&upload.world.session, &SetInterceptFileChooserDialogParams::new(false));
        page.post_call(&upload.world, &calls::end_upload());
        result?;
        self.mark_delivered(true);
        self.settle().await
    }

    async fn deliver_files(&mut self, upload: &Upload<'_>) -> Result<(), ActionFailure> {
        let page = self.page;
        self.click_without_settling(upload.control).await?;
        let deadline = page.get_deadline(page.options.step_timeout.max(2 * DROP_DELAY));
        let mut drop_time = Some(page.get_deadline(DROP_DELAY));
        loop {
            let chooser = page.poll_until(page.get_deadline(POLL_INTERVAL), |state| state.file_chooser.take()).await;
            if let Some(chooser) = chooser {
                return self.fill_chooser(upload, chooser).await;
            }
            if let Some(picker) = self.read_upload_state(upload).await?.and_then(|state| state.picker) {
                upload.check_file_count(picker == FilePicker::Multiple)?;
                let call = calls::resolve_file_picker(&read_files(&upload.paths).await?);
                return Ok(page.call(&upload.world, &call).await?);
            }
            let is_drop_due = drop_time.take_if(|time| page.clock.elapsed() >= *time).is_some();
            if is_drop_due && self.drop_files(upload).await? {
                return Ok(());
            }
            if !is_drop_due && page.clock.elapsed() >= deadline {
                let message = format!("{} did not ask for a file, or take a dropped one.", upload.control.label());
                return Err(reject(Reason::ValueRejected, message));
            }
        }
    }

    async fn read_upload_state(&self, upload: &Upload<'_>) -> Result<Option<UploadState>> {
        self.call_unless_navigating(&upload.world, &calls::read_upload_state(), Duration::ZERO).await
    }

    async fn fill_chooser(&self, upload: &Upload<'_>, chooser: FileChooser) -> Result<(), ActionFailure> {
        upload.check_file_count(chooser.allows_multiple)?;
        let world = self.page.lock_state().get_world(&chooser.frame_id).ok_or(BrowserError::DocumentDetached)?;
        let node = BackendNodeId::new(chooser.backend_node_id);
        if let Some(files) = &upload.remote_files {
            return Ok(self.page.call_with_node(&world, node, calls::attach_files(files)).await?);
        }
        let command = SetFileInputFilesParams::new(upload.format_paths());
        self.page.execute(&world.session, SetFileInputFilesParams { backend_node_id: Some(node), ..command }).await?;
        Ok(())
    }

    /// Returns whether the page read the files. Many pages cancel every drop, only so that the browser does not open it.
    async fn drop_files(&self, upload: &Upload<'_>) -> Result<bool> {
        use DispatchDragEventType::{DragCancel, DragEnter, DragOver, Drop};
        if self.read_upload_state(upload).await?.is_none() {
            return Ok(false);
        }
        let ClickPointResult::Ready { point, .. } = self.try_find_click_point(upload.control, false, false).await?
        else {
            return Ok(false);
        };
        let mut state = None;
        // A page can show its drop zone on `dragenter`, and that element needs a `dragover` of its own.
        for kind in [DragEnter, DragOver, DragOver] {
            self.send_file_drag(upload, kind, point).await?;
            state = self.read_upload_state(upload).await?;
        }
        let accepts_drop = state.is_some_and(|state| state.accepts_drop);
        self.send_file_drag(upload, if accepts_drop { Drop } else { DragCancel }, point).await?;
        Ok(accepts_drop && self.read_upload_state(upload).await?.is_none_or(|state| state.were_files_read))
    }

    async fn send_file_drag(&self, upload: &Upload<'_>, kind: DispatchDragEventType, point: Point) -> Result<()> {
        let Some(files) = &upload.remote_files else {
            let data = json!({"items": [], "files": upload.format_paths(), "dragOperationsMask": COPY_OPERATION_MASK});
            return self.page.dispatch_input(&[DragEvent { r#type: kind, point, data: &data }]).await;
        };
        let event_type = match kind {
            DispatchDragEventType::DragEnter => "dragenter",
            DispatchDragEventType::DragOver => "dragover",
            DispatchDragEventType::Drop => "drop",
            DispatchDragEventType::DragCancel => "dragleave",
        };
        let call = calls::dispatch_file_drag(upload.control.into(), event_type, files);
        self.call_unless_navigating(&upload.world, &call, Duration::ZERO).await.map(drop)
    }
}
