use jiff::Timestamp;
use opsgate_domain::{
    access::{Grants, ProjectGrant, Session, SessionId, SessionStore, StoredSession},
    secret::Token,
    text::quoted,
};
use serde::Serialize;

use super::values::plain_text;
use crate::{config::Period, error::Error, terminal, wiring::App};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Issue a session, and print it: it cannot be shown again
    Issue(Issue),
    /// List the sessions, without their ids and tokens
    #[command(after_help = "Example:\n  opsgate session list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End sessions at once, including those that the back end wrote
    Revoke(Revoke),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  opsgate session issue --subject E1024 --project tower --ttl 7d")]
pub(crate) struct Issue {
    /// Who will use it, for the log and the audit
    #[arg(long, value_name = "NAME", value_parser = plain_text)]
    subject: String,
    /// A plant project that it opens, or '*' for all; may be repeated
    #[arg(long = "project", value_name = "KEY", value_parser = plain_text)]
    projects: Vec<String>,
    /// Allow point writes, within each project's policy
    #[arg(long, requires = "projects")]
    write: bool,
    /// Read the employee's freight token from standard input
    #[arg(long)]
    freight_token_stdin: bool,
    /// How long it lasts
    #[arg(long, default_value = "30d")]
    ttl: Period,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
#[command(after_help = "Example:\n  opsgate session revoke --subject E1024")]
pub(crate) struct Revoke {
    /// Every session of this subject
    #[arg(long, value_name = "NAME", value_parser = plain_text)]
    subject: Option<String>,
    /// The one session whose hash, as the log and the list show it, starts like this
    #[arg(long, value_name = "PREFIX", value_parser = plain_text)]
    hash: Option<String>,
}

#[derive(Serialize)]
struct Listed<'a> {
    hash: &'a str,
    subject: Option<String>,
    projects: Vec<String>,
    write: bool,
    freight: bool,
    expires_at: Option<Timestamp>,
    problem: Option<String>,
}

pub(super) async fn run(app: &App, command: Command) -> Result<(), Error> {
    let store = app.sessions().store;
    // With the wrong configuration, these commands would quietly work on another store than the server's.
    let place = if app.redis.is_some() {
        "Redis".to_owned()
    } else {
        app.config.own_database().display().to_string()
    };
    terminal::note(&format!("The sessions are in {place}."));
    match command {
        Command::Issue(options) => issue(app, &*store, options).await,
        Command::List { json } => list(&store.list().await?, json),
        Command::Revoke(options) => revoke(&*store, options).await,
    }
}

async fn issue(app: &App, store: &dyn SessionStore, options: Issue) -> Result<(), Error> {
    let read_token = || {
        let text = terminal::read_secret("freight token", "--freight-token-stdin", true)?;
        Token::try_from(text).map_err(|error| Error::Usage(format!("{error}. Give it again.")))
    };
    let freight_token = options.freight_token_stdin.then(read_token).transpose()?;
    if options.projects.is_empty() && freight_token.is_none() {
        terminal::note("This session opens no tool. Grant some with --project or --freight-token-stdin.");
    }
    if !options.projects.is_empty()
        && let Ok(known) = app.gateway.plant.ports().projects.load().await
    {
        for key in options
            .projects
            .iter()
            .filter(|key| *key != "*" && known.state(key, &ProjectGrant::All).is_none())
        {
            terminal::note(&format!(
                "There is no project {} yet. `opsgate project list` shows the keys.",
                quoted(key)
            ));
        }
    }
    let projects = ProjectGrant::from_keys(options.projects);
    let grants = Grants {
        subject: Some(options.subject),
        freight_token,
        projects,
        write: options.write,
    };
    let expires_at = Some(Timestamp::now().checked_add(options.ttl.0).unwrap_or(Timestamp::MAX));
    let id = SessionId::generate();
    store.insert(&id, &Session { grants, expires_at }).await?;
    Ok(terminal::print(id.expose())?)
}

fn list(sessions: &[StoredSession], json: bool) -> Result<(), Error> {
    let listed: Vec<_> = sessions.iter().map(Listed::of).collect();
    match (json, listed.is_empty()) {
        (true, _) => terminal::print_json(&listed)?,
        (false, true) => terminal::note("There is no session. Issue one with `opsgate session issue`."),
        (false, false) => terminal::print_table(
            ["HASH", "SUBJECT", "PROJECTS", "WRITE", "FREIGHT", "EXPIRES"],
            listed.into_iter().map(Listed::row),
        )?,
    }
    Ok(())
}

async fn revoke(store: &dyn SessionStore, Revoke { subject, hash }: Revoke) -> Result<(), Error> {
    let mut sessions = store.list().await?;
    sessions.retain(|stored| match &hash {
        Some(prefix) => stored.digest.as_str().starts_with(&prefix.to_lowercase()),
        None => stored
            .session
            .as_ref()
            .is_ok_and(|session| session.grants.subject == subject),
    });
    match sessions.len() {
        0 => {
            return Err(Error::Failed(
                "no session matches. `opsgate session list` shows them.".to_owned(),
            ));
        }
        count @ 2.. if hash.is_some() => {
            return Err(Error::Usage(format!(
                "{count} sessions start like this. Give more of the hash."
            )));
        }
        _ => {}
    }
    for stored in &sessions {
        store.remove(stored).await?;
    }
    terminal::note(&format!("Revoked {} session(s).", sessions.len()));
    Ok(())
}

impl<'a> Listed<'a> {
    fn of(stored: &'a StoredSession) -> Self {
        let Session { grants, expires_at } = stored.session.clone().unwrap_or_default();
        Self {
            hash: stored.digest.short(),
            projects: grants.projects.keys(),
            write: grants.write,
            freight: grants.freight_token.is_some(),
            subject: grants.subject,
            expires_at,
            problem: stored.session.as_ref().err().map(ToString::to_string),
        }
    }

    fn row(self) -> [String; 6] {
        let yes_no = |flag| if flag { "yes" } else { "no" }.to_owned();
        let expires = self.expires_at.map_or("not stated".to_owned(), |time| time.to_string());
        let subject = self.subject.or(self.problem).unwrap_or_default();
        [
            self.hash.to_owned(),
            subject,
            self.projects.join(" "),
            yes_no(self.write),
            yes_no(self.freight),
            expires,
        ]
    }
}
