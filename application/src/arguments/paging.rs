use opsgate_domain::{
    paging::Paging,
    tool::{Argument, ArgumentKind},
};

/// What a paged table takes besides its own arguments.
pub(crate) fn paging_arguments() -> [Argument; 2] {
    let counting = |name, description, max, default: u64| Argument {
        default: Some(default.into()),
        ..Argument::optional(name, description, ArgumentKind::Integer { min: 1, max })
    };
    [
        counting(Paging::PAGE, "页码，从 1 开始。", 1_000_000, 1),
        counting(Paging::LIMIT, "每页条数，最多 100。", 100, 20),
    ]
}
