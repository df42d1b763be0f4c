//! The request to stop.

use std::io;

use tokio_util::sync::CancellationToken;

/// From now on, the signal no longer ends the process, but fires the token.
/// It is a macro because on Windows each signal has a type of its own.
macro_rules! on_signal {
    ($signal:expr, $stop:expr) => {{
        let (mut signal, stop) = ($signal?, $stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }};
}

/// For a command that belongs to a terminal or a client, and stops when that hangs up.
pub(crate) fn stop_token() -> io::Result<CancellationToken> {
    let stop = server_stop_token()?;
    #[cfg(unix)]
    on_signal!(
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()),
        stop
    );
    Ok(stop)
}

#[cfg(unix)]
pub(crate) fn server_stop_token() -> io::Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let stop = CancellationToken::new();
    on_signal!(signal(SignalKind::terminate()), stop);
    on_signal!(signal(SignalKind::interrupt()), stop);
    // Operators send SIGHUP to have a server read its settings, which it does for each write anyway. Once tokio has
    // listened for a signal, that signal no longer ends the process.
    drop(signal(SignalKind::hangup())?);
    Ok(stop)
}

#[cfg(windows)]
pub(crate) fn server_stop_token() -> io::Result<CancellationToken> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let stop = CancellationToken::new();
    on_signal!(ctrl_c(), stop);
    on_signal!(ctrl_break(), stop);
    on_signal!(ctrl_close(), stop);
    Ok(stop)
}
