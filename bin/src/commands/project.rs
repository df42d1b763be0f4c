use opsgate_application::admin::{PasswordError, SavedProject};
use opsgate_domain::{
    backend::BaseUrl,
    plant::{Project, ProjectEntry, ProjectState, ProjectZone},
    text::quoted,
};
use serde::Serialize;

use super::input::{self, plain_text};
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
    /// Change only a project's password, once a login with it has worked
    #[command(after_help = "Example:\n  opsgate project password tower")]
    Password {
        /// A key from `opsgate project list`
        key: String,
        /// Read the password from standard input instead of asking for it
        #[arg(long)]
        password_stdin: bool,
        /// Save it without trying a login
        #[arg(long)]
        force: bool,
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
            let password = input::secret("password", "--password-stdin", password_stdin)?.into();
            add(
                app,
                &Project {
                    key,
                    name,
                    base_url,
                    username,
                    password,
                    time_zone: ProjectZone::NotStated,
                },
            )
            .await
        }
        Command::Password {
            key,
            password_stdin,
            force,
        } => change_password(app, &key, password_stdin, force).await,
        Command::List { json } => list(app, json).await,
        Command::Remove { key } => remove(app, &key).await,
    }
}

async fn add(app: &App, project: &Project) -> Result<(), Error> {
    terminal::note(match app.projects().save(project).await? {
        SavedProject::Enabled => "Saved. Check it with `opsgate doctor`.",
        SavedProject::StillDisabled => {
            "Saved. The project stays disabled: set \"enabled\": true in its entry, or remove it and add it again."
        }
    });
    Ok(())
}

async fn change_password(app: &App, key: &str, from_stdin: bool, force: bool) -> Result<(), Error> {
    const UNCHANGED: &str = "The old password stays. Pass --force to save the new one without a login.";
    let password = input::secret("new password", "--password-stdin", from_stdin)?.into();
    let projects = app.projects();
    let changed = if force {
        projects.force_password(key, password).await
    } else {
        terminal::while_waiting("logging in", projects.change_password(key, password)).await
    };
    changed.map_err(|error| match error {
        PasswordError::NoSuchProject => no_such_project(key),
        PasswordError::BrokenEntry => {
            Error::Failed(format!("the project's entry is too broken to log in with. {UNCHANGED}"))
        }
        PasswordError::LoginFailed(error) => Error::Failed(format!(
            "the login did not succeed: {}\n{UNCHANGED}",
            error.with_quotation()
        )),
        PasswordError::Store(error) => error.into(),
    })?;
    terminal::note("Saved.");
    Ok(())
}

async fn list(app: &App, json: bool) -> Result<(), Error> {
    let projects = app.projects().list().await?;
    let listed: Vec<_> = projects.entries().iter().map(Listed::of).collect();
    let headers = ["KEY", "NAME", "BASE URL", "USERNAME", "STATE"];
    let if_empty = "There is no project. Add one with `opsgate project add`.";
    Ok(terminal::print_list(&listed, json, headers, Listed::row, if_empty)?)
}

async fn remove(app: &App, key: &str) -> Result<(), Error> {
    if !app.projects().remove(key).await? {
        return Err(no_such_project(key));
    }
    terminal::note("Removed.");
    Ok(())
}

fn no_such_project(key: &str) -> Error {
    Error::Failed(format!(
        "there is no project {}. `opsgate project list` shows the keys.",
        quoted(key)
    ))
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
        let state = match self.problem {
            Some(why) => format!("closed: {why}"),
            None if self.enabled => "enabled".to_owned(),
            None => "disabled".to_owned(),
        };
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
