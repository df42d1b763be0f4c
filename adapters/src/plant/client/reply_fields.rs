//! The fields of a plant reply that the gateway acts on, and what they mean.

use compact_str::CompactString;
use opsgate_domain::plant::{
    AiSystem, Condition, Control, MAX_PAGE_SIZE, OnlineStatus, Page, PagePosition, Strategy, SystemCode,
};
use serde::de::{MapAccess, SeqAccess};
use serde_json::Value;

use super::skim::{Skim, Skimmed, next_key, skim_value};

/// Any number in a reply may be a float, or text.
#[derive(Default)]
pub(super) struct ReplyFields {
    pub errcode: Code,
    pub msg: Option<String>,
    pub state: Code,
    pub state_info: Option<String>,
    pub token: Option<String>,
    page: Option<f64>,
    total_pages: Option<f64>,
    results: SkimmedRecords,
    details: SkimmedRecords,
}

/// What `errcode` or `state` holds. Only zero means success.
#[derive(Default)]
pub(super) enum Code {
    #[default]
    Absent,
    Zero,
    Other(String),
}

/// A list of records, or an object of them.
#[derive(Default)]
struct SkimmedRecords {
    /// Each with its key in the object. A record takes more memory than its JSON may, so there is a limit.
    kept: Vec<(CompactString, RecordFields)>,
    count: usize,
}

/// The fields of a system, a strategy or an online status.
#[derive(Default)]
struct RecordFields {
    code: Option<SystemCode>,
    status: Option<f64>,
    control: Control,
}

impl ReplyFields {
    /// Every field is `None` unless the text is a JSON object that any client can parse.
    pub(super) fn read(text: &str) -> Self {
        match serde_json::from_str(text) {
            Ok(Skimmed(fields)) => fields,
            Err(_) => Self::default(),
        }
    }

    pub(super) fn into_systems(self) -> Page<AiSystem> {
        self.into_page(|record| AiSystem { code: record.code })
    }

    pub(super) fn into_strategies(self) -> Page<Strategy> {
        self.into_page(|record| Strategy {
            control: record.control,
        })
    }

    pub(super) fn into_online_statuses(self) -> Vec<OnlineStatus> {
        let status = |(code, record): (SystemCode, RecordFields)| OnlineStatus {
            code,
            condition: match record.status {
                Some(0.0) => Condition::Normal,
                Some(1.0) => Condition::Abnormal,
                _ => Condition::Unknown,
            },
            control: record.control,
        };
        self.details.kept.into_iter().map(status).collect()
    }

    fn into_page<T>(self, typed: fn(RecordFields) -> T) -> Page<T> {
        let position = match (self.page, self.total_pages) {
            (Some(number), Some(total)) => Some(PagePosition {
                number: number as u64,
                total_pages: total as u64,
            }),
            _ => None,
        };
        Page {
            records: self.results.kept.into_iter().map(|(_, record)| typed(record)).collect(),
            record_count: self.results.count,
            position,
        }
    }
}

impl Skim for ReplyFields {
    fn next_member<'de, A: MapAccess<'de>>(&mut self, object: &mut A) -> Result<bool, A::Error> {
        let Some(key) = next_key(object)? else {
            return Ok(false);
        };
        match key.as_str() {
            "errcode" => self.errcode = code(object.next_value()?),
            "state" => self.state = code(object.next_value()?),
            "page" => self.page = number(object.next_value()?),
            "total_pages" => self.total_pages = number(object.next_value()?),
            "msg" => self.msg = message(object.next_value()?),
            "state_info" => self.state_info = message(object.next_value()?),
            "token" => self.token = object.next_value::<Value>()?.as_str().map(str::to_owned),
            "results" => self.results = skim_value(object)?,
            "details" => self.details = skim_value(object)?,
            _ => skim_value::<(), _>(object)?,
        }
        Ok(true)
    }
}

impl Skim for RecordFields {
    fn next_member<'de, A: MapAccess<'de>>(&mut self, object: &mut A) -> Result<bool, A::Error> {
        let Some(key) = next_key(object)? else {
            return Ok(false);
        };
        match key.as_str() {
            "code" => self.code = message(object.next_value()?).map(SystemCode::from),
            "status" => self.status = number(object.next_value()?),
            "control_mode" => self.control = control(number(object.next_value()?) == Some(1.0)),
            "auto_exec" => self.control = control(object.next_value::<Value>()? == true),
            _ => skim_value::<(), _>(object)?,
        }
        Ok(true)
    }
}

impl Skim for SkimmedRecords {
    fn next_member<'de, A: MapAccess<'de>>(&mut self, object: &mut A) -> Result<bool, A::Error> {
        let Some((key, Skimmed(record))) = object.next_entry()? else {
            return Ok(false);
        };
        self.add(key, record);
        Ok(true)
    }

    fn next_item<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<bool, A::Error> {
        let Some(Skimmed::<RecordFields>(record)) = list.next_element()? else {
            return Ok(false);
        };
        self.add(record.code.clone().unwrap_or_default(), record);
        Ok(true)
    }
}

impl SkimmedRecords {
    fn add(&mut self, key: CompactString, record: RecordFields) {
        self.count += 1;
        if self.kept.len() < MAX_PAGE_SIZE {
            self.kept.push((key, record));
        }
    }
}

fn control(is_automatic: bool) -> Control {
    if is_automatic {
        Control::Automatic
    } else {
        Control::AdviceOnly
    }
}

fn code(value: Value) -> Code {
    let Some(text) = message(value).filter(|text| !text.is_empty()) else {
        return Code::Absent;
    };
    match text.parse::<f64>() {
        Ok(0.0) => Code::Zero,
        // So that 401.0 is spelt 401.
        Ok(number) => Code::Other(number.to_string()),
        Err(_) => Code::Other(text),
    }
}

fn number(value: Value) -> Option<f64> {
    match value {
        Value::String(text) => text.parse::<i32>().ok().map(f64::from),
        other => other.as_f64(),
    }
}

fn message(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}
