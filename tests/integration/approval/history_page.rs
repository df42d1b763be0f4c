//! `/writes`.

use super::{WRITE, engineer, gate};
use crate::{harness::*, sign_in::Gate, writes::batch};

#[tokio::test]
async fn a_person_sees_only_the_projects_that_they_may_write_to_or_approve() {
    let gate = Gate::with(|platform| {
        let policy = policy_for(platform, "client");
        format!("{policy}\n{}", policy.replace("writes.demo", "writes.campus"))
    })
    .await;
    gate.home.add_project("campus", &gate.platform.url, "password").await;
    let mut foreign = batch("LAB.FOREIGN=1");
    foreign["project_key"] = "campus".into();
    for arguments in [foreign, batch("LAB.<OWN>=1")] {
        gate.home.call(WRITE, &arguments).await.succeeded();
    }

    gate.stranger().get("/writes").await.says(401, "Sign in");
    gate.person("E1", &["reader", "admin"])
        .await
        .get("/writes")
        .await
        .says(403, "not for you");
    gate.edit("reader = {", "lead = { approve = '*' }\nreader = {").await;
    gate.person("E2", &["lead"])
        .await
        .get("/writes")
        .await
        .says(200, "LAB.FOREIGN");
    for role in ["engineer", "approver"] {
        let mut person = gate.person(role, &[role]).await;
        assert_lacks(
            &person.get("/writes").await.says(200, "LAB.&lt;OWN&gt;").html,
            &["FOREIGN", "campus"],
        );
        for query in ["project=campus", "point=LAB.F*"] {
            person
                .get(&format!("/writes?{query}"))
                .await
                .says(200, "No write was found");
        }
    }
}

#[tokio::test]
async fn the_history_is_searched_as_people_type_and_one_point_gets_a_chart() {
    let gate = gate("client").await;
    let (mut person, session) = engineer(&gate, "E1").await;
    for number in 0..52 {
        let points = format!("CH1.CHWS.SP={} LAB.A=1 LAB.B=1 LAB.N{number}=1", 6 + number % 5);
        gate.server.call(&session, WRITE, &batch(&points)).await.content();
    }
    let newest = person.get("/writes").await.says(200, "LAB.N51 ").says(200, "1 more");
    assert_lacks(&newest.html, &["LAB.N0 ", "<svg"]);
    let older = format!("/writes?until={}", newest.after("href=\"/writes?until="));
    person.get(&older).await.says(200, "LAB.N0 ");

    let mut search = async |fields: &[(&str, &str)]| person.get(&format!("/writes?{}", encoded(fields))).await;
    let chart = search(&[
        ("point", " ｃｈ1.chws.sp "),
        ("person", "e1"),
        ("since", "2020年1月5日"),
    ])
    .await;
    assert_eq!(
        (
            chart.html.matches("<circle").count(),
            chart.html.matches("class=\"limit\"").count()
        ),
        (50, 2)
    );
    assert_lacks(
        &search(&[("point", "CH*")]).await.says(200, "CH1.CHWS.SP").html,
        &["<svg"],
    );
    search(&[("point", "LAB.N7")]).await.says(200, "<circle");
    for nothing in [("person", "E2"), ("until", "2020/1/5"), ("point", "\"><b>")] {
        assert_lacks(&search(&[nothing]).await.says(200, "No write was found").html, &["<b>"]);
    }
    search(&[("since", "5/1/2020")]).await.says(400, "year first");
}
