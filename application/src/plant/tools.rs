//! The plant tools. A field's doc comment is the description that agents read.

use opsgate_domain::{
    non_empty::NonEmpty,
    plant::{
        Batch, HistoryQuery, MAX_PAGE_SIZE, OnlineStatusQuery, PageRequest, PointPattern, PointWrite, StrategySearch,
        SystemCode, SystemSearch,
    },
    text::trimmed,
    tool::{Effect, ToolDefinition, ToolText},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use super::reads::PlantQuery;
use crate::{
    arguments::{ArgumentError, Problem},
    typed_tool::TypedTool,
};

pub(super) type PlantTool = TypedTool<PlantRequest>;

pub(super) enum PlantRequest {
    ListProjects,
    Read {
        project_key: String,
        query: PlantQuery,
    },
    Write {
        project_key: String,
        batch: Batch,
        dry_run: bool,
    },
    History {
        project_key: String,
        query: HistoryQuery,
    },
}

/// In the order in which clients see them.
pub(super) fn for_readers() -> Vec<PlantTool> {
    vec![
        project_list(),
        search_ai_systems(),
        search_ai_rcmd_operations(),
        get_ai_online_v2(),
    ]
}

pub(super) fn for_writers() -> Vec<PlantTool> {
    vec![set_multi_values(), get_write_history()]
}

#[derive(Deserialize, JsonSchema)]
struct InProject<A> {
    /// A project_key from project_list.
    project_key: String,
    #[serde(flatten)]
    rest: A,
}

#[derive(Deserialize, JsonSchema)]
struct PageArguments {
    /// Results per page.
    #[schemars(range(min = 1, max = MAX_PAGE_SIZE), extend("default" = 20))]
    page_size: u32,
    /// The page to read, counted from 1.
    #[schemars(range(min = 1, max = 1_000_000), extend("default" = 1))]
    page_num: u32,
}

impl From<PageArguments> for PageRequest {
    fn from(PageArguments { page_size, page_num }: PageArguments) -> Self {
        Self { page_size, page_num }
    }
}

fn project_list() -> PlantTool {
    #[derive(Deserialize)]
    struct NoArguments {}

    let text = ToolText {
        name: "project_list",
        title: "List plant projects",
        description: "Start here: lists the plant projects that you may use. Every other plant tool needs one of these \
            project_key values. now is the plant's local time. Where you may write, writable_points gives the allowed \
            points and values.",
    };
    let mut definition = ToolDefinition::new(text, Effect::Read, Vec::new());
    // Model providers reject a dot, so the platform owner's name for this tool cannot be the listed one.
    definition.alias = Some("project.list".to_owned());
    TypedTool::with_definition(definition, |NoArguments {}| Ok(PlantRequest::ListProjects))
}

fn search_ai_systems() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// Text to look for, such as part of a system's name. Empty lists all systems.
        #[schemars(extend("default" = ""))]
        keyword: String,
        /// Fields to sort by; a leading - means descending, as in ["-id"].
        order_by: Option<Vec<String>>,
        #[serde(flatten)]
        page: PageArguments,
    }

    let text = ToolText {
        name: "search_ai_systems",
        title: "Search AI systems",
        description: "Finds a project's AI systems and their codes. Never guess a code from a name: search first, then \
            query by results[].code. If several systems match, ask the user. One page is read per call; mcp_note says \
            when there are more.",
    };
    read_tool(text, |search: Search| {
        Ok(PlantQuery::Systems(SystemSearch {
            keyword: search.keyword,
            page: search.page.into(),
            order_by: search.order_by.and_then(NonEmpty::new),
        }))
    })
}

fn search_ai_rcmd_operations() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// System codes from search_ai_systems.
        codes: Vec<String>,
        /// The latest creation time to include, in the plant's local time, such as 2026-01-05 23:59:59. For the newest
        /// strategies, use now from project_list.
        end: String,
        /// The field to sort by; a leading - means descending.
        #[schemars(extend("default" = StrategySearch::NEWEST_FIRST))]
        order: String,
        #[serde(flatten)]
        page: PageArguments,
    }

    let text = ToolText {
        name: "search_ai_rcmd_operations",
        title: "Search AI strategies",
        description: "Reads the strategies that AI systems recommended, by system code, up to an end time. There is no \
            start time: page until create_time passes it. auto_exec=true is automatic control; anything else is advice \
            only. What a strategy's status means is not known, so do not interpret it. data.rcmd holds groups of point \
            recommendations. mcp_note says when there are more pages.",
    };
    read_tool(text, |search: Search| {
        Ok(PlantQuery::Strategies(StrategySearch {
            codes: system_codes(search.codes)?,
            end: search.end,
            page: search.page.into(),
            order: search.order,
        }))
    })
}

fn get_ai_online_v2() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Status {
        /// System codes from search_ai_systems.
        codes: Vec<String>,
    }

    let text = ToolText {
        name: "get_ai_online_v2",
        title: "Get online status",
        description: "Reads the online status of AI systems, by system code; check it before a write. In details.<code>, \
            control_mode=1 is automatic control and anything else is advice only; status 0 is normal and 1 abnormal.",
    };
    read_tool(text, |status: Status| {
        Ok(PlantQuery::OnlineStatus(OnlineStatusQuery {
            codes: system_codes(status.codes)?,
        }))
    })
}

fn set_multi_values() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Point {
        /// The exact id of the point.
        point_id: String,
        /// The absolute value to write, such as "7.5".
        #[schemars(extend("kind" = "point_value"))]
        value: String,
    }

    #[derive(Deserialize, JsonSchema)]
    struct SetValues {
        /// The points to write, in one request. The platform may apply only some of them.
        points: Vec<Point>,
        /// The source that the platform records for the write.
        #[schemars(extend("default" = Batch::DEFAULT_FROM, "alias" = "from"))]
        from_: String,
        /// Only checks whether the batch would be allowed now, and sends nothing.
        #[schemars(extend("default" = false))]
        dry_run: bool,
    }

    let text = ToolText {
        name: "set_multi_values",
        title: "Write set points",
        description: "Moves real equipment: write only points and absolute values that the user gave, or a strategy's \
            recommended values if the user asks for those. No tool reads a point's present value, so never compute one. \
            Check get_ai_online_v2 first, because automatic control may overwrite the value. project_list gives the \
            writable points. Accepted does not mean applied. If the outcome is unknown, do not retry: call \
            get_write_history, and ask the user to check the equipment.",
    };
    TypedTool::new(text, Effect::Write, |InProject { project_key, rest }| {
        let SetValues { points, from_, dry_run } = rest;
        let points = points
            .into_iter()
            .map(|Point { point_id, value }| PointWrite { point_id, value });
        let batch = Batch {
            points: non_empty("points", points.collect())?,
            from: from_,
        };
        Ok(PlantRequest::Write {
            project_key,
            batch,
            dry_run,
        })
    })
}

fn get_write_history() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// Only writes that name this point; * is a wildcard.
        point: Option<String>,
        /// Only the write with this request id.
        request_id: Option<String>,
        /// How many of the newest writes to give.
        #[schemars(range(min = 1, max = 100), extend("default" = 20))]
        limit: u32,
    }

    let text = ToolText {
        name: "get_write_history",
        title: "Get write history",
        description: "Lists the writes to a project that went through this gateway, newest first, each with its \
            outcome. This is what was sent, not a point's present value. Use it after an unknown outcome or a lost \
            reply, instead of writing again.",
    };
    TypedTool::new(text, Effect::Read, |InProject { project_key, rest }| {
        let Search {
            point,
            request_id,
            limit,
        } = rest;
        let point = point.map(|point| trimmed(&point).parse::<PointPattern>()).transpose();
        let query = HistoryQuery {
            point: point.map_err(|error| ArgumentError::new("point", error.to_string().as_str()))?,
            request_id: request_id.map(|id| trimmed(&id).to_owned()),
            limit: Some(limit as usize),
            ..HistoryQuery::default()
        };
        Ok(PlantRequest::History { project_key, query })
    })
}

/// A read that takes `project_key` besides the arguments of `A`.
fn read_tool<A>(text: ToolText<'_>, to_query: fn(A) -> Result<PlantQuery, ArgumentError>) -> PlantTool
where
    A: JsonSchema + DeserializeOwned + 'static,
{
    TypedTool::new(text, Effect::Read, move |InProject { project_key, rest }| {
        Ok(PlantRequest::Read {
            project_key,
            query: to_query(rest)?,
        })
    })
}

fn system_codes(codes: Vec<String>) -> Result<NonEmpty<SystemCode>, ArgumentError> {
    non_empty("codes", codes.into_iter().map(SystemCode::from).collect())
}

fn non_empty<T>(argument: &str, items: Vec<T>) -> Result<NonEmpty<T>, ArgumentError> {
    NonEmpty::new(items).ok_or(ArgumentError::new(argument, Problem::Missing))
}
