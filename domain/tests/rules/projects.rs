use std::sync::Arc;

use opsgate_domain::{
    access::KeyGrant,
    plant::{Project, ProjectEntry, ProjectState, Projects},
};

fn project(key: &str) -> Project {
    Project {
        key: key.into(),
        name: "N".into(),
        base_url: "http://h".parse().unwrap(),
        username: "u".into(),
        password: "p".into(),
        time_zone: Default::default(),
    }
}

#[test]
fn a_repeated_key_closes_that_project_only() {
    let enabled = |key: &str| ProjectEntry {
        key: Some(key.into()),
        state: ProjectState::Enabled(Arc::new(project(key))),
    };
    let keyless = ProjectEntry {
        key: None,
        state: ProjectState::Broken("no key".into()),
    };
    let projects = Projects::new(vec![
        keyless,
        enabled("a"),
        enabled("b"),
        enabled("c"),
        enabled("c"),
        enabled("a"),
        enabled("d"),
    ]);
    let usable = |grant: &KeyGrant| {
        projects
            .usable(grant)
            .map(|project| project.key.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(usable(&KeyGrant::All), ["b", "d"]);
    assert_eq!(projects.entries().len(), 5);
    assert!(
        matches!(projects.state("a", &KeyGrant::All), Some(ProjectState::Broken(why)) if why.contains("more than once"))
    );

    let only_d = KeyGrant::Only(vec!["d".into()]);
    assert_eq!(usable(&only_d), ["d"]);
    assert_eq!(
        ["a", "b", "d"].map(|key| projects.state(key, &only_d).is_some()),
        [false, false, true]
    );
}

#[test]
fn credentials_are_the_address_the_name_and_the_password() {
    let first = project("a");
    for (other, is_same) in [
        (
            Project {
                name: "other".into(),
                ..project("a")
            },
            true,
        ),
        (
            Project {
                password: "q".into(),
                ..project("a")
            },
            false,
        ),
        (
            Project {
                username: "v".into(),
                ..project("a")
            },
            false,
        ),
        (
            Project {
                base_url: "http://g".parse().unwrap(),
                ..project("a")
            },
            false,
        ),
    ] {
        assert_eq!(
            [
                first.has_credentials_of(&other),
                first.credentials() == other.credentials()
            ],
            [is_same; 2]
        );
    }
}
