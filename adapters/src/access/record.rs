//! The JSON of a session record, which PHP writes too.

use jiff::Timestamp;
use opsgate_domain::{
    access::{Grants, ProjectGrant, Session, UnreadableSession},
    secret::Token,
};
use serde_json::{Map, Value, json};

pub fn read_session(record: &[u8]) -> Result<Session, UnreadableSession> {
    let mut fields = match serde_json::from_slice(record) {
        Ok(Value::Object(fields)) => fields,
        // PHP's spelling of an empty object.
        Ok(Value::Array(items)) if items.is_empty() => Map::new(),
        _ => return Err(UnreadableSession("it is not a JSON object")),
    };
    let grants = Grants {
        subject: field(&mut fields, "subject", text)?,
        freight_token: field(&mut fields, "mcp_token", |value| Token::try_from(text(value)?).ok())?,
        projects: ProjectGrant::from_keys(field(&mut fields, "projects", texts)?.unwrap_or_default()),
        // Nothing but `true` itself grants a write.
        write: fields.get("write") == Some(&Value::Bool(true)),
    };
    // A blank expiry is a mistake, and must not make a session that never ends.
    let expiry = fields.remove("expires_at").filter(|value| !value.is_null());
    Ok(Session {
        grants,
        expires_at: expiry
            .map(|value| time(value).ok_or(UnreadableSession("expires_at")))
            .transpose()?,
    })
}

pub(super) fn write_session(Session { grants, expires_at }: &Session) -> String {
    let record = json!({
        "subject": grants.subject,
        "mcp_token": grants.freight_token.as_ref().map(Token::expose),
        "projects": grants.projects.keys(),
        "write": grants.write,
        "expires_at": expires_at.map(Timestamp::as_second),
    });
    record.to_string()
}

fn field<T>(
    fields: &mut Map<String, Value>,
    name: &'static str,
    read: fn(Value) -> Option<T>,
) -> Result<Option<T>, UnreadableSession> {
    let given = fields
        .remove(name)
        .filter(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
    given
        .map(|value| read(value).ok_or(UnreadableSession(name)))
        .transpose()
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}

fn texts(value: Value) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => items.into_iter().map(text).collect(),
        // A PHP list with gaps. Other keys could make it a map of flags, whose values are no project keys.
        Value::Object(items) => items
            .into_iter()
            .map(|(index, item)| index.parse::<u64>().ok().and(text(item)))
            .collect(),
        single => text(single).map(|key| vec![key]),
    }
}

fn time(value: Value) -> Option<Timestamp> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    Timestamp::from_second(seconds as i64)
        .ok()
        .filter(|_| seconds.is_finite())
}
