//! Names that every client takes, from names that anyone made up.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use opsgate_domain::{text::first_chars, tool::is_portable_name};

use super::Operation;

/// Clients put the server's name in front, and the whole may have 64 characters.
const MAX_CHARS: usize = 48;

/// Hands out each name once.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// How often each name was wanted.
    counts: HashMap<String, usize>,
}

/// One name per operation. All of the file's are named, so that a name does not depend on what was selected.
pub fn tool_names(service: &str, operations: &[Operation<'_>], taken: &[String]) -> Vec<String> {
    let mut names = Names::default();
    names.taken.extend(taken.iter().cloned());
    // The reads first, so that they get the plain names.
    let mut in_turn: Vec<_> = operations.iter().enumerate().collect();
    in_turn.sort_by_key(|(_, operation)| operation.method != "GET");
    let mut named: Vec<_> = in_turn
        .into_iter()
        .map(|(position, operation)| (position, names.unique(&format!("{service}_{}", plain_name(operation)))))
        .collect();
    named.sort();
    named.into_iter().map(|(_, name)| name).collect()
}

fn plain_name(operation: &Operation<'_>) -> String {
    let (id, method) = (operation.operation_id(), operation.method.to_lowercase());
    // Springfox appends `UsingGET_1`, and FastAPI the path and the method.
    let id = id.split(&format!("Using{}", operation.method)).next().unwrap_or(&id);
    let fastapi_ending = format!(
        "{}_{method}",
        operation.path.replace(|c: char| !c.is_alphanumeric(), "_")
    );
    let id = id.strip_suffix(&fastapi_ending).unwrap_or(id);
    match ascii_words(id) {
        words if id.is_ascii() && !words.is_empty() => words,
        _ => ascii_words(&format!("{method} {}", operation.path)),
    }
}

impl Names {
    /// An argument keeps the back end's name, if clients take that.
    pub(super) fn for_argument(&mut self, theirs: &str) -> String {
        match ascii_words(theirs) {
            _ if is_portable_name(theirs) => self.unique(theirs),
            words if words.is_empty() => self.unique("argument"),
            words => self.unique(&words),
        }
    }

    fn unique(&mut self, wanted: &str) -> String {
        let wanted = first_chars(wanted, MAX_CHARS);
        let count = self.counts.entry(wanted.to_owned()).or_default();
        loop {
            *count += 1;
            let ending = if *count == 1 {
                String::new()
            } else {
                format!("_{count}")
            };
            let name = [first_chars(wanted, MAX_CHARS - ending.len()), &ending].concat();
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

fn ascii_words(text: &str) -> String {
    first_chars(text, 256)
        .replace(|character: char| !character.is_ascii(), " ")
        .to_snake_case()
}
