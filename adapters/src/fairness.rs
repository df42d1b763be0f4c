//! Keeps any one caller from using up what all callers need.

mod memory;
mod pool;

pub use memory::MemoryBudget;
pub(crate) use memory::Tab;
pub(crate) use pool::{FairPool, Owner, Taken};
