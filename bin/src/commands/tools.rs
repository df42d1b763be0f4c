use opsgate_adapters::mcp::mcp_tool;
use opsgate_domain::{call::Transport, tool::ToolDefinition};

use crate::{error::Error, terminal, wiring::App};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  opsgate --demo tools")]
pub(crate) struct Options {
    /// Print the MCP tool definitions
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(app: &App, options: Options) -> Result<(), Error> {
    let tools = app.gateway.list(&app.local_caller(Transport::Cli)).await.outcome?;
    if tools.is_empty() {
        terminal::note(
            "No tool is available. Add a plant with `opsgate project add`, set freight.base_url and freight.token, or \
             declare a service.",
        );
    }
    if options.json {
        let definitions: Vec<_> = tools.iter().map(|tool| mcp_tool(tool)).collect();
        terminal::print_json(&definitions)?;
    } else if !tools.is_empty() {
        let rows = tools
            .iter()
            .map(|tool| [tool.name.clone(), tool.title.clone(), argument_names(tool)]);
        terminal::print_table(["TOOL", "TITLE", "ARGUMENTS (* required)"], rows)?;
    }
    Ok(())
}

/// The required ones come first.
fn argument_names(tool: &ToolDefinition) -> String {
    let (mut required, mut optional) = (Vec::new(), Vec::new());
    for argument in tool.arguments() {
        if argument.required {
            required.push(format!("{}*", argument.name));
        } else {
            optional.push(argument.name.clone());
        }
    }
    [required, optional].concat().join(" ")
}
