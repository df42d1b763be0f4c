//! The filters, and the arguments that order searches and order exports share.

use jiff::civil::Date;
use opsgate_domain::freight::{CreatedRange, OrderFilters};
use schemars::JsonSchema;
use serde::Deserialize;

use super::FilterSet;
use crate::arguments::ArgumentError;

const CUSTOMER: (&str, &str) = ("customer", "客户");
const CHANNEL: (&str, &str) = ("channel", "渠道");
const WAREHOUSE: (&str, &str) = ("warehouse", "集货仓库");
const TRANSPORT_MODE: (&str, &str) = ("transport_mode", "运输方式");

pub(super) const OUTBOUND_FILTERS: FilterSet = FilterSet {
    option_tool: "list_outbound_filter_options",
    groups: &[
        ("stage", "排舱阶段"),
        TRANSPORT_MODE,
        WAREHOUSE,
        ("direct_delivery", "是否直送柜"),
        ("trucking", "拖车"),
        ("declaration", "报关"),
        ("clearance", "清关"),
    ],
};

pub(super) const ORDER_FILTERS: FilterSet = FilterSet {
    option_tool: "list_order_filter_options",
    groups: &[CUSTOMER, CHANNEL, WAREHOUSE, ("status", "订单状态")],
};

pub(super) const EXPORT_FILTERS: FilterSet = FilterSet {
    option_tool: "list_pending_outbound_export_filter_options",
    groups: &[CUSTOMER, CHANNEL, WAREHOUSE, TRANSPORT_MODE],
};

/// The filters that take a date instead of an option.
pub(in crate::freight) const DATE_FILTERS: [(&str, &str); 2] =
    [("created_from", "下单日期起"), ("created_to", "下单日期止")];

#[derive(Deserialize, JsonSchema)]
pub(super) struct FilterArguments {
    /// 客户：完整的名称，或选项的 value。
    customer: Option<String>,
    /// 渠道：完整的名称，或选项的 value。
    channel: Option<String>,
    /// 集货仓库：完整的名称，或选项的 value。
    warehouse: Option<String>,
    /// 下单日期起（含当天），如 2026-01-05。
    #[schemars(with = "Option<String>", extend("kind" = "first_day"))]
    created_from: Option<Date>,
    /// 下单日期止（含当天），如 2026-01-31。
    #[schemars(with = "Option<String>", extend("kind" = "last_day"))]
    created_to: Option<Date>,
}

impl FilterArguments {
    pub(super) fn read(self) -> Result<OrderFilters, ArgumentError> {
        let Some(created) = CreatedRange::new(self.created_from, self.created_to) else {
            return Err(ArgumentError::new("created_to", "结束日期早于开始日期（created_from）"));
        };
        Ok(OrderFilters {
            customer: self.customer,
            channel: self.channel,
            warehouse: self.warehouse,
            created,
        })
    }
}
