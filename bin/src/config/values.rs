//! Kinds of value that settings share. Their errors never echo the value.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    str::FromStr,
    time::Duration,
};

use bytesize::{ByteSize, MIB};
use jiff::{Span, SpanRelativeTo, tz::TimeZone};
use opsgate_adapters::clock::read_time_zone;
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
        const EXPECTED: &str = "must be a time with its unit, such as 500ms, 15s, 30m, 12h or 30d";
        const SHORTEST: Duration = Duration::from_millis(1);
        const LONGEST: Duration = Duration::from_hours(10 * 365 * 24);

        let span: Span = text.trim().to_lowercase().parse().or(Err(EXPECTED))?;
        let signed = span
            .to_duration(SpanRelativeTo::days_are_24_hours())
            .or(Err(EXPECTED))?;
        match Duration::try_from(signed) {
            Ok(duration) if (SHORTEST..=LONGEST).contains(&duration) => Ok(Self(duration)),
            _ => Err(EXPECTED),
        }
    }
}

/// In bytes.
#[derive(Clone, Copy, DeserializeFromStr)]
pub(crate) struct Memory(pub u64);

impl Default for Memory {
    fn default() -> Self {
        Self(512 * MIB)
    }
}

impl FromStr for Memory {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().parse() {
            Ok(ByteSize(bytes)) if bytes >= 16 * MIB => Ok(Self(bytes)),
            _ => Err("must be a size with its unit, such as 512MiB or 2GiB, of at least 16MiB"),
        }
    }
}

#[derive(Clone, DeserializeFromStr)]
pub(crate) struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        read_time_zone(text)
            .map(Self)
            .ok_or("must be a time zone that this machine knows, such as Asia/Shanghai, or an offset, such as +08:00")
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
        match text.parse::<BaseUrl>() {
            Ok(address) if address.url().scheme() == "https" => Ok(Self(address)),
            _ => Err("must be an https:// address"),
        }
    }
}

#[derive(Clone, DeserializeFromStr)]
pub(crate) struct ProxyUrl(pub Url);

impl FromStr for ProxyUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err("must be an http:// or https:// address"),
        }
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
        let mut items = Vec::new();
        for text in deserializer.deserialize_any(ListItems)? {
            let item = text
                .parse()
                .map_err(|error| D::Error::custom(format!("an item is wrong: {error}")))?;
            items.push(item);
        }
        Ok(Self(items))
    }
}

struct ListItems;

impl<'de> Visitor<'de> for ListItems {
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

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(items)
    }
}
