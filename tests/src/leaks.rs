//! Searches a run's files and requests for a secret.

use std::{fs, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde_json::Value;
use url::form_urlencoded;

#[track_caller]
pub fn assert_no_leaks(secret: &str, directory: &Path, request_text: &str) {
    let leaks = find_leaks(secret, directory, request_text);
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

/// Searches `request_text`, and every file under `directory` except `task.yaml`, for `secret` in plain or encoded form.
pub(crate) fn find_leaks(secret: &str, directory: &Path, request_text: &str) -> Vec<String> {
    let form_encoded: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let json_encoded = Value::from(secret).to_string();
    let encodings = [
        secret,
        &form_encoded,
        &form_encoded.replace('+', "%20"),
        &json_encoded[1..json_encoded.len() - 1],
        &STANDARD_NO_PAD.encode(secret),
    ];
    let contains_secret = |text: &str| encodings.iter().any(|encoding| text.contains(encoding));
    let mut locations = Vec::from_iter(contains_secret(request_text).then(|| "a decision request".to_owned()));
    let mut pending_paths = vec![directory.to_owned()];
    while let Some(path) = pending_paths.pop() {
        pending_paths.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        if !path.ends_with("task.yaml")
            && fs::read(&path).is_ok_and(|bytes| contains_secret(&String::from_utf8_lossy(&bytes)))
        {
            locations.push(path.strip_prefix(directory).unwrap_or(&path).display().to_string());
        }
    }
    locations.into_iter().map(|location| format!("{secret:?} is in {location}")).collect()
}
