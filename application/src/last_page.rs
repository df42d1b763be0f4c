//! Tells a short last page from a page that the back end has cut.

use opsgate_domain::{
    JsonObject,
    paging::{More, PagePlace, Paging},
    records::ReplyData,
    rest::RestReply,
};

use crate::Failure;

/// It asks for the next page only where the figures cannot tell.
pub(crate) async fn next_page_proves_it_last<Asking: Future<Output = Result<RestReply, Failure>>>(
    data: &ReplyData,
    arguments: &JsonObject,
    ask: impl FnOnce(JsonObject) -> Asking,
) -> bool {
    let paging = Paging::asked_in(arguments);
    let (Some(paging), More::OnlyIfPagesAreSmaller) = (paging, PagePlace::of(data, paging).more) else {
        return false;
    };
    let mut arguments = arguments.clone();
    let page = paging.page + 1;
    Paging { page, ..paging }.add_to(&mut arguments);
    match ask(arguments).await {
        // Past the end, some back ends give the last page again. But so does one that ignores the page's number, so
        // that counts only if it has stated which page this is.
        Ok(next) => next.data.records.is_empty() || (data.page.is_some() && next.data.records == data.records),
        Err(_) => false,
    }
}
