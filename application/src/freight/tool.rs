//! A freight tool: its definition, its typed query, and the view that presents its replies.

use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    JsonObject,
    freight::FreightQuery,
    records::Paging,
    tool::{AllowList, Effect, Field, ToolDefinition, ToolText, View},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use super::FreightSettings;
use crate::{
    arguments::{self, ArgumentError},
    typed_tool::TypedTool,
};

pub(super) struct FreightTool {
    typed: TypedTool<(FreightQuery, Option<Paging>)>,
    pub view: Arc<View>,
    /// Instead of the connector's.
    pub timeout: Option<Duration>,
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

type ToQuery<A> = fn(A) -> Result<FreightQuery, ArgumentError>;

impl FreightTool {
    /// A tool that takes `page` and `limit` besides the arguments of `A`.
    pub(super) fn paged<A>(text: ToolText<'_>, view: View, to_query: ToQuery<A>) -> Self
    where
        A: JsonSchema + DeserializeOwned + 'static,
    {
        let typed = TypedTool::new(text, Effect::Read, move |Paged { page, limit, rest }| {
            Ok((to_query(rest)?, Some(Paging { page, limit })))
        });
        Self {
            typed,
            view: Arc::new(view),
            timeout: None,
        }
    }

    pub(super) fn options<A>(text: ToolText<'_>, view: View, to_query: ToQuery<A>) -> Self
    where
        A: JsonSchema + DeserializeOwned + 'static,
    {
        let definition = ToolDefinition::new(text, Effect::Read, arguments::declared_by::<A>());
        Self::unpaged(definition, view, to_query)
    }

    pub(super) fn unpaged<A>(definition: ToolDefinition, view: View, to_query: ToQuery<A>) -> Self
    where
        A: DeserializeOwned + 'static,
    {
        let typed = TypedTool::with_definition(definition, move |arguments| Ok((to_query(arguments)?, None)));
        Self {
            typed,
            view: Arc::new(view),
            timeout: None,
        }
    }

    pub(super) fn definition(&self) -> &Arc<ToolDefinition> {
        &self.typed.definition
    }

    pub(super) fn read_query(&self, arguments: JsonObject) -> Result<(FreightQuery, Option<Paging>), ArgumentError> {
        self.typed.request(arguments)
    }

    pub(super) fn apply(&mut self, settings: &FreightSettings) {
        let own = settings.tools.get(&self.definition().name).cloned().unwrap_or_default();
        let ignored = &settings.ignored_fields;
        self.timeout = own.timeout;
        match Arc::make_mut(&mut self.view) {
            View::Table(list) | View::BackendColumns(list) => refit(list, own.columns, ignored),
            View::Detail { summary, lines } => {
                refit(summary, own.summary, ignored);
                refit(lines, own.columns, ignored);
            }
            // These need all that they list: ignoring a `status` column must not take away the status filter.
            View::Options { groups, option, .. } => {
                groups.ignore_unlisted(ignored);
                option.ignore_unlisted(ignored);
            }
            View::Files(file) => file.ignore_unlisted(ignored),
        }
    }
}

fn refit(list: &mut AllowList, replacement: Option<Vec<Field>>, ignored: &[String]) {
    let fields = replacement.unwrap_or_else(|| list.fields().to_vec());
    *list = AllowList::new(fields, ignored);
}
