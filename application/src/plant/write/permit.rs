//! Whether a write is allowed at this moment. It is asked when the call begins, and again just before the bytes leave.
//! Nothing here comes from a cache.

use std::sync::Arc;

use opsgate_domain::{
    access::Caller,
    plant::{ApprovedBatch, Policies, Project, WritePolicy, WritesOff},
};

use super::{Approved, WriteCall, WriteRefusal};
use crate::{Failure, access::SessionDenial, plant::Decider};

/// The caller, its project and the policies, as they are now.
pub(super) struct Standing {
    pub caller: Caller,
    pub project: Arc<Project>,
    pub policies: Policies,
}

/// The grant, the policy and the pause all allow the batch.
pub(super) struct Permit {
    pub subject: String,
    pub project: Arc<Project>,
    pub policy: WritePolicy,
    pub batch: ApprovedBatch,
}

impl WriteCall<'_> {
    /// It fails if the caller cannot reach the project.
    pub(super) async fn standing(&self) -> Result<Standing, Failure> {
        let ports = &self.state.ports;
        // First, because this reads the settings afresh, and the roles with them.
        let policies = ports.policies.current();
        let caller = ports
            .sessions
            .authenticate_again(self.caller)
            .await
            .map_err(|denial| match denial {
                SessionDenial::StoreUnavailable(error) => {
                    WriteRefusal::store_failed("the session cannot be checked", &error)
                }
                _ => WriteRefusal::because("the session has been revoked or has expired", "Get a new session."),
            })?;
        let project = self.state.directory.find_afresh(self.project_key, &caller).await?;
        Ok(Standing {
            caller,
            project,
            policies,
        })
    }

    pub(super) async fn permit(&self, standing: &Standing) -> Result<Permit, WriteRefusal> {
        let policy = policy_in_force(standing)?;
        let Some(subject) = standing.caller.writer_name(self.project_key) else {
            return Err(WriteRefusal::because(
                "this session lacks the write grant for this project",
                "A person whose role may write ticks that when connecting the client. An operator can also issue a \
                 session with `opsgate session issue --write`.",
            ));
        };
        self.refuse_if_paused().await?;
        if let Some(approved) = &self.approved {
            approved.check(&standing.project, policy).await?;
        }
        Ok(Permit {
            subject: subject.to_owned(),
            project: standing.project.clone(),
            batch: policy.check(self.batch).map_err(WriteRefusal::outside_policy)?,
            policy: policy.clone(),
        })
    }

    /// The consent and the claim rest on the permit, so any change to it stops the write.
    pub(super) async fn last_check(&self, permit: &Permit) -> Result<(), WriteRefusal> {
        let standing = self.standing().await.map_err(|lost| {
            let reason = "the caller's access ended while the write waited, or could not be checked: the session may have \
                          been revoked, or the project removed. Another call would say which.";
            WriteRefusal::new(reason, lost.cause.to_string())
        })?;
        let current = self.permit(&standing).await?;
        if current.policy != permit.policy || !current.project.has_credentials_of(&permit.project) {
            let cause = "the project or its policy changed while the write waited";
            return Err(WriteRefusal::because(cause, "Call again, if the user still wants it."));
        }
        Ok(())
    }

    async fn refuse_if_paused(&self) -> Result<(), WriteRefusal> {
        match self.state.ports.pauses.is_paused(self.project_key).await {
            Ok(false) => Ok(()),
            Ok(true) => Err(WriteRefusal::because(
                "an operator has paused all writes to this project",
                "Only an operator can end that, with `opsgate writes resume`.",
            )),
            Err(error) => Err(WriteRefusal::store_failed("a pause cannot be ruled out", &error)),
        }
    }
}

impl Approved<'_> {
    async fn check(&self, project: &Project, policy: &WritePolicy) -> Result<(), WriteRefusal> {
        let decider = match self.decider {
            Decider::Local => Some(Decider::Local),
            Decider::SignedIn(person, sign_ins) => {
                let now = sign_ins.person(&person.browser).await;
                let now = now.map_err(|error| WriteRefusal::store_failed("the approver cannot be checked", &error))?;
                now.map(|person| Decider::SignedIn(Box::new(person), sign_ins.clone()))
            }
        };
        if !decider.is_some_and(|decider| decider.may_allow(self.approval, policy)) {
            return Err(WriteRefusal::because(
                "the person who approved it may no longer do so",
                "Ask again.",
            ));
        }
        if project.base_url != self.approval.base_url {
            return Err(WriteRefusal::because(
                "the project has moved to another address since it was asked",
                "Ask again.",
            ));
        }
        Ok(())
    }
}

fn policy_in_force(standing: &Standing) -> Result<&WritePolicy, WriteRefusal> {
    const SEE_DOCTOR: &str = "An operator can see more with `opsgate doctor`.";
    if let Some(problem) = &standing.policies.problem {
        let cause = "the settings file with the write policies has become invalid";
        let reason = format!("{cause}. Writes are off until it is mended. {SEE_DOCTOR}");
        return Err(WriteRefusal::new(&reason, format!("{cause}: {problem}")));
    }
    standing.policies.of(&standing.project).map_err(|off| {
        let cause = match off {
            WritesOff::NoPolicy => "this project has no write policy under [plant.writes]",
            WritesOff::ReviewedForAnotherAddress(_) => {
                "the project's base_url is not the base_url that its write policy was reviewed for"
            }
        };
        WriteRefusal::because(cause, SEE_DOCTOR)
    })
}
