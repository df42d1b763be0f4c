//! The plant's time, the login's field names, and a change of password.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde_json::{Value, json};

use crate::harness::*;

/// How many whole hours the first project's `now` is ahead of UTC.
async fn hours_ahead(home: &Home) -> Option<i64> {
    let listed = home.call("project_list", &json!({})).await.json();
    let now: DateTime = listed["projects"][0]["now"].as_str()?.parse().unwrap();
    let ahead = TimeZone::UTC
        .to_timestamp(now)
        .unwrap()
        .duration_since(Timestamp::now());
    Some((ahead.as_secs_f64() / 3600.0).round() as i64)
}

async fn stored_projects(home: &Home) -> Value {
    let select = "SELECT config_value FROM sys_config WHERE config_key = 'mcp_project_data_projects'";
    serde_json::from_str(&sql(&sqlite_url(&home.path("data/opsgate.db")), select).await[0]).unwrap()
}

async fn set_in_entry(home: &Home, key: &str, value: Value) {
    let mut projects = stored_projects(home).await;
    projects[0][key] = value;
    let update =
        format!("UPDATE sys_config SET config_value = '{projects}' WHERE config_key = 'mcp_project_data_projects'");
    sql(&sqlite_url(&home.path("data/opsgate.db")), &update).await;
}

#[tokio::test]
async fn now_is_by_the_entrys_zone_then_the_settings_then_the_machine() {
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    let home = Home::with_plant(&platform.url, "").await.with("TZ", "XXX+3");
    if cfg!(unix) {
        assert_eq!(hours_ahead(&home).await, Some(-3));
    }
    for zone in ["Asia/Shanghai", "asia/shanghai", "+08:00", "UTC+8"] {
        home.configure(&format!("[plant]\ntimezone = '{zone}'"));
        assert_eq!(hours_ahead(&home).await, Some(8), "{zone}");
    }
    set_in_entry(&home, "timezone", json!("Asia/Tokyo")).await;
    assert_eq!(hours_ahead(&home).await, Some(9));

    set_in_entry(&home, "timezone", json!("Mars/Olympus")).await;
    assert_eq!(hours_ahead(&home).await, None);
    assert_holds(&home.run(&["doctor"]).await.out, "agents are not told the plant's time");
    home.configure("[plant]\ntimezone = 'Mars/Olympus'");
    home.run(&["tools"]).await.failed(2, "plant.timezone");
}

#[tokio::test]
async fn the_logins_keys_can_be_renamed() {
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    let home = Home::with_plant(
        &platform.url,
        "[plant]\nlogin_fields = { username = 'account', password = 'pwd' }",
    )
    .await;
    home.call("search_ai_systems", &json!({"project_key": "demo"}))
        .await
        .succeeded();
    assert_eq!(
        platform.asked(LOGIN_ROUTE)[0].body,
        json!({"account": "agent", "pwd": PASSWORD})
    );
    home.configure("[plant]\nlogin_fields = { username = 'password' }");
    home.run(&["tools"]).await.failed(2, "two different keys");
}

#[tokio::test]
async fn a_new_password_is_saved_only_once_it_has_worked_and_nothing_else_changes() {
    let platform = Stub::start(|asked| match asked.body["password"].as_str() {
        Some("right") => Say::as_a_healthy_platform(asked),
        _ => Say::json(json!({"errcode": 1001, "errmsg": "wrong password"})),
    })
    .await;
    let home = Home::with_plant(&platform.url, "").await;
    set_in_entry(&home, "owner", json!({"team": "运维"})).await;
    let mut expected = stored_projects(&home).await;
    let change = async |options: &[&str], password: &str| {
        let arguments = [&["project", "password", "--password-stdin"], options].concat();
        run(home.command(&arguments), password).await
    };

    change(&["other"], "right").await.failed(1, "no project");
    let refused = change(&["demo"], "planted-typo")
        .await
        .failed(1, "The old password stays");
    assert_lacks(&refused.err, &["planted-typo"]);
    assert_eq!(stored_projects(&home).await, expected);
    for (options, password) in [(&["demo"][..], "right"), (&["demo", "--force"], "not yet valid")] {
        change(options, password).await.succeeded();
        expected[0]["password"] = json!(password);
        assert_eq!(stored_projects(&home).await, expected);
    }
    assert_eq!(platform.asked(LOGIN_ROUTE).len(), 2);
}
