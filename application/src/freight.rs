//! The freight connector: the back end decides every permission, the presenter what is shown.

mod checked_options;
mod declared;
mod employee;
mod failure;
mod filter_check;
mod fitting;
mod listings;
mod number_check;
mod probe;
mod query;
mod settings;
mod tool;
mod tools;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use checked_options::CheckedOptions;
use employee::Employee;
use foldhash::HashSet;
use listings::Listings;
use opsgate_domain::{
    access::Caller, call::RequestId, digest::Digest, freight::FreightApi, secret::Token, tool::ToolDefinition,
};
pub use settings::FreightSettings;
pub use tool::{FreightTool, FreightTools};

use crate::{Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, ToolOutput, connector::call_context};

const INSTRUCTIONS: &str = "货运工具使用规则：\n\
    1. 先确认用户要哪一类结果，再确认用户给的是哪一类号码；任何一项不明确，都先问用户。\n\
    2. 不得根据号码的样子猜测类型（SO号常与提单号相同），不得同时调用多个工具，不得逐个字段尝试，失败后也不得更换字段或工具。\n\
    3. 筛选条件可直接传完整的中文名称；没有匹配或有多个匹配时，由用户选择。\n\
    4. 向用户说明筛选条件时使用中文名称，不要说出参数名或内部代码；件数、重量、体积、日期等业务数值不受此限。";

const LANGUAGE: Language = Language::Chinese;
const BAD_ARGUMENT_FORM: ErrorForm = ErrorForm::ProtocolError;

pub struct FreightConnector {
    /// `None` while no back end is set up. The tools are still known then, but open to nobody.
    api: Option<Arc<dyn FreightApi>>,
    tools: FreightTools,
    checked_options: CheckedOptions,
    listings: Listings,
}

/// An employee's enabled list, held against our tools.
#[derive(Debug, Default)]
pub struct EnabledList {
    pub tools: Vec<Arc<ToolDefinition>>,
    /// The names in it that are no tool's permission.
    pub other_names: Vec<String>,
}

#[async_trait]
impl Connector for FreightConnector {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        self.tools.definitions()
    }

    async fn instructions(&self, _: &Caller) -> Option<&str> {
        Some(INSTRUCTIONS)
    }

    fn language(&self) -> Language {
        LANGUAGE
    }

    fn bad_argument_form(&self) -> ErrorForm {
        BAD_ARGUMENT_FORM
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        self.is_set_up() && caller.grants.freight_token.is_some()
    }

    async fn list(&self, caller: &Caller, request_id: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        let employee = Digest::of(caller.grants.freight_token.as_ref().map_or("", Token::expose));
        let ask = async { self.enabled_list(caller, request_id).await.map(|list| list.tools) };
        self.listings.shared(employee, ask).await
    }

    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        self.query(call).await.map(Progress::Done)
    }
}

impl FreightConnector {
    pub fn new(tools: FreightTools, api: Option<Arc<dyn FreightApi>>) -> Self {
        Self {
            api,
            tools,
            checked_options: CheckedOptions::default(),
            listings: Listings::default(),
        }
    }

    pub fn is_set_up(&self) -> bool {
        self.api.is_some()
    }

    pub fn tool(&self, name: &str) -> Option<&FreightTool> {
        self.tools.find(name)
    }

    pub async fn enabled_list(&self, caller: &Caller, request_id: &RequestId) -> Result<EnabledList, Failure> {
        if !self.is_open_to(caller) {
            return Ok(EnabledList::default());
        }
        let employee = self.employee(caller, request_id, self.tools.timeout).await;
        let employee = employee.map_err(failure::of_listing)?;
        let granted: HashSet<_> = employee.permissions.iter().collect();
        let known: HashSet<_> = self.tools.iter().map(|tool| &tool.permission).collect();
        let enabled = self.tools.iter().filter(|tool| granted.contains(&tool.permission));
        let is_other = |name: &&String| !known.contains(name);
        Ok(EnabledList {
            tools: enabled.map(|tool| tool.definition().clone()).collect(),
            other_names: employee.permissions.iter().filter(is_other).cloned().collect(),
        })
    }

    /// Asks for the enabled list every time, because that also vouches for the employee's device session.
    async fn employee<'a>(
        &'a self,
        caller: &'a Caller,
        request_id: &RequestId,
        timeout: Duration,
    ) -> Result<Employee<'a>, Failure> {
        let (Some(api), Some(token)) = (self.api.as_deref(), &caller.grants.freight_token) else {
            return Err(failure::not_enabled());
        };
        let context = call_context(request_id, timeout);
        let permissions = api.permissions(&context, token).await.map_err(failure::of_request)?;
        Ok(Employee {
            api,
            token,
            context,
            permissions,
        })
    }
}
