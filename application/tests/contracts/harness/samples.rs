//! Values that many tests use.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_domain::{
    access::Quota,
    login::IssuedToken,
    plant::{Page, PlantError, PlantErrorKind, Project, ProjectEntry, ProjectState},
    records::{DeclaredColumn, OptionGroup, Record, ReplyData, Scalar},
    secret::Token,
};
use serde_json::{Value, json};

/// The fake clock's first second.
pub(crate) const START: i64 = 1_800_000_000;

pub(crate) fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub(crate) fn quota(calls: u32) -> Quota {
    Quota {
        calls: calls.try_into().unwrap(),
        window: seconds(60),
    }
}

pub(crate) fn token(text: &str) -> Token {
    text.to_owned().try_into().unwrap()
}

pub(crate) fn issued(text: &str, seconds_left: i64) -> IssuedToken {
    IssuedToken {
        token: token(text),
        expire_at: Timestamp::from_second(START + seconds_left).unwrap(),
    }
}

pub(crate) fn project(key: &str) -> Project {
    let base_url = format!("http://{key}.test").parse().unwrap();
    Project {
        key: key.into(),
        name: format!("Plant {key}"),
        base_url,
        username: "agent".into(),
        password: "right".into(),
        time_zone: Default::default(),
    }
}

pub(crate) fn enabled(project: Project) -> ProjectEntry {
    ProjectEntry {
        key: Some(project.key.clone()),
        state: ProjectState::Enabled(Arc::new(project)),
    }
}

pub(crate) fn page<T>(records: Vec<T>) -> Page<T> {
    Page {
        record_count: records.len(),
        records,
        position: None,
    }
}

pub(crate) fn plant_error(kind: PlantErrorKind) -> PlantError {
    PlantError {
        kind,
        is_token_expired: false,
        summary: "/route said no".into(),
        quotation: "its own words".into(),
        raw_reply: None,
    }
}

pub(crate) fn platform_refusal() -> PlantError {
    let kind = PlantErrorKind::Refused {
        platform_code: "7".into(),
    };
    PlantError {
        raw_reply: Some("the raw reply".into()),
        ..plant_error(kind)
    }
}

pub(crate) fn expired_token() -> PlantError {
    PlantError {
        is_token_expired: true,
        ..plant_error(PlantErrorKind::Denied)
    }
}

/// Freight data from the JSON of the default contract's `data`, with the paging figures beside it.
pub(crate) fn data(json: Value) -> ReplyData {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let records = |value: &Value| list(value).iter().map(record).collect();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    ReplyData {
        json: String::new(),
        columns: list(&json["columns"])
            .iter()
            .map(|column| DeclaredColumn {
                key: text(&column["key"]).unwrap(),
                name: text(&column["name"]),
            })
            .collect(),
        records: records(&json["records"]),
        summary: record(&json["summary"]),
        groups: list(&json["groups"])
            .iter()
            .map(|group| OptionGroup {
                key: text(&group["key"]).unwrap(),
                options: records(&group["options"]),
            })
            .collect(),
        files: records(&json["files"]),
        page: json["page"].as_u64(),
        limit: json["limit"].as_u64(),
        total: json["total"].as_u64(),
        is_known_to_be_last: false,
    }
}

fn record(object: &Value) -> Record {
    let scalar = |value: &Value| match value.clone() {
        Value::Null => Some(Scalar::Null),
        Value::Bool(flag) => Some(Scalar::Bool(flag)),
        Value::Number(number) => Some(Scalar::Number(number)),
        Value::String(text) => Some(Scalar::Text(text.into())),
        _ => None,
    };
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.into(), scalar(value)))
        .collect()
}

/// Valid arguments for each tool.
pub(crate) fn example(tool: &str) -> Value {
    match tool {
        "search_ai_systems" | "get_write_history" => json!({"project_key": "a"}),
        "search_ai_rcmd_operations" => json!({"project_key": "a", "codes": ["C1"], "end": "2026-01-05 23:59:59"}),
        "get_ai_online_v2" => json!({"project_key": "a", "codes": ["C1"]}),
        "set_multi_values" => json!({"project_key": "a", "points": [{"point_id": "CH1.SP", "value": "7.50"}]}),
        "query_order" => json!({"keyword": "SZ"}),
        "query_order_exact" => json!({"numbers": ["N1"], "number_type": "order_no"}),
        "query_track" => json!({"number": "N1", "number_type": "order_no"}),
        "query_customs_declaration_files" => json!({"order_numbers": ["N1"]}),
        "query_outbound_list" => json!({"stage": "1"}),
        "query_outbound_detail" => json!({"outbound_number": "P1"}),
        "export_out_of_province_port_data" => json!({"file_type": "pdf", "so_numbers": ["S1"]}),
        _ => json!({}),
    }
}
