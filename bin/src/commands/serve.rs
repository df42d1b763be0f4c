use std::net::SocketAddr;

use opsgate_adapters::mcp::http::{AcceptedHosts, HttpServer, serve_metrics};
use opsgate_domain::{
    access::{Session, SessionId},
    call::Transport,
};
use tokio::net::{TcpListener, TcpSocket};

use crate::{error::Error, signals, terminal, wiring::App};

/// Connections that may wait to be accepted, so that a crowd that reconnects at once gets in.
const BACKLOG: u32 = 4096;

pub(super) async fn run(app: &App) -> Result<(), Error> {
    let http = &app.config.http;
    app.config
        .check_serving()
        .map_err(|problem| Error::Usage(problem.to_owned()))?;
    let stop = signals::stop_token()?;
    let listener = bind("http.listen", http.listen.0)?;
    let metrics = http
        .metrics_listen
        .map(|address| bind("http.metrics_listen", address.0))
        .transpose()?;
    let address = listener.local_addr()?;
    let metrics_address = metrics.as_ref().map(TcpListener::local_addr).transpose()?;
    if app.is_demo() {
        print_demo_session(app, address).await?;
    }
    tracing::info!(
        address = address.to_string(),
        metrics = metrics_address.map(|address| address.to_string()),
        "listening"
    );

    if let Some(metrics) = metrics {
        let (telemetry, stop) = (app.telemetry.clone(), stop.clone());
        tokio::spawn(async move { serve_metrics(telemetry, metrics, &stop).await });
    }
    let hosts = AcceptedHosts {
        public_url: http.public_url.clone().map(|url| url.0),
        allowed_origins: http.allowed_origins.0.clone(),
    };
    let server = HttpServer {
        gateway: app.gateway.clone(),
        sessions: app.sessions(),
        hosts,
        telemetry: app.telemetry.clone(),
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
    let id = SessionId::generate();
    let session = Session {
        grants: app.local_caller(Transport::Http).grants,
        expires_at: None,
    };
    app.sessions().store.insert(&id, &session).await?;
    terminal::note(&format!(
        "The demo serves http://{address}/mcp. Send the session below as `Authorization: Bearer GWS_…`."
    ));
    Ok(terminal::print(id.expose())?)
}
