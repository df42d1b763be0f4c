use jiff::Timestamp;
use opsgate_application::access::{RevokeError, WhichSessions};
use opsgate_domain::{
    access::{Grants, KeyGrant, Session, SessionOrigin, StoredSession},
    text::quoted,
};
use serde::Serialize;

use super::{
    input::{self, plain_text},
    invite::unknown_role,
};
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
#[command(
    group = clap::ArgGroup::new("writable").args(["projects", "roles"]).multiple(true),
    after_help = "Example:\n  opsgate session issue --subject E1024 --project tower --ttl 7d"
)]
pub(crate) struct Issue {
    /// Who will use it, for the log and the audit
    #[arg(long, value_name = "NAME", value_parser = plain_text)]
    subject: String,
    /// A plant project that it opens, or '*' for all; may be repeated
    #[arg(long = "project", value_name = "KEY", value_parser = plain_text)]
    projects: Vec<String>,
    /// A service that it opens, or '*' for all; may be repeated
    #[arg(long = "service", value_name = "KEY", value_parser = plain_text)]
    services: Vec<String>,
    /// A role from the settings; may be repeated
    #[arg(long = "role", value_name = "ROLE", value_parser = plain_text)]
    roles: Vec<String>,
    /// Allow point writes to its own projects and to those that its roles may write, within each project's policy
    #[arg(long, requires = "writable")]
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
    /// Every session of this subject, with their sign-ins and invitations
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
    client: Option<String>,
    roles: Vec<String>,
    projects: Vec<String>,
    services: Vec<String>,
    write: bool,
    freight: bool,
    expires_at: Option<Timestamp>,
    problem: Option<String>,
}

pub(super) async fn run(app: &App, command: Command) -> Result<(), Error> {
    // With the wrong configuration, these commands would quietly work on another store than the server's.
    terminal::note(&format!("The sessions are in {}.", app.config.shared_store_name()));
    match command {
        Command::Issue(options) => issue(app, options).await,
        Command::List { json } => list(app, json).await,
        Command::Revoke(options) => revoke(app, options).await,
    }
}

async fn issue(app: &App, options: Issue) -> Result<(), Error> {
    let known_roles = app.config.roles.to_roles().by_name;
    if let Some(unknown) = options.roles.iter().find(|name| !known_roles.contains_key(*name)) {
        return Err(unknown_role(app, unknown));
    }
    let freight_token = input::freight_token(options.freight_token_stdin)?;
    if !options.projects.is_empty() {
        warn_of_unknown_projects(app, &options.projects).await;
    } else if freight_token.is_none() && options.services.is_empty() && options.roles.is_empty() {
        terminal::note(
            "This session opens no tool. Grant some with --role, --project, --service or --freight-token-stdin.",
        );
    }
    for key in &options.services {
        if key != "*" && !app.config.services.contains_key(key) {
            terminal::note(&format!("There is no service {} in the settings yet.", quoted(key)));
        }
    }
    let grants = Grants {
        subject: Some(options.subject),
        freight_token,
        projects: KeyGrant::from_keys(options.projects),
        services: KeyGrant::from_keys(options.services),
        roles: options.roles,
        write: options.write,
    };
    let id = app
        .sessions()
        .issue(grants, SessionOrigin::default(), Some(options.ttl.0))
        .await?;
    Ok(terminal::print(id.expose())?)
}

/// Only a courtesy, so a projects row that cannot be read stops nothing.
async fn warn_of_unknown_projects(app: &App, keys: &[String]) {
    for key in app.projects().unknown_keys(keys).await.unwrap_or_default() {
        terminal::note(&format!(
            "There is no project {} yet. `opsgate project list` shows the keys.",
            quoted(key)
        ));
    }
}

async fn list(app: &App, json: bool) -> Result<(), Error> {
    let sessions = app.sessions().list().await?;
    let listed: Vec<_> = sessions.iter().map(Listed::of).collect();
    let headers = [
        "HASH", "SUBJECT", "CLIENT", "ROLES", "PROJECTS", "SERVICES", "WRITE", "FREIGHT", "EXPIRES",
    ];
    let if_empty = "There is no session. Issue one with `opsgate session issue`.";
    Ok(terminal::print_list(&listed, json, headers, Listed::row, if_empty)?)
}

async fn revoke(app: &App, options: Revoke) -> Result<(), Error> {
    // clap has seen to it that exactly one of the two is given.
    let which = match options.hash {
        Some(prefix) => WhichSessions::WithHashPrefix(prefix),
        None => WhichSessions::OfSubject(options.subject.unwrap_or_default()),
    };
    let revoked = app.revocation().revoke(&which).await.map_err(|error| match error {
        RevokeError::NoMatch => Error::Failed("no session matches. `opsgate session list` shows them.".to_owned()),
        RevokeError::AmbiguousPrefix(count) => {
            Error::Usage(format!("{count} sessions start like this. Give more of the hash."))
        }
        RevokeError::Store(error) => error.into(),
    })?;
    terminal::note(&format!("Revoked {} session(s).", revoked.sessions));
    if revoked.sign_ins + revoked.invitations > 0 {
        terminal::note(&format!(
            "Ended {} browser sign-in(s) and {} invitation(s).",
            revoked.sign_ins, revoked.invitations
        ));
    }
    Ok(())
}

impl<'a> Listed<'a> {
    fn of(stored: &'a StoredSession) -> Self {
        let Session {
            grants,
            origin,
            expires_at,
        } = stored.session.clone().unwrap_or_default();
        Self {
            hash: stored.digest.short(),
            projects: grants.projects.keys(),
            services: grants.services.keys(),
            write: grants.write,
            freight: grants.freight_token.is_some(),
            subject: grants.subject,
            client: origin.client,
            roles: grants.roles,
            expires_at,
            problem: stored.session.as_ref().err().map(ToString::to_string),
        }
    }

    fn row(&self) -> [String; 9] {
        let yes_no = |flag| if flag { "yes" } else { "no" }.to_owned();
        let expires = self.expires_at.map_or("not stated".to_owned(), |time| time.to_string());
        let subject = self.subject.clone().or(self.problem.clone()).unwrap_or_default();
        [
            self.hash.to_owned(),
            subject,
            self.client.clone().unwrap_or_default(),
            self.roles.join(" "),
            self.projects.join(" "),
            self.services.join(" "),
            yes_no(self.write),
            yes_no(self.freight),
            expires,
        ]
    }
}
