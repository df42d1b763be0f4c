//! The pipeline and every tool, over fake stores and mocked back ends.
#![cfg(test)]

mod access;
mod admin;
mod arguments;
mod catalogue;
mod freight_calls;
mod freight_filters;
mod freight_fitting;
mod freight_pages;
mod freight_probe;
mod harness;
mod logins;
mod markdown;
mod pipeline;
mod plant_reads;
mod presenter;
mod services;
mod sign_in;
mod toy_connector;
mod writes;
