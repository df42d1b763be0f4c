//! A simulated plant platform with two sites, each under its own path prefix.

mod data;
mod search;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    response::{IntoResponse, Response},
    routing::post,
};
pub use data::{SITES, Site};
use opsgate_domain::{digest::random_hex, plant::PointWrite};
use serde::Deserialize;
use serde_json::{Value, json};

pub const USERNAME: &str = "agent";
/// Shorter than the gateway's `token_ttl`, so that a long demo meets an expired token.
const TOKEN_LIFETIME: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub struct DemoPlant {
    root_url: String,
    state: Shared,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Platform>>);

#[derive(Default)]
struct Platform {
    /// Token → its site and the time of its login.
    tokens: HashMap<String, (&'static str, Instant)>,
    logins: usize,
    /// Site and point → the value last written.
    points: HashMap<(&'static str, String), String>,
}

impl DemoPlant {
    pub(super) async fn start() -> io::Result<Self> {
        let state = Shared::default();
        let router = Router::new()
            .route("/{site}/{*route}", post(answer))
            .with_state(state.clone());
        Ok(Self {
            root_url: super::serve(|_| router).await?,
            state,
        })
    }

    pub fn base_url(&self, site: &str) -> String {
        format!("{}/{site}", self.root_url)
    }

    /// Login attempts so far, right or wrong.
    pub fn logins(&self) -> usize {
        self.state.lock().logins
    }

    pub fn expire_tokens(&self) {
        self.state.lock().tokens.clear();
    }

    pub fn point(&self, site: &'static str, point_id: &str) -> Option<String> {
        self.state.lock().points.get(&(site, point_id.to_owned())).cloned()
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Platform> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn answer(
    State(state): State<Shared>,
    Path((site, route)): Path<(String, String)>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let Some(site) = SITES.iter().find(|known| known.key == site) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let mut platform = state.lock();
    let login = headers
        .get(AUTHORIZATION)
        .and_then(|token| platform.tokens.get(token.to_str().ok()?));
    let is_logged_in = login.is_some_and(|(key, since)| *key == site.key && since.elapsed() < TOKEN_LIFETIME);
    let reply = match (route.as_str(), is_logged_in) {
        ("api/ai/auth/password_login", _) => Ok(platform.log_in(site, &body)),
        ("api/ai/system/search", true) => search::systems(site, body),
        ("api/ai/ai_rcmd_operation/search_ai_rcmd_operation", true) => search::strategies(site, body),
        ("api/ai/ai_rcmd_operation/ai_online_v2", true) => search::online(site, body, |point| {
            platform.points.get(&(site.key, point.to_owned())).cloned()
        }),
        ("basedataportal/value/set_multi_values", true) => platform.write(site, body),
        ("basedataportal/value/set_multi_values", false) => return StatusCode::UNAUTHORIZED.into_response(),
        (route, false) if route.starts_with("api/ai/") => {
            Ok(json!({"errcode": 401.0, "msg": "token is invalid or has expired"}))
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    Json(reply.unwrap_or_else(|problem| json!({"errcode": 400.0, "msg": problem}))).into_response()
}

impl Platform {
    fn log_in(&mut self, site: &Site, body: &Value) -> Value {
        self.logins += 1;
        if *body != json!({"username": USERNAME, "password": site.password}) {
            return json!({"errcode": 1001.0, "msg": "wrong username or password"});
        }
        let token = random_hex::<20>();
        self.tokens.retain(|_, (_, since)| since.elapsed() < TOKEN_LIFETIME);
        self.tokens.insert(token.clone(), (site.key, Instant::now()));
        json!({"errcode": 0.0, "msg": "ok", "token": token})
    }

    fn write(&mut self, site: &Site, body: Value) -> Result<Value, String> {
        #[derive(Deserialize)]
        struct Request {
            points: Vec<PointWrite>,
        }

        let Request { points } = search::request(body)?;
        let (known, unknown): (Vec<_>, Vec<_>) = points.into_iter().partition(|point| site.has_point(&point.point_id));
        let applied = json!(known);
        self.points
            .extend(known.into_iter().map(|point| ((site.key, point.point_id), point.value)));
        Ok(match unknown.first() {
            None => json!({"state": 0, "state_info": "success", "data": applied}),
            Some(point) => {
                json!({"state": 2, "state_info": format!("no such point: {}", point.point_id), "data": applied})
            }
        })
    }
}
