//! The `mcp_note` of a read, which is all that the gateway adds to a platform's reply.

use opsgate_domain::plant::{Page, PagePosition};

pub(super) fn about_page<T>(page: &Page<T>) -> Option<String> {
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
