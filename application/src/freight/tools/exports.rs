use opsgate_domain::{
    freight::{FreightQuery, NumberType, PendingOrdersExport, PortDataExport, PortNumbers},
    tool::{ArgumentKind, Effect, ToolDefinition, ToolText, View},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    FreightTool,
    filters::{EXPORT_FILTERS, FilterArguments},
    numbers::{Pasted, read_exactly_one},
};
use crate::arguments::declared_by;

pub(super) fn export_pending_outbound_orders() -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Export {
        /// 运输方式：完整的名称，或选项的 value。
        transport_mode: Option<String>,
        #[serde(flatten)]
        filters: FilterArguments,
    }

    let text = ToolText {
        name: "export_pending_outbound_orders",
        title: "导出待排舱订单",
        description: "仅在用户明确要导出待排舱订单时使用；筛选条件传完整的名称，不确定时先用 list_pending_outbound_export_filter_options 查看。\
            返回文件的下载链接；不带筛选条件则导出全部。",
    };
    let definition = ToolDefinition::new(text, Effect::Export, declared_by::<Export>());
    FreightTool::new(definition, View::files(), |export: Export| {
        Ok(FreightQuery::ExportPendingOrders(PendingOrdersExport {
            filters: export.filters.read()?,
            transport_mode: export.transport_mode,
        }))
    })
    .filtered_by(&EXPORT_FILTERS)
}

pub(super) fn export_out_of_province_port_data(file_types: &[String]) -> FreightTool {
    #[derive(Deserialize, JsonSchema)]
    struct Export {
        /// 用户要的文件类型。
        #[schemars(extend("users_choice" = true))]
        file_type: String,
        /// 排舱单号，最多 500 个；四个列表只填一个。
        outbound_numbers: Option<Pasted>,
        /// 柜号，最多 500 个；四个列表只填一个。
        container_numbers: Option<Pasted>,
        /// 提单号，最多 500 个；四个列表只填一个。
        bl_numbers: Option<Pasted>,
        /// SO号，最多 500 个；四个列表只填一个。
        so_numbers: Option<Pasted>,
    }

    let text = ToolText {
        name: "export_out_of_province_port_data",
        title: "导出省外口岸资料",
        description: "SO号常与提单号相同，必须先向用户确认号码是排舱单号、柜号、提单号还是SO号，只填对应的一个列表；不得猜测或换列表重试。\
            导出省外口岸资料，返回文件的下载链接。",
    };
    let mut arguments = declared_by::<Export>();
    for argument in &mut arguments {
        // Only the settings know the choices.
        if argument.name == "file_type" {
            argument.kind = ArgumentKind::Choice(file_types.to_vec());
        }
    }
    let definition = ToolDefinition::new(text, Effect::Export, arguments);
    FreightTool::new(definition, View::files(), |export: Export| {
        let numbers = read_exactly_one(vec![
            (
                "outbound_numbers",
                export.outbound_numbers,
                NumberType::OutboundNo,
                PortNumbers::Outbound,
            ),
            (
                "container_numbers",
                export.container_numbers,
                NumberType::ContainerNo,
                PortNumbers::Container,
            ),
            (
                "bl_numbers",
                export.bl_numbers,
                NumberType::BlNo,
                PortNumbers::BillOfLading,
            ),
            (
                "so_numbers",
                export.so_numbers,
                NumberType::SoNo,
                PortNumbers::ShippingOrder,
            ),
        ])?;
        Ok(FreightQuery::ExportPortData(PortDataExport {
            file_type: export.file_type,
            numbers,
        }))
    })
}
