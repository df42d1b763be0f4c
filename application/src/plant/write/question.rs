//! The words that a person says yes to. They must be seen whole.

use opsgate_domain::{
    plant::{Batch, PointWrite, Project},
    text::{first_chars, printable},
};
use textwrap::{Options, WordSplitter};

use super::{WriteRefusal, claims::RecentWrites};
use crate::Medium;

const MAX_FORM_POINTS: usize = 10;
/// Claude Code wraps a form's message, shows this many lines of it, and hides the rest.
const MAX_FORM_LINES: usize = 4;
/// What it leaves for the message in a terminal of 80 columns.
const FORM_COLUMNS: usize = 74;
const MAX_NAME_CHARS: usize = 40;

/// `None` if the medium cannot show all of it.
pub(super) fn prompt(project: &Project, batch: &Batch, recent: &RecentWrites, medium: Medium) -> Option<String> {
    let mut prompt = warning(recent);
    let (name, key) = (
        printable(first_chars(&project.name, MAX_NAME_CHARS)),
        printable(&project.key),
    );
    prompt.push_str(&format!("Write {} point(s) to {name} ({key})", batch.points.len()));
    if batch.from != Batch::DEFAULT_FROM {
        prompt.push_str(&format!(" as from = {}", unambiguous(&batch.from)));
    }
    prompt.push_str("? This moves real equipment.");

    let points: Vec<_> = batch.points.iter().map(assignment).collect();
    match medium {
        Medium::Terminal => Some(format!("{prompt}\n  {}", points.join("\n  "))),
        Medium::Elicitation => {
            let line = format!("{prompt} {}", points.join("; "));
            let fits = points.len() <= MAX_FORM_POINTS && lines_when_wrapped(&line) <= MAX_FORM_LINES;
            fits.then_some(line)
        }
    }
}

fn lines_when_wrapped(message: &str) -> usize {
    let at_spaces = Options::new(FORM_COLUMNS).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(message, at_spaces).len()
}

pub(super) fn too_large() -> WriteRefusal {
    WriteRefusal::because(
        &format!(
            "the person must see the whole batch, and a client's form shows at most {MAX_FORM_POINTS} points, in \
             {MAX_FORM_LINES} lines of {FORM_COLUMNS} columns"
        ),
        "A larger batch needs approval in a browser, which takes sign_in.enabled = true on this gateway. The user can send it with \
         `opsgate call` in a terminal. Split it only if the user says that its parts may be applied one by one.",
    )
}

fn warning(recent: &RecentWrites) -> String {
    let Some(repeat) = &recent.repeat else {
        return String::new();
    };
    let seconds = recent.now.duration_since(repeat.sent_at).as_secs();
    let since = if repeat.is_overwritten {
        ", and someone else has written these points since"
    } else {
        ""
    };
    format!("You already sent this {seconds} s ago{since}. ")
}

fn assignment(point: &PointWrite) -> String {
    format!("{} = {}", unambiguous(&point.point_id), unambiguous(&point.value))
}

/// In quotes unless it is one plain word, so that a value cannot pose as further points.
fn unambiguous(text: &str) -> String {
    if text
        .chars()
        .all(|character| character.is_alphanumeric() || "._-:/#".contains(character))
    {
        printable(text).into_owned()
    } else {
        printable(&serde_json::json!(text).to_string()).into_owned()
    }
}
