use std::sync::Arc;

use opsgate_domain::{JsonObject, access::Caller, call::RequestId, records::ReplyKind, tool::Effect};

use crate::{
    Call, Confirmation, Failure, Gateway, Progress,
    freight::{EnabledList, FreightConnector},
    presenter::FieldReport,
    probe::Probe,
    service::ServiceConnector,
};

/// Tries tools as a caller would. It never writes a point or starts an export.
pub struct ToolHealth<'a> {
    pub gateway: &'a Gateway,
    pub freight: &'a FreightConnector,
    pub services: &'a [Arc<ServiceConnector>],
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

#[derive(Debug)]
pub struct ServiceFindings {
    /// `None` for a service without one.
    pub login: Option<Result<(), Failure>>,
    /// The first tool that needs no argument. `None` if there is none, or if the login failed.
    pub tool: Option<(String, ToolFinding)>,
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

    /// `None` unless the tool is a read of the freight back end or of a service.
    pub async fn probe(&self, name: &str, arguments: JsonObject) -> Option<Result<Probe, Failure>> {
        for service in self.services {
            if let Some(tool) = service.tools.find(name) {
                return Some(
                    service
                        .probe(tool, arguments, RequestId::new(self.caller.transport))
                        .await,
                );
            }
        }
        let tool = self
            .freight
            .tool(name)
            .filter(|tool| tool.definition().effect == Effect::Read)?;
        Some(self.freight.probe(tool, arguments, &self.caller).await)
    }

    pub async fn check_service(&self, service: &ServiceConnector) -> ServiceFindings {
        let login = service.check_login(&RequestId::new(self.caller.transport)).await;
        let tool = match (&login, service.tools.one_without_arguments()) {
            (Some(Err(_)), _) | (_, None) => None,
            (_, Some(tool)) => Some((tool.to_owned(), self.check_tool(tool, JsonObject::new()).await)),
        };
        ServiceFindings { login, tool }
    }

    /// It fails if the enabled list cannot be had.
    pub async fn check_freight(&self) -> Result<FreightFindings, Failure> {
        let enabled = self
            .freight
            .enabled_list(&self.caller, &RequestId::new(self.caller.transport))
            .await?;
        let mut option_tools = Vec::new();
        for tool in &enabled.tools {
            if self.freight.tool(&tool.name).map(|tool| tool.view.reply_kind()) == Some(ReplyKind::Options) {
                option_tools.push((tool.name.clone(), self.check_tool(&tool.name, JsonObject::new()).await));
            }
        }
        Ok(FreightFindings { enabled, option_tools })
    }
}
