//! The filter arguments that order searches and order exports share.

use jiff::civil::Date;
use opsgate_domain::{
    date::typed_date,
    freight::{CreatedRange, OrderFilters},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::ArgumentError;

#[derive(Deserialize, JsonSchema)]
pub(super) struct FilterArguments {
    /// 客户：选项工具返回的 value。
    customer: Option<String>,
    /// 渠道：选项工具返回的 value。
    channel: Option<String>,
    /// 集货仓库：选项工具返回的 value。
    warehouse: Option<String>,
    /// 下单日期起（含当天），如 2026-01-05。
    created_from: Option<String>,
    /// 下单日期止（含当天），如 2026-01-31。
    created_to: Option<String>,
}

impl FilterArguments {
    pub(super) fn read(self) -> Result<OrderFilters, ArgumentError> {
        let from = read_date("created_from", self.created_from)?;
        let to = read_date("created_to", self.created_to)?;
        let Some(created) = CreatedRange::new(from, to) else {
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

fn read_date(argument: &str, text: Option<String>) -> Result<Option<Date>, ArgumentError> {
    let Some(text) = text else {
        return Ok(None);
    };
    typed_date(&text)
        .map(Some)
        .map_err(|error| ArgumentError::new(argument, error))
}
