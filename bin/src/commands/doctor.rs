//! Checks the set-up against the real back ends. It never writes a point or starts an export.

mod freight;
mod plant;
mod report;
mod serving;

use opsgate_domain::backend::TransportError;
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
}

pub(super) async fn run(app: &App, file: &ConfigFile, options: Options) -> Result<(), Error> {
    let mut report = Report::default();
    if let Some((tool, arguments)) = options.call.split_first() {
        freight::check_call(app, &mut report, tool, super::call::parse_arguments(arguments)?).await?;
        return report.verdict();
    }
    let path = file.path.display();
    report.ok(
        "configuration",
        &match (app.is_demo(), file.path.exists()) {
            (true, _) => "the demo's own, with simulated back ends".to_owned(),
            (false, true) => path.to_string(),
            (false, false) => format!("the defaults, as there is no {path}"),
        },
    );
    let projects = plant::check(app, &mut report).await;
    freight::check(app, &mut report).await;
    serving::check(app, &mut report).await;
    if projects == Some(0) && app.gateway.freight.is_none() {
        report.warn(
            "tools",
            "no connector is set up",
            "Run `opsgate project add`, or set freight.base_url.",
        );
    }
    report.verdict()
}

/// What to do when no reply came from the back end at `address`, a setting or a field.
fn transport_mend(error: &TransportError, address: &str, connector: &str) -> String {
    match error {
        TransportError::Untrusted(_) => format!(
            "Check the host name in {address}, and add the issuer's certificate to this machine's trust store \
             (on Linux, or name it in SSL_CERT_FILE)."
        ),
        TransportError::NotConnected(cause) if cause.contains("corrupt message") => {
            format!("That port does not speak TLS: check the scheme in {address}.")
        }
        TransportError::TimedOut => format!("Check the back end, or raise {connector}.timeout."),
        TransportError::TooLarge => "Narrow the query.".to_owned(),
        _ => format!("Check {address} and the network; set upstream.proxy if this machine needs one."),
    }
}
