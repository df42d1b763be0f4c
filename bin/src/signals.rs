//! The request to stop.

use std::io;

use tokio_util::sync::CancellationToken;

/// From now on a signal no longer ends the process, but fires the token.
pub(crate) fn stop_token() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    // A macro, because on Windows each signal has a type of its own.
    macro_rules! stop_on {
        ($($signal:expr),+) => {$({
            let (mut signal, stop) = ($signal?, stop.clone());
            tokio::spawn(async move {
                signal.recv().await;
                stop.cancel();
            });
        })+};
    }
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        stop_on!(
            signal(SignalKind::terminate()),
            signal(SignalKind::interrupt()),
            signal(SignalKind::hangup())
        );
    }
    #[cfg(windows)]
    {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        stop_on!(ctrl_c(), ctrl_break(), ctrl_close());
    }
    Ok(stop)
}
