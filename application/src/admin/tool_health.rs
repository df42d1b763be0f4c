use opsgate_domain::{JsonObject, access::Caller, call::RequestId, records::ReplyKind, tool::Effect};

use crate::{
    Call, Confirmation, Connector, Failure, Gateway, Progress, freight::FreightConnector, presenter::FieldReport,
};

/// Tries tools as a caller would. It never writes a point or starts an export.
pub struct ToolHealth<'a> {
    pub gateway: &'a Gateway,
    pub caller: Caller,
}

#[derive(Debug)]
pub enum ToolFinding {
    /// The tool writes or exports, so it was not tried.
    NotARead,
    /// Its reply passes as it is.
    Answered,
    /// Its reply goes through an allow-list.
    Fields(FieldReport),
    Failed(Failure),
}

#[derive(Debug)]
pub struct FreightFindings {
    /// Those of our tools that the employee may use.
    pub enabled: Vec<String>,
    /// The enabled tools that list options, which are the ones that need no argument.
    pub option_tools: Vec<(String, ToolFinding)>,
}

impl ToolHealth<'_> {
    pub async fn check_tool(&self, tool: &str, arguments: JsonObject) -> ToolFinding {
        let entry = self.gateway.catalogue.find(tool);
        if entry.is_some_and(|entry| entry.tool.effect != Effect::Read) {
            return ToolFinding::NotARead;
        }
        let call = Call {
            caller: &self.caller,
            tool,
            arguments,
            confirmation: Confirmation::CannotAsk {
                reason: "a check never writes",
            },
            client: None,
        };
        match self.gateway.inspect(call).await.outcome {
            Ok(Progress::Done(Some(fields))) => ToolFinding::Fields(fields),
            Ok(_) => ToolFinding::Answered,
            Err(failure) => ToolFinding::Failed(failure),
        }
    }

    /// It fails if the enabled list cannot be had.
    pub async fn check_freight(&self, freight: &FreightConnector) -> Result<FreightFindings, Failure> {
        let listed = freight
            .list(&self.caller, &RequestId::new(self.caller.transport))
            .await?;
        let enabled: Vec<_> = listed.iter().map(|tool| tool.name.clone()).collect();

        let mut option_tools = Vec::new();
        for name in &enabled {
            if freight.reply_kind(name) == Some(ReplyKind::Options) {
                option_tools.push((name.clone(), self.check_tool(name, JsonObject::new()).await));
            }
        }
        Ok(FreightFindings { enabled, option_tools })
    }
}
