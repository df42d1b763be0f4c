//! Who is asking for a page. Only the cookie counts here: a bearer value opens no page.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header::HOST, request::Parts},
};
use opsgate_domain::{access::Person, store::StoreError};

use super::{Frame, Page, Problem, sign_in};
use crate::web::{Site, layers::forgery::form_key_of};

/// Anyone, signed in or not.
pub(super) struct Visit {
    pub site: Arc<Site>,
    pub frame: Frame,
    /// The gateway's own, without a final slash.
    pub address: String,
    /// The path and query that were asked for.
    pub target: String,
}

/// Anyone else gets the ways to sign in, and then comes back.
pub(super) struct SignedIn(pub Visit, pub Person);

impl FromRequestParts<Arc<Site>> for Visit {
    type Rejection = Page;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Page> {
        let mut frame = Frame::for_a_stranger(&parts.headers);
        frame.time_zone = site.time_zone.clone();
        let host = parts.headers.get(HOST);
        let address = match site.address(host) {
            Some(address) if host.is_some_and(|host| site.serves_pages_to(host)) => address,
            address => return Err(frame.problem(Problem::WrongHost(address))),
        };
        if let Some(cookie) = site.cookies.sign_in(&parts.headers) {
            frame.person = site
                .sign_ins
                .person(&cookie.digest())
                .await
                .map_err(|error| frame.store_failed(error))?;
            frame.form_key = form_key_of(&cookie);
        }
        parts.uri.path().clone_into(&mut frame.path);
        Ok(Self {
            site: site.clone(),
            frame,
            address,
            target: parts.uri.to_string(),
        })
    }
}

impl FromRequestParts<Arc<Site>> for SignedIn {
    type Rejection = Page;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Page> {
        let visit = Visit::from_request_parts(parts, site).await?;
        match visit.frame.person.clone() {
            Some(person) => Ok(Self(visit, person)),
            None if parts.uri.path() == "/" => Err(sign_in::ways(&visit, "/")),
            // What a form wanted is lost, so the person starts again from home.
            None => {
                let next = if parts.method.is_safe() { &visit.target } else { "/" };
                Err(sign_in::ways(&visit, next).with_status(StatusCode::UNAUTHORIZED))
            }
        }
    }
}

impl Visit {
    /// For `?` in a handler.
    pub(super) fn stored<T>(&self, outcome: Result<T, StoreError>) -> Result<T, Page> {
        outcome.map_err(|error| self.frame.store_failed(error))
    }
}
