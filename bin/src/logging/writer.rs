//! Writes the log from a thread of its own: a reader that stalls must not stall a point write.
//! tracing-appender would do, but that it reports its own troubles on standard output.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, SyncSender},
    },
    thread::{self, Thread},
    time::Duration,
};

const QUEUED_LINES: usize = 16 * 1024;
/// Under load, the lines of this long go out in one system call.
const GATHER_FOR: Duration = Duration::from_millis(5);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Queue {
    messages: SyncSender<Message>,
    lost_lines: AtomicUsize,
}

pub(crate) struct Flusher {
    queue: Arc<Queue>,
    writer: Thread,
}

enum Message {
    Line(Vec<u8>),
    /// The sender is dropped once all before it is written.
    Flush(mpsc::Sender<()>),
}

pub(super) fn start() -> (Arc<Queue>, Flusher) {
    let (messages, received) = mpsc::sync_channel(QUEUED_LINES);
    let queue = Arc::new(Queue { messages, lost_lines: AtomicUsize::new(0) });
    let own = queue.clone();
    let writer = thread::spawn(move || write_out(&received, &own.lost_lines)).thread().clone();
    (queue.clone(), Flusher { queue, writer })
}

fn write_out(received: &Receiver<Message>, lost_lines: &AtomicUsize) {
    while let Ok(first) = received.recv() {
        let (mut text, mut waiting) = (Vec::new(), Vec::new());
        for message in [first].into_iter().chain(received.try_iter().take(QUEUED_LINES)) {
            match message {
                Message::Line(line) => text.extend(line),
                Message::Flush(done) => waiting.push(done),
            }
        }
        io::stderr().write_all(&text).ok();
        waiting.clear();
        if let lost @ 1.. = lost_lines.swap(0, Ordering::Relaxed) {
            tracing::error!(lost, "log lines were lost, because standard error was not read");
        }
        // Cut short by a flush.
        thread::park_timeout(GATHER_FOR);
    }
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.messages.try_send(Message::Line(line.to_vec())).is_err() {
            self.lost_lines.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Flusher {
    fn drop(&mut self) {
        let (done, written) = mpsc::channel();
        self.queue.messages.try_send(Message::Flush(done)).ok();
        self.writer.unpark();
        written.recv_timeout(FLUSH_TIMEOUT).ok();
    }
}
