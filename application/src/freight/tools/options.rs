use opsgate_domain::{freight::FreightQuery, text::trimmed};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    arguments::Arguments,
    freight::{FreightTool, View},
    tool::About,
};

pub(crate) fn list_outbound_filter_options() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct NoArguments {}

    let about = About {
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
    FreightTool::unpaged(
        about,
        View::options(&groups, true),
        Arguments::new(),
        |NoArguments {}| Ok(FreightQuery::FilterOptions { keyword: None }),
    )
}

pub(crate) fn list_order_filter_options() -> FreightTool {
    let about = About {
        name: "list_order_filter_options",
        title: "获取订单筛选项",
        description: "恰好一个选项匹配时才使用它的 value，多个匹配由用户选择；向用户只说中文名称。\
            列出 query_order_exact 可用的客户、渠道、集货仓库和订单状态。",
    };
    searchable(
        about,
        &[
            ("customer", "客户"),
            ("channel", "渠道"),
            ("warehouse", "集货仓库"),
            ("status", "订单状态"),
        ],
    )
}

pub(crate) fn list_pending_outbound_export_filter_options() -> FreightTool {
    let about = About {
        name: "list_pending_outbound_export_filter_options",
        title: "获取待排舱导出筛选项",
        description: "恰好一个选项匹配时才使用它的 value，多个匹配由用户选择；向用户只说中文名称。\
            列出 export_pending_outbound_orders 可用的客户、渠道、集货仓库和运输方式。",
    };
    searchable(
        about,
        &[
            ("customer", "客户"),
            ("channel", "渠道"),
            ("warehouse", "集货仓库"),
            ("transport_mode", "运输方式"),
        ],
    )
}

fn searchable(about: About, groups: &[(&str, &str)]) -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 用来缩小选项范围的关键词，如客户名称的一部分。
        keyword: Option<String>,
    }

    FreightTool::unpaged(
        about,
        View::options(groups, false),
        Arguments::new(),
        |Search { keyword }| {
            Ok(FreightQuery::FilterOptions {
                keyword: keyword.map(|keyword| trimmed(&keyword).to_owned()),
            })
        },
    )
}
