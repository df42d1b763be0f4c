//! Says which part of the whole result a page is.

use opsgate_domain::{
    paging::{More, PagePlace, Paging},
    records::ReplyData,
};
use serde::Serialize;

use crate::Language;

#[derive(Clone, Copy, Serialize)]
pub(super) struct Pagination {
    page: u64,
    limit: Option<u64>,
    total: Option<u64>,
    has_more: bool,
    #[serde(skip)]
    more: More,
    /// `None` if the route cannot page.
    #[serde(skip)]
    asked_page: Option<u64>,
    #[serde(skip)]
    language: Language,
}

/// What the agent must know about a page.
enum PageNote {
    FiguresDisagree,
    NothingFound,
    EmptyPastTheEnd,
    LastPageInstead { asked: u64 },
    OtherPageInstead { asked: u64 },
    CannotPage,
    ThereIsMore,
    ThereMayBeMore,
}

impl Pagination {
    pub(super) fn new(
        data: &ReplyData,
        asked: Option<Paging>,
        is_whole_without_pages: bool,
        language: Language,
    ) -> Self {
        let PagePlace {
            page,
            limit,
            total,
            more,
        } = PagePlace::of(data, asked);
        let is_whole = is_whole_without_pages && asked.is_none() && more == More::No;
        Self {
            page,
            limit,
            total: total.or(is_whole.then_some(data.records.len() as u64)),
            has_more: more != More::No,
            more,
            asked_page: asked.map(|asked| asked.page),
            language,
        }
    }

    pub(super) fn is_first_page(self) -> bool {
        self.page == 1
    }

    pub(super) fn line(self) -> String {
        let page = self.page;
        let total = match (self.language, self.total) {
            (Language::English, Some(total)) => format!("{total} in all"),
            (Language::English, None) => "total unknown".to_owned(),
            (Language::Chinese, Some(total)) => format!("共 {total} 条"),
            (Language::Chinese, None) => "总数未知".to_owned(),
        };
        match (self.language, self.asked_page, self.limit) {
            (Language::English, None, _) => format!("Records: {total}."),
            (Language::English, Some(_), None) => format!("Page {page}, {total}."),
            (Language::English, Some(_), Some(limit)) => format!("Page {page}, {limit} per page, {total}."),
            (Language::Chinese, None, _) => format!("{total}。"),
            (Language::Chinese, Some(_), None) => format!("第 {page} 页，{total}。"),
            (Language::Chinese, Some(_), Some(limit)) => format!("第 {page} 页，每页 {limit} 条，{total}。"),
        }
    }

    pub(super) fn note(self, is_empty: bool) -> Option<String> {
        let page = self.page;
        let note = match (self.asked_page, self.more) {
            (_, More::FiguresDisagree) => PageNote::FiguresDisagree,
            _ if is_empty && page == 1 && self.total > Some(0) => PageNote::FiguresDisagree,
            _ if is_empty && page == 1 => PageNote::NothingFound,
            _ if is_empty => PageNote::EmptyPastTheEnd,
            (Some(asked), More::No) if asked > page => PageNote::LastPageInstead { asked },
            (Some(asked), _) if asked > page => PageNote::OtherPageInstead { asked },
            (_, More::No) => return None,
            (None, _) => PageNote::CannotPage,
            (Some(_), More::Yes) => PageNote::ThereIsMore,
            (Some(_), _) => PageNote::ThereMayBeMore,
        };
        let (english, chinese) = note.sentences(page);
        Some(self.language.pick(english, chinese))
    }
}

impl PageNote {
    fn sentences(&self, page: u64) -> (String, String) {
        let next = page.saturating_add(1);
        match self {
            Self::FiguresDisagree => (
                "This page does not fit the stated total, so records may be repeated or missing. Do not go on paging: \
                 narrow the query, and tell the user."
                    .into(),
                "本页的行数与系统给出的总数对不上，结果可能重复或不全。不要继续翻页；请缩小范围，并向用户说明。".into(),
            ),
            Self::NothingFound => (
                "No record was found. Check the arguments with the user.".into(),
                "没有查到记录。请向用户核对号码、号码类型和筛选条件，不要自行改用其他号码类型或工具。".into(),
            ),
            Self::EmptyPastTheEnd => (
                format!("Page {page} is empty, because it is past the last page."),
                format!("第 {page} 页没有记录，页码已超过最后一页。不要自行改用其他号码类型或工具。"),
            ),
            Self::LastPageInstead { asked } => (
                format!("Page {asked} is past the last page. This is page {page}."),
                format!("第 {asked} 页已超过最后一页，系统返回的是第 {page} 页。"),
            ),
            Self::OtherPageInstead { asked } => (
                format!("Page {asked} was asked for, but this is page {page}. Narrow the query, and tell the user."),
                format!("请求的是第 {asked} 页，系统返回的却是第 {page} 页。无法继续翻页，请缩小范围，并向用户说明。"),
            ),
            Self::CannotPage => (
                "This may not be the whole result, and the tool cannot page. Narrow the query, and tell the user."
                    .into(),
                "这可能不是全部结果，且此查询不能翻页；请缩小范围，并向用户说明。".into(),
            ),
            Self::ThereIsMore => (
                format!("This is one page, not the whole result. For more, ask with page={next}, or narrow the query."),
                format!("这只是一页，不是全部结果；如需更多，请用 page={next} 继续查询，或缩小范围。"),
            ),
            Self::ThereMayBeMore => (
                format!(
                    "This may not be the whole result. For all of it, go on with page={next} until a page is empty."
                ),
                format!("这可能不是全部结果；如需全部，请用 page={next} 继续查询，直到某一页没有记录。"),
            ),
        }
    }
}
