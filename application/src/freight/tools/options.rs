use opsgate_domain::{
    freight::FreightQuery,
    text::trimmed,
    tool::{Effect, ToolDefinition, ToolText, View},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    FilterSet, FreightTool,
    filters::{EXPORT_FILTERS, ORDER_FILTERS, OUTBOUND_FILTERS},
};
use crate::arguments::declared_by;

pub(super) fn list_outbound_filter_options() -> FreightTool {
    let text = ToolText {
        name: OUTBOUND_FILTERS.option_tool,
        title: "获取排舱筛选项",
        description: "恰好一个选项匹配时才使用它，多个匹配由用户选择；向用户只说中文名称。\
            列出 query_outbound_list 可用的排舱阶段和筛选项。",
    };
    let definition = ToolDefinition::new(text, Effect::Read, Vec::new());
    FreightTool::new(
        definition,
        View::options(OUTBOUND_FILTERS.groups, true),
        |_: IgnoredAny| Ok(FreightQuery::FilterOptions { keyword: None }),
    )
}

pub(super) fn list_order_filter_options() -> FreightTool {
    let description = "恰好一个选项匹配时才使用它，多个匹配由用户选择；向用户只说中文名称。\
        列出 query_order_exact 可用的客户、渠道、集货仓库和订单状态。";
    searchable(&ORDER_FILTERS, "获取订单筛选项", description)
}

pub(super) fn list_pending_outbound_export_filter_options() -> FreightTool {
    let description = "恰好一个选项匹配时才使用它，多个匹配由用户选择；向用户只说中文名称。\
        列出 export_pending_outbound_orders 可用的客户、渠道、集货仓库和运输方式。";
    searchable(&EXPORT_FILTERS, "获取待排舱导出筛选项", description)
}

/// An options tool that takes a keyword, and may therefore get only some of its groups.
fn searchable(filters: &FilterSet, title: &str, description: &str) -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 用来缩小选项范围的关键词，如客户名称的一部分。
        keyword: Option<String>,
    }

    let text = ToolText {
        name: filters.option_tool,
        title,
        description,
    };
    let definition = ToolDefinition::new(text, Effect::Read, declared_by::<Search>());
    FreightTool::new(
        definition,
        View::options(filters.groups, false),
        |Search { keyword }| {
            Ok(FreightQuery::FilterOptions {
                keyword: keyword.map(|keyword| trimmed(&keyword).to_owned()),
            })
        },
    )
}
