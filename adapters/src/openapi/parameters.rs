//! What an operation takes, in one form for Swagger 2.0 and OpenAPI 3.

use serde_json::Value;

use super::{
    Operation,
    document::{is_set, list_at, members_at, text_at},
    operation::is_json,
    schema::{Schemas, Shape},
};

const FORM: &str = "application/x-www-form-urlencoded";
/// No model could use more.
const MAX_PARAMETERS: usize = 200;

pub(super) struct Parameter<'a> {
    pub name: String,
    pub location: Location,
    pub is_required: bool,
    pub description: &'a str,
    pub shape: Shape<'a>,
    pub list: ListSpelling,
    /// The back end reads its text as JSON.
    pub is_json_text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Location {
    Path,
    Query,
    Header,
    Cookie,
    JsonBody,
    FormBody,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ListSpelling {
    /// Repeated, or a JSON list.
    Usual,
    JoinedBy(char),
}

/// It fails if the operation cannot be called without something that a tool cannot send.
pub(super) fn parameters_of<'a>(
    operation: &Operation<'a>,
    schemas: &Schemas<'a>,
    notes: &mut Vec<String>,
) -> Result<Vec<Parameter<'a>>, String> {
    let mut all = Vec::new();
    for node in declared_parameters(operation)? {
        if text_at(node, "in") == "body" {
            let body = Body {
                location: Location::JsonBody,
                schema: node.get("schema"),
                is_required: is_set(node, "required"),
            };
            all.extend(body.members(schemas, notes)?);
        } else {
            all.extend(read_parameter(node, schemas)?);
        }
    }
    if let Some(body) = operation.node.get("requestBody").filter(|body| !body.is_null()) {
        let body = operation
            .document
            .resolved(body)
            .ok_or("its body has a $ref that leads nowhere in this file")?;
        all.extend(Body::of_request(body).members(schemas, notes)?);
    }
    if all.len() > MAX_PARAMETERS || schemas.is_exhausted() {
        return Err(too_many());
    }
    Ok(all)
}

/// The path's and the operation's own, which replace them.
fn declared_parameters<'a>(operation: &Operation<'a>) -> Result<Vec<&'a Value>, String> {
    let mut declared: Vec<&Value> = Vec::new();
    let nodes = [
        list_at(operation.path_item, "parameters"),
        list_at(operation.node, "parameters"),
    ];
    for (count, node) in nodes.into_iter().flatten().enumerate() {
        if count == MAX_PARAMETERS {
            return Err(too_many());
        }
        let node = operation
            .document
            .resolved(node)
            .ok_or("a parameter has a $ref that leads nowhere in this file")?;
        declared.retain(|other| ["name", "in"].iter().any(|key| other.get(key) != node.get(key)));
        declared.push(node);
    }
    Ok(declared)
}

fn too_many() -> String {
    format!("it has more than {MAX_PARAMETERS} parameters, or their schemas are too large")
}

/// An object in a query becomes one parameter per member.
fn read_parameter<'a>(node: &'a Value, schemas: &Schemas<'a>) -> Result<Vec<Parameter<'a>>, String> {
    let name = node.get("name").map(crate::rest::text_of).unwrap_or_default();
    let location = match text_at(node, "in").to_lowercase().as_str() {
        "path" => Location::Path,
        "query" => Location::Query,
        "header" => Location::Header,
        "cookie" => Location::Cookie,
        "formdata" => Location::FormBody,
        _ => return Err(format!("its parameter {name} does not say where it goes")),
    };
    // In Swagger 2.0, a parameter is its own schema.
    let is_swagger = schemas.document.top("swagger").is_some();
    let shape = schemas.shape(&[node.get("schema").unwrap_or(node)]);
    let style = text_at(node, "style");
    let is_exploded = node
        .get("explode")
        .and_then(Value::as_bool)
        .unwrap_or(matches!(style, "" | "form"));
    let is_required = location == Location::Path || is_set(node, "required");

    if matches!(style, "matrix" | "label") {
        return Err(format!("its parameter {name} has the style {style}"));
    }
    if location == Location::Query && !shape.properties().is_empty() && (is_exploded || style == "deepObject") {
        let mut members = members_of(&shape, location, is_required, schemas);
        for member in members.iter_mut().filter(|_| style == "deepObject") {
            member.name = format!("{name}[{}]", member.name);
        }
        return Ok(members);
    }
    let list = match (text_at(node, "collectionFormat"), style) {
        ("multi", _) => ListSpelling::Usual,
        ("ssv", _) => ListSpelling::JoinedBy(' '),
        ("tsv", _) => ListSpelling::JoinedBy('\t'),
        ("pipes", _) => ListSpelling::JoinedBy('|'),
        _ if is_swagger || matches!(location, Location::Path | Location::Header) => ListSpelling::JoinedBy(','),
        _ if is_exploded => ListSpelling::Usual,
        (_, "spaceDelimited") => ListSpelling::JoinedBy(' '),
        (_, "pipeDelimited") => ListSpelling::JoinedBy('|'),
        _ => ListSpelling::JoinedBy(','),
    };
    let description = Some(text_at(node, "description")).filter(|text| !text.is_empty());
    Ok(vec![Parameter {
        name,
        location,
        is_required,
        description: description.unwrap_or(shape.text("description")),
        shape,
        list,
        is_json_text: members_at(node, "content").any(|(media_type, _)| is_json(media_type)),
    }])
}

struct Body<'a> {
    location: Location,
    /// `None` for a body that is neither JSON nor a form.
    schema: Option<&'a Value>,
    is_required: bool,
}

impl<'a> Body<'a> {
    fn of_request(body: &'a Value) -> Self {
        let schema_for = |is_wanted: fn(&str) -> bool| {
            let mut wanted = members_at(body, "content").filter(|(media_type, _)| is_wanted(media_type));
            wanted.find_map(|(_, media)| media.get("schema"))
        };
        let (location, schema) = match (
            schema_for(is_json),
            schema_for(|media_type| media_type.starts_with(FORM)),
        ) {
            (None, Some(form)) => (Location::FormBody, Some(form)),
            (json, _) => (Location::JsonBody, json),
        };
        Self {
            location,
            schema,
            is_required: is_set(body, "required"),
        }
    }

    fn members(&self, schemas: &Schemas<'a>, notes: &mut Vec<String>) -> Result<Vec<Parameter<'a>>, String> {
        const NO_OBJECT: &str = "is not a JSON object or a form with known members";
        let shape = schemas.shape(self.schema.as_slice());
        if !shape.properties().is_empty() {
            Ok(members_of(&shape, self.location, true, schemas))
        } else if self.is_required {
            Err(format!("its body {NO_OBJECT}"))
        } else {
            notes.push(format!("left out its optional body, which {NO_OBJECT}"));
            Ok(Vec::new())
        }
    }
}

fn members_of<'a>(
    object: &Shape<'a>,
    location: Location,
    is_required: bool,
    schemas: &Schemas<'a>,
) -> Vec<Parameter<'a>> {
    let required = object.required();
    let mut members = Vec::new();
    for (name, own) in object.properties() {
        let shape = schemas.shape(&own);
        if !shape.is_set("readOnly") {
            members.push(Parameter {
                name: name.to_owned(),
                location,
                is_required: is_required && required.contains(name),
                description: shape.text("description"),
                shape,
                list: ListSpelling::Usual,
                is_json_text: false,
            });
        }
    }
    members
}
