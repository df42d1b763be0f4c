use opsgate_domain::access::{KeyGrant, Way};

use super::Report;
use crate::{error::Error, terminal::while_waiting, wiring::App};

pub(super) async fn check(app: &App, report: &mut Report) -> Result<(), Error> {
    check_roles(app, report).await;
    let providers = app.providers()?;
    if !app.config.sign_in.enabled {
        if !providers.is_empty() {
            report.warn(
                "sign-in",
                "off, although a provider is set up",
                "Set sign_in.enabled = true.",
            );
        }
        return Ok(());
    }
    let address = app.config.page_address(app.config.http.listen.0);
    report.ok("sign-in", &format!("on, at {address}/"));
    for provider in providers {
        let (check, redirect_uri) = (
            format!("sign_in.{}", provider.way.as_str()),
            format!("{address}/sign-in/{}", provider.way.as_str()),
        );
        match while_waiting(&check, provider.start(redirect_uri.clone())).await {
            Ok(_) if provider.way == Way::Oidc => report.ok(
                &check,
                &format!("discovered; it must allow the redirect {redirect_uri}"),
            ),
            Ok(_) => report.ok(
                &check,
                &format!("not tried, as that takes a browser; it must return only to {redirect_uri}"),
            ),
            Err(error) => report.fail(
                &check,
                &error.to_string(),
                "sign_in.oidc.issuer must be the provider's issuer, letter for letter.",
            ),
        }
    }
    Ok(())
}

/// A mistyped key grants nothing, and nothing else would say so.
async fn check_roles(app: &App, report: &Report) {
    let named = |grant: &KeyGrant| Vec::from_iter(grant.keys().into_iter().filter(|key| key != "*"));
    for (name, role) in app.config.roles.to_roles().by_name.iter() {
        let projects = [named(&role.projects), named(&role.approve)].concat();
        let mut unknown = app.projects().unknown_keys(&projects).await.unwrap_or_default();
        let services = named(&role.services);
        unknown.extend(services.iter().filter(|key| !app.config.services.contains_key(*key)));
        if !unknown.is_empty() {
            report.warn(
                &format!("roles.{name}"),
                &format!("there is no project or service {unknown:?}"),
                "Correct the key.",
            );
        }
    }
}
