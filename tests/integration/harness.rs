//! A throw-away home folder with a configuration file, and the ways to run the binary in it.

mod browsers;
mod examples;
mod mcp;
mod process;
mod servers;
mod stub;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

pub(crate) use browsers::*;
pub(crate) use examples::*;
pub(crate) use mcp::*;
use opsgate::demo::{Demo, plant::SITES};
pub(crate) use process::*;
use serde_json::{Value, json};
pub(crate) use servers::*;
pub(crate) use stub::*;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_opsgate");
pub(crate) const PASSWORD: &str = SITES[0].password;

pub(crate) struct Home {
    folder: TempDir,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Output {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Home {
    pub(crate) fn new(settings: &str) -> Self {
        let home = Self {
            folder: tempfile::tempdir().unwrap(),
            variables: Vec::new(),
        };
        home.configure(settings);
        home
    }

    /// With the project `demo` on a platform at `base_url`.
    pub(crate) async fn with_plant(base_url: &str, settings: &str) -> Self {
        let home = Self::new(settings);
        home.add_project("demo", base_url, PASSWORD).await;
        home
    }

    /// With both demo back ends, the operator's token, and any further settings.
    pub(crate) async fn with_demo(settings: &str) -> (Self, Demo) {
        let demo = Demo::start().await.unwrap();
        let settings = format!("{}\n{settings}", freight_at(&demo.freight.base_url));
        (Self::with_plant(&demo.plant.base_url("demo"), &settings).await, demo)
    }

    pub(crate) fn configure(&self, settings: &str) {
        fs::write(self.path("config.toml"), format!("data_dir = 'data'\n{settings}")).unwrap();
    }

    pub(crate) fn with(mut self, variable: &str, value: impl ToString) -> Self {
        self.variables.push((variable.to_owned(), value.to_string()));
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = bare_command(BINARY, self.folder.path());
        command
            .args(arguments)
            .env("OPSGATE_CONFIG", self.path("config.toml"))
            .envs(self.variables.clone());
        command
    }

    pub(crate) async fn run(&self, arguments: &[&str]) -> Output {
        run(self.command(arguments), "").await
    }

    pub(crate) async fn call(&self, tool: &str, arguments: &Value) -> Output {
        run(self.command(&["call", tool, "-"]), &arguments.to_string()).await
    }

    pub(crate) async fn add_project(&self, key: &str, base_url: &str, password: &str) {
        let add = [
            "project",
            "add",
            key,
            "--name",
            "滨江 Tower",
            "--base-url",
            base_url,
            "--username",
            "agent",
            "--password-stdin",
        ];
        run(self.command(&add), &format!("{password}\r\n")).await.succeeded();
    }

    /// As an earlier login to `demo` would have left it.
    pub(crate) async fn store_plant_token(&self, base_url: &str) {
        let token =
            json!({"token": "stored", "expire_at": 9_999_999_999_u64, "base_url": base_url, "username": "agent"});
        let insert = format!("INSERT INTO sys_config VALUES ('mcp_project_token:demo', '{token}')");
        sql(&sqlite_url(&self.path("data/opsgate.db")), &insert).await;
    }

    /// Issues a session, with a freight token unless that is empty.
    pub(crate) async fn session(&self, subject: &str, options: &[&str], freight_token: &str) -> String {
        let token_option: &[&str] = if freight_token.is_empty() {
            &[]
        } else {
            &["--freight-token-stdin"]
        };
        let issue = [&["session", "issue", "--subject", subject], options, token_option].concat();
        run(self.command(&issue), freight_token)
            .await
            .succeeded()
            .trim_end()
            .to_owned()
    }

    pub(crate) fn audit(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.path("data/audit.jsonl")).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn audit_events(&self) -> Vec<String> {
        self.audit()
            .iter()
            .map(|line| line["event"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// A command that knows nothing of the tester's own set-up.
pub(crate) fn bare_command(program: impl AsRef<Path>, home: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    let kept = std::env::vars_os().filter(|(name, _)| {
        ["PATH", "SYSTEMROOT", "TEMP", "LLVM_PROFILE_FILE"]
            .iter()
            .any(|kept| name.eq_ignore_ascii_case(kept))
    });
    command
        .env_clear()
        .envs(kept)
        .envs(["HOME", "USERPROFILE", "APPDATA"].map(|name| (name, home)))
        // No test may open the developer's browser.
        .env("BROWSER", "false")
        .env("USER", "ops")
        .env("TZ", "UTC");
    command.current_dir(std::env::temp_dir());
    command
}

pub(crate) async fn run(command: Command, input: &str) -> Output {
    let mut command = tokio::process::Command::from(command);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    // A command that fails early does not read its input.
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.ok();
    let output = tokio::time::timeout(Duration::from_secs(180), child.wait_with_output())
        .await
        .expect("it hangs")
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        status: output.status.code().unwrap_or(-1),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

impl Output {
    #[track_caller]
    pub(crate) fn succeeded(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.succeeded()).unwrap()
    }

    #[track_caller]
    pub(crate) fn failed(self, status: i32, words: &str) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        assert_holds(&self.err, words);
        self
    }
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, secrets: &[&str]) {
    for secret in secrets {
        assert!(!text.contains(secret), "{secret:?} is in:\n{text}");
    }
}

pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if holds().await {
            return;
        }
        pause(20).await;
    }
    panic!("never happened: {what}");
}

pub(crate) async fn pause(milliseconds: u64) {
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}

pub(crate) fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The manual's fenced block that holds these words.
pub(crate) fn block_of(page: &str, words: &str) -> String {
    let page = fs::read_to_string(repository_file(page)).unwrap();
    let block = page
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|block| block.contains(words))
        .unwrap();
    block.split_once('\n').unwrap().1.to_owned()
}
