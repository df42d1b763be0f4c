//! The three reads, each of which survives an expired token.

use std::sync::Arc;

use opsgate_domain::{
    backend::CallContext,
    plant::{OnlineStatusQuery, PlantAccess, PlantApi, PlantError, Project, StrategySearch, SystemSearch},
};

use super::{PlantState, notes, platform_failure};
use crate::{Failure, ToolOutput};

pub(super) enum PlantQuery {
    Systems(SystemSearch),
    Strategies(StrategySearch),
    OnlineStatus(OnlineStatusQuery),
}

pub(super) async fn read(
    state: &PlantState,
    context: &CallContext,
    project: &Arc<Project>,
    query: &PlantQuery,
) -> Result<ToolOutput, Failure> {
    let api = &*state.ports.api;
    let account = state.logins.account(project);
    let read_with = |token| ask(api, account.login.access(context, token), query);
    let reply = account.read(context, read_with, met_expired_token).await?;
    reply.map_err(|error| platform_failure("", error))
}

fn met_expired_token(reply: &Result<ToolOutput, PlantError>) -> bool {
    reply.as_ref().is_err_and(|error| error.is_token_expired)
}

async fn ask(api: &dyn PlantApi, access: PlantAccess, query: &PlantQuery) -> Result<ToolOutput, PlantError> {
    let (note, json) = match query {
        PlantQuery::Systems(search) => {
            let reply = api.systems(&access, search).await?;
            (notes::about_page(&reply, search.page), reply.json)
        }
        PlantQuery::Strategies(search) => {
            let reply = api.strategies(&access, search).await?;
            (notes::about_page(&reply, search.page), reply.json)
        }
        PlantQuery::OnlineStatus(query) => {
            let reply = api.online_status(&access, query).await?;
            (notes::about_missing_codes(&reply.facts, query), reply.json)
        }
    };
    Ok(ToolOutput::Json { json, note })
}
