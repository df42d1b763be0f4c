//! `/readyz`. It writes to the stores and needs no session, so one check answers all who ask within a moment.

use std::time::Duration;

use axum::{extract::State, http::StatusCode};
use moka::future::Cache;
use opsgate_application::admin::StoreHealth;

const GOOD_FOR: Duration = Duration::from_millis(250);

type Answer = (StatusCode, &'static str);

#[derive(Clone)]
pub(super) struct Readiness {
    stores: StoreHealth,
    latest: Cache<(), Answer>,
}

impl Readiness {
    pub(super) fn new(stores: StoreHealth) -> Self {
        Self {
            stores,
            latest: Cache::builder().time_to_live(GOOD_FOR).build(),
        }
    }
}

pub(super) async fn answer(State(Readiness { stores, latest }): State<Readiness>) -> Answer {
    let check = async {
        match stores.check_ready().await {
            Ok(()) => (StatusCode::OK, "ready\n"),
            Err(error) => {
                tracing::warn!(cause = error.message, "not ready");
                (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "a store cannot be read or written; the log says why\n",
                )
            }
        }
    };
    latest.get_with((), check).await
}
