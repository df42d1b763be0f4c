use serde_json::json;

use super::Gate;
use crate::harness::*;

#[tokio::test]
async fn a_role_holds_as_the_file_has_it_now() {
    let gate = Gate::start("").await;
    gate.home
        .run(&["session", "issue", "--subject", "E1", "--role", "typo"])
        .await
        .failed(2, "there is no role");
    assert_holds(
        &gate.home.run(&["doctor"]).await.out,
        "roles.engineer: there is no project or service [\"campus\"]",
    );
    let writer = gate.home.session("E1", &["--role", "engineer", "--write"], "").await;
    let unticked = gate.home.session("E2", &["--role", "engineer"], "").await;
    let reader = gate.home.session("E3", &["--role", "reader", "--write"], "").await;
    let write = async |session: &str, value: u8| {
        gate.server
            .call(session, "set_multi_values", &write_of("CH1.CHWS.SP", value))
            .await
    };
    let read = async || {
        gate.server
            .call(&writer, "search_ai_systems", &json!({"project_key": "demo"}))
            .await
    };

    write(&writer, 5).await.content();
    for session in [&unticked, &reader] {
        assert_eq!(gate.server.list(session).await.tool_names().len(), 4);
        assert_lacks(
            gate.server.call(session, "project_list", &json!({})).await.text(),
            &["writable_points"],
        );
        write(session, 6).await.assert_failed("WRITE_REFUSED", "write grant");
        gate.server
            .call(session, "get_write_history", &json!({"project_key": "demo"}))
            .await
            .assert_failed("MCP_1003", "may write");
    }

    gate.edit("[roles]", "[roles]\nbroken").await;
    read().await.content();
    write(&writer, 6).await.assert_failed("WRITE_REFUSED", "invalid");
    gate.edit("broken", "").await;
    gate.edit("projects = 'campus', write = 'demo'", "projects = 'demo'")
        .await;
    read().await.content();
    write(&writer, 6).await.assert_failed("WRITE_REFUSED", "write grant");
    gate.edit("engineer =", "renamed =").await;
    assert_eq!(read().await["error"]["data"]["code"], "UNKNOWN_TOOL");
    assert_eq!(gate.platform.asked(WRITE_ROUTE).len(), 1);
}
