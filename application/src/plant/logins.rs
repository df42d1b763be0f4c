//! Each project's account on its platform.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use opsgate_domain::{
    backend::CallContext,
    code::ErrorCode,
    digest::Digest,
    login::{IssuedToken, LoginError},
    plant::{PlantAccess, PlantError, Project},
    secret::Token,
    store::StoreError,
};

use super::{PlantPorts, platform_failure};
use crate::{
    Failure,
    login::{Account, AccountPorts, Login, NoToken},
};

const ADVICE: &str = "Check the project's base_url, username and password.";

pub(super) type PlantAccount = Account<PlantLogin>;

pub(super) struct Logins {
    ports: PlantPorts,
    token_ttl: Duration,
    /// By project key.
    accounts: Mutex<HashMap<String, Arc<PlantAccount>>>,
}

pub(super) struct PlantLogin {
    project: Arc<Project>,
    ports: PlantPorts,
}

impl Logins {
    pub(super) fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self {
            ports,
            token_ttl,
            accounts: Mutex::default(),
        }
    }

    /// Changed credentials start afresh: without the old token, and without the old pause.
    pub(super) fn account(&self, project: &Arc<Project>) -> Arc<PlantAccount> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(account) = accounts.get(&project.key)
            && account.login.project.has_credentials_of(project)
        {
            return account.clone();
        }
        let login = PlantLogin {
            project: project.clone(),
            ports: self.ports.clone(),
        };
        let ports = AccountPorts {
            refusals: self.ports.login_refusals.clone(),
            clock: self.ports.clock.clone(),
        };
        let account = Account::new(login, ports, self.token_ttl);
        accounts.insert(project.key.clone(), account.clone());
        account
    }
}

impl PlantLogin {
    pub(super) fn access(&self, context: &CallContext, token: Token) -> PlantAccess {
        PlantAccess {
            context: context.clone(),
            project: self.project.clone(),
            token,
        }
    }
}

impl Login for PlantLogin {
    type Reason = PlantError;

    fn credentials(&self) -> Digest {
        self.project.credentials()
    }

    async fn log_in(&self, context: &CallContext) -> Result<Token, LoginError<PlantError>> {
        self.ports.auth.login(context, &self.project).await
    }

    async fn load_token(&self) -> Result<Option<IssuedToken>, StoreError> {
        self.ports.tokens.load(&self.project).await
    }

    async fn save_token(&self, issued: &IssuedToken) -> Result<(), StoreError> {
        self.ports.tokens.save(&self.project, issued).await
    }

    fn failure(&self, why: NoToken<PlantError>) -> Failure {
        match why {
            NoToken::TimedOutWaiting => {
                let reason = "timed out while waiting for the login.";
                Failure::english(ErrorCode::TimedOut, reason, "timed out waiting for a login")
            }
            NoToken::Resting => {
                let reason = format!(
                    "the platform has just refused the login, so these credentials rest. {ADVICE} \
                     `opsgate doctor` tries them at once."
                );
                Failure::english(
                    ErrorCode::Rejected,
                    &reason,
                    "the credentials rest after a refused login",
                )
            }
            NoToken::Refused { reason, pause } => {
                let preamble = format!(
                    "the platform refused the login, so these credentials rest for {} s to keep the account from being \
                     locked. {ADVICE} ",
                    pause.as_secs()
                );
                platform_failure(&preamble, reason)
            }
            NoToken::Failed(reason) => platform_failure("the login did not succeed. ", reason),
            NoToken::Panicked => Failure::english(ErrorCode::Other, "an internal error in the login.", "panic"),
        }
    }
}
