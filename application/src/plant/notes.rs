//! The `mcp_note` of a read, which is all that the gateway adds to a platform's reply.

use std::collections::HashSet;

use opsgate_domain::plant::{OnlineStatus, OnlineStatusQuery, Page, PagePosition, PageRequest, PlantReply};
use serde_json::json;

/// Some clients cut the middle out of a result that is not much larger.
const UNCUT_BYTES: usize = 10_000;
/// Less, because records differ in size.
const ADVISED_BYTES: usize = 8_000;

pub(super) fn about_page<T>(reply: &PlantReply<Page<T>>, asked: PageRequest) -> Option<String> {
    match (about_size(reply, asked), about_position(&reply.facts)) {
        (Some(size), Some(position)) => Some(format!("{size} {position}")),
        (size, position) => size.or(position),
    }
}

fn about_size<T>(reply: &PlantReply<Page<T>>, asked: PageRequest) -> Option<String> {
    let count = reply.facts.record_count;
    if reply.json.len() <= UNCUT_BYTES || count < 2 {
        return None;
    }
    let page_size = (ADVISED_BYTES * count / reply.json.len()).max(1);
    // The smaller page that holds this page's first record.
    let records_before = (asked.page_num as usize - 1) * asked.page_size as usize;
    let page_num = records_before / page_size + 1;
    Some(format!(
        "This page has {count} records. If you see fewer, your client has cut it: read it again with \
         page_size={page_size}, from page_num={page_num} on, before you go further."
    ))
}

fn about_position<T>(page: &Page<T>) -> Option<String> {
    let PagePosition { number, total_pages } = page.position?;
    if number < total_pages {
        let next = number + 1;
        Some(format!(
            "Only page {number} of {total_pages} was searched. For more, call again with page_num={next}."
        ))
    } else if page.record_count == 0 && number > total_pages.max(1) {
        Some(format!(
            "Page {number} is empty because it is past the last page (total_pages is {total_pages})."
        ))
    } else {
        None
    }
}

pub(super) fn about_missing_codes(statuses: &[OnlineStatus], asked: &OnlineStatusQuery) -> Option<String> {
    let answered: HashSet<_> = statuses.iter().map(|status| &status.code).collect();
    let missing: Vec<_> = asked.codes.iter().filter(|code| !answered.contains(code)).collect();
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "The platform gave no status for {}. Do not guess one: check the code with search_ai_systems.",
        json!(missing)
    ))
}
