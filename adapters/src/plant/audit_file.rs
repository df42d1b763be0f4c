//! `audit.jsonl`: opened anew for each line, so that processes can share it and it can be rotated.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;
use indexmap::IndexMap;
use opsgate_domain::{
    plant::{AuditEntry, AuditLog},
    store::StoreError,
};

use crate::private_file;

/// A disk that takes longer counts as one that cannot be written.
const APPEND_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct AuditFile(pub PathBuf);

#[derive(Default)]
pub struct AuditTrail {
    /// The last line of each write, with the time of its first.
    pub writes: Vec<AuditEntry>,
    pub unreadable_lines: Vec<usize>,
}

impl AuditFile {
    /// Whether a line could be appended. It writes none.
    pub fn check(&self) -> Result<(), StoreError> {
        private_file::open(&self.0)
            .map(drop)
            .map_err(|error| self.error(&error))
    }

    /// Reads the file a line at a time, and holds only the writes that are wanted.
    pub fn read(&self, is_wanted: impl Fn(&AuditEntry) -> bool) -> Result<AuditTrail, StoreError> {
        let file = match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(AuditTrail::default()),
            opened => opened.map_err(|error| self.error(&error))?,
        };
        let mut writes: IndexMap<String, AuditEntry> = IndexMap::new();
        let mut unreadable_lines = Vec::new();
        for (index, line) in BufReader::new(file).split(b'\n').enumerate() {
            let line = line.map_err(|error| self.error(&error))?;
            match serde_json::from_slice::<AuditEntry>(&line) {
                Ok(entry) => match writes.get_mut(&entry.request_id) {
                    Some(first) => {
                        *first = AuditEntry {
                            time: first.time,
                            ..entry
                        }
                    }
                    None if is_wanted(&entry) => drop(writes.insert(entry.request_id.clone(), entry)),
                    None => {}
                },
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(_) => unreadable_lines.push(index + 1),
            }
        }
        Ok(AuditTrail {
            writes: writes.into_values().collect(),
            unreadable_lines,
        })
    }

    fn error(&self, error: &io::Error) -> StoreError {
        StoreError(format!("{}: {error}", self.0.display()))
    }
}

#[async_trait]
impl AuditLog for AuditFile {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError> {
        let (path, entry) = (self.0.clone(), entry.clone());
        let appending = tokio::task::spawn_blocking(move || append(&path, &entry));
        let appended = async { tokio::time::timeout(APPEND_TIMEOUT, appending).await?? };
        appended.await.map_err(|error| self.error(&error))
    }
}

fn append(path: &Path, entry: &AuditEntry) -> io::Result<()> {
    let mut file = private_file::open(path)?;

    let is_new = file.metadata()?.len() == 0;
    // A full disk or a power cut may have left half a line, which must not swallow this one.
    let mut line = if is_new || last_byte(&mut file)? == b'\n' {
        Vec::new()
    } else {
        vec![b'\n']
    };
    serde_json::to_writer(&mut line, entry)?;
    line.push(b'\n');
    // One appending write, so the lines of several processes do not mix.
    file.write_all(&line)?;
    file.sync_data()?;
    #[cfg(unix)]
    if let Some(folder) = path.parent().filter(|_| is_new) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

fn last_byte(file: &mut File) -> io::Result<u8> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(u8::from_le_bytes(last))
}
