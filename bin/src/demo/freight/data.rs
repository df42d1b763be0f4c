//! The made-up orders and outbound plans of two companies. A row holds what the tools show, and
//! under each filter's name the value that selects it.

use std::sync::LazyLock;

use jiff::{ToSpan, civil::date};
use serde_json::{Map, Value, json};

use super::{OPERATOR, SERVICE_AGENT};
use crate::demo::cycle;

const ORDERS: usize = 240;
const PLANS: usize = 18;
const ORDERS_PER_PLAN: usize = 10;

/// Each filter's labels. An option's value is its position here.
const OPTIONS: [(&str, &[&str]); 10] = [
    (
        "customer",
        &[
            "示例电子",
            "示例家居",
            "示例家居（华东）",
            "示例户外",
            "示例玩具",
            "示例灯饰",
            "示例服装",
        ],
    ),
    ("channel", &["美森快船", "以星快船", "普船卡派", "空运专线"]),
    ("warehouse", &["深圳仓", "义乌仓", "宁波仓"]),
    ("status", &["待排舱", "已排舱", "运输中", "已签收"]),
    ("stage", &["待订舱", "已订舱", "已装柜", "已开船", "已到港"]),
    ("transport_mode", &["海运", "空运"]),
    ("direct_delivery", &["否", "是"]),
    ("trucking", &["未安排", "已安排"]),
    ("declaration", &["未报关", "已报关"]),
    ("clearance", &["未清关", "已清关"]),
];

pub(super) type Row = Map<String, Value>;

pub(super) struct Company {
    pub orders: Vec<Row>,
    pub plans: Vec<Row>,
}

pub(super) fn company(prefix: &str) -> &'static Company {
    static OPERATORS: LazyLock<Company> = LazyLock::new(|| Company::new(OPERATOR.company, 1));
    static AGENTS: LazyLock<Company> = LazyLock::new(|| Company::new(SERVICE_AGENT.company, 2));
    if prefix == OPERATOR.company {
        &OPERATORS
    } else {
        &AGENTS
    }
}

pub(super) fn labels(filter: &str) -> &'static [&'static str] {
    OPTIONS
        .iter()
        .find(|(name, _)| *name == filter)
        .map_or(&[], |(_, labels)| labels)
}

pub(super) fn text<'a>(row: &'a Row, key: &str) -> &'a str {
    row.get(key).and_then(Value::as_str).unwrap_or_default()
}

impl Company {
    fn new(prefix: &str, seed: usize) -> Self {
        let plans: Vec<_> = (0..PLANS).map(|index| plan(prefix, seed, index)).collect();
        let orders = (0..ORDERS)
            .map(|index| order(prefix, seed, index, plans.get(index / ORDERS_PER_PLAN)))
            .collect();
        Self { orders, plans }
    }
}

/// Pieces, weight and volume.
fn cargo(order: usize) -> (usize, f64, f64) {
    let pieces = 8 + order * 7 % 60;
    (pieces, pieces as f64 * 12.5, pieces as f64 * 0.085)
}

fn plan(prefix: &str, seed: usize, index: usize) -> Row {
    let loads = (index * ORDERS_PER_PLAN..).take(ORDERS_PER_PLAN).map(cargo);
    let (pieces, weight, volume) = loads.fold((0, 0.0, 0.0), |sum, load| {
        (sum.0 + load.0, sum.1 + load.1, sum.2 + load.2)
    });
    let (stage, departure) = (
        4 - index * 5 / PLANS,
        date(2025, 12, 8).saturating_add((index as i64 * 2).days()),
    );
    let shipping_order = format!("{prefix}SO{}", 880_100 + index);
    let shown = json!({
        "outbound_no": format!("{prefix}PC2601{:03}", index + 1),
        "so_no": shipping_order,
        "container_no": format!("DEMU{seed}{:06}", 204_000 + index * 37),
        "container_type": cycle(&["40HQ", "45HQ", "20GP"], index),
        // Often the same as the SO number, which is why nothing may guess a number's type.
        "bl_no": if index.is_multiple_of(2) { shipping_order.clone() } else { format!("{prefix}BL{}", 550_100 + index) },
        "vessel_voyage": format!("DEMO EXPRESS / {:03}E", 40 + index),
        "pol": cycle(&["盐田", "宁波"], index),
        "pod": cycle(&["洛杉矶", "长滩", "奥克兰"], index),
        "etd": departure,
        "eta": departure.saturating_add(16.days()),
        "order_count": ORDERS_PER_PLAN,
        "total_pieces": pieces,
        "total_weight_kg": format!("{weight:.2}"),
        "total_volume_cbm": format!("{volume:.3}"),
    });
    let filters = [
        ("stage", stage),
        ("transport_mode", usize::from(index % 6 == 5)),
        ("warehouse", index),
        ("direct_delivery", usize::from(index.is_multiple_of(4))),
        ("trucking", usize::from(stage >= 2)),
        ("declaration", usize::from(stage >= 3)),
        ("clearance", usize::from(stage >= 4)),
    ];
    row(shown, &filters)
}

fn order(prefix: &str, seed: usize, index: usize, plan: Option<&Row>) -> Row {
    let (pieces, weight, volume) = cargo(index);
    let of_plan = |key| plan.and_then(|plan| plan.get(key));
    let chosen_by_plan = |filter| plan.and_then(|plan| text(plan, &value_key(filter)).parse::<usize>().ok());
    let shown = json!({
        "order_no": format!("{prefix}2601{:04}", index + 1),
        "customer_order_no": format!("PO {}", seed * 10_000 + index * 3),
        "fba_no": format!("FBA{prefix}{:07}", 1_700_000 + index * 13),
        "tracking_no": format!("1Z{prefix}{:012}", 420_000_000 + index * 101),
        "destination_warehouse": cycle(&["ONT8", "LGB8", "LAX9", "SBD1"], index),
        "goods_name": cycle(&["蓝牙音箱", "收纳架", "折叠椅", "积木", "LED 灯带"], index),
        "pieces": pieces,
        "weight_kg": format!("{weight:.2}"),
        "volume_cbm": format!("{volume:.3}"),
        "outbound_no": of_plan("outbound_no"),
        "container_no": of_plan("container_no"),
        "bl_no": of_plan("bl_no"),
        "so_no": of_plan("so_no"),
        "created_at": date(2025, 12, 1).at(9, 0, 0, 0).saturating_add((index as i64 * 211).minutes()).strftime("%F %T").to_string(),
    });
    let transport_mode = chosen_by_plan("transport_mode").unwrap_or(usize::from(index % 4 == 3));
    let filters = [
        ("customer", index),
        ("channel", if transport_mode == 1 { 3 } else { index % 3 }),
        ("warehouse", chosen_by_plan("warehouse").unwrap_or(index)),
        ("transport_mode", transport_mode),
        (
            "status",
            chosen_by_plan("stage").map_or(0, |stage| cycle(&[1, 1, 1, 2, 3], stage)),
        ),
    ];
    row(shown, &filters)
}

/// Adds each filter's value, and its label under both names by which the tools show labels.
fn row(shown: Value, filters: &[(&str, usize)]) -> Row {
    let mut row = shown.as_object().cloned().unwrap_or_default();
    for &(filter, index) in filters {
        let (labels, label_key) = (labels(filter), format!("{filter}_name"));
        row.insert(value_key(filter), (index % labels.len().max(1)).to_string().into());
        row.extend([filter.to_owned(), label_key].map(|key| (key, cycle(labels, index).into())));
    }
    row
}

pub(super) fn value_key(filter: &str) -> String {
    format!("{filter}_id")
}
