use opsgate_domain::{
    freight::FreightQuery,
    text::trimmed,
    tool::{ToolText, View},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::FreightTool;

pub(super) fn list_outbound_filter_options() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct NoArguments {}

    let text = ToolText {
        name: "list_outbound_filter_options",
        title: "获取排舱筛选项",
        description: "恰好一个选项匹配时才使用它的 value，多个匹配由用户选择；向用户只说中文名称。\
            列出 query_outbound_list 可用的排舱阶段和筛选项。",
    };
    let groups = [
        ("stage", "排舱阶段"),
        ("transport_mode", "运输方式"),
        ("warehouse", "集货仓库"),
        ("direct_delivery", "是否直送柜"),
        ("trucking", "拖车"),
        ("declaration", "报关"),
        ("clearance", "清关"),
    ];
    FreightTool::options(text, View::options(&groups, true), |NoArguments {}| {
        Ok(FreightQuery::FilterOptions { keyword: None })
    })
}

pub(super) fn list_order_filter_options() -> FreightTool {
    let text = ToolText {
        name: "list_order_filter_options",
        title: "获取订单筛选项",
        description: "恰好一个选项匹配时才使用它的 value，多个匹配由用户选择；向用户只说中文名称。\
            列出 query_order_exact 可用的客户、渠道、集货仓库和订单状态。",
    };
    searchable(
        text,
        &[
            ("customer", "客户"),
            ("channel", "渠道"),
            ("warehouse", "集货仓库"),
            ("status", "订单状态"),
        ],
    )
}

pub(super) fn list_pending_outbound_export_filter_options() -> FreightTool {
    let text = ToolText {
        name: "list_pending_outbound_export_filter_options",
        title: "获取待排舱导出筛选项",
        description: "恰好一个选项匹配时才使用它的 value，多个匹配由用户选择；向用户只说中文名称。\
            列出 export_pending_outbound_orders 可用的客户、渠道、集货仓库和运输方式。",
    };
    searchable(
        text,
        &[
            ("customer", "客户"),
            ("channel", "渠道"),
            ("warehouse", "集货仓库"),
            ("transport_mode", "运输方式"),
        ],
    )
}

/// An options tool that takes a keyword, and may therefore get only some of its groups.
fn searchable(text: ToolText<'_>, groups: &[(&str, &str)]) -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 用来缩小选项范围的关键词，如客户名称的一部分。
        keyword: Option<String>,
    }

    FreightTool::options(text, View::options(groups, false), |Search { keyword }| {
        Ok(FreightQuery::FilterOptions {
            keyword: keyword.map(|keyword| trimmed(&keyword).to_owned()),
        })
    })
}
