use std::time::Instant;

use jiff::Timestamp;
use opsgate_domain::{
    access::ProjectGrant,
    backend::CallContext,
    call::{RequestId, Transport},
    digest::Digest,
    plant::{Confirm, IssuedToken, PlantError, PlantErrorKind, PlantQuery, Project, ProjectState},
    secret::Token,
    store::StoreError,
};

use super::{Report, transport_mend};
use crate::{terminal::while_waiting, wiring::App};

/// Gives the number of entries, if the row can be read.
pub(super) async fn check(app: &App, report: &mut Report) -> Option<usize> {
    let loaded = while_waiting("reading the projects", app.gateway.plant.ports().projects.load()).await;
    let projects = loaded
        .inspect_err(|error| report.fail("projects", &error.0, database_mend(error)))
        .ok()?;
    report.ok("projects", &format!("{} in the projects row", projects.entries().len()));
    for (index, entry) in projects.entries().iter().enumerate() {
        let name = entry
            .key
            .as_ref()
            .map_or(format!("project entry {}", index + 1), |key| format!("project {key}"));
        match &entry.state {
            ProjectState::Enabled(project) => {
                ProjectChecks {
                    app,
                    report,
                    project,
                    name,
                }
                .run()
                .await
            }
            ProjectState::Disabled(_) => report.ok(&name, "disabled"),
            ProjectState::Broken(why) => report.fail(
                &name,
                why,
                "Mend the entry in the row, or run `opsgate project add` for this key.",
            ),
        }
    }
    let policies = &app.gateway.plant.settings().policies;
    for key in policies
        .keys()
        .filter(|key| projects.state(key, &ProjectGrant::All).is_none())
    {
        report.fail(
            "writes",
            &format!("there is a policy for {key}, but no such project"),
            "Name [plant.writes.KEY] after a project_key.",
        );
    }
    if !policies.is_empty() {
        let claims = app
            .gateway
            .plant
            .ports()
            .repeats
            .is_claimed(&Digest::of("doctor"))
            .await;
        match app.audit.check().and(claims) {
            Ok(_) => report.ok("audit file", &app.audit.0.display().to_string()),
            Err(error) => report.fail(
                "audit file",
                &format!("{error}, so no write is sent"),
                "Make data_dir writable, and check redis.url if it is set.",
            ),
        }
    }
    Some(projects.entries().len())
}

fn database_mend(error: &StoreError) -> &'static str {
    let says = |words: &[&str]| words.iter().any(|word| error.0.to_lowercase().contains(word));
    if says(&["no such table", "doesn't exist"]) {
        "Set database.table to an existing table: the gateway creates one only in its own opsgate.db."
    } else if says(&["no such column", "unknown column"]) {
        "Set database.key_column and database.value_column to the table's columns."
    } else if says(&["projects row"]) {
        "Mend the row mcp_project_data_projects in the table."
    } else {
        "Check database.url (or data_dir, if it is unset), and that the account may SELECT from the table."
    }
}

struct ProjectChecks<'a> {
    app: &'a App,
    report: &'a mut Report,
    project: &'a Project,
    name: String,
}

impl ProjectChecks<'_> {
    async fn run(mut self) {
        self.report.ok(
            &self.check("entry"),
            &format!("{} at {}", self.project.username, self.project.base_url),
        );
        let (ports, context) = (self.app.gateway.plant.ports(), self.context());
        match while_waiting(&self.check("login"), ports.auth.login(&context, self.project)).await {
            Ok(token) => {
                self.report.ok(&self.check("login"), "accepted");
                // The credentials are proven, so the next command need not wait out an earlier refusal.
                ports
                    .repeats
                    .release_after(&self.project.credentials(), Default::default())
                    .await
                    .ok();
                match self.search(&token).await {
                    Ok(()) => self.report.ok(&self.check("search"), "answered"),
                    Err(error) => self.fail(
                        "search",
                        &error,
                        "Check that this account may read AI systems on the platform.",
                    ),
                }
                self.token_row(token).await;
                self.wrong_token().await;
            }
            Err(error) => {
                let mend = format!("Correct the username and password with {}.", self.update_command());
                self.fail("login", &error, &mend);
            }
        }
        self.writes();
    }

    async fn search(&self, token: &Token) -> Result<(), PlantError> {
        let query = PlantQuery::Systems {
            keyword: String::new(),
            page_size: 1,
            page_num: 1,
            order_by: None,
        };
        let (api, context) = (&self.app.gateway.plant.ports().api, self.context());
        while_waiting(&self.check("search"), api.read(&context, self.project, token, &query))
            .await
            .map(drop)
    }

    async fn token_row(&mut self, token: Token) {
        let plant = &self.app.gateway.plant;
        let issued = IssuedToken::new(token, Timestamp::now(), plant.settings().token_ttl);
        match while_waiting(&self.check("token row"), plant.ports().tokens.save(self.project, &issued)).await {
            Ok(()) => self.report.ok(&self.check("token row"), "written"),
            Err(error) => self.report.fail(
                &self.check("token row"),
                &format!("cannot be written ({error}), so each process logs in by itself"),
                "Grant INSERT and UPDATE to the account in database.url, widen the value column, or give the other columns defaults.",
            ),
        }
    }

    async fn wrong_token(&mut self) {
        let Ok(token) = Token::try_from("opsgate-doctor-wrong-token".to_owned()) else {
            return;
        };
        let check = self.check("wrong token");
        match self.search(&token).await {
            Ok(()) => self
                .report
                .warn(&check, "the platform accepts it", "Tell the platform's owner."),
            Err(error) if error.is_token_expired() => {
                self.report.ok(&check, &format!("{error}, which leads to a new login"))
            }
            Err(PlantError {
                kind: PlantErrorKind::Code { code, .. },
                ..
            }) => {
                let cause = format!("answered with errcode {code}, which would not lead to a new login");
                self.report
                    .fail(&check, &cause, &format!("Set plant.expired_token_codes = [{code}]."));
            }
            Err(error) => self.report.fail(
                &check,
                &format!("{error}, which would not lead to a new login"),
                "Set plant.token_ttl below the lifetime of the platform's tokens.",
            ),
        }
    }

    fn writes(&mut self) {
        let (check, key) = (self.check("writes"), &self.project.key);
        match self.app.gateway.plant.settings().policies.get(key) {
            None => self.report.ok(&check, "off, as there is no policy"),
            Some(policy) if policy.base_url != self.project.base_url => self.report.fail(
                &check,
                &format!("off, because the policy was reviewed for {}", policy.base_url),
                &format!("Find out why the project moved; after a new review, set plant.writes.{key}.base_url."),
            ),
            Some(policy) => {
                let asker = if policy.confirm == Confirm::Gateway {
                    "gateway"
                } else {
                    "client"
                };
                self.report.ok(
                    &check,
                    &format!(
                        "on, with {} rule(s) under review {}; the {asker} asks",
                        policy.rules.len(),
                        policy.review
                    ),
                );
            }
        }
    }

    fn fail(&mut self, what: &str, error: &PlantError, if_refused: &str) {
        let address = format!("the base_url (set with {})", self.update_command());
        let mend = match &error.kind {
            PlantErrorKind::Transport(error) => transport_mend(error, &address, "plant"),
            PlantErrorKind::Code { .. }
            | PlantErrorKind::Unexpected {
                status: 400..=403 | 422,
                ..
            } => if_refused.to_owned(),
            PlantErrorKind::Unexpected {
                status: 429 | 500.., ..
            } => "Check the platform, and try again later.".to_owned(),
            PlantErrorKind::Unexpected {
                status: 200..=299,
                excerpt,
            } if !excerpt.trim_start().starts_with('<') => {
                "Compare the platform's reply with the interface in docs/plant.md; no setting bridges a difference."
                    .to_owned()
            }
            PlantErrorKind::Unexpected { .. } => format!("Check {address}, with its scheme and any path prefix."),
        };
        self.report.fail(&self.check(what), &error.with_quotation(), &mend);
    }

    fn update_command(&self) -> String {
        format!(
            "`opsgate project add {} --name NAME --base-url URL --username USER`",
            self.project.key
        )
    }

    fn check(&self, what: &str) -> String {
        format!("{}, {what}", self.name)
    }

    fn context(&self) -> CallContext {
        CallContext {
            request_id: RequestId::new(Transport::Cli),
            deadline: Instant::now() + self.app.gateway.plant.settings().timeout,
        }
    }
}
