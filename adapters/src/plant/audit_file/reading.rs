//! Reads audit files from their ends, the newest file first.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use opsgate_domain::{
    plant::{AuditEntry, History, HistoryQuery, HistorySearch},
    store::StoreError,
};

use super::file_error;

const BUFFER_BYTES: usize = 64 * 1024;
/// How far into a file to look for a line that says how old the file is.
const DATING_BYTES: u64 = 1024 * 1024;

/// The file, if it exists, and those beside it whose names start with its name, such as `audit.jsonl.1`.
pub(super) fn with_rotated_forms(path: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let (folder, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
    let entries = match folder.read_dir() {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(file_error(folder, error)),
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(|error| file_error(folder, error))?;
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(name.as_encoded_bytes())
        {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// One broken file must not hide the others.
pub(super) fn search(files: &[PathBuf], query: HistoryQuery) -> History {
    // By content, because rotation tools number and date their files in opposite orders.
    let mut dated_files: Vec<_> = files
        .iter()
        .map(|path| (first_time(path).ok().flatten(), path))
        .collect();
    dated_files.sort_by(|(time, path), (other_time, other_path)| other_time.cmp(time).then(path.cmp(other_path)));

    let mut search = HistorySearch::new(query);
    let mut broken_files = Vec::new();
    for (time, path) in dated_files {
        // A file of unknown age may be the newest.
        if (time.is_none() || !search.is_done())
            && let Err(error) = read_backwards(path, &mut search)
        {
            broken_files.push(file_error(path, error).to_string());
        }
    }
    History {
        broken_files,
        ..search.finish()
    }
}

fn first_time(path: &Path) -> io::Result<Option<Timestamp>> {
    let file = File::open(path)?;
    let content: Box<dyn Read> = if is_gzipped(path) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    for line in BufReader::new(content.take(DATING_BYTES)).split(b'\n') {
        if let Ok(entry) = serde_json::from_slice::<AuditEntry>(&line?) {
            return Ok(Some(entry.time));
        }
    }
    Ok(None)
}

fn read_backwards(path: &Path, search: &mut HistorySearch) -> io::Result<()> {
    let mut file = File::open(path)?;
    if is_gzipped(path) {
        // A compressed stream can only be read forwards.
        let mut unpacked = tempfile::tempfile()?;
        io::copy(&mut MultiGzDecoder::new(file), &mut unpacked)?;
        file = unpacked;
    }
    let source = path.display().to_string();
    let mut unread = file.metadata()?.len();
    // The end of a line whose start is still to be read.
    let mut line_end = Vec::new();
    while unread > 0 {
        let mut block = vec![0; unread.min(BUFFER_BYTES.max(line_end.len()) as u64) as usize];
        unread -= block.len() as u64;
        file.seek(SeekFrom::Start(unread))?;
        file.read_exact(&mut block)?;
        block.append(&mut line_end);
        while let Some(line_break) = memchr::memrchr(b'\n', &block) {
            search.take_line(&source, block.split_at(line_break).1);
            block.truncate(line_break);
            if search.is_done() {
                return Ok(());
            }
        }
        line_end = block;
    }
    search.take_line(&source, &line_end);
    Ok(())
}

fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}
