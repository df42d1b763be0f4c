//! Rules most of the audit's lines out without parsing them, which is what makes a long search quick.

use std::time::Duration;

use jiff::Timestamp;
use memchr::memmem::Finder;

use super::HistoryQuery;

/// The lines of one write are never further apart.
const MARGIN: Duration = Duration::from_hours(1);

/// It never rules out a line that the query wants, nor one that looks broken.
pub(super) struct Sieve {
    /// A line needs one text of each group, in lower case.
    needed: Vec<Vec<Finder<'static>>>,
    /// `None` if the query has no times.
    span: Option<(Timestamp, Timestamp)>,
    lower_case_line: Vec<u8>,
}

impl Sieve {
    pub(super) fn new(query: &HistoryQuery) -> Self {
        let mut groups = Vec::new();
        if let Some(pattern) = &query.point {
            let pattern = pattern.to_string();
            let pieces = pattern.split(|character| character == '*' || !is_spelt_plainly(character));
            groups.extend(pieces.map(|piece| vec![piece.to_owned()]));
        }
        for names in [
            query.caller.as_slice(),
            query.request_id.as_slice(),
            query.projects.as_deref().unwrap_or_default(),
        ] {
            if !names.is_empty() && names.iter().all(|name| name.chars().all(is_spelt_plainly)) {
                groups.push(names.iter().map(|name| format!("\"{name}\"")).collect());
            }
        }
        let finder = |text: String| Finder::new(&text.to_ascii_lowercase()).into_owned();
        let since = query.since.and_then(|since| since.checked_sub(MARGIN).ok());
        let until = query.until.and_then(|until| until.checked_add(MARGIN).ok());
        Self {
            needed: groups
                .into_iter()
                .map(|group| group.into_iter().map(finder).collect())
                .collect(),
            span: since
                .or(until)
                .map(|_| (since.unwrap_or(Timestamp::MIN), until.unwrap_or(Timestamp::MAX))),
            lower_case_line: Vec::new(),
        }
    }

    pub(super) fn rules_out(&mut self, line: &[u8]) -> bool {
        let Some(after_time_key) = line.strip_prefix(br#"{"time":""#).filter(|_| line.ends_with(b"}")) else {
            return false;
        };
        if let Some((since, until)) = self.span
            && time_at(after_time_key).is_some_and(|time| !(since..=until).contains(&time))
        {
            return true;
        }
        self.lower_case_line.clear();
        self.lower_case_line.extend(line.iter().map(u8::to_ascii_lowercase));
        let has = |finder: &Finder<'_>| finder.find(&self.lower_case_line).is_some();
        // A tool that has rewritten the file may have escaped any character.
        !self.needed.iter().all(|group| group.iter().any(has)) && memchr::memchr(b'\\', line).is_none()
    }
}

fn time_at(text: &[u8]) -> Option<Timestamp> {
    let time = text.get(..memchr::memchr(b'"', text)?)?;
    str::from_utf8(time).ok()?.parse().ok()
}

/// Whether ASCII's lower case is all that can tell its spellings apart.
fn is_spelt_plainly(character: char) -> bool {
    character.is_ascii() || !(character.is_lowercase() || character.is_uppercase())
}
