//! `/admin`: pauses, health, sessions and invitations, for operators.

mod actions;
mod health;
mod pauses;
mod people;

use axum::{
    body::Bytes,
    extract::{Query, rejection::QueryRejection},
};
use maud::{Markup, html};
use opsgate_domain::access::Person;
use serde::Deserialize;

use super::{
    Page, Problem,
    visit::{SignedIn, Visit},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Search {
    q: String,
}

pub(super) async fn show(
    SignedIn(visit, person): SignedIn,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Page, Page> {
    refuse_others(&visit, &person)?;
    page(&visit, &search.unwrap_or_default().q, html! {}).await
}

/// It answers with the page itself, because an invitation's link can be shown only this once.
pub(super) async fn act(SignedIn(visit, person): SignedIn, form: Bytes) -> Result<Page, Page> {
    refuse_others(&visit, &person)?;
    let outcome = actions::run(&visit, &person, &form).await?;
    Ok(page(&visit, "", outcome.notice).await?.with_status(outcome.status))
}

fn refuse_others(visit: &Visit, person: &Person) -> Result<(), Page> {
    if person.role.is_operator {
        Ok(())
    } else {
        Err(visit.frame.problem(Problem::NotAllowed))
    }
}

async fn page(visit: &Visit, search: &str, notice: Markup) -> Result<Page, Page> {
    let (frame, site) = (&visit.frame, &visit.site);
    let (checks, sessions, sign_ins, invitations) = tokio::join!(
        site.health.checks(),
        site.sessions.list(),
        site.sign_ins.list(),
        site.invitations.list()
    );
    let (sessions, sign_ins, invitations) = (
        visit.stored(sessions)?,
        visit.stored(sign_ins)?,
        visit.stored(invitations)?,
    );
    let writable = visit.stored(site.back_ends.writable_projects().await)?;
    let content = html! {
        .heading { h1 { (frame.t("Admin", "管理")) } }
        (notice)
        @if !writable.is_empty() {
            section.card { h2 { (frame.t("Writes", "写入开关")) } (pauses::section(frame, &writable)) }
        }
        section.card { h2 { (frame.t("Health", "运行状况")) } (health::section(frame, &checks)) }
        section.card #sessions { h2 { (frame.t("Sessions", "会话")) } (people::sessions(frame, &sessions, &sign_ins, search)) }
        section.card { h2 { (frame.t("Invitations", "邀请")) } (people::invitations(frame, &invitations, &site.invitations.ordinary_roles())) }
    };
    Ok(frame.page(frame.t("Admin", "管理"), content))
}
