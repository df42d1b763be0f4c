//! The command line, the configuration, the wiring and the demo back ends of opsgate.

mod cli;
mod commands;
mod config;
pub mod demo;
mod error;
mod logging;
mod signals;
mod terminal;
mod wiring;

use std::{process::ExitCode, thread::available_parallelism};

use clap::Parser;
use cli::{Cli, Command};
use error::Error;
use tokio::runtime::Builder;

pub fn main() -> ExitCode {
    run(Cli::parse()).map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Result<(), Error> {
    // Only the server has work for several threads, and one thread starts sooner.
    let is_parallel =
        matches!(cli.command, Command::Serve) && available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let runtime =
        if is_parallel { Builder::new_multi_thread() } else { Builder::new_current_thread() }.enable_all().build()?;
    let outcome = runtime.block_on(commands::run(cli));
    // The calls are done by now. What may be left is a read of standard input, which never ends.
    runtime.shutdown_background();
    outcome
}
