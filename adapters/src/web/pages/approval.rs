//! `/approvals/ID`: a write, whole, and the decision about it.

mod content;

use std::sync::Arc;

use axum::{
    Extension,
    body::Bytes,
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use opsgate_application::plant::{Approvals, Choice, Decider, NotDone};
use opsgate_domain::{access::Person, plant::ApprovalId};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::{
    Frame, Page, Problem,
    frame::foreign,
    visit::{SignedIn, Visit},
};

/// One approval, as one person sees it.
pub(in crate::web) struct ApprovalPage<'a> {
    pub frame: &'a Frame,
    pub approvals: Arc<Approvals>,
    pub decider: Decider,
    pub id: ApprovalId,
    pub path: String,
}

pub(super) async fn show(SignedIn(visit, person): SignedIn, Path(id): Path<String>) -> Result<Page, Page> {
    page_for(&visit, person, &id)?.show().await
}

pub(super) async fn decide(
    SignedIn(visit, person): SignedIn,
    Path(id): Path<String>,
    Extension(in_flight): Extension<TaskTracker>,
    form: Bytes,
) -> Result<Response, Page> {
    page_for(&visit, person, &id)?.decide(&form, &in_flight).await
}

fn page_for<'a>(visit: &'a Visit, person: Person, id: &str) -> Result<ApprovalPage<'a>, Page> {
    Ok(ApprovalPage {
        frame: &visit.frame,
        approvals: visit.site.approvals.clone(),
        decider: Decider::SignedIn(Box::new(person), Box::new(visit.site.sign_ins.clone())),
        id: id.parse().map_err(|_| visit.frame.problem(Problem::NoApproval))?,
        path: visit.frame.path.clone(),
    })
}

impl ApprovalPage<'_> {
    pub(in crate::web) async fn show(&self) -> Result<Page, Page> {
        self.show_with(html! {}).await
    }

    pub(in crate::web) async fn decide(&self, form: &[u8], in_flight: &TaskTracker) -> Result<Response, Page> {
        let frame = self.frame;
        let field = |wanted| {
            url::form_urlencoded::parse(form)
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value.into_owned())
        };
        let choice = match field("decision").as_deref() {
            Some("allow") => Choice::Allow,
            Some("deny") => Choice::Deny,
            Some("reopen") => Choice::Reopen,
            _ => return Err(frame.problem(Problem::BadForm)),
        };
        // In a task of its own: a write goes on, and is audited, even if the browser leaves.
        let (approvals, id, decider, round) = (
            self.approvals.clone(),
            self.id.clone(),
            self.decider.clone(),
            field("round"),
        );
        let deciding = async move { approvals.decide(&id, &decider, choice, round.as_deref()).await };
        let deciding = in_flight.spawn(deciding.instrument(crate::telemetry::call_span(|| None)));

        let (status, reason) = match deciding.await {
            Ok(Ok(())) if choice == Choice::Reopen => return Ok(Redirect::to(&self.path).into_response()),
            // After a panic too, the page shows what is known.
            Ok(Ok(())) | Err(_) => return Ok(self.show().await?.into_response()),
            Ok(Err(NotDone::NotTheirs)) => (
                StatusCode::FORBIDDEN,
                html! { (frame.t("This is not yours to decide.", "此项不由你决定。")) },
            ),
            Ok(Err(NotDone::TooLate)) => (
                StatusCode::CONFLICT,
                html! { (frame.t("The request has expired, was decided already, or has changed.", "该请求已过期、已有结果，或已发生变化。")) },
            ),
            Ok(Err(NotDone::CannotAskAgain(failure))) => (StatusCode::CONFLICT, foreign(&failure.message)),
            Ok(Err(other)) => return Err(self.problem(other)),
        };
        let notice = html! { .notice.bad role="alert" { strong { (frame.t("Your click sent nothing. ", "这次点击没有发送任何内容。")) } (reason) } };
        Ok(self.show_with(notice).await?.with_status(status).into_response())
    }

    async fn show_with(&self, notice: Markup) -> Result<Page, Page> {
        let view = self
            .approvals
            .view(&self.id, &self.decider)
            .await
            .map_err(|error| self.problem(error))?;
        Ok(content::page(self.frame, &view, &self.path, notice))
    }

    fn problem(&self, error: NotDone) -> Page {
        match error {
            NotDone::Store(error) => self.frame.store_failed(error),
            _ => self.frame.problem(Problem::NoApproval),
        }
    }
}
