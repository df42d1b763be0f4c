//! The freight connector: the back end decides every permission, the presenter what is shown.

mod settings;
mod tool;
mod tools;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    access::Caller,
    call::RequestId,
    freight::{FreightApi, FreightError, FreightErrorKind, FreightRequest},
    records::ReplyKind,
    secret::Token,
    text::first_chars,
    tool::{ToolDefinition, View},
};
pub use settings::{FreightSettings, ToolSettings};
use tool::FreightTool;

use crate::{
    Cause, Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, Records, ToolOutput,
    connector::call_context, presenter::markdown,
};

const INSTRUCTIONS: &str = "货运工具使用规则：\n\
    1. 先确认用户要哪一类结果，再确认用户给的是哪一类号码；任何一项不明确，都先问用户。\n\
    2. 不得根据号码的样子猜测类型（SO号常与提单号相同），不得同时调用多个工具，不得逐个字段尝试，失败后也不得更换字段或工具。\n\
    3. 只有恰好一个选项匹配时，才传入它的筛选值；有多个匹配时，由用户选择。\n\
    4. 向用户说明筛选条件时使用中文名称，不要说出参数名或内部代码；件数、重量、体积、日期等业务数值不受此限。";

const QUOTED_MESSAGE_CHARS: usize = 200;

pub struct FreightConnector {
    /// `None` while no back end is set up. The tools are still known then, but open to nobody.
    api: Option<Arc<dyn FreightApi>>,
    timeout: Duration,
    tools: Vec<FreightTool>,
}

/// The back end, and the token with which one employee asks it.
struct Employee<'a> {
    api: &'a dyn FreightApi,
    token: &'a Token,
}

#[async_trait]
impl Connector for FreightConnector {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        self.tools.iter().map(|tool| tool.definition().clone()).collect()
    }

    fn instructions(&self) -> Option<&str> {
        self.is_set_up().then_some(INSTRUCTIONS)
    }

    fn language(&self) -> Language {
        Language::Chinese
    }

    fn bad_argument_form(&self) -> ErrorForm {
        ErrorForm::ProtocolError
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        self.employee(caller).is_some()
    }

    async fn list(&self, caller: &Caller, request_id: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        self.enabled_tools(caller, request_id).await
    }

    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        self.query(call).await.map(Progress::Done)
    }
}

impl FreightConnector {
    pub fn new(settings: &FreightSettings, api: Option<Arc<dyn FreightApi>>) -> Self {
        let mut tools = tools::all(&settings.port_file_types);
        for tool in &mut tools {
            tool.apply(settings);
        }
        Self {
            api,
            timeout: settings.timeout,
            tools,
        }
    }

    pub fn is_set_up(&self) -> bool {
        self.api.is_some()
    }

    /// `None` if there is no such tool.
    pub fn reply_kind(&self, name: &str) -> Option<ReplyKind> {
        self.tool(name).map(|tool| tool.view.reply_kind())
    }

    fn tool(&self, name: &str) -> Option<&FreightTool> {
        self.tools.iter().find(|tool| tool.definition().name == name)
    }

    fn employee<'a>(&'a self, caller: &'a Caller) -> Option<Employee<'a>> {
        Some(Employee {
            api: self.api.as_deref()?,
            token: caller.grants.freight_token.as_ref()?,
        })
    }

    async fn enabled_tools(
        &self,
        caller: &Caller,
        request_id: &RequestId,
    ) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        let Some(Employee { api, token }) = self.employee(caller) else {
            return Ok(Vec::new());
        };
        let context = call_context(request_id, self.timeout);
        let enabled = api.enabled_tools(&context, token).await.map_err(listing_failure)?;
        let mut tools = self.tools();
        tools.retain(|tool| enabled.contains(&tool.name));
        Ok(tools)
    }

    async fn query(&self, call: ConnectorCall<'_>) -> Result<ToolOutput, Failure> {
        let (Some(tool), Some(Employee { api, token })) = (self.tool(&call.tool.name), self.employee(call.caller))
        else {
            return Err(Failure::unknown_tool(&call.tool.name));
        };
        let (query, paging) = tool
            .read_query(call.arguments)
            .map_err(|error| error.into_failure(self))?;
        let request = FreightRequest {
            tool: call.tool.name.clone(),
            query,
            paging,
            reply_kind: tool.view.reply_kind(),
        };
        let context = call_context(call.request_id, tool.timeout.unwrap_or(self.timeout));

        // Asked every time: the list also vouches for the employee's device session.
        let enabled = api.enabled_tools(&context, token).await;
        if !enabled.map_err(|error| failure(error.kind))?.contains(&request.tool) {
            return Err(failure(FreightErrorKind::NotEnabled));
        }
        match api.query(&context, token, &request).await {
            Ok(reply) => Ok(ToolOutput::Records(Box::new(Records {
                view: tool.view.clone(),
                data: reply.data,
                paging,
                raw: reply.raw,
            }))),
            Err(error) => Err(query_failure(error, &tool.view)),
        }
    }
}

fn failure(error: FreightErrorKind) -> Failure {
    Failure::chinese(error.code(), Cause::Freight(error))
}

fn listing_failure(error: FreightError) -> Failure {
    let mut failure = failure(error.kind);
    let connector_named = "The freight connector cannot list its tools. 货运系统的工具列表不可用。";
    failure.message.insert_str(0, connector_named);
    failure
}

fn query_failure(FreightError { kind, raw_reply }: FreightError, view: &View) -> Failure {
    let mut failure = Failure {
        raw_reply,
        ..failure(kind.clone())
    };
    // The view that shows the back end's own columns is also the only one that shows its own message.
    if let (
        View::BackendColumns(_),
        FreightErrorKind::Refused {
            message: Some(message), ..
        },
    ) = (view, kind)
    {
        failure.message.push_str("\n货运系统提示：");
        markdown::push_text(&mut failure.message, first_chars(&message, QUOTED_MESSAGE_CHARS));
    }
    failure
}
