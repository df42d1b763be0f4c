//! The pipeline and every tool, over fake stores and mocked back ends.
#![cfg(test)]

mod access;
mod admin;
mod arguments;
mod catalogue;
mod freight_calls;
mod harness;
mod logins;
mod markdown;
mod pipeline;
mod plant_reads;
mod presenter;
mod toy_connector;
mod writes;
