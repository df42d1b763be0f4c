//! A person decides about a write in a browser.

mod browser;
mod history_page;
mod local;

use serde_json::{Value, json};

use crate::{harness::*, sign_in::Gate, writes::batch};

const WRITE: &str = "set_multi_values";
const SENT: &str = "Sent, and accepted by the platform";
const NOTHING_SENT: &str = "Your click sent nothing";

async fn gate(confirm: &str) -> Gate {
    Gate::with(|platform| policy_for(platform, confirm)).await
}

fn with_second_person(platform: &str) -> String {
    format!(
        "sign_in.approvers_from = 'invitation'\n{}second_person = true",
        policy_for(platform, "browser")
    )
}

/// The browser and the agent's session of a person who may write.
async fn engineer(gate: &Gate, subject: &str) -> (Visitor, String) {
    let mut person = gate.person(subject, &["engineer"]).await;
    let session = gate.connect(&mut person, true).await;
    (person, session)
}

/// As a client without a form.
async fn call(gate: &Gate, session: &str, points: &str) -> Value {
    gate.server
        .request(session, OLD, "tools/call", call_of(WRITE, &batch(points)))
        .await
}

/// It gives the page's address.
async fn ask(gate: &Gate, session: &str, points: &str) -> String {
    let reply = call(gate, session, points).await;
    reply.assert_failed("WRITE_PENDING", "nothing was sent yet");
    let address = reply["result"]["_meta"]["approval_url"].as_str().unwrap();
    assert_holds(reply.text(), address);
    address.to_owned()
}

async fn click(person: &mut Visitor, address: &str, decision: &str) -> Seen {
    person.post(address, &[("decision", decision)]).await
}

fn sent(gate: &Gate) -> usize {
    gate.platform.asked(WRITE_ROUTE).len()
}

async fn outcomes(gate: &Gate, session: &str) -> Vec<String> {
    let history = gate
        .server
        .call(session, "get_write_history", &json!({"project_key": "demo"}))
        .await;
    let writes = history.content()["writes"].as_array().unwrap();
    writes
        .iter()
        .map(|write| write["outcome"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_client_without_a_form_gets_a_page_whose_click_sends_once() {
    let gate = gate("gateway").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    let address = ask(&gate, &session, "CH1.CHWS.SP=7.5 LAB.<i>=<b>").await;
    assert_eq!(ask(&gate, &session, "LAB.<i>=<b> CH1.CHWS.SP=7.50").await, address);
    assert_eq!(
        (outcomes(&gate, &session).await, sent(&gate)),
        (vec!["pending".to_owned()], 0)
    );

    person
        .get("/")
        .await
        .says(200, address.strip_prefix(&gate.origin).unwrap());
    let page = person.get(&address).await;
    for words in [
        "滨江 Tower",
        "E1",
        "Test client",
        "from = M2_BACKEND",
        "7.5",
        "5 to 12",
        "LAB.&lt;i&gt;",
        "&lt;b&gt;",
        "none in 30 days",
    ] {
        assert_holds(&page.html, words);
    }
    click(&mut person, &address, "").await.says(400, "incomplete");
    click(&mut person, &address, "allow").await.says(200, SENT);
    click(&mut person, &address, "allow").await.says(409, NOTHING_SENT);
    click(&mut person, &address, "deny").await.says(409, NOTHING_SENT);

    let retry = call(&gate, &session, "CH1.CHWS.SP=7.5 LAB.<i>=<b>").await;
    retry.assert_failed("WRITE_ALREADY_SENT", &address);
    assert_eq!(
        (outcomes(&gate, &session).await, sent(&gate)),
        (vec!["sent".to_owned()], 1)
    );
    let lines = gate.home.audit();
    assert_eq!(
        lines
            .iter()
            .map(|line| json!([line["event"], line["confirmed_by"]]))
            .collect::<Value>(),
        json!([["pending", "nobody"], ["intent", "browser:E1"], ["sent", "browser:E1"]])
    );
    assert!(lines.iter().all(|line| line["request_id"] == lines[0]["request_id"]));

    let next = ask(&gate, &session, "CH1.CHWS.SP=9").await;
    person.get(&next).await.says(200, "7.5 <small>by E1");
}

#[tokio::test]
async fn under_browser_neither_a_form_nor_an_answer_nor_yes_replaces_the_page() {
    let gate = gate("browser").await;
    let (_, session) = engineer(&gate, "E1").await;
    let mut answered = call_of(WRITE, &batch("LAB.A=1"));
    gate.server
        .request(&session, NEW, "tools/call", answered.clone())
        .await
        .assert_failed("WRITE_PENDING", "/approvals/");
    answered["requestState"] = json!("0".repeat(32));
    answered["inputResponses"] = json!({"confirm": crate::writes::yes()});
    gate.server
        .request(&session, NEW, "tools/call", answered)
        .await
        .assert_failed("WRITE_PENDING", "/approvals/");
    gate.home
        .run(&["call", "--yes", WRITE, &batch("LAB.A=1").to_string()])
        .await
        .failed(1, "in a browser");
    assert_eq!(sent(&gate), 0);

    let home = gate.home.with("OPSGATE_SIGN_IN__ENABLED", false);
    let without_pages = home.serve().await;
    without_pages
        .call(&session, WRITE, &batch("LAB.A=1"))
        .await
        .assert_failed("WRITE_REFUSED", "sign_in.enabled = true");
}

#[tokio::test]
async fn neither_the_agents_session_nor_a_colleague_can_decide() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    let address = ask(&gate, &session, "LAB.SECRET=1").await;

    let mut agent = gate.stranger();
    agent.cookies.insert("opsgate".to_owned(), session.clone());
    let post = agent
        .bare_post(&address, &[("decision", "allow")])
        .header("origin", &gate.origin);
    agent.send(post.bearer_auth(&session)).await.says(401, "Sign in");
    assert_lacks(&agent.get(&address).await.says(401, "Sign in").html, &["LAB.SECRET"]);

    let mut colleague = gate.person("E2", &["engineer", "admin"]).await;
    assert_lacks(&colleague.get("/").await.html, &["/approvals/"]);
    colleague.get(&address).await.says(404, "belongs to someone else");
    for decision in ["allow", "deny"] {
        click(&mut colleague, &address, decision)
            .await
            .says(404, "belongs to someone else");
    }
    // Without `second_person`, an approver only looks.
    let mut approver = gate.person("E3", &["approver"]).await;
    approver.get(&address).await.says(200, "LAB.SECRET");
    click(&mut approver, &address, "allow").await.says(403, NOTHING_SENT);

    let forged = person
        .bare_post(&address, &[("decision", "allow")])
        .header("origin", "https://evil.example");
    person.send(forged).await.says(403, "Nothing was changed");
    for wrong in [format!("{address}0"), "/approvals/x".to_owned()] {
        click(&mut person, &wrong, "allow")
            .await
            .says(404, "belongs to someone else");
    }
    assert_eq!(sent(&gate), 0);
}

#[tokio::test]
async fn a_second_person_is_another_subject_who_came_the_stated_way() {
    let gate = Gate::with(|platform| {
        format!(
            "http.public_url = 'https://mcp.example.com'\n{}",
            with_second_person(platform)
        )
    })
    .await;
    let mut requester = gate.person("e1", &["engineer", "approver"]).await;
    let session = gate.connect(&mut requester, true).await;
    let address = ask(&gate, &session, "LAB.A=1").await;
    assert!(address.starts_with("https://mcp.example.com/approvals/"), "{address}");

    assert_lacks(
        &requester.get(&address).await.says(200, "A second person").html,
        &["value=\"allow\""],
    );
    click(&mut requester, &address, "allow").await.says(403, NOTHING_SENT);
    click(&mut gate.person("E1", &["approver"]).await, &address, "allow")
        .await
        .says(403, NOTHING_SENT);
    let withdrawn = ask(&gate, &session, "LAB.B=1").await;
    click(&mut requester, &withdrawn, "deny").await.says(200, "Denied");
    let issued = gate.home.session("E9", &["--project", "demo", "--write"], "").await;
    call(&gate, &issued, "LAB.A=1")
        .await
        .assert_failed("WRITE_REFUSED", "needs a second person");
    gate.home
        .call(WRITE, &batch("LAB.A=1"))
        .await
        .failed(1, "needs a second person");
    assert_eq!(sent(&gate), 0);

    let mut approver = gate.person("E2", &["approver"]).await;
    approver.get("/").await.says(200, "/approvals/");
    click(&mut approver, &address, "allow").await.says(200, SENT);
    assert_eq!(gate.home.audit().last().unwrap()["confirmed_by"], "browser:E2");
    click(&mut approver, &address, "reopen").await.says(403, NOTHING_SENT);
    assert_holds(&gate.home.run(&["doctor"]).await.out, "a second person approves");
}

#[tokio::test]
async fn a_second_person_needs_its_other_settings() {
    let policy = with_second_person("https://plant.example.com");
    let public = format!("http.public_url = 'https://mcp.example.com'\n{policy}");
    for (settings, words) in [
        (policy, "needs http.public_url"),
        (
            public.replace("sign_in.approvers_from = 'invitation'", ""),
            "sign_in.approvers_from",
        ),
        (public.replace("'invitation'", "'anyone'"), "sign_in.approvers_from"),
        (
            public.replace("'browser'", "'gateway'"),
            "second_person needs confirm = \"browser\"",
        ),
    ] {
        Home::new(&settings).run(&["tools"]).await.failed(2, words);
    }
}

#[tokio::test]
async fn what_has_changed_since_the_request_stops_the_write() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    let mut operator = gate.person("boss", &["admin"]).await;

    let address = ask(&gate, &session, "CH1.CHWS.SP=11").await;
    gate.edit("max = 12", "max = 10").await;
    person.get(&address).await.says(200, "no longer allowed");
    click(&mut person, &address, "allow")
        .await
        .says(200, "It could not be sent");
    click(&mut person, &address, "reopen").await.says(409, "CH1.CHWS.SP");

    let many = Vec::from_iter((0..25).map(|number| format!("LAB.PAUSED{number}=1")));
    let address = ask(&gate, &session, &many.join(" ")).await;
    person
        .post("/admin", &[("action", "pause"), ("target", "demo")])
        .await
        .says(403, "not for you");
    operator
        .post("/admin", &[("action", "pause"), ("target", "demo")])
        .await
        .says(200, "Resume writes");
    click(&mut person, &address, "allow").await.says(200, "has paused");
    operator
        .post("/admin", &[("action", "resume"), ("target", "demo")])
        .await
        .says(200, "Pause writes");
    person.get("/writes?point=LAB.PAUSED24").await.says(200, ">refused<");
    let pause = gate
        .home
        .audit()
        .into_iter()
        .find(|line| line["event"] == "paused")
        .unwrap();
    assert_eq!(pause["caller"], "boss");

    let address = ask(&gate, &session, "LAB.ROLE=1").await;
    gate.edit("write = 'demo'", "write = 'campus'").await;
    click(&mut person, &address, "allow")
        .await
        .says(200, "It could not be sent");
    gate.edit("write = 'campus'", "write = 'demo'").await;

    let address = ask(&gate, &session, "LAB.REVOKED=1").await;
    let revoked = gate.stranger().post("/oauth/revoke", &[("token", &session)]).await;
    assert_eq!(revoked.status, 200);
    click(&mut person, &address, "allow")
        .await
        .says(409, "The session that asked has ended");
    assert_eq!(sent(&gate), 0);
    assert!(!gate.home.audit_events().contains(&"intent".to_owned()));
}

#[tokio::test]
async fn a_denied_write_stays_denied_until_a_person_reopens_it() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    let address = ask(&gate, &session, "LAB.A=1").await;
    let first_round = person.get(&address).await.after("name=\"round\" value=\"");
    click(&mut person, &address, "reopen").await.says(409, NOTHING_SENT);
    click(&mut person, &address, "deny")
        .await
        .says(200, "Denied. Nothing was sent.");
    call(&gate, &session, "LAB.A=1")
        .await
        .assert_failed("WRITE_REFUSED", "was denied by E1");

    assert!(address.ends_with(click(&mut person, &address, "reopen").await.location()));
    person
        .post(&address, &[("decision", "allow"), ("round", &first_round)])
        .await
        .says(409, NOTHING_SENT);
    assert_eq!(sent(&gate), 0);
    click(&mut person, &address, "allow").await.says(200, SENT);

    click(&mut person, &address, "reopen").await.location();
    person
        .get(&address)
        .await
        .says(200, "The same batch was sent just before");
    click(&mut person, &address, "allow").await.says(200, SENT);
    assert_eq!(
        (outcomes(&gate, &session).await.join(" "), sent(&gate)),
        ("sent sent denied".to_owned(), 2)
    );

    click(&mut person, &address, "reopen").await.location();
    click(&mut person, &address, "deny")
        .await
        .says(200, "was allowed and may have been applied");
    call(&gate, &session, "LAB.A=1")
        .await
        .assert_failed("WRITE_REFUSED", "before it was reopened, it was allowed by E1");
    for _ in 5..=10 {
        click(&mut person, &address, "reopen").await.location();
        click(&mut person, &address, "deny")
            .await
            .says(200, "may have been applied");
    }
    click(&mut person, &address, "reopen")
        .await
        .says(409, "reopened too often");
}

#[tokio::test]
async fn a_waiting_write_holds_no_claim_and_expires_when_its_point_is_written() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    let stale = ask(&gate, &session, "LAB.A=1 LAB.B=1").await;
    click(&mut person, &ask(&gate, &session, "LAB.b=2").await, "allow")
        .await
        .says(200, SENT);
    click(&mut person, &stale, "allow")
        .await
        .says(409, "One of its points was written");
    assert_eq!(
        (outcomes(&gate, &session).await.join(" "), sent(&gate)),
        ("expired sent".to_owned(), 1)
    );

    assert_ne!(ask(&gate, &session, "LAB.A=1 LAB.B=1").await, stale);
    for number in 2..=10 {
        ask(&gate, &session, &format!("LAB.N={number}")).await;
    }
    call(&gate, &session, "LAB.N=11")
        .await
        .assert_failed("WRITE_REFUSED", "the limit of 10");
}

#[tokio::test]
async fn the_page_says_what_became_of_a_write_that_failed() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    for (points, say, code, words) in [
        ("LAB.A=1", Say::HangUp, "WRITE_UNKNOWN", "The outcome is not known"),
        (
            "LAB.B=1",
            Say::json(json!({"state": 1})),
            "WRITE_REJECTED",
            "may have applied a part",
        ),
    ] {
        gate.platform.say_to_writes(say);
        let address = ask(&gate, &session, points).await;
        click(&mut person, &address, "allow").await.says(200, words);
        call(&gate, &session, points)
            .await
            .assert_failed(code, "nothing was sent now");
        // The value is in doubt, so nobody is asked about it yet.
        click(&mut person, &address, "reopen").await.says(409, "in doubt");
    }
    assert_eq!(sent(&gate), 2);
}

#[tokio::test]
async fn a_crash_after_the_click_leaves_an_audited_write_that_is_not_sent_again() {
    for (route, events) in [(LOGIN_ROUTE, 0), (WRITE_ROUTE, 1)] {
        let mut gate = gate("browser").await;
        let (mut person, session) = engineer(&gate, "E1").await;
        // The home page is not opened, so the first login is the write's.
        let address = ask(&gate, &session, "LAB.A=1").await;
        let path = address.strip_prefix(&gate.origin).unwrap();
        gate.platform.say_to(route, Say::written().once(&Latch::shut()));
        let cookie = format!("opsgate={}", person.cookies["opsgate"]);
        let post = person
            .bare_post(path, &[("decision", "allow")])
            .header("origin", &gate.origin);
        let clicked = tokio::spawn(post.header("cookie", cookie).send());
        gate.platform.wait_for(route, 1).await;
        gate.server.process.kill();
        assert!(clicked.await.unwrap().is_err());

        gate.platform.script(Say::as_a_healthy_platform);
        gate.server = gate.home.serve().await;
        person = Visitor {
            cookies: person.cookies,
            ..Visitor::at(&gate.server.url(""))
        };
        click(&mut person, path, "allow").await.says(409, NOTHING_SENT);
        call(&gate, &session, "LAB.A=1")
            .await
            .assert_failed("WRITE_UNKNOWN", "Do not retry");
        assert_eq!(
            (outcomes(&gate, &session).await, sent(&gate)),
            (vec!["unknown".to_owned()], events)
        );
    }
}

#[tokio::test]
async fn the_demo_has_a_write_to_approve_and_find() {
    let server = Server::start(Home::new("").command(&["--demo", "serve"])).await;
    let (mut person, log) = (Visitor::at(&server.url("")), server.process.log());
    let invitation = log.lines().find(|line| line.contains("?key=")).unwrap();
    person
        .post("/sign-in/invitation", &[("key", invitation)])
        .await
        .location();
    let address = format!("/approvals/{}", person.get("/").await.after("href=\"/approvals/"));
    click(&mut person, &address, "allow").await.says(200, SENT);
    person
        .get("/writes")
        .await
        .says(200, "allowed by demo")
        .says(200, "CH2.CHWS.SP");
}

#[tokio::test]
async fn off_on_off_is_three_writes() {
    let gate = gate("browser").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    for points in ["AHU1.MODE=0", "AHU1.MODE=1", "AHU1.MODE=0"] {
        click(&mut person, &ask(&gate, &session, points).await, "allow")
            .await
            .says(200, SENT);
    }
    assert_eq!(sent(&gate), 3);
}

#[tokio::test]
async fn the_page_shows_no_write_of_another_project_on_the_same_platform() {
    let gate = Gate::with(|platform| {
        policy_for(platform, "browser") + &policy_for(platform, "client").replace("writes.demo", "writes.other")
    })
    .await;
    gate.home.add_project("other", &gate.platform.url, "password").await;
    let mut foreign = batch("LAB.A=planted");
    foreign["project_key"] = json!("other");
    gate.home.call(WRITE, &foreign).await.succeeded();
    let (mut person, session) = engineer(&gate, "E1").await;
    let page = person.get(&ask(&gate, &session, "LAB.A=1").await).await;
    assert_lacks(&page.says(200, "through another project").html, &["planted", "local:"]);
}
