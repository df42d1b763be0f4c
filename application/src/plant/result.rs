//! Plant results and failures, as an agent reads them.

use opsgate_domain::{
    code::ErrorCode,
    plant::{Limit, PlantError, PlantErrorKind, PlantReply, PointRule, Project, ReplyPage, WritePolicy},
};
use serde_json::{Value, json};

use crate::{Cause, Failure, Presented};

pub(crate) enum Executed {
    Replied(PlantReply),
    Failed { failure: Failure, envelope: Option<String> },
}

impl Executed {
    pub(super) fn from_read(reply: Result<PlantReply, PlantError>) -> Self {
        match reply {
            Ok(reply) => Self::Replied(reply),
            Err(mut error) => Self::Failed {
                envelope: error.envelope.take(),
                failure: platform_failure("", error),
            },
        }
    }

    /// A result of the gateway's own making.
    pub(super) fn own(object: &Value) -> Self {
        Self::Replied(PlantReply {
            text: object.to_string(),
            page: None,
        })
    }

    pub(super) fn project_list<'a>(projects: impl Iterator<Item = (&'a Project, Option<&'a WritePolicy>)>) -> Self {
        let entry = |(project, policy): (&Project, Option<&WritePolicy>)| match policy {
            None => json!({"project_key": project.key, "project_name": project.name}),
            Some(policy) => {
                let rules: Vec<_> = policy.rules.iter().map(rule).collect();
                json!({"project_key": project.key, "project_name": project.name, "writable_points": rules})
            }
        };
        Self::own(&json!({"projects": projects.map(entry).collect::<Vec<_>>()}))
    }

    pub(crate) fn present(self) -> Result<Presented, Failure> {
        match self {
            Self::Replied(PlantReply { mut text, page }) => {
                // Spliced in, so that the platform's own text stays as it is.
                if let Some((note, end)) = page.and_then(note).zip(text.rfind('}')) {
                    text.insert_str(end, &format!(",\"mcp_note\":{}", json!(note)));
                }
                Ok(Presented {
                    structured: text.clone(),
                    text,
                })
            }
            Self::Failed { failure, .. } => Err(failure),
        }
    }

    pub(crate) fn envelope(self) -> Result<String, Failure> {
        match self {
            Self::Replied(reply) => Ok(reply.text),
            Self::Failed { failure, envelope } => Err(Failure { envelope, ..failure }),
        }
    }
}

fn rule(rule: &PointRule) -> Value {
    match rule.limit() {
        Limit::Range { min, max } => {
            let number = |limit: String| limit.parse::<serde_json::Number>().ok();
            json!({"id": rule.id(), "min": number(min.to_string()), "max": number(max.to_string())})
        }
        Limit::Values(values) => json!({"id": rule.id(), "values": values}),
        Limit::AnyValue => json!({"id": rule.id(), "any_value": true}),
    }
}

fn note(
    ReplyPage {
        number,
        total_pages,
        is_empty,
    }: ReplyPage,
) -> Option<String> {
    if number < total_pages {
        let next = number + 1;
        Some(format!(
            "Only page {number} of {total_pages} was searched. For more, call again with page_num={next}."
        ))
    } else if is_empty && number > total_pages.max(1) {
        Some(format!(
            "Page {number} is empty because it is past the last page (total_pages is {total_pages})."
        ))
    } else {
        None
    }
}

pub(super) fn platform_failure(lead: &str, error: PlantError) -> Failure {
    let code = match &error.kind {
        PlantErrorKind::Transport(error) => error.code(),
        PlantErrorKind::Unexpected { status: 429, .. } => ErrorCode::TooManyCalls,
        PlantErrorKind::Unexpected { status: 502..=504, .. } => ErrorCode::Unavailable,
        PlantErrorKind::Unexpected { .. } => ErrorCode::Other,
        PlantErrorKind::Code { .. } => ErrorCode::Rejected,
    };
    Failure::english(code, &[lead, &error.with_quotation()].concat(), Cause::Plant(error))
}
