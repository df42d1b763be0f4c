use serde_json::json;

use super::{Imported, import, openapi};
use crate::harness::*;

#[tokio::test]
async fn a_file_that_cannot_be_read_gets_its_line_and_cause() {
    let mut aliases = "openapi: 3.0.0\na0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..12 {
        aliases += &format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 9].join(", ")
        );
    }
    let home = Home::new("");
    for (document, words) in [
        ("{\n\"openapi\": \"3.0.0\",\n}", "JSON: trailing comma at line 3"),
        ("openapi: 3.0.0\npaths:\n  /a: [\n", "at line 3"),
        ("openapi: 3.0.0\npaths: {}\npaths: {}\n", "at line 3"),
        ("{\"info\": {\"_postman_id\": 1}}", "not Swagger 2.0 or OpenAPI 3"),
        ("swagger: '1.2'", "not Swagger 2.0 or OpenAPI 3"),
        ("", "not Swagger 2.0 or OpenAPI 3"),
        (&aliases, "cannot be read as YAML"),
        (
            &format!("openapi: 3.0.0\na: {}", "[".repeat(100_000)),
            "cannot be read as YAML",
        ),
        (&"{\"a\":".repeat(100_000), "recursion limit"),
        (&" ".repeat((32 << 20) + 1), "larger than the limit of 32 MiB"),
    ] {
        import(&home, document, &[]).await.failed(2, words);
    }
    home.run(&["import", "absent.json"])
        .await
        .failed(2, "cannot read absent.json");
    assert_holds(&import(&home, "swagger: 2.0", &[]).await.err, "no operation");
    import(&home, "swagger: 2.0", &["--service", "x", "--all"])
        .await
        .failed(1, "no operation could be imported");
}

#[tokio::test]
async fn references_that_multiply_are_cut_off() {
    let mut schemas = serde_json::Map::new();
    for level in 0..20 {
        let next = json!({"$ref": format!("#/components/schemas/{}", level + 1)});
        let properties = serde_json::Map::from_iter((0..50).map(|key| (format!("k{key}"), next.clone())));
        schemas.insert(
            level.to_string(),
            json!({"properties": properties, "allOf": vec![next; 50]}),
        );
    }
    let reply = json!({"200": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/0"}}}}});
    let document =
        json!({"openapi": "3.0.0", "paths": {"/a": {"get": {"responses": reply}}}, "components": {"schemas": schemas}});
    let imported = Imported::from(&document.to_string(), &["--all"]).await;
    assert_holds(&imported.notes, "too many fields");
    assert_eq!(imported.tool_names().await, ["x_get_a"]);

    let many = (0..5001).map(|number| (format!("/{number}"), json!({"get": {}})));
    import(&imported.home, &openapi(many.collect()), &["--service", "x", "--all"])
        .await
        .failed(2, "limit of 5000 tools");
}
