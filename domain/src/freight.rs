//! The freight system: orders, outbound plans and exports, and the numbers by which staff name them.

mod api;
mod export;
mod filter;
mod number_type;
mod numbers;
mod order;
mod outbound;
mod query;

pub use api::*;
pub use export::*;
pub use filter::*;
pub use number_type::*;
pub use numbers::*;
pub use order::*;
pub use outbound::*;
pub use query::*;
