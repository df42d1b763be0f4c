use opsgate_application::admin::PauseError;
use opsgate_domain::text::quoted;

use super::input::plain_text;
use crate::{error::Error, terminal, wiring::App};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Stop all writes to a project at once, in every process that shares the store
    #[command(after_help = "Example:\n  opsgate writes pause tower")]
    Pause {
        /// A key from `opsgate project list`
        #[arg(value_parser = plain_text)]
        project: String,
    },
    /// Allow writes to a paused project again
    #[command(after_help = "Example:\n  opsgate writes resume tower")]
    Resume {
        /// A key from `opsgate project list`
        #[arg(value_parser = plain_text)]
        project: String,
    },
}

pub(super) async fn run(app: &App, command: Command) -> Result<(), Error> {
    let (project, outcome, state) = match &command {
        Command::Pause { project } => (quoted(project), app.pauses().pause(project).await, "paused"),
        Command::Resume { project } => (quoted(project), app.pauses().resume(project).await, "allowed again"),
    };
    // With the wrong configuration, this would quietly work on another store than the server's.
    let store = app.config.shared_store_name();
    match outcome {
        Ok(()) => {
            terminal::note(&format!(
                "Writes to {project} are {state}, for every process that uses {store}."
            ));
            Ok(())
        }
        Err(PauseError::NoSuchProject) => Err(Error::Failed(format!(
            "there is no project {project}, so nothing is paused. `opsgate project list` shows the keys."
        ))),
        Err(PauseError::NotPaused) => Err(Error::Failed(format!(
            "writes to {project} are not paused in {store}. `opsgate doctor` shows which are."
        ))),
        Err(PauseError::PausedButNotAudited(error)) => Err(Error::Failed(format!(
            "writes to {project} are paused, but the audit does not say so: {error}"
        ))),
        Err(PauseError::Store(error)) => Err(error.into()),
    }
}
