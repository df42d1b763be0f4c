//! The freight tools. A field's doc comment is the description that agents read. Some clients
//! cut a description at 150 characters, so each opens with the rule that matters most.

mod exports;
mod options;
mod orders;
mod outbound;

pub(crate) use exports::*;
use opsgate_domain::{
    date::typed_date,
    freight::{BusinessNumber, CreatedRange, Numbers, OrderFilters, Spelling},
};
pub(crate) use options::*;
pub(crate) use orders::*;
pub(crate) use outbound::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::ArgumentError;

/// The filters that order searches and order exports share.
#[derive(Deserialize, JsonSchema)]
struct Filters {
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

impl Filters {
    fn read(self) -> Result<OrderFilters, ArgumentError> {
        let date = |name, text: Option<String>| {
            text.as_deref()
                .map(typed_date)
                .transpose()
                .map_err(|error| ArgumentError::new(name, error))
        };
        let (from, to) = (
            date("created_from", self.created_from)?,
            date("created_to", self.created_to)?,
        );
        let created = CreatedRange::new(from, to)
            .ok_or_else(|| ArgumentError::new("created_to", "结束日期早于开始日期（created_from）"))?;
        Ok(OrderFilters {
            customer: self.customer,
            channel: self.channel,
            warehouse: self.warehouse,
            created,
        })
    }
}

/// A list as staff paste it.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "", extend("kind" = "pasted"))]
struct Pasted(Vec<String>);

fn numbers(argument: &str, pasted: Option<Pasted>, spelling: Spelling) -> Result<Option<Numbers>, ArgumentError> {
    let items = pasted.map(|Pasted(items)| items).unwrap_or_default();
    BusinessNumber::list(&items, spelling).map_err(|error| ArgumentError::new(argument, error))
}

fn one_number(argument: &str, text: String) -> Result<BusinessNumber, ArgumentError> {
    BusinessNumber::single(text).map_err(|error| ArgumentError::new(argument, error))
}

type NumberList<T> = (&'static str, Option<Pasted>, fn(Numbers) -> T);

/// Of several lists, each of one kind of number, exactly one must be given.
fn exactly_one<T, const N: usize>(lists: [NumberList<T>; N]) -> Result<T, ArgumentError> {
    let names = lists.each_ref().map(|(name, ..)| *name);
    let mut given = Vec::new();
    for (name, pasted, kind) in lists {
        given.extend(numbers(name, pasted, Spelling::Strict)?.map(kind));
    }
    let only = given.pop().filter(|_| given.is_empty());
    only.ok_or_else(|| {
        ArgumentError::new(
            &names.join(", "),
            "必须且只能提供其中一个列表；号码类型不明确时请先问用户",
        )
    })
}
