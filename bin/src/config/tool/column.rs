//! An item of `columns` or `summary`.

use std::{collections::BTreeMap, str::FromStr};

use jiff::tz::TimeZone;
use opsgate_adapters::rest::one_of;
use opsgate_domain::tool::{Field, ValueFormat};
use serde::Deserialize;
use serde_with::DeserializeFromStr;

/// As many as a decimal number can hold.
const MAX_DECIMALS: i64 = 28;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnSection {
    key: String,
    label: String,
    values: Option<BTreeMap<String, String>>,
    format: Option<TimeFormat>,
    decimals: Option<i64>,
}

#[derive(Clone, Copy, DeserializeFromStr)]
enum TimeFormat {
    Date,
    DateTime,
}

impl ColumnSection {
    pub(super) fn field(&self, zone: Option<&TimeZone>) -> Result<Field, &'static str> {
        let zone = || {
            zone.cloned()
                .ok_or("has a format, which needs the back end's timezone, such as timezone = \"Asia/Shanghai\"")
        };
        let format = match (&self.values, self.format, self.decimals) {
            (None, None, None) => None,
            (Some(labels), None, None) => Some(ValueFormat::Labels(labels.clone())),
            (None, Some(TimeFormat::Date), None) => Some(ValueFormat::Date(zone()?)),
            (None, Some(TimeFormat::DateTime), None) => Some(ValueFormat::DateTime(zone()?)),
            (None, None, Some(places @ 0..=MAX_DECIMALS)) => Some(ValueFormat::Decimals(places as u32)),
            (None, None, Some(_)) => return Err("needs decimals from 0 to 28"),
            _ => return Err("can have only one of values, format and decimals"),
        };
        Ok(Field {
            format,
            ..Field::new(&self.key, &self.label)
        })
    }
}

impl FromStr for TimeFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &[("date", Self::Date), ("datetime", Self::DateTime)])
    }
}
