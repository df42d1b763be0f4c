use serde::Serialize;

use super::{
    CustomsNumbers, KeywordSearch, OrderSearch, OutboundPlanNumber, OutboundSearch, PendingOrdersExport,
    PortDataExport, TrackQuery,
};

/// A question to the back end. It serialises to the default request body, with null for what is absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum FreightQuery {
    OrdersByKeyword(KeywordSearch),
    Orders(OrderSearch),
    Track(TrackQuery),
    CustomsFiles(CustomsNumbers),
    OutboundPlans(OutboundSearch),
    OutboundPlan(OutboundPlanNumber),
    /// The values that filters take, perhaps narrowed by a keyword.
    FilterOptions {
        keyword: Option<String>,
    },
    ExportPendingOrders(PendingOrdersExport),
    ExportPortData(PortDataExport),
}
