//! What every page has around its content, and the pieces that several pages share.

use axum::{
    http::{HeaderMap, StatusCode, header::ACCEPT_LANGUAGE},
    response::{Html, IntoResponse, Response},
};
use jiff::{Timestamp, tz::TimeZone};
use maud::{DOCTYPE, Markup, html};
use opsgate_application::Language;
use opsgate_domain::{
    access::{Person, Way},
    text::printable,
};

use crate::web::layers::forgery::FORM_KEY;

pub(in crate::web) struct Frame {
    pub language: Language,
    pub time_zone: TimeZone,
    pub person: Option<Person>,
    pub form_key: String,
    /// Marks the current page in the navigation.
    pub path: String,
    /// The page that a stdio gateway serves stands alone.
    pub has_home: bool,
}

pub(in crate::web) struct Page {
    status: StatusCode,
    html: String,
}

impl Frame {
    pub(in crate::web) fn for_a_stranger(headers: &HeaderMap) -> Self {
        let wanted = headers.get(ACCEPT_LANGUAGE).and_then(|header| header.to_str().ok());
        Self {
            language: preferred_language(wanted.unwrap_or_default()),
            time_zone: TimeZone::UTC,
            person: None,
            form_key: String::new(),
            path: String::new(),
            has_home: true,
        }
    }

    /// The text in the reader's language.
    pub(super) fn t<T>(&self, english: T, chinese: T) -> T {
        self.language.pick(english, chinese)
    }

    pub(super) fn page(&self, title: &str, content: Markup) -> Page {
        self.render(title, "wide", content)
    }

    /// One card in the middle, for a page that asks one thing.
    pub(super) fn dialog(&self, title: &str, content: Markup) -> Page {
        self.render(title, "narrow", html! { .card { h1 { (title) } (content) } })
    }

    fn render(&self, title: &str, width: &str, content: Markup) -> Page {
        let html = html! {
            (DOCTYPE)
            html lang=(self.t("en", "zh-CN")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (title) " · opsgate" }
                    link rel="stylesheet" href="/style.css";
                    link rel="icon" href="/icon.svg";
                }
                body {
                    header { .bar {
                        a.brand href=[self.has_home.then_some("/")] { img src="/icon.svg" alt="" width="24" height="24"; "opsgate" }
                        @if let Some(person) = &self.person { (self.navigation(person)) }
                    } }
                    main class=(width) { (content) }
                }
            }
        };
        Page {
            status: StatusCode::OK,
            html: html.into_string(),
        }
    }

    fn navigation(&self, person: &Person) -> Markup {
        let link = |path: &str, label: &str| {
            html! {
                a href=(path) aria-current=[(self.path == path).then_some("page")] { (label) }
            }
        };
        html! {
            nav aria-label=(self.t("Main", "主导航")) {
                (link("/", self.t("Home", "首页")))
                @if !person.overseen_projects().is_empty() { (link("/writes", self.t("Writes", "写入"))) }
                @if person.role.is_operator { (link("/admin", self.t("Admin", "管理"))) }
            }
            (self.form("/sign-out", html! { button.plain { (self.t("Sign out", "退出登录")) } }))
        }
    }

    pub(super) fn form(&self, action: &str, content: Markup) -> Markup {
        html! {
            form method="post" action=(action) {
                input type="hidden" name=(FORM_KEY) value=(self.form_key);
                (content)
            }
        }
    }

    pub(super) fn time(&self, moment: Timestamp) -> Markup {
        let local = moment.to_zoned_datetime(self.time_zone.clone());
        html! { time datetime=(format!("{moment:.0}")) title=(local.strftime("%F %T %:z")) { (local.strftime("%F %R")) } }
    }

    pub(super) fn expiry(&self, moment: Option<Timestamp>) -> Markup {
        moment.map_or_else(
            || html! { (self.t("Not stated", "未设置")) },
            |moment| self.time(moment),
        )
    }

    pub(super) fn way(&self, way: Way) -> &'static str {
        match way {
            Way::Invitation => self.t("Invitation", "邀请链接"),
            Way::Oidc => self.t("Company account", "公司账号"),
            Way::Freight => self.t("Freight system", "货运系统"),
        }
    }

    /// At phone width, each row becomes a block, and each cell shows its column's heading.
    pub(super) fn table<const N: usize>(
        &self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [Markup; N]>,
    ) -> Markup {
        html! {
            table.stacking {
                thead { tr { @for heading in headings {
                    @if heading.is_empty() { td {} } @else { th scope="col" { (heading) } }
                } } }
                tbody { @for row in rows {
                    tr { @for (cell, heading) in row.into_iter().zip(headings) { td data-label=(heading) { div { (cell) } } } }
                } }
            }
        }
    }
}

/// Text that an agent, a client or a back end chose. It can neither hide characters nor reorder its neighbours.
pub(super) fn foreign(text: &str) -> Markup {
    html! { bdi { (printable(text)) } }
}

/// `tone` is `good`, `warn`, `bad`, or empty.
pub(super) fn badge(tone: &str, text: &str) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

fn preferred_language(accept_language: &str) -> Language {
    let mut best = (0.0, Language::English);
    for wish in accept_language.to_lowercase().split(',') {
        let (tag, quality) = wish.split_once(';').unwrap_or((wish, "q=1"));
        let quality: f32 = quality.trim().trim_start_matches("q=").parse().unwrap_or_default();
        let language = match tag.trim().split('-').next() {
            Some("zh") => Language::Chinese,
            Some("en") => Language::English,
            _ => continue,
        };
        if quality > best.0 {
            best = (quality, language);
        }
    }
    best.1
}

impl Page {
    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, Html(self.html)).into_response()
    }
}
