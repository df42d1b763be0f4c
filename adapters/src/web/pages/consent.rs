//! `/oauth/authorize`: a client asks to act for the person, who is asked every time.

use axum::{
    Extension, Form,
    extract::{
        Query,
        rejection::{FormRejection, QueryRejection},
    },
    http::StatusCode,
    response::{IntoResponse, Redirect as Redirection, Response},
};
use maud::{Markup, html};
use opsgate_application::access::{CodeRequest, ConnectError};
use opsgate_domain::access::{ClientClaim, KeyGrant, Person, Redirect, is_a_code_challenge, is_our_resource};
use serde::Deserialize;

use super::{Frame, Page, Problem, frame::foreign, home::no_grant, sign_in, visit::Visit};
use crate::web::layers::page_headers::FormLeavesTheSite;

const MAX_STATE_BYTES: usize = 1500;

/// Scopes are ignored: a session gets what the page says.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Parameters {
    response_type: String,
    client_id: String,
    redirect_uri: String,
    code_challenge: String,
    code_challenge_method: String,
    state: Option<String>,
    resource: String,
}

#[derive(Deserialize)]
pub(super) struct Answer {
    decision: Decision,
    write: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decision {
    Allow,
    Deny,
}

/// A request whose redirect may be followed.
struct Asking {
    request: CodeRequest,
    state: Option<String>,
    /// What else is wrong with it, as OAuth's error and our description.
    fault: Option<(&'static str, &'static str)>,
}

pub(super) async fn ask(visit: Visit, query: Result<Query<Parameters>, QueryRejection>) -> Result<Response, Page> {
    let asking = Asking::read(&visit, query)?;
    if let Some((error, description)) = asking.fault {
        return Ok(asking.answer(&visit, &[("error", error), ("error_description", description)]));
    }
    let page = match &visit.frame.person {
        Some(person) => page(&visit, person, &asking.request),
        None => return Ok(sign_in::ways(&visit, &visit.target).into_response()),
    };
    Ok((Extension(FormLeavesTheSite), page).into_response())
}

pub(super) async fn decide(
    visit: Visit,
    query: Result<Query<Parameters>, QueryRejection>,
    form: Result<Form<Answer>, FormRejection>,
) -> Result<Response, Page> {
    let asking = Asking::read(&visit, query)?;
    let Some(person) = &visit.frame.person else {
        return Err(sign_in::ways(&visit, &visit.target).with_status(StatusCode::UNAUTHORIZED));
    };
    let (Ok(Form(answer)), None) = (form, asking.fault) else {
        return Err(visit.frame.problem(Problem::BadForm));
    };
    if answer.decision == Decision::Deny {
        return Ok(asking.answer(&visit, &[("error", "access_denied")]));
    }
    match visit
        .site
        .connections
        .consent(person, &asking.request, is_ticked(answer.write.as_deref()))
        .await
    {
        Ok(code) => Ok(asking.answer(&visit, &[("code", code.expose())])),
        Err(ConnectError::Store(error)) => Err(visit.frame.store_failed(error)),
        Err(_) => Ok(asking.answer(&visit, &[("error", "access_denied")])),
    }
}

impl Asking {
    /// A redirect that was not accepted is never followed, not even with an error.
    fn read(visit: &Visit, query: Result<Query<Parameters>, QueryRejection>) -> Result<Self, Page> {
        let Query(given) = query.unwrap_or_default();
        let client = ClientClaim::from_id(&given.client_id)
            .filter(|_| given.state.as_deref().unwrap_or_default().len() <= MAX_STATE_BYTES);
        let client = client.ok_or_else(|| visit.frame.problem(Problem::UnknownClient))?;
        let redirect = Redirect::accepted(&given.redirect_uri, &visit.site.redirect_prefixes);
        let redirect = redirect.filter(|redirect| client.has_registered(redirect));
        let redirect = redirect.ok_or_else(|| visit.frame.problem(Problem::ForeignRedirect))?;

        let fault = if given.response_type.is_empty() {
            Some(("invalid_request", "response_type is required"))
        } else if given.response_type != "code" {
            Some(("unsupported_response_type", "response_type must be code"))
        } else if given.code_challenge_method != "S256" || !is_a_code_challenge(&given.code_challenge) {
            Some(("invalid_request", "PKCE with S256 is required"))
        } else if !given.resource.is_empty() && !is_our_resource(&given.resource, &visit.address) {
            Some(("invalid_target", "the resource is not this gateway"))
        } else {
            None
        };
        let request = CodeRequest {
            client_id: given.client_id,
            client_name: client.name,
            redirect,
            code_challenge: given.code_challenge,
        };
        Ok(Self {
            request,
            state: given.state,
            fault,
        })
    }

    fn answer(&self, visit: &Visit, outcome: &[(&str, &str)]) -> Response {
        let mut parameters = outcome.to_vec();
        parameters.extend(self.state.as_deref().map(|state| ("state", state)));
        parameters.push(("iss", &visit.address));
        Redirection::to(&self.request.redirect.with_parameters(&parameters)).into_response()
    }
}

fn page(visit: &Visit, person: &Person, request: &CodeRequest) -> Page {
    let frame = &visit.frame;
    let deny = html! { button name="decision" value="deny" { (frame.t("Deny", "拒绝")) } };
    if !person.has_a_grant() {
        let content = html! { (no_grant(visit, person)) (frame.form(&visit.target, html! { .actions { (deny) } })) };
        return frame.dialog(frame.t("You have no access yet", "你还没有任何权限"), content);
    }
    let days = visit.site.connections.lifetime_for(person.identity.way).as_secs_f64() / 86_400.0;
    let content = html! {
        p.lead {
            @if request.client_name.is_empty() {
                (frame.t("A program without a name wants to act for you.", "一个未提供名称的程序请求以你的身份使用网关。"))
            } @else {
                (frame.t("A program that calls itself ", "一个自称 "))
                strong { (foreign(&request.client_name)) }
                (frame.t(" wants to act for you.", " 的程序请求以你的身份使用网关。"))
            }
        }
        dl.facts {
            dt { (frame.t("You are", "你的身份")) }
            dd { (foreign(person.shown_name())) }
            dt { (frame.t("It returns to", "授权发往")) }
            dd {
                code { (request.redirect.place()) }
                @if request.redirect.is_loopback() { br; small { (frame.t("A program on this computer", "本机上的程序")) } }
            }
            dt { (frame.t("It can read", "可以读取")) }
            dd { (what_it_reads(frame, person)) }
            dt { (frame.t("For", "有效期")) }
            dd { (format!("{}", (days * 100.0).round() / 100.0)) (frame.t(" days, or until you end it", " 天，可随时在首页断开")) }
        }
        (frame.form(&visit.target, html! {
            (write_box(frame, person))
            p.hint { (frame.t(
                "Nothing vouches for that name. Allow this only if you have just started it yourself, in your own client.",
                "该名称未经核实。只有当你刚刚在自己的客户端里发起登录时，才应允许。",
            )) }
            .actions { (deny) button.primary name="decision" value="allow" { (frame.t("Allow", "允许")) } }
        }))
    };
    frame.dialog(frame.t("Connect this client?", "连接此客户端？"), content)
}

fn what_it_reads(frame: &Frame, person: &Person) -> Markup {
    let role = &person.role;
    html! {
        ul.plain {
            @if person.identity.freight_token.is_some() {
                li { (frame.t("The freight system, as you", "货运系统（与你本人的权限相同）")) }
            }
            @if !role.projects.is_empty() { li { (frame.t("Plant projects: ", "能源站项目：")) (keys(frame, &role.projects)) } }
            @if !role.services.is_empty() { li { (frame.t("Services: ", "其他系统：")) (keys(frame, &role.services)) } }
        }
    }
}

/// It is off until the person ticks it, and absent for those who may not write.
pub(super) fn write_box(frame: &Frame, person: &Person) -> Markup {
    html! {
        @if person.may_write() {
            label.choice {
                input type="checkbox" name="write";
                span {
                    strong { (frame.t("Also let it write set points", "同时允许写入设定值")) }
                    small { (frame.t("This moves real equipment. Projects: ", "写入会改变真实设备的运行。项目：")) (keys(frame, &person.role.write)) }
                }
            }
        }
    }
}

pub(super) fn is_ticked(checkbox: Option<&str>) -> bool {
    checkbox.is_some_and(|value| ["on", "true", "1", "yes"].contains(&value))
}

fn keys(frame: &Frame, grant: &KeyGrant) -> String {
    match grant {
        KeyGrant::All => frame.t("all", "全部").to_owned(),
        KeyGrant::Only(keys) => keys.join(frame.t(", ", "、")),
    }
}
