//! The freight back end's wire: the employee's token, the enabled list, and one REST endpoint per tool.

mod client;
mod enabled_list;
mod wire;

pub(crate) use client::AS_AJAX;
pub use client::FreightClient;
pub use wire::{FreightWire, WireSettings};
