use std::{sync::Arc, time::Duration};

use jiff::tz::TimeZone;
use opsgate_domain::{
    backend::CallContext,
    call::{RequestId, Transport},
    login::IssuedToken,
    non_empty::NonEmpty,
    plant::{
        OnlineStatus, OnlineStatusQuery, PageRequest, PlantAccess, PlantError, Policies, Project, Strategy,
        StrategySearch, SystemCode, SystemSearch,
    },
    secret::Token,
    store::StoreError,
};

use crate::{
    connector::call_context,
    plant::{PlantSettings, PlantState},
};

/// Checks the plant set-up against the real platforms. It never writes a point.
pub struct PlantHealth {
    pub state: Arc<PlantState>,
    pub settings: PlantSettings,
}

/// What was found after a project's login had succeeded.
#[derive(Debug)]
pub struct ProjectHealth {
    /// `None` if the account sees no AI system, so that only the search could be tried.
    pub reads: Result<Option<SystemSample>, PlantError>,
    /// Whether other processes can be told the token.
    pub token_row: Result<(), StoreError>,
    pub wrong_token: WrongToken,
}

/// One AI system, as the three read routes show it.
#[derive(Debug, PartialEq, Eq)]
pub struct SystemSample {
    pub code: SystemCode,
    pub newest_strategy: Option<Strategy>,
    pub status: Option<OnlineStatus>,
}

/// What the platform does with a token that it never issued.
#[derive(Debug, PartialEq, Eq)]
pub enum WrongToken {
    Accepted,
    LeadsToLogin(PlantError),
    /// The gateway would not recognise an expired token either.
    NotRecognised(PlantError),
}

impl PlantHealth {
    /// Logs in afresh, even if the credentials rest. It fails if that login does.
    pub async fn check_project(&self, project: &Arc<Project>) -> Result<ProjectHealth, PlantError> {
        let token = match self.state.ports.auth.login(&self.context(), project).await {
            Ok(token) => token,
            Err(error) => return Err(error.into_reason()),
        };
        // The credentials are proven, so the next command need not wait out an earlier refusal.
        self.state
            .ports
            .login_refusals
            .forget(&project.credentials())
            .await
            .ok();

        let reads = self.sample_a_system(project, &token).await;
        let issued = IssuedToken::new(token, self.state.ports.clock.now(), self.state.token_ttl);
        Ok(ProjectHealth {
            reads,
            token_row: self.state.ports.tokens.save(project, &issued).await,
            wrong_token: self.try_a_wrong_token(project).await,
        })
    }

    pub fn policies(&self) -> Policies {
        self.state.ports.policies.current()
    }

    pub async fn is_paused(&self, project: &Project) -> Result<bool, StoreError> {
        self.state.ports.pauses.is_paused(&project.key).await
    }

    async fn sample_a_system(&self, project: &Arc<Project>, token: &Token) -> Result<Option<SystemSample>, PlantError> {
        let api = &self.state.ports.api;
        let access = || self.access(project, token.clone());
        let systems = api.systems(&access(), &SystemSearch::any_one()).await?.facts;
        let Some(code) = systems.records.into_iter().find_map(|system| system.code) else {
            return Ok(None);
        };

        // A day ahead, which is after now in every time zone.
        let tomorrow = self.state.ports.clock.now() + Duration::from_hours(24);
        let search = StrategySearch {
            codes: NonEmpty::one(code.clone()),
            end: StrategySearch::end_at(tomorrow, TimeZone::UTC),
            page: PageRequest::ONE_RECORD,
            order: StrategySearch::NEWEST_FIRST.to_owned(),
        };
        let strategies = api.strategies(&access(), &search).await?.facts;
        let statuses = api
            .online_status(&access(), &OnlineStatusQuery { codes: search.codes })
            .await?
            .facts;
        Ok(Some(SystemSample {
            newest_strategy: strategies.records.into_iter().next(),
            status: statuses.into_iter().find(|status| status.code == code),
            code,
        }))
    }

    async fn try_a_wrong_token(&self, project: &Arc<Project>) -> WrongToken {
        let access = self.access(project, Token::never_issued());
        match self.state.ports.api.systems(&access, &SystemSearch::any_one()).await {
            Ok(_) => WrongToken::Accepted,
            Err(error) if error.is_token_expired => WrongToken::LeadsToLogin(error),
            Err(error) => WrongToken::NotRecognised(error),
        }
    }

    fn access(&self, project: &Arc<Project>, token: Token) -> PlantAccess {
        PlantAccess {
            context: self.context(),
            project: project.clone(),
            token,
        }
    }

    fn context(&self) -> CallContext {
        call_context(&RequestId::new(Transport::Cli), self.settings.timeout)
    }
}
