//! MCP on a pair of byte streams, for the one local caller.

use std::{io, sync::Arc};

use opsgate_application::Gateway;
use opsgate_domain::access::Caller;
pub use rmcp::transport::io::stdio_pipes as standard_streams;
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Channel, MAX_REQUEST_BYTES, Scope, handler::Handler};

/// Serves until the input ends or `stop` fires, and then until the calls in flight are done. The end of the input fires `stop`.
pub async fn serve<R, W>(
    gateway: Arc<Gateway>,
    caller: Caller,
    (input, output): (R, W),
    stop: &CancellationToken,
) -> io::Result<()>
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Send + Unpin + 'static,
{
    let calls = TaskTracker::new();
    calls.close();
    let inner = AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_REQUEST_BYTES);
    let transport = Draining {
        inner,
        caller: Arc::new(caller),
        calls: calls.clone(),
        input_ended: stop.clone(),
    };
    let served = match Handler(gateway).serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // rmcp's own text quotes the client's message.
        Err(_) => Err(io::Error::other("the client did not open with a valid MCP request")),
    };
    calls.wait().await;
    served
}

/// Attaches the caller to each request, and holds back the end of input until the calls are
/// done: after it, rmcp would give them only five seconds.
struct Draining<T> {
    inner: T,
    caller: Arc<Caller>,
    calls: TaskTracker,
    input_ended: CancellationToken,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Draining<T> {
    type Error = T::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let received = self.input_ended.run_until_cancelled(self.inner.receive()).await;
        let Some(mut message) = received.flatten() else {
            self.input_ended.cancel();
            self.calls.wait().await;
            return None;
        };
        let scope = Scope {
            caller: self.caller.clone(),
            channel: Channel::Stdio {
                input_ended: self.input_ended.clone(),
            },
            _in_flight: is_about_tools(&message).then(|| self.calls.token()),
        };
        message.insert_extension(Arc::new(scope));
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}

/// Only these requests end by themselves. rmcp holds on to the opening one, and to a subscription, while it serves.
fn is_about_tools(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, ClientJsonRpcMessage::Request(request) if request.request.method().starts_with("tools/"))
}
