//! An export has the back end make a file. It changes no business data.

use serde::Serialize;

use super::{Numbers, OrderFilters};

/// The orders that are in no outbound plan yet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PendingOrdersExport {
    #[serde(flatten)]
    pub filters: OrderFilters,
    pub transport_mode: Option<String>,
}

/// The papers that a port in another province needs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PortDataExport {
    pub file_type: String,
    #[serde(flatten)]
    pub numbers: PortNumbers,
}

/// Exactly one of four lists: an SO number often equals a bill of lading's, so the kind must be stated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum PortNumbers {
    #[serde(rename = "outbound_numbers")]
    Outbound(Numbers),
    #[serde(rename = "container_numbers")]
    Container(Numbers),
    #[serde(rename = "bl_numbers")]
    BillOfLading(Numbers),
    #[serde(rename = "so_numbers")]
    ShippingOrder(Numbers),
}
