use opsgate_domain::freight::{
    CustomsNumbers, FreightQuery, OrderNumberType, OrderSearch, Spelling, TrackNumberType, TypedNumbers,
};
use opsgate_domain::text::trimmed;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Filters, Pasted, exactly_one, numbers, one_number};
use crate::{
    arguments::ArgumentError,
    freight::{FreightTool, View, allow_list::AllowList},
    tool::About,
};

pub(crate) fn query_order() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 用户给出的搜索关键词。
        keyword: String,
    }

    let about = About {
        name: "query_order",
        title: "按关键词搜索订单",
        description: "仅在用户明确要按关键词模糊搜索订单时使用；不得用它试探号码类型，也不得在其他工具失败后改用它。\
            已知号码类型时，请用 query_order_exact。",
    };
    FreightTool::paged(about, View::Legacy(AllowList::default()), |Search { keyword }| {
        Ok(FreightQuery::OrdersByKeyword {
            keyword: trimmed(&keyword).to_owned(),
        })
    })
}

pub(crate) fn query_order_exact() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// 同一类型的号码，最多 500 个，可直接粘贴；必须同时给出 number_type。
        numbers: Option<Pasted>,
        /// 用户确认的号码类型：order_no 订单号，customer_order_no 客户单号，fba_no FBA号，tracking_no 转单号，
        /// outbound_no 排舱单号，container_no 柜号，bl_no 提单号。
        #[schemars(with = "Option<String>", extend("enum" = OrderNumberType::ALL))]
        number_type: Option<OrderNumberType>,
        /// 订单状态：选项工具返回的 value。
        status: Option<String>,
        #[serde(flatten)]
        filters: Filters,
    }

    let about = About {
        name: "query_order_exact",
        title: "精确查询订单",
        description: "号码类型必须由用户说明，不明确就先问；不得按号码的样子猜测，也不得逐个类型尝试。\
            按一批同类号码或筛选条件查询订单，两者至少提供一种。筛选值取自 list_order_filter_options。",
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
    FreightTool::paged(about, View::Table(columns), |search: Search| {
        let spelling = search.number_type.map_or(Spelling::Free, OrderNumberType::spelling);
        let numbers = match (numbers("numbers", search.numbers, spelling)?, search.number_type) {
            (Some(numbers), Some(number_type)) => Some(TypedNumbers { numbers, number_type }),
            (None, None) => None,
            (Some(_), None) => {
                return Err(ArgumentError::new(
                    "number_type",
                    "给出 numbers 时必填；请先问用户这是哪一类号码",
                ));
            }
            (None, Some(_)) => return Err(ArgumentError::new("numbers", "给出 number_type 时必填，且不能为空")),
        };
        let search = OrderSearch::new(numbers, search.filters.read()?, search.status);
        search
            .map(FreightQuery::Orders)
            .ok_or_else(|| ArgumentError::new("numbers", "至少需要一批号码或一个筛选条件"))
    })
}

pub(crate) fn query_track() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Track {
        /// 一个号码。
        number: String,
        /// 用户确认的号码类型：order_no 订单号，tracking_no 转单号。
        #[schemars(with = "String", extend("enum" = TrackNumberType::ALL))]
        number_type: TrackNumberType,
    }

    let about = About {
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
    FreightTool::paged(about, View::Table(columns), |Track { number, number_type }| {
        Ok(FreightQuery::Track {
            number: one_number("number", number)?,
            number_type,
        })
    })
}

pub(crate) fn query_customs_declaration_files() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Lists {
        /// 订单号，最多 500 个；与 outbound_numbers 二选一。
        order_numbers: Option<Pasted>,
        /// 排舱单号，最多 500 个；与 order_numbers 二选一。
        outbound_numbers: Option<Pasted>,
    }

    let about = About {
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
    FreightTool::paged(about, View::Table(columns), |lists: Lists| {
        exactly_one([
            ("order_numbers", lists.order_numbers, CustomsNumbers::Order),
            ("outbound_numbers", lists.outbound_numbers, CustomsNumbers::Outbound),
        ])
        .map(FreightQuery::CustomsFiles)
    })
}
