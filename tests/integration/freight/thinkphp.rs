//! A simulation of the walk-through's back end, with the habits of ThinkPHP and of an API that was not written for us.

use serde_json::{Value, json};

use crate::harness::*;

const TOKEN: &str = "an-employees-token";
/// 2026-01-05 00:00 in Shanghai.
const MIDNIGHT: u64 = 1_767_542_400;

/// With the manual's own settings, as `edit` changes them.
pub(super) async fn walk_through(edit: impl Fn(String) -> String) -> (Home, Stub) {
    let back_end = Stub::start(answer).await;
    let page = std::fs::read_to_string(repository_file("docs/freight-walk-through.md")).unwrap();
    let blocks = page
        .split("```toml\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let settings = blocks
        .collect::<String>()
        .replace("https://fms.example.com", &back_end.url);
    (Home::new(&edit(settings)), back_end)
}

fn answer(asked: &Asked) -> Say {
    if asked.header("token") != TOKEN {
        return Say::json(json!({"code": -1, "msg": "请先登录", "data": null}));
    }
    let data = match (asked.method.as_str(), asked.path()) {
        ("GET", "/api/menu") => {
            json!([{"name": "order/index", "status": 1}, {"name": "track/index", "status": "1"}, {"name": "fee/index", "status": 1}])
        }
        ("GET", "/api/v1/orders") | (_, "/api/order") => match input(asked, "kw") {
            keyword if keyword.chars().count() == 1 => return refusal("关键词至少 2 个字"),
            _ => paginate(asked, orders().filter(|order| is_wanted(asked, order)).collect()),
        },
        (_, "/api/track") if input(asked, "no") != "SZ1" => return refusal("订单不存在"),
        (_, "/api/track") => {
            let event = |hour: u64| json!({"id": hour, "location": "深圳", "content": format!("节点 {hour}"), "track_time": MIDNIGHT + hour * 3600});
            json!({"count": 3, "list": paginate(asked, (1..=3).map(event).collect())["data"]})
        }
        (_, "/api/options") => {
            json!({"stage": [{"id": 0, "name": "待订舱"}, {"id": 2, "name": "已装柜"}], "version": 3})
        }
        (_, "/api/outbound") => paginate(
            asked,
            plans()
                .filter(|plan| plan["stage"] == integer(asked, "stage"))
                .collect(),
        ),
        (_, "/api/export") => json!({"url": "/storage/export/一月.xlsx"}),
        (_, "/api/outboundRead") => plan_with_orders(&input(asked, "no")),
        // The stock pattern for a route's variable ends at a `-`.
        ("GET", path) if path.starts_with("/api/v1/outbound/") => {
            plan_with_orders(path.split(['/', '-']).nth(4).unwrap())
        }
        _ => return Say::text(404, r#"{"code":0,"message":"页面错误！请稍后再试～"}"#),
    };
    Say::json(json!({"code": 1, "msg": "success", "data": data}))
}

fn refusal(message: &str) -> Say {
    Say::json(json!({"code": 0, "msg": message, "data": null}))
}

/// From the query, the form or the JSON body.
fn input(asked: &Asked, name: &str) -> String {
    let from_pairs = [asked.query(), asked.form()]
        .concat()
        .into_iter()
        .rfind(|(own, _)| own == name);
    match (from_pairs, &asked.body[name]) {
        (Some((_, value)), _) => value,
        (None, Value::Null) => String::new(),
        (None, Value::String(text)) => text.clone(),
        (None, other) => other.to_string(),
    }
}

/// PHP casts any other text to 0.
fn integer(asked: &Asked, name: &str) -> u64 {
    input(asked, name).parse().unwrap_or(0)
}

fn orders() -> impl Iterator<Item = Value> {
    (1..=48_u64).map(|id| {
        json!({
            "id": id, "order_no": format!("SZ{id}"), "fba_no": format!("FBA{id}"), "customer_id": id % 2 + 1,
            "customer": if id == 2 { json!(null) } else { json!({"name": format!("客户{}", id % 2 + 1), "phone": "planted"}) },
            "status": id % 5, "goods_name": "收纳盒", "pieces": id, "volume_cbm": 0.1 * 3.0, "cost_price": "planted",
            "sign_time": 0, "create_time": format!("2026-01-{:02} 00:00:00", 5 + id / 24), "created": MIDNIGHT + id * 3600,
        })
    })
}

fn is_wanted(asked: &Asked, order: &Value) -> bool {
    let number = order[if integer(asked, "no_type") == 2 {
        "fba_no"
    } else {
        "order_no"
    }]
    .as_str()
    .unwrap();
    (input(asked, "nos").is_empty() || input(asked, "nos").split(',').any(|wanted| wanted == number))
        && number.contains(&input(asked, "kw"))
        && [0, order["customer_id"].as_u64().unwrap()].contains(&integer(asked, "customer_id"))
        && order["created"].as_u64().unwrap() >= integer(asked, "start_time")
}

fn plans() -> impl Iterator<Item = Value> {
    (1..=4_u64)
        .map(|id| json!({"outbound_no": format!("PC{id}"), "stage": id % 2 * 2, "container_no": "C", "etd": MIDNIGHT}))
}

/// Its `total` is a sum of money.
fn plan_with_orders(number: &str) -> Value {
    let Some(mut plan) = plans().find(|plan| plan["outbound_no"] == number) else {
        return Value::Null;
    };
    (plan["orders"], plan["total"]) = (orders().take(2).collect(), json!("580.50"));
    plan
}

/// Past the last page, it states the last page's number.
fn paginate(asked: &Asked, rows: Vec<Value>) -> Value {
    let (page, size) = (
        integer(asked, "page").max(1) as usize,
        integer(asked, "limit").max(1) as usize,
    );
    let shown: Vec<_> = rows.iter().skip((page - 1) * size).take(size).collect();
    json!({"total": rows.len(), "per_page": size, "current_page": page.min(rows.len().div_ceil(size)).max(1), "data": shown})
}
