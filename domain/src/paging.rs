//! Whether a page of records is the last. A back end may use a smaller page than it was asked for, and not say so.

use crate::{JsonObject, records::ReplyData};

/// The page of records that a call asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paging {
    pub page: u64,
    /// `None` if the route takes no page size.
    pub limit: Option<u64>,
}

/// Whether there are records after a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum More {
    No,
    Yes,
    Perhaps,
    /// The figures add up to the total if the back end used the size that it was asked for. The next page would tell.
    OnlyIfPagesAreSmaller,
}

/// A reply's place among the pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PagePlace {
    pub page: u64,
    /// The back end's own page size, else the one that it was asked for.
    pub limit: Option<u64>,
    pub more: More,
}

impl Paging {
    pub const PAGE: &str = "page";
    pub const LIMIT: &str = "limit";

    /// `None` for a tool that is not paged.
    pub fn asked_in(arguments: &JsonObject) -> Option<Self> {
        Some(Self {
            page: arguments.get(Self::PAGE)?.as_u64()?,
            limit: arguments.get(Self::LIMIT).and_then(|limit| limit.as_u64()),
        })
    }

    pub fn add_to(self, arguments: &mut JsonObject) {
        arguments.insert(Self::PAGE.to_owned(), self.page.into());
        if let Some(limit) = self.limit {
            arguments.insert(Self::LIMIT.to_owned(), limit.into());
        }
    }
}

impl PagePlace {
    pub fn of(data: &ReplyData, asked: Option<Paging>) -> Self {
        let count = data.records.len() as u64;
        let stated_limit = data.limit.filter(|limit| *limit > 0);
        let limit = stated_limit.or(asked.and_then(|asked| asked.limit));
        // Past the last page, ThinkPHP states the last page's number, with no records.
        let stated_page = data.page.filter(|page| *page > 0 && count > 0);
        let page = stated_page.unwrap_or(asked.map_or(1, |asked| asked.page));

        let more = match (data.total, stated_limit) {
            _ if data.is_known_to_be_last => More::No,
            (Some(total), _) => more_by_total(total, count, page, limit, stated_limit.is_some()),
            (None, Some(limit)) if count >= limit => More::Perhaps,
            (None, None) if count > 0 && asked.is_some() => More::Perhaps,
            (None, _) => More::No,
        };
        Self { page, limit, more }
    }
}

fn more_by_total(total: u64, count: u64, page: u64, limit: Option<u64>, is_limit_stated: bool) -> More {
    // No earlier page had fewer records than this one.
    let surely_passed = page.saturating_mul(count);
    if count == 0 || surely_passed >= total {
        return More::No;
    }
    let at_most_passed = (page - 1).saturating_mul(limit.unwrap_or(count)).saturating_add(count);
    if at_most_passed < total && (page == 1 || limit.is_some()) {
        More::Yes
    } else if is_limit_stated && at_most_passed == total {
        More::No
    } else if is_limit_stated || (limit.is_some() && at_most_passed > total) {
        More::Perhaps
    } else {
        More::OnlyIfPagesAreSmaller
    }
}
