use opsgate_domain::{
    freight::{CustomsNumbers, FreightQuery, KeywordSearch, NumberType, OrderNumbers, OrderSearch, TrackQuery},
    text::trimmed,
    tool::{AllowList, ToolText, View},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    FreightTool,
    filters::{FilterArguments, ORDER_FILTERS},
    numbers::{Pasted, read_exactly_one, read_numbers, read_one_number},
};
use crate::arguments::ArgumentError;

pub(super) fn query_order() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 用户给出的搜索关键词。
        keyword: String,
    }

    let text = ToolText {
        name: "query_order",
        title: "按关键词搜索订单",
        description: "仅在用户明确要按关键词模糊搜索订单时使用；不得用它试探号码类型，也不得在其他工具失败后改用它。\
            已知号码类型时，请用 query_order_exact。",
    };
    FreightTool::paged(
        text,
        View::BackendColumns(AllowList::default()),
        |Search { keyword }| {
            let keyword = trimmed(&keyword).to_owned();
            Ok(FreightQuery::OrdersByKeyword(KeywordSearch { keyword }))
        },
    )
}

pub(super) fn query_order_exact() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 同一类型的号码，最多 500 个，可直接粘贴；必须同时给出 number_type。
        numbers: Option<Pasted>,
        /// 用户确认的号码类型：order_no 订单号，customer_order_no 客户单号，fba_no FBA号，tracking_no 转单号，
        /// outbound_no 排舱单号，container_no 柜号，bl_no 提单号。
        #[schemars(with = "Option<String>", extend("enum" = NumberType::OF_ORDERS, "users_choice" = true))]
        number_type: Option<NumberType>,
        /// 订单状态：完整的名称，或选项的 value。
        status: Option<String>,
        #[serde(flatten)]
        filters: FilterArguments,
    }

    let text = ToolText {
        name: "query_order_exact",
        title: "精确查询订单",
        description: "号码类型必须由用户说明，不明确就先问；不得按号码的样子猜测，也不得逐个类型尝试。\
            按一批同类号码或筛选条件查询订单，两者至少提供一种。筛选条件传完整的名称，不确定时先用 list_order_filter_options 查看。",
    };
    let columns = AllowList::of(&[
        ("order_no", "订单号"),
        ("customer_order_no", "客户单号"),
        ("fba_no", "FBA号"),
        ("tracking_no", "转单号"),
        ("customer_name", "客户"),
        ("channel_name", "渠道"),
        ("transport_mode", "运输方式"),
        ("warehouse_name", "集货仓库"),
        ("destination_warehouse", "目的仓"),
        ("pieces", "件数"),
        ("weight_kg", "重量(kg)"),
        ("volume_cbm", "体积(m³)"),
        ("status_name", "状态"),
        ("outbound_no", "排舱单号"),
        ("container_no", "柜号"),
        ("created_at", "下单时间"),
    ]);
    FreightTool::paged(text, View::Table(columns), |search: Search| {
        let numbers = read_order_numbers(search.numbers, search.number_type)?;
        match OrderSearch::new(numbers, search.filters.read()?, search.status) {
            Some(search) => Ok(FreightQuery::Orders(search)),
            None => Err(ArgumentError::new("numbers", "至少需要一批号码或一个筛选条件")),
        }
    })
    .filtered_by(&ORDER_FILTERS)
}

/// Both arguments, or neither.
fn read_order_numbers(
    pasted: Option<Pasted>,
    number_type: Option<NumberType>,
) -> Result<Option<OrderNumbers>, ArgumentError> {
    let Some(number_type) = number_type else {
        // The most lenient kind tells whether there are any.
        return match read_numbers("numbers", pasted, NumberType::CustomerOrderNo) {
            Ok(None) => Ok(None),
            _ => Err(ArgumentError::new("number_type", "给出 numbers 时必填").for_the_user()),
        };
    };
    match read_numbers("numbers", pasted, number_type)? {
        Some(numbers) => Ok(Some(OrderNumbers { numbers, number_type })),
        None => Err(ArgumentError::new("numbers", "给出 number_type 时必填，且不能为空")),
    }
}

pub(super) fn query_track() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Track {
        /// 一个号码。
        number: String,
        /// 用户确认的号码类型：order_no 订单号，tracking_no 转单号。
        #[schemars(with = "String", extend("enum" = NumberType::TRACKABLE, "users_choice" = true))]
        number_type: NumberType,
    }

    let text = ToolText {
        name: "query_track",
        title: "查询物流轨迹",
        description: "先向用户确认号码是订单号还是转单号；不得按号码的样子猜测，查不到也不得换另一种类型再试。\
            查询一票货的物流轨迹，每次一个号码。",
    };
    let columns = AllowList::of(&[
        ("order_no", "订单号"),
        ("event_time", "时间"),
        ("status_name", "节点"),
        ("location", "地点"),
        ("description", "内容"),
    ]);
    FreightTool::paged(text, View::Table(columns), |Track { number, number_type }| {
        let number = read_one_number("number", number, number_type)?;
        Ok(FreightQuery::Track(TrackQuery { number, number_type }))
    })
}

pub(super) fn query_customs_declaration_files() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Lists {
        /// 订单号，最多 500 个；与 outbound_numbers 二选一。
        order_numbers: Option<Pasted>,
        /// 排舱单号，最多 500 个；与 order_numbers 二选一。
        outbound_numbers: Option<Pasted>,
    }

    let text = ToolText {
        name: "query_customs_declaration_files",
        title: "查询报关资料",
        description: "先向用户确认号码是订单号还是排舱单号，只填对应的一个列表；不得猜测，也不得两个都试。\
            查询报关资料文件及其下载链接。",
    };
    let columns = AllowList::of(&[
        ("order_no", "订单号"),
        ("outbound_no", "排舱单号"),
        ("file_type", "文件类型"),
        ("file_name", "文件名"),
        ("file_url", "下载链接"),
        ("uploaded_at", "上传时间"),
    ]);
    FreightTool::paged(text, View::Table(columns), |lists: Lists| {
        let numbers = read_exactly_one(vec![
            (
                "order_numbers",
                lists.order_numbers,
                NumberType::OrderNo,
                CustomsNumbers::Order,
            ),
            (
                "outbound_numbers",
                lists.outbound_numbers,
                NumberType::OutboundNo,
                CustomsNumbers::Outbound,
            ),
        ])?;
        Ok(FreightQuery::CustomsFiles(numbers))
    })
}
