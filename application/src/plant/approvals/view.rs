//! Everything that a person must see before they decide.

use opsgate_domain::{
    access::KeyGrant,
    plant::{Approval, ApprovalId, LastWrite, Limit, PointWrite, WritePolicy},
};

use super::{Approvals, Decider, NotDone, ledger_of};

pub struct ApprovalView {
    pub approval: Approval,
    /// `None` if the project is gone, or the projects cannot be read.
    pub project_name: Option<String>,
    pub points: Vec<PointView>,
    pub needs_second_person: bool,
    pub may_allow: bool,
    /// The requester may always say no, and only they may ask again.
    pub is_requester: bool,
    pub is_over: bool,
}

pub struct PointView {
    pub write: PointWrite,
    /// By the policy as it is now.
    pub limits: Vec<Limit>,
    pub last: LastSent,
}

pub enum LastSent {
    Nothing,
    Here(LastWrite),
    /// It shares the platform, and its writes are not this person's to see.
    ThroughAnotherProject,
}

pub(super) struct Rights {
    pub may_allow: bool,
    pub is_requester: bool,
}

impl Approvals {
    pub async fn view(&self, id: &ApprovalId, decider: &Decider) -> Result<ApprovalView, NotDone> {
        let approval = self.find(id, decider).await?.value;
        let policies = self.state.ports.policies.current();
        let policy = policies.by_project.get(&approval.project_key);
        let last_writes = ledger_of(&self.state, &approval).await?.last_writes();
        let point = |(write, last): (&PointWrite, Option<LastWrite>)| PointView {
            limits: policy
                .map(|policy| policy.limits_of(&write.point_id))
                .unwrap_or_default(),
            write: write.clone(),
            last: match last {
                None => LastSent::Nothing,
                Some(last) if last.project == approval.project_key => LastSent::Here(last),
                Some(_) => LastSent::ThroughAnotherProject,
            },
        };
        let projects = self.state.directory.projects().await.unwrap_or_default();
        let project = projects
            .usable(&KeyGrant::All)
            .find(|project| project.key == approval.project_key);
        let Rights {
            may_allow,
            is_requester,
        } = self.rights(&approval, decider);
        Ok(ApprovalView {
            project_name: project.map(|project| project.name.clone()),
            points: approval.batch.points.iter().zip(last_writes).map(point).collect(),
            needs_second_person: policy.is_some_and(|policy| policy.second_person.is_some()),
            may_allow,
            is_requester,
            is_over: self.is_over(&approval),
            approval,
        })
    }

    pub(super) fn rights(&self, approval: &Approval, decider: &Decider) -> Rights {
        let policies = self.state.ports.policies.current();
        Rights {
            may_allow: policies
                .by_project
                .get(&approval.project_key)
                .is_some_and(|policy| decider.may_allow(approval, policy)),
            is_requester: match decider {
                Decider::Local => true,
                Decider::SignedIn(person, _) => approval.is_from(person),
            },
        }
    }
}

impl Decider {
    pub(in crate::plant) fn may_allow(&self, approval: &Approval, policy: &WritePolicy) -> bool {
        match self {
            Self::Local => policy.second_person.is_none(),
            Self::SignedIn(person, _) => approval.may_be_allowed_by(person, policy),
        }
    }
}
