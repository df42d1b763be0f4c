use jiff::{
    Timestamp,
    civil::{DateTime, Time},
    tz::TimeZone,
};
use opsgate_application::admin::HistoryQuery;
use opsgate_domain::{
    date::typed_date,
    plant::{AuditEntry, AuditEvent, AuditFilter, PointPattern, PointWrite},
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
    point: Option<PointPattern>,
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

pub(super) async fn run(app: &App, options: Options) -> Result<(), Error> {
    let query = HistoryQuery {
        filter: AuditFilter {
            project: options.project,
            point: options.point,
        },
        since: options.since,
        until: options.until,
    };
    let history = app.history().search(&query).await?;
    let path = app.config.audit_file().display().to_string();
    if let Some(first) = history.unreadable_lines.first() {
        let count = history.unreadable_lines.len();
        terminal::note(&format!(
            "{count} line(s) of {path} cannot be read and are not shown, from line {first} on. Look at them there."
        ));
    }
    let listed: Vec<_> = history.writes.iter().map(Listed::of).collect();
    let headers = ["TIME", "OUTCOME", "PROJECT", "CALLER", "REQUEST", "POINTS", "DETAIL"];
    let if_empty = format!("There is no write to show in {path}.");
    Ok(terminal::print_list(
        &listed,
        options.json,
        headers,
        Listed::row,
        &if_empty,
    )?)
}

impl<'a> Listed<'a> {
    fn of(entry: &'a AuditEntry) -> Self {
        Self {
            time: entry.time,
            request_id: &entry.request_id,
            outcome: entry.event,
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

fn pattern(text: &str) -> Result<PointPattern, &'static str> {
    text.trim().parse().or(Err("must be a point id, perhaps with *"))
}

fn since(text: &str) -> Result<Timestamp, &'static str> {
    moment(text, Time::MIN)
}

fn until(text: &str) -> Result<Timestamp, &'static str> {
    moment(text, Time::MAX)
}

/// A date alone stands for its `time_of_day`.
fn moment(text: &str, time_of_day: Time) -> Result<Timestamp, &'static str> {
    const EXPECTED: &str = "must be like 24h, 2026-01-05 or \"2026-01-05 08:00\"";
    if let Ok(with_offset) = text.parse() {
        return Ok(with_offset);
    }
    if let Ok(Period(ago)) = text.parse() {
        return Timestamp::now().checked_sub(ago).or(Err(EXPECTED));
    }
    let local = match typed_date(text) {
        Ok(date) => date.to_datetime(time_of_day),
        Err(_) => text.parse::<DateTime>().or(Err(EXPECTED))?,
    };
    TimeZone::system().to_timestamp(local).or(Err(EXPECTED))
}
