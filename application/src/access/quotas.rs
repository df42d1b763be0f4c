use std::{collections::HashMap, sync::Arc, time::Duration};

use opsgate_domain::{
    access::{Admission, Quota, RateLimiter},
    call::RequestId,
    code::ErrorCode,
};

use crate::{Call, Confirmation, Effect, Failure, catalogue::Entry};

/// A sliding window per session and tool.
pub struct Quotas {
    pub limiter: Arc<dyn RateLimiter>,
    pub default: Quota,
    pub per_tool: HashMap<String, Quota>,
}

impl Quotas {
    pub(crate) async fn admit(&self, call: &Call<'_>, entry: Entry<'_>, request_id: &RequestId) -> Result<(), Failure> {
        let Some(session) = &call.caller.session else {
            return Ok(());
        };
        let tool = entry.definition().name;
        let quota = self.per_tool.get(tool).copied().unwrap_or(self.default);
        // A person's answer has a window of its own: its question has been counted already.
        let is_answer =
            entry.definition().effect == Effect::Write && matches!(call.confirmation, Confirmation::Answered { .. });
        let key = [session.as_str(), ":", tool, if is_answer { ":answers" } else { "" }].concat();
        match self.limiter.admit(&key, quota, request_id).await {
            Ok(Admission::Admitted) => Ok(()),
            Ok(Admission::Refused { retry_after }) => {
                let seconds = (retry_after + Duration::from_nanos(999_999_999)).as_secs().max(1);
                let limit = format!("the quota of {} calls in {:?} is used up", quota.calls, quota.window);
                let english = format!("{limit}. Try again in {seconds} s.");
                let failure = Failure::in_language(entry.language(), ErrorCode::TooManyCalls, &english, limit);
                Err(Failure {
                    retry_after: Some(Duration::from_secs(seconds)),
                    ..failure
                })
            }
            Err(error) => Err(Failure::in_language(
                entry.language(),
                ErrorCode::Unavailable,
                "the quota cannot be checked now. Try again shortly.",
                format!("the quota cannot be checked: {error}"),
            )),
        }
    }
}
