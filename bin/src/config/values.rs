//! Kinds of value that settings share. Their errors never echo the value.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    str::FromStr,
    time::Duration,
};

use jiff::{Span, SpanRelativeTo};
use opsgate_domain::backend::BaseUrl;
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};
use serde_with::DeserializeFromStr;
use url::Url;

#[derive(Clone, Copy, DeserializeFromStr)]
pub(crate) struct Period(pub Duration);

impl Period {
    pub(super) const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SANE: std::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(3650 * 24);
        let span = text.trim().to_lowercase().parse::<Span>().ok();
        let duration = span.and_then(|span| {
            span.to_duration(SpanRelativeTo::days_are_24_hours())
                .ok()?
                .try_into()
                .ok()
        });
        duration
            .filter(|duration| SANE.contains(duration))
            .map(Self)
            .ok_or("must be a time with its unit, such as 500ms, 15s, 30m, 12h or 30d")
    }
}

#[derive(Clone, Copy, DeserializeFromStr)]
pub(crate) struct Listen(pub SocketAddr);

impl Default for Listen {
    fn default() -> Self {
        Self((Ipv4Addr::LOCALHOST, 8700).into())
    }
}

impl FromStr for Listen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .replace("localhost:", "127.0.0.1:")
            .parse()
            .map(Self)
            .or(Err("must be an IP address and a port, such as 127.0.0.1:8700"))
    }
}

#[derive(Clone, DeserializeFromStr)]
pub(crate) struct PublicUrl(pub BaseUrl);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse()
            .ok()
            .filter(|url: &BaseUrl| url.url().scheme() == "https")
            .map(Self)
            .ok_or("must be an https:// address")
    }
}

#[derive(Clone, DeserializeFromStr)]
pub(crate) struct ProxyUrl(pub Url);

impl FromStr for ProxyUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or("must be an http:// or https:// address")
    }
}

/// A list, which may also be one value, or the text `a, b` or `["a", "b"]` of a variable.
#[derive(Clone)]
pub(crate) struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = deserializer.deserialize_any(Items)?;
        items
            .iter()
            .map(|item| {
                item.parse()
                    .map_err(|error| D::Error::custom(format!("an item is wrong: {error}")))
            })
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

struct Items;

impl<'de> Visitor<'de> for Items {
    type Value = Vec<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        let text = text.trim();
        let inner = text
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .unwrap_or(text);
        let items = inner
            .split([',', ';', '，'])
            .map(|item| item.trim().trim_matches(['"', '\'']));
        Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}
