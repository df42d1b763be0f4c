use serde::{Deserialize, Serialize};

use crate::text::folded;

/// The kinds of number by which staff name orders and outbound plans.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NumberType {
    OrderNo,
    CustomerOrderNo,
    FbaNo,
    TrackingNo,
    OutboundNo,
    ContainerNo,
    BlNo,
    SoNo,
}

/// What stands above a column of numbers, in lower case and without spaces.
const HEADINGS: [(NumberType, &[&str]); 8] = [
    (NumberType::OrderNo, &["订单号", "订单号码", "订单编号"]),
    (NumberType::CustomerOrderNo, &["客户单号", "客户订单号"]),
    (NumberType::FbaNo, &["fba号", "fba单号", "fba编号"]),
    (NumberType::TrackingNo, &["转单号"]),
    (NumberType::OutboundNo, &["排舱单号"]),
    (NumberType::ContainerNo, &["柜号", "箱号"]),
    (NumberType::BlNo, &["提单号"]),
    (NumberType::SoNo, &["so号", "s/o号"]),
];

impl NumberType {
    /// The kinds by which an order can be found.
    pub const OF_ORDERS: [Self; 7] = [
        Self::OrderNo,
        Self::CustomerOrderNo,
        Self::FbaNo,
        Self::TrackingNo,
        Self::OutboundNo,
        Self::ContainerNo,
        Self::BlNo,
    ];

    /// The kinds that name exactly one shipment, and so have a track.
    pub const TRACKABLE: [Self; 2] = [Self::OrderNo, Self::TrackingNo];

    /// The kind that a column's heading names.
    pub fn named(heading: &str) -> Option<Self> {
        // A quick way past the numbers themselves.
        if heading.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let heading = folded(heading).replace(' ', "");
        let names_it =
            |(kind, headings): &&(Self, &[&str])| headings.contains(&heading.as_str()) || kind.key() == heading;
        HEADINGS.iter().find(names_it).map(|(kind, _)| *kind)
    }

    /// Its name as an argument, and as a column of the default contract.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::OrderNo => ("order_no", "订单号"),
            Self::CustomerOrderNo => ("customer_order_no", "客户单号"),
            Self::FbaNo => ("fba_no", "FBA号"),
            Self::TrackingNo => ("tracking_no", "转单号"),
            Self::OutboundNo => ("outbound_no", "排舱单号"),
            Self::ContainerNo => ("container_no", "柜号"),
            Self::BlNo => ("bl_no", "提单号"),
            Self::SoNo => ("so_no", "SO号"),
        }
    }

    /// Customers make up their own numbers, with spaces and punctuation.
    pub(super) fn is_free_text(self) -> bool {
        self == Self::CustomerOrderNo
    }
}
