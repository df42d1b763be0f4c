//! OpenTelemetry spans, decoded as a collector would.

use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
use prost::Message;
use serde_json::json;

use crate::harness::*;

const CALLERS_TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

fn spans_at(collector: &Stub) -> Vec<Span> {
    let exports = collector
        .asked("/v1/traces")
        .into_iter()
        .map(|asked| ExportTraceServiceRequest::decode(asked.raw_body).unwrap());
    exports
        .flat_map(|export| export.resource_spans)
        .flat_map(|of| of.scope_spans)
        .flat_map(|of| of.spans)
        .collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[tokio::test]
async fn a_call_is_one_trace_that_reaches_the_back_end_and_only_links_to_the_callers() {
    let (platform, collector) = (
        Stub::start(Say::as_a_healthy_platform).await,
        Stub::saying(Say::text(200, "")).await,
    );
    let home = Home::with_plant(&platform.url, &format!("telemetry.otlp_endpoint = '{}'", collector.url)).await;
    let (mut server, session) = (home.serve().await, home.session("E1", &["--project", "demo"], "").await);
    let call = call_of(
        "search_ai_systems",
        &json!({"project_key": "demo", "keyword": "planted"}),
    );
    let post = server.post(&session, OLD, "tools/call", call);
    post.header("traceparent", format!("00-{CALLERS_TRACE}-b7ad6b7169203331-00"))
        .send()
        .await
        .unwrap();
    server.process.signal("TERM");
    assert_eq!(server.process.exit_status().await, Some(0));

    let spans = spans_at(&collector);
    let named = |name: &str| {
        spans
            .iter()
            .find(|span| span.name == name)
            .unwrap_or_else(|| panic!("no {name} in {spans:?}"))
    };
    let (call, login) = (named("call"), named("login"));
    assert!(spans.iter().all(|span| span.trace_id == call.trace_id) && call.parent_span_id.is_empty());
    assert_eq!(
        (hex(&call.links[0].trace_id), &login.parent_span_id),
        (CALLERS_TRACE.to_owned(), &call.span_id)
    );
    named("sql");
    for (route, parent) in [(LOGIN_ROUTE, login), ("system/search", call)] {
        let request = spans
            .iter()
            .find(|span| span.name == "plant" && span.parent_span_id == parent.span_id)
            .unwrap();
        assert_eq!(
            platform.asked(route)[0].header("traceparent"),
            format!("00-{}-{}-01", hex(&call.trace_id), hex(&request.span_id))
        );
    }
    assert_ne!(hex(&call.trace_id), CALLERS_TRACE);
    ["search_ai_systems", "E1", "rq_http_"]
        .iter()
        .for_each(|words| assert_holds(&format!("{call:?}"), words));
    assert_lacks(&format!("{spans:?}"), &["planted", PASSWORD, &session]);
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_call_and_no_exit() {
    let (platform, collector) = (
        Stub::start(Say::as_a_healthy_platform).await,
        Stub::saying(Say::HangUp.once(&Latch::shut())).await,
    );
    let home = Home::with_plant(
        &platform.url,
        &format!("telemetry.otlp_endpoint = '{}/v1/traces'", collector.url),
    )
    .await;
    let mut gateway = home.stdio(NEW).await;
    // More than one batch.
    for _ in 0..400 {
        gateway
            .call("search_ai_systems", &json!({"project_key": "demo"}))
            .await
            .content();
    }
    collector.wait_for("/v1/traces", 1).await;
    gateway.finish().await;
}

#[tokio::test]
async fn a_secret_under_any_escapes_is_in_no_result_log_or_span() {
    const SECRET: &str = "pl+ant/ed=Sec\"ret<&>9";
    let (stub, collector) = (Stub::saying(Say::HangUp).await, Stub::saying(Say::text(200, "")).await);
    let (url, otlp) = (&stub.url, &collector.url);
    let settings = format!(
        "log.level = 'trace'\ntelemetry.otlp_endpoint = '{otlp}'\nfreight = {{ base_url = '{url}', token = '{SECRET}' }}
        [services.a]\nbase_url = '{url}'\nauth.bearer = '{SECRET}'\nlayout.msg = '/msg'
        tools.all = {{ description = 'a', method = 'GET', path = '/all', fields = ['*'] }}"
    );
    let home = Home::with_plant(url, &settings).await;
    let (mut gateway, mut random, mut seen) = (
        home.stdio(NEW).await,
        fastrand::Rng::with_seed(20_260_105),
        String::new(),
    );
    for round in 0..60 {
        let spell = |character: char| match (random.u8(..4), character) {
            (0, _) => format!("\\u{:04x}", character as u32),
            (1, _) => format!("\\u{:04X}", character as u32),
            (2, '/') | (_, '"') => format!("\\{character}"),
            _ => character.to_string(),
        };
        let spelt: String = SECRET.chars().map(spell).collect();
        let (status, errcode, code) = [(200, 0, "MCP_0000"), (200, 7, "MCP_2001"), (400, 7, &spelt)][round % 3];
        let body = format!(
            r#"{{"errcode":{errcode},"code":"{code}","msg":"{spelt}","{spelt}":1,"data":{{"records":[{{"location":"{spelt}"}}]}}}}"#
        );
        stub.script(move |asked| match asked.path().rsplit('/').next().unwrap() {
            "password_login" => Say::json(json!({"errcode": 0, "token": SECRET})),
            "enabled" => Say::all_enabled(),
            _ => Say::text(status, &body),
        });
        let track = json!({"number": "A1", "number_type": "order_no"});
        for (tool, arguments) in [
            ("search_ai_systems", json!({"project_key": "demo"})),
            ("query_track", track),
            ("all", json!({})),
        ] {
            let reply = gateway.call(tool, &arguments).await;
            assert!(
                round % 3 > 0 || reply.content().to_string().contains("[redacted]"),
                "{reply}"
            );
            seen += &reply.to_string();
        }
    }
    seen += &gateway.finish().await;
    let spans = spans_at(&collector);
    assert_eq!(spans.iter().filter(|span| span.name == "call").count(), 180);
    // No part of it, plain or escaped.
    assert_lacks(&format!("{seen}{spans:?}"), &["pl+ant", "ed=Sec", "<&>9", "u00"]);
}
