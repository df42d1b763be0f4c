use serde_json::json;

use super::{ask, service};
use crate::harness::*;

const TABLE: &str = "view = 'table'\nlayout = { records = '/items', total = '/total' }
    columns = [{ key = 'sku', label = 'SKU' }, { key = 'site.name', label = 'Site' }]";

#[tokio::test]
async fn numbers_keep_their_digits_over_http_and_stdio() {
    const DATA: &str = r#"{"id":12345678901234567890123,"price":19.90,"ratio":0.1234567890123456789}"#;
    let stub = Stub::saying(Say::text(200, &format!("{{\n\"code\": 200,\n\"data\": {DATA}\n}}"))).await;
    let home = service(&stub, "success_code = 200", "layout.data = '/data'");
    assert_eq!(ask(&home, json!({})).await.text(), format!(r#"{{"data":{DATA}}}"#));

    let session = home.session("one", &["--service", "wms"], "").await;
    let server = home.serve().await;
    let reply = server
        .post(&session, OLD, "tools/call", call_of("stock", &json!({})))
        .send()
        .await
        .unwrap();
    assert_holds(
        &reply.text().await.unwrap(),
        &format!(r#""structuredContent":{{"data":{DATA}}}"#),
    );
}

#[tokio::test]
async fn a_failure_has_its_meaning_and_quotes_only_a_message_that_the_settings_point_to() {
    let stub = Stub::saying(Say::HangUp).await;
    let body = |code: i32| json!({"code": code, "msg": "planted *words*"}).to_string();
    for (own, status, body, code, is_quoted) in [
        ("", 400, body(1), "MCP_2001", false),
        ("layout.msg = '/msg'", 422, body(1), "MCP_2001", true),
        ("layout.msg = '/msg'", 404, body(1), "MCP_2002", true),
        ("layout.msg = '/msg'", 401, body(1), "MCP_1001", false),
        ("layout.msg = '/msg'", 500, body(1), "MCP_9001", false),
        ("", 404, String::new(), "MCP_2002", false),
        ("", 404, "<html>".to_owned(), "MCP_9001", false),
        ("", 403, body(1), "MCP_1003", false),
        ("", 413, body(1), "MCP_2003", false),
        ("", 429, body(1), "MCP_3001", false),
        ("", 503, body(1), "MCP_5001", false),
        ("", 200, "planted words".to_owned(), "MCP_9001", false),
        ("layout.data = '/data'", 200, body(1), "MCP_9001", false),
        (
            "success_code = 200\nlayout.msg = '/msg'",
            200,
            body(500),
            "MCP_9001",
            false,
        ),
        (
            "success_code = 200\ncodes.7 = 'MCP_2002'\nlayout.msg = '/msg'",
            200,
            body(7),
            "MCP_2002",
            true,
        ),
        ("codes.7 = 'MCP_2002'", 200, body(7), "MCP_2002", false),
        (
            "success_code = true\nlayout.code = '/ok'",
            200,
            json!({"ok": false}).to_string(),
            "MCP_9001",
            false,
        ),
    ] {
        stub.say(Say::text(status, &body));
        for (language, start) in [("en", "The call failed"), ("zh", "调用失败")] {
            let reply = ask(
                &service(&stub, &format!("language = '{language}'\n{own}"), ""),
                json!({}),
            )
            .await;
            reply.assert_failed(code, start);
            assert_eq!(reply.text().contains(r"planted \*words\*"), is_quoted, "{own} {status}");
            assert_lacks(reply.text(), &["货运"]);
        }
    }
    for (own, status, body, data) in [
        (
            "success_code = true\nlayout = { code = '/ok', data = '/list/1' }",
            200,
            r#"{"ok":true,"list":[1,2]}"#,
            json!(2),
        ),
        ("codes.7 = 'MCP_2002'", 201, r#"{"code":8}"#, json!({"code": 8})),
        ("", 204, "", json!([])),
    ] {
        stub.say(Say::text(status, body));
        assert_eq!(ask(&service(&stub, own, ""), json!({})).await.content()["data"], data);
    }
    stub.say(Say::json(json!({"list": 5})));
    ask(&service(&stub, "layout.data = '/list/0'", ""), json!({}))
        .await
        .assert_failed("MCP_9001", "");
    stub.say(Say::json(json!(1)).after(5000));
    ask(&service(&stub, "", "timeout = '100ms'"), json!({}))
        .await
        .assert_failed("MCP_5002", "in time");
}

#[tokio::test]
async fn a_table_drops_unlisted_keys_and_speaks_english() {
    let items =
        |count| vec![json!({"sku": "A|1", "cost": "planted", "site": {"name": "SZ", "phone": "planted"}}); count];
    let stub = Stub::saying(Say::json(json!({"items": items(1), "total": 3}))).await;
    let paged = service(&stub, "", &format!("{TABLE}\npaged = true"));
    let reply = ask(&paged, json!({"limit": 1})).await;
    assert_eq!(
        reply.text(),
        "| SKU | Site |\n| --- | --- |\n| A\\|1 | SZ |\n\nPage 1, 1 per page, 3 in all.\n\n\
         This is one page, not the whole result. For more, ask with page=2, or narrow the query."
    );
    assert_eq!(reply.content()["rows"], json!([["A|1", "SZ"]]));

    // Only the next page can tell that a short one is the last.
    stub.script(move |asked| {
        Say::json(json!({"items": items(usize::from(asked.target.ends_with("page=2"))), "total": 3}))
    });
    assert_eq!(
        ask(&paged, json!({"limit": 2, "page": 2})).await.content()["pagination"]["has_more"],
        false
    );
    assert!(stub.asked("").last().unwrap().target.ends_with("page=3"));

    stub.say(Say::json(json!({"items": items(2)})));
    let without_limit = service(&stub, "", &format!("{TABLE}\npaged = true\narguments.limit = false"));
    assert_holds(ask(&without_limit, json!({})).await.text(), "Page 1, total unknown.");
    assert_holds(
        &without_limit.run(&["doctor", "--call", "stock"]).await.succeeded(),
        "services.wms.tools.stock.paged = false",
    );

    stub.say(Say::json(json!(items(2))));
    let bare_list = service(
        &stub,
        "",
        "view = 'table'\nlayout.records = '/'\ncolumns = [{ key = 'sku', label = 'SKU' }]",
    );
    assert_holds(ask(&bare_list, json!({})).await.text(), "Records: total unknown.");
}

#[tokio::test]
async fn a_detail_and_files_work_for_a_service_too() {
    let stub = Stub::saying(Say::json(
        json!({"sku": "A", "cost": "planted", "lines": [{"n": 1}], "path": "/a.pdf"}),
    ))
    .await;
    let summary = "view = 'detail'\nlayout.summary = ''\nsummary = [{ key = 'sku', label = 'SKU' }]";
    assert_eq!(
        ask(&service(&stub, "", summary), json!({})).await.text().trim(),
        "- SKU: A"
    );
    let with_lines = format!("{summary}\nlayout.records = '/lines'\ncolumns = [{{ key = 'n', label = 'N' }}]");
    assert_eq!(
        ask(&service(&stub, "", &with_lines), json!({})).await.content()["details"]["rows"],
        json!([[1]])
    );

    let files = service(&stub, "", "view = 'files'\nlayout.files = '/'\nfile.url = 'path'");
    assert_eq!(
        ask(&files, json!({})).await.text(),
        format!("Files:\n\n- [a.pdf]({}/a.pdf)", stub.url)
    );
}

#[tokio::test]
async fn a_table_claims_no_total_keeps_large_numbers_and_minds_no_freight_pointer() {
    let rows = r#"[{"n": 12345678901234567890123}, {"n": 1234567890123456.78}, {"n": 0.5}, {"n": "cut \ud83d"}]"#;
    let body = format!(r#"{{"data": {{"records": {rows}, "columns": 3}}, "meta": {{"page": {{"number": 0}}}}}}"#);
    let stub = Stub::saying(Say::text(200, &body)).await;
    let tool = "view = 'table'\ncolumns = [{ key = 'n', label = 'N' }]\narguments.least = { type = 'decimal' }";
    let reply = ask(&service(&stub, "", tool), json!({"least": "0.0000001"})).await;
    assert_eq!(
        reply.content()["rows"],
        json!([
            ["12345678901234567890123"],
            ["1234567890123456.78"],
            [0.5],
            ["cut \u{fffd}"]
        ])
    );
    assert_holds(reply.text(), "total unknown");
    assert_eq!(stub.asked("")[0].target, "/stock?least=0.0000001");
}

#[tokio::test]
async fn an_object_that_is_cut_to_nothing_gets_a_note_and_no_content_is_no_failure() {
    let stub = Stub::saying(Say::json(json!({"code": 0, "data": {"sku": "A", "lot": {"other": 1}}}))).await;
    let home = service(
        &stub,
        "success_code = '0'",
        "view = 'json'\nlayout.data = '/data'\nfields = ['sku', 'lot.number']",
    );
    assert_holds(ask(&home, json!({})).await.text(), "which is not shown: lot.");
    stub.say(Say::text(204, ""));
    assert_eq!(ask(&home, json!({})).await.content(), &json!({"data": []}));
}
