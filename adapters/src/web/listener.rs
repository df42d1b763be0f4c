//! Accepts connections, up to a limit, and ends them without losing a request.

mod connection;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use connection::Shared;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Notify, Semaphore},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// For a request's body, and for a reply to be taken at shutdown.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: u64 = 4096;
/// For the stores, the audit and the log.
const FILES_KEPT_FREE: u64 = 64;

/// Serves until `stop` fires, and then until nothing is `in_flight`.
pub(super) async fn serve(
    mut listener: TcpListener,
    router: Router,
    admits: impl Fn(SocketAddr) -> bool,
    in_flight: &TaskTracker,
    stop: &CancellationToken,
) {
    let shared = Arc::new(Shared {
        router,
        in_flight: in_flight.clone(),
        stop: stop.clone(),
        crowded: Notify::new(),
    });
    let (connections, room) = (TaskTracker::new(), Arc::new(Semaphore::new(connection_limit())));
    while let Some((stream, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        if !admits(peer) {
            continue;
        }
        let place = loop {
            match timeout(Duration::from_millis(10), room.clone().acquire_owned()).await {
                Ok(place) => break place,
                Err(_) => shared.crowded.notify_waiters(),
            }
        };
        let serving = connection::serve(stream, shared.clone());
        connections.spawn(async move {
            serving.await;
            drop(place);
        });
    }
    for (stream, _) in last_arrivals(listener).into_iter().filter(|(_, peer)| admits(*peer)) {
        connections.spawn(connection::serve(stream, shared.clone()));
    }
    connections.close();
    in_flight.close();
    in_flight.wait().await;
    timeout(CLIENT_TIMEOUT, connections.wait()).await.ok();
    // A request that was still arriving may have started a call since.
    in_flight.wait().await;
}

/// Each connection may need a second one to a back end, and the audit must still be able to open its file.
fn connection_limit() -> usize {
    let files = rlimit::increase_nofile_limit(4 * MAX_CONNECTIONS).unwrap_or(1024);
    (files.saturating_sub(FILES_KEPT_FREE) / 2).clamp(1, MAX_CONNECTIONS) as usize
}

/// The system has accepted these already, so a proxy has sent its request and will not try another instance.
fn last_arrivals(listener: TcpListener) -> Vec<(TcpStream, SocketAddr)> {
    let accepted = listener
        .into_std()
        .map(|listener| Vec::from_iter(std::iter::from_fn(|| listener.accept().ok())));
    let for_tokio = |(stream, peer): (std::net::TcpStream, _)| {
        stream.set_nonblocking(true).ok()?;
        Some((TcpStream::from_std(stream).ok()?, peer))
    };
    accepted.unwrap_or_default().into_iter().filter_map(for_tokio).collect()
}
