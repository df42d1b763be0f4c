use opsgate_domain::{
    backend::BaseUrl,
    plant::{Project, ProjectEntry, ProjectState},
    text::quoted,
};
use serde::Serialize;

use super::values::plain_text;
use crate::{error::Error, terminal, wiring::App};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a project, or update the one with this key
    #[command(
        after_help = "Example:\n  opsgate project add tower --name 'Riverside Tower' --base-url https://plant.example.com --username agent"
    )]
    Add {
        /// The project_key by which agents name the project
        #[arg(value_parser = plain_text)]
        key: String,
        /// The name that people know it by
        #[arg(long, value_parser = plain_text)]
        name: String,
        /// The platform's address, with any path prefix
        #[arg(long, value_name = "URL")]
        base_url: String,
        /// The platform account that the gateway logs in with
        #[arg(long, value_name = "USER", value_parser = plain_text)]
        username: String,
        /// Read the password from standard input instead of asking for it
        #[arg(long)]
        password_stdin: bool,
    },
    /// List the projects, without their passwords
    #[command(after_help = "Example:\n  opsgate --demo project list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a project
    #[command(after_help = "Example:\n  opsgate project remove tower")]
    Remove {
        /// A key from `opsgate project list`
        key: String,
    },
}

#[derive(Serialize)]
struct Listed<'a> {
    project_key: Option<&'a str>,
    project_name: Option<&'a str>,
    base_url: Option<&'a BaseUrl>,
    username: Option<&'a str>,
    enabled: bool,
    problem: Option<&'a str>,
}

pub(super) async fn run(app: &App, command: Command) -> Result<(), Error> {
    let projects = &app.gateway.plant.ports().projects;
    match command {
        Command::Add {
            key,
            name,
            base_url,
            username,
            password_stdin,
        } => {
            // Read here, because clap would echo a URL that holds a password.
            let base_url = base_url
                .parse()
                .map_err(|error| Error::Usage(format!("--base-url {error}.")))?;
            let password = terminal::read_secret("password", "--password-stdin", password_stdin)?.into();
            projects
                .save(&Project {
                    key: key.clone(),
                    name,
                    base_url,
                    username,
                    password,
                })
                .await?;
            let is_disabled = |entry: &ProjectEntry| {
                entry.key.as_ref() == Some(&key) && matches!(entry.state, ProjectState::Disabled(_))
            };
            terminal::note(if projects.load().await?.entries().iter().any(is_disabled) {
                "Saved. The project stays disabled: set \"enabled\": true in its entry, or remove it and add it again."
            } else {
                "Saved. Check it with `opsgate doctor`."
            });
        }
        Command::List { json } => {
            let projects = projects.load().await?;
            let listed: Vec<_> = projects.entries().iter().map(Listed::of).collect();
            match (json, listed.is_empty()) {
                (true, _) => terminal::print_json(&listed)?,
                (false, true) => terminal::note("There is no project. Add one with `opsgate project add`."),
                (false, false) => terminal::print_table(
                    ["KEY", "NAME", "BASE URL", "USERNAME", "STATE"],
                    listed.iter().map(Listed::row),
                )?,
            }
        }
        Command::Remove { key } => {
            if !projects.remove(&key).await? {
                return Err(Error::Failed(format!(
                    "there is no project {}. `opsgate project list` shows the keys.",
                    quoted(&key)
                )));
            }
            terminal::note("Removed.");
        }
    }
    Ok(())
}

impl<'a> Listed<'a> {
    fn of(entry: &'a ProjectEntry) -> Self {
        let (project, problem) = match &entry.state {
            ProjectState::Enabled(project) => (Some(project), None),
            ProjectState::Disabled(project) => (project.as_ref(), None),
            ProjectState::Broken(why) => (None, Some(why.as_str())),
        };
        Self {
            project_key: entry.key.as_deref(),
            project_name: project.map(|project| project.name.as_str()),
            base_url: project.map(|project| &project.base_url),
            username: project.map(|project| project.username.as_str()),
            enabled: matches!(entry.state, ProjectState::Enabled(_)),
            problem,
        }
    }

    fn row(&self) -> [String; 5] {
        let state = self
            .problem
            .map_or(if self.enabled { "enabled" } else { "disabled" }.to_owned(), |why| {
                format!("closed: {why}")
            });
        let base_url = self.base_url.map(BaseUrl::to_string);
        [
            self.project_key,
            self.project_name,
            base_url.as_deref(),
            self.username,
            Some(&state),
        ]
        .map(|cell| cell.unwrap_or("-").to_owned())
    }
}
