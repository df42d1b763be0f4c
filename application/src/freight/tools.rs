//! The freight tools. A field's doc comment is the description that agents read. Some clients
//! cut a description at 150 characters, so each opens with the rule that matters most.

mod exports;
mod filters;
mod numbers;
mod options;
mod orders;
mod outbound;

pub(super) use filters::DATE_FILTERS;

use super::{FreightTool, tool::FilterSet};

/// In the order in which clients see them.
pub(super) fn all(port_file_types: &[String]) -> Vec<FreightTool> {
    vec![
        orders::query_order(),
        orders::query_order_exact(),
        orders::query_track(),
        orders::query_customs_declaration_files(),
        outbound::query_outbound_list(),
        outbound::query_outbound_detail(),
        options::list_outbound_filter_options(),
        options::list_order_filter_options(),
        options::list_pending_outbound_export_filter_options(),
        exports::export_pending_outbound_orders(),
        exports::export_out_of_province_port_data(port_file_types),
    ]
}
