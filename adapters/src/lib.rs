//! Everything that touches a wire, a database or a file.

pub mod access;
pub mod clock;
pub mod freight;
pub mod mcp;
pub mod plant;
mod private_file;
pub mod redis;
pub mod sql;
pub mod telemetry;
pub mod upstream;
