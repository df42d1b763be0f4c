//! Settings and calls that many tests use.

use opsgate::demo::freight::OPERATOR;
use serde_json::{Value, json};

pub(crate) fn freight_at(base_url: &str) -> String {
    format!("[freight]\nbase_url = '{base_url}'\ntoken = '{}'", OPERATOR.token)
}

pub(crate) fn policy_for(base_url: &str, confirm: &str) -> String {
    let points = "[{ id = 'CH*.CHWS.SP', min = 5, max = 12 }, { id = 'AHU1.MODE', values = ['0', '1'] }, { id = 'LAB.*', any_value = true }]";
    format!(
        "[plant.writes.demo]\nbase_url = '{base_url}'\nreview = 'SEC-1'\nconfirm = '{confirm}'\npoints = {points}\n"
    )
}

pub(crate) fn write_of(point_id: &str, value: impl ToString) -> Value {
    json!({"project_key": "demo", "points": [{"point_id": point_id, "value": value.to_string()}]})
}

/// A call of every tool that the demo back ends answer with data.
pub(crate) fn examples() -> Vec<(&'static str, Value)> {
    let mut dry_run = write_of("CH1.CHWS.SP", 7.5);
    dry_run["dry_run"] = json!(true);
    vec![
        ("project_list", json!({})),
        (
            "search_ai_systems",
            json!({"project_key": "demo", "keyword": "PUMP", "order_by": ["remark", "-id"], "page_size": 2}),
        ),
        (
            "search_ai_rcmd_operations",
            json!({"project_key": "demo", "codes": ["CH1_OPT", "P1_OPT"], "end": "2026-01-04 12:00:00", "page_size": 2, "page_num": 2}),
        ),
        (
            "get_ai_online_v2",
            json!({"project_key": "demo", "codes": ["CH2_OPT", "NONE"]}),
        ),
        ("set_multi_values", dry_run),
        ("get_write_history", json!({"project_key": "demo", "point": "CH1.*"})),
        ("query_order", json!({"keyword": "示例家居", "limit": 2})),
        (
            "query_order_exact",
            json!({"numbers": "SZ26010003\nSZ26010240", "number_type": "order_no", "created_from": "2025/12/1", "created_to": "2026.1.5"}),
        ),
        (
            "query_track",
            json!({"number": "SZ26010001", "number_type": "order_no"}),
        ),
        (
            "query_customs_declaration_files",
            json!({"outbound_numbers": ["SZPC2601002"], "limit": 2}),
        ),
        (
            "query_outbound_list",
            json!({"stage": "2", "transport_mode": "0", "limit": 2}),
        ),
        (
            "query_outbound_detail",
            json!({"outbound_number": "SZPC2601009", "limit": 2}),
        ),
        ("list_outbound_filter_options", json!({})),
        ("list_order_filter_options", json!({"keyword": "家居"})),
        ("list_pending_outbound_export_filter_options", json!({"keyword": "运"})),
        (
            "export_pending_outbound_orders",
            json!({"customer": "1", "transport_mode": "0"}),
        ),
        (
            "export_out_of_province_port_data",
            json!({"file_type": "pdf", "so_numbers": ["SZSO880100"]}),
        ),
    ]
}

/// `--demo` has a declared tool besides the built-in ones.
pub(crate) fn demo_examples() -> Vec<(&'static str, Value)> {
    [examples(), vec![("wms_stock", json!({"sku": "LAMP-08"}))]].concat()
}

pub(crate) fn freight_examples() -> impl Iterator<Item = (&'static str, Value)> {
    examples().into_iter().skip_while(|(tool, _)| *tool != "query_order")
}

/// The text without what differs from run to run: the plant's time, and the ports and names in links.
pub(crate) fn comparable(text: &str) -> String {
    let mut pieces = text.split("now");
    let mut kept = pieces.next().unwrap().to_owned();
    for rest in pieces {
        let is_time = rest.trim_start_matches(['\\', '"', ':']).starts_with("20");
        let end_of_time = if is_time {
            rest.find("20").unwrap() + "2026-01-05 23:59:59".len()
        } else {
            0
        };
        kept += &[
            "now",
            if is_time { "\":\"TIME" } else { "" },
            rest.split_at(end_of_time).1,
        ]
        .concat();
    }
    without_links(&kept)
}

fn without_links(text: &str) -> String {
    let cut = |rest: &str| {
        rest.find(".pdf")
            .into_iter()
            .chain(rest.find(".csv"))
            .min()
            .map_or(rest, |end| rest.split_at(end).1)
            .to_owned()
    };
    let mut pieces = text.split("http://127.0.0.1:");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |kept, rest| kept + "LINK" + &cut(rest))
}
