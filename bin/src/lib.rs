//! The command line, the configuration, the wiring and the demo back ends of opsgate.

mod cli;
mod commands;
mod config;
pub mod demo;
mod error;
mod logging;
mod signals;
mod terminal;
mod text_file;
mod wiring;

use std::{io, process::ExitCode, thread::available_parallelism};

use clap::Parser;
use cli::{Cli, Command};
use error::Error;
use tokio::runtime::{Builder, Runtime};

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has seen enough.
        Err(Error::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error.to_string());
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}

/// The server is tuned for calls per core, every other command for a quick, small start.
fn runtime(is_server: bool) -> io::Result<Runtime> {
    // The allocator asks for huge pages, which save a busy server a tenth of its time, but cost megabytes.
    #[cfg(target_os = "linux")]
    if !is_server {
        rustix::thread::disable_transparent_huge_pages(true).ok();
    }
    let is_parallel = is_server && available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let mut builder = if is_parallel {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    // A call is many tiny tasks. Looking for I/O less often between them lets more commands share a write to Redis.
    builder.event_interval(512).enable_all().build()
}

fn run(cli: Cli) -> Result<(), Error> {
    let runtime = runtime(matches!(cli.command, Command::Serve))?;
    let outcome = runtime.block_on(commands::run(cli));
    // The calls are done by now. What may be left is a read of standard input, which never ends.
    runtime.shutdown_background();
    outcome
}
