//! The connector of one service: any REST system, reached with the gateway's own credential.

mod failure;
mod login;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
pub use login::ServiceLogin;
use opsgate_domain::{
    JsonObject,
    access::Caller,
    backend::CallContext,
    call::RequestId,
    code::ErrorCode,
    paging::Paging,
    records::ReplyData,
    rest::{RestError, RestReply, RestRequest},
    service::ServiceApi,
    tool::ToolDefinition,
};
pub use tools::{ServiceSettings, ServiceTool, ServiceTools};

use crate::{
    Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, Records, ToolOutput, arguments,
    connector::call_context,
    declared::clean_arguments,
    last_page::next_page_proves_it_last,
    login::Account,
    probe::{self, Probe, Repeatable},
};

const BAD_ARGUMENT_FORM: ErrorForm = ErrorForm::ToolResult;

pub struct ServiceConnector {
    /// Its name in the settings and in a session's grant.
    pub key: String,
    pub tools: ServiceTools,
    api: Arc<dyn ServiceApi>,
    /// `None` for a service with a fixed credential, or with none.
    account: Option<Arc<Account<ServiceLogin>>>,
}

#[async_trait]
impl Connector for ServiceConnector {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        self.tools.definitions()
    }

    async fn instructions(&self, _: &Caller) -> Option<&str> {
        None
    }

    fn language(&self) -> Language {
        self.tools.language
    }

    fn bad_argument_form(&self) -> ErrorForm {
        BAD_ARGUMENT_FORM
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        caller.reaches_service(&self.key)
    }

    async fn list(&self, _: &Caller, _: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        Ok(self.tools())
    }

    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        self.query(call).await.map(Progress::Done)
    }
}

impl ServiceConnector {
    pub fn new(key: String, tools: ServiceTools, api: Arc<dyn ServiceApi>, login: Option<ServiceLogin>) -> Self {
        Self {
            key,
            tools,
            api,
            account: login.map(ServiceLogin::into_account),
        }
    }

    /// Logs in afresh, even if the credentials rest. `None` for a service without a login.
    pub async fn check_login(&self, request_id: &RequestId) -> Option<Result<(), Failure>> {
        let login = &self.account.as_ref()?.login;
        Some(login.check(&call_context(request_id, self.tools.timeout)).await)
    }

    pub(crate) async fn probe(
        &self,
        tool: &ServiceTool,
        arguments: JsonObject,
        request_id: RequestId,
    ) -> Result<Probe, Failure> {
        let read = arguments::read(tool.definition.arguments(), arguments);
        let arguments = self.cleaned(tool, read.map_err(|error| self.bad_argument(error))?)?;
        let query = ProbedQuery {
            connector: self,
            tool,
            request_id,
        };
        probe::run(query, &tool.definition, &arguments).await
    }

    async fn query(&self, call: ConnectorCall<'_>) -> Result<ToolOutput, Failure> {
        let Some(tool) = self
            .tools
            .find(&call.tool.name)
            .filter(|_| self.is_open_to(call.caller))
        else {
            return Err(Failure::unknown_tool(&call.tool.name));
        };
        let arguments = self.cleaned(tool, call.arguments)?;
        let context = call_context(call.request_id, tool.timeout);
        let ask = |arguments| self.ask(&context, tool, arguments);

        let mut reply = ask(arguments.clone()).await?;
        reply.data.is_known_to_be_last = next_page_proves_it_last(&reply.data, &arguments, ask).await;
        Ok(ToolOutput::Records(Box::new(Records {
            view: tool.view.clone(),
            language: self.language(),
            data: reply.data,
            paging: Paging::asked_in(&arguments),
            is_whole_without_pages: false,
            notes: Vec::new(),
            raw: reply.raw,
        })))
    }

    async fn ask(
        &self,
        context: &CallContext,
        tool: &ServiceTool,
        arguments: JsonObject,
    ) -> Result<RestReply, Failure> {
        let request = RestRequest {
            tool: tool.definition.name.clone(),
            arguments,
        };
        let reply = match &self.account {
            Some(account) => {
                let read_with = |token| self.api.query(context, Some(token), &request);
                account.read(context, read_with, met_expired_token).await?
            }
            None => self.api.query(context, None, &request).await,
        };
        reply.map_err(|error| failure::of_query(error, self.language()))
    }

    fn cleaned(&self, tool: &ServiceTool, mut arguments: JsonObject) -> Result<JsonObject, Failure> {
        clean_arguments(tool.definition.arguments(), &mut arguments, None).map_err(|error| self.bad_argument(error))?;
        Ok(arguments)
    }

    fn bad_argument(&self, error: arguments::ArgumentError) -> Failure {
        error.into_failure(self.language(), self.bad_argument_form())
    }
}

fn met_expired_token(reply: &Result<RestReply, RestError>) -> bool {
    reply
        .as_ref()
        .is_err_and(|error| error.kind.code() == ErrorCode::SessionInvalid)
}

struct ProbedQuery<'a> {
    connector: &'a ServiceConnector,
    tool: &'a ServiceTool,
    request_id: RequestId,
}

impl Repeatable for ProbedQuery<'_> {
    async fn repeat(&mut self, arguments: JsonObject) -> Result<ReplyData, Failure> {
        let context = call_context(&self.request_id, self.tool.timeout);
        Ok(self.connector.ask(&context, self.tool, arguments).await?.data)
    }

    async fn options_of(&self, _: &str) -> Result<Option<Vec<String>>, Failure> {
        Ok(None)
    }
}
