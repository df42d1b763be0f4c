//! The JSON of a session record, which PHP writes too.

use jiff::Timestamp;
use opsgate_domain::{
    JsonObject,
    access::{Grants, KeyGrant, Session, SessionOrigin, SessionRecord, UnreadableSession, Way},
    digest::Digest,
    secret::Token,
};
use serde::Deserialize;
use serde_json::{Value, json};

pub fn read_session(record: &[u8]) -> SessionRecord {
    let fields = match serde_json::from_slice(record) {
        Ok(Value::Object(fields)) => fields,
        // PHP's spelling of an empty object.
        Ok(Value::Array(items)) if items.is_empty() => JsonObject::new(),
        _ => return Err(UnreadableSession("it is not a JSON object")),
    };
    let project_keys = optional_field(&fields, "projects", texts)?;
    let service_keys = optional_field(&fields, "opsgate_services", texts)?;
    let grants = Grants {
        services: KeyGrant::from_keys(service_keys.unwrap_or_default()),
        subject: optional_field(&fields, "subject", text)?,
        freight_token: optional_field(&fields, "mcp_token", token)?,
        projects: KeyGrant::from_keys(project_keys.unwrap_or_default()),
        roles: optional_field(&fields, "opsgate_roles", texts)?.unwrap_or_default(),
        // Nothing but `true` itself grants a write.
        write: fields.get("write") == Some(&Value::Bool(true)),
    };
    // A blank expiry is a mistake, and must not make a session that never ends.
    let expires_at = match fields.get("expires_at") {
        None | Some(Value::Null) => None,
        Some(value) => Some(unix_time(value).ok_or(UnreadableSession("expires_at"))?),
    };
    // A back end may have fields of its own called `name` or `client`, so an odd one is only left out.
    let origin = SessionOrigin {
        name: fields.get("name").and_then(text),
        client: fields.get("client").and_then(text),
        way: optional_field(&fields, "opsgate_way", |way| Way::deserialize(way).ok())?,
        invited_by: optional_field(&fields, "opsgate_invited_by", text)?,
        browser: optional_field(&fields, "opsgate_browser", |key| Digest::deserialize(key).ok())?,
        gateway: optional_field(&fields, "opsgate_gateway", |url| url.as_str()?.parse().ok())?,
        groups: optional_field(&fields, "opsgate_groups", |groups| Vec::deserialize(groups).ok())?.unwrap_or_default(),
    };
    Ok(Session {
        grants,
        origin,
        expires_at,
    })
}

pub(super) fn write_session(
    Session {
        grants,
        origin,
        expires_at,
    }: &Session,
) -> String {
    let mut record = json!({
        "name": origin.name,
        "client": origin.client,
        "opsgate_way": origin.way,
        "opsgate_invited_by": origin.invited_by,
        "opsgate_browser": origin.browser,
        "opsgate_gateway": origin.gateway,
        "opsgate_groups": origin.groups,
        "opsgate_roles": grants.roles,
        "subject": grants.subject,
        "mcp_token": grants.freight_token.as_ref().map(Token::expose),
        "projects": grants.projects.keys(),
        "opsgate_services": grants.services.keys(),
        "write": grants.write,
        "expires_at": expires_at.map(Timestamp::as_second),
    });
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    record.to_string()
}

/// Null and blank text count as absent.
pub(crate) fn optional_field<T>(
    fields: &JsonObject,
    name: &'static str,
    read: fn(&Value) -> Option<T>,
) -> Result<Option<T>, UnreadableSession> {
    match fields.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) if text.trim().is_empty() => Ok(None),
        Some(value) => read(value).map(Some).ok_or(UnreadableSession(name)),
    }
}

pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}

pub(crate) fn token(value: &Value) -> Option<Token> {
    Token::try_from(text(value)?).ok()
}

pub(crate) fn texts(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        // A PHP list with gaps. Other keys could make it a map of flags, whose values are no project keys.
        Value::Object(items) if items.keys().all(|index| index.parse::<u64>().is_ok()) => {
            items.values().map(text).collect()
        }
        single => Some(vec![text(single)?]),
    }
}

fn unix_time(value: &Value) -> Option<Timestamp> {
    let seconds: f64 = match value {
        Value::String(text) => text.trim().parse().ok()?,
        other => other.as_f64()?,
    };
    if !seconds.is_finite() {
        return None;
    }
    Timestamp::from_second(seconds as i64).ok()
}
