//! `/writes`: the history of a person's projects.

mod chart;

use axum::{
    extract::{Query, rejection::QueryRejection},
    http::StatusCode,
};
use jiff::{Timestamp, civil::Time};
use maud::{Markup, html};
use opsgate_domain::{
    date::typed_date,
    plant::{AuditEntry, AuditEvent, ConfirmedBy, History, HistoryQuery, PointPattern, PointWrite},
    text::{FullWidth, MAX_TEXT_CHARS, cleaned, first_chars},
};
use serde::Deserialize;

use super::{
    Frame, Page, Problem,
    frame::{badge, foreign},
    visit::SignedIn,
};

const WRITES_SHOWN: usize = 50;
const POINTS_UNFOLDED: usize = 3;

#[derive(Default, Clone, Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    project: String,
    point: String,
    person: String,
    since: String,
    /// A date, or for the link to older writes an exact time.
    until: String,
}

pub(super) async fn show(
    SignedIn(visit, person): SignedIn,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Page, Page> {
    let (frame, back_ends, Query(filter)) = (&visit.frame, &visit.site.back_ends, filter.unwrap_or_default());
    let own = person.overseen_projects();
    if own.is_empty() {
        return Err(frame.problem(Problem::NotAllowed));
    }
    let mut projects = back_ends.projects_with_a_policy();
    projects.retain(|key| own.covers(key));

    let (status, found) = match filter.query(frame) {
        Err(problem) => (
            StatusCode::BAD_REQUEST,
            html! { p.notice.bad role="alert" { (problem) } },
        ),
        Ok(query) => {
            let point = query.point.clone();
            let history = visit.stored(back_ends.writes_for(&person, query).await)?;
            let chart = point
                .as_ref()
                .and_then(|point| chart::of(frame, back_ends, &history.writes, point));
            (
                StatusCode::OK,
                html! { (chart.unwrap_or_default()) section.card { (listed(frame, &history, &filter, point.as_ref())) } },
            )
        }
    };
    let title = frame.t("Writes", "写入记录");
    let content = html! {
        .heading {
            h1 { (title) }
            p.muted { (frame.t("What the gateway sent, and not the points' present values.", "这里是网关发出的写入，不是点位的当前值。")) }
        }
        section.card { (filter.form(frame, &projects)) }
        (found)
    };
    Ok(frame.page(title, content).with_status(status))
}

impl Filter {
    fn query(&self, frame: &Frame) -> Result<HistoryQuery, &'static str> {
        let given = |text: &str| {
            Some(cleaned(first_chars(text, MAX_TEXT_CHARS), FullWidth::LettersAndDigits))
                .filter(|text| !text.is_empty())
        };
        let moment = |text: &str, time| -> Result<Option<Timestamp>, _> {
            let Some(text) = given(text) else { return Ok(None) };
            let of_a_day = || {
                frame
                    .time_zone
                    .to_timestamp(typed_date(&text).ok()?.to_datetime(time))
                    .ok()
            };
            let moment = text.parse().ok().or_else(of_a_day);
            moment.map(Some).ok_or(frame.t(
                "Write a date with its year first, as in 2026-01-05.",
                "日期请把年份写在前面，如 2026-01-05。",
            ))
        };
        let point = given(&self.point).map(|point| point.parse()).transpose();
        Ok(HistoryQuery {
            projects: given(&self.project).map(|project| vec![project]),
            point: point.or(Err(frame.t(
                "That is no point id. A * stands for any part.",
                "点位格式不正确，可用 * 代表任意部分。",
            )))?,
            caller: given(&self.person),
            since: moment(&self.since, Time::MIN)?,
            until: moment(&self.until, Time::MAX)?,
            limit: Some(WRITES_SHOWN),
            ..HistoryQuery::default()
        })
    }

    fn link(&self) -> String {
        let fields = [
            ("project", &self.project),
            ("point", &self.point),
            ("person", &self.person),
            ("since", &self.since),
            ("until", &self.until),
        ];
        let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
        url::form_urlencoded::Serializer::for_suffix("/writes?".to_owned(), "/writes?".len())
            .extend_pairs(given)
            .finish()
    }

    fn form(&self, frame: &Frame, projects: &[String]) -> Markup {
        let field = |name: &str, label: &str, kind: &str, value: &str| {
            html! {
                div { label for=(name) { (label) } input id=(name) type=(kind) name=(name) value=(value); }
            }
        };
        html! { form.columns method="get" action="/writes" role="search" {
            div {
                label for="project" { (frame.t("Project", "项目")) }
                select #project name="project" {
                    option value="" { (frame.t("All of mine", "我的全部项目")) }
                    @for key in projects { option selected[*key == self.project] { (key) } }
                }
            }
            (field("point", frame.t("Point, or CH*", "点位（可用 *）"), "text", &self.point))
            (field("person", frame.t("Person's id", "人员账号"), "text", &self.person))
            (field("since", frame.t("From", "开始日期"), "date", &self.since))
            (field("until", frame.t("To", "结束日期"), "date", &self.until))
            button { (frame.t("Search", "搜索")) }
        } }
    }
}

fn listed(frame: &Frame, history: &History, filter: &Filter, wanted: Option<&PointPattern>) -> Markup {
    let row = |write: &AuditEntry| {
        [
            frame.time(write.time),
            html! { (outcome(frame, write.event)) @if let Some(detail) = &write.detail { br; small lang="en" { (foreign(detail)) } } },
            html! { code { (foreign(&write.project)) } },
            html! {
                (foreign(write.caller.as_deref().unwrap_or("–")))
                @if let Some(ConfirmedBy::Browser(by)) = &write.confirmed_by { br; small { (frame.t("allowed by ", "批准人 ")) (foreign(by)) } }
            },
            points(frame, write, wanted),
        ]
    };
    let headings = [
        frame.t("Time", "时间"),
        frame.t("Outcome", "结果"),
        frame.t("Project", "项目"),
        frame.t("Person", "人员"),
        frame.t("Points", "点位"),
    ];
    let oldest = history.writes.last().filter(|_| history.has_more);
    html! {
        @if history.writes.is_empty() {
            p.empty { (frame.t("No write was found.", "没有找到写入记录。")) }
        } @else {
            (frame.table(headings, history.writes.iter().map(row)))
        }
        @if history.unreadable.len() + history.broken_files.len() > 0 {
            p.notice.warn { (frame.t("Some lines of the audit cannot be read, so a write may be missing here.", "审计记录中有无法读取的行，这里可能缺少部分写入。")) }
        }
        // From the oldest one's own time, so that none with the same time is passed over.
        @if let Some(oldest) = oldest {
            .actions { a.button href=(Filter { until: oldest.time.to_string(), ..filter.clone() }.link()) { (frame.t("Older", "更早的记录")) } }
        }
    }
}

/// Those that were searched for come first.
fn points(frame: &Frame, write: &AuditEntry, wanted: Option<&PointPattern>) -> Markup {
    let mut points = Vec::from_iter(&write.points);
    points.sort_by_key(|point| !wanted.is_some_and(|wanted| wanted.matches_in_any_case(&point.point_id)));
    let (first, rest) = points.split_at(points.len().min(POINTS_UNFOLDED));
    let linked = |point: &PointWrite| {
        let link = Filter {
            project: write.project.clone(),
            point: point.point_id.clone(),
            ..Filter::default()
        }
        .link();
        html! { a href=(link) { code { (foreign(&point.point_id)) } } " = " strong { (foreign(&point.value)) } }
    };
    html! {
        ul.plain.spaced { @for point in first { li { (linked(point)) } } }
        @if !rest.is_empty() { details {
            summary { (frame.t(format!("{} more", rest.len()), format!("其余 {} 个", rest.len()))) }
            ul.plain { @for point in rest { li { (foreign(&point.point_id)) " = " (foreign(&point.value)) } } }
        } }
    }
}

fn outcome(frame: &Frame, event: AuditEvent) -> Markup {
    let (tone, english, chinese) = match event {
        AuditEvent::Sent => ("good", "sent", "已发送"),
        AuditEvent::Pending => ("warn", "pending", "待审批"),
        AuditEvent::Denied => ("", "denied", "已拒绝"),
        AuditEvent::Expired => ("", "expired", "已过期"),
        AuditEvent::Refused => ("", "refused", "网关拒绝"),
        AuditEvent::NotSent => ("", "not sent", "未发送"),
        AuditEvent::RefusedByPlatform => ("bad", "refused by the platform", "平台拒绝"),
        AuditEvent::Unknown | AuditEvent::Intent => ("bad", "unknown", "结果未知"),
        AuditEvent::Paused => ("warn", "writes paused", "暂停写入"),
        AuditEvent::Resumed => ("", "writes resumed", "恢复写入"),
    };
    badge(tone, frame.t(english, chinese))
}
