//! The freight back end's wire: routes, argument names, layout, codes and PHP's habits.

mod client;
mod envelope;
mod reply;
mod tree;
mod wire;

pub use client::FreightClient;
pub use reply::read_reply;
pub use wire::{Layout, Pointer, Route, TokenHeader, ToolWire, Wire};
