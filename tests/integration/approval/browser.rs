//! Real Chromium, behind the shipped nginx file, on two instances.

use futures_util::future::join_all;
use serde_json::json;

use super::{SENT, ask, click, engineer, sent, with_second_person};
use crate::{harness::*, sign_in::PublicSite};

#[tokio::test]
#[ignore = "needs redis-server, nginx and openssl"]
async fn forty_clicks_on_two_instances_send_once() {
    let site = PublicSite::start(free_port(), |platform| policy_for(platform, "browser")).await;
    let (person, session) = engineer(&site.gate, "E1").await;
    for round in 1..=5 {
        let address = ask(&site.gate, &session, &format!("LAB.A={round}")).await;
        let instances = [&site.gate.server, &site.second].into_iter().cycle().take(40);
        let clicks = instances.map(async |server| {
            let mut tab = Visitor {
                instance: server.url(""),
                ..person.clone()
            };
            click(&mut tab, &address, "allow").await.status
        });
        let mut statuses = join_all(clicks).await;
        statuses.sort_unstable();
        assert_eq!(statuses, [[200].as_slice(), &[409; 39]].concat());
        assert_eq!(sent(&site.gate), round);
    }
}

#[tokio::test]
#[ignore = "needs redis-server, nginx and openssl"]
async fn a_session_under_the_back_ends_own_key_can_be_approved_and_is_not_stored_again() {
    let settings = |platform: &str| format!("redis.session_key = 'mcp:{{id}}'\n{}", policy_for(platform, "browser"));
    let site = PublicSite::start(free_port(), settings).await;
    let (mut person, session) = engineer(&site.gate, "E1").await;
    let address = ask(&site.gate, &session, "LAB.A=1").await;
    click(&mut person, &address, "allow").await.says(200, SENT);

    let address = ask(&site.gate, &session, "LAB.A=2").await;
    assert_eq!(site.redis.cli(&["del", &format!("mcp:{session}")]).await.trim(), "1");
    click(&mut person, &address, "allow").await.says(409, "has ended");
    assert_eq!(sent(&site.gate), 1);
}

#[tokio::test]
#[ignore = "needs Chromium, redis-server, nginx and openssl"]
async fn five_hundred_points_are_shown_whole_and_approved_on_a_phone() {
    let site = PublicSite::start(free_port(), with_second_person).await;
    let (_, session) = engineer(&site.gate, "E1024").await;
    let mut browser = Chromium::start().await;
    browser.step(json!({"phone": true})).await;
    site.sign_in(&mut browser, "shift-lead", &["approver", "admin"]).await;

    for value in ["7", "9.5", "8"] {
        let address = ask(
            &site.gate,
            &session,
            &format!("CH1.CHWS.SP={value} CH2.CHWS.SP=8 AHU1.MODE=1"),
        )
        .await;
        browser.open(&address).await;
        if value == "8" {
            browser.inspect("approval").await;
        }
        assert_shows(&browser.click("button[value=allow]").await, SENT);
    }

    let point = |number| format!("CHILLER_PLANT_NORTH_WING_{number}.CH.CHWS.SP");
    let points = Vec::from_iter((0..500).map(|number| format!("{}=7.25", point(number))));
    ask(&site.gate, &session, &points.join(" ")).await;
    browser.open(&site.url("/")).await;
    browser.inspect("home-waiting").await;
    let page = browser.click("a[href^='/approvals/']").await;
    (0..500).for_each(|number| assert_shows(&page, &point(number)));
    let cut_off = "[...document.querySelectorAll('tbody th, tbody td')].filter((cell) => \
                   cell.scrollWidth > cell.clientWidth || cell.getBoundingClientRect().right > innerWidth).length";
    assert_eq!(browser.step(json!({"evaluate": cut_off})).await["value"], 0);
    assert_eq!(browser.step(json!({"evaluate": "innerWidth"})).await["value"], 360);
    assert_shows(&browser.click("button[value=allow]").await, SENT);
    assert_eq!(
        site.gate.platform.asked(WRITE_ROUTE)[3].body["points"]
            .as_array()
            .unwrap()
            .len(),
        500
    );

    let address = ask(&site.gate, &session, "LAB.A=1").await;
    browser.open(&address).await;
    assert_shows(&browser.click("button[value=deny]").await, "Denied");
    browser.open(&address).await;
    browser.inspect("denied").await;
    browser.open(&site.url("/writes")).await;
    browser.inspect("writes").await;
    browser.click("text=CH1.CHWS.SP").await;
    browser.inspect("writes-chart").await;
    browser.open(&site.url("/admin")).await;
    assert_shows(&browser.click("text=Pause writes").await, "Resume writes");
    browser.inspect("admin-paused").await;
    browser.finish().await;
}
