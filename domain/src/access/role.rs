use std::{collections::BTreeMap, sync::Arc};

use super::KeyGrant;

/// Gives the roles as the settings had them less than a second ago.
pub trait RoleSource: Send + Sync {
    fn roles(&self) -> Roles;
}

/// The default grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Role {
    /// With those of `write`.
    pub projects: KeyGrant,
    pub write: KeyGrant,
    pub services: KeyGrant,
    /// The projects for whose writes it may be the second person.
    pub approve: KeyGrant,
    pub is_operator: bool,
    /// A provider's groups that get this role.
    pub groups: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Roles {
    pub by_name: Arc<BTreeMap<String, Arc<Role>>>,
    /// The settings cannot be read now. These are then the last that could, and are good only for reading.
    pub are_stale: bool,
}

impl Role {
    /// Only the command line gives such a role, because it would let one person act under two names.
    pub fn is_privileged(&self) -> bool {
        self.is_operator || !self.approve.is_empty()
    }

    pub fn opens_a_tool(&self) -> bool {
        !self.projects.is_empty() || !self.services.is_empty()
    }

    fn with(&self, other: &Self) -> Self {
        Self {
            projects: self.projects.with(&other.projects).into_owned(),
            write: self.write.with(&other.write).into_owned(),
            services: self.services.with(&other.services).into_owned(),
            approve: self.approve.with(&other.approve).into_owned(),
            is_operator: self.is_operator || other.is_operator,
            groups: Vec::new(),
        }
    }
}

impl Roles {
    /// An unknown name grants nothing.
    pub fn combined(&self, names: &[String]) -> Arc<Role> {
        let known = names.iter().filter_map(|name| self.by_name.get(name).cloned());
        known.reduce(|all, role| Arc::new(all.with(&role))).unwrap_or_default()
    }

    pub fn names_for_groups(&self, groups: &[String]) -> Vec<String> {
        let given = self
            .by_name
            .iter()
            .filter(|(_, role)| role.groups.iter().any(|group| groups.contains(group)));
        given.map(|(name, _)| name.clone()).collect()
    }
}
