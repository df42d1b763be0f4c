//! Over stdio there is no server and no sign-in. The gateway serves the approval page by itself, on loopback, at a secret
//! address that only the person's own browser is given.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Weak},
    time::Duration,
};

use async_trait::async_trait;
use axum::{
    Router,
    body::Bytes,
    extract::{Path, State},
    http::{HeaderMap, header::HOST},
    middleware::{from_fn, map_response},
    response::Response,
    routing::get,
};
use jiff::tz::TimeZone;
use moka::future::Cache;
use opsgate_application::plant::{Approvals, Decider};
use opsgate_domain::{
    access::RandomSecret,
    digest::Digest,
    plant::{ApprovalId, ApprovalPages, Shown},
    store::ExpiringStore,
};
use tokio::{net::TcpListener, sync::OnceCell};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    layers::{forgery::is_from_here, page_headers, size},
    listener, own_account, own_browser,
    pages::{ApprovalPage, Frame, Page, Problem, assets},
};
use crate::store::MemoryStore;

/// An agent that retries must not fill the screen with tabs.
const OPENED_AT_MOST_EVERY: Duration = Duration::from_mins(1);

pub struct LocalPages {
    itself: Weak<Self>,
    approvals: Arc<Approvals>,
    time_zone: TimeZone,
    /// How long a call waits for the decision.
    wait: Duration,
    stop: CancellationToken,
    /// Each page's secret is derived from it.
    secret: RandomSecret,
    lately_opened: Cache<String, ()>,
    /// The server's. It starts with the first write that needs it.
    host: OnceCell<String>,
    in_flight: TaskTracker,
}

impl LocalPages {
    /// From now on, this process's writes can be approved in a browser, until `stop` fires.
    pub fn offer(
        approvals: Arc<Approvals>,
        time_zone: TimeZone,
        wait: Duration,
        stop: &CancellationToken,
    ) -> Arc<Self> {
        let pages = Arc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            approvals: approvals.clone(),
            time_zone,
            wait,
            stop: stop.clone(),
            secret: RandomSecret::generate(),
            lately_opened: Cache::builder().time_to_live(OPENED_AT_MOST_EVERY).build(),
            host: OnceCell::new(),
            in_flight: TaskTracker::new(),
        });
        let store: Arc<dyn ExpiringStore> = Arc::new(MemoryStore::default());
        approvals.offer(&store, pages.clone());
        pages
    }

    /// Waits for a write that has been allowed, and lets the browser fetch the outcome.
    pub async fn finish(&self) {
        const TIME_TO_FETCH: Duration = Duration::from_millis(500);
        self.approvals.close().await.ok();
        if self.host.initialized() {
            tokio::time::sleep(TIME_TO_FETCH).await;
        }
        self.in_flight.close();
        self.in_flight.wait().await;
    }

    async fn start(&self) -> Option<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.ok()?;
        let address = listener.local_addr().ok()?;
        let router = Router::new()
            .route("/approvals/{id}/{secret}", get(show).post(decide))
            .merge(assets())
            .layer((map_response(page_headers::add), from_fn(size::read_form)))
            .with_state(self.itself.upgrade()?);
        let (in_flight, stop) = (self.in_flight.clone(), self.stop.clone());
        // The secret address stands in the browser's command line, which other accounts on this machine can read.
        let admits = move |peer: SocketAddr| !own_account::may_be_another_accounts(peer.port(), address.port());
        tokio::spawn(async move { listener::serve(listener, router, admits, &in_flight, &stop).await });
        Some(address.to_string())
    }

    fn path_of(&self, id: &str) -> String {
        format!("/approvals/{id}/{}", self.secret.derive(id))
    }

    fn frame(&self, headers: &HeaderMap) -> Frame {
        Frame {
            time_zone: self.time_zone.clone(),
            has_home: false,
            ..Frame::for_a_stranger(headers)
        }
    }

    fn page<'a>(
        &self,
        frame: &'a Frame,
        headers: &HeaderMap,
        (id, secret): (String, String),
    ) -> Result<ApprovalPage<'a>, Page> {
        let host = self.host.get().map_or("", String::as_str);
        let is_ours = headers.get(HOST).is_some_and(|asked| asked == host)
            && Digest::of(secret) == Digest::of(self.secret.derive(&id));
        match id.parse() {
            Ok(parsed) if is_ours => Ok(ApprovalPage {
                frame,
                approvals: self.approvals.clone(),
                decider: Decider::Local,
                id: parsed,
                path: self.path_of(&id),
            }),
            _ => Err(frame.problem(Problem::NoApproval)),
        }
    }
}

#[async_trait]
impl ApprovalPages for LocalPages {
    async fn show(&self, id: &ApprovalId) -> Result<Shown, String> {
        let host = self
            .host
            .get_or_try_init(async || self.start().await.ok_or("its page cannot be served on loopback."));
        let address = format!("http://{}{}", host.await?, self.path_of(&id.to_string()));
        let opening = async {
            tokio::task::spawn_blocking(move || own_browser::open(&address))
                .await
                .unwrap_or(Ok(()))
        };
        self.lately_opened
            .try_get_with(id.to_string(), opening)
            .await
            .map_err(|reason| reason.to_string())?;
        Ok(Shown::Opened)
    }

    async fn time_is_up(&self) {
        if self
            .stop
            .run_until_cancelled(tokio::time::sleep(self.wait))
            .await
            .is_none()
        {
            // The page goes with the process, so the call must not say that it still waits.
            self.approvals.close().await.ok();
        }
    }
}

async fn show(
    State(pages): State<Arc<LocalPages>>,
    Path(path): Path<(String, String)>,
    headers: HeaderMap,
) -> Result<Page, Page> {
    pages.page(&pages.frame(&headers), &headers, path)?.show().await
}

async fn decide(
    State(pages): State<Arc<LocalPages>>,
    Path(path): Path<(String, String)>,
    headers: HeaderMap,
    form: Bytes,
) -> Result<Response, Page> {
    let frame = pages.frame(&headers);
    let page = pages.page(&frame, &headers, path)?;
    // The secret address is this form's key.
    let address = format!("http://{}", pages.host.get().map_or("", String::as_str));
    if !is_from_here(&headers, &address, || true) {
        return Err(frame.problem(Problem::Forged));
    }
    page.decide(&form, &pages.in_flight).await
}
