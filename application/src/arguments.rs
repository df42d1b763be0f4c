//! The one place where arguments are read, as agents really send them.
//!
//! A tool's argument type gives a [`Shape`], which is both published and enforced. Three marks
//! go in `#[schemars(extend(…))]`: `"default"`, `"alias"`, and a `"kind"` of `"pasted"` (a list
//! whose limits apply after splitting) or `"point_value"` (text for which any number may stand).

mod problem;
mod read;
mod shape;

use std::marker::PhantomData;

pub(crate) use problem::{ArgumentError, Problem};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::Value;
use shape::{Field, Shape};

use crate::JsonObject;

pub(crate) struct Arguments<A> {
    fields: Vec<Field>,
    typed: PhantomData<fn() -> A>,
}

impl<A: JsonSchema + DeserializeOwned> Arguments<A> {
    pub(crate) fn new() -> Self {
        let generator = SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        Self {
            fields: Field::all_of(generator.into_root_schema_for::<A>().as_value()),
            typed: PhantomData,
        }
    }

    /// Limits an argument to choices that only the settings know.
    pub(crate) fn with_choices(mut self, name: &str, choices: &[String]) -> Self {
        for field in self.fields.iter_mut().filter(|field| field.name == name) {
            field.shape = Shape::Choice(choices.to_vec());
        }
        self
    }

    pub(crate) fn schema(&self) -> JsonObject {
        shape::object_schema(&self.fields)
    }

    pub(crate) fn read(&self, sent: JsonObject) -> Result<A, ArgumentError> {
        let clean = read::object(&self.fields, sent)?;
        // The shape came from `A`, so what fits the shape fits `A`.
        A::deserialize(Value::Object(clean)).or(Err(ArgumentError::from(Problem::NotAnObject)))
    }
}
