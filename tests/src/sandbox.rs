//! Runs the built binaries in isolation from the user's settings, keys and runs.

use std::{
    env,
    ffi::OsStr,
    fs::{self, File, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::{find_processes, run_checked, wait::POLL_INTERVAL};

const PROVIDER_VARIABLE_PREFIXES: [&str; 11] = [
    "TYPESAFE_",
    "OPENROUTER_",
    "AI_GATEWAY_",
    "BEATAPI_",
    "TEXT_MODEL",
    "OPENAI_",
    "ANTHROPIC_",
    "GEMINI_",
    "GOOGLE_GEMINI_",
    "OLLAMA_",
    "CHAT_MODEL_",
];
/// The time allowed for a browser to exit after its command has exited.
const EXIT_GRACE_PERIOD: Duration = Duration::from_secs(10);

/// Returns `target/debug` or `target/release`, whichever contains the running executable.
fn get_build_directory() -> PathBuf {
    let program = env::current_exe().expect("failed to get the test executable's path");
    let is_profile = |directory: &&Path| directory.ends_with("debug") || directory.ends_with("release");
    program.ancestors().find(is_profile).expect("no build directory found").to_owned()
}

/// Returns the path of the workspace binary `name`.
pub fn get_binary_path(name: &str) -> PathBuf {
    let path = get_build_directory().join(name);
    assert!(path.is_file(), "{} is missing; run `cargo build` first", path.display());
    path
}

/// Passes `pip_args` to `pip install` in a virtual environment under `target/venvs`, once. Returns its interpreter.
pub fn install_python_package(pip_args: &str) -> PathBuf {
    let name: String = pip_args.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let venv = get_build_directory().with_file_name("venvs").join(name);
    let (python, marker_file) = (venv.join("bin/python"), venv.join("ready"));
    if !marker_file.exists() {
        run_checked(Command::new("python3").args(["-m", "venv"]).arg(&venv));
        run_checked(Command::new(&python).args(["-m", "pip", "install"]).args(pip_args.split(' ')));
        fs::write(marker_file, "").expect("failed to write to the build directory");
    }
    python
}

/// An empty working directory that also contains the command's settings and data.
pub struct Sandbox {
    directory: TempDir,
    /// The command's `TMPDIR`. It appears in the browser's arguments, which identifies leaked processes.
    temp_directory: TempDir,
    env: Vec<(String, String)>,
    /// A command that runs longer than this is killed.
    pub timeout: Duration,
}

pub struct CommandOutput {
    /// `None` if a signal terminated the command.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    /// The number of processes still running after the command exited.
    pub leaked_process_count: usize,
}

impl CommandOutput {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("stdout is not JSON (exit code {:?}): {}", self.exit_code, self.stderr))
    }

    /// Asserts exit code 2, and that stderr contains `expected_message`.
    #[track_caller]
    pub fn assert_usage_error(&self, expected_message: &str) {
        let Self { exit_code, stderr, .. } = self;
        assert!(*exit_code == Some(2) && stderr.contains(expected_message), "exit code {exit_code:?}: {stderr}");
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        let create_directory = || TempDir::new().expect("failed to create a temporary directory");
        Self {
            directory: create_directory(),
            temp_directory: create_directory(),
            env: Vec::new(),
            timeout: Duration::from_secs(90),
        }
    }
}

impl Sandbox {
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).expect("failed to create a directory in the sandbox");
        fs::write(path, text).expect("failed to write to the sandbox");
    }

    pub fn write_executable(&self, name: &str, script: &str) {
        self.write(name, script);
        fs::set_permissions(self.path().join(name), Permissions::from_mode(0o755)).expect("failed to set permissions");
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read(self.path().join(name)).ok().map(String::from_utf8_lossy_owned)
    }

    /// Builds a command that runs `program` in this sandbox, with the `pilothouse` binary's path in `$PILOTHOUSE`.
    pub fn build_external_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if PROVIDER_VARIABLE_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(self.path())
            .env("XDG_CONFIG_HOME", self.path().join("config"))
            .env("XDG_DATA_HOME", self.path().join("data"))
            // An open window of the user who runs the tests must not see them.
            .env("PILOTHOUSE_DESK", self.path().join("desk"))
            .env("TMPDIR", self.temp_directory.path())
            .env("PILOTHOUSE", get_binary_path("pilothouse"))
            .envs(self.env.iter().cloned());
        command
    }

    /// Builds a `pilothouse` command with the space-separated arguments of `command_line`, and null output streams.
    pub fn build_command(&self, command_line: &str) -> Command {
        let mut command = self.build_external_command(get_binary_path("pilothouse"));
        command.args(command_line.split_whitespace()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// Runs `pilothouse` with the space-separated arguments of `command_line`.
    pub fn run_command_line(&self, command_line: &str) -> CommandOutput {
        self.run_pilothouse(&Vec::from_iter(command_line.split_whitespace()))
    }

    /// Like `run_command_line`, but asserts exit code 0 and returns stdout.
    #[track_caller]
    pub fn run_successfully(&self, command_line: &str) -> String {
        let output = self.run_command_line(command_line);
        assert_eq!(output.exit_code, Some(0), "{command_line}: {}{}", output.stdout, output.stderr);
        output.stdout
    }

    pub fn run_pilothouse(&self, args: &[&str]) -> CommandOutput {
        self.run_pilothouse_with_signal(args, || None)
    }

    /// Runs `pilothouse`, and sends it the first signal that `poll_signal` returns.
    pub fn run_pilothouse_with_signal(
        &self,
        args: &[&str],
        mut poll_signal: impl FnMut() -> Option<Signal>,
    ) -> CommandOutput {
        // Redirect to files: a leaked process would keep a pipe open, and `find_leaks` searches these files too.
        let create_file = |name| File::create(self.path().join(name)).expect("failed to write to the sandbox");
        let mut command = self.build_external_command(get_binary_path("pilothouse"));
        command.args(args).stdin(Stdio::null()).stdout(create_file("stdout.txt")).stderr(create_file("stderr.txt"));
        let (mut child, start_time) = (command.spawn().expect("failed to spawn the command"), Instant::now());
        let (mut is_signal_sent, mut timed_out) = (false, false);
        let status = loop {
            if let Some(status) = child.try_wait().expect("failed to wait for the child process") {
                break status;
            }
            if start_time.elapsed() > self.timeout {
                timed_out = child.kill().is_ok();
            } else if !is_signal_sent && let Some(signal) = poll_signal() {
                is_signal_sent = kill_process(Pid::from_child(&child), signal).is_ok();
            }
            sleep(POLL_INTERVAL);
        };
        let [stdout, stderr] = ["stdout.txt", "stderr.txt"].map(|name| self.read(name).unwrap_or_default());
        CommandOutput {
            exit_code: status.code(),
            timed_out,
            stdout,
            stderr,
            leaked_process_count: self.count_leaked_processes(),
        }
    }

    /// Counts the sandbox's running processes, after waiting up to `EXIT_GRACE_PERIOD` for them to exit.
    pub fn count_leaked_processes(&self) -> usize {
        let start_time = Instant::now();
        loop {
            let count = find_processes(self.temp_directory.path(), "").len();
            if count == 0 || start_time.elapsed() > EXIT_GRACE_PERIOD {
                return count;
            }
            sleep(POLL_INTERVAL);
        }
    }
}
