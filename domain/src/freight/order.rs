//! An order is one customer's shipment. It carries several numbers, and only the user knows which one they gave.

use jiff::civil::Date;
use serde::Serialize;

use super::{BusinessNumber, NumberType, Numbers};

/// Numbers never travel without their type: nothing may infer it from their look.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OrderNumbers {
    pub numbers: Numbers,
    pub number_type: NumberType,
}

/// When orders were created. Both ends are optional and inclusive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct CreatedRange {
    created_from: Option<Date>,
    created_to: Option<Date>,
}

impl CreatedRange {
    /// `None` if the range ends before it starts.
    pub fn new(created_from: Option<Date>, created_to: Option<Date>) -> Option<Self> {
        match (created_from, created_to) {
            (Some(from), Some(to)) if to < from => None,
            _ => Some(Self {
                created_from,
                created_to,
            }),
        }
    }
}

/// The filters that searches and exports of orders share.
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
    pub(super) numbers: Option<OrderNumbers>,
    #[serde(flatten)]
    filters: OrderFilters,
    status: Option<String>,
}

impl OrderSearch {
    /// `None` if nothing narrows the search.
    pub fn new(numbers: Option<OrderNumbers>, filters: OrderFilters, status: Option<String>) -> Option<Self> {
        if numbers.is_none() && status.is_none() && filters == OrderFilters::default() {
            return None;
        }
        Some(Self {
            numbers,
            filters,
            status,
        })
    }
}

/// A loose search, in whichever fields the back end chooses.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct KeywordSearch {
    pub keyword: String,
}

/// Asks where one shipment has been.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct TrackQuery {
    pub number: BusinessNumber,
    pub number_type: NumberType,
}

/// Whose customs files are wanted: those of some orders, or of all orders in some outbound plans.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum CustomsNumbers {
    #[serde(rename = "order_numbers")]
    Order(Numbers),
    #[serde(rename = "outbound_numbers")]
    Outbound(Numbers),
}
