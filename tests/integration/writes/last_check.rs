//! What changes while a write waits still stops it.

use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::{
    WRITE, answering,
    site::{Site, Store, batch, on_both_stores, write},
    yes,
};
use crate::harness::*;

on_both_stores!(
    what_an_operator_does_during_the_login_stops_the_write,
    a_session_revoked_while_the_body_trickles_in_writes_nothing,
    a_yes_does_not_outlast_the_project_that_it_was_given_for,
);

async fn what_an_operator_does_during_the_login_stops_the_write(store: Store) {
    for (command, cause) in [
        (&["session", "revoke", "--subject", "E1"][..], "revoked"),
        (&["project", "remove", "demo"], "access ended"),
        (&["writes", "pause", "demo"], "paused"),
    ] {
        let site = Site::start(store, "client", "[plant]\ntimeout = '60s'").await;
        let (server, session, latch) = (site.home.serve().await, site.writer("E1").await, Latch::shut());
        let login = Say::json(json!({"errcode": 0, "token": PLANT_TOKEN}));
        site.platform.say_to(LOGIN_ROUTE, login.once(&latch));
        let operator = async {
            site.platform.wait_for(LOGIN_ROUTE, 1).await;
            site.home.run(command).await.succeeded();
            latch.open();
        };
        let (reply, ()) = tokio::join!(write(&server, &session, "LAB.A=1"), operator);
        assert_eq!(site.sent(), [""; 0]);
        reply.assert_failed("WRITE_REFUSED", cause);
        assert_eq!(site.home.audit_events().last().unwrap(), "not_sent");
    }
}

async fn a_session_revoked_while_the_body_trickles_in_writes_nothing(store: Store) {
    let site = Site::start(store, "client", "").await;
    let (server, session) = (site.home.serve().await, site.writer("E1").await);
    let body = request(OLD, 1, "tools/call", call_of(WRITE, &batch("LAB.A=1"))).to_string();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {session}\r\nExpect: 100-continue\r\n\
         Content-Type: application/json\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut connection = TcpStream::connect(&server.address).await.unwrap();
    connection.write_all(head.as_bytes()).await.unwrap();
    // The server asks for the body only once it has accepted the session.
    let mut go_on = [0; 25];
    connection.read_exact(&mut go_on).await.unwrap();
    assert!(go_on.starts_with(b"HTTP/1.1 100"));

    site.home
        .run(&["session", "revoke", "--subject", "E1"])
        .await
        .succeeded();
    connection.write_all(body.as_bytes()).await.unwrap();
    let mut reply = String::new();
    connection.read_to_string(&mut reply).await.unwrap();
    assert_eq!(site.sent(), [""; 0]);
    assert_holds(&reply, "the session has been revoked");
}

async fn a_yes_does_not_outlast_the_project_that_it_was_given_for(store: Store) {
    let site = Site::start(store, "gateway", "").await;
    let (mut gateway, call) = (site.home.stdio(NEW).await, call_of(WRITE, &batch("LAB.A=1")));
    let asked = gateway.request("tools/call", call.clone()).await;
    site.home.run(&["project", "remove", "demo"]).await.succeeded();
    let reply = gateway.request("tools/call", answering(&call, &asked, yes())).await;
    assert_eq!((site.sent().len(), &reply["result"]["isError"]), (0, &json!(true)));
    gateway.finish().await;
}

#[tokio::test]
async fn a_write_that_has_queued_for_most_of_its_time_does_not_leave() {
    let site = Site::start(Store::Sqlite, "client", "[plant]\ntimeout = '4s'\nmax_in_flight = 1").await;
    let (server, session) = (site.home.serve().await, site.writer("E1").await);
    site.platform.say_to_writes(Say::written().once(&Latch::shut()));
    let queued = async {
        site.platform.wait_for(WRITE_ROUTE, 1).await;
        // The other write frees its place when it times out, which leaves this one about this long.
        pause(300).await;
        write(&server, &session, "LAB.A=1").await
    };
    let (_, reply) = tokio::join!(write(&server, &session, "LAB.STUCK=1"), queued);
    assert_eq!(site.sent(), ["LAB.STUCK=1"]);
    reply.assert_failed("WRITE_NOT_SENT", "nothing has changed");
    site.platform.script(Say::as_a_healthy_platform);
    write(&server, &session, "LAB.A=1").await.content();
}

#[tokio::test]
async fn a_connection_that_never_comes_about_is_not_sent_rather_than_unknown() {
    // Nobody accepts, so the TLS handshake hangs.
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("https://{}", silent.local_addr().unwrap());
    let settings = format!("[plant]\ntimeout = '2s'\n{}", policy_for(&base_url, "client"));
    let home = Home::with_plant(&base_url, &settings).await;
    home.store_plant_token(&base_url).await;
    home.call(WRITE, &batch("LAB.A=1"))
        .await
        .failed(1, "not sent, and nothing has changed");
    assert_eq!(home.audit_events(), ["intent", "not_sent"]);
}

#[tokio::test]
async fn an_expired_token_is_found_by_a_read_and_the_write_is_sent_once() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    site.home.store_plant_token(&site.platform.url).await;
    site.platform.script(|asked| match asked.header("authorization") {
        "" | PLANT_TOKEN => Say::as_a_healthy_platform(asked),
        _ => Say::json(json!({"errcode": 401})),
    });
    site.home.call(WRITE, &batch("LAB.A=1")).await.succeeded();
    assert_eq!(site.sent(), ["LAB.A=1"]);
    assert_eq!(site.home.audit_events(), ["intent", "sent"]);
}
