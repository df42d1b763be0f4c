use opsgate_domain::{access::Durability, store::StoreError};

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
    let findings = while_waiting("reaching the session store", app.store_health().check()).await;
    match (&app.config.redis.url, findings) {
        (None, Ok(_)) => report.ok("sessions", "in opsgate.db, for one instance, as redis.url is unset"),
        (None, Err(error)) => report.fail("sessions", &error.message, "Make data_dir writable."),
        (Some(_), Err(error)) => {
            report.fail(
                "redis",
                &error.message,
                "Check that Redis runs, and the address and password in redis.url.",
            );
        }
        (Some(_), Ok(findings)) => {
            report.ok("redis", "reachable");
            report_scripts(report, findings.quota);
            match findings.durability {
                Ok(durability) => report_durability(report, durability),
                Err(error) => report.warn(
                    "redis, durability",
                    &error.message,
                    "Allow INFO, or check maxmemory-policy and appendonly yourself.",
                ),
            }
        }
    }
}

fn report_scripts(report: &mut Report, quota: Result<(), StoreError>) {
    match quota {
        Ok(()) => report.ok("redis, scripts", "allowed"),
        Err(error) => report.fail(
            "redis, scripts",
            &format!("{error}, so every call would be refused"),
            "Allow the user in redis.url EVALSHA, SCRIPT LOAD, TIME and writes to opsgate:* keys.",
        ),
    }
}

fn report_durability(report: &Report, durability: Durability) {
    match durability.eviction {
        Some(policy) => report.warn(
            "redis, eviction",
            &format!("{policy} drops sessions when memory is full"),
            "Set maxmemory-policy noeviction in redis.conf.",
        ),
        None => report.ok("redis, eviction", "sessions are not evicted"),
    }
    if durability.survives_restart {
        report.ok("redis, restart", "sessions survive it");
    } else {
        report.warn(
            "redis, restart",
            "it would lose recent sessions, and may bring revoked ones back",
            "Set appendonly yes in redis.conf.",
        );
    }
}
