//! A filter takes one of the back end's options. PHP would read any other text as 0, and answer for that option.

use crate::text::folded;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilterOption {
    pub value: String,
    pub label: String,
    pub code: Option<String>,
}

/// The options that a text names: by value or label, or failing those by code. Each value counts once, and a part of
/// a label never does.
pub fn options_named<'a>(text: &str, options: &'a [FilterOption]) -> Vec<&'a FilterOption> {
    let wanted = folded(text);
    let is_wanted = |name: &str| folded(name) == wanted;
    let mut named: Vec<_> = options
        .iter()
        .filter(|option| is_wanted(&option.value) || is_wanted(&option.label))
        .collect();
    if named.is_empty() {
        named.extend(
            options
                .iter()
                .filter(|option| option.code.as_deref().is_some_and(is_wanted)),
        );
    }
    named.sort_by_key(|option| &option.value);
    named.dedup_by_key(|option| &option.value);
    named
}

/// Whether a text could be an option's value, rather than its label.
pub fn looks_like_a_value(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
