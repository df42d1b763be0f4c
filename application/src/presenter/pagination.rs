use opsgate_domain::records::{Paging, ReplyData};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub(super) struct Pagination {
    page: u64,
    limit: u64,
    total: Option<u64>,
    has_more: bool,
}

impl Pagination {
    /// The back end's own figures, and the request's where it gave none.
    pub(super) fn new(data: &ReplyData, asked: Option<Paging>) -> Self {
        let asked = asked.unwrap_or(Paging {
            page: 1,
            limit: u32::MAX,
        });
        let page = data.page.filter(|page| *page > 0).unwrap_or(asked.page.into());
        let limit = data.limit.filter(|limit| *limit > 0).unwrap_or(asked.limit.into());
        let count = data.records.len() as u64;
        let has_more = match data.total {
            None => count >= limit,
            // A back end that states no limit may have used a smaller one than it was asked to.
            Some(total) if (page, data.limit) == (1, None) => count < total,
            Some(total) => page.saturating_mul(limit) < total,
        };
        Self {
            page,
            limit,
            total: data.total,
            has_more,
        }
    }

    pub(super) fn line(self) -> String {
        let total = self
            .total
            .map_or("总数未知".to_owned(), |total| format!("共 {total} 条"));
        format!("第 {} 页，每页 {} 条，{total}。", self.page, self.limit)
    }

    pub(super) fn note(self, is_empty: bool) -> Option<String> {
        match (self.has_more, is_empty, self.page) {
            (true, _, page) => Some(format!(
                "这只是一页，不是全部结果；如需更多，请用 page={} 继续查询，或缩小范围。",
                page.saturating_add(1)
            )),
            (false, true, 1) => {
                Some("没有查到记录。请向用户核对号码、号码类型和筛选条件，不要自行改用其他号码类型或工具。".to_owned())
            }
            (false, true, _) => {
                Some("本页没有记录，页码已超过最后一页。请向用户核对，不要自行改用其他号码类型或工具。".to_owned())
            }
            (false, false, _) => None,
        }
    }
}
