//! The three ways to sign a browser in, and the way out.

use axum::{
    Form,
    extract::{
        Query,
        rejection::{FormRejection, QueryRejection},
    },
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use maud::html;
use opsgate_application::access::{ProviderAnswer, ProviderSignIn, ProviderSignInError};
use opsgate_domain::access::{ProviderError, RandomSecret, Way};
use serde::Deserialize;

use super::{Page, Problem, frame::foreign, visit::Visit};
use crate::web::site::INVITATION_PATH;

/// It must fit into a cookie.
const MAX_NEXT_BYTES: usize = 2800;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct InvitationFields {
    /// The secret, or the whole link as a person pasted it.
    #[serde(alias = "invitation")]
    key: String,
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProviderQuery {
    next: String,
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
    iss: Option<String>,
}

/// `next` is where the person goes afterwards.
pub(super) fn ways(visit: &Visit, next: &str) -> Page {
    let frame = &visit.frame;
    let query = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("next", next)
        .finish();
    let has_providers = !visit.site.providers.is_empty();
    let content = html! {
        p.lead {
            @if next.starts_with("/oauth/") {
                (frame.t("Sign in to connect your AI client.", "登录后即可连接你的 AI 客户端。"))
            } @else {
                (frame.t("This gateway lets your AI client use the company's systems, with your own permissions.", "通过本网关，你的 AI 客户端可以按你本人的权限使用公司系统。"))
            }
        }
        @for provider in &visit.site.providers {
            a.button.primary.block href={ "/sign-in/" (provider.way.as_str()) "?" (query) } {
                @if provider.way == Way::Freight {
                    (frame.t("Sign in through the freight system", "通过货运系统登录"))
                } @else {
                    (frame.t("Sign in with your company account", "使用公司账号登录"))
                }
            }
        }
        @if has_providers { p.divider { (frame.t("or", "或")) } }
        (frame.form(INVITATION_PATH, html! {
            input type="hidden" name="next" value=(next);
            label for="invitation" { (frame.t("Paste your invitation link", "粘贴你的邀请链接")) }
            input #invitation type="text" name="invitation" required autocomplete="off" spellcheck="false";
            button.block.primary[!has_providers] { (frame.t("Sign in with the invitation", "使用邀请登录")) }
        }))
        p.hint { (frame.t("No invitation? Ask ", "没有邀请？请联系")) (contact(visit)) (frame.t(".", "。")) }
    };
    frame.dialog(frame.t("Sign in", "登录"), content)
}

pub(super) fn contact(visit: &Visit) -> &str {
    visit
        .site
        .contact
        .as_deref()
        .unwrap_or(visit.frame.t("an operator of this gateway", "网关管理员"))
}

pub(super) async fn show_invitation(
    visit: Visit,
    query: Result<Query<InvitationFields>, QueryRejection>,
) -> Result<Page, Page> {
    let frame = &visit.frame;
    let secret = secret_in(&query.unwrap_or_default().key).ok_or_else(|| frame.problem(Problem::BadInvitation))?;
    let invitation = visit.stored(visit.site.invitations.look_at(&secret).await)?;
    let identity = invitation
        .ok_or_else(|| frame.problem(Problem::BadInvitation))?
        .identity;
    let content = html! {
        p.lead {
            (frame.t("This signs this browser in as ", "本浏览器将以此身份登录："))
            strong { (foreign(identity.name.as_ref().unwrap_or(&identity.subject))) }
            (frame.t(".", "。"))
        }
        @if let Some(person) = &frame.person { p.notice.warn {
            (frame.t("This ends your present sign-in as ", "这会退出当前的登录：")) (foreign(person.shown_name())) (frame.t(".", "。"))
        } }
        p { (frame.t(
            "The link works once. If you are reading this inside a chat program, open it in your computer's usual browser first.",
            "链接只能使用一次。如果你是在聊天软件里打开的，请先改用电脑上常用的浏览器打开。",
        )) }
        (frame.form(INVITATION_PATH, html! {
            input type="hidden" name="key" value=(secret.expose());
            button.primary.block { (frame.t("Sign in", "登录")) }
        }))
    };
    Ok(frame.dialog(frame.t("You are invited", "你收到了一份邀请"), content))
}

pub(super) async fn accept_invitation(
    visit: Visit,
    form: Result<Form<InvitationFields>, FormRejection>,
) -> Result<Response, Page> {
    let Form(fields) = form.unwrap_or_default();
    let bad_invitation = || visit.frame.problem(Problem::BadInvitation);
    let secret = secret_in(&fields.key).ok_or_else(bad_invitation)?;
    let cookie = visit
        .stored(visit.site.invitations.accept(&secret).await)?
        .ok_or_else(bad_invitation)?;
    Ok(signed_in(&visit, &cookie, Way::Invitation, &fields.next).await)
}

pub(super) async fn through_oidc(
    visit: Visit,
    headers: HeaderMap,
    query: Result<Query<ProviderQuery>, QueryRejection>,
) -> Result<Response, Page> {
    through(Way::Oidc, &visit, &headers, query.ok()).await
}

pub(super) async fn through_freight(
    visit: Visit,
    headers: HeaderMap,
    query: Result<Query<ProviderQuery>, QueryRejection>,
) -> Result<Response, Page> {
    through(Way::Freight, &visit, &headers, query.ok()).await
}

/// One address both starts a sign-in and takes the provider's answer.
async fn through(
    way: Way,
    visit: &Visit,
    headers: &HeaderMap,
    query: Option<Query<ProviderQuery>>,
) -> Result<Response, Page> {
    let provider = visit
        .site
        .provider(way)
        .ok_or_else(|| visit.frame.problem(Problem::NotFound))?;
    let redirect_uri = format!("{}/sign-in/{}", visit.address, way.as_str());
    let stale = || failed(visit, provider, ProviderSignInError::NotThisAttempt);
    let Query(query) = query.ok_or_else(stale)?;
    match (query.state, query.code, query.error) {
        (None, None, None) => {
            let (started, address) = provider
                .start(redirect_uri)
                .await
                .map_err(|error| failed(visit, provider, error.into()))?;
            let cookies = visit.site.cookies.starting(&started, own_page(&query.next));
            Ok((cookies, Redirect::to(&address)).into_response())
        }
        (Some(state), Some(code), None) => {
            let (started, next) = visit.site.cookies.attempt(headers).ok_or_else(stale)?;
            let answer = ProviderAnswer {
                state,
                code,
                issuer: query.iss,
            };
            let cookie = provider
                .finish(&started, redirect_uri, answer)
                .await
                .map_err(|error| failed(visit, provider, error))?;
            Ok(signed_in(visit, &cookie, way, &next).await)
        }
        _ => Err(failed(
            visit,
            provider,
            ProviderError::Refused("it sent an error, or no code".to_owned()).into(),
        )),
    }
}

pub(super) async fn sign_out(visit: Visit) -> Result<Response, Page> {
    if let Some(person) = &visit.frame.person {
        visit.stored(visit.site.sign_ins.end(&person.browser).await)?;
    }
    Ok((visit.site.cookies.signing_out(), Redirect::to("/")).into_response())
}

async fn signed_in(visit: &Visit, cookie: &RandomSecret, way: Way, next: &str) -> Response {
    // Its cookie is being replaced, and nobody could sign it out afterwards.
    if let Some(earlier) = &visit.frame.person {
        visit.site.sign_ins.end(&earlier.browser).await.ok();
    }
    (visit.site.cookies.signing_in(cookie, way), Redirect::to(own_page(next))).into_response()
}

fn failed(visit: &Visit, provider: &ProviderSignIn, error: ProviderSignInError) -> Page {
    tracing::warn!(way = provider.way.as_str(), cause = error.to_string(), "sign-in failed");
    visit.frame.problem(match error {
        ProviderSignInError::NotThisAttempt => Problem::StaleAttempt,
        ProviderSignInError::Provider(ProviderError::Unreachable(_)) => Problem::ProviderUnreachable,
        ProviderSignInError::Provider(ProviderError::Refused(_)) => Problem::ProviderRefused,
        ProviderSignInError::Store(_) => Problem::StoreFailed,
    })
}

/// People paste the link with words and punctuation around it, or only its secret.
fn secret_in(pasted: &str) -> Option<RandomSecret> {
    pasted
        .split(|character: char| !character.is_ascii_alphanumeric())
        .find_map(RandomSecret::parse)
}

/// Anything that could lead to another site becomes the home page.
fn own_page(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let starts_a_path = next
        .strip_prefix('/')
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_plain && starts_a_path && next.len() <= MAX_NEXT_BYTES {
        next
    } else {
        "/"
    }
}
