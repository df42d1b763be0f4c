use serde_json::json;

use super::Gate;
use crate::harness::*;

pub(super) fn freight_sign_in(base_url: &str) -> String {
    format!(
        "freight.base_url = '{base_url}'\nsign_in.freight = {{ authorize_url = '{base_url}/index.php?s=/authorize', client_secret = 'planted-secret' }}"
    )
}

/// Where the freight system would send this browser back to.
async fn way_back(visitor: &mut Visitor) -> String {
    let start = visitor.get("/sign-in/freight?next=%2Fconnect%2Fcodex").await;
    format!(
        "{}?code=planted-code&state={}",
        parameter(start.location(), "redirect_uri"),
        parameter(start.location(), "state")
    )
}

#[tokio::test]
async fn the_freight_systems_answer_signs_in_only_the_browser_that_started_and_only_once() {
    let freight = Stub::saying(Say::freight(
        json!({"subject": 1024, "name": "<i>张", "mcp_token": "planted-token", "groups": []}),
    ))
    .await;
    let gate = Gate::start(&freight_sign_in(&freight.url)).await;
    let (mut person, mut victim) = (gate.stranger(), gate.stranger());
    person.get("/").await.says(200, "Sign in through the freight system");
    person.get("/sign-in/oidc").await.says(404, "no such page");
    let start = person.get("/sign-in/freight").await;
    assert_eq!(
        ["s", "redirect_uri"].map(|name| parameter(start.location(), name)),
        ["/authorize".to_owned(), format!("{}/sign-in/freight", gate.origin)]
    );

    let back = way_back(&mut person).await;
    victim.get(&back).await.says(400, "started in another browser");
    way_back(&mut victim).await;
    victim.get(&back).await.says(400, "started in another browser");
    victim
        .get("/sign-in/freight?error=access_denied")
        .await
        .says(403, "cancelled or refused");
    assert!(freight.asked("/exchange").is_empty());

    let mut replay = person.clone();
    assert_eq!(person.get(&back).await.location(), "/connect/codex");
    replay.get(&back).await.says(400, "finished already");
    let asked = freight.asked("/mcp/auth/exchange");
    assert_eq!(
        (asked.len(), &asked[0].body["code"], &asked[0].body["client_secret"]),
        (1, &json!("planted-code"), &json!("planted-secret"))
    );
    assert_lacks(
        &person
            .get("/")
            .await
            .says(200, "&lt;i&gt;张")
            .says(200, "查询物流轨迹")
            .html,
        &["planted"],
    );

    let session = gate.connect(&mut person, true).await;
    assert_eq!(gate.server.list(&session).await.tool_names().len(), 11);
    assert_eq!(
        freight.asked("/enabled").pop().unwrap().header("authorization"),
        "Bearer planted-token"
    );
    freight.script(|_| Say::json(json!({"code": "MCP_1001"})));
    person.get("/").await.says(200, "no longer takes your sign-in");
    assert_lacks(&gate.server.process.log(), &["planted"]);
}

#[tokio::test]
async fn an_exchange_that_fails_signs_nobody_in() {
    let freight = Stub::saying(Say::HangUp).await;
    let gate = Gate::start(&freight_sign_in(&freight.url)).await;
    for (say, status) in [
        (Say::HangUp, 502),
        (
            Say::json(json!({"code": "MCP_1001", "msg": "planted", "data": {"subject": "E1", "mcp_token": "planted"}})),
            403,
        ),
        (Say::freight(json!([])), 403),
        (Say::freight(json!({"subject": "", "mcp_token": "planted"})), 403),
        (Say::freight(json!({"subject": "a\nb", "mcp_token": "planted"})), 403),
        (
            Say::freight(json!({"subject": "E1", "groups": {"hvac-team": false}})),
            403,
        ),
    ] {
        freight.say(say);
        let mut person = gate.stranger();
        let back = way_back(&mut person).await;
        assert_lacks(
            &person
                .get(&back)
                .await
                .says(status, "the gateway's log has the cause")
                .html,
            &["planted"],
        );
        assert!(!person.cookies.contains_key("opsgate"));
    }
    gate.server.process.wait_for("groups cannot be read").await;
    assert_lacks(&gate.server.process.log(), &["planted"]);
    assert_holds(
        &gate.home.run(&["doctor"]).await.out,
        "it must return only to http://127.0.0.1:8700/sign-in/freight",
    );
}

#[tokio::test]
async fn an_id_token_that_the_provider_did_not_sign_is_refused() {
    let provider = Stub::saying(Say::text(404, "")).await;
    let issuer = provider.url.clone();
    let gate = Gate::start(&format!(
        "sign_in.oidc = {{ issuer = '{issuer}', client_id = 'opsgate', client_secret = 'planted' }}"
    ))
    .await;
    let mut person = gate.stranger();
    person.get("/sign-in/oidc").await.says(502, "does not answer");
    assert_holds(&gate.home.run(&["doctor"]).await.out, "FAIL  sign_in.oidc");

    let metadata = json!({
        "issuer": issuer, "authorization_endpoint": format!("{issuer}/auth"), "token_endpoint": format!("{issuer}/token"), "jwks_uri": format!("{issuer}/keys"),
        "response_types_supported": ["code"], "subject_types_supported": ["public"], "id_token_signing_alg_values_supported": ["none"],
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
    });
    for (header, issuer_in_answer) in [
        ("none", &issuer),
        ("HS256", &issuer),
        ("RS256", &issuer),
        ("RS256", &gate.origin),
    ] {
        let (metadata, issuer) = (metadata.clone(), issuer.clone());
        // The test passes the nonce as the code, so that only the signature is wrong.
        provider.script(move |asked| match asked.path() {
            "/keys" => Say::json(json!({"keys": []})),
            "/token" => {
                let nonce = asked.form().into_iter().find(|(name, _)| name == "code").unwrap().1;
                let claims = json!({"iss": issuer, "aud": "opsgate", "sub": "E1", "iat": 1, "exp": 4_102_444_800_u64, "nonce": nonce, "groups": []});
                let part = |part: serde_json::Value| base64::Engine::encode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, part.to_string());
                Say::json(json!({"access_token": "planted", "token_type": "bearer", "id_token": format!("{}.{}.", part(json!({"alg": header})), part(claims))}))
            }
            _ => Say::json(metadata.clone()),
        });
        let start = person.get("/sign-in/oidc").await;
        let [state, nonce, resource] = ["state", "nonce", "resource"].map(|name| parameter(start.location(), name));
        assert_eq!(resource, "");
        person
            .get(&format!(
                "/sign-in/oidc?{}",
                encoded(&[("state", &state), ("code", &nonce), ("iss", issuer_in_answer)])
            ))
            .await
            .says(403, "not signed in");
    }
    gate.server.process.wait_for("another issuer").await;
    assert_eq!(
        gate.server.process.log().matches("its ID token is not valid").count(),
        3
    );
    assert!(
        provider.asked("/token")[0]
            .form()
            .contains(&("client_secret".to_owned(), "planted".to_owned()))
    );
    assert_holds(&gate.home.run(&["doctor"]).await.out, "sign_in.oidc: discovered");
}
