//! What is generated from the catalogue, and kept current by these tests.

use std::{fmt::Write, fs};

use opsgate_domain::code::ErrorCode;
use serde_json::Value;

use crate::harness::*;

#[tokio::test]
async fn each_tool_has_a_snapshot_of_a_presented_result() {
    let home = Home::new("");
    let mut gateway = Pipe::start(home.command(&["--demo", "stdio"]), NEW);
    let list = gateway.list().await;
    assert_eq!(
        list.tool_names(),
        Vec::from_iter(demo_examples().into_iter().map(|(tool, _)| tool))
    );
    for ((tool, arguments), definition) in demo_examples()
        .into_iter()
        .zip(list["result"]["tools"].as_array().unwrap())
    {
        let reply = gateway.call(tool, &arguments).await;
        insta::assert_snapshot!(
            tool,
            comparable(&format!(
                "{}\n\n{}\n\n{}",
                definition["annotations"],
                reply.text(),
                reply.content()
            ))
        );
    }
    gateway.finish().await;
}

#[tokio::test]
async fn the_tool_reference_is_current() {
    let mut page = "# Built-in tools\n\n\
        Generated from the catalogue by `INSTA_UPDATE=always cargo test`; do not edit it. The text is what agents read, so the\n\
        freight tools are in Chinese. [plant.md](plant.md) and [freight-backend.md](freight-backend.md) describe the results.\n"
        .to_owned();
    for tool in Home::new("")
        .run(&["--demo", "tools", "--json"])
        .await
        .json()
        .as_array()
        .unwrap()
        .iter()
        .take(examples().len())
    {
        write!(
            page,
            "\n## `{}`\n\n**{}**. {}\n",
            text(&tool["name"]),
            text(&tool["title"]),
            text(&tool["description"])
        )
        .unwrap();
        let rows = argument_rows("", &tool["inputSchema"]);
        if !rows.is_empty() {
            write!(
                page,
                "\n| Argument | Type | Default | Meaning |\n|---|---|---|---|\n{rows}"
            )
            .unwrap();
        }
    }
    let path = repository_file("docs/tools.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().replace('\r', "") == page,
        "docs/tools.md is stale: run `INSTA_UPDATE=always cargo test`"
    );
}

fn argument_rows(prefix: &str, schema: &Value) -> String {
    let row = |(name, property): (&String, &Value)| {
        let kind = match (&property["enum"], &property["items"], &property["maximum"]) {
            (Value::Array(choices), ..) => choices
                .iter()
                .map(|choice| format!("`{}`", text(choice)))
                .collect::<Vec<_>>()
                .join(", "),
            (_, Value::Object(item), _) => format!("list of {}s", text(&item["type"])),
            (.., Value::Number(maximum)) => format!("{} to {maximum}", property["minimum"]),
            _ => text(&property["type"]).to_owned(),
        };
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|required| required == name));
        let default = property
            .get("default")
            .map_or(if is_required { "required" } else { "" }.to_owned(), |default| {
                format!("`{default}`")
            });
        format!(
            "| `{prefix}{name}` | {kind} | {default} | {} |\n{}",
            text(&property["description"]),
            argument_rows(&format!("{name}[]."), &property["items"])
        )
    };
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(row)
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn the_staff_page_explains_every_code_that_staff_can_meet() {
    let page = fs::read_to_string(repository_file("docs/staff-guide.zh.md")).unwrap();
    for code in ErrorCode::SHARED_WITH_BACK_ENDS.map(ErrorCode::as_str) {
        assert_holds(&page, code);
    }
}
