use std::sync::Arc;

use opsgate_application::admin::{PlantHealth, SystemSample, WrongToken};
use opsgate_domain::{
    plant::{
        Asker, Condition, Control, PlantError, PlantErrorKind, Project, ProjectState, ProjectZone, Projects, WritesOff,
    },
    store::{StoreError, StoreErrorKind},
};

use super::{Report, no_reply_mend};
use crate::{terminal::while_waiting, wiring::App};

/// Gives the number of entries, if the projects row can be read.
pub(super) async fn check(app: &App, report: &mut Report) -> Option<usize> {
    let projects = match while_waiting("reading the projects", app.projects().list()).await {
        Ok(projects) => projects,
        Err(error) => {
            report.fail("projects", &error.message, database_mend(&error));
            return None;
        }
    };
    report.ok("projects", &format!("{} in the projects row", projects.entries().len()));

    let health = app.plant_health();
    for (number, entry) in (1..).zip(projects.entries()) {
        let name = match &entry.key {
            Some(key) => format!("project {key}"),
            None => format!("project entry {number}"),
        };
        match &entry.state {
            ProjectState::Enabled(project) => ProjectReport { report, project, name }.check(&health).await,
            ProjectState::Disabled(_) => report.ok(&name, "disabled"),
            ProjectState::Broken(why) => {
                report.fail(
                    &name,
                    why,
                    "Mend the entry in the row, or run `opsgate project add` for this key.",
                );
            }
        }
    }
    check_writes(app, &health, &projects, report).await;
    Some(projects.entries().len())
}

fn database_mend(error: &StoreError) -> &'static str {
    match error.kind {
        StoreErrorKind::NoSuchTable => {
            "Set database.table to an existing table: the gateway creates one only in its own opsgate.db."
        }
        StoreErrorKind::NoSuchColumn => "Set database.key_column and database.value_column to the table's columns.",
        StoreErrorKind::BadContent => "Mend the row mcp_project_data_projects in the table.",
        StoreErrorKind::Handshake => super::serving::HANDSHAKE_MEND,
        StoreErrorKind::Other => {
            "Check database.url (or data_dir, if it is unset), and that the account may SELECT from the table."
        }
    }
}

async fn check_writes(app: &App, health: &PlantHealth, projects: &Projects, report: &mut Report) {
    let policies = health.policies().by_project;
    for key in policies.keys().filter(|key| !projects.has(key)) {
        let cause = format!("there is a policy for {key}, but no such project");
        report.fail("writes", &cause, "Name [plant.writes.KEY] after a project_key.");
    }
    if policies.is_empty() {
        return;
    }
    match health.state.check_write_stores().await {
        Ok(()) => report.ok("audit", &app.config.audit_name()),
Err(error) => report.fail("audit",
            &format!("{error}, so no write is sent"),
            "Make data_dir writable, with room on its disk, and check redis.url if it is set. The account in audit.url needs SELECT and INSERT \
             on opsgate_audit, and CREATE until that table exists.",
        ),
    }
}

/// The lines about one enabled project.
struct ProjectReport<'a> {
    report: &'a mut Report,
    project: &'a Arc<Project>,
    name: String,
}

impl ProjectReport<'_> {
    async fn check(mut self, health: &PlantHealth) {
        self.ok(
            "entry",
            &format!("{} at {}", self.project.username, self.project.base_url),
        );
        if self.project.time_zone == ProjectZone::Unreadable {
            let mend = "Write it like Asia/Shanghai or +08:00.";
            self.warn(
                "timezone",
                "it cannot be read, so agents are not told the plant's time",
                mend,
            );
        }
        match while_waiting(&self.name, health.check_project(self.project)).await {
            Ok(found) => {
                self.ok("login", "accepted");
                self.reads(found.reads);
                self.token_row(found.token_row);
                self.wrong_token(found.wrong_token);
            }
            Err(error) => {
                let mend = format!(
                    "Correct the password with `opsgate project password {}`, or the username with {}. If the platform names \
                     them otherwise, set plant.login_fields.",
                    self.project.key,
                    self.update_command()
                );
                self.platform_error("login", &error, &mend);
            }
        }
        self.writes(health).await;
    }

    fn reads(&mut self, reads: Result<Option<SystemSample>, PlantError>) {
        const MAY_READ: &str = "Check that this account may read AI systems on the platform.";
        match reads {
            Ok(Some(sample)) => self.ok("reads", &describe(&sample)),
            Ok(None) => self.warn(
                "reads",
                "the search found no AI system, so the other two reads were not tried",
                MAY_READ,
            ),
            Err(error) => self.platform_error("reads", &error, MAY_READ),
        }
    }

    fn token_row(&mut self, saved: Result<(), StoreError>) {
        match saved {
            Ok(()) => self.ok("token row", "written"),
            Err(error) => self.fail(
                "token row",
                &format!("cannot be written ({error}), so each process logs in by itself"),
                "Grant INSERT and UPDATE to the account in database.url, widen the value column, or give the other \
                 columns defaults.",
            ),
        }
    }

    fn wrong_token(&mut self, answer: WrongToken) {
        const CHECK: &str = "wrong token";
        match answer {
            WrongToken::Accepted => self.warn(CHECK, "the platform accepts it", "Tell the platform's owner."),
            WrongToken::LeadsToLogin(error) => self.ok(CHECK, &format!("{error}, which leads to a new login")),
            WrongToken::NotRecognised(PlantError {
                kind: PlantErrorKind::Refused { platform_code },
                ..
            }) => self.fail(
                CHECK,
                &format!("answered with errcode {platform_code}, which would not lead to a new login"),
                &format!("Set plant.expired_token_codes = [{platform_code}]."),
            ),
            WrongToken::NotRecognised(error) => self.fail(
                CHECK,
                &format!("{error}, which would not lead to a new login"),
                "Set plant.token_ttl below the lifetime of the platform's tokens.",
            ),
        }
    }

    async fn writes(&mut self, health: &PlantHealth) {
        let (policies, key) = (health.policies(), &self.project.key);
        let policy = match policies.of(self.project) {
            Ok(policy) => policy,
            Err(WritesOff::NoPolicy) => return self.ok("writes", "off, as there is no policy"),
            Err(WritesOff::ReviewedForAnotherAddress(reviewed)) => {
                let mend =
                    format!("Find out why the project moved; after a new review, set plant.writes.{key}.base_url.");
                return self.fail(
                    "writes",
                    &format!("off, because the policy was reviewed for {reviewed}"),
                    &mend,
                );
            }
        };
        // A store that does not answer gets a line of its own.
        if health.is_paused(self.project).await == Ok(true) {
            return self.warn(
                "writes",
                "paused",
                &format!("`opsgate writes resume {key}` allows them again."),
            );
        }
        let on = format!("on, with {} rule(s) under review {}", policy.rules.len(), policy.review);
        match policy.confirm {
        Asker::Gateway => self.ok("writes", &format!("{on}; the gateway asks")),
        Asker::Browser if policy.second_person.is_some() => self.ok("writes", &format!("{on}; a second person approves in a browser")),
        Asker::Browser => self.ok("writes", &format!("{on}; a person approves in a browser")),
        Asker::Client => self.warn(
            "writes",
            &format!("{on}; the gateway does not ask, so nobody may be asked at all: opencode, for one, by default asks nobody"),
            "Set confirm = \"gateway\", or make sure that every client asks before set_multi_values.",
        ),
    }
    }

    fn platform_error(&mut self, check: &str, error: &PlantError, mend_if_refused: &str) {
        let address = format!("the base_url (set with {})", self.update_command());
        let mend = match &error.kind {
            PlantErrorKind::NoReply(error) => no_reply_mend(error, &address, "plant"),
            PlantErrorKind::Refused { .. } | PlantErrorKind::Denied => mend_if_refused.to_owned(),
            PlantErrorKind::TooManyCalls | PlantErrorKind::Unavailable | PlantErrorKind::Crashed => {
                "Check the platform, and try again later.".to_owned()
            }
            PlantErrorKind::NotUnderstood => {
                "Compare the platform's reply with the interface in docs/plant.md; no setting bridges a difference."
                    .to_owned()
            }
            PlantErrorKind::WrongAddress => format!("Check {address}, with its scheme and any path prefix."),
        };
        self.fail(check, &error.with_quotation(), &mend);
    }

    fn update_command(&self) -> String {
        format!(
            "`opsgate project add {} --name NAME --base-url URL --username USER`",
            self.project.key
        )
    }

    fn ok(&self, check: &str, finding: &str) {
        self.report.ok(&format!("{}, {check}", self.name), finding);
    }

    fn warn(&self, check: &str, finding: &str, mend: &str) {
        self.report.warn(&format!("{}, {check}", self.name), finding, mend);
    }

    fn fail(&mut self, check: &str, cause: &str, mend: &str) {
        self.report.fail(&format!("{}, {check}", self.name), cause, mend);
    }
}

/// Says what the gateway understood, so that an engineer who knows the system would notice a misreading.
fn describe(sample: &SystemSample) -> String {
    let control = |control| match control {
        Control::Automatic => "automatic control",
        Control::AdviceOnly => "advice only",
    };
    let strategy = match &sample.newest_strategy {
        Some(strategy) => format!("its newest strategy was {}", control(strategy.control)),
        None => "it has no strategy".to_owned(),
    };
    let status = match &sample.status {
        Some(status) => {
            let condition = match status.condition {
                Condition::Normal => "normal",
                Condition::Abnormal => "abnormal",
                Condition::Unknown => "not stated",
            };
            format!("its online status is {condition}, with {}", control(status.control))
        }
        None => "it has no online status".to_owned(),
    };
    format!("found {}; {strategy}; {status}", sample.code)
}
