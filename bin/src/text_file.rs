//! Reads a file that a person wrote or saved.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

const MAX_BYTES: u64 = 32 * 1024 * 1024;

/// Its errors name the file.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let name = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| io::Error::new(error.kind(), format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("{name} is larger than the limit of 32 MiB")));
    }
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        return Err(io::Error::other(format!("{name} is not UTF-8. Save it as UTF-8")));
    }
    Ok(text.into_owned())
}
