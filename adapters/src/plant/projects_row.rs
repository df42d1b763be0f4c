//! The JSON of the projects row, which people type by hand. No message quotes a value of it.

use std::sync::Arc;

use indexmap::IndexMap;
use opsgate_domain::{
    plant::{Project, ProjectEntry, ProjectState, ProjectZone, Projects},
    store::StoreError,
    text::trimmed,
};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::clock::read_time_zone;

/// Entries and fields stay raw, so that what the gateway does not know is written back as it was.
pub(super) struct ProjectsRow(Vec<Box<RawValue>>);

struct Fields(IndexMap<String, Box<RawValue>>);

pub fn read_projects(text: &str) -> Result<Projects, StoreError> {
    Ok(Projects::new(
        ProjectsRow::parse(text)?.0.iter().map(|raw| entry(raw)).collect(),
    ))
}

impl ProjectsRow {
    pub(super) fn parse(text: &str) -> Result<Self, StoreError> {
        let text = trimmed(text);
        if text.is_empty() {
            return Ok(Self(Vec::new()));
        }
        serde_json::from_str(text).map(Self).map_err(|error| {
            let expected = if error.is_data() { "a JSON array" } else { "valid JSON" };
            let (line, column) = (error.line(), error.column());
            StoreError::bad_content(format!(
                "the projects row is not {expected} (line {line}, column {column})"
            ))
        })
    }

    pub(super) fn save(&mut self, project: &Project) -> Result<(), StoreError> {
        match self.only_entry(&project.key)? {
            Some(raw) => *raw = Fields::of(raw).updated(project)?,
            None => self.0.push(Fields(IndexMap::new()).updated(project)?),
        }
        Ok(())
    }

    /// Says whether there is such an entry.
    pub(super) fn set_password(&mut self, key: &str, password: &SecretString) -> Result<bool, StoreError> {
        let Some(raw) = self.only_entry(key)? else {
            return Ok(false);
        };
        let mut fields = Fields::of(raw);
        fields
            .0
            .insert("password".to_owned(), to_raw(password.expose_secret())?);
        *raw = to_raw(&fields.0)?;
        Ok(true)
    }

    fn only_entry(&mut self, key: &str) -> Result<Option<&mut Box<RawValue>>, StoreError> {
        let mut same_key = self.0.iter_mut().filter(|raw| has_key(raw, key));
        let first = same_key.next();
        if same_key.next().is_some() {
            return Err(StoreError::bad_content(
                "the project_key occurs more than once; remove the project first",
            ));
        }
        Ok(first)
    }

    pub(super) fn remove(&mut self, key: &str) -> bool {
        let count_before = self.0.len();
        self.0.retain(|raw| !has_key(raw, key));
        self.0.len() < count_before
    }

    pub(super) fn to_text(&self) -> String {
        format!("[{}]", self.0.iter().map(|raw| raw.get()).collect::<Vec<_>>().join(","))
    }
}

fn to_raw(value: &(impl Serialize + ?Sized)) -> Result<Box<RawValue>, StoreError> {
    to_raw_value(value).or(Err(StoreError::new("the entry cannot be written as JSON")))
}

fn has_key(raw: &RawValue, key: &str) -> bool {
    Fields::of(raw).trimmed("project_key").is_ok_and(|own| own == key)
}

fn entry(raw: &RawValue) -> ProjectEntry {
    let fields = Fields::of(raw);
    let state = if fields.enabled() == Some(false) {
        ProjectState::Disabled(fields.project().ok().map(Arc::new))
    } else {
        match fields.project() {
            Ok(project) => ProjectState::Enabled(Arc::new(project)),
            Err(why) => ProjectState::Broken(why),
        }
    };
    ProjectEntry {
        key: fields.trimmed("project_key").ok(),
        state,
    }
}

impl Fields {
    fn of(raw: &RawValue) -> Self {
        Self(serde_json::from_str(raw.get()).unwrap_or_default())
    }

    fn project(&self) -> Result<Project, String> {
        let project = Project {
            key: self.trimmed("project_key")?,
            name: self.trimmed("project_name")?,
            base_url: self
                .trimmed("base_url")?
                .parse()
                .map_err(|error| format!("base_url {error}"))?,
            username: self.trimmed("username")?,
            password: self.text("password")?.into(),
            time_zone: self.time_zone(),
        };
        if self.enabled().is_none() {
            return Err("enabled must be true or false".to_owned());
        }
        Ok(project)
    }

    /// `None` if it is missing, or neither true nor false.
    fn enabled(&self) -> Option<bool> {
        match self
            .0
            .get("enabled")?
            .get()
            .trim_matches('"')
            .trim()
            .to_lowercase()
            .as_str()
        {
            "true" | "1" | "1.0" => Some(true),
            "false" | "0" | "0.0" => Some(false),
            _ => None,
        }
    }

    fn time_zone(&self) -> ProjectZone {
        match self.text("timezone") {
            Ok(name) => read_time_zone(&name).map_or(ProjectZone::Unreadable, ProjectZone::Own),
            Err(_) => ProjectZone::NotStated,
        }
    }

    fn text(&self, name: &str) -> Result<String, String> {
        let raw = self.0.get(name).map_or("null", |raw| raw.get());
        match serde_json::from_str(raw) {
            Ok(Value::String(text)) if !trimmed(&text).is_empty() => Ok(text),
            // A password of digits, typed without quotes.
            Ok(Value::Number(_)) => Ok(raw.to_owned()),
            Ok(Value::String(_) | Value::Null) => Err(format!("{name} is missing or empty")),
            _ => Err(format!("{name} must be text")),
        }
    }

    fn trimmed(&self, name: &str) -> Result<String, String> {
        self.text(name).map(|text| trimmed(&text).to_owned())
    }

    fn updated(mut self, project: &Project) -> Result<Box<RawValue>, StoreError> {
        let texts = [
            ("project_key", project.key.as_str()),
            ("project_name", &project.name),
            ("base_url", &project.base_url.to_string()),
            ("username", &project.username),
            ("password", project.password.expose_secret()),
        ];
        for (name, text) in texts {
            self.0.insert(name.to_owned(), to_raw(text)?);
        }
        if self.enabled().is_none() {
            self.0.insert("enabled".to_owned(), RawValue::TRUE.to_owned());
        }
        to_raw(&self.0)
    }
}
