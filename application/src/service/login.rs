//! A service's login. Its token stays in this process.

use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    backend::CallContext,
    clock::Clock,
    code::ErrorCode,
    digest::Digest,
    login::{LoginError, LoginRefusals},
    rest::RestErrorKind,
    secret::Token,
    service::ServiceAuth,
};

use super::failure;
use crate::{
    Cause, Failure, Language,
    login::{Account, AccountPorts, Login, NoToken},
};

pub struct ServiceLogin {
    pub auth: Arc<dyn ServiceAuth>,
    pub credentials: Digest,
    pub token_ttl: Duration,
    pub language: Language,
    pub refusals: Arc<dyn LoginRefusals>,
    pub clock: Arc<dyn Clock>,
}

impl ServiceLogin {
    pub(super) fn into_account(self) -> Arc<Account<Self>> {
        let ports = AccountPorts {
            refusals: self.refusals.clone(),
            clock: self.clock.clone(),
        };
        let token_ttl = self.token_ttl;
        Account::new(self, ports, token_ttl)
    }

    pub(super) async fn check(&self, context: &CallContext) -> Result<(), Failure> {
        if let Err(error) = self.log_in(context).await {
            return Err(self.failure(NoToken::Failed(error.into_reason())));
        }
        // The credentials are proven, so the next call need not wait out an earlier refusal.
        self.refusals.forget(&self.credentials).await.ok();
        Ok(())
    }
}

impl Login for ServiceLogin {
    type Reason = RestErrorKind;

    fn credentials(&self) -> Digest {
        self.credentials.clone()
    }

    async fn log_in(&self, context: &CallContext) -> Result<Token, LoginError<RestErrorKind>> {
        self.auth.login(context).await
    }

    fn failure(&self, why: NoToken<RestErrorKind>) -> Failure {
        let (code, cause) = match why {
            NoToken::TimedOutWaiting => (ErrorCode::TimedOut, "timed out waiting for a login".into()),
            NoToken::Resting => (
                ErrorCode::SessionInvalid,
                "the credentials rest after a refused login".into(),
            ),
            NoToken::Refused { reason, .. } => (ErrorCode::SessionInvalid, Cause::Login(reason)),
            NoToken::Failed(reason) => {
                // A login's "not found" must not pass for an answer to the agent's own query.
                let code = Some(reason.code()).filter(|code| code.is_retryable());
                (code.unwrap_or(ErrorCode::Other), Cause::Login(reason))
            }
            NoToken::Panicked => (ErrorCode::Other, "panic".into()),
        };
        failure::with_code(code, self.language, cause)
    }
}
