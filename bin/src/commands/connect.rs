use std::{env, path::Path};

use opsgate_domain::{
    JsonObject,
    backend::{BaseUrl, LOOPBACK_HOSTS},
};
use serde_json::{Value, json};

use crate::{
    config::{Config, ConfigFile, environment},
    error::Error,
    terminal,
};

/// Stands where the person puts their session: a secret never comes from an argument.
const AUTHORIZATION: &str = "Bearer GWS_PASTE_YOUR_SESSION_HERE";

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  opsgate connect claude-code\n  opsgate connect workbuddy --url https://mcp.example.com"
)]
pub(crate) struct Options {
    client: Client,
    /// Connect to a gateway that serves HTTP here, instead of starting one over stdio
    #[arg(long)]
    url: Option<BaseUrl>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Client {
    Workbuddy,
    Codebuddy,
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
}

pub(super) fn run(file: &ConfigFile, demo: bool, Options { client, url }: Options) -> Result<(), Error> {
    let entry = match &url {
        Some(url) => http_entry(client, url)?,
        None => stdio_entry(client, file, demo)?,
    };
    match client {
        Client::Codex => terminal::print(&codex_table(&entry))?,
        Client::Vscode => terminal::print_json(&json!({"servers": {"opsgate": entry}}))?,
        _ => terminal::print_json(&json!({"mcpServers": {"opsgate": entry}}))?,
    }
    terminal::note(&format!("Merge this into {}, then restart the client.", client.file()));
    if url.is_some() {
        terminal::note(
            "Replace GWS_PASTE_YOUR_SESSION_HERE with your session, and keep the file out of version control.",
        );
    }
    Ok(())
}

fn stdio_entry(client: Client, file: &ConfigFile, demo: bool) -> Result<Value, Error> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut entry = JsonObject::new();
    entry.insert("command".into(), json!(text(&env::current_exe()?)));
    if !matches!(client, Client::Codex | Client::ClaudeDesktop) {
        entry.insert("type".into(), json!("stdio"));
    }
    if demo {
        entry.insert("args".into(), json!(["--demo", "stdio"]));
        return Ok(entry.into());
    }

    // A client passes on little of the environment, so all that led to these paths is spelt out.
    let config = Config::load(file)?;
    let args = if file.path.exists() {
        json!(["--config", text(&file.path), "stdio"])
    } else {
        json!(["stdio"])
    };
    entry.insert("args".into(), args);
    if env::var_os("OPSGATE_DATA_DIR").is_some() || env::var_os("XDG_DATA_HOME").is_some() {
        entry.insert("env".into(), json!({"OPSGATE_DATA_DIR": text(&config.data_dir)}));
    }
    for name in environment().into_keys().filter(|name| name != "OPSGATE_DATA_DIR") {
        terminal::note(&format!(
            "{name} is set here, but the client will not set it. Put that setting into the configuration file."
        ));
    }
    Ok(entry.into())
}

fn http_entry(client: Client, url: &BaseUrl) -> Result<Value, Error> {
    let is_loopback = url.url().host_str().is_some_and(|host| LOOPBACK_HOSTS.contains(&host));
    if url.url().scheme() != "https" && !is_loopback {
        return Err(Error::Usage(
            "--url must be https, or the session would cross the network in the clear.".to_owned(),
        ));
    }
    let url = format!("{}/mcp", url.to_string().trim_end_matches("/mcp"));
    let headers = json!({"Authorization": AUTHORIZATION});
    Ok(match client {
        Client::Workbuddy => json!({"type": "streamableHttp", "url": url, "headers": headers}),
        Client::Codebuddy | Client::ClaudeCode | Client::Vscode => {
            json!({"type": "http", "url": url, "headers": headers})
        }
        Client::Cursor => json!({"url": url, "headers": headers}),
        Client::Codex => json!({"url": url, "http_headers": headers}),
        Client::ClaudeDesktop => {
            terminal::note(
                "Claude Desktop's file takes only stdio servers, so this goes through mcp-remote, which needs Node.js.",
            );
            let args = [
                "-y",
                "mcp-remote",
                &url,
                "--header",
                "Authorization:${OPSGATE_AUTHORIZATION}",
            ];
            json!({"command": "npx", "args": args, "env": {"OPSGATE_AUTHORIZATION": AUTHORIZATION}})
        }
    })
}

/// JSON's strings and lists of strings are TOML's too.
fn codex_table(entry: &Value) -> String {
    let members = entry.as_object().cloned().unwrap_or_default();
    let mut toml = "[mcp_servers.opsgate]\n".to_owned();
    for (name, value) in &members {
        match value {
            Value::Object(table) => {
                for (key, value) in table {
                    toml.push_str(&format!("{name}.{key} = {value}\n"));
                }
            }
            value => toml.push_str(&format!("{name} = {value}\n")),
        }
    }
    toml
}

impl Client {
    fn file(self) -> &'static str {
        match self {
            Self::Workbuddy => "~/.workbuddy/mcp.json",
            Self::Codebuddy => "~/.codebuddy/.mcp.json",
            Self::ClaudeCode => ".mcp.json in your project (or ~/.claude.json, for all projects)",
            Self::ClaudeDesktop => "claude_desktop_config.json (Settings > Developer > Edit Config)",
            Self::Cursor => "~/.cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json in your workspace (or the mcp.json of your user profile)",
            Self::Codex => "~/.codex/config.toml",
        }
    }
}
