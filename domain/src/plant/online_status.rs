//! The online status says how an AI system is running now.

use serde::Serialize;

use super::{Control, SystemCode};
use crate::non_empty::NonEmpty;

/// What the gateway knows of one system's status.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OnlineStatus {
    pub code: SystemCode,
    pub condition: Condition,
    pub control: Control,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Normal,
    Abnormal,
    /// The platform gave no value, or one whose meaning nobody has stated.
    Unknown,
}

/// It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OnlineStatusQuery {
    pub codes: NonEmpty<SystemCode>,
}
