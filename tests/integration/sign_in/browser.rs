//! Real Chromium, behind the shipped nginx file with TLS, on two instances.

use std::{fs, process::Command};

use serde_json::json;

use super::Gate;
use crate::harness::*;

pub(crate) struct PublicSite {
    /// First, so that it goes first: a gateway that stops waits for nginx's connections.
    pub nginx: Process,
    pub gate: Gate,
    pub second: Server,
    pub redis: RedisServer,
    pub certificate: Certificate,
}

impl PublicSite {
    /// The settings are made from the platform's address. They come before any section.
    pub(crate) async fn start(port: u16, settings: impl Fn(&str) -> String) -> Self {
        let (redis, certificate) = (RedisServer::start(&[]).await, Certificate::new().await);
        let shared = format!(
            "redis.url = '{}'\nhttp.public_url = 'https://localhost:{port}'",
            redis.url()
        );
        let gate = Gate::with(|platform| format!("{shared}\n{}", settings(platform))).await;
        let second = gate.home.serve().await;
        let nginx = certificate.nginx(port, [&gate.server.address, &second.address]).await;
        Self {
            gate,
            second,
            redis,
            certificate,
            nginx,
        }
    }

    pub(crate) fn url(&self, target: &str) -> String {
        [&self.gate.origin, target].concat()
    }

    pub(crate) async fn sign_in(&self, browser: &mut Chromium, subject: &str, roles: &[&str]) {
        browser.open(&self.url(&self.gate.invite(subject, roles).await)).await;
        browser.click("main button").await;
    }

    fn logs(&self) -> String {
        [
            self.gate.server.process.log(),
            self.second.process.log(),
            self.nginx.log(),
        ]
        .concat()
    }

    /// An official client that is given only the address. It gives the bridge, and where that sends the browser.
    async fn client(&self, program: &str, script: &str, callback: &Stub) -> (Pipe, String) {
        let target = json!({"url": self.url("/mcp"), "redirect": format!("{}/back", callback.url), "certificate": self.certificate.file});
        let mut command = Command::new(program);
        command
            .arg(repository_file("tests/interop").join(script))
            .arg(target.to_string())
            .env("NODE_EXTRA_CA_CERTS", &self.certificate.file);
        let mut client = Pipe::start(command, NEW);
        let address = client.receive().await["open"].as_str().unwrap().to_owned();
        (client, address)
    }
}

/// On the consent page, it allows the client, which then lists the projects.
async fn allow(browser: &mut Chromium, mut client: Pipe) -> serde_json::Value {
    client
        .send(browser.click("button[value=allow]").await["url"].as_str().unwrap())
        .await;
    let project = client.receive().await.content()["projects"][0].clone();
    client.finish().await;
    project
}

#[tokio::test]
#[ignore = "needs Chromium, oidc-provider, the official clients, redis-server, nginx and openssl"]
async fn openid_connect_signs_a_person_in_on_the_way_to_a_client() {
    let (port, provider_port) = (free_port(), free_port().to_string());
    let provider = Process::start(
        Command::new("node")
            .arg(repository_file("tests/interop/provider.mjs"))
            .args([&provider_port, &format!("https://localhost:{port}/sign-in/oidc")]),
    );
    provider.wait_for("provider ready").await;
    let oidc = format!(
        "sign_in.oidc = {{ issuer = 'http://127.0.0.1:{provider_port}', client_id = 'opsgate', client_secret = 'planted-client-secret', subject_claim = 'email' }}"
    );
    let site = PublicSite::start(port, |platform| format!("{oidc}\n{}", policy_for(platform, "client"))).await;
    let (mut browser, callback) = (Chromium::start().await, Stub::saying(Say::text(200, "Done.")).await);
    let log_in = async |browser: &mut Chromium, name: &str| {
        browser.click("text=Sign in with your company account").await;
        browser.fill("[name=login]", name).await;
        browser.fill("[name=password]", "any").await;
        browser.click("button[type=submit]").await;
        browser.click("button[type=submit]").await
    };

    let (client, address) = site.client("python3", "oauth_client.py", &callback).await;
    browser.open(&address).await;
    let page = log_in(&mut browser, "hvac-1").await;
    assert_shows(&page, "Python SDK");
    assert_shows(&page, "7 days");
    browser.inspect("consent").await;
    browser.step(json!({"check": "[name=write]"})).await;
    assert!(allow(&mut browser, client).await.get("writable_points").is_some());
    let listed = &site.gate.home.run(&["session", "list", "--json"]).await.json()[0];
    assert_eq!(
        (&listed["subject"], &listed["roles"]),
        (&json!("hvac-1@example.com"), &json!(["engineer"]))
    );

    for (name, words) in [
        ("visitor", "You have no access yet"),
        ("hvac-unverified", "You are not signed in"),
    ] {
        browser.become_a_stranger().await;
        browser.open(&site.url("/")).await;
        assert_shows(&log_in(&mut browser, name).await, words);
        browser.inspect(name).await;
    }
    browser.finish().await;
    assert_lacks(&site.logs(), &["planted", "code="]);
}

#[tokio::test]
#[ignore = "needs Chromium, PHP with Redis, the official clients, redis-server, nginx and openssl"]
async fn the_manuals_php_signs_an_employee_in_on_the_way_to_a_client() {
    let (port, freight) = (free_port(), format!("127.0.0.1:{}", free_port()));
    let settings = format!(
        "freight.base_url = 'http://{freight}'\nsign_in.freight = {{ authorize_url = 'http://{freight}/mcp/authorize', client_secret = 'planted-secret' }}"
    );
    let site = PublicSite::start(port, |_| settings.clone()).await;
    let manual =
        block_of("docs/sign-in.md", "function authorizeMcp").replace("https://mcp.example.com", &site.gate.origin);
    fs::write(site.gate.home.path("manual.php"), format!("<?php\n{manual}")).unwrap();
    let php = Process::start(
        Command::new("php")
            .args(["-S", &freight])
            .arg(repository_file("tests/interop/freight.php"))
            .env("MANUAL", site.gate.home.path("manual.php"))
            .envs([
                ("REDIS_PORT", site.redis.port.to_string().as_str()),
                ("REDIS_PASSWORD", REDIS_PASSWORD),
                ("MCP_CLIENT_SECRET", "planted-secret"),
            ]),
    );
    php.wait_for("started").await;

    let (mut browser, callback) = (Chromium::start().await, Stub::saying(Say::text(200, "Done.")).await);
    let (client, address) = site.client("node", "oauth_client.mjs", &callback).await;
    browser.open(&address).await;
    browser.inspect("sign-in").await;
    assert_shows(
        &browser.click("text=Sign in through the freight system").await,
        "示例员工",
    );
    assert_eq!(allow(&mut browser, client).await["project_key"], "demo");
    let page = browser.open(&site.url("/")).await;
    for words in ["查询物流轨迹", "TypeScript SDK"] {
        assert_shows(&page, words);
    }
    browser.inspect("home").await;
    browser.finish().await;
    assert_lacks(&site.logs(), &["planted", "code="]);

    // The PHP's own refusals.
    let mut attacker = Visitor::at(&format!("http://{freight}"));
    let authorize = |back: &str| {
        format!(
            "/mcp/authorize?{}",
            encoded(&[
                ("redirect_uri", back),
                ("state", "s"),
                ("code_challenge", super::CHALLENGE)
            ])
        )
    };
    assert_eq!(
        attacker
            .get(&authorize("https://evil.example/"))
            .await
            .header("location"),
        ""
    );
    for (verifier, secret, codes) in [
        ("wrong", "planted-secret", ["MCP_1001"; 2]),
        (super::VERIFIER, "wrong", ["MCP_1001"; 2]),
        (super::VERIFIER, "planted-secret", ["MCP_0000", "MCP_1001"]),
    ] {
        let code = parameter(
            attacker
                .get(&authorize(&site.url("/sign-in/freight")))
                .await
                .header("location"),
            "code",
        );
        for expected in codes {
            let body = json!({"code": code, "code_verifier": verifier, "client_secret": secret});
            let exchange = http_client()
                .post(format!("http://{freight}/mcp/auth/exchange"))
                .json(&body);
            assert_eq!(attacker.send(exchange).await.json()["code"], expected);
        }
    }
}

#[tokio::test]
#[ignore = "needs Chromium, the official clients, redis-server, nginx and openssl"]
async fn invitations_and_the_admin_page_work_in_a_browser() {
    let site = PublicSite::start(free_port(), |_| String::new()).await;
    let mut browser = Chromium::start().await;
    site.gate
        .home
        .session("E1024", &["--project", "demo", "--write"], "")
        .await;
    site.sign_in(&mut browser, "boss", &["admin", "engineer"]).await;
    let page = browser.click("text=WorkBuddy").await;
    let cookie = &page["cookies"][0];
    assert_eq!(
        [&cookie["name"], &cookie["secure"], &cookie["httpOnly"]],
        [&json!("__Host-opsgate"), &json!(true), &json!(true)]
    );
    browser.inspect("connect").await;
    browser.step(json!({"unfold": "summary"})).await;
    assert_shows(&browser.click("details button").await, "Bearer GWS_");
    browser.inspect("connect-session").await;

    browser.click("nav >> text=Admin").await;
    browser.fill("[name=subject]", "E2048").await;
    browser.step(json!({"check": "[value=reader]"})).await;
    let page = browser.click("text=Make an invitation").await;
    let link = page["text"]
        .as_str()
        .unwrap()
        .lines()
        .find(|line| line.contains("?key="))
        .unwrap()
        .to_owned();
    browser.inspect("admin").await;

    // Another site's form and frame get nowhere.
    let foreign = format!(
        "<form method=post action='{}'><button>Go</button></form>",
        site.url("/sign-out")
    );
    let other_site = Stub::saying(Say::text(200, &foreign)).await;
    browser.open(&other_site.url).await;
    assert_shows(&browser.click("button").await, "Nothing was changed");
    assert_shows(&browser.open(&site.url("/admin")).await, "Health");

    browser.become_a_stranger().await;
    browser.open(&link).await;
    browser.inspect("invitation").await;
    let (client, address) = site.client("node", "oauth_client.mjs", &other_site).await;
    browser.open(&address).await;
    browser.fill("[name=invitation]", &link).await;
    assert_shows(&browser.click("main button").await, "E2048");
    assert_eq!(allow(&mut browser, client).await["project_key"], "demo");
    assert_shows(&browser.open(&link).await, "This invitation does not work");
    browser.inspect("used-invitation").await;
    browser.finish().await;

    assert!(
        [&site.gate.server, &site.second]
            .iter()
            .all(|server| server.process.log().contains("subject")),
        "both instances must have served"
    );
    assert_lacks(
        &site.logs(),
        &[&parameter(&link, "key"), cookie["value"].as_str().unwrap()],
    );
}
