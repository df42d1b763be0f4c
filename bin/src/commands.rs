//! One module per command. A command reads its input, calls one use case, and prints the result.

pub(crate) mod audit;
pub(crate) mod call;
pub(crate) mod connect;
pub(crate) mod doctor;
pub(crate) mod import;
mod init;
mod input;
pub(crate) mod invite;
pub(crate) mod project;
mod serve;
pub(crate) mod session;
pub(crate) mod tools;
mod tour;
pub(crate) mod writes;

use std::{
    io::{self, Write},
    time::Duration,
};

use clap::CommandFactory;
use opsgate_adapters::mcp::stdio;
use opsgate_domain::call::Transport;

use crate::{
    cli::{Cli, Command},
    config::ConfigFile,
    demo::Demo,
    error::Error,
    logging::{self, Logging},
    signals,
    wiring::App,
};

pub(crate) async fn run(Cli { config, demo, command }: Cli) -> Result<(), Error> {
    let file = ConfigFile::locate(config)?;
    match command {
        Command::Init => init::run(&file, demo),
        Command::Connect(options) => connect::run(&file, demo, options),
        Command::Import(options) => import::run(&options),
        Command::Completions { shell } => print_completions(shell),
        Command::Demo => tour::run(&start(&file, true).await?).await,
        Command::Project(command) => project::run(&start(&file, demo).await?, command).await,
        Command::Doctor(options) => doctor::run(&start(&file, demo).await?, &file, options).await,
        Command::Session(command) => session::run(&start(&file, demo).await?, command).await,
        Command::Invite(options) => invite::run(&start(&file, demo).await?, options).await,
        Command::Audit(options) => audit::run(&start(&file, demo).await?, options).await,
        Command::Writes(command) => writes::run(&start(&file, demo).await?, command).await,
        Command::Stdio => {
            let (app, _log) = start_with_log(&file, demo).await?;
            serve_stdio(&app).await
        }
        Command::Serve => {
            let (app, _log) = start_with_log(&file, demo).await?;
            serve::run(&app).await
        }
        Command::Tools(options) => {
            let (app, _log) = start_with_log(&file, demo).await?;
            tools::run(&app, options).await
        }
        Command::Call(options) => {
            let (app, _log) = start_with_log(&file, demo).await?;
            call::run(&app, options).await
        }
    }
}

async fn start(file: &ConfigFile, demo: bool) -> Result<App, Error> {
    if demo {
        Demo::start().await?.into_app(file).await
    } else {
        App::load(file)
    }
}

async fn start_with_log(file: &ConfigFile, demo: bool) -> Result<(App, Logging), Error> {
    let app = start(file, demo).await?;
    let log = logging::start(&app.config)?;
    Ok((app, log))
}

async fn serve_stdio(app: &App) -> Result<(), Error> {
    let caller = app.local_caller(Transport::Stdio);
    let stop = signals::stop_token()?;
    // Below the minute after which clients give a call up.
    let pages = app.local_pages(Duration::from_secs(45), &stop);
    let served = stdio::serve(
        app.gateway.clone(),
        caller,
        app.state.budget.clone(),
        stdio::standard_streams(),
        &stop,
    )
    .await;
    pages.finish().await;
    Ok(served?)
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Error> {
    // Buffered, because clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "opsgate", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
