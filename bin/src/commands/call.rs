use std::io::{self, IsTerminal};

use opsgate_application::{Answer, Call, Confirmation, Failure, JsonObject, Question, closest_name};
use opsgate_domain::{call::Transport, code::ErrorCode};
use serde_json::{Value, map::Entry};
use tokio_util::sync::CancellationToken;

use crate::{error::Error, signals, terminal, wiring::App};

#[derive(clap::Args)]
#[command(after_help = "Example:
  opsgate --demo call search_ai_systems project_key=demo keyword=chiller
  opsgate --demo call get_ai_online_v2 project_key=demo codes=CH1_OPT codes=CH2_OPT
  opsgate --demo call --present query_outbound_list '{\"stage\": \"2\", \"limit\": 3}'")]
pub(crate) struct Options {
    /// A name from `opsgate tools`
    tool: String,
    /// One JSON object, - to read it from standard input, or NAME=VALUE pairs; a repeated NAME builds a list
    #[arg(value_name = "JSON | NAME=VALUE")]
    arguments: Vec<String>,
    /// Print the text that an agent would see
    #[arg(long)]
    present: bool,
    /// Confirm a write without being asked
    #[arg(long)]
    yes: bool,
}

pub(super) async fn run(app: &App, options: Options) -> Result<(), Error> {
    let arguments = parse_arguments(&options.arguments)?;
    let stop = signals::stop_token()?;
    let caller = app.local_caller(Transport::Cli);
    let confirmation = match options.yes || io::stdin().is_terminal() {
        true => Confirmation::CanAsk,
        false => Confirmation::CannotAsk {
            reason: "there is no terminal to ask on. Pass --yes to confirm it",
        },
    };
    let mut call = Call {
        caller: &caller,
        tool: &options.tool,
        arguments,
        confirmation,
    };
    loop {
        let outcome = if options.present {
            let reply = app.gateway.call(call.clone(), stop.cancelled()).await;
            reply.outcome.map(|answer| answer.map(|presented| presented.text))
        } else {
            app.gateway
                .call_unpresented(call.clone(), stop.cancelled())
                .await
                .outcome
        };
        match outcome {
            Ok(Answer::Done(text)) => return Ok(terminal::print(&text)?),
            Ok(Answer::Ask(Question { prompt, ticket })) => {
                let confirmed = options.yes || ask(&prompt, &stop).await;
                call.confirmation = Confirmation::Answered { ticket, confirmed };
            }
            Err(failure) => {
                // The failure must show in the exit status, even if nobody reads the envelope.
                failure.envelope.as_deref().map(terminal::print);
                return Err(explained(app, &options.tool, failure));
            }
        }
    }
}

pub(super) fn parse_arguments(words: &[String]) -> Result<JsonObject, Error> {
    let json = |text: &str| {
        serde_json::from_str(text).map_err(|error| {
            let place = format!("line {}, column {}", error.line(), error.column());
            Error::Usage(format!(
                "the arguments are not a JSON object ({place}). Check the shell's quoting, or use NAME=VALUE."
            ))
        })
    };
    match words {
        [word] if word == "-" => json(&terminal::read_input()?),
        [word] if word.trim_start().starts_with(['{', '[']) => json(word),
        pairs => pairs.iter().try_fold(JsonObject::new(), |mut arguments, pair| {
            let usage =
                || Error::Usage("give the arguments as NAME=VALUE pairs, or as one quoted JSON object.".to_owned());
            let (name, value) = pair.split_once('=').ok_or_else(usage)?;
            match arguments.entry(name) {
                Entry::Vacant(place) => drop(place.insert(value.into())),
                Entry::Occupied(mut given) => match given.get_mut() {
                    Value::Array(items) => items.push(value.into()),
                    first => *first = Value::Array(vec![first.take(), value.into()]),
                },
            }
            Ok(arguments)
        }),
    }
}

async fn ask(prompt: &str, stop: &CancellationToken) -> bool {
    terminal::note(&format!("{prompt}\nType yes to send it:"));
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next());
    matches!(stop.run_until_cancelled(line).await, Some(Ok(Some(Ok(line)))) if ["yes", "y"].contains(&line.trim().to_lowercase().as_str()))
}

/// The local caller may know what a remote one may not: which tools exist, and why one is off.
pub(super) fn explained(app: &App, typed: &str, mut failure: Failure) -> Error {
    if failure.code == ErrorCode::UnknownTool {
        match closest_name(typed, app.gateway.catalogue.definitions().map(|tool| tool.name)) {
            Some(name) if name == typed => {
                failure.message = format!("{name} needs the settings freight.base_url and freight.token.")
            }
            Some(name) => failure.message = format!("there is no such tool. Did you mean {name}?"),
            None => failure.message = "there is no such tool.".to_owned(),
        }
    }
    failure.into()
}
