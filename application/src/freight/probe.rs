//! Lets the probe repeat a freight read.

use opsgate_domain::{JsonObject, access::Caller, call::RequestId, records::ReplyData};

use super::{Employee, FreightConnector, FreightTool, failure, filter_check::FilterCheck};
use crate::{
    Failure, arguments,
    connector::call_context,
    probe::{self, Probe, Repeatable},
};

struct ProbedQuery<'a> {
    connector: &'a FreightConnector,
    tool: &'a FreightTool,
    employee: Employee<'a>,
}

impl FreightConnector {
    /// The tool must be a read.
    pub(crate) async fn probe(
        &self,
        tool: &FreightTool,
        arguments: JsonObject,
        caller: &Caller,
    ) -> Result<Probe, Failure> {
        let arguments = arguments::read(tool.definition().arguments(), arguments).map_err(failure::of_argument)?;
        let ready = self
            .prepare(tool, arguments, caller, &RequestId::new(caller.transport))
            .await?;
        let query = ProbedQuery {
            connector: self,
            tool,
            employee: ready.employee,
        };
        probe::run(query, tool.definition(), &ready.arguments).await
    }
}

impl Repeatable for ProbedQuery<'_> {
    async fn repeat(&mut self, arguments: JsonObject) -> Result<ReplyData, Failure> {
        self.employee.context = call_context(&self.employee.context.request_id, self.tool.timeout);
        Ok(self.employee.ask(self.tool, arguments).await?.data)
    }

    async fn options_of(&self, argument: &str) -> Result<Option<Vec<String>>, Failure> {
        let Some(filter) = self.tool.filters.iter().find(|filter| filter.argument == argument) else {
            return Ok(None);
        };
        let mut check = FilterCheck::new(self.connector, self.tool, &self.employee);
        check.values_of(filter).await.map(Some)
    }
}
