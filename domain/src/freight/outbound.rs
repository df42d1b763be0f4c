//! An outbound plan (排舱单) puts orders into one container or flight, and moves through stages until it arrives.

use serde::Serialize;

use super::BusinessNumber;

/// Plans are always listed by stage. Each filter holds a value from the back end's options.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OutboundSearch {
    pub stage: String,
    pub transport_mode: Option<String>,
    pub warehouse: Option<String>,
    pub direct_delivery: Option<String>,
    pub trucking: Option<String>,
    pub declaration: Option<String>,
    pub clearance: Option<String>,
}

/// Names one plan by the number that staff know, never by an internal id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OutboundPlanNumber {
    pub outbound_number: BusinessNumber,
}
