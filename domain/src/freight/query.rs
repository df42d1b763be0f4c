use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{BusinessNumber, Numbers, Spelling};

/// A question to the back end. It serialises to the default request body, with null for what is absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum FreightQuery {
    OrdersByKeyword {
        keyword: String,
    },
    Orders(OrderSearch),
    Track {
        number: BusinessNumber,
        number_type: TrackNumberType,
    },
    CustomsFiles(CustomsNumbers),
    OutboundList(OutboundFilters),
    OutboundDetail {
        outbound_number: BusinessNumber,
    },
    FilterOptions {
        keyword: Option<String>,
    },
    PendingOutboundExport {
        #[serde(flatten)]
        filters: OrderFilters,
        transport_mode: Option<String>,
    },
    PortDataExport {
        file_type: String,
        #[serde(flatten)]
        numbers: PortNumbers,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Paging {
    pub page: u32,
    pub limit: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderNumberType {
    OrderNo,
    CustomerOrderNo,
    FbaNo,
    TrackingNo,
    OutboundNo,
    ContainerNo,
    BlNo,
}

impl OrderNumberType {
    pub const ALL: [Self; 7] = [
        Self::OrderNo,
        Self::CustomerOrderNo,
        Self::FbaNo,
        Self::TrackingNo,
        Self::OutboundNo,
        Self::ContainerNo,
        Self::BlNo,
    ];

    /// Customers make up their own numbers.
    pub fn spelling(self) -> Spelling {
        if self == Self::CustomerOrderNo {
            Spelling::Free
        } else {
            Spelling::Strict
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrackNumberType {
    OrderNo,
    TrackingNo,
}

impl TrackNumberType {
    pub const ALL: [Self; 2] = [Self::OrderNo, Self::TrackingNo];
}

/// Numbers never travel without their type: nothing may infer it from their look.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct TypedNumbers {
    pub numbers: Numbers,
    pub number_type: OrderNumberType,
}

/// When orders were created; both ends are optional and inclusive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct CreatedRange {
    created_from: Option<Date>,
    created_to: Option<Date>,
}

impl CreatedRange {
    /// `None` if the range ends before it starts.
    pub fn new(created_from: Option<Date>, created_to: Option<Date>) -> Option<Self> {
        created_from
            .zip(created_to)
            .is_none_or(|(from, to)| from <= to)
            .then_some(Self {
                created_from,
                created_to,
            })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct OrderFilters {
    pub customer: Option<String>,
    pub channel: Option<String>,
    pub warehouse: Option<String>,
    #[serde(flatten)]
    pub created: CreatedRange,
}

/// A search by numbers, by filters or by both, but never for everything.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OrderSearch {
    #[serde(flatten)]
    numbers: Option<TypedNumbers>,
    #[serde(flatten)]
    filters: OrderFilters,
    status: Option<String>,
}

impl OrderSearch {
    pub fn new(numbers: Option<TypedNumbers>, filters: OrderFilters, status: Option<String>) -> Option<Self> {
        let narrows = numbers.is_some() || status.is_some() || filters != OrderFilters::default();
        narrows.then_some(Self {
            numbers,
            filters,
            status,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum CustomsNumbers {
    #[serde(rename = "order_numbers")]
    Order(Numbers),
    #[serde(rename = "outbound_numbers")]
    Outbound(Numbers),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OutboundFilters {
    pub stage: String,
    pub transport_mode: Option<String>,
    pub warehouse: Option<String>,
    pub direct_delivery: Option<String>,
    pub trucking: Option<String>,
    pub declaration: Option<String>,
    pub clearance: Option<String>,
}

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
