use std::{
    process::{Child, Command, Stdio},
    time::Duration,
};

use tempfile::NamedTempFile;

use super::eventually;

/// A background process whose output goes to a file. It ends with the test.
pub(crate) struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = log.reopen().unwrap();
        let started = command
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn();
        Self {
            child: started.unwrap_or_else(|error| panic!("{:?} does not start: {error}", command.get_program())),
            log,
        }
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    pub(crate) async fn wait_for(&self, words: &str) {
        let waiting = eventually(words, async || self.log().contains(words));
        tokio::time::timeout(Duration::from_secs(50), waiting)
            .await
            .unwrap_or_else(|_| panic!("{words:?} never came in:\n{}", self.log()));
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(self.id(), name);
    }

    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub(crate) async fn exit_status(&mut self) -> Option<i32> {
        eventually("the exit", async || self.child.try_wait().unwrap().is_some()).await;
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    /// Asks first: a killed nginx leaves its workers behind, and a killed gateway no coverage.
    fn drop(&mut self) {
        if cfg!(unix) && matches!(self.child.try_wait(), Ok(None)) {
            self.signal("TERM");
            for _ in 0..200 {
                if matches!(self.child.try_wait(), Ok(None)) {
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
        }
        self.kill();
    }
}

pub(crate) fn signal(process: u32, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}

/// A loopback port that nothing listens on. It is below the range that the system hands out, so
/// no other test's connection takes it in the meantime.
pub(crate) fn free_port() -> u16 {
    static NEXT: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 100) as u16 * 200;
    let candidates = std::iter::repeat_with(|| first + NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    candidates
        .take(200)
        .find(|port| std::net::TcpStream::connect(("127.0.0.1", *port)).is_err())
        .unwrap()
}
