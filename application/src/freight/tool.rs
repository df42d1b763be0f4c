//! A freight tool: its declaration, and the view that presents its replies.

use std::time::Duration;

use opsgate_domain::freight::{FreightQuery, Paging, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use super::{FreightSettings, allow_list::AllowList};
use crate::{
    Definition, Effect,
    arguments::{ArgumentError, Arguments},
    tool::{About, Tool},
};

pub struct FreightTool {
    pub(super) tool: Tool<(FreightQuery, Option<Paging>)>,
    pub(super) view: View,
    pub(super) timeout: Option<Duration>,
}

pub(super) enum View {
    Table(AllowList),
    Detail {
        summary: AllowList,
        lines: AllowList,
    },
    Options {
        groups: AllowList,
        option: AllowList,
        needs_every_group: bool,
    },
    Files(AllowList),
    /// The back end's columns decide; the list serves only when it sends none.
    Legacy(AllowList),
}

#[derive(Deserialize, JsonSchema)]
struct Paged<A> {
    /// 页码，从 1 开始。
    #[schemars(range(min = 1, max = 1_000_000), extend("default" = 1))]
    page: u32,
    /// 每页条数，最多 100。
    #[schemars(range(min = 1, max = 100), extend("default" = 20))]
    limit: u32,
    #[serde(flatten)]
    rest: A,
}

type Query<A> = fn(A) -> Result<FreightQuery, ArgumentError>;

impl FreightTool {
    /// A tool that also takes `page` and `limit`.
    pub(super) fn paged<A: JsonSchema + DeserializeOwned + 'static>(about: About, view: View, query: Query<A>) -> Self {
        let request = move |Paged { page, limit, rest }| query(rest).map(|query| (query, Some(Paging { page, limit })));
        Self {
            tool: Tool::new(about, Effect::Read, Arguments::new(), request),
            view,
            timeout: None,
        }
    }

    pub(super) fn unpaged<A: JsonSchema + DeserializeOwned + 'static>(
        about: About,
        view: View,
        arguments: Arguments<A>,
        query: Query<A>,
    ) -> Self {
        let effect = if view.shape() == Shape::Files {
            Effect::Export
        } else {
            Effect::Read
        };
        let request = move |arguments| query(arguments).map(|query| (query, None));
        Self {
            tool: Tool::new(about, effect, arguments, request),
            view,
            timeout: None,
        }
    }

    pub fn definition(&self) -> &Definition {
        &self.tool.definition
    }

    pub fn shape(&self) -> Shape {
        self.view.shape()
    }

    pub(crate) fn fitted_to(mut self, settings: &FreightSettings) -> Self {
        let own = settings.tools.get(self.definition().name).cloned().unwrap_or_default();
        let ignored = &settings.ignored_fields;
        match &mut self.view {
            View::Table(list) | View::Legacy(list) => list.fit(own.columns, ignored),
            View::Detail { summary, lines } => {
                summary.fit(own.summary, ignored);
                lines.fit(own.columns, ignored);
            }
            View::Options { groups, option, .. } => {
                groups.ignore_unlisted(ignored);
                option.ignore_unlisted(ignored);
            }
            View::Files(file) => file.ignore_unlisted(ignored),
        }
        Self {
            timeout: own.timeout,
            ..self
        }
    }
}

impl View {
    pub(super) fn options(groups: &[(&str, &str)], needs_every_group: bool) -> Self {
        let option = AllowList::of(&[("value", "值"), ("label", "名称"), ("code", "代码")]);
        Self::Options {
            groups: AllowList::of(groups),
            option,
            needs_every_group,
        }
    }

    pub(super) fn files() -> Self {
        Self::Files(AllowList::of(&[("label", "文件"), ("url", "链接")]))
    }

    pub(super) fn shape(&self) -> Shape {
        match self {
            Self::Table(_) | Self::Legacy(_) => Shape::Table,
            Self::Detail { .. } => Shape::Detail,
            Self::Options { .. } => Shape::Options,
            Self::Files(_) => Shape::Files,
        }
    }
}
