use std::{num::NonZeroU32, time::Duration};

use opsgate_adapters::redis::Redis;
use opsgate_domain::{
    access::{Quota, RateLimiter},
    call::{RequestId, Transport},
};

use super::Report;
use crate::{terminal::while_waiting, wiring::App};

pub(super) async fn check(app: &App, report: &mut Report) {
    match app.config.check_serving() {
        Ok(()) => report.ok(
            "http",
            &format!("`opsgate serve` may listen on {}", app.config.http.listen.0),
        ),
        Err(problem) => report.fail("http", "`opsgate serve` would not start", problem),
    }
    let reached = while_waiting("reaching the session store", app.sessions().store.ping()).await;
    match (&app.redis, reached) {
        (None, Ok(())) => report.ok("sessions", "in opsgate.db, for one instance, as redis.url is unset"),
        (None, Err(error)) => report.fail("sessions", &error.0, "Make data_dir writable."),
        (Some(_), Err(error)) => report.fail(
            "redis",
            &error.0,
            "Check that Redis runs, and the address and password in redis.url.",
        ),
        (Some(redis), Ok(())) => {
            report.ok("redis", "reachable");
            scripts(redis, report).await;
            durability(redis, report).await;
        }
    }
}

async fn scripts(redis: &Redis, report: &mut Report) {
    let quota = Quota {
        calls: NonZeroU32::MAX,
        window: Duration::from_secs(1),
    };
    match redis.admit("doctor", quota, &RequestId::new(Transport::Cli)).await {
        Ok(_) => report.ok("redis, scripts", "allowed"),
        Err(error) => report.fail(
            "redis, scripts",
            &format!("{error}, so every call would be refused"),
            "Allow the user in redis.url EVALSHA, SCRIPT LOAD, TIME and writes to opsgate:* keys.",
        ),
    }
}

async fn durability(redis: &Redis, report: &Report) {
    let durability = match redis.durability().await {
        Ok(durability) => durability,
        Err(error) => {
            return report.warn(
                "redis, durability",
                &error.0,
                "Allow INFO, or check maxmemory-policy and appendonly yourself.",
            );
        }
    };
    if durability.evicts {
        let finding = format!("{} drops sessions when memory is full", durability.eviction_policy);
        report.warn(
            "redis, eviction",
            &finding,
            "Set maxmemory-policy noeviction in redis.conf.",
        );
    } else {
        report.ok("redis, eviction", "sessions are not evicted");
    }
    if durability.append_only {
        report.ok("redis, restart", "sessions survive it");
    } else {
        report.warn(
            "redis, restart",
            "it would lose recent sessions, and may bring revoked ones back",
            "Set appendonly yes in redis.conf.",
        );
    }
}
