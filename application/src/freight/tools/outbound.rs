use opsgate_domain::{
    freight::{FreightQuery, NumberType, OutboundPlanNumber, OutboundSearch},
    tool::{AllowList, ToolText, View},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FreightTool, filters::OUTBOUND_FILTERS, numbers::read_one_number};

const OUTBOUND_PLAN: &[(&str, &str)] = &[
    ("outbound_no", "排舱单号"),
    ("stage_name", "排舱阶段"),
    ("transport_mode", "运输方式"),
    ("warehouse_name", "集货仓库"),
    ("direct_delivery", "是否直送柜"),
    ("so_no", "SO号"),
    ("container_no", "柜号"),
    ("container_type", "柜型"),
    ("bl_no", "提单号"),
    ("vessel_voyage", "船名航次"),
    ("pol", "起运港"),
    ("pod", "目的港"),
    ("etd", "预计开航"),
    ("eta", "预计到港"),
    ("order_count", "票数"),
    ("total_pieces", "总件数"),
    ("total_weight_kg", "总重量(kg)"),
    ("total_volume_cbm", "总体积(m³)"),
];

pub(super) fn query_outbound_list() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct List {
        /// 排舱阶段：完整的名称，或选项的 value。
        #[schemars(extend("users_choice" = true))]
        stage: String,
        /// 运输方式：完整的名称，或选项的 value；不填表示全部。
        transport_mode: Option<String>,
        /// 集货仓库：完整的名称，或选项的 value。
        warehouse: Option<String>,
        /// 是否直送柜：完整的名称，或选项的 value。
        direct_delivery: Option<String>,
        /// 拖车：完整的名称，或选项的 value。
        trucking: Option<String>,
        /// 报关：完整的名称，或选项的 value。
        declaration: Option<String>,
        /// 清关：完整的名称，或选项的 value。
        clearance: Option<String>,
    }

    let text = ToolText {
        name: "query_outbound_list",
        title: "查询排舱列表",
        description: "排舱阶段必须由用户确定，不得默认或逐个阶段尝试；筛选条件传完整的名称，不确定时先用 list_outbound_filter_options 查看。\
            按阶段和筛选条件列出排舱单。",
    };
    FreightTool::paged(text, View::Table(AllowList::of(OUTBOUND_PLAN)), |list: List| {
        Ok(FreightQuery::OutboundPlans(OutboundSearch {
            stage: list.stage,
            transport_mode: list.transport_mode,
            warehouse: list.warehouse,
            direct_delivery: list.direct_delivery,
            trucking: list.trucking,
            declaration: list.declaration,
            clearance: list.clearance,
        }))
    })
    .filtered_by(&OUTBOUND_FILTERS)
}

pub(super) fn query_outbound_detail() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Detail {
        /// 一个排舱单号（业务单号，不是内部编号）。
        outbound_number: String,
    }

    let text = ToolText {
        name: "query_outbound_detail",
        title: "查询排舱明细",
        description: "只接受排舱单号；不得拿 SO号、提单号、柜号或订单号来试，号码类型不明确就先问用户。\
            查询一张排舱单的概要和订单明细。",
    };
    let lines = AllowList::of(&[
        ("order_no", "订单号"),
        ("customer_name", "客户"),
        ("fba_no", "FBA号"),
        ("destination_warehouse", "目的仓"),
        ("goods_name", "品名"),
        ("pieces", "件数"),
        ("weight_kg", "重量(kg)"),
        ("volume_cbm", "体积(m³)"),
    ]);
    let view = View::Detail {
        summary: AllowList::of(OUTBOUND_PLAN),
        lines,
    };
    FreightTool::paged(text, view, |detail: Detail| {
        let outbound_number = read_one_number("outbound_number", detail.outbound_number, NumberType::OutboundNo)?;
        Ok(FreightQuery::OutboundPlan(OutboundPlanNumber { outbound_number }))
    })
}
