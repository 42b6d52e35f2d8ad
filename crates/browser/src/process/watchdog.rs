//! Kills the browser if this process dies while a request is held.
//!
//! When its pipe closes, the browser ends interception before it exits, and can send a held request in between. The
//! watchdog keeps the pipe open, so the browser is killed without ever seeing it close.

use std::{
    fs::File,
    io,
    process::{Child, Command, Stdio},
};

/// Duplicates of this process's ends of the browser's two pipes.
pub struct PipeEnds(pub [File; 2]);

pub struct Watchdog(Child);

impl Watchdog {
    /// `group` is the browser's process group.
    pub fn spawn(group: u32, PipeEnds([writer, reader]): &PipeEnds) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        // `read` returns when this process's end of its standard input closes.
        command.args(["-c", &format!("read line; kill -s KILL -- -{group}")]);
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(reader.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
