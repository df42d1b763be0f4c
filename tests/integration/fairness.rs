//! What one session or one platform does must not reach the others. `tests/load/flood.py` measures it at full size.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{harness::*, writes::batch};

const SEARCH: &str = "search_ai_systems";
const STATUS: &str = "get_ai_online_v2";

fn statuses() -> Value {
    json!({"project_key": "demo", "codes": ["A"]})
}

async fn sessions<const N: usize>(home: &Home) -> [String; N] {
    let issuing = (0..N).map(async |number| {
        home.session(
            &format!("E{number}"),
            &["--project", "*", "--write"],
            &format!("token-{number}"),
        )
        .await
    });
    let mut issued = Vec::new();
    for session in issuing {
        issued.push(session.await);
    }
    issued.try_into().unwrap()
}

/// Its answer is left unread.
async fn begin(server: &Server, session: &str, method: &str, params: Value) -> TcpStream {
    let body = request(OLD, 1, method, params).to_string();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {session}\r\nContent-Type: application/json"
    );
    let mut stream = TcpStream::connect(&server.address).await.unwrap();
    stream
        .write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await
        .unwrap();
    stream
}

#[tokio::test]
async fn stalled_reads_hold_up_no_colleague_no_other_platform_and_no_write() {
    let (frozen, other, latch) = (
        Stub::saying(Say::HangUp).await,
        Stub::start(Say::as_a_healthy_platform).await,
        Latch::shut(),
    );
    frozen.say_to("online_v2", Say::json(json!({"errcode": 0})).once(&latch));
    let settings = format!(
        "[plant]\ntimeout = '10m'\nmax_in_flight = 8\n{}",
        policy_for(&frozen.url, "client")
    );
    let home = Home::with_plant(&frozen.url, &settings).await;
    home.add_project("other", &other.url, PASSWORD).await;
    let (server, sessions) = (home.serve().await, sessions::<4>(&home).await);

    let mut stalled =
        join_all((0..20).map(|_| begin(&server, &sessions[0], "tools/call", call_of(STATUS, &statuses())))).await;
    frozen.wait_for("online_v2", 2).await;
    server
        .call(&sessions[1], SEARCH, &json!({"project_key": "demo"}))
        .await
        .content();
    assert_eq!(
        frozen.asked("online_v2").len(),
        2,
        "a session has a quarter of the places"
    );

    for session in sessions.iter().cycle().take(12) {
        stalled.push(begin(&server, session, "tools/call", call_of(STATUS, &statuses())).await);
    }
    frozen.wait_for("online_v2", 8).await;
    server
        .call(&sessions[0], SEARCH, &json!({"project_key": "other"}))
        .await
        .content();
    server
        .call(&sessions[0], "set_multi_values", &batch("LAB.A=1"))
        .await
        .content();
    assert_eq!(frozen.asked("online_v2").len(), 8);
}

#[tokio::test]
async fn a_sessions_listings_share_one_request_and_stop_when_their_clients_leave() {
    let latch = Latch::shut();
    let held = latch.clone();
    let backend = Stub::start(move |asked| match asked.header("authorization") {
        "Bearer token-0" => Say::all_enabled().once(&held),
        _ => Say::all_enabled(),
    })
    .await;
    let home = Home::new(&format!(
        "http.metrics_listen = '127.0.0.1:0'\n{}\ntimeout = '10m'",
        freight_at(&backend.url)
    ));
    let (server, [eager, colleague]) = (home.serve().await, sessions(&home).await);
    let listings = join_all((0..300).map(|_| begin(&server, &eager, "tools/list", json!({})))).await;
    backend.wait_for("enabled", 1).await;
    assert!(server.list(&colleague).await.tool_names().contains(&"query_track"));
    assert_eq!(backend.asked("enabled").len(), 2);

    drop(listings);
    let is_idle = async || {
        server
            .metrics()
            .await
            .contains("opsgate_in_flight{connector=\"freight\"} 0")
    };
    eventually("the listings stop", is_idle).await;
    latch.open();
    let before = backend.asked("enabled").len();
    for _ in 0..2 {
        server.list(&colleague).await.tool_names();
    }
    assert!(backend.asked("enabled").len() >= before + 2, "no answer is kept");
}

#[tokio::test]
async fn unread_results_use_up_the_budget_but_small_calls_and_writes_pass() {
    let platform = Stub::saying(Say::HangUp).await;
    // Larger than the system's buffers, so that the gateway has to hold it.
    platform.say_to(
        "online_v2",
        Say::json(json!({"errcode": 0, "pad": "a".repeat(8 << 20)})),
    );
    let settings = format!(
        "http.memory = '64MiB'\n[plant]\ntimeout = '5s'\n{}",
        policy_for(&platform.url, "client")
    );
    let home = Home::with_plant(&platform.url, &settings).await;
    let (server, sessions) = (home.serve().await, sessions::<5>(&home).await);
    let mut unread = Vec::new();
    for session in &sessions[..4] {
        let mut stream = begin(&server, session, "tools/call", call_of(STATUS, &statuses())).await;
        stream.read_u8().await.unwrap();
        unread.push(stream);
    }
    let small = async {
        server
            .call(&sessions[0], SEARCH, &json!({"project_key": "demo"}))
            .await
            .content();
        server
            .call(&sessions[0], "set_multi_values", &batch("LAB.A=1"))
            .await
            .content();
    };
    let large_request = server
        .post(&sessions[0], OLD, "ping", json!({"_meta": {"a": "a".repeat(100_000)}}))
        .send();
    let arguments = statuses();
    let (large, large_request, ()) = tokio::join!(server.call(&sessions[4], STATUS, &arguments), large_request, small);
    large.assert_failed("MCP_5001", "http.memory");
    assert_holds(&large_request.unwrap().text().await.unwrap(), "MCP_5001");

    drop(unread);
    server.call(&sessions[4], STATUS, &statuses()).await.content();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn idle_connections_make_room_and_leave_files_for_the_audit() {
    let (home, _platform) = crate::writes::writable("client", "").await;
    let [session] = sessions(&home).await;
    let serve = home.command(&["serve"]);
    let mut limited = bare_command("sh", &home.path(""));
    limited
        .args(["-c", "ulimit -n 200 && exec \"$@\"", "sh"])
        .arg(serve.get_program())
        .args(serve.get_args());
    limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let server = Server::start(limited).await;
    let mut idle = join_all((0..300).map(|_| TcpStream::connect(&server.address))).await;
    pause(200).await;
    let open_files = std::fs::read_dir(format!("/proc/{}/fd", server.process.id()))
        .unwrap()
        .count();
    assert!(open_files < 150, "{open_files}");
    server
        .call(&session, "set_multi_values", &batch("LAB.A=1"))
        .await
        .content();
    assert_eq!(home.audit_events(), ["intent", "sent"]);
    assert!(
        idle[0].as_mut().unwrap().read_u8().await.is_err(),
        "the oldest was closed"
    );
}
