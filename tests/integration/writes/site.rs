//! A gateway with a writable project, on either of the stores that can hold claims and pauses.

use serde_json::{Value, json};

use super::WRITE;
use crate::harness::*;

#[derive(Clone, Copy)]
pub(super) enum Store {
    Sqlite,
    Redis,
}

/// Makes two tests of each `async fn name(store: Store)`.
macro_rules! on_both_stores {
    ($($name:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $name() {
                super::$name(super::Store::Sqlite).await;
            })+
        }
        mod redis {
            $(#[tokio::test]
            #[ignore = "needs redis-server"]
            async fn $name() {
                super::$name(super::Store::Redis).await;
            })+
        }
    };
}
pub(super) use on_both_stores;

pub(super) struct Site {
    pub home: Home,
    pub platform: Stub,
    pub redis: Option<RedisServer>,
}

impl Site {
    pub(super) async fn start(store: Store, confirm: &str, settings: &str) -> Self {
        let (home, platform) = super::writable(confirm, settings).await;
        match store {
            Store::Sqlite => Self {
                home,
                platform,
                redis: None,
            },
            Store::Redis => {
                let redis = RedisServer::start(&[]).await;
                Self {
                    home: home.with("OPSGATE_REDIS__URL", redis.url()),
                    platform,
                    redis: Some(redis),
                }
            }
        }
    }

    pub(super) async fn writer(&self, subject: &str) -> String {
        self.home.session(subject, &["--project", "*", "--write"], "").await
    }

    /// The batches that reached the platform, in the form that [`batch`] takes.
    pub(super) fn sent(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let assignment = |point: &Value| format!("{}={}", text(&point["point_id"]), text(&point["value"]));
        let mut sent = Vec::new();
        for asked in self.platform.asked(WRITE_ROUTE) {
            let points: Vec<_> = asked.body["points"]
                .as_array()
                .unwrap()
                .iter()
                .map(assignment)
                .collect();
            sent.push(points.join(" "));
        }
        sent
    }
}

/// The arguments for points such as `LAB.A=1 LAB.B=2`.
pub(crate) fn batch(points: &str) -> Value {
    let point = |assignment: &str| {
        let (point_id, value) = assignment.split_once('=').unwrap();
        json!({"point_id": point_id, "value": value})
    };
    json!({"project_key": "demo", "points": points.split(' ').map(point).collect::<Value>()})
}

pub(super) async fn write(server: &Server, session: &str, points: &str) -> Value {
    server.call(session, WRITE, &batch(points)).await
}
