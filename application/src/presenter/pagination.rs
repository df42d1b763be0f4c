//! Says which part of the whole result a page is.

use opsgate_domain::{
    paging::{More, PagePlace, Paging},
    records::ReplyData,
};
use serde::Serialize;

const NOTHING_FOUND: &str = "没有查到记录。请向用户核对号码、号码类型和筛选条件，不要自行改用其他号码类型或工具。";

const FIGURES_DISAGREE: &str =
    "本页的行数与货运系统给出的总数对不上，结果可能重复或不全。不要继续翻页；请缩小范围，并向用户说明。";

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
}

impl Pagination {
    pub(super) fn new(data: &ReplyData, asked: Option<Paging>) -> Self {
        let PagePlace {
            page,
            limit,
            total,
            more,
        } = PagePlace::of(data, asked);
        let is_whole = asked.is_none() && more == More::No;
        Self {
            page,
            limit,
            total: total.or(is_whole.then_some(data.records.len() as u64)),
            has_more: more != More::No,
            more,
            asked_page: asked.map(|asked| asked.page),
        }
    }

    pub(super) fn is_first_page(self) -> bool {
        self.page == 1
    }

    pub(super) fn line(self) -> String {
        let total = self
            .total
            .map_or("总数未知".to_owned(), |total| format!("共 {total} 条"));
        match (self.asked_page, self.limit) {
            (None, _) => format!("{total}。"),
            (Some(_), None) => format!("第 {} 页，{total}。", self.page),
            (Some(_), Some(limit)) => format!("第 {} 页，每页 {limit} 条，{total}。", self.page),
        }
    }

    pub(super) fn note(self, is_empty: bool) -> Option<String> {
        let (page, next) = (self.page, self.page.saturating_add(1));
        let note = match (self.asked_page, self.more) {
            (_, More::FiguresDisagree) => FIGURES_DISAGREE.to_owned(),
            _ if is_empty && page == 1 && self.total > Some(0) => FIGURES_DISAGREE.to_owned(),
            _ if is_empty && page == 1 => NOTHING_FOUND.to_owned(),
            _ if is_empty => format!("第 {page} 页没有记录，页码已超过最后一页。不要自行改用其他号码类型或工具。"),
            (Some(asked), More::No) if asked > page => {
                format!("第 {asked} 页已超过最后一页，货运系统返回的是第 {page} 页。")
            }
            (Some(asked), _) if asked > page => {
                format!(
                    "请求的是第 {asked} 页，货运系统返回的却是第 {page} 页。无法继续翻页，请缩小范围，并向用户说明。"
                )
            }
            (_, More::No) => return None,
            (None, _) => "这可能不是全部结果，且此查询不能翻页；请缩小范围，并向用户说明。".to_owned(),
            (Some(_), More::Yes) => {
                format!("这只是一页，不是全部结果；如需更多，请用 page={next} 继续查询，或缩小范围。")
            }
            (Some(_), _) => format!("这可能不是全部结果；如需全部，请用 page={next} 继续查询，直到某一页没有记录。"),
        };
        Some(note)
    }
}
