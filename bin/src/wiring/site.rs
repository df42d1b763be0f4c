//! Puts the pages and OAuth together.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use jiff::tz::TimeZone;
use opsgate_adapters::{
    sign_in::{FreightSignIn, FreightSignInSettings, OidcProvider},
    upstream::Upstream,
    web::{AcceptedHosts, Cookies, LocalPages, SignedInPages, Site},
};
use opsgate_application::{
    access::{Connections, Invitations, ProviderSignIn, Revocation},
    admin::{BackEnds, LiveHealth},
    plant::Approvals,
};
use opsgate_domain::access::{IdentityProvider, Way};

use tokio_util::sync::CancellationToken;

use super::App;
use crate::error::Error;

impl App {
    /// `None` while sign-in is off.
    pub(crate) fn site(&self, listening_at: SocketAddr) -> Result<Option<Arc<Site>>, Error> {
        let (settings, state) = (&self.config.sign_in, &self.state);
        if !settings.enabled {
            return Ok(None);
        }
        let back_ends = BackEnds {
            plant: state.plant.clone(),
            freight: self.freight.clone(),
            services: self.services.clone(),
        };
        let approvals = self.approvals();
        approvals.offer(
            &state.expiring,
            Arc::new(SignedInPages(self.config.page_address(listening_at))),
        );
        let session_lifetime = settings.session_ttl.map(|ttl| ttl.0);
        Ok(Some(Arc::new(Site {
            hosts: self.accepted_hosts(),
            cookies: Cookies {
                are_secure: self.config.http.public_url.is_some(),
            },
            redirect_prefixes: settings.redirect_prefixes(),
            contact: settings.contact.clone(),
            time_zone: self.time_zone(),
            sessions: self.sessions(),
            sign_ins: state.sign_ins.clone(),
            invitations: self.invitations(),
            providers: self.providers()?,
            connections: Connections::new(
                &state.expiring,
                self.sessions(),
                state.sign_ins.clone(),
                session_lifetime,
            ),
            revocation: self.revocation(),
            health: LiveHealth::new(self.gateway.clone(), back_ends.clone(), self.store_health()),
            back_ends,
            approvals,
        })))
    }

    /// For the local caller, whose calls wait this long for a decision.
    pub(crate) fn local_pages(&self, wait: Duration, stop: &CancellationToken) -> Arc<LocalPages> {
        LocalPages::offer(self.approvals(), self.time_zone(), wait, stop)
    }

    fn approvals(&self) -> Arc<Approvals> {
        Arc::new(Approvals {
            state: self.state.plant.clone(),
            timeout: self.config.plant.timeout.0,
            log: self.state.telemetry.clone(),
        })
    }

    pub(crate) fn accepted_hosts(&self) -> AcceptedHosts {
        AcceptedHosts {
            public_url: self.config.http.public_address(),
            allowed_hosts: self.config.http.allowed_hosts.0.clone(),
            allowed_origins: self.config.http.allowed_origins.0.clone(),
        }
    }

    pub(crate) fn invitations(&self) -> Invitations {
        Invitations::new(&self.state.expiring, self.state.sign_ins.clone(), self.sessions().clock)
    }

    pub(crate) fn revocation(&self) -> Revocation {
        Revocation {
            sessions: self.sessions(),
            sign_ins: self.state.sign_ins.clone(),
            invitations: self.invitations(),
        }
    }

    pub(crate) fn providers(&self) -> Result<Vec<ProviderSignIn>, Error> {
        let (config, state) = (&self.config, &self.state);
        let upstream = |way: Way| {
            Arc::new(Upstream::new(
                &format!("sign_in.{}", way.as_str()),
                config.sign_in_upstream(),
                &state.telemetry,
            ))
        };
        let sign_in = |way, provider: Arc<dyn IdentityProvider>| {
            ProviderSignIn::new(
                way,
                provider,
                &state.expiring,
                state.sign_ins.clone(),
                self.sessions().clock,
            )
        };
        let mut providers = Vec::new();
        if let (Some(section), Some(base_url)) = (&config.sign_in.freight, &config.freight.base_url) {
            let settings = FreightSignInSettings {
                base_url: base_url.clone(),
                authorize_url: section.authorize_url.url.clone(),
                exchange_path: section.exchange_path(),
                client_secret: section.client_secret.clone(),
                timeout: config.freight.timeout.0,
            };
            let provider = FreightSignIn::new(settings, &config.fitted_freight()?.1, upstream(Way::Freight));
            let provider = provider.map_err(|error| Error::Usage(format!("setting sign_in.freight.{error}.")))?;
            providers.push(sign_in(Way::Freight, Arc::new(provider)));
        }
        if let Some(settings) = config.sign_in.oidc() {
            providers.push(sign_in(
                Way::Oidc,
                Arc::new(OidcProvider::new(settings, upstream(Way::Oidc))),
            ));
        }
        Ok(providers)
    }

    /// In which pages show times.
    fn time_zone(&self) -> TimeZone {
        self.config
            .plant
            .timezone
            .clone()
            .map_or_else(TimeZone::system, |zone| zone.0)
    }
}
