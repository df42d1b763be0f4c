//! The plant tools. A field's doc comment is the description that agents read.

use opsgate_domain::{
    non_empty::NonEmpty,
    plant::{Batch, PlantQuery, PointWrite},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{PlantRequest, PlantTool};
use crate::{
    Effect,
    arguments::{ArgumentError, Arguments, Problem},
    tool::{About, Tool},
};

#[derive(Deserialize, JsonSchema)]
struct InProject<A> {
    /// A project_key from project_list.
    project_key: String,
    #[serde(flatten)]
    rest: A,
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    /// Results per page.
    #[schemars(range(min = 1, max = 1000), extend("default" = 20))]
    page_size: u32,
    /// The page to read, counted from 1.
    #[schemars(range(min = 1, max = 1_000_000), extend("default" = 1))]
    page_num: u32,
}

pub(crate) fn project_list() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct NoArguments {}

    let about = About {
        name: "project_list",
        title: "List plant projects",
        description: "Start here: lists the plant projects that you may use. Every other plant tool needs one of these \
            project_key values. Where you may write, writable_points gives the allowed points and values.",
    };
    Tool::new(about, Effect::Read, Arguments::new(), |NoArguments {}| {
        Ok(PlantRequest::ListProjects)
    })
}

pub(crate) fn search_ai_systems() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// Text to look for, such as part of a system's name. Empty lists all systems.
        #[schemars(extend("default" = ""))]
        keyword: String,
        /// Fields to sort by; a leading - means descending, as in ["-id"].
        order_by: Option<Vec<String>>,
        #[serde(flatten)]
        page: Page,
    }

    let about = About {
        name: "search_ai_systems",
        title: "Search AI systems",
        description: "Finds a project's AI systems and their codes. Never guess a code from a name: search first, then \
            query by results[].code. If several systems match, ask the user. One page is read per call; mcp_note says \
            when there are more.",
    };
    read(
        about,
        |Search {
             keyword,
             order_by,
             page: Page { page_size, page_num },
         }| {
            Ok(PlantQuery::Systems {
                keyword,
                page_size,
                page_num,
                order_by: order_by.and_then(NonEmpty::new),
            })
        },
    )
}

pub(crate) fn search_ai_rcmd_operations() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        /// System codes from search_ai_systems.
        codes: Vec<String>,
        /// The latest creation time to include, in the plant's local time, such as 2026-01-05 23:59:59.
        end: String,
        /// The field to sort by; a leading - means descending.
        #[schemars(extend("default" = "-create_time"))]
        order: String,
        #[serde(flatten)]
        page: Page,
    }

    let about = About {
        name: "search_ai_rcmd_operations",
        title: "Search AI strategies",
        description: "Reads the strategies that AI systems recommended, by system code, up to an end time. There is no \
            start time: page until create_time passes it. auto_exec=true is automatic control; anything else is advice \
            only. status 0 is normal and 1 abnormal. data.rcmd holds groups of point recommendations. mcp_note says when \
            there are more pages.",
    };
    read(
        about,
        |Search {
             codes,
             end,
             order,
             page: Page { page_size, page_num },
         }| {
            Ok(PlantQuery::Strategies {
                codes: required("codes", codes)?,
                end,
                page_size,
                page_num,
                order,
            })
        },
    )
}

pub(crate) fn get_ai_online_v2() -> PlantTool {
    #[derive(Deserialize, JsonSchema)]
    struct Status {
        /// System codes from search_ai_systems.
        codes: Vec<String>,
    }

    let about = About {
        name: "get_ai_online_v2",
        title: "Get online status",
        description: "Reads the online status of AI systems, by system code; check it before a write. In details.<code>, \
            control_mode=1 is automatic control and anything else is advice only; status 0 is normal and 1 abnormal.",
    };
    read(about, |Status { codes }| {
        Ok(PlantQuery::OnlineStatus {
            codes: required("codes", codes)?,
        })
    })
}

pub(crate) fn set_multi_values() -> PlantTool {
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
        /// The points to write, all or none.
        points: Vec<Point>,
        /// The source that the platform records for the write.
        #[schemars(extend("default" = "M2_BACKEND", "alias" = "from"))]
        from_: String,
        /// Only checks the batch against the policy, and sends nothing.
        #[schemars(extend("default" = false))]
        dry_run: bool,
    }

    let about = About {
        name: "set_multi_values",
        title: "Write set points",
        description: "Moves real equipment: write only points and absolute values that the user gave. No tool reads a \
            point's present value, so never compute one. Check get_ai_online_v2 first, because automatic control may \
            overwrite the value. project_list gives the writable points. Accepted does not mean applied. If the outcome \
            is unknown, do not retry: ask the user to check the equipment.",
    };
    Tool::new(
        about,
        Effect::Write,
        Arguments::new(),
        |InProject { project_key, rest }| {
            let SetValues { points, from_, dry_run } = rest;
            let points = points
                .into_iter()
                .map(|Point { point_id, value }| PointWrite { point_id, value })
                .collect();
            required("points", points).map(|points| PlantRequest::Write {
                project_key,
                batch: Batch { points, from: from_ },
                dry_run,
            })
        },
    )
}

fn read<A>(about: About, query: fn(A) -> Result<PlantQuery, ArgumentError>) -> PlantTool
where
    A: JsonSchema + serde::de::DeserializeOwned + 'static,
{
    Tool::new(
        about,
        Effect::Read,
        Arguments::new(),
        move |InProject { project_key, rest }| query(rest).map(|query| PlantRequest::Read { project_key, query }),
    )
}

fn required<T>(argument: &str, items: Vec<T>) -> Result<NonEmpty<T>, ArgumentError> {
    NonEmpty::new(items).ok_or(ArgumentError::new(argument, Problem::Missing))
}
