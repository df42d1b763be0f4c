//! Builds a request. No value can leave its segment, parameter or header.

use std::collections::BTreeMap;

use opsgate_domain::{
    JsonObject,
    backend::BaseUrl,
    call::RequestId,
    rest::{RestErrorKind, Unsendable},
    setting::{SettingError, are_distinct},
    tool::Argument,
};
use reqwest::{
    Request,
    header::{HeaderMap, HeaderValue},
};
use serde_json::Value;
use url::form_urlencoded;

use super::{
    BodyFormat, EndpointSettings, Habits, ListStyle, Method, Route,
    argument::{ArgumentMapping, Destination, overrides_the_method, text_of},
    route::segment,
};
use crate::upstream::{RequestBody, request};

/// Below what an HTTP library can hold. A server that takes less answers 414.
const MAX_ADDRESS_BYTES: usize = 60_000;

pub(crate) struct RequestMapping {
    route: Route,
    /// `None` for a GET.
    body: Option<BodyFormat>,
    fixed: Vec<Parameter>,
    /// By our name.
    arguments: BTreeMap<String, ArgumentMapping>,
}

#[derive(Clone)]
struct Parameter {
    name: String,
    value: Value,
    list: Option<ListStyle>,
}

/// The values of one request, sorted by where they go.
#[derive(Default)]
struct Parts<'a> {
    /// By our name, encoded.
    segments: BTreeMap<&'a str, String>,
    query: Vec<Parameter>,
    body: Vec<Parameter>,
    headers: HeaderMap,
}

impl RequestMapping {
    pub(crate) fn new(
        habits: &Habits,
        settings: &EndpointSettings,
        arguments: &[Argument],
    ) -> Result<Self, SettingError> {
        let body = match (settings.method, settings.body) {
            (Method::Get, Some(_)) => return Err(SettingError::new("body", "a GET has none. Remove it, or use POST")),
            (Method::Get, None) => None,
            (Method::Post, format) => Some(format.unwrap_or(BodyFormat::Json)),
        };
        check_path(&settings.path, arguments)?;
        let own_names = settings.path.query_names();
        if settings.is_declared
            && own_names
                .iter()
                .chain(settings.fixed.keys())
                .any(|name| overrides_the_method(name))
        {
            return Err(SettingError::new(
                "",
                "sends _method, but a declared tool only reads. Remove it",
            ));
        }
        let mut mappings = BTreeMap::new();
        for argument in arguments {
            mappings.insert(argument.name.clone(), ArgumentMapping::new(habits, settings, argument)?);
        }
        let mapping = Self {
            route: settings.path.clone(),
            fixed: fixed_parameters(habits, settings, body)?,
            body,
            arguments: mappings,
        };
        mapping.check_names()?;
        Ok(mapping)
    }

    pub(crate) fn build(
        &self,
        base_url: &BaseUrl,
        request_id: &RequestId,
        arguments: &JsonObject,
    ) -> Result<Request, RestErrorKind> {
        let unsendable = |argument: &str, reason| RestErrorKind::Unsendable {
            argument: argument.to_owned(),
            reason,
        };
        let mut parts = Parts::default();
        for (name, mapping) in &self.arguments {
            if let Some(value) = arguments.get(name) {
                parts
                    .add(name, mapping, value)
                    .map_err(|reason| unsendable(name, reason))?;
            }
        }
        let usual_place = if self.body.is_some() {
            &mut parts.body
        } else {
            &mut parts.query
        };
        usual_place.extend(self.fixed.iter().cloned());

        let path = self
            .route
            .fill(|name| parts.segments.get(name).cloned().unwrap_or_default());
        let mut url = base_url.join(&path);
        if !parts.query.is_empty() {
            url.query_pairs_mut().extend_pairs(pairs(&parts.query));
        }
        if url.as_str().len() > MAX_ADDRESS_BYTES {
            let longest = arguments.iter().max_by_key(|(_, value)| value.to_string().len());
            return Err(unsendable(
                longest.map_or("", |(name, _)| name),
                Unsendable::AddressTooLong,
            ));
        }
        let body = self.body.map(|format| encode_body(format, parts.body));
        Ok(request(request_id, url, parts.headers, body))
    }

    /// PHP merges the query and the body, so a name must be unique across both.
    fn check_names(&self) -> Result<(), SettingError> {
        let mut names = self.route.query_names();
        names.extend(self.fixed.iter().map(|parameter| parameter.name.clone()));
        names.sort();
        names.dedup();
        for mapping in self.arguments.values() {
            match &mapping.destination {
                Destination::Path => {}
                Destination::Query | Destination::Body => names.push(mapping.name.clone()),
                Destination::Header(header) => names.push(format!("{header}:")),
            }
        }
        if are_distinct(names.iter().map(String::as_str)) {
            return Ok(());
        }
        let problem =
            "gives an argument an empty name, or the same name as another, a key of fixed or a parameter of path";
        Err(SettingError::new("arguments", problem))
    }
}

impl<'a> Parts<'a> {
    fn add(&mut self, our_name: &'a str, mapping: &ArgumentMapping, value: &Value) -> Result<(), Unsendable> {
        let value = mapping.convert(value)?;
        let parameter = |value| Parameter {
            name: mapping.name.clone(),
            value,
            list: mapping.list,
        };
        match &mapping.destination {
            Destination::Path => {
                self.segments.insert(our_name, segment(&text_of(&value))?);
            }
            Destination::Query => self.query.push(parameter(value)),
            Destination::Body => self.body.push(parameter(value)),
            Destination::Header(name) => {
                self.headers.insert(name, header_value(&text_of(&value))?);
            }
        }
        Ok(())
    }
}

fn check_path(path: &Route, arguments: &[Argument]) -> Result<(), SettingError> {
    let always_given = arguments
        .iter()
        .filter(|argument| argument.required || argument.default.is_some());
    let usable: Vec<_> = always_given.map(|argument| argument.name.as_str()).collect();
    match path.arguments().find(|name| !usable.contains(name)) {
        Some(name) => Err(SettingError::new(
            "path",
            format!(
                "has {{{name}}}, but the arguments that every call has are [{}]. One in the path must be required, or \
                 have a default",
                usable.join(", ")
            ),
        )),
        None => Ok(()),
    }
}

fn fixed_parameters(
    habits: &Habits,
    settings: &EndpointSettings,
    body: Option<BodyFormat>,
) -> Result<Vec<Parameter>, SettingError> {
    let is_plain = |value: &Value| !value.is_array() && !value.is_object();
    let mut parameters = Vec::new();
    for (name, value) in &settings.fixed {
        let fits_a_form = is_plain(value) || value.as_array().is_some_and(|items| items.iter().all(is_plain));
        if body != Some(BodyFormat::Json) && !fits_a_form {
            let problem = "can be nested only in a JSON body. Write its parts as keys such as \"filter[type]\"";
            return Err(SettingError::new(format!("fixed.{name}"), problem));
        }
        parameters.push(Parameter {
            name: name.clone(),
            value: value.clone(),
            list: Some(habits.list_style()),
        });
    }
    Ok(parameters)
}

fn header_value(text: &str) -> Result<HeaderValue, Unsendable> {
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(Unsendable::NotForAHeader);
    }
    HeaderValue::from_str(text).or(Err(Unsendable::NotForAHeader))
}

fn encode_body(format: BodyFormat, parameters: Vec<Parameter>) -> RequestBody {
    match format {
        BodyFormat::Json => {
            let members = parameters
                .into_iter()
                .map(|parameter| (parameter.name, parameter.value));
            RequestBody::Json(Value::Object(members.collect()).to_string())
        }
        BodyFormat::Form => RequestBody::Form(
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs(&parameters))
                .finish(),
        ),
    }
}

fn pairs(parameters: &[Parameter]) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for Parameter { name, value, list } in parameters {
        let Value::Array(items) = value else {
            pairs.push((name.clone(), text_of(value)));
            continue;
        };
        let brackets = if *list == Some(ListStyle::Brackets) && !name.ends_with("[]") {
            "[]"
        } else {
            ""
        };
        pairs.extend(items.iter().map(|item| (format!("{name}{brackets}"), text_of(item))));
    }
    pairs
}
