//! The pipeline and every tool, over mocked ports.
#![cfg(test)]

mod access;
mod arguments;
mod catalogue;
mod freight_calls;
mod harness;
mod logins;
mod markdown;
mod pipeline;
mod plant_reads;
mod presenter;
mod writes;
