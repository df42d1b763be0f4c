//! What the admin page's forms do.

use axum::http::StatusCode;
use maud::{Markup, html};
use opsgate_application::{
    access::{InviteError, RevokeError, Revoked, WhichSessions},
    admin::{PauseAdmin, PauseError},
};
use opsgate_domain::{
    access::{Identity, Person, Way},
    digest::Digest,
    text::{MAX_TEXT_CHARS, first_chars, trimmed},
};

use crate::web::{
    invitation_link,
    pages::{Frame, Page, Problem, frame::foreign, visit::Visit},
};

pub(super) struct Outcome {
    pub status: StatusCode,
    pub notice: Markup,
}

/// A form that does one thing to one target.
pub(super) fn button(frame: &Frame, action: &str, target: &str, class: &str, label: &str) -> Markup {
    frame.form(
        "/admin",
        html! {
            input type="hidden" name="target" value=(target);
            button class=(class) name="action" value=(action) { (label) }
        },
    )
}

pub(super) async fn run(visit: &Visit, operator: &Person, form: &[u8]) -> Result<Outcome, Page> {
    let fields: Vec<_> = url::form_urlencoded::parse(form).into_owned().collect();
    let all = |wanted: &'static str| {
        fields
            .iter()
            .filter(move |(name, _)| name == wanted)
            .map(|(_, value)| value.as_str())
    };
    let field = |wanted| all(wanted).next().unwrap_or_default();

    let (action, target) = (field("action"), field("target"));
    let outcome = match (action, Digest::from_hex(target)) {
        ("invite", _) => {
            let name = Some(first_chars(trimmed(field("name")), MAX_TEXT_CHARS)).filter(|name| !name.is_empty());
            let identity = Identity {
                name: name.map(str::to_owned),
                roles: all("role").map(str::to_owned).collect(),
                invited_by: Some(operator.subject().to_owned()),
                ..Identity::new(Way::Invitation, trimmed(field("subject")).to_owned())
            };
            invite(visit, identity).await?
        }
        ("withdraw", Some(key)) => {
            visit.stored(visit.site.invitations.withdraw(&key).await)?;
            done(html! { (visit.frame.t("The invitation is withdrawn.", "邀请已撤回。")) })
        }
        ("end_session", Some(_)) => revoke(visit, WhichSessions::WithHashPrefix(target.to_owned())).await?,
        ("revoke_person", _) => revoke(visit, WhichSessions::OfSubject(target.to_owned())).await?,
        ("pause", _) => set_paused(visit, operator, target, true).await?,
        ("resume", _) => set_paused(visit, operator, target, false).await?,
        _ => return Err(visit.frame.problem(Problem::BadForm)),
    };
    let about = if action == "invite" { field("subject") } else { target };
    tracing::info!(
        subject = operator.subject(),
        action,
        about = first_chars(about, 64),
        status = outcome.status.as_u16(),
        "admin"
    );
    Ok(outcome)
}

async fn invite(visit: &Visit, identity: Identity) -> Result<Outcome, Page> {
    let (frame, subject) = (&visit.frame, identity.subject.clone());
    Ok(match visit.site.invitations.invite(identity).await {
        Ok(secret) => done(html! {
            p {
                strong { (foreign(&subject)) }
                (frame.t(
                    ": send this link to that person alone. It works once, for 7 days, and is shown only now.",
                    "：请把此链接单独发给本人。链接 7 天内有效，只能使用一次，且只显示这一次。",
                ))
            }
            pre.copy { (invitation_link(&visit.address, &secret)) }
        }),
        Err(InviteError::Store(error)) => return Err(frame.store_failed(error)),
        Err(InviteError::UnusableSubject) => refused(frame.t(
            "The id must be one line, and must not start with local:.",
            "账号必须是一行文字，且不能以 local: 开头。",
        )),
        Err(InviteError::StaleRoles) => refused(frame.t(
            "Nobody can be invited while the settings file is invalid.",
            "配置文件有误，修复前不能发出邀请。",
        )),
        Err(InviteError::UnknownRole(_) | InviteError::PrivilegedRole(_)) => {
            refused(frame.t("That role cannot be given here.", "不能在此授予该角色。"))
        }
    })
}

async fn revoke(visit: &Visit, which: WhichSessions) -> Result<Outcome, Page> {
    let frame = &visit.frame;
    Ok(match visit.site.revocation.revoke(&which).await {
        Ok(Revoked {
            sessions,
            sign_ins,
            invitations,
        }) => done(html! { (frame.t(
            format!("Ended {sessions} session(s), {sign_ins} sign-in(s) and {invitations} invitation(s)."),
            format!("已注销 {sessions} 个会话、{sign_ins} 个浏览器登录和 {invitations} 份邀请。"),
        )) }),
        Err(RevokeError::Store(error)) => return Err(frame.store_failed(error)),
        Err(_) => done(html! { (frame.t("There was nothing left to end.", "没有可注销的内容。")) }),
    })
}

async fn set_paused(visit: &Visit, operator: &Person, project: &str, is_paused: bool) -> Result<Outcome, Page> {
    let frame = &visit.frame;
    let admin = PauseAdmin {
        ports: &visit.site.back_ends.plant.ports,
        operator: operator.as_caller(None, false),
    };
    let changed = if is_paused {
        admin.pause(project).await
    } else {
        admin.resume(project).await
    };
    Ok(match changed {
        Ok(()) if is_paused => done(html! { (frame.t("Writes are paused.", "写入已暂停。")) }),
        Ok(()) | Err(PauseError::NotPaused) => done(html! { (frame.t("Writes are allowed.", "写入已恢复。")) }),
        Err(PauseError::NoSuchProject) => refused(frame.t("There is no such project.", "没有这个项目。")),
        Err(PauseError::PausedButNotAudited(_)) => refused(frame.t(
            "Writes are paused, but the audit could not record that.",
            "写入已暂停，但未能记入审计。",
        )),
        Err(PauseError::Store(error)) => return Err(frame.store_failed(error)),
    })
}

fn done(message: Markup) -> Outcome {
    Outcome {
        status: StatusCode::OK,
        notice: html! { .notice.good role="status" { (message) } },
    }
}

fn refused(message: &str) -> Outcome {
    Outcome {
        status: StatusCode::BAD_REQUEST,
        notice: html! { .notice.bad role="alert" { (message) } },
    }
}
