//! One call, from top to bottom:
//! typed query → enabled list → filters → request → is it the last page, and does it hold what was searched for?

use opsgate_domain::{JsonObject, access::Caller, call::RequestId, freight::FreightQuery, paging::Paging};

use super::{Employee, FreightConnector, FreightTool, failure, filter_check::FilterCheck, number_check};
use crate::{Connector, ConnectorCall, Failure, Records, ToolOutput, last_page::next_page_proves_it_last};

/// A query that the employee may make, with its filters checked.
pub(super) struct ReadyQuery<'a> {
    pub employee: Employee<'a>,
    pub arguments: JsonObject,
    paging: Option<Paging>,
    typed: FreightQuery,
    filter_notes: Vec<String>,
}

impl FreightConnector {
    pub(super) async fn query(&self, call: ConnectorCall<'_>) -> Result<ToolOutput, Failure> {
        let Some(tool) = self.tool(&call.tool.name).filter(|_| self.is_open_to(call.caller)) else {
            return Err(Failure::unknown_tool(&call.tool.name));
        };
        let query = self.prepare(tool, call.arguments, call.caller, call.request_id).await?;
        let paging = query.paging;

        let ask = |arguments| query.employee.ask(tool, arguments);
        let mut reply = ask(query.arguments.clone()).await?;
        reply.data.is_known_to_be_last = next_page_proves_it_last(&reply.data, &query.arguments, ask).await;
        if query.arguments.contains_key("keyword") {
            self.checked_options
                .keep_those_shown(&query.employee, tool, &reply.data)
                .await;
        }
        let mut notes = query.filter_notes;
        notes.extend(number_check::check_plan(&query.typed, &tool.view, &reply)?);
        notes.extend(number_check::notes(&query.typed, &tool.view, &reply.data, paging));
        Ok(ToolOutput::Records(Box::new(Records {
            view: tool.view.clone(),
            language: self.language(),
            data: reply.data,
            paging,
            is_whole_without_pages: true,
            notes,
            raw: reply.raw,
        })))
    }

    pub(super) async fn prepare<'a>(
        &'a self,
        tool: &'a FreightTool,
        arguments: JsonObject,
        caller: &'a Caller,
        request_id: &RequestId,
    ) -> Result<ReadyQuery<'a>, Failure> {
        let paging = Paging::asked_in(&arguments);
        let typed = tool.read_query(arguments).map_err(failure::of_argument)?;
        let mut arguments = typed.to_arguments();
        if let Some(paging) = paging {
            paging.add_to(&mut arguments);
        }

        let employee = self.employee(caller, request_id, tool.timeout).await?;
        if !employee.may_use(tool) {
            return Err(failure::not_enabled());
        }
        let filter_notes = FilterCheck::new(self, tool, &employee).apply(&mut arguments).await?;
        Ok(ReadyQuery {
            employee,
            arguments,
            paging,
            typed,
            filter_notes,
        })
    }
}
