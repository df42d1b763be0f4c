use serde::Serialize;

pub const MAX_PAGE_SIZE: usize = 1000;

/// The page that a search asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct PageRequest {
    pub page_size: u32,
    /// Counted from 1.
    pub page_num: u32,
}

impl PageRequest {
    pub const ONE_RECORD: Self = Self {
        page_size: 1,
        page_num: 1,
    };
}

/// One page of a search's results.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<T> {
    /// At most [`MAX_PAGE_SIZE`] of them, whatever the platform sent.
    pub records: Vec<T>,
    pub record_count: usize,
    /// `None` if the platform did not say.
    pub position: Option<PagePosition>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PagePosition {
    pub number: u64,
    pub total_pages: u64,
}
