//! A simulated freight back end that follows the default contract.

mod data;
mod files;
mod tools;

use std::{io, sync::Arc};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, header::AUTHORIZATION},
    routing::{get, post},
};
use files::Files;
use serde_json::{Value, json};
use tools::{Request, TOOLS};

pub struct Employee {
    pub token: &'static str,
    /// Starts every number of this employee's company.
    pub company: &'static str,
    /// `None` stands for all.
    tools: Option<&'static [&'static str]>,
}

pub const OPERATOR: Employee = Employee {
    token: "demo-freight-token-operator",
    company: "SZ",
    tools: None,
};

/// Works for another company, and may only look orders up.
pub const SERVICE_AGENT: Employee = Employee {
    token: "demo-freight-token-service",
    company: "NB",
    tools: Some(&[
        "query_order",
        "query_order_exact",
        "query_track",
        "list_order_filter_options",
    ]),
};

pub struct DemoFreight {
    pub base_url: String,
}

/// A code, and the back end's own message.
type Rejection = (&'static str, &'static str);

impl DemoFreight {
    pub(super) async fn start() -> io::Result<Self> {
        let router = |base_url: &str| {
            let routes = Router::new()
                .route("/mcp/tools/{tool}", post(answer))
                .route("/files/{name}", get(files::download));
            routes.with_state(Arc::new(Files::new(base_url)))
        };
        Ok(Self {
            base_url: super::serve(router).await?,
        })
    }
}

async fn answer(
    State(files): State<Arc<Files>>,
    Path(tool): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Json<Value> {
    Json(
        run(&files, &tool, &headers, &body)
            .unwrap_or_else(|(code, msg)| json!({"code": code, "msg": msg, "data": [], "meta": []})),
    )
}

fn run(files: &Files, tool: &str, headers: &HeaderMap, body: &Value) -> Result<Value, Rejection> {
    let token = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let employee = [OPERATOR, SERVICE_AGENT]
        .into_iter()
        .find(|employee| Some(employee.token) == token)
        .ok_or(("MCP_1001", "设备会话已失效"))?;
    let mut enabled = TOOLS
        .iter()
        .filter(|(name, _)| employee.tools.is_none_or(|tools| tools.contains(name)));
    if tool == "enabled" {
        return Ok(success(
            json!({"tools": enabled.map(|(name, _)| name).collect::<Vec<_>>()}),
            json!([]),
        ));
    }
    let (_, run) = enabled
        .find(|(name, _)| *name == tool)
        .ok_or(("MCP_1002", "未开通此工具"))?;
    run(&Request {
        company: data::company(employee.company),
        body,
        files,
    })
}

fn success(data: Value, meta: Value) -> Value {
    json!({"code": "MCP_0000", "msg": "ok", "data": data, "meta": meta})
}
