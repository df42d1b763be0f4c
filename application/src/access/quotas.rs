use std::{collections::HashMap, sync::Arc, time::Duration};

use opsgate_domain::{
    access::{Admission, Quota, RateLimiter},
    call::RequestId,
    code::ErrorCode,
    digest::Digest,
    tool::{Effect, ToolDefinition},
};

use crate::{Call, Confirmation, Failure, Language};

/// A sliding window per session and tool.
pub struct Quotas {
    pub limiter: Arc<dyn RateLimiter>,
    pub settings: QuotaSettings,
}

pub struct QuotaSettings {
    pub default: Quota,
    pub per_tool: HashMap<String, Quota>,
}

impl Quotas {
    pub(crate) async fn admit(
        &self,
        call: &Call<'_>,
        tool: &ToolDefinition,
        request_id: &RequestId,
        language: Language,
    ) -> Result<(), Failure> {
        // The local caller has no session, and no quota.
        let Some(session) = &call.caller.session else {
            return Ok(());
        };
        let quota = *self.settings.per_tool.get(&tool.name).unwrap_or(&self.settings.default);
        let window = window_key(session.digest(), tool, &call.confirmation);
        match self.limiter.admit(&window, quota, request_id).await {
            Ok(Admission::Admitted) => Ok(()),
            Ok(Admission::Refused { retry_after }) => Err(used_up(quota, retry_after, language)),
            Err(error) => Err(Failure::in_language(
                language,
                ErrorCode::Unavailable,
                "the quota cannot be checked now. Try again shortly.",
                format!("the quota cannot be checked: {error}"),
            )),
        }
    }
}

fn window_key(session: &Digest, tool: &ToolDefinition, confirmation: &Confirmation) -> String {
    let mut key = [session.as_str(), &tool.name].join(":");
    // A person's answer has a window of its own: its question has been counted already.
    if tool.effect == Effect::Write && matches!(confirmation, Confirmation::Answered { .. }) {
        key.push_str(":answers");
    }
    key
}

fn used_up(quota: Quota, retry_after: Duration, language: Language) -> Failure {
    let seconds = retry_after.as_secs_f64().ceil().max(1.0);
    let cause = format!("the quota of {} calls in {:?} is used up", quota.calls, quota.window);
    let english = format!("{cause}. Try again in {seconds} s.");
    Failure {
        retry_after: Some(Duration::from_secs_f64(seconds)),
        ..Failure::in_language(language, ErrorCode::TooManyCalls, &english, cause)
    }
}
