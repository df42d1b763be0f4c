use std::{num::NonZeroUsize, path::PathBuf};

use jiff::{
    Timestamp,
    civil::{DateTime, Time},
    tz::TimeZone,
};

use opsgate_domain::{
    date::typed_date,
    plant::{AuditEntry, AuditEvent, ConfirmedBy, HistoryQuery, PointPattern, PointWrite},
};
use serde::Serialize;

use crate::{config::Period, error::Error, terminal, wiring::App};

/// How many writes a table shows, unless an option says which.
const NEWEST_IN_A_TABLE: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  opsgate audit --project tower --point 'CH*.CHWS.SP' --since 24h")]
pub(crate) struct Options {
    /// Only writes to this project
    #[arg(long, value_name = "KEY")]
    project: Option<String>,
    /// Only writes that name this point; * is a wildcard
    #[arg(long, value_name = "ID", value_parser = pattern)]
    point: Option<PointPattern>,
    /// Only writes by this subject, such as E1024 or local:root
    #[arg(long, value_name = "NAME", value_parser = super::input::plain_text)]
    caller: Option<String>,
    /// From this time: 24h (ago), 2026-01-05, or "2026-01-05 08:00", in local time unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Option<Timestamp>,
    /// Up to this time; a date includes its whole day
    #[arg(long, value_name = "TIME", value_parser = until)]
    until: Option<Timestamp>,
    /// Only this many of the newest [default: all with --json or --since, else 50]
    #[arg(long, value_name = "COUNT")]
    limit: Option<NonZeroUsize>,
    /// Read this audit file instead of the gateway's audit; may be repeated
    #[arg(long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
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
    client: Option<&'a str>,
    project: &'a str,
    review: Option<&'a str>,
    confirmed_by: Option<&'a ConfirmedBy>,
    from: &'a str,
    points: &'a [PointWrite],
    detail: Option<&'a str>,
}

pub(super) async fn run(app: &App, options: Options) -> Result<(), Error> {
    let limit = match options.limit {
        Some(limit) => Some(limit.get()),
        None if options.json || options.since.is_some() => None,
        None => Some(NEWEST_IN_A_TABLE),
    };
    let query = HistoryQuery {
        projects: options.project.map(|project| vec![project]),
        point: options.point,
        caller: options.caller,
        since: options.since,
        until: options.until,
        limit,
        ..HistoryQuery::default()
    };
    let (source, history) = if options.files.is_empty() {
        (app.config.audit_name(), app.history())
    } else {
        ("those files".to_owned(), app.history_in(options.files))
    };
    let history = history.search(query).await?;

    for (source, count) in &history.unreadable {
        terminal::note(&format!(
            "{count} line(s) of {source} cannot be read and are not shown. Look at them there."
        ));
    }
    if history.has_more {
        terminal::note(&format!(
            "These are the newest {}. Use --limit or --since for older ones.",
            history.writes.len()
        ));
    }
    let listed: Vec<_> = history.writes.iter().map(Listed::of).collect();
    let headers = [
        "TIME",
        "OUTCOME",
        "PROJECT",
        "CALLER",
        "CONFIRMED BY",
        "FROM",
        "REQUEST",
        "POINTS",
        "DETAIL",
    ];
    let if_empty = format!("There is no write to show in {source}.");
    terminal::print_list(&listed, options.json, headers, Listed::row, &if_empty)?;
    if history.broken_files.is_empty() {
        return Ok(());
    }
    Err(Error::Failed(format!(
        "writes may be missing from this list, because these files cannot be read:\n{}",
        history.broken_files.join("\n")
    )))
}

impl<'a> Listed<'a> {
    fn of(entry: &'a AuditEntry) -> Self {
        Self {
            time: entry.time,
            request_id: &entry.request_id,
            outcome: entry.event,
            caller: entry.caller.as_deref(),
            client: entry.client.as_deref(),
            confirmed_by: entry.confirmed_by.as_ref(),
            from: &entry.from,
            project: &entry.project,
            review: entry.review.as_deref(),
            points: &entry.points,
            detail: entry.detail.as_deref(),
        }
    }

    fn row(&self) -> [String; 9] {
        let time = self
            .time
            .to_zoned_datetime(TimeZone::system())
            .strftime("%F %T %:z")
            .to_string();

        let points: Vec<_> = self
            .points
            .iter()
            .map(|point| format!("{}={}", point.point_id, point.value))
            .collect();
        [
            time,
            name_in_json(self.outcome),
            self.project.to_owned(),
            self.caller.unwrap_or("-").to_owned(),
            name_in_json(self.confirmed_by),
            self.from.to_owned(),
            self.request_id.to_owned(),
            points.join(" "),
            self.detail.unwrap_or_default().to_owned(),
        ]
    }
}

fn name_in_json(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or("-").to_owned()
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
