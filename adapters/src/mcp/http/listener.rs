//! Accepts connections. axum's own loop cannot bound the time that headers take.

use std::{pin::pin, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// For a request's headers, for its body, and for a reply to be taken at shutdown.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) async fn serve(mut listener: TcpListener, router: Router, calls: &TaskTracker, stop: &CancellationToken) {
    let connections = TaskTracker::new();
    while let Some((stream, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        connections.spawn(connection(stream, router.clone(), stop.child_token()));
    }
    drop(listener);
    connections.close();
    calls.close();
    calls.wait().await;
    tokio::time::timeout(CLIENT_TIMEOUT, connections.wait()).await.ok();
    // A request that was still arriving may have started a call since.
    calls.wait().await;
}

async fn connection(stream: TcpStream, router: Router, stop: CancellationToken) {
    stream.set_nodelay(true).ok();
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    // A connection's errors are the client's business: it left, or spoke no HTTP.
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
