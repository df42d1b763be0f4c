//! The files view: labels and links, and nothing else.

use opsgate_domain::{
    records::{Record, ReplyData, Scalar},
    secret::REDACTED,
    tool::AllowList,
};
use serde::Serialize;

use super::{Presented, ViewError, assemble, markdown, row::Row};
use crate::Language;

#[derive(Serialize)]
struct Content<'a> {
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    label: &'a str,
    url: &'a str,
    /// The URL as Markdown needs it.
    #[serde(skip)]
    link_target: String,
}

pub(super) fn present(
    list: &AllowList,
    data: &ReplyData,
    language: Language,
    notes: Vec<String>,
) -> Result<Presented, ViewError> {
    let mut files = Vec::new();
    for record in &data.files {
        files.push(read_file(list, record)?);
    }
    let heading = if files.is_empty() {
        language.pick("There is no file.", "没有生成文件。")
    } else {
        language.pick("Files:\n", "已生成文件：\n")
    };
    let mut text = heading.to_owned();
    for file in &files {
        text.push_str("\n- [");
        markdown::push_text(&mut text, file.label);
        text.push_str(&format!("]({})", file.link_target));
    }
    assemble(Content { files }, text, notes)
}

fn read_file<'a>(list: &AllowList, record: &'a Record) -> Result<File<'a>, ViewError> {
    let row = Row::read(list, record, "a file")?;
    let (Scalar::Text(label), Scalar::Text(url)) = (row.value_of(list, "label"), row.value_of(list, "url")) else {
        return Err(ViewError::malformed("a file lacks its label or its url"));
    };
    if url.contains(REDACTED) {
        return Err(ViewError::malformed("a file's url holds the token"));
    }
    let Some(link_target) = markdown::link_target(url) else {
        return Err(ViewError::malformed("a file's url is not http or https"));
    };
    Ok(File {
        label,
        url,
        link_target,
    })
}
