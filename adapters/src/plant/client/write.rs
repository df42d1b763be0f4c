use async_trait::async_trait;
use opsgate_domain::plant::{Delivery, PlantAccess, ReadyWrite};

use super::{Code, PlantResponse, WRITE, no_reply};
use crate::upstream::HeldRequest;

pub(super) struct ConnectedWrite {
    pub request: HeldRequest,
    pub access: PlantAccess,
    pub expired_token_codes: Vec<i64>,
}

#[async_trait]
impl ReadyWrite for ConnectedWrite {
    async fn send(self: Box<Self>) -> Delivery {
        let PlantAccess {
            context,
            project,
            token,
        } = &self.access;
        match self.request.send(context.deadline).await {
            Ok(reply) => delivery(
                PlantResponse::read(reply, WRITE, project, Some(token)),
                &self.expired_token_codes,
            ),
            Err(error) => Delivery::Unknown(no_reply(WRITE, error)),
        }
    }
}

fn delivery(response: PlantResponse<'_>, expired_token_codes: &[i64]) -> Delivery {
    if !response.is_2xx() {
        let error = response.unexpected(&response.text);
        return match response.status {
            401 => Delivery::Unauthorized(error),
            _ if response.status_refuses() => Delivery::Refused(error),
            _ => Delivery::Unknown(error),
        };
    }
    match (&response.fields.state, &response.fields.errcode) {
        (Code::Zero, Code::Zero | Code::Absent) => Delivery::Accepted(response.text),
        (Code::Other(state), _) => {
            Delivery::Refused(response.code_error("state", state, response.fields.state_info.as_deref()))
        }
        (_, Code::Other(errcode)) => match response.errcode_error(errcode, expired_token_codes) {
            // Unlike HTTP 401, such a code does not prove that the platform left the batch alone.
            error if error.is_token_expired => Delivery::Refused(error),
            // Any other code than the write's own `state` may be that of a proxy that gave up waiting.
            error => Delivery::Unknown(error),
        },
        (Code::Absent, _) => Delivery::Unknown(response.unexpected(&response.text)),
    }
}
