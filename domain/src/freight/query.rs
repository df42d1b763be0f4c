use serde::Serialize;

use super::{
    BusinessNumber, CustomsNumbers, KeywordSearch, NumberType, Numbers, OrderSearch, OutboundPlanNumber,
    OutboundSearch, PendingOrdersExport, PortDataExport, TrackQuery,
};
use crate::JsonObject;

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
    Declared(DeclaredQuery),
}

/// The arguments of a tool that the settings declare.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct DeclaredQuery {
    pub arguments: JsonObject,
    /// Those among them that are numbers of a known kind.
    #[serde(skip)]
    pub numbers: Option<(NumberType, Numbers)>,
}

impl FreightQuery {
    /// Without those that are absent.
    pub fn to_arguments(&self) -> JsonObject {
        let mut arguments: JsonObject = serde_json::from_value(serde_json::json!(self)).unwrap_or_default();
        arguments.retain(|_, value| !value.is_null());
        arguments
    }

    /// The list of numbers that the query's rows should hold.
    pub fn searched_numbers(&self) -> Option<(NumberType, &[BusinessNumber])> {
        match self {
            Self::Orders(search) => search
                .numbers
                .as_ref()
                .map(|given| (given.number_type, &*given.numbers)),
            Self::CustomsFiles(CustomsNumbers::Order(numbers)) => Some((NumberType::OrderNo, numbers)),
            Self::CustomsFiles(CustomsNumbers::Outbound(numbers)) => Some((NumberType::OutboundNo, numbers)),
            Self::Track(track) => Some((track.number_type, std::slice::from_ref(&track.number))),
            Self::Declared(query) => query
                .numbers
                .as_ref()
                .map(|(kind, numbers)| (*kind, numbers.as_slice())),
            _ => None,
        }
    }
}
