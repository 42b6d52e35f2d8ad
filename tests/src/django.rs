//! A Django admin server, installed from PyPI, with a temporary database.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::{install_python_package, run_checked, take_stdout_lines};

/// Serves until it is dropped.
pub struct Django {
    /// The URL of the admin index page.
    pub url: String,
    server: Child,
    python: PathBuf,
    database: PathBuf,
    _directory: TempDir,
}

impl Django {
    pub const USER: &str = "harbourmaster";
    pub const PASSWORD: &str = "mizzen-Topsail-4471";

    pub fn start() -> Self {
        let (python, _directory) =
            (install_python_package("django==5.2.*"), TempDir::new().expect("failed to create a temporary directory"));
        let database = _directory.path().join("admin.sqlite3");
        let mut command = Command::new(&python);
        command.args(["-c", include_str!("django_admin.py")]).arg(&database).args([Self::USER, Self::PASSWORD]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("failed to spawn Python");
        let port = take_stdout_lines(&mut server).next().expect("Django did not print its port");
        let url = format!("http://127.0.0.1:{port}/admin/");
        Self { url, server, python, database, _directory }
    }

    /// Returns the first column of each row of `sql`, read directly from the database file.
    pub fn query_column(&self, sql: &str) -> Vec<String> {
        let script = "import sqlite3, sys\nfor row in sqlite3.connect(sys.argv[1]).execute(sys.argv[2]): print(row[0])";
        let stdout = run_checked(Command::new(&self.python).args(["-c", script]).arg(&self.database).arg(sql));
        stdout.lines().map(str::to_owned).collect()
    }
}

impl Drop for Django {
    fn drop(&mut self) {
        // `wait` closes the server's stdin, which makes it exit.
        self.server.wait().ok();
    }
}
