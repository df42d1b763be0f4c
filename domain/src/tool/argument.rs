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
    List(Box<ArgumentKind>),
    /// Business numbers as staff paste them. The limits apply once the text is split.
    PastedList,
    Object(Vec<Argument>),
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
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }
}
