//! Finds the browser's executable.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{BrowserError, Result};

const EXECUTABLE_NAMES: [&str; 8] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "msedge",
];
const DEFAULT_INSTALL_PATHS: [&str; 9] = [
    "/usr/bin/chromium",
    "/snap/bin/chromium",
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

/// Uses `PILOTHOUSE_BROWSER`, else `setting`, else the first browser on PATH or in `DEFAULT_INSTALL_PATHS`.
pub fn find_browser(setting: Option<&Path>) -> Result<PathBuf> {
    let variable = env::var_os("PILOTHOUSE_BROWSER").filter(|value| !value.is_empty()).map(PathBuf::from);
    match variable.as_deref().or(setting) {
        Some(configured) => which::which(configured).map_err(|_| BrowserError::NotFoundAt(configured.to_owned())),
        None => EXECUTABLE_NAMES
            .iter()
            .chain(&DEFAULT_INSTALL_PATHS)
            .find_map(|path| which::which(path).ok())
            .ok_or(BrowserError::NotFound),
    }
}
