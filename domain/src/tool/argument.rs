use serde_json::Value;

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
    Integer {
        min: u64,
        max: u64,
    },
    Boolean,
    /// A date as people type it. It is read as `2026-01-05`.
    Date(DayEdge),
    List(Box<ArgumentKind>),
    /// Business numbers as staff paste them. The limits apply once the text is split.
    PastedList,
    Object(Vec<Argument>),
}

/// Which moment a date stands for, where a back end wants a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DayEdge {
    Start,
    End,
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
