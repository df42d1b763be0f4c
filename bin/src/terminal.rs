//! Results on standard output, everything else on standard error. Foreign text stays text.

use std::{
    io::{self, BufWriter, Write},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use comfy_table::{Table, presets::NOTHING};
use indicatif::ProgressBar;
use opsgate_domain::text::printable;
use serde::Serialize;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();

/// Prints a result. Unprintable characters are spelt as JSON spells them, so JSON stays valid.
pub(crate) fn print(text: &str) -> io::Result<()> {
    write_lines(BufWriter::new(io::stdout().lock()), text)
}

/// Prints one line that starts with a highlighted word, in colour only where colour is wanted.
pub(crate) fn print_marked(style: Style, mark: &str, text: &str) -> io::Result<()> {
    writeln!(
        anstream::stdout(),
        "{style}{}{style:#}{}",
        printable(mark),
        printable(text)
    )
}

pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

/// Prints the result of a command that lists: as JSON, as a table, or as a note that there is nothing.
pub(crate) fn print_list<Item: Serialize, const N: usize>(
    items: &[Item],
    as_json: bool,
    headers: [&str; N],
    row: fn(&Item) -> [String; N],
    if_empty: &str,
) -> io::Result<()> {
    if as_json {
        print_json(&items)
    } else if items.is_empty() {
        note(if_empty);
        Ok(())
    } else {
        print_table(headers, items.iter().map(row))
    }
}

pub(crate) fn print_table<const N: usize>(
    headers: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(NOTHING).set_header(headers);
    table.add_rows(
        rows.into_iter()
            .map(|row| row.map(|cell| printable(&cell).into_owned())),
    );
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    print(&table.trim_fmt())
}

/// Tells the person something that is not a result. Nobody may be listening, which is no failure.
pub(crate) fn note(text: &str) {
    write_lines(io::stderr().lock(), text).ok();
}

pub(crate) fn error(text: &str) {
    write!(anstream::stderr(), "{BAD}error:{BAD:#} ").ok();
    note(text);
}

fn write_lines(mut out: impl Write, text: &str) -> io::Result<()> {
    if text.is_empty() {
        writeln!(out)?;
    }
    for line in text.lines() {
        // A tab is harmless, and between the tokens of JSON it must stay a tab.
        writeln!(
            out,
            "{}",
            line.split('\t').map(printable).collect::<Vec<_>>().join("\t")
        )?;
    }
    out.flush()
}

/// Shows a sign of life on a terminal while `work` runs.
pub(crate) async fn while_waiting<T>(what: &str, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_message(printable(what).into_owned());
    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome = work.await;
    spinner.finish_and_clear();
    outcome
}
