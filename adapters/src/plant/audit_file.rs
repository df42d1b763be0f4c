//! `audit.jsonl`: opened anew for each line, so that processes can share it and it can be rotated.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;

use opsgate_domain::{
    plant::{AuditEntry, AuditFilter, AuditLines, AuditLog},
    store::StoreError,
};

use crate::store::private_file;

/// A disk that takes longer counts as one that cannot be written.
const APPEND_TIMEOUT: Duration = Duration::from_secs(5);

pub struct AuditFile(pub PathBuf);

impl AuditFile {
    fn error(&self, error: io::Error) -> StoreError {
        StoreError::new(format!("{}: {error}", self.0.display()))
    }
}

#[async_trait]
impl AuditLog for AuditFile {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError> {
        let (path, entry) = (self.0.clone(), entry.clone());
        let appending = tokio::task::spawn_blocking(move || append(&path, &entry));
        let appended = async { tokio::time::timeout(APPEND_TIMEOUT, appending).await?? };
        appended.await.map_err(|error| self.error(error))
    }

    async fn check(&self) -> Result<(), StoreError> {
        private_file::open(&self.0).map(drop).map_err(|error| self.error(error))
    }

    async fn read(&self, filter: &AuditFilter) -> Result<AuditLines, StoreError> {
        read(&self.0, filter).map_err(|error| self.error(error))
    }
}

fn read(path: &Path, filter: &AuditFilter) -> io::Result<AuditLines> {
    let mut lines = AuditLines::default();
    if !path.try_exists()? {
        return Ok(lines);
    }
    for (number, line) in (1..).zip(BufReader::new(File::open(path)?).split(b'\n')) {
        let line = line?;
        match serde_json::from_slice(&line) {
            Ok(entry) if filter.takes(&entry) => lines.entries.push(entry),
            Ok(_) => {}
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(_) => lines.unreadable.push(number),
        }
    }
    Ok(lines)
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
    if is_new && let Some(folder) = path.parent() {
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
