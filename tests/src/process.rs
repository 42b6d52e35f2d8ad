//! Running, finding and measuring child processes.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
};

use rustix::process::{Pid, Signal, kill_process_group};

/// A child in its own process group, which is killed on drop.
pub struct ChildGuard(pub Child);

impl ChildGuard {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().unwrap_or_else(|error| panic!("failed to spawn {command:?}: {error}")))
    }

    pub fn kill(&self) {
        kill_process_group(Pid::from_child(&self.0), Signal::KILL).ok();
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        self.kill();
        self.0.wait().ok();
    }
}

/// Runs `command` and returns its stdout. Panics with its output if it fails.
#[track_caller]
pub fn run_checked(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("failed to spawn {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
    assert!(output.status.success(), "{command:?} failed with {}:\n{stdout}{stderr}", output.status);
    stdout
}

/// Takes the piped stdout of `child`, and iterates over its lines.
pub fn take_stdout_lines(child: &mut Child) -> impl Iterator<Item = String> + use<> {
    BufReader::new(child.stdout.take().expect("stdout is not piped")).lines().map_while(Result::ok)
}

/// Returns the processes whose command line contains both `directory` and `argument`.
pub fn find_processes(directory: &Path, argument: &str) -> Vec<Pid> {
    let directory = directory.to_string_lossy();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let command_line = String::from_utf8_lossy_owned(fs::read(entry.path().join("cmdline")).ok()?);
            (command_line.contains(&*directory) && command_line.contains(argument)).then_some(pid)
        })
        .collect()
}

/// Reads `field`, such as `VmRSS`, from `/proc/<pid>/status`. Returns `None` once `child` has exited.
pub fn read_memory_kilobytes(child: &Child, field: &str) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    value.split_whitespace().nth(1)?.parse().ok()
}
