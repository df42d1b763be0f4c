//! The few shapes that arguments may have, and their plain JSON Schema.

use opsgate_domain::text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS};
use serde_json::{Value, json};

use crate::JsonObject;

pub(super) enum Shape {
    Text,
    PointValue,
    Choice(Vec<String>),
    Integer { min: u64, max: u64 },
    Boolean,
    List(Box<Shape>),
    Pasted,
    Object(Vec<Field>),
}

pub(super) struct Field {
    pub name: String,
    pub alias: Option<String>,
    pub description: String,
    pub default: Option<Value>,
    pub required: bool,
    pub shape: Shape,
}

impl Field {
    pub(super) fn all_of(schema: &Value) -> Vec<Self> {
        let required = texts(member(schema, "required"));
        let field = |(name, schema): (&String, &Value)| {
            let default = schema.get("default").cloned();
            Self {
                name: name.clone(),
                alias: texts(member(schema, "alias")).pop(),
                description: texts(member(schema, "description")).concat().replace('\n', " "),
                required: default.is_none() && required.contains(name),
                default,
                shape: Shape::of(schema),
            }
        };
        member(schema, "properties")
            .as_object()
            .into_iter()
            .flatten()
            .map(field)
            .collect()
    }

    fn schema(&self) -> Value {
        let mut schema = self.shape.schema();
        schema.insert("description".into(), json!(self.description));
        schema.extend(self.default.clone().map(|default| ("default".into(), default)));
        if self.required && matches!(self.shape, Shape::List(_)) {
            schema.insert("minItems".into(), json!(1));
        }
        Value::Object(schema)
    }
}

impl Shape {
    fn of(schema: &Value) -> Self {
        let bound = |name| member(schema, name).as_u64().unwrap_or(u32::MAX.into());
        let choices = texts(member(schema, "enum"));
        // An optional argument's type is followed by "null", which the published schema drops.
        let types = texts(member(schema, "type"));
        match member(schema, "kind").as_str().or(types.first().map(String::as_str)) {
            Some("pasted") => Self::Pasted,
            Some("point_value") => Self::PointValue,
            Some("integer") => Self::Integer {
                min: bound("minimum"),
                max: bound("maximum"),
            },
            Some("boolean") => Self::Boolean,
            Some("array") => Self::List(Box::new(Self::of(member(schema, "items")))),
            Some("object") => Self::Object(Field::all_of(schema)),
            _ if choices.is_empty() => Self::Text,
            _ => Self::Choice(choices),
        }
    }

    fn schema(&self) -> JsonObject {
        match self {
            Self::Text | Self::PointValue => typed("string", [("maxLength", json!(MAX_TEXT_CHARS))]),
            Self::Choice(choices) => typed("string", [("enum", json!(choices))]),
            Self::Integer { min, max } => typed("integer", [("minimum", json!(min)), ("maximum", json!(max))]),
            Self::Boolean => typed("boolean", []),
            Self::List(item) => typed(
                "array",
                [("items", item.schema().into()), ("maxItems", json!(MAX_LIST_ITEMS))],
            ),
            Self::Pasted => typed("array", [("items", typed("string", []).into())]),
            Self::Object(fields) => object_schema(fields),
        }
    }
}

pub(super) fn object_schema(fields: &[Field]) -> JsonObject {
    let properties: JsonObject = fields
        .iter()
        .map(|field| (field.name.clone(), field.schema()))
        .collect();
    let required: Vec<_> = fields
        .iter()
        .filter(|field| field.required)
        .map(|field| &field.name)
        .collect();
    let keywords = [
        ("properties", properties.into()),
        ("additionalProperties", json!(false)),
    ];
    typed(
        "object",
        keywords
            .into_iter()
            .chain((!required.is_empty()).then(|| ("required", json!(required)))),
    )
}

fn typed(name: &str, keywords: impl IntoIterator<Item = (&'static str, Value)>) -> JsonObject {
    [("type", json!(name))]
        .into_iter()
        .chain(keywords)
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

fn member<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema.get(name).unwrap_or(&Value::Null)
}

/// The text that a keyword holds, or the texts of its list.
fn texts(keyword: &Value) -> Vec<String> {
    let items = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
