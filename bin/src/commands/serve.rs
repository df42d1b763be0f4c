use std::net::SocketAddr;

use opsgate_adapters::web::{HttpServer, serve_metrics};
use opsgate_domain::{
    access::{Identity, SessionOrigin, Way},
    call::Transport,
};
use tokio::net::{TcpListener, TcpSocket};

use crate::{error::Error, signals, terminal, wiring::App};

/// Connections that may wait to be accepted, so that a crowd that reconnects at once gets in.
const BACKLOG: u32 = 4096;
const DEMO_SUBJECT: &str = "demo";

pub(super) async fn run(app: &App) -> Result<(), Error> {
    let http = &app.config.http;
    app.config
        .check_serving()
        .map_err(|problem| Error::Usage(problem.to_owned()))?;
    let site = app.site()?;
    let stop = signals::server_stop_token()?;
    let listener = bind("http.listen", http.listen.0)?;
    let address = listener.local_addr()?;
    let mut metrics_address = None;
    if let Some(listen) = http.metrics_listen {
        let listener = bind("http.metrics_listen", listen.0)?;
        metrics_address = Some(listener.local_addr()?.to_string());
        let (telemetry, stop) = (app.state.telemetry.clone(), stop.clone());
        tokio::spawn(async move { serve_metrics(telemetry, listener, &stop).await });
    }
    if app.is_demo() {
        print_demo_session(app, address).await?;
    }
    tracing::info!(address = address.to_string(), metrics = metrics_address, "listening");

    let server = HttpServer {
        gateway: app.gateway.clone(),
        sessions: app.sessions(),
        store_health: app.store_health(),
        hosts: app.accepted_hosts(),
        site,
        telemetry: app.state.telemetry.clone(),
    };
    server.serve(listener, &stop).await;
    tracing::info!("stopped");
    Ok(())
}

fn bind(setting: &str, address: SocketAddr) -> Result<TcpListener, Error> {
    let listen = || {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        // On Windows this would let another process take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| {
        Error::Failed(format!(
            "cannot listen on {address}: {error}. Free the port, or change {setting}."
        ))
    })
}

async fn print_demo_session(app: &App, address: SocketAddr) -> Result<(), Error> {
    let mut grants = app.local_caller(Transport::Http).grants;
    let identity = Identity {
        name: Some("Demo engineer".to_owned()),
        roles: app.config.roles.to_roles().by_name.keys().cloned().collect(),
        freight_token: grants.freight_token.clone(),
        ..Identity::new(Way::Invitation, DEMO_SUBJECT.to_owned())
    };
    let link = super::invite::link_for(app, identity, &app.config.page_address(address)).await?;
    terminal::note(&format!(
        "To see the pages, open this invitation, which has every role:\n{link}"
    ));

    // The same person, so that the pages show this session and its writes.
    grants.subject = Some(DEMO_SUBJECT.to_owned());
    let id = app.sessions().issue(grants, SessionOrigin::default(), None).await?;
    terminal::note(&format!(
        "The demo serves http://{address}/mcp. Send the session below as `Authorization: Bearer GWS_…`."
    ));
    Ok(terminal::print(id.expose())?)
}
