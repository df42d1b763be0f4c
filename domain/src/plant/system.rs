//! An AI system watches one piece of equipment, and recommends or makes changes to its points.

use compact_str::CompactString;
use serde::Serialize;

use super::PageRequest;
use crate::non_empty::NonEmpty;

/// The name by which every other query finds a system. It is never guessed or corrected.
pub type SystemCode = CompactString;

/// What the gateway knows of a system. A fact that the platform left out is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AiSystem {
    pub code: Option<SystemCode>,
}

/// Whether a system acts by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Control {
    /// It writes its points, and may overwrite what a person wrote.
    Automatic,
    #[default]
    AdviceOnly,
}

/// It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SystemSearch {
    /// Empty finds every system.
    pub keyword: String,
    #[serde(flatten)]
    pub page: PageRequest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_by: Option<NonEmpty<String>>,
}

impl SystemSearch {
    /// The smallest read that a platform has.
    pub fn any_one() -> Self {
        Self {
            keyword: String::new(),
            page: PageRequest::ONE_RECORD,
            order_by: None,
        }
    }
}
