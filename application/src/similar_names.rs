//! Suggestions for names that were mistyped.

use opsgate_domain::text::{first_chars, folded};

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

/// At most `count` names, those most like the typed one first. If there are no more than that, it gives them all.
pub(crate) fn closest_first<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    let typed = folded(first_chars(typed, COMPARED_CHARS));
    let mut scored = Vec::new();
    for name in names {
        let compared = folded(first_chars(name, COMPARED_CHARS));
        // People often give only a part of a name.
        let bonus = f64::from(compared.contains(&typed));
        scored.push((bonus + strsim::normalized_levenshtein(&typed, &compared), name));
    }
    scored.sort_by(|(score, name), (other_score, other_name)| other_score.total_cmp(score).then(name.cmp(other_name)));
    scored.dedup();
    if scored.len() > count {
        scored.retain(|(score, _)| *score > 0.0);
    }
    scored.into_iter().take(count).map(|(_, name)| name).collect()
}
