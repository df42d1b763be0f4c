mod api;
mod numbers;
mod query;
mod reply;

pub use api::*;
pub use numbers::*;
pub use query::*;
pub use reply::*;
