use anstyle::Style;

use crate::{error::Error, terminal};

/// Prints one line per check, as soon as it is known.
#[derive(Default)]
pub(super) struct Report {
    failures: usize,
}

impl Report {
    pub(super) fn ok(&self, check: &str, finding: &str) {
        line(terminal::GOOD, "ok  ", &format!("{check}: {finding}"));
    }

    pub(super) fn warn(&self, check: &str, finding: &str, mend: &str) {
        line(terminal::DOUBTFUL, "warn", &format!("{check}: {finding}. {mend}"));
    }

    pub(super) fn fail(&mut self, check: &str, cause: &str, mend: &str) {
        self.failures += 1;
        line(terminal::BAD, "FAIL", &format!("{check}: {cause}. {mend}"));
    }

    pub(super) fn has_passed(&self) -> bool {
        self.failures == 0
    }

    pub(super) fn verdict(self) -> Result<(), Error> {
        match self.failures {
            0 => Ok(()),
            count => Err(Error::Failed(format!(
                "{count} check(s) failed. Mend them as shown, and run `opsgate doctor` again."
            ))),
        }
    }
}

fn line(style: Style, mark: &str, text: &str) {
    // The verdict must reach the exit status, even if nobody reads the lines.
    terminal::print_marked(style, mark, &format!("  {text}")).ok();
}
