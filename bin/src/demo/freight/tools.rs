//! One route per tool.

use serde_json::{Value, json};

use super::{
    Files, Rejection,
    data::{Company, Row, labels, text, value_key},
    success,
};
use crate::demo::page_of;

type Reply = Result<Value, Rejection>;
type Route = fn(&Request<'_>) -> Reply;

pub(super) const TOOLS: &[(&str, Route)] = &[
    ("query_order", query_order),
    ("query_order_exact", |request| request.table(request.orders(), ORDER)),
    ("query_track", query_track),
    ("query_customs_declaration_files", customs_files),
    ("query_outbound_list", |request| {
        request.table(request.filtered(&request.company.plans), PLAN)
    }),
    ("query_outbound_detail", outbound_detail),
    ("list_outbound_filter_options", |request| {
        request.options("stage transport_mode warehouse direct_delivery trucking declaration clearance")
    }),
    ("list_order_filter_options", |request| {
        request.options("customer channel warehouse status")
    }),
    ("list_pending_outbound_export_filter_options", |request| {
        request.options("customer channel warehouse transport_mode")
    }),
    ("export_pending_outbound_orders", |request| {
        request.export(
            "待排舱订单",
            request
                .orders()
                .into_iter()
                .filter(|order| text(order, "outbound_no").is_empty())
                .collect(),
        )
    }),
    ("export_out_of_province_port_data", |request| {
        request.export("省外口岸资料", request.orders())
    }),
];

const ORDER: &str = "order_no customer_order_no fba_no tracking_no customer_name channel_name transport_mode warehouse_name \
    destination_warehouse pieces weight_kg volume_cbm status_name outbound_no container_no created_at";
const PLAN: &str = "outbound_no stage_name transport_mode warehouse_name direct_delivery so_no container_no container_type \
    bl_no vessel_voyage pol pod etd eta order_count total_pieces total_weight_kg total_volume_cbm";
const LINE: &str = "order_no customer_name fba_no destination_warehouse goods_name pieces weight_kg volume_cbm";

const NOT_FOUND: Rejection = ("MCP_2002", "记录不存在");

pub(super) struct Request<'a> {
    pub company: &'static Company,
    pub body: &'a Value,
    pub files: &'a Files,
}

fn query_order(request: &Request<'_>) -> Reply {
    let keyword = request.text("keyword");
    if keyword.chars().count() < 2 {
        return Err(("MCP_2001", "关键词至少需要两个字符"));
    }
    let has_keyword = |order: &&Row| {
        ["order_no", "customer_order_no", "fba_no", "customer_name"]
            .iter()
            .any(|key| text(order, key).contains(keyword))
    };
    let columns = [
        ("order_no", "订单号"),
        ("customer_name", "客户"),
        ("status_name", "状态"),
        ("pieces", "件数"),
    ];
    // Like many old endpoints, it sends more than its columns.
    let (records, meta) = request.page(request.company.orders.iter().filter(has_keyword).collect(), ORDER);
    Ok(success(
        json!({"columns": columns.map(|(key, name)| json!({"key": key, "name": name})), "records": records}),
        meta,
    ))
}

fn query_track(request: &Request<'_>) -> Reply {
    const STEPS: [(&str, &str); 4] = [
        ("已入仓", "货物已入集货仓库"),
        ("已排舱", "已安排舱位"),
        ("运输中", "已离开起运港"),
        ("已签收", "目的仓已签收"),
    ];
    let order = request
        .company
        .orders
        .iter()
        .find(|order| text(order, request.text("number_type")) == request.text("number"))
        .ok_or(NOT_FOUND)?;
    let created: jiff::civil::DateTime = text(order, "created_at").parse().or(Err(NOT_FOUND))?;
    let steps_taken = text(order, &value_key("status")).parse().unwrap_or(0) + 1;
    let event = |(step, (status, description)): (i64, (&str, &str))| {
        let time = created
            .saturating_add(jiff::Span::new().days(step * step * 2))
            .strftime("%F %T")
            .to_string();
        let location = text(
            order,
            if step == 3 {
                "destination_warehouse"
            } else {
                "warehouse_name"
            },
        );
        json!({"order_no": order.get("order_no"), "event_time": time, "status_name": status, "location": location, "description": description})
    };
    request.paged((0..).zip(STEPS).take(steps_taken).map(event).collect())
}

fn customs_files(request: &Request<'_>) -> Reply {
    let file = |order: &Row| {
        let number = text(order, "order_no");
        json!({
            "order_no": number,
            "outbound_no": order.get("outbound_no"),
            "file_type": "报关单",
            "file_name": format!("{number}.pdf"),
            "file_url": request.files.customs_url(number),
            "uploaded_at": order.get("created_at"),
        })
    };
    request.paged(
        request
            .orders()
            .into_iter()
            .filter(|order| !text(order, "outbound_no").is_empty())
            .map(file)
            .collect(),
    )
}

fn outbound_detail(request: &Request<'_>) -> Reply {
    let is_asked = |row: &&Row| text(row, "outbound_no") == request.text("outbound_number");
    let plan = request.company.plans.iter().find(is_asked).ok_or(NOT_FOUND)?;
    let (records, meta) = request.page(request.company.orders.iter().filter(is_asked).collect(), LINE);
    Ok(success(json!({"summary": shown(plan, PLAN), "records": records}), meta))
}

impl Request<'_> {
    fn text(&self, argument: &str) -> &str {
        self.body.get(argument).and_then(Value::as_str).unwrap_or_default()
    }

    fn orders(&self) -> Vec<&Row> {
        self.filtered(&self.company.orders)
    }

    /// The rows that meet every filter, date and number list of the request.
    fn filtered<'r>(&self, rows: &'r [Row]) -> Vec<&'r Row> {
        let meets = |row: &Row, name: &str, wanted: &Value| match (name, wanted) {
            ("created_from", Value::String(day)) => text(row, "created_at") >= day.as_str(),
            ("created_to", Value::String(day)) => text(row, "created_at").get(..day.len()) <= Some(day),
            (_, Value::Array(numbers)) => {
                let key = name
                    .strip_suffix("_numbers")
                    .map_or(self.text("number_type").to_owned(), |kind| format!("{kind}_no"));
                row.get(&key).is_some_and(|number| numbers.contains(number))
            }
            _ => row.get(&value_key(name)).is_none_or(|value| value == wanted),
        };
        rows.iter()
            .filter(|row| {
                self.body
                    .as_object()
                    .into_iter()
                    .flatten()
                    .all(|(name, wanted)| meets(row, name, wanted))
            })
            .collect()
    }

    fn table(&self, rows: Vec<&Row>, keys: &str) -> Reply {
        let (records, meta) = self.page(rows, keys);
        Ok(success(json!({"records": records}), meta))
    }

    fn paged(&self, records: Vec<Value>) -> Reply {
        let (records, meta) = self.cut(records);
        Ok(success(json!({"records": records}), meta))
    }

    fn page(&self, rows: Vec<&Row>, keys: &str) -> (Vec<Row>, Value) {
        let (rows, meta) = self.cut(rows);
        (rows.into_iter().map(|row| shown(row, keys)).collect(), meta)
    }

    fn cut<T>(&self, items: Vec<T>) -> (Vec<T>, Value) {
        let number = |name, default| {
            self.body
                .get(name)
                .and_then(Value::as_u64)
                .map_or(default, |number| number as usize)
        };
        let (page, limit, total) = (number("page", 1), number("limit", 20), items.len());
        (
            page_of(items, page, limit),
            json!({"page": page, "limit": limit, "total": total}),
        )
    }

    fn options(&self, filters: &str) -> Reply {
        let group = |filter| {
            let options = labels(filter)
                .iter()
                .enumerate()
                .filter(|(_, label)| label.contains(self.text("keyword")));
            let option = |(value, label): (usize, &&str)| match filter {
                "customer" => json!({"value": value.to_string(), "label": label, "code": format!("C{:03}", value + 1)}),
                _ => json!({"value": value.to_string(), "label": label}),
            };
            json!({"key": filter, "options": options.map(option).collect::<Vec<_>>()})
        };
        Ok(success(
            json!({"groups": filters.split(' ').map(group).collect::<Vec<_>>()}),
            json!([]),
        ))
    }

    fn export(&self, title: &str, orders: Vec<&Row>) -> Reply {
        if orders.is_empty() {
            return Err(NOT_FOUND);
        }
        let (extension, url) = self.files.export(&orders, self.text("file_type") == "pdf");
        Ok(success(
            json!({"files": [{"label": format!("{title}（{} 票）.{extension}", orders.len()), "url": url}]}),
            json!([]),
        ))
    }
}

fn shown(row: &Row, keys: &str) -> Row {
    keys.split_whitespace()
        .map(|key| (key.to_owned(), row.get(key).cloned().unwrap_or_default()))
        .collect()
}
