//! Everything that touches a wire, a database or a file.

pub mod access;
pub mod clients;
pub mod clock;
pub mod fairness;
pub mod freight;
pub mod mcp;
pub mod openapi;
pub mod plant;
pub mod rest;
pub mod service;
pub mod sign_in;
pub mod store;
pub mod telemetry;
pub mod upstream;
pub mod web;
