use opsgate_adapters::mcp::tool_of;
use opsgate_application::Definition;
use opsgate_domain::call::Transport;
use serde_json::Value;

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
            "No tool is available. Add a plant with `opsgate project add`, or set freight.base_url and freight.token.",
        );
    }
    if options.json {
        terminal::print_json(&tools.into_iter().map(tool_of).collect::<Vec<_>>())?;
    } else if !tools.is_empty() {
        let row = |tool: &Definition| [tool.name.to_owned(), tool.title.to_owned(), arguments(tool)];
        terminal::print_table(["TOOL", "TITLE", "ARGUMENTS (* required)"], tools.into_iter().map(row))?;
    }
    Ok(())
}

fn arguments(tool: &Definition) -> String {
    let required = tool.input_schema.get("required").and_then(Value::as_array);
    let is_required = |name: &&str| required.is_some_and(|names| names.iter().any(|required| required == name));
    let (required, optional): (Vec<_>, Vec<_>) = tool.argument_names().partition(is_required);
    let required = required.into_iter().map(|name| format!("{name}*"));
    required
        .chain(optional.into_iter().map(str::to_owned))
        .collect::<Vec<_>>()
        .join(" ")
}
