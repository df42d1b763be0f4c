//! The operators' use cases. `tests/integration` runs them through the commands too.

use std::sync::Arc;

use opsgate_application::admin::{
    PasswordError, PauseAdmin, PauseError, PlantHealth, ProjectAdmin, SavedProject, SystemSample, ToolFinding,
    WrongToken,
};
use opsgate_domain::{
    login::{LoginError, LoginRefusals},
    plant::*,
};

use crate::harness::*;

fn plant_health(setup: Setup) -> PlantHealth {
    PlantHealth {
        state: setup.build().plant_state,
        settings: plant_settings(),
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
    let state = Setup::with_projects().build().plant_state;
    let admin = ProjectAdmin {
        ports: &state.ports,
        timeout: seconds(15),
    };
    assert_eq!(admin.save(&project("new")).await, Ok(SavedProject::Enabled));
    assert_eq!(admin.save(&project("off")).await, Ok(SavedProject::StillDisabled));
    assert_eq!(admin.remove("a").await, Ok(true));
    let keys = ["a", "*", "new", "bad"].map(String::from);
    assert_eq!(admin.unknown_keys(&keys).await.unwrap(), ["a"]);
}

#[tokio::test]
async fn a_password_changes_only_after_a_login_with_it_has_worked_or_by_force() {
    let mut setup = Setup::with_projects();
    setup.auth.expect_login().returning(|_, given| {
        let works = given.has_credentials_of(&Project {
            password: "new".into(),
            ..project("a")
        });
        if works {
            Ok(token("t"))
        } else {
            Err(LoginError::Refused(platform_refusal()))
        }
    });
    let harness = setup.build();
    let admin = ProjectAdmin {
        ports: &harness.plant_state.ports,
        timeout: seconds(15),
    };
    let has_password = |password: &str| match &harness.stores.projects.content()[0].state {
        ProjectState::Enabled(own) => own.has_credentials_of(&Project {
            password: password.into(),
            ..project("a")
        }),
        other => panic!("{other:?}"),
    };

    let refused = admin.change_password("a", "typo".into()).await;
    assert_eq!(
        (refused, has_password("right")),
        (Err(PasswordError::LoginFailed(platform_refusal())), true)
    );
    assert_eq!(
        (admin.change_password("a", "new".into()).await, has_password("new")),
        (Ok(()), true)
    );
    assert_eq!(
        (admin.force_password("a", "next".into()).await, has_password("next")),
        (Ok(()), true)
    );
    assert_eq!(
        admin.change_password("bad", "new".into()).await,
        Err(PasswordError::BrokenEntry)
    );
    assert_eq!(
        admin.change_password("gone", "new".into()).await,
        Err(PasswordError::NoSuchProject)
    );
    assert_eq!(
        admin.force_password("gone", "new".into()).await,
        Err(PasswordError::NoSuchProject)
    );
    harness.stores.projects.go_down();
    assert!(matches!(
        admin.force_password("a", "new".into()).await,
        Err(PasswordError::Store(_))
    ));
}

#[tokio::test]
async fn when_a_store_fails_writes_stay_stopped() {
    let harness = Setup::with_projects().build();
    let admin = PauseAdmin {
        ports: &harness.plant_state.ports,
        operator: harness.caller.clone(),
    };
    let is_paused = || harness.stores.pauses.content().contains("a");
    assert_eq!(admin.pause("typo").await, Err(PauseError::NoSuchProject));
    assert_eq!(admin.resume("a").await, Err(PauseError::NotPaused));

    harness.stores.projects.go_down();
    harness.stores.audit.go_down();
    assert!(matches!(admin.pause("a").await, Err(PauseError::PausedButNotAudited(_))) && is_paused());
    assert!(matches!(admin.resume("a").await, Err(PauseError::Store(_))) && is_paused());
    harness.stores.audit.come_back();
    assert_eq!((admin.resume("a").await, is_paused()), (Ok(()), false));
}
