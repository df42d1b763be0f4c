use opsgate_domain::{JsonObject, access::Caller, call::RequestId, records::ReplyKind, tool::Effect};

use crate::{
    Call, Confirmation, Failure, Gateway, Progress,
    freight::{EnabledList, FreightConnector, Probe},
    presenter::FieldReport,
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
    pub enabled: EnabledList,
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

    /// `None` unless the tool is a freight read.
    pub async fn probe(
        &self,
        freight: &FreightConnector,
        tool: &str,
        arguments: JsonObject,
    ) -> Option<Result<Probe, Failure>> {
        let tool = freight
            .tool(tool)
            .filter(|tool| tool.definition().effect == Effect::Read)?;
        Some(freight.probe(tool, arguments, &self.caller).await)
    }

    /// It fails if the enabled list cannot be had.
    pub async fn check_freight(&self, freight: &FreightConnector) -> Result<FreightFindings, Failure> {
        let enabled = freight
            .enabled_list(&self.caller, &RequestId::new(self.caller.transport))
            .await?;
        let mut option_tools = Vec::new();
        for tool in &enabled.tools {
            if freight.tool(&tool.name).map(|tool| tool.view.reply_kind()) == Some(ReplyKind::Options) {
                option_tools.push((tool.name.clone(), self.check_tool(&tool.name, JsonObject::new()).await));
            }
        }
        Ok(FreightFindings { enabled, option_tools })
    }
}
