//! One module per command.

pub(crate) mod audit;
pub(crate) mod call;
pub(crate) mod connect;
pub(crate) mod doctor;
mod init;
pub(crate) mod project;
mod serve;
pub(crate) mod session;
pub(crate) mod tools;
mod tour;
mod values;

use std::io::{self, Write};

use clap::CommandFactory;
use opsgate_adapters::mcp::stdio;
use opsgate_domain::call::Transport;

use crate::{
    cli::{Cli, Command},
    config::{Config, ConfigFile},
    demo::Demo,
    error::Error,
    logging, signals,
    wiring::App,
};

pub(crate) async fn run(Cli { config, demo, command }: Cli) -> Result<(), Error> {
    let file = ConfigFile::locate(config)?;
    let start = || start(&file, demo);
    let mut log = None;
    let mut start_logging = async || start().await.inspect(|app| log = Some(logging::start(&app.config.log)));
    match command {
        Command::Demo => tour::run(&self::start(&file, true).await?).await,
        Command::Init => init::run(&file, demo),
        Command::Project(command) => project::run(&start().await?, command).await,
        Command::Doctor(options) => doctor::run(&start().await?, &file, options).await,
        Command::Connect(options) => connect::run(&file, demo, options),
        Command::Stdio => {
            let app = start_logging().await?;
            let caller = app.local_caller(Transport::Stdio);
            Ok(stdio::serve(
                app.gateway.clone(),
                caller,
                stdio::standard_streams(),
                &signals::stop_token()?,
            )
            .await?)
        }
        Command::Serve => serve::run(&start_logging().await?).await,
        Command::Session(command) => session::run(&start().await?, command).await,
        Command::Tools(options) => tools::run(&start_logging().await?, options).await,
        Command::Call(options) => call::run(&start_logging().await?, options).await,
        Command::Audit(options) => audit::run(&start().await?, &options),
        Command::Completions { shell } => {
            // Buffered, because clap_complete panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "opsgate", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

async fn start(file: &ConfigFile, demo: bool) -> Result<App, Error> {
    if demo {
        Demo::start().await?.into_app(file).await
    } else {
        App::new(Config::load(file)?, None)
    }
}
