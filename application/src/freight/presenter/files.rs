//! The files view: labels and links, and nothing else.

use opsgate_domain::{
    freight::{FreightData, FreightError, Record, Scalar},
    secret::REDACTED,
};
use serde::Serialize;

use super::{malformed, presented, values};
use crate::{
    Presented,
    freight::{allow_list::AllowList, markdown},
};

#[derive(Serialize)]
struct Content<'a> {
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    label: &'a str,
    url: &'a str,
    #[serde(skip)]
    target: String,
}

pub(super) fn files(list: &AllowList, data: &FreightData) -> Result<Presented, FreightError> {
    let files = data
        .files
        .iter()
        .map(|record| file(list, record))
        .collect::<Result<Vec<_>, _>>()?;
    let mut text = if files.is_empty() {
        "没有生成文件。"
    } else {
        "已生成文件：\n"
    }
    .to_owned();
    for File { label, target, .. } in &files {
        text.push_str("\n- [");
        markdown::push_text(&mut text, label);
        text.extend(["](", target, ")"]);
    }
    presented(Content { files }, text, None)
}

fn file<'a>(list: &AllowList, record: &'a Record) -> Result<File<'a>, FreightError> {
    let [Scalar::Text(label), Scalar::Text(url)] = values(list, "a file", record, ["label", "url"])? else {
        return Err(malformed("a file lacks its label or its url"));
    };
    if url.contains(REDACTED) {
        return Err(malformed("a file's url holds the employee's token"));
    }
    let target = markdown::link_target(url).ok_or(malformed("a file's url is not http or https"))?;
    Ok(File { label, url, target })
}
