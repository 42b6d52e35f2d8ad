//! Launches and terminates the browser's process.

mod find;
mod flags;
mod temp_dir;
mod watchdog;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::process::{Child, Command};

pub use self::{find::find_browser, watchdog::Watchdog};
use self::{temp_dir::BrowserTempDir, watchdog::PipeEnds};
use crate::{
    BrowserError, BrowserOptions, Result,
    cdp::transport::{self, Transport},
};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const LOG_FILE_NAME: &str = "browser.log";

pub struct Process {
    child: Child,
    /// `None` after `detach`.
    temp_dir: Option<BrowserTempDir>,
    /// The browser's `TMPDIR`, if that is not `temp_dir`.
    socket_directory: Option<BrowserTempDir>,
    /// `None` if the browser is controlled through a port.
    pipe_ends: Option<PipeEnds>,
}

impl Process {
    pub async fn launch(options: &BrowserOptions) -> Result<(Self, Transport)> {
        let program = find_browser(options.executable.as_deref())?;
        let to_launch_error = |error: std::io::Error| BrowserError::Launch(format!("{}: {error}", program.display()));
        let temp_dir = BrowserTempDir::new().map_err(to_launch_error)?;
        let socket_directory = temp_dir.create_socket_directory().map_err(|error| {
            BrowserError::Launch(format!(
                "TMPDIR is too long for the browser's socket, and /tmp cannot be used: {error}"
            ))
        })?;
        let profile = match &options.profile {
            Some(directory) => std::path::absolute(directory).map_err(to_launch_error)?,
            None => temp_dir.path().join("profile"),
        };
        flags::write_default_preferences(&profile).map_err(|error| BrowserError::from_file(&profile, error))?;
        let mut command = Command::new(&program);
        command.args(flags::build_flags(options, &profile, is_root())?);
        command.env("TMPDIR", socket_directory.as_ref().unwrap_or(&temp_dir).path());
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(temp_dir.path().join(LOG_FILE_NAME)).map_err(to_launch_error)?);
        // With a separate process group, Ctrl-C signals only this process, so the run can shut down gracefully.
        #[cfg(unix)]
        command.process_group(0);
        // The browser exits when its pipe closes, even if this process is killed. `keep_open` therefore needs a port.
        #[cfg(unix)]
        if !options.keep_open {
            let (transport, pipe_ends) = attach_pipes(&mut command).map_err(to_launch_error)?;
            return Ok((
                Self {
                    child: command.spawn().map_err(to_launch_error)?,
                    temp_dir: Some(temp_dir),
                    socket_directory,
                    pipe_ends: Some(pipe_ends),
                },
                transport,
            ));
        }
        let port_file = profile.join("DevToolsActivePort");
        let _ = fs::remove_file(&port_file);
        let child = command.arg("--remote-debugging-port=0").spawn().map_err(to_launch_error)?;
        let mut process = Self { child, temp_dir: Some(temp_dir), socket_directory, pipe_ends: None };
        let transport = transport::connect_websocket(&process.wait_for_debugging_url(&port_file).await?).await?;
        Ok((process, transport))
    }

    async fn wait_for_debugging_url(&mut self, port_file: &Path) -> Result<String> {
        let deadline = tokio::time::Instant::now() + START_TIMEOUT;
        while tokio::time::Instant::now() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            if let Some((port, path)) = fs::read_to_string(port_file).unwrap_or_default().split_once('\n') {
                return Ok(format!("ws://127.0.0.1:{port}{path}"));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Err(self.read_launch_error())
    }

    /// Builds the error for a failed launch from the browser's log.
    pub fn read_launch_error(&self) -> BrowserError {
        let log = self
            .temp_directory()
            .and_then(|directory| fs::read_to_string(directory.join(LOG_FILE_NAME)).ok())
            .unwrap_or_default();
        let cause = if log.contains("Missing X server") {
            "there is no display for a headed browser"
        } else if log.contains("Singleton") {
            "its profile is in use by another browser"
        } else {
            let last_line = log.lines().rfind(|line| !line.trim().is_empty() && !line.contains("dbus"));
            last_line.map_or("it exited with an empty log; check that its profile is not in use", |line| {
                line.rsplit("] ").next().unwrap_or(line)
            })
        };
        BrowserError::Launch(cause.to_owned())
    }

    /// `None` if the browser would outlive this process.
    pub fn spawn_watchdog(&self) -> Option<Watchdog> {
        Watchdog::spawn(self.child.id()?, self.pipe_ends.as_ref()?).ok()
    }

    pub fn temp_directory(&self) -> Option<PathBuf> {
        self.temp_dir.as_ref().map(|temp_dir| temp_dir.path().to_owned())
    }

    /// Waits up to `grace_period` for the browser to exit, then kills it.
    pub async fn terminate(mut self, grace_period: Duration) {
        if grace_period.is_zero() || tokio::time::timeout(grace_period, self.child.wait()).await.is_err() {
            self.kill();
            let _ = self.child.wait().await;
        }
    }

    pub fn detach(mut self) {
        self.temp_dir.take().into_iter().chain(self.socket_directory.take()).for_each(BrowserTempDir::keep);
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.child.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.temp_dir.is_some() {
            self.kill();
        }
    }
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

/// Chromium reads commands from descriptor 3 and writes to descriptor 4.
#[cfg(unix)]
fn attach_pipes(command: &mut Command) -> std::io::Result<(Transport, PipeEnds)> {
    use std::os::fd::AsFd;

    use command_fds::{CommandFdExt, FdMapping};
    use tokio::net::unix::pipe;

    let ((writer, child_input), (child_output, reader)) = (pipe::pipe()?, pipe::pipe()?);
    let mappings = vec![
        FdMapping { parent_fd: child_input.into_blocking_fd()?, child_fd: 3 },
        FdMapping { parent_fd: child_output.into_blocking_fd()?, child_fd: 4 },
    ];
    command.arg("--remote-debugging-pipe").as_std_mut().fd_mappings(mappings).map_err(std::io::Error::other)?;
    let pipe_ends =
        PipeEnds([writer.as_fd().try_clone_to_owned()?.into(), reader.as_fd().try_clone_to_owned()?.into()]);
    Ok((transport::connect_pipe(writer, reader), pipe_ends))
}
