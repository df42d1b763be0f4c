use opsgate_domain::{
    JsonObject,
    backend::CallContext,
    freight::FreightApi,
    rest::{RestReply, RestRequest},
    secret::Token,
};

use super::{FreightTool, failure};
use crate::Failure;

/// The back end as one employee may use it, for the time of one call.
pub(super) struct Employee<'a> {
    pub api: &'a dyn FreightApi,
    pub token: &'a Token,
    pub context: CallContext,
    pub permissions: Vec<String>,
}

impl Employee<'_> {
    pub(super) fn may_use(&self, tool: &FreightTool) -> bool {
        self.permissions.contains(&tool.permission)
    }

    pub(super) async fn ask(&self, tool: &FreightTool, arguments: JsonObject) -> Result<RestReply, Failure> {
        let request = RestRequest {
            tool: tool.definition().name.clone(),
            arguments,
        };
        let context = CallContext {
            effect: tool.definition().effect,
            ..self.context.clone()
        };
        let reply = self.api.query(&context, self.token, &request).await;
        reply.map_err(|error| failure::of_query(error, &tool.view))
    }
}
