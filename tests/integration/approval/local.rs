//! The page that a gateway on a person's own machine opens by itself.
#![cfg(unix)]

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{NOTHING_SENT, SENT, WRITE, click};
use crate::{
    harness::*,
    writes::{batch, writable},
};

/// Its browser notes each address that it is given.
async fn home_with_a_browser(confirm: &str) -> (Home, Stub) {
    let (home, platform) = writable(confirm, "log.level = 'trace'").await;
    let program = home.path("my browser");
    fs::write(
        &program,
        "#!/bin/sh\necho \"$1\" | tee -a \"$(dirname \"$0\")/opened\"\n",
    )
    .unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    (home.with("BROWSER", program.display()), platform)
}

/// The `count`th address, and a browser for it.
async fn opened(home: &Home, count: usize) -> (String, Visitor) {
    let addresses = || fs::read_to_string(home.path("opened")).unwrap_or_default();
    eventually("a browser opens", async || addresses().matches('\n').count() >= count).await;
    let address = addresses().lines().nth(count - 1).unwrap().to_owned();
    let visitor = Visitor::at(address.split_once("/approvals/").unwrap().0);
    (address, visitor)
}

async fn client_without_a_form(home: &Home) -> Pipe {
    let mut gateway = Pipe::start(home.command(&["stdio"]), OLD);
    gateway.request("initialize", hello(OLD, json!({}))).await;
    gateway
        .send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        .await;
    gateway
}

#[tokio::test]
async fn a_stdio_call_waits_for_the_click_and_never_learns_the_address() {
    let (home, platform) = home_with_a_browser("gateway").await;
    let mut gateway = client_without_a_form(&home).await;
    gateway.begin_call(1, WRITE, &batch("LAB.A=1")).await;
    let (address, mut person) = opened(&home, 1).await;
    let (without_secret, secret) = address.rsplit_once('/').unwrap();
    person.get(&address).await.says(200, "Send this set point?");
    assert_eq!(person.get("/style.css").await.status, 200);

    click(
        &mut person,
        &format!("{without_secret}/{}", "0".repeat(secret.len())),
        "allow",
    )
    .await
    .says(404, "belongs to someone else");
    let mut rebound = Visitor {
        origin: "http://evil.example".to_owned(),
        ..person.clone()
    };
    click(&mut rebound, address.strip_prefix(&person.origin).unwrap(), "allow")
        .await
        .says(404, "belongs to someone else");
    let forged = person
        .bare_post(&address, &[("decision", "allow")])
        .header("origin", "https://evil.example");
    person.send(forged).await.says(403, "Nothing was changed");
    assert!(platform.asked(WRITE_ROUTE).is_empty());

    click(&mut person, &address, "allow").await.says(200, SENT);
    let accepted = gateway.receive().await;
    assert_eq!(accepted.content()["state"], 0);
    click(&mut person, &address, "allow").await.says(409, NOTHING_SENT);
    let retry = gateway.call(WRITE, &batch("LAB.A=1")).await;
    retry.assert_failed("WRITE_ALREADY_SENT", "Nobody has written these points");

    gateway.begin_call(2, WRITE, &batch("LAB.A=2")).await;
    let (second, _) = opened(&home, 2).await;
    click(&mut person, &second, "deny").await.says(200, "Denied");
    let denied = gateway.receive().await;
    denied.assert_failed("WRITE_REFUSED", "was denied");

    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
    let seen_elsewhere = json!([accepted, retry, denied, gateway.finish().await, home.audit()]).to_string();
    assert_lacks(&seen_elsewhere, &[secret, "/approvals/"]);
}

#[tokio::test]
async fn a_client_that_leaves_ends_the_wait_and_the_page() {
    let (home, platform) = home_with_a_browser("browser").await;
    let mut gateway = client_without_a_form(&home).await;
    gateway.begin_call(1, WRITE, &batch("LAB.A=1")).await;
    let (address, _) = opened(&home, 1).await;
    gateway.child.stdin.take();
    gateway.receive().await.assert_failed("WRITE_REFUSED", "has expired");
    assert!(gateway.child.wait().await.unwrap().success());
    assert!(http_client().get(address).send().await.is_err());
    assert_eq!(home.audit_events(), ["pending", "expired"]);
    assert!(platform.asked(WRITE_ROUTE).is_empty());
}

#[tokio::test]
async fn the_command_line_opens_the_page_despite_yes() {
    let (home, platform) = home_with_a_browser("browser").await;
    let approve = async {
        let (address, mut person) = opened(&home, 1).await;
        assert!(platform.asked(WRITE_ROUTE).is_empty());
        click(&mut person, &address, "allow").await.says(200, SENT);
    };
    let arguments = batch("LAB.A=1").to_string();
    let words = ["call", "--yes", WRITE, &arguments];
    let (output, ()) = tokio::join!(home.run(&words), approve);
    assert_eq!(output.json()["state"], 0);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn without_a_browser_the_write_is_refused_with_the_reason() {
    for (program, words) in [
        ("", "neither the variable BROWSER nor DISPLAY"),
        ("false --new-tab %s", "did not open it"),
        ("/no/such/browser", "did not open it"),
    ] {
        let (home, _platform) = writable("browser", "").await;
        let home = home.with("BROWSER", program);
        let mut gateway = client_without_a_form(&home).await;
        gateway
            .call(WRITE, &batch("LAB.A=1"))
            .await
            .assert_failed("WRITE_REFUSED", words);
        let history = gateway.call("get_write_history", &json!({"project_key": "demo"})).await;
        assert_eq!(history.content()["writes"][0]["outcome"], "refused");
        gateway.finish().await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs root or sudo, setpriv and curl, to connect from another account"]
async fn another_account_that_has_read_the_address_gets_no_page() {
    let (home, platform) = home_with_a_browser("browser").await;
    let mut gateway = client_without_a_form(&home).await;
    gateway.begin_call(1, WRITE, &batch("LAB.A=1")).await;
    let (address, person) = opened(&home, 1).await;
    let allow_as = async |user: &str| {
        let mut curl = std::process::Command::new("sh");
        curl.args(["-c", r#"exec $([ "$(id -u)" = 0 ] || echo sudo) setpriv "$@""#, "sh"]);
        curl.args([
            "--reuid",
            user,
            "curl",
            "--silent",
            "--noproxy",
            "*",
            "--data",
            "decision=allow",
            &address,
        ]);
        curl.args(["--header", &format!("Origin: {}", person.origin)]);
        run(curl, "").await
    };
    let stranger = allow_as("65534").await;
    assert!(stranger.status != 0 && stranger.out.is_empty() && stranger.err.is_empty());
    assert!(platform.asked(WRITE_ROUTE).is_empty());
    assert_holds(&allow_as("0").await.succeeded(), SENT);
}
