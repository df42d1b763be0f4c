//! The platform's three reads.

use std::cmp::Ordering;

use jiff::civil::DateTime;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::Site;
use crate::demo::page_of;

#[derive(Deserialize)]
struct Page {
    page_size: usize,
    page_num: usize,
}

pub(super) fn request<T: DeserializeOwned>(body: Value) -> Result<T, String> {
    serde_json::from_value(body).map_err(|error| error.to_string())
}

pub(super) fn systems(site: &Site, body: Value) -> Result<Value, String> {
    #[derive(Deserialize)]
    struct Request {
        keyword: String,
        #[serde(default)]
        order_by: Vec<String>,
        #[serde(flatten)]
        page: Page,
    }

    let Request {
        keyword,
        order_by,
        page,
    } = request(body)?;
    let keyword = keyword.to_lowercase();
    let has_keyword = |record: &Value, field| {
        record
            .get(field)
            .and_then(Value::as_str)
            .is_some_and(|text| text.to_lowercase().contains(&keyword))
    };
    let found = site.systems().map(|system| system.record()).filter(|record| {
        ["name", "code", "remark"]
            .iter()
            .any(|field| has_keyword(record, *field))
    });
    sorted_page(found.collect(), &order_by, &page)
}

pub(super) fn strategies(site: &Site, body: Value) -> Result<Value, String> {
    #[derive(Deserialize)]
    struct Request {
        codes: Vec<String>,
        end: String,
        order: String,
        #[serde(flatten)]
        page: Page,
    }

    let Request {
        codes,
        end,
        order,
        page,
    } = request(body)?;
    let end = DateTime::strptime("%F %T", end)
        .map_err(|_| "end must be like 2026-01-05 23:59:59")?
        .strftime("%F %T")
        .to_string();
    let systems: Vec<_> = site.systems().filter(|system| codes.contains(&system.code())).collect();
    let is_in_time = |record: &Value| {
        record
            .get("create_time")
            .and_then(Value::as_str)
            .is_some_and(|time| *time <= *end)
    };
    sorted_page(
        systems
            .iter()
            .flat_map(|system| system.strategies())
            .filter(is_in_time)
            .collect(),
        &[order],
        &page,
    )
}

pub(super) fn online(site: &Site, body: Value, point: impl Fn(&str) -> Option<String>) -> Result<Value, String> {
    #[derive(Deserialize)]
    struct Request {
        codes: Vec<String>,
    }

    let Request { codes } = request(body)?;
    let systems = site.systems().filter(|system| codes.contains(&system.code()));
    let details: Map<_, _> = systems
        .map(|system| (system.code(), system.online(point(&system.mode_point()))))
        .collect();
    Ok(json!({"errcode": 0.0, "msg": "ok", "details": details}))
}

fn sorted_page(
    mut records: Vec<Value>,
    order: &[String],
    &Page { page_size, page_num }: &Page,
) -> Result<Value, String> {
    for key in order.iter().rev() {
        let field = key.trim_start_matches('-');
        if records.iter().any(|record| record.get(field).is_none()) {
            return Err(format!("cannot sort by {field}"));
        }
        records.sort_by(|a, b| {
            let ascending = compare(a.get(field), b.get(field));
            if key.starts_with('-') {
                ascending.reverse()
            } else {
                ascending
            }
        });
    }
    let total = records.len();
    Ok(json!({
        "errcode": 0.0,
        "msg": "ok",
        "page": page_num,
        "page_size": page_size,
        "total_pages": total.div_ceil(page_size.max(1)),
        "total": total,
        "results": page_of(records, page_num, page_size),
    }))
}

fn compare(a: Option<&Value>, b: Option<&Value>) -> Ordering {
    let key = |value: Option<&Value>| (value.and_then(Value::as_u64), value.map(Value::to_string));
    key(a).cmp(&key(b))
}
