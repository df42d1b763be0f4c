//! The operators' use cases. `tests/integration` runs them through the commands too.

use std::sync::Arc;

use jiff::Timestamp;
use opsgate_application::admin::{
    HistoryQuery, PlantHealth, ProjectAdmin, SavedProject, SystemSample, ToolFinding, WriteHistory, WrongToken,
};
use opsgate_domain::plant::*;

use crate::harness::*;

fn plant_health(setup: Setup) -> PlantHealth {
    PlantHealth {
        state: setup.build().plant_state,
        settings: plant_settings(Default::default()),
    }
}

fn reply<Facts>(facts: Facts) -> PlantResult<Facts> {
    Ok(PlantReply {
        json: "{}".into(),
        facts,
    })
}

#[tokio::test]
async fn a_project_check_follows_one_system_through_all_three_reads_and_ends_a_rest() {
    let mut setup = Setup::with_projects();
    let (refusals, credentials) = (setup.stores.login_refusals.clone(), project("a").credentials());
    refusals.pause(&credentials, seconds(600)).await.unwrap();
    let status = |code: &str| OnlineStatus {
        code: code.into(),
        condition: Condition::Abnormal,
        control: Control::AdviceOnly,
    };
    setup.plant_logins(vec![Ok(token("new"))]);
    setup
        .plant
        .expect_systems()
        .returning(|access, _| match access.token.expose() {
            "new" => reply(page(vec![
                AiSystem { code: None },
                AiSystem {
                    code: Some("C1".into()),
                },
            ])),
            _ => Err(expired_token()),
        });
    setup
        .plant
        .expect_strategies()
        .withf(|_, search| search.codes.as_slice() == ["C1"] && search.end == "2027-01-16 08:00:00")
        .return_const(reply(page(vec![Strategy {
            control: Control::Automatic,
        }])));
    setup
        .plant
        .expect_online_status()
        .return_const(reply(vec![status("C0"), status("C1")]));

    let health = plant_health(setup)
        .check_project(&Arc::new(project("a")))
        .await
        .unwrap();
    let sample = SystemSample {
        code: "C1".into(),
        newest_strategy: Some(Strategy {
            control: Control::Automatic,
        }),
        status: Some(status("C1")),
    };
    assert_eq!(health.reads, Ok(Some(sample)));
    assert_eq!(
        (health.token_row, health.wrong_token),
        (Ok(()), WrongToken::LeadsToLogin(expired_token()))
    );
    assert_eq!(refusals.is_paused(&credentials).await, Ok(false));
}

#[tokio::test]
async fn without_a_system_only_the_search_is_tried() {
    let mut setup = Setup::with_projects();
    setup.plant_logins(vec![Ok(token("new"))]);
    setup.plant.expect_systems().return_const(reply(page(Vec::new())));
    let health = plant_health(setup)
        .check_project(&Arc::new(project("a")))
        .await
        .unwrap();
    assert_eq!((health.reads, health.wrong_token), (Ok(None), WrongToken::Accepted));
}

#[tokio::test]
async fn a_check_never_writes_or_exports() {
    let harness = Setup::with_projects().build();
    for tool in ["set_multi_values", "export_pending_outbound_orders"] {
        assert!(matches!(harness.check_tool(tool).await, ToolFinding::NotARead));
    }
    assert!(matches!(
        harness.check_tool("project_list").await,
        ToolFinding::Answered
    ));
    assert_eq!(harness.log(), ["project_list ok -"]);
}

#[tokio::test]
async fn saving_a_project_does_not_enable_a_disabled_one() {
    let admin = ProjectAdmin {
        config: Setup::with_projects().stores.projects,
    };
    assert_eq!(admin.save(&project("new")).await, Ok(SavedProject::Enabled));
    assert_eq!(admin.save(&project("off")).await, Ok(SavedProject::StillDisabled));
    assert_eq!(admin.remove("a").await, Ok(true));
    let keys = ["a", "*", "new", "bad"].map(String::from);
    assert_eq!(admin.unknown_keys(&keys).await.unwrap(), ["a"]);
}

#[tokio::test]
async fn the_history_has_one_entry_per_write_with_its_outcome_and_the_time_at_which_it_began() {
    let audit = Stores::default().audit;
    let at = |second| Timestamp::from_second(second).unwrap();
    for (second, request_id, event) in [
        (1, "early", AuditEvent::Intent),
        (2, "early", AuditEvent::Sent),
        (3, "slow", AuditEvent::Intent),
        (4, "lost", AuditEvent::Intent),
        (9, "slow", AuditEvent::Sent),
    ] {
        audit.content().push(AuditEntry {
            time: at(second),
            request_id: request_id.into(),
            event,
            caller: None,
            session: None,
            project: "a".into(),
            review: None,
            from: String::new(),
            points: Vec::new(),
            detail: None,
        });
    }
    let query = HistoryQuery {
        since: Some(at(2)),
        until: Some(at(4)),
        ..HistoryQuery::default()
    };
    let history = WriteHistory { audit }.search(&query).await.unwrap();
    let found: Vec<_> = history.writes.iter().map(|write| (write.time, write.event)).collect();
    assert_eq!(found, [(at(3), AuditEvent::Sent), (at(4), AuditEvent::Unknown)]);
}
