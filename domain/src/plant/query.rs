use serde::Serialize;

use crate::non_empty::NonEmpty;

/// A read of the platform. It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum PlantQuery {
    Systems {
        keyword: String,
        page_size: u32,
        page_num: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        order_by: Option<NonEmpty<String>>,
    },
    Strategies {
        codes: NonEmpty<String>,
        end: String,
        page_size: u32,
        page_num: u32,
        order: String,
    },
    OnlineStatus {
        codes: NonEmpty<String>,
    },
}
