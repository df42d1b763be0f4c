use serde_json::json;

use super::{ask, service};
use crate::harness::*;

const EVERY_TYPE: &str = "
    path = '/stock/{sku}'
    paged = true
    arguments.page = 'pageNum'
    arguments.sku = { type = 'text', required = true, description = 'The SKU.' }
    arguments.id = { type = 'integer' }
    arguments.offset = { type = 'integer', min = -5 }
    arguments.top = { type = 'integer', max = 10 }
    arguments.price = { type = 'decimal', min = 0.5, max = 1e6 }
    arguments.active = { type = 'boolean', values = { true = 'Y', false = 'N' } }
    arguments.since = { type = 'date', name = 'updated[from]', format = 'unix' }
    arguments.before = { type = 'date', name = 'updated[to]', format = 'unix' }
    arguments.unit = { type = 'choice', values = ['m', 'M', 'days'], default = 'DAYS' }
    arguments.tags = { type = 'list' }
    arguments.orders = { type = 'numbers', list = 'comma' }
    arguments.site = { type = 'text', in = 'header', name = 'X-Site' }";

#[tokio::test]
async fn each_type_is_published_read_and_sent() {
    let stub = Stub::saying(Say::json(json!({}))).await;
    let home = service(&stub, "timezone = '+08:00'", EVERY_TYPE);
    let tool = &home.run(&["tools", "--json"]).await.json()[0];
    assert_eq!(tool["annotations"]["readOnlyHint"], true);
    insta::assert_snapshot!("declared_schema", format!("{:#}", tool["inputSchema"]));

    ask(&home, json!({"sku": " 灯 1? ", "id": null, "tags": [], "site": ""}))
        .await
        .content();
    assert_eq!(
        stub.asked("")[0].target,
        "/stock/%E7%81%AF%201%3F?limit=20&pageNum=1&unit=days"
    );

    let arguments = json!({
        "sku": 7, "id": "9007199254740993", "offset": -5.0, "price": "1.5e1", "active": "TRUE", "since": "2026/1/5",
        "before": "2026年1月5日", "unit": "M", "tags": ["a&b ", "c"], "orders": "订单号\nＡ1；A2、A1", "site": "SZ",
    });
    ask(&home, arguments).await.content();
    let asked = &stub.asked("")[1];
    let expected = "/stock/7?active=Y&updated%5Bto%5D=1767628799&id=9007199254740993&limit=20&offset=-5&orders=A1%2CA2\
                    &pageNum=1&price=15&updated%5Bfrom%5D=1767542400&tags=a%26b&tags=c&unit=M";
    assert_eq!((asked.target.as_str(), asked.header("x-site")), (expected, "SZ"));
}

#[tokio::test]
async fn a_bad_argument_is_refused_unsent_in_the_services_language() {
    let stub = Stub::saying(Say::json(json!({}))).await;
    let homes = ["en", "zh-CN"]
        .map(|language| service(&stub, &format!("timezone = 'UTC'\nlanguage = '{language}'"), EVERY_TYPE));
    let (mut english, mut chinese) = (homes[0].stdio(NEW).await, homes[1].stdio(NEW).await);
    for (name, value, in_english, in_chinese) in [
        ("sku", json!("../admin"), "cannot be sent", "无法查询这个值"),
        ("id", json!(1.5), "must be an integer.", "应为整数"),
        ("id", json!("seven"), "must be an integer.", "应为整数"),
        ("id", json!(9_007_199_254_740_993_u64), "send it as text", "请改用文本"),
        ("offset", json!(-6), "an integer of at least -5", "不小于 -5"),
        ("top", json!(11), "an integer of at most 10", "不大于 10"),
        ("price", json!(0.25), "a number from 0.5 to", "之间的数字"),
        (
            "price",
            json!("1.00000000000000000001"),
            "more digits than can be sent",
            "位数太多",
        ),
        ("unit", json!("weeks"), "one of m, M, days", "以下之一"),
        ("orders", json!("订单号："), "holds no number", "没有号码"),
        ("orders", json!("A1 A2"), "one number or two", "中间有空格"),
        ("orders", json!("1.2E+17"), "Excel", "科学计数法"),
        ("user_id", json!(1), "is not declared", "没有参数"),
    ] {
        let mut arguments = json!({"sku": "A"});
        arguments[name] = value;
        english
            .call("stock", &arguments)
            .await
            .assert_failed("BAD_ARGUMENTS", in_english);
        chinese
            .call("stock", &arguments)
            .await
            .assert_failed("BAD_ARGUMENTS", in_chinese);
    }
    assert!(stub.asked("").is_empty());
    tokio::join!(english.finish(), chinese.finish());
}

#[tokio::test]
async fn a_vouched_post_sends_typed_json() {
    let stub = Stub::saying(Say::json(json!({}))).await;
    let tool = "method = 'POST'\nread_only = true\nfixed = { scene = 'list' }\npaged = true\narguments.limit = false
        arguments.level = { type = 'choice', values = [1, 2] }
        arguments.weight = { type = 'decimal' }
        arguments.exact = { type = 'boolean', default = false }
        arguments.site = { type = 'text', in = 'query' }";
    ask(
        &service(&stub, "", tool),
        json!({"level": 2, "weight": 0.1, "site": "SZ"}),
    )
    .await
    .content();
    let asked = &stub.asked("")[0];
    assert_eq!(asked.target, "/stock?site=SZ");
    assert_eq!(
        asked.body,
        json!({"scene": "list", "page": 1, "level": 2, "weight": 0.1, "exact": false})
    );
}

#[tokio::test]
async fn a_base_path_is_there_once_whether_or_not_the_address_has_it() {
    let stub = Stub::saying(Say::json(json!({}))).await;
    for ending in ["", "/api/v2", "/api/v2/"] {
        let home = Home::new(&super::service_settings(
            &format!("{}{ending}", stub.url),
            "",
            "base_path = '/api/v2/'\npath = '/stock'",
        ));
        home.call("stock", &json!({})).await.succeeded();
    }
    assert_eq!(
        Vec::from_iter(stub.asked("").iter().map(Asked::path)),
        ["/api/v2/stock"; 3]
    );
}
