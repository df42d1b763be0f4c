use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use opsgate_domain::{
    date::typed_date,
    plant::{AuditEntry, AuditEvent, Limit, PointRule, PointWrite},
};
use serde::Serialize;

use crate::{config::Period, error::Error, terminal, wiring::App};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  opsgate audit --project tower --point 'CH*.CHWS.SP' --since 24h")]
pub(crate) struct Options {
    /// Only writes to this project
    #[arg(long, value_name = "KEY")]
    project: Option<String>,
    /// Only writes that name this point; * is a wildcard
    #[arg(long, value_name = "ID", value_parser = pattern)]
    point: Option<PointRule>,
    /// From this time: 24h (ago), 2026-01-05, or "2026-01-05 08:00", in local time unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Option<Timestamp>,
    /// Up to this time; a date includes its whole day
    #[arg(long, value_name = "TIME", value_parser = until)]
    until: Option<Timestamp>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listed<'a> {
    time: Timestamp,
    request_id: &'a str,
    outcome: AuditEvent,
    caller: Option<&'a str>,
    project: &'a str,
    review: Option<&'a str>,
    points: &'a [PointWrite],
    detail: Option<&'a str>,
}

pub(super) fn run(app: &App, options: &Options) -> Result<(), Error> {
    let trail = app.audit.read(|entry| options.wants(entry))?;
    if let Some(first) = trail.unreadable_lines.first() {
        let (count, path) = (trail.unreadable_lines.len(), app.audit.0.display());
        terminal::note(&format!(
            "{count} line(s) of {path} cannot be read and are not shown, from line {first} on. Look at them there."
        ));
    }
    let listed: Vec<_> = trail.writes.iter().map(Listed::of).collect();
    match (options.json, listed.is_empty()) {
        (true, _) => terminal::print_json(&listed)?,
        (false, true) => terminal::note(&format!("There is no write to show in {}.", app.audit.0.display())),
        (false, false) => terminal::print_table(
            ["TIME", "OUTCOME", "PROJECT", "CALLER", "REQUEST", "POINTS", "DETAIL"],
            listed.iter().map(Listed::row),
        )?,
    }
    Ok(())
}

impl Options {
    fn wants(&self, entry: &AuditEntry) -> bool {
        self.project.as_ref().is_none_or(|project| *project == entry.project)
            && self
                .point
                .as_ref()
                .is_none_or(|pattern| entry.points.iter().any(|point| pattern.concerns(&point.point_id)))
            && self.since.is_none_or(|since| since <= entry.time)
            && self.until.is_none_or(|until| entry.time <= until)
    }
}

impl<'a> Listed<'a> {
    fn of(entry: &'a AuditEntry) -> Self {
        Self {
            time: entry.time,
            request_id: &entry.request_id,
            // An intent that nothing followed: the write may or may not have arrived.
            outcome: if entry.event == AuditEvent::Intent {
                AuditEvent::Unknown
            } else {
                entry.event
            },
            caller: entry.caller.as_deref(),
            project: &entry.project,
            review: entry.review.as_deref(),
            points: &entry.points,
            detail: entry.detail.as_deref(),
        }
    }

    fn row(&self) -> [String; 7] {
        let time = self
            .time
            .to_zoned_datetime(TimeZone::system())
            .strftime("%F %T %:z")
            .to_string();
        let outcome = serde_json::json!(self.outcome).as_str().unwrap_or_default().to_owned();
        let points: Vec<_> = self
            .points
            .iter()
            .map(|point| format!("{}={}", point.point_id, point.value))
            .collect();
        [
            time,
            outcome,
            self.project.to_owned(),
            self.caller.unwrap_or("-").to_owned(),
            self.request_id.to_owned(),
            points.join(" "),
            self.detail.unwrap_or_default().to_owned(),
        ]
    }
}

fn pattern(text: &str) -> Result<PointRule, &'static str> {
    PointRule::new(text.trim(), Limit::AnyValue).ok_or("must be a point id, perhaps with *")
}

fn since(text: &str) -> Result<Timestamp, &'static str> {
    time(text, jiff::civil::Time::MIN)
}

fn until(text: &str) -> Result<Timestamp, &'static str> {
    time(text, jiff::civil::Time::MAX)
}

fn time(text: &str, time_of_a_date: jiff::civil::Time) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(text.parse::<Period>().ok()?.0).ok();
    let date = || Some(typed_date(text).ok()?.to_datetime(time_of_a_date));
    let local = || {
        TimeZone::system()
            .to_timestamp(date().or_else(|| text.parse::<DateTime>().ok())?)
            .ok()
    };
    text.parse()
        .ok()
        .or_else(ago)
        .or_else(local)
        .ok_or("must be like 24h, 2026-01-05 or \"2026-01-05 08:00\"")
}
