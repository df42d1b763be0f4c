//! Whether a page of records is the last. A back end may use a smaller page than it was asked for, and not say so.

use std::cmp::Ordering;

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
    /// This page cannot have so many records, by the total. The route may ignore the number of the page.
    FiguresDisagree,
}

/// A reply's place among the pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PagePlace {
    pub page: u64,
    /// The back end's own page size, else the one that it was asked for.
    pub limit: Option<u64>,
    /// `None` if the back end stated none, or fewer than it sent.
    pub total: Option<u64>,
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
        let asked_limit = asked.and_then(|asked| asked.limit);
        let limit = stated_limit.or(asked_limit);
        let total = data.total.filter(|total| *total >= count);
        // Past the last page, ThinkPHP states the last page's number, with no records.
        let stated_page = data.page.filter(|page| *page > 0 && count > 0);
        let page = stated_page.unwrap_or(asked.map_or(1, |asked| asked.page));

        // A limit that is the asked one may be only its echo.
        let is_limit_certain = stated_limit.is_some() && stated_limit != asked_limit;
        let more = match (total, stated_limit) {
            _ if data.is_known_to_be_last => More::No,
            (Some(total), _) => more_by_total(total, count, page, limit, is_limit_certain),
            (None, Some(limit)) if count >= limit => More::Perhaps,
            (None, None) if count > 0 && asked.is_some() => More::Perhaps,
            (None, _) => More::No,
        };
        Self {
            page,
            limit,
            total,
            more,
        }
    }
}

fn more_by_total(total: u64, count: u64, page: u64, limit: Option<u64>, is_limit_certain: bool) -> More {
    // No earlier page had fewer records than this one.
    let surely_passed = page.saturating_mul(count);
    if count == 0 || surely_passed == total {
        return More::No;
    }
    if surely_passed > total {
        return More::FiguresDisagree;
    }
    let Some(limit) = limit else {
        return if page == 1 {
            More::Yes
        } else {
            More::OnlyIfPagesAreSmaller
        };
    };
    match (page - 1).saturating_mul(limit).saturating_add(count).cmp(&total) {
        Ordering::Less => More::Yes,
        Ordering::Equal if is_limit_certain => More::No,
        Ordering::Equal => More::OnlyIfPagesAreSmaller,
        Ordering::Greater => More::Perhaps,
    }
}
