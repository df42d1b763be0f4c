//! Suggestions for names that were mistyped.

use opsgate_domain::text::first_chars;

const SIMILAR_ENOUGH: f64 = 0.85;
/// No name is longer, and comparing costs time.
const COMPARED_CHARS: usize = 64;

/// The name that a mistyped one most likely meant.
pub fn closest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = first_chars(typed, COMPARED_CHARS).to_lowercase();
    let (mut closest, mut best_similarity) = (None, SIMILAR_ENOUGH);
    for name in names {
        let similarity = strsim::jaro_winkler(&typed, name);
        if similarity >= best_similarity {
            (closest, best_similarity) = (Some(name), similarity);
        }
    }
    closest
}
