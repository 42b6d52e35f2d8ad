//! Browser sessions from a Selenium Grid, or any WebDriver server that reports a CDP endpoint.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, anyhow};
use pilothouse_agent::read_input;
use pilothouse_core::{parse_http_url, parse_yaml, truncate};
use serde_json::{Map, Value, json};

use crate::{error::usage_error, progress::print_warning};

/// A busy Grid queues a request for five minutes.
const CREATE_SESSION_TIMEOUT: Duration = Duration::from_secs(310);
const DELETE_SESSION_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct GridFlags {
    /// Take each run's browser from this Selenium Grid
    #[arg(long, value_name = "URL", conflicts_with_all = ["cdp_url", "attach", "profile", "keep_open"])]
    grid: Option<String>,
    /// WebDriver capabilities, in JSON, that replace the defaults key by key
    #[arg(long, value_name = "FILE", requires = "grid")]
    grid_capabilities: Option<PathBuf>,
}

pub struct Grid {
    sessions_url: String,
    capabilities: Map<String, Value>,
    client: reqwest::Client,
}

pub struct GridSession {
    id: String,
    pub cdp_url: String,
}

impl GridFlags {
    pub fn build_grid(&self) -> Result<Option<Grid>> {
        let Some(url) = &self.grid else { return Ok(None) };
        let url = parse_http_url(url).map_err(|error| usage_error(format!("--grid: {error}")))?;
        let capabilities = self.grid_capabilities.as_ref().map(|file| read_input(file, parse_yaml));
        Ok(Some(Grid {
            sessions_url: format!("{}/session", url.as_str().trim_end_matches('/')),
            capabilities: capabilities.transpose().map_err(usage_error)?.unwrap_or_default(),
            client: reqwest::Client::builder().build()?,
        }))
    }
}

impl Grid {
    pub async fn create_session(&self, headed: bool) -> Result<GridSession> {
        let session_error =
            |cause: &str| anyhow!("{} did not create a browser session: {}", self.sessions_url, truncate(cause, 300));
        let mut capabilities = self.capabilities.clone();
        capabilities.entry("browserName").or_insert(json!("chrome"));
        let chrome_args = if headed { &[][..] } else { &["--headless"] };
        capabilities.entry("goog:chromeOptions").or_insert(json!({ "args": chrome_args }));
        let body = json!({ "capabilities": { "alwaysMatch": capabilities } });
        let request = self.client.post(&self.sessions_url).json(&body).timeout(CREATE_SESSION_TIMEOUT);
        let response = request.send().await.map_err(|_| session_error("the request failed or timed out"))?;
        let reply: Value = response.json().await.map_err(|_| session_error("the response is not WebDriver JSON"))?;
        let session = &reply["value"];
        let Some(id) = session["sessionId"].as_str().map(str::to_owned) else {
            let message = session["message"].as_str().and_then(|text| text.lines().next());
            return Err(session_error(message.unwrap_or("the response has no sessionId")));
        };
        // A Grid relays CDP itself. A standalone driver reports the browser's debugging port.
        let relay_url = session["capabilities"]["se:cdp"].as_str().map(str::to_owned);
        let debugger_address = session["capabilities"]["goog:chromeOptions"]["debuggerAddress"].as_str();
        let Some(cdp_url) = relay_url.or(debugger_address.map(|address| format!("http://{address}"))) else {
            self.delete_session(GridSession { id, cdp_url: String::new() }).await;
            return Err(session_error("the session has no CDP endpoint; request Chrome or Edge"));
        };
        Ok(GridSession { id, cdp_url })
    }

    pub async fn delete_session(&self, session: GridSession) {
        let request =
            self.client.delete(format!("{}/{}", self.sessions_url, session.id)).timeout(DELETE_SESSION_TIMEOUT);
        if request.send().await.and_then(reqwest::Response::error_for_status).is_err() {
            print_warning(&format!("failed to delete the Grid session {}", session.id));
        }
    }
}
