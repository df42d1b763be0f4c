//! The sessions and the invitations, with their forms.

use std::collections::BTreeMap;

use maud::{Markup, html};
use opsgate_application::access::Invitation;
use opsgate_domain::{
    access::{Identity, StoredSession},
    digest::Digest,
    text::folded,
};

use super::actions::button;
use crate::web::pages::{
    Frame,
    frame::{badge, foreign},
    home::access_of,
};

const ROWS_SHOWN: usize = 50;

pub(super) fn sessions(frame: &Frame, sessions: &[StoredSession], sign_ins: &[Identity], search: &str) -> Markup {
    let wanted = folded(search);
    let is_wanted = |texts: &[Option<&str>]| texts.iter().flatten().any(|text| folded(text).contains(&wanted));
    let found = sessions.iter().filter(|stored| {
        let (subject, name, client) = match &stored.session {
            Ok(session) => (
                session.grants.subject.as_deref(),
                session.origin.name.as_deref(),
                session.origin.client.as_deref(),
            ),
            Err(_) => (None, None, None),
        };
        is_wanted(&[subject, name, client, Some(stored.digest.short())])
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|stored| {
        stored
            .session
            .as_ref()
            .ok()
            .and_then(|session| session.grants.subject.as_ref())
    });
    let browsers = sign_ins.iter().filter(|identity| {
        is_wanted(&[
            Some(&identity.subject),
            identity.name.as_deref(),
            identity.invited_by.as_deref(),
        ])
    });
    let people = BTreeMap::from_iter(browsers.map(|identity| ((&identity.subject, identity.way.as_str()), identity)));

    html! {
        form.row method="get" action="/admin#sessions" role="search" {
            input type="search" name="q" value=(search) aria-label=(frame.t("Person, client or hash", "人员、客户端或哈希")) placeholder=(frame.t("Person, client or hash", "人员、客户端或哈希"));
            button { (frame.t("Search", "搜索")) }
        }
        @if found.is_empty() {
            p.empty { (frame.t("No session was found.", "没有找到会话。")) }
        } @else {
            (frame.table(
                [frame.t("Person", "人员"), frame.t("Client", "客户端"), frame.t("Access", "权限"), frame.t("Expires", "到期时间"), ""],
                found.iter().take(ROWS_SHOWN).map(|stored| session_row(frame, stored)),
            ))
            (count_line(frame, found.len()))
        }
        @if !people.is_empty() {
            h3 { (frame.t("Signed in with a browser", "已在浏览器中登录")) }
            (frame.table(
                [frame.t("Person", "人员"), frame.t("Through", "登录方式"), ""],
                people.values().take(ROWS_SHOWN).map(|identity| [
                    person(&identity.subject, identity.name.as_deref()),
                    html! { (frame.way(identity.way)) (inviter(frame, identity)) },
                    revoke_person(frame, &identity.subject),
                ]),
            ))
            (count_line(frame, people.len()))
        }
    }
}

fn session_row(frame: &Frame, stored: &StoredSession) -> [Markup; 5] {
    let session = stored.session.clone().unwrap_or_default();
    let subject = session.grants.subject.as_deref();
    [
        subject.map_or_else(
            || html! { "–" },
            |subject| person(subject, session.origin.name.as_deref()),
        ),
        html! { (foreign(session.origin.client.as_deref().unwrap_or_default())) " " code.muted { (stored.digest.short()) } },
        if stored.session.is_ok() {
            access_of(frame, &session)
        } else {
            badge("bad", frame.t("unreadable", "无法读取"))
        },
        frame.expiry(session.expires_at),
        html! { .actions {
            (button(frame, "end_session", stored.digest.as_str(), "small", frame.t("End", "断开")))
            @if let Some(subject) = subject { (revoke_person(frame, subject)) }
        } },
    ]
}

fn revoke_person(frame: &Frame, subject: &str) -> Markup {
    button(
        frame,
        "revoke_person",
        subject,
        "small danger",
        frame.t("Revoke person", "注销此人"),
    )
}

fn person(subject: &str, name: Option<&str>) -> Markup {
    html! { (foreign(subject)) @if let Some(name) = name { " " span.muted { (foreign(name)) } } }
}

fn inviter(frame: &Frame, identity: &Identity) -> Markup {
    html! { @if let Some(operator) = &identity.invited_by { " " small { (frame.t("invited by ", "邀请人 ")) (foreign(operator)) } } }
}

fn count_line(frame: &Frame, count: usize) -> Markup {
    html! { @if count > ROWS_SHOWN {
        p.hint { (frame.t(
            format!("These are {ROWS_SHOWN} of {count}. Search for the others."),
            format!("共 {count} 条，仅显示前 {ROWS_SHOWN} 条，其余请搜索。"),
        )) }
    } }
}

pub(super) fn invitations(frame: &Frame, open: &[(Digest, Invitation)], roles: &[String]) -> Markup {
    let row = |(key, Invitation { identity, expires_at }): &(Digest, Invitation)| {
        [
            person(&identity.subject, identity.name.as_deref()),
            html! { @for role in &identity.roles { (badge("", role)) " " } (inviter(frame, identity)) },
            frame.time(*expires_at),
            button(frame, "withdraw", key.as_str(), "small", frame.t("Withdraw", "撤回")),
        ]
    };
    html! {
        (frame.form("/admin", html! {
            input type="hidden" name="action" value="invite";
            .columns {
                div {
                    label for="subject" { (frame.t("Id, for the log and the audit", "账号（用于日志和审计）")) }
                    input #subject type="text" name="subject" required maxlength="256" placeholder="E1024";
                }
                div {
                    label for="name" { (frame.t("Name (optional)", "姓名（可不填）")) }
                    input #name type="text" name="name" maxlength="256";
                }
            }
            fieldset {
                legend { (frame.t("Roles", "角色")) }
                @for role in roles { label.inline { input type="checkbox" name="role" value=(role); (role) } }
                p.hint {
                    (frame.t("Roles that approve or operate are given only by ", "带审批或管理权限的角色只能通过命令行授予："))
                    code { "opsgate invite" }
                }
            }
            button.primary { (frame.t("Make an invitation", "生成邀请链接")) }
        }))
        @if !open.is_empty() {
            h3 { (frame.t("Not used yet", "尚未使用")) }
            (frame.table([frame.t("Person", "人员"), frame.t("Roles", "角色"), frame.t("Expires", "到期时间"), ""], open.iter().map(row)))
        }
    }
}
