//! The freight connector: the back end decides every permission, the presenter what is shown.

mod allow_list;
mod markdown;
mod presenter;
mod report;
mod tool;
pub(crate) mod tools;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub use allow_list::Label;
use opsgate_domain::{
    backend::CallContext,
    call::RequestId,
    freight::{Envelope, FreightApi, FreightData, FreightError, FreightRequest, Paging},
    secret::Token,
    text::first_chars,
};
pub use report::FieldReport;
use tokio::time::Instant;
pub use tool::FreightTool;
use tool::View;

use crate::{Cause, Definition, Failure, JsonObject, Presented, failure::Language};

pub(crate) const INSTRUCTIONS: &str = "货运工具使用规则：\n\
    1. 先确认用户要哪一类结果，再确认用户给的是哪一类号码；任何一项不明确，都先问用户。\n\
    2. 不得根据号码的样子猜测类型（SO号常与提单号相同），不得同时调用多个工具，不得逐个字段尝试，失败后也不得更换字段或工具。\n\
    3. 只有恰好一个选项匹配时，才传入它的筛选值；有多个匹配时，由用户选择。\n\
    4. 向用户说明筛选条件时使用中文名称，不要说出参数名或内部代码；件数、重量、体积、日期等业务数值不受此限。";

/// ThinkPHP's code for one, whose message may hold SQL and paths.
const UNCAUGHT_EXCEPTION: &str = "0";

/// What fits the tools to one back end.
#[derive(Debug, Clone)]
pub struct FreightSettings {
    pub port_file_types: Vec<String>,
    /// Keys that the back end sends and we drop; `*` stands for every unlisted one.
    pub ignored_fields: Vec<String>,
    pub tools: HashMap<String, ToolSettings>,
}

impl Default for FreightSettings {
    fn default() -> Self {
        Self {
            port_file_types: vec!["excel".to_owned(), "pdf".to_owned()],
            ignored_fields: Vec::new(),
            tools: HashMap::new(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct ToolSettings {
    pub timeout: Option<Duration>,
    pub columns: Option<Vec<Label>>,
    pub summary: Option<Vec<Label>>,
}

pub struct Freight {
    pub api: Arc<dyn FreightApi>,
    pub timeout: Duration,
}

pub(crate) struct Executed<'a> {
    tool: &'a FreightTool,
    paging: Option<Paging>,
    envelope: Envelope,
}

impl Freight {
    pub(crate) async fn list<'a>(
        &self,
        tools: &'a [FreightTool],
        token: &Token,
        request_id: &RequestId,
    ) -> Result<Vec<&'a Definition>, Failure> {
        let enabled = self
            .api
            .enabled_tools(&context(request_id, self.timeout), token)
            .await
            .map_err(|error| {
                let failure = failure(error);
                let message = format!(
                    "The freight connector cannot list its tools. 货运系统的工具列表不可用。{}",
                    failure.message
                );
                Failure { message, ..failure }
            })?;
        let definitions = tools.iter().map(FreightTool::definition);
        Ok(definitions
            .filter(|definition| enabled.iter().any(|name| name == definition.name))
            .collect())
    }

    pub(crate) async fn execute<'a>(
        &self,
        tool: &'a FreightTool,
        arguments: JsonObject,
        token: &Token,
        request_id: &RequestId,
    ) -> Result<Executed<'a>, Failure> {
        let (query, paging) = tool
            .tool
            .read(arguments)
            .map_err(|error| error.into_failure(Language::Chinese))?;
        let request = FreightRequest {
            tool: tool.definition().name,
            query,
            paging,
            shape: tool.view.shape(),
        };
        let context = context(request_id, tool.timeout.unwrap_or(self.timeout));
        // Asked every time: the list also vouches for the employee's device session.
        let enabled = self.api.enabled_tools(&context, token).await.map_err(failure)?;
        if !enabled.iter().any(|name| name == request.tool) {
            return Err(failure(FreightError::NotEnabled));
        }
        let envelope = self.api.query(&context, token, &request).await.map_err(failure)?;
        Ok(Executed { tool, paging, envelope })
    }
}

impl Executed<'_> {
    pub(crate) fn present(self) -> Result<Presented, Failure> {
        presenter::present(self.tool, self.data()?, self.paging).map_err(failure)
    }

    pub(crate) fn envelope(self) -> Result<String, Failure> {
        match self.envelope.data {
            Ok(_) => Ok(self.envelope.text),
            Err(error) => Err(Failure {
                envelope: Some(self.envelope.text),
                ..failure(error)
            }),
        }
    }

    pub(crate) fn field_report(self) -> Result<FieldReport, Failure> {
        self.data().map(|data| FieldReport::new(self.tool, data, self.paging))
    }

    fn data(&self) -> Result<&FreightData, Failure> {
        self.envelope.data.as_ref().map_err(|error| {
            let mut failure = failure(error.clone());
            // The legacy view is the one place where the back end's own message passes.
            if let (View::Legacy(_), FreightError::Business { code, meaning, msg }) = (&self.tool.view, error)
                && !msg.is_empty()
                && (code != UNCAUGHT_EXCEPTION || meaning.is_some())
            {
                failure.message.push_str("\n货运系统提示：");
                markdown::push_text(&mut failure.message, first_chars(msg, 200));
            }
            failure
        })
    }
}

fn context(request_id: &RequestId, timeout: Duration) -> CallContext {
    CallContext {
        request_id: request_id.clone(),
        deadline: (Instant::now() + timeout).into_std(),
    }
}

fn failure(error: FreightError) -> Failure {
    Failure::chinese(error.code(), Cause::Freight(error))
}
