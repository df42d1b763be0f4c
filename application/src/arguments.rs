//! The one place where arguments are read, as agents really send them.

mod derive;
mod number;
mod paging;
mod problem;
mod read;

pub(crate) use derive::declared_by;
pub(crate) use paging::paging_arguments;
pub(crate) use problem::{ArgumentError, Problem};
pub(crate) use read::{read, without_clients_own};
