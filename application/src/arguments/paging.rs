use opsgate_domain::{
    paging::Paging,
    tool::{Argument, ArgumentKind, Bounds},
};

use crate::Language;

/// What a paged tool takes besides its own arguments.
pub(crate) fn paging_arguments(language: Language) -> [Argument; 2] {
    let counting = |name, description, max, default: u64| Argument {
        default: Some(default.into()),
        ..Argument::optional(name, description, ArgumentKind::Integer(Bounds::between(1, max)))
    };
    let page = language.pick("The page, counted from 1.", "页码，从 1 开始。");
    let limit = language.pick("Records per page, at most 100.", "每页条数，最多 100。");
    [
        counting(Paging::PAGE, page, 1_000_000, 1),
        counting(Paging::LIMIT, limit, 100, 20),
    ]
}
