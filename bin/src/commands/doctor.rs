//! Words the findings of the health checks, each with the setting or command that mends it.

mod freight;
mod mends;
mod plant;
mod report;
mod service;
mod serving;
mod sign_in;
mod tool;

use opsgate_domain::backend::UpstreamError;
use report::Report;

use crate::{config::ConfigFile, error::Error, wiring::App};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  opsgate doctor\n  opsgate --demo doctor --call query_outbound_list '{\"stage\": \"2\"}'"
)]
pub(crate) struct Options {
    /// Check one query instead, and print the key names of its reply (never the values)
    #[arg(long, num_args = 1.., value_names = ["TOOL", "JSON"])]
    call: Vec<String>,
    /// Also repeat that query with each argument changed in turn, to find those that the route ignores
    #[arg(long, requires = "call")]
    probe: bool,
}

pub(super) async fn run(app: &App, file: &ConfigFile, options: Options) -> Result<(), Error> {
    let mut report = Report::default();
    if let Some((tool, arguments)) = options.call.split_first() {
        let arguments = super::input::tool_arguments(arguments)?;
        tool::check_call(app, &mut report, tool, arguments.clone()).await?;
        if options.probe && report.has_passed() {
            tool::probe(app, &mut report, tool, arguments).await?;
        }
        return report.verdict();
    }
    report.ok("configuration", &source_of_settings(app, file));
    let project_count = plant::check(app, &mut report).await;
    freight::check(app, &mut report).await;
    service::check(app, &mut report).await;
    serving::check(app, &mut report).await;
    sign_in::check(app, &mut report).await?;
    if project_count == Some(0) && !app.freight.is_set_up() && app.services.is_empty() {
        report.warn(
            "tools",
            "no connector is set up",
            "Run `opsgate project add`, set freight.base_url, or declare a service.",
        );
    }
    report.verdict()
}

fn source_of_settings(app: &App, file: &ConfigFile) -> String {
    let path = file.path.display();
    if app.is_demo() {
        "the demo's own, with simulated back ends".to_owned()
    } else if file.path.exists() {
        path.to_string()
    } else {
        format!("the defaults, as there is no {path}")
    }
}

/// What to do when no reply came from the back end at `address`, a setting or a field.
fn no_reply_mend(error: &UpstreamError, address: &str, connector: &str) -> String {
    match error {
        UpstreamError::Untrusted(_) => format!(
            "Check the host name in {address}, and name a PEM file with the server's certificate, or its issuer's, in \
             upstream.trusted_certificates."
        ),
        UpstreamError::NotTls => {
            format!("That port does not speak TLS: check the scheme in {address}.")
        }
        UpstreamError::TimedOut => format!("Check the back end, or raise {connector}.timeout."),
        UpstreamError::TooLarge => "Narrow the query.".to_owned(),
        _ => format!("Check {address} and the network; set upstream.proxy if this machine needs one."),
    }
}
