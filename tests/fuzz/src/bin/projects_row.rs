#![no_main]

use opsgate_domain::{access::KeyGrant, backend::BaseUrl};

libfuzzer_sys::fuzz_target!(|row: &str| {
    let Ok(projects) = opsgate_adapters::plant::read_projects(row) else {
        return;
    };
    for project in projects.usable(&KeyGrant::All) {
        assert_eq!(
            projects.usable(&KeyGrant::Only(vec![project.key.clone()])).count(),
            1
        );
        // A token row and a policy name the address by its text, and no route may leave it.
        assert_eq!(
            project.base_url.to_string().parse::<BaseUrl>().as_ref(),
            Ok(&project.base_url)
        );
        assert_eq!(
            project.base_url.join("/api").as_str(),
            format!("{}/api", project.base_url)
        );
    }
});
