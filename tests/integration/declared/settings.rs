use std::fs;

use serde_json::json;

use super::service_settings;
use crate::harness::*;

const NOWHERE: &str = "http://127.0.0.1:9";
const TOOL_FILE: &str =
    "[services.wms.tools.lots]\ndescription = 'Lots.'\nmethod = 'GET'\npath = '/lots'\nfields = ['*']\n";

#[tokio::test]
async fn a_broken_declaration_stops_the_start_with_its_file_key_and_mend() {
    let of_tool = [
        ("method = 'POST'", "read_only: must be true"),
        ("method = 'POST'\nread_only = false", "read_only: must be true"),
        ("read_only = false", "read_only: must be true"),
        ("method = 'DELETE'", "method: must be one of"),
        (
            "method = 'POST'\nread_only = true\nfixed._method = 'DELETE'",
            "stock: sends _method",
        ),
        ("path = '/stock?_method=PUT'", "stock: sends _method"),
        (
            "path = '/stock/{sku}'\narguments.sku = { type = 'text' }",
            "path: has {sku}",
        ),
        ("permission = 'x'", "permission: is only for freight"),
        ("view = 'json'", "fields: must list"),
        (
            "view = 'json'\nfields = ['items[].name']",
            "fields[0]: must be keys joined by dots",
        ),
        ("view = 'json'\nfields = ['a', 'a..b']", "fields[1]: must be keys"),
        ("view = 'json'\nfields = ['items[*]']", "fields[0]: must be keys"),
        ("view = 'table'", "columns: must list"),
        ("view = 'detail'", "summary: must list"),
        ("view = 'files'\nfields = ['a']", "fields: is only for"),
        (
            "view = 'files'\nlayout.data = '/a'",
            "layout.data: is only for the json view",
        ),
        ("view = 'options'", "view: must be one of"),
        (
            "columns = [{ key = 'a', label = 'A' }]",
            "columns: this tool takes no columns",
        ),
        ("ignored_fields = ['a']", "ignored_fields: this tool takes no"),
        (
            "view = 'table'\narguments.page = { type = 'integer' }",
            "set paged = true",
        ),
        (
            "paged = true\narguments.limit = { type = 'integer' }",
            "limit: comes with paged",
        ),
        (
            "paged = true\narguments.page = { type = 'integer' }",
            "page: comes with paged",
        ),
        ("arguments.a = 'b'", "arguments.a: needs a type"),
        ("arguments.a = { required = true }", "arguments.a: needs a type"),
        ("arguments.a = { type = 'string' }", "type: must be one of"),
        ("arguments.'a[b]' = { type = 'text' }", "name that clients refuse"),
        ("arguments.a = { type = 'choice' }", "needs its values"),
        (
            "arguments.a = { type = 'choice', values = 3 }",
            "must be a list of values",
        ),
        (
            "arguments.a = { type = 'boolean', values = { true = 1 } }",
            "needs both of its values",
        ),
        ("arguments.a = { type = 'text', values = ['x'] }", "takes values only"),
        ("arguments.a = { type = 'text', max = 1 }", "takes min and max only"),
        ("arguments.a = { type = 'text', end_of_day = true }", "only as a date"),
        ("arguments.a = { type = 'text', check = false }", "takes no check"),
        (
            "arguments.a = { type = 'integer', min = 2, max = 1 }",
            "min above its max",
        ),
        (
            "arguments.a = { type = 'integer', max = 1, default = 2 }",
            "no call could send: it must be an integer of at most 1",
        ),
        (
            "arguments.a = { type = 'numbers', default = ',' }",
            "no call could send: it holds no number",
        ),
        (
            "arguments.a = { type = 'text', required = true, default = 'x' }",
            "never be used",
        ),
        ("arguments.a = { type = 'date', format = 'unix' }", "timezone"),
        (
            "arguments.a = { type = 'text', in = 'header', name = 'x_api_key' }",
            "could set the credential",
        ),
        (
            "arguments.a = { type = 'text', in = 'header', name = 'Authorization' }",
            "could set the credential",
        ),
    ];
    let of_service = [
        (
            "auth = { bearer = 'planted', secret = 'planted' }",
            "services.wms.auth: must be one of",
        ),
        ("auth = { secret = 'planted' }", "services.wms.auth: must be one of"),
        ("auth = { password = 'planted' }", "needs both username and password"),
        (
            "auth = { username = 'a:b', password = 'planted' }",
            "cannot hold a colon",
        ),
        ("auth = { bearer = 'planted密' }", "auth.bearer: a token must be"),
        (
            "auth.login = { path = 'login', token = '/t' }",
            "auth.login.path: must be a path",
        ),
        (
            "auth.login = { path = '/l', token = '/t', body = {}, form = { a = 'planted' } }",
            "both body and form",
        ),
        ("language = 'fr'", "language: must be one of"),
        ("layout.tools = '/a'", "only freight has"),
        ("success_code = 1\ncodes.1 = 'MCP_2001'", "success_code: must not"),
        ("include = ['tools.toml']", "must stand at the top"),
    ];
    let whole = service_settings(NOWHERE, "", "");
    let freight = "description = 'x'\nmethod = 'GET'\nfields = ['*']";
    let mut cases = vec![
        (
            whole.replace("tools.stock", "tools.query_track"),
            "services.wms.tools.query_track: has the name of another tool",
        ),
        (
            whole.clone() + &whole.replace("wms", "wms2"),
            "services.wms2.tools.stock: has the name of another tool",
        ),
        (whole.replace("tools.stock", "tools.'库存'"), "name that clients refuse"),
        (whole.replace("services.wms", "services.'*'"), "needs a key of"),
        (whole.replace("'Stock.'", "' '"), "description: must tell"),
        (whole.replace("description = 'Stock.'", ""), "description: is missing"),
        (
            format!("[services.wms]\nbase_url = '{NOWHERE}'\ntools.stock.path = '/a'"),
            "description: is missing",
        ),
        (whole.replace("path = '/stock'", ""), "stock.path: is missing"),
        (TOOL_FILE.to_owned(), "services.wms.base_url: is missing"),
        (
            format!("[freight.tools.fees]\n{freight}"),
            "fees.view: must be table, detail or files",
        ),
        (format!("[freight.tools.query_track]\n{freight}"), "is built in"),
    ];
    let key = "auth = { header = 'X-Api-Key', secret = 'planted' }";
    cases.extend(of_tool.map(|(tool, words)| (service_settings(NOWHERE, key, tool), words)));
    cases.extend(of_service.map(|(own, words)| (service_settings(NOWHERE, own, ""), words)));
    for (settings, words) in cases {
        let output = Home::new(&settings).run(&["tools"]).await.failed(2, words);
        assert_holds(&output.err, "config.toml.");
        assert_lacks(&output.err, &["planted"]);
    }
}

fn including(main: &str, tool_file: &str) -> Home {
    let home = Home::new(&format!("include = ['more/tools.toml']\n{main}"));
    fs::create_dir(home.path("more")).unwrap();
    fs::write(home.path("more/tools.toml"), tool_file).unwrap();
    home
}

#[tokio::test]
async fn an_included_file_adds_tools_and_nothing_else() {
    let main = service_settings(NOWHERE, "", "");
    let home = including(&format!("{main}[services.wms.tools.lots]\ntimeout = '1s'"), TOOL_FILE)
        .with("OPSGATE_SERVICES__WMS__TOOLS__LOTS__TITLE", "From a variable");
    let tools = home.run(&["tools", "--json"]).await.json();
    assert_eq!(
        (&tools[0]["title"], &tools[1]["name"]),
        (&json!("From a variable"), &json!("stock"))
    );

    // PowerShell's `>` writes UTF-16.
    let utf16: Vec<u8> = format!("\u{feff}{TOOL_FILE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(home.path("more/tools.toml"), utf16).unwrap();
    assert_holds(&home.run(&["tools"]).await.succeeded(), "lots");

    for (tool_file, words) in [
        (
            "[services.wms]\nauth.bearer = 'x'",
            "services.wms.auth: is in an included file",
        ),
        (
            "[freight]\nbase_url = 'http://127.0.0.1:9'",
            "freight.base_url: is in an included file",
        ),
        ("[plant.writes.a]\nreview = 'x'", "plant: is in an included file"),
        ("include = ['other.toml']", "include: is in an included file"),
        (
            "[services.wms.tools.stock]\npath = '/other'",
            "services.wms.tools.stock.path: is set in two files",
        ),
        ("[services.wms.tools.lots\n", "line 1"),
        (&TOOL_FILE.replace("fields", "feilds"), "services.wms.tools.lots"),
        (
            &TOOL_FILE.replace("'GET'", "'POST'"),
            "services.wms.tools.lots.read_only",
        ),
    ] {
        let output = including(&main, tool_file).run(&["tools"]).await.failed(2, words);
        assert_holds(&output.err, "tools.toml.");
    }
    Home::new("include = 'absent.toml'")
        .run(&["tools"])
        .await
        .failed(2, "absent.toml: No such file");
    Home::new("include = { a = 1 }")
        .run(&["tools"])
        .await
        .failed(2, "must be a list of file names");
}

#[tokio::test]
async fn an_included_file_that_would_stop_a_start_stops_writes() {
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    let home = including(
        &format!(
            "{}\n{}",
            policy_for(&platform.url, "client"),
            service_settings(NOWHERE, "", "")
        ),
        TOOL_FILE,
    );
    home.add_project("demo", &platform.url, PASSWORD).await;
    let mut gateway = home.stdio(NEW).await;
    gateway.list().await;
    let write = write_of("CH1.CHWS.SP", 7);

    fs::write(home.path("more/tools.toml"), TOOL_FILE.replace("lots]", "stock]")).unwrap();
    gateway
        .call("set_multi_values", &write)
        .await
        .assert_failed("WRITE_REFUSED", "");
    fs::write(home.path("more/tools.toml"), TOOL_FILE.replace("Lots.", "Mended.")).unwrap();
    gateway.call("set_multi_values", &write).await.content();
}
