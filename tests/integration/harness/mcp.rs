//! Speaks MCP on the wire, so that tests can also say what no well-behaved client would.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout},
};

use super::{Home, Process, assert_holds};

pub(crate) const OLD: &str = "2025-11-25";
pub(crate) const NEW: &str = "2026-07-28";

pub(crate) fn request(revision: &str, id: usize, method: &str, mut params: Value) -> Value {
    if revision == NEW {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(NEW);
        params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": "test", "version": "1"});
        params["_meta"]
            .as_object_mut()
            .unwrap()
            .entry("io.modelcontextprotocol/clientCapabilities")
            .or_insert(json!({"elicitation": {}}));
    }
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub(crate) fn call_of(tool: &str, arguments: &Value) -> Value {
    json!({"name": tool, "arguments": arguments})
}

pub(crate) fn hello(revision: &str, capabilities: Value) -> Value {
    json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}})
}

/// What tests ask of a JSON-RPC response.
pub(crate) trait Response {
    fn text(&self) -> &str;
    fn content(&self) -> &Value;
    fn assert_failed(&self, code: &str, words: &str);
    fn tool_names(&self) -> Vec<&str>;
}

impl Response for Value {
    #[track_caller]
    fn text(&self) -> &str {
        assert_eq!(self["result"]["content"].as_array().map(Vec::len), Some(1), "{self}");
        self["result"]["content"][0]["text"].as_str().unwrap()
    }

    #[track_caller]
    fn content(&self) -> &Value {
        assert_eq!(self["result"]["isError"], false, "{self}");
        &self["result"]["structuredContent"]
    }

    #[track_caller]
    fn assert_failed(&self, code: &str, words: &str) {
        let result = &self["result"];
        assert_eq!(
            (
                &result["isError"],
                &result["_meta"]["code"],
                result.get("structuredContent")
            ),
            (&json!(true), &json!(code), None),
            "{self}"
        );
        assert_holds(self.text(), words);
    }

    #[track_caller]
    fn tool_names(&self) -> Vec<&str> {
        self["result"]["tools"]
            .as_array()
            .unwrap_or_else(|| panic!("{self}"))
            .iter()
            .map(|tool| tool["name"].as_str().unwrap())
            .collect()
    }
}

/// A process that takes and gives one JSON value per line.
pub(crate) struct Pipe {
    pub child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    log: NamedTempFile,
    revision: &'static str,
}

impl Pipe {
    pub(crate) fn start(command: Command, revision: &'static str) -> Self {
        let (log, mut command) = (NamedTempFile::new().unwrap(), tokio::process::Command::from(command));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.reopen().unwrap())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            log,
            revision,
        }
    }

    pub(crate) async fn send(&mut self, line: impl ToString) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all((line.to_string() + "\n").as_bytes())
            .await
            .unwrap();
    }

    pub(crate) async fn receive(&mut self) -> Value {
        let line = tokio::time::timeout(std::time::Duration::from_secs(60), self.lines.next_line()).await;
        let line = line
            .ok()
            .and_then(Result::unwrap)
            .unwrap_or_else(|| panic!("no reply:\n{}", self.log()));
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a protocol message: {line}"))
    }

    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(request(self.revision, 1, method, params)).await;
        self.receive().await
    }

    pub(crate) async fn begin_call(&mut self, id: usize, tool: &str, arguments: &Value) {
        self.send(request(self.revision, id, "tools/call", call_of(tool, arguments)))
            .await;
    }

    pub(crate) async fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        self.request("tools/call", call_of(tool, arguments)).await
    }

    pub(crate) async fn cancel(&mut self, id: usize) {
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))
            .await;
    }

    pub(crate) async fn list(&mut self) -> Value {
        self.request("tools/list", json!({})).await
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Ends the input, expects nothing more and a clean exit, and gives the log.
    pub(crate) async fn finish(mut self) -> String {
        drop(self.child.stdin.take());
        assert_eq!(self.lines.next_line().await.unwrap(), None);
        assert!(self.child.wait().await.unwrap().success(), "{}", self.log());
        self.log()
    }
}

pub(crate) struct Server {
    pub process: Process,
    pub address: String,
    pub metrics_address: String,
    pub client: reqwest::Client,
}

impl Home {
    pub(crate) async fn stdio(&self, revision: &'static str) -> Pipe {
        let mut pipe = Pipe::start(self.command(&["stdio"]), revision);
        if revision != NEW {
            assert_eq!(
                pipe.request("initialize", hello(revision, json!({"elicitation": {}})))
                    .await["result"]["protocolVersion"],
                revision
            );
            pipe.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
                .await;
        }
        pipe
    }

    pub(crate) async fn serve(&self) -> Server {
        Server::start(self.command(&["serve"])).await
    }
}

impl Server {
    pub(crate) async fn start(mut command: Command) -> Self {
        let process = Process::start(
            command.envs(["OPSGATE_HTTP__LISTEN", "OPSGATE_HTTP__METRICS_LISTEN"].map(|name| (name, "localhost:0"))),
        );
        process.wait_for("listening").await;
        let line: Value =
            serde_json::from_str(process.log().lines().find(|line| line.contains("listening")).unwrap()).unwrap();
        let [address, metrics_address] =
            ["address", "metrics"].map(|name| line[name].as_str().unwrap_or_default().to_owned());
        Self {
            process,
            address,
            metrics_address,
            client: http_client(),
        }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn post(&self, session: &str, revision: &str, method: &str, params: Value) -> reqwest::RequestBuilder {
        let name = params["name"]
            .as_str()
            .map(|name| ("mcp-name".try_into().unwrap(), name.try_into().unwrap()));
        let post = self
            .client
            .post(self.url("/mcp"))
            .bearer_auth(session)
            .header("mcp-protocol-version", revision)
            .header("mcp-method", method);
        post.headers(name.into_iter().collect())
            .json(&request(revision, 1, method, params))
    }

    pub(crate) async fn request(&self, session: &str, revision: &str, method: &str, params: Value) -> Value {
        self.post(session, revision, method, params)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    }

    pub(crate) async fn call(&self, session: &str, tool: &str, arguments: &Value) -> Value {
        self.request(session, OLD, "tools/call", call_of(tool, arguments)).await
    }

    pub(crate) async fn list(&self, session: &str) -> Value {
        self.request(session, OLD, "tools/list", json!({})).await
    }

    pub(crate) async fn status_for(&self, session: &str) -> u16 {
        self.post(session, OLD, "ping", json!({}))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    }

    pub(crate) async fn get(&self, path: &str) -> u16 {
        self.client.get(self.url(path)).send().await.unwrap().status().as_u16()
    }

    pub(crate) async fn metrics(&self) -> String {
        self.client
            .get(format!("http://{}/metrics", self.metrics_address))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    }
}

pub(crate) fn http_client() -> reqwest::Client {
    // A gateway that is stopping would wait for a connection that is kept open.
    let closing = [(reqwest::header::CONNECTION, "close".parse().unwrap())];
    reqwest::Client::builder()
        .default_headers(closing.into_iter().collect())
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}
