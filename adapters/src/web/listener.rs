//! Accepts connections. axum's own loop cannot bound the time that headers take.

use std::{net::SocketAddr, pin::pin, time::Duration};

use axum::{Router, serve::Listener};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// For a request's headers, for its body, and for a reply to be taken at shutdown.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);

/// Serves until `stop` fires, and then until nothing is `in_flight`.
pub(super) async fn serve(
    mut listener: TcpListener,
    router: Router,
    admits: impl Fn(SocketAddr) -> bool,
    in_flight: &TaskTracker,
    stop: &CancellationToken,
) {
    let connections = TaskTracker::new();
    while let Some((stream, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        if !admits(peer) {
            continue;
        }
        connections.spawn(connection(
            stream,
            router.clone(),
            in_flight.clone(),
            stop.child_token(),
        ));
    }
    drop(listener);
    connections.close();
    in_flight.close();
    in_flight.wait().await;
    tokio::time::timeout(CLIENT_TIMEOUT, connections.wait()).await.ok();
    // A request that was still arriving may have started a call since.
    in_flight.wait().await;
}

async fn connection(stream: TcpStream, router: Router, in_flight: TaskTracker, stop: CancellationToken) {
    stream.set_nodelay(true).ok();
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request| in_flight.track_future(router.call(request)));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    // A connection's errors are the client's business: it left, or spoke no HTTP.
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
