//! Where one argument goes in a request, and how its value is spelt there.

use std::collections::BTreeMap;

use jiff::{
    civil::{Date, Time, date},
    fmt::strtime,
    tz::TimeZone,
};
use opsgate_domain::{
    rest::Unsendable,
    setting::SettingError,
    tool::{Argument, ArgumentKind, DayEdge},
};
use reqwest::header::HeaderName;
use serde_json::Value;

use super::{ArgumentWire, BodyFormat, Convention, EndpointSettings, Habits, ListStyle, Method, Place};

/// They would change the method, the route, who is asking or from where, or how the request is read.
const RESERVED_HEADERS: &str = "accept accept-encoding authorization client-ip connection cookie expect forwarded host proxy \
    te trailer transfer-encoding true-client-ip upgrade user-agent via x-client-ip x-http-method x-http-method-override \
    x-method-override x-real-ip x-request-id x-requested-with x-rewrite-url";
const RESERVED_HEADER_STARTS: [&str; 4] = ["content-", "proxy-", "x-forwarded", "x-original-"];
const METHOD_OVERRIDE: &str = "_method";
/// The query parameter from which ThinkPHP takes the route, if a request has it.
const THINKPHP_ROUTE: &str = "s";

pub(super) struct ArgumentMapping {
    /// The back end's.
    pub name: String,
    pub destination: Destination,
    /// `None` where JSON has lists of its own.
    pub list: Option<ListStyle>,
    values: BTreeMap<String, Value>,
    date: Option<DateSpelling>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Destination {
    Path,
    Query,
    Body,
    Header(HeaderName),
}

struct DateSpelling {
    format: DateFormat,
    edge: DayEdge,
}

enum DateFormat {
    UnixSeconds(TimeZone),
    UnixMilliseconds(TimeZone),
    Pattern(String, Option<TimeZone>),
}

impl ArgumentMapping {
    pub(super) fn new(habits: &Habits, endpoint: &EndpointSettings, argument: &Argument) -> Result<Self, SettingError> {
        let wire = endpoint.arguments.get(&argument.name).cloned().unwrap_or_default();
        let name = wire.name.as_deref().unwrap_or(&argument.name).trim().to_owned();
        let mapping = || {
            let destination = destination(habits, endpoint, argument, &wire, &name)?;
            let is_in_json = destination == Destination::Body && endpoint.body != Some(BodyFormat::Form);
            let mut values = wire.values.clone();
            let is_flag_for_php =
                habits.convention == Convention::ThinkPhp && matches!(argument.kind, ArgumentKind::Boolean);
            if is_flag_for_php && !is_in_json && values.is_empty() {
                // PHP takes the text `false` for true.
                values = BTreeMap::from([("true".to_owned(), 1.into()), ("false".to_owned(), 0.into())]);
            }
            Ok(Self {
                list: list_style(habits, argument, wire.list, &destination, is_in_json)?,
                date: wire
                    .date_format
                    .as_deref()
                    .map(|format| DateSpelling::new(format, argument, habits))
                    .transpose()?,
                values,
                name: name.clone(),
                destination,
            })
        };
        mapping().map_err(|problem: String| SettingError::new(format!("arguments.{}", argument.name), problem))
    }

    /// The value as the back end wants it.
    pub(super) fn convert(&self, value: &Value) -> Result<Value, Unsendable> {
        if let Some(spelling) = &self.date {
            let date = text_of(value).parse().ok().and_then(|date| spelling.spell(date).ok());
            return date.ok_or(Unsendable::DateOutOfRange);
        }
        if let (Some(ListStyle::Comma), Value::Array(items)) = (self.list, value) {
            let items: Vec<_> = items.iter().map(text_of).collect();
            if items.iter().any(|item| item.contains(',')) {
                return Err(Unsendable::CommaInItem);
            }
            return Ok(items.join(",").into());
        }
        if self.values.is_empty() {
            return Ok(value.clone());
        }
        Ok(self.values.get(&text_of(value)).unwrap_or(value).clone())
    }
}

/// A plain value as it stands outside JSON.
pub fn text_of(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        // Many back ends cannot read `1e-7`.
        (_, Some(number)) if value.to_string().contains('e') => number.to_string(),
        _ => value.to_string(),
    }
}

fn destination(
    habits: &Habits,
    endpoint: &EndpointSettings,
    argument: &Argument,
    wire: &ArgumentWire,
    name: &str,
) -> Result<Destination, String> {
    if endpoint.path.arguments().any(|in_path| in_path == argument.name) {
        if wire.place.is_some() || wire.name.is_some() {
            return Err("is in the path, so it takes neither name nor in".to_owned());
        }
        return Ok(Destination::Path);
    }
    let destination = match (wire.place, endpoint.method) {
        (Some(Place::Header), _) => Destination::Header(name.parse().or(Err("needs the name of an HTTP header"))?),
        (Some(Place::Query), _) | (None, Method::Get) => Destination::Query,
        (Some(Place::Body) | None, Method::Post) => Destination::Body,
        (Some(Place::Body), Method::Get) => {
            return Err("cannot go in the body of a GET. Remove in, or use POST".to_owned());
        }
    };
    if is_reserved(habits, name, &destination) {
        return Err(
            "has a name by which an agent could set the credential, the method or the route. Use another".to_owned(),
        );
    }
    Ok(destination)
}

fn is_reserved(habits: &Habits, name: &str, destination: &Destination) -> bool {
    let name = as_php_reads_it(name);
    let is_it = |reserved: &str| as_php_reads_it(reserved) == name;
    let is_reserved_there = match destination {
        Destination::Header(_) => {
            RESERVED_HEADERS.split_whitespace().any(is_it)
                || RESERVED_HEADER_STARTS.iter().any(|start| name.starts_with(start))
        }
        Destination::Query => habits.convention == Convention::ThinkPhp && is_it(THINKPHP_ROUTE),
        Destination::Path | Destination::Body => false,
    };
    is_reserved_there || is_it(&habits.credential_name) || overrides_the_method(&name)
}

pub(super) fn overrides_the_method(name: &str) -> bool {
    as_php_reads_it(name) == as_php_reads_it(METHOD_OVERRIDE)
}

/// PHP takes `x_a` for the header `X-A`, `a.b` for the parameter `a_b`, and `a[]` for `a`.
fn as_php_reads_it(name: &str) -> String {
    let without_brackets = name.split('[').next().unwrap_or(name);
    without_brackets.to_lowercase().replace(['_', '.', ' '], "-")
}

fn list_style(
    habits: &Habits,
    argument: &Argument,
    stated: Option<ListStyle>,
    destination: &Destination,
    is_in_json: bool,
) -> Result<Option<ListStyle>, String> {
    let takes_one_text = matches!(destination, Destination::Path | Destination::Header(_));
    match stated {
        Some(_) if !argument.kind.is_list() => Err("is no list. Remove list".to_owned()),
        Some(ListStyle::Repeat | ListStyle::Brackets) if is_in_json || takes_one_text => {
            Err("can be repeated only in a query or a form. Use list = \"comma\", or remove list".to_owned())
        }
        Some(style) => Ok(Some(style)),
        None if takes_one_text => Ok(Some(ListStyle::Comma)),
        None if is_in_json => Ok(None),
        None => Ok(Some(habits.list_style())),
    }
}

impl DateSpelling {
    fn new(format: &str, argument: &Argument, habits: &Habits) -> Result<Self, String> {
        const EXPECTED: &str = "needs unix, unix_ms or a strftime pattern such as %Y/%m/%d as its format. \
            A Unix time, %s and %z also need the back end's timezone, such as timezone = \"Asia/Shanghai\"";
        let ArgumentKind::Date(edge) = argument.kind else {
            return Err("is no date. Remove format".to_owned());
        };
        let format = match (format.trim().to_lowercase().as_str(), habits.time_zone.clone()) {
            ("unix", Some(zone)) => DateFormat::UnixSeconds(zone),
            ("unix_ms", Some(zone)) => DateFormat::UnixMilliseconds(zone),
            (_, zone) => DateFormat::Pattern(format.to_owned(), zone),
        };
        // A pattern such as PHP's `Y-m-d` would send the same text for every day.
        let spelling = Self { format, edge };
        match [date(2026, 1, 5), date(2026, 1, 6)].map(|day| spelling.spell(day)) {
            [Ok(first), Ok(second)] if first != second => Ok(spelling),
            _ => Err(EXPECTED.to_owned()),
        }
    }

    fn spell(&self, day: Date) -> Result<Value, jiff::Error> {
        let local = day.to_datetime(if self.edge == DayEdge::End {
            Time::MAX
        } else {
            Time::MIN
        });
        Ok(match &self.format {
            DateFormat::UnixSeconds(zone) => zone.to_timestamp(local)?.as_second().into(),
            DateFormat::UnixMilliseconds(zone) => zone.to_timestamp(local)?.as_millisecond().into(),
            DateFormat::Pattern(pattern, Some(zone)) => {
                strtime::format(pattern, &zone.to_timestamp(local)?.to_zoned_datetime(zone.clone()))?.into()
            }
            DateFormat::Pattern(pattern, None) => strtime::format(pattern, local)?.into(),
        })
    }
}
