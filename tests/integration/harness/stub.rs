//! A back end that says what a test wants, and remembers what it was asked.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, Response, Uri},
};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{examples, http_client, pause};

pub(crate) const PLANT_TOKEN: &str = "planted/plant+token";
pub(crate) const LOGIN_ROUTE: &str = "/password_login";
pub(crate) const WRITE_ROUTE: &str = "/set_multi_values";

#[derive(Clone)]
pub(crate) struct Asked {
    pub method: Method,
    pub target: String,
    pub headers: HeaderMap,
    /// Null unless it is JSON.
    pub body: Value,
    pub raw_body: Bytes,
}

#[derive(Clone)]
pub(crate) enum Say {
    Reply(u16, Vec<u8>),
    /// Without a length, so that the limit must hold while the body is read.
    Chunks(Vec<u8>, usize),
    Redirect(&'static str),
    WithHeader(&'static str, &'static str, Vec<u8>),
    After(u64, Box<Say>),
    Once(Latch, Box<Say>),
    HangUp,
    Forward(String),
}

/// Holds replies back until a test opens it.
#[derive(Clone)]
pub(crate) struct Latch(Arc<Semaphore>);

impl Latch {
    pub(crate) fn shut() -> Self {
        Self(Arc::new(Semaphore::new(0)))
    }

    pub(crate) fn open(&self) {
        self.0.add_permits(1);
    }
}

type Script = Box<dyn FnMut(&Asked) -> Say + Send>;

#[derive(Clone)]
pub(crate) struct Stub {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    script: Arc<Mutex<Script>>,
}

impl Say {
    pub(crate) fn json(body: Value) -> Self {
        Self::text(200, &body.to_string())
    }

    pub(crate) fn text(status: u16, body: &str) -> Self {
        Self::Reply(status, body.into())
    }

    pub(crate) fn after(self, milliseconds: u64) -> Self {
        Self::After(milliseconds, Box::new(self))
    }

    pub(crate) fn once(self, latch: &Latch) -> Self {
        Self::Once(latch.clone(), Box::new(self))
    }

    /// A platform that accepts every login, search and write.
    pub(crate) fn as_a_healthy_platform(asked: &Asked) -> Self {
        match asked.target.rsplit('/').next().unwrap() {
            "password_login" => Self::json(json!({"errcode": 0, "token": PLANT_TOKEN})),
            "set_multi_values" => Self::written(),
            _ => Self::json(json!({"errcode": 0, "results": []})),
        }
    }

    pub(crate) fn freight(data: Value) -> Self {
        Self::json(json!({"code": "MCP_0000", "msg": "ok", "data": data, "meta": []}))
    }

    pub(crate) fn all_enabled() -> Self {
        Self::freight(json!({"tools": examples().into_iter().map(|(tool, _)| tool).collect::<Vec<_>>()}))
    }

    pub(crate) fn written() -> Self {
        Self::json(json!({"state": 0, "state_info": "ok", "data": []}))
    }
}

impl Asked {
    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub(crate) fn query(&self) -> Vec<(String, String)> {
        let (_, query) = self.target.split_once('?').unwrap_or_default();
        url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
    }

    pub(crate) fn form(&self) -> Vec<(String, String)> {
        if self.header("content-type") != "application/x-www-form-urlencoded" {
            return Vec::new();
        }
        url::form_urlencoded::parse(&self.raw_body).into_owned().collect()
    }
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Stub {
    pub(crate) async fn start(script: impl FnMut(&Asked) -> Say + Send + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let stub = Self {
            url,
            asked: Arc::default(),
            script: Arc::new(Mutex::new(Box::new(script))),
        };
        let shared = stub.clone();
        let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let asked = Asked {
                method,
                target: uri.to_string(),
                headers,
                body: serde_json::from_slice(&body).unwrap_or_default(),
                raw_body: body,
            };
            shared.asked.lock().unwrap().push(asked.clone());
            let say = shared.script.lock().unwrap()(&asked);
            respond(say, asked).await
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        stub
    }

    /// Either back end: it accepts any login, enables every tool, and says `say` to all else.
    pub(crate) async fn saying(say: Say) -> Self {
        let stub = Self::start(|_| Say::HangUp).await;
        stub.say(say);
        stub
    }

    pub(crate) fn say(&self, say: Say) {
        self.script(move |asked| match asked.target.rsplit('/').next().unwrap() {
            "password_login" => Say::json(json!({"errcode": 0.0, "token": PLANT_TOKEN})),
            "enabled" => Say::all_enabled(),
            _ => say.clone(),
        });
    }

    /// A healthy platform, except for the requests whose target ends like this.
    pub(crate) fn say_to(&self, ending: &'static str, say: Say) {
        self.script(move |asked| {
            if asked.target.ends_with(ending) {
                say.clone()
            } else {
                Say::as_a_healthy_platform(asked)
            }
        });
    }

    pub(crate) fn say_to_writes(&self, say: Say) {
        self.say_to(WRITE_ROUTE, say);
    }

    pub(crate) fn script(&self, script: impl FnMut(&Asked) -> Say + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests so far whose target ends like this.
    pub(crate) fn asked(&self, ending: &str) -> Vec<Asked> {
        self.asked
            .lock()
            .unwrap()
            .iter()
            .filter(|asked| asked.target.ends_with(ending))
            .cloned()
            .collect()
    }

    pub(crate) async fn wait_for(&self, ending: &str, count: usize) {
        super::eventually(ending, async || self.asked(ending).len() >= count).await;
    }
}

async fn respond(mut say: Say, asked: Asked) -> Response<Body> {
    if let Say::Once(latch, later) = say {
        drop(latch.0.acquire().await);
        say = *later;
    }
    while let Say::After(milliseconds, later) = say {
        pause(milliseconds).await;
        say = *later;
    }
    // PHP's default, which must not matter.
    let response = Response::builder()
        .header("content-type", "text/html")
        .header("set-cookie", "PHPSESSID=planted-cookie");
    match say {
        Say::Reply(status, body) => response.status(status).body(body.into()),
        Say::Chunks(chunk, count) => response.body(Body::from_stream(futures_util::stream::iter(vec![
            Ok::<_, String>(
                Bytes::from(chunk)
            );
            count
        ]))),
        Say::WithHeader(name, value, body) => Response::builder().header(name, value).body(body.into()),
        Say::Redirect(target) => response.status(307).header("location", target).body(Body::empty()),
        Say::Forward(base_url) => {
            let post = http_client()
                .post(base_url + &asked.target)
                .header("authorization", asked.header("authorization"));
            let reply = post.json(&asked.body).send().await.unwrap();
            response
                .status(reply.status())
                .body(reply.bytes().await.unwrap().into())
        }
        // Unwinding ends the connection's task, without the noise of a panic.
        Say::HangUp | Say::After(..) | Say::Once(..) => std::panic::resume_unwind(Box::new(())),
    }
    .unwrap()
}
