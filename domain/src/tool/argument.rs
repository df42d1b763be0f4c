use serde_json::{Number, Value};

/// One argument of a tool, or one member of an argument that is an object.
#[derive(Debug, Clone)]
pub struct Argument {
    pub name: String,
    /// A second name that a call may use. It is not published.
    pub alias: Option<String>,
    pub description: String,
    pub kind: ArgumentKind,
    pub required: bool,
    pub default: Option<Value>,
    /// Only the user can know it, so an agent that gets it wrong must ask, and not try another value.
    pub is_users_choice: bool,
}

#[derive(Debug, Clone)]
pub enum ArgumentKind {
    Text,
    /// Text for which any JSON number may stand.
    PointValue,
    Choice(Vec<String>),
    Integer(Bounds),
    Decimal(Bounds),
    Boolean,
    /// A date as people type it. It is read as `2026-01-05`.
    Date(DayEdge),
    List(Box<ArgumentKind>),
    /// Business numbers as staff paste them. The limits apply once the text is split.
    PastedList,
    Object(Vec<Argument>),
}

/// The least and the greatest value that a number may have.
#[derive(Debug, Clone, Default)]
pub struct Bounds {
    pub min: Option<Number>,
    pub max: Option<Number>,
}

/// Which moment a date stands for, where a back end wants a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DayEdge {
    Start,
    End,
}

impl Bounds {
    pub fn between(min: u64, max: u64) -> Self {
        Self {
            min: Some(min.into()),
            max: Some(max.into()),
        }
    }

    pub fn contain(&self, number: &Number) -> bool {
        let is_below = self.min.as_ref().is_some_and(|min| number.as_f64() < min.as_f64());
        let is_above = self.max.as_ref().is_some_and(|max| number.as_f64() > max.as_f64());
        !is_below && !is_above
    }
}

impl ArgumentKind {
    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::PastedList)
    }
}

impl Argument {
    pub fn optional(name: &str, description: &str, kind: ArgumentKind) -> Self {
        Self {
            name: name.to_owned(),
            alias: None,
            description: description.to_owned(),
            kind,
            required: false,
            default: None,
            is_users_choice: false,
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }
}
