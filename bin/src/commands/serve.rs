mod demo;

use std::net::SocketAddr;

use opsgate_adapters::web::{HttpServer, serve_metrics};
use tokio::net::{TcpListener, TcpSocket};

use crate::{error::Error, signals, wiring::App};

/// Connections that may wait to be accepted, so that a crowd that reconnects at once gets in.
const BACKLOG: u32 = 4096;

pub(super) async fn run(app: &App) -> Result<(), Error> {
    let http = &app.config.http;
    app.config
        .check_serving()
        .map_err(|problem| Error::Usage(problem.to_owned()))?;

    let stop = signals::server_stop_token()?;
    let listener = bind("http.listen", http.listen.0)?;
    let address = listener.local_addr()?;
    let site = app.site(address)?;
    let mut metrics_address = None;
    if let Some(listen) = http.metrics_listen {
        let listener = bind("http.metrics_listen", listen.0)?;
        metrics_address = Some(listener.local_addr()?.to_string());
        let (telemetry, stop) = (app.state.telemetry.clone(), stop.clone());
        tokio::spawn(async move { serve_metrics(telemetry, listener, &stop).await });
    }
    if app.is_demo() {
        demo::welcome(app, address).await?;
    }
    tracing::info!(address = address.to_string(), metrics = metrics_address, "listening");

    let server = HttpServer {
        gateway: app.gateway.clone(),
        sessions: app.sessions(),
        store_health: app.store_health(),
        hosts: app.accepted_hosts(),
        budget: app.state.budget.clone(),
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
