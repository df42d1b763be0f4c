//! What `opsgate --demo serve` prepares, so that a newcomer has something to see.

use std::{future::pending, net::SocketAddr};

use opsgate_application::{Call, Confirmation};
use opsgate_domain::{
    access::{Grants, Identity, SessionId, SessionOrigin, Way},
    call::Transport,
};
use serde_json::json;

use crate::{commands::invite::link_for, error::Error, terminal, wiring::App};

/// The session and the invitation are one person's, so that the pages show that session and its writes.
const SUBJECT: &str = "demo";

pub(super) async fn welcome(app: &App, address: SocketAddr) -> Result<(), Error> {
    let grants = Grants {
        subject: Some(SUBJECT.to_owned()),
        ..app.local_caller(Transport::Http).grants
    };
    let identity = Identity {
        name: Some("Demo engineer".to_owned()),
        roles: app.config.roles.to_roles().by_name.keys().cloned().collect(),
        freight_token: grants.freight_token.clone(),
        ..Identity::new(Way::Invitation, SUBJECT.to_owned())
    };
    let link = link_for(app, identity, &app.config.page_address(address)).await?;
    let session = app.sessions().issue(grants, SessionOrigin::default(), None).await?;
    ask_for_a_write(app, &session).await;

    terminal::note(&format!(
        "Open this invitation, which has every role. A write waits there for your approval, for ten minutes:\n{link}\n\
         The demo serves http://{address}/mcp. A client can sign in there, or send the session below as `Authorization: Bearer GWS_…`."
    ));
    Ok(terminal::print(session.expose())?)
}

/// As an agent would whose client cannot show a form.
async fn ask_for_a_write(app: &App, session: &SessionId) {
    let Ok(caller) = app.sessions().authenticate(session.clone()).await else {
        return;
    };
    let points = [("CH1.CHWS.SP", "7.5"), ("CH2.CHWS.SP", "8"), ("AHU1.MODE", "1")]
        .map(|(id, value)| json!({"point_id": id, "value": value}));
    let call = Call {
        caller: &caller,
        tool: "set_multi_values",
        arguments: [
            ("project_key".to_owned(), json!("demo")),
            ("points".to_owned(), json!(points)),
        ]
        .into_iter()
        .collect(),
        confirmation: Confirmation::CannotAsk { reason: "" },
        client: Some("Demo agent".to_owned()),
    };
    app.gateway.call(call, pending::<()>()).await;
}
