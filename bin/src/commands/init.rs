use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
};

use crate::{config::ConfigFile, error::Error, terminal};

const TEMPLATE: &str = include_str!("../config/template.toml");

pub(super) fn run(file: &ConfigFile, demo: bool) -> Result<(), Error> {
    if demo {
        return Err(Error::Usage(
            "the demo needs no configuration. Run `opsgate init` without --demo.".to_owned(),
        ));
    }
    let path = file.path.display();
    let mut options = OpenOptions::new();
    // The file will hold passwords.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let created =
        fs::create_dir_all(file.folder()).and_then(|()| options.write(true).create_new(true).open(&file.path));
    created
        .and_then(|mut new| new.write_all(TEMPLATE.as_bytes()))
        .map_err(|error| {
            Error::Failed(match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    format!("{path} exists already, and is left as it is. Edit it, or name another with --config.")
                }
                _ => format!("cannot write {path}: {error}. Name another place with --config."),
            })
        })?;
    terminal::print(&path.to_string())?;
    terminal::note(
        "Written. Next, add a plant with `opsgate project add` or fill in [freight], then run `opsgate doctor`.",
    );
    Ok(())
}
