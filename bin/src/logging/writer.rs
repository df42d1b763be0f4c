//! Writes the log from a thread of its own: a reader that stalls must not stall a point write.
//! tracing-appender would do, but that it reports its own troubles on standard output.

use std::{
    io::{self, Write},
    mem,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

const MAX_PENDING_BYTES: usize = 2 * 1024 * 1024;
/// Under load, the lines of this long go out in one system call.
const GATHER_FOR: Duration = Duration::from_millis(10);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Queue {
    pending: Mutex<Pending>,
    /// A new line wakes the writing thread, and so does the shutdown. That thread wakes the shutdown once it is drained.
    changed: Condvar,
}

#[derive(Default)]
struct Pending {
    text: Vec<u8>,
    lost_lines: usize,
    /// Everything is written, and the writing thread sleeps.
    is_drained: bool,
    is_shutting_down: bool,
}

pub(crate) struct Flusher(Arc<Queue>);

pub(super) fn start() -> (Arc<Queue>, Flusher) {
    let queue = Arc::<Queue>::default();
    let own = queue.clone();
    thread::spawn(move || own.write_out());
    (queue.clone(), Flusher(queue))
}

impl Queue {
    fn write_out(&self) {
        loop {
            let (text, lost) = self.next_lines();
            io::stderr().write_all(&text).ok();
            if lost > 0 {
                tracing::error!(lost, "log lines were lost, because standard error was not read");
            }
            drop(
                self.changed
                    .wait_timeout_while(self.lock(), GATHER_FOR, |pending| !pending.is_shutting_down),
            );
        }
    }

    fn next_lines(&self) -> (Vec<u8>, usize) {
        let mut pending = self.lock();
        while pending.text.is_empty() {
            pending.is_drained = true;
            self.changed.notify_all();
            pending = self.changed.wait(pending).unwrap_or_else(PoisonError::into_inner);
        }
        (mem::take(&mut pending.text), mem::take(&mut pending.lost_lines))
    }

    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut pending = self.lock();
        if pending.text.len() < MAX_PENDING_BYTES {
            pending.text.extend_from_slice(line);
        } else {
            pending.lost_lines += 1;
        }
        if mem::take(&mut pending.is_drained) {
            self.changed.notify_all();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut pending = self.lock();
        pending.is_shutting_down = true;
        self.changed.notify_all();
        drop(
            self.changed
                .wait_timeout_while(pending, FLUSH_TIMEOUT, |pending| !pending.is_drained),
        );
        Ok(())
    }
}

impl Drop for Flusher {
    fn drop(&mut self) {
        (&*self.0).flush().ok();
    }
}
