//! Writes an imported tool as settings. Every text of the file goes through the TOML library's quoting.

use serde_json::{Value, json};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::ImportedTool;

const LINE_CHARS: usize = 110;

impl ImportedTool {
    /// `vouched` is what a POST's `read_only` says.
    pub fn to_toml(&self, service: &str, vouched: bool) -> String {
        let mut lines = vec![format!(
            "[services.{}.tools.{}]",
            service.to_toml_key(),
            self.name.to_toml_key()
        )];
        let mut set = |key: &str, text: &str| {
            if !text.is_empty() {
                lines.push(format!("{key} = {}", inline(&json!(text))));
            }
        };
        set("title", &self.title);
        set("description", &self.description);
        set("method", self.method);
        set("base_path", &self.base_path);
        set("path", &self.path);
        set("body", if self.has_form { "form" } else { "" });
        set("view", "json");
        if self.method == "POST" {
            lines.push("# Set this to true once you are sure that the route changes nothing.".to_owned());
            lines.push(format!("read_only = {vouched}"));
        }
        lines.extend(self.field_lines());
        for argument in &self.arguments {
            let keys = argument
                .keys
                .iter()
                .map(|(key, value)| format!("{key} = {}", inline(value)));
            let comment = if argument.is_off { "# " } else { "" };
            lines.push(format!(
                "{comment}arguments.{} = {{ {} }}",
                argument.name.to_toml_key(),
                Vec::from_iter(keys).join(", ")
            ));
        }
        lines.join("\n") + "\n"
    }

    fn field_lines(&self) -> Vec<String> {
        let on_one_line = format!("fields = {}", inline(&json!(self.fields.shown)));
        if on_one_line.chars().count() <= LINE_CHARS && self.fields.open_ended.is_empty() {
            return vec![on_one_line];
        }
        let mut lines = vec!["fields = [".to_owned()];
        lines.extend(
            self.fields
                .shown
                .iter()
                .map(|field| format!("  {},", inline(&json!(field)))),
        );
        for field in &self.fields.open_ended {
            lines.push(format!(
                "  # {},  # The file does not say what this holds.",
                inline(&json!(field))
            ));
        }
        lines.push("]".to_owned());
        lines
    }
}

/// On one line, so that it is safe in a comment too.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        other => other.to_string(),
    }
}
