//! The domain's rules, as tables of cases and as seeded properties.
#![cfg(test)]

mod access;
mod audit;
mod backend;
mod ledger;
mod numbers;
mod oauth;
mod policy;
mod projects;
mod tables;
mod text;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(20_260_105),
        failure_persistence: None,
        ..Config::default()
    }
}
