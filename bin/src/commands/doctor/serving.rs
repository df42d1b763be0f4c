use opsgate_adapters::store::{MySqlUrl, REDIS_COMMANDS};
use opsgate_domain::{
    access::Durability,
    store::{StoreError, StoreErrorKind},
};

use super::Report;
use crate::{terminal::while_waiting, wiring::App};

pub(super) const HANDSHAKE_MEND: &str = "Check ssl-mode and ssl-ca in the URL. An old server such as MySQL 5.7 may offer no \
    cipher that is still accepted: on a private network, add ?ssl-mode=disabled.";

pub(super) async fn check(app: &App, report: &mut Report) {
    let config = &app.config;
    match config.check_serving() {
        Ok(()) => report.ok(
            "http",
            &format!("`opsgate serve` may listen on {}", config.http.listen.0),
        ),
        Err(problem) => report.fail("http", "`opsgate serve` would not start", problem),
    }
    let acl = format!(
        "The user in redis.url needs: ACL SETUSER NAME ~opsgate:* ~{} {REDIS_COMMANDS}",
        config.redis.session_key.scan_pattern()
    );
    let findings = while_waiting("reaching the session store", app.store_health().check()).await;
    match (&config.redis.url, findings) {
        (None, Ok(_)) => report.ok("sessions", "in opsgate.db, for one instance, as redis.url is unset"),
        (None, Err(error)) => report.fail(
            "sessions",
            &error.message,
            "Make data_dir writable, and check that its disk is not full.",
        ),
        (Some(_), Err(error)) => report.fail("redis", &error.message, redis_mend(&error, &acl)),
        (Some(_), Ok(findings)) => {
            report.ok("redis", "reachable, and can be written");
            match findings.quota {
                Ok(()) => report.ok("redis, scripts", "allowed"),
                Err(error) => report.fail(
                    "redis, scripts",
                    &format!("{error}, so every call would be refused"),
                    &acl,
                ),
            }
            match findings.durability {
                Ok(durability) => report_durability(report, durability),
                Err(error) => report.warn("redis, durability", &error.message, &acl),
            }
        }
    }
    let projects_at = config.foreign_database().and_then(|url| url.mysql());
    for (setting, url, what) in [
        (
            "database.url",
            projects_at.as_ref(),
            "the plant passwords and tokens travel",
        ),
        ("audit.url", config.audit.url.as_ref(), "the audit travels"),
    ] {
        if let Some(url) = url {
            report_encryption(report, setting, url, what).await;
        }
    }
}

fn redis_mend<'a>(error: &StoreError, acl: &'a str) -> &'a str {
    match error.message.rsplit(' ').next() {
        Some("NOPERM") => acl,
        Some("READONLY") => "That server is a replica. Name the master in redis.url, or set redis.sentinel.",
        Some("OOM" | "MISCONF") => "Redis has run out of memory or of disk. Free some, or raise maxmemory.",
        _ => "Check that Redis runs, and the address and password in redis.url and redis.sentinel.",
    }
}

async fn report_encryption(report: &Report, setting: &str, url: &MySqlUrl, what: &str) {
    match url.travels_in_clear().await {
        Ok(false) => report.ok(setting, "encrypted, or on a local socket"),
        Ok(true) => report.warn(
            setting,
            &format!("{what} unencrypted"),
            "Unless the network is private, give the server TLS, and add ?ssl-mode=verify_identity.",
        ),
        Err(error) if error.kind == StoreErrorKind::Handshake => report.warn(setting, &error.message, HANDSHAKE_MEND),
        // An earlier line has said that it cannot be reached.
        Err(_) => {}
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
    if durability.is_shared {
        report.warn(
            "redis, database",
            "it holds another application's keys, and ThinkPHP's Cache::clear() would drop every session, claim and pause",
            "Give the gateway a database of its own: the number at the end of redis.url.",
        );
    }
}
