//! Gives the back end's options and files our keys.

use compact_str::CompactString;
use opsgate_domain::{
    backend::BaseUrl,
    records::{Record, Scalar, value_in},
    text::is_unprintable,
};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{FileKeys, OptionKeys};

impl OptionKeys {
    pub(super) fn apply(&self, option: Record) -> Record {
        renamed(
            option,
            &[("value", &self.value), ("label", &self.label), ("code", &self.code)],
        )
    }
}

impl FileKeys {
    pub(super) fn apply(&self, mut file: Record, back_end: &BaseUrl) -> Record {
        self.make_url_absolute(&mut file, back_end);
        let mut file = renamed(file, &[("url", &self.url), ("label", &self.label)]);
        let text = |key| {
            value_in(&file, key)
                .and_then(Scalar::to_text)
                .filter(|text| !text.is_empty())
        };
        let is_nested = file.iter().any(|(key, value)| key == "label" && value.is_none());
        if let Some(label) = text("label")
            .or_else(|| file_name(&text("url")?))
            .filter(|_| !is_nested)
        {
            file.push(("label".into(), Some(Scalar::Text(label.into()))));
        }
        file
    }

    pub(super) fn make_url_absolute(&self, record: &mut Record, back_end: &BaseUrl) {
        let base = self.base_url.as_ref().unwrap_or(back_end);
        for (_, value) in record.iter_mut().filter(|(key, _)| *key == self.url) {
            if let Some(Scalar::Text(url)) = value
                && is_relative(url)
                && let Ok(absolute) = base.join("/").join(url)
            {
                *url = absolute.as_str().into();
            }
        }
    }
}

/// `names` has pairs of our key and theirs. A key of theirs that happens to be one of ours is dropped.
fn renamed(mut record: Record, names: &[(&str, &String)]) -> Record {
    if names.iter().all(|(ours, theirs)| ours == theirs) {
        return record;
    }
    let mut with_our_keys = Record::new();
    for (ours, theirs) in names {
        if let Some((_, value)) = record.iter().rfind(|(key, _)| key == theirs) {
            with_our_keys.push((CompactString::from(*ours), value.clone()));
        }
    }
    record.retain(|(key, _)| names.iter().all(|(ours, theirs)| key != ours && key != theirs));
    record.extend(with_our_keys);
    record
}

/// A word such as 生成失败 is no link, although it could be resolved like one.
fn is_relative(url: &str) -> bool {
    let has_extension = url
        .rsplit_once('.')
        .is_some_and(|(_, rest)| rest.starts_with(char::is_alphanumeric));
    (url.contains('/') || has_extension)
        && !url.contains(is_unprintable)
        && Url::parse(url) == Err(url::ParseError::RelativeUrlWithoutBase)
}

fn file_name(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let name = url
        .path_segments()?
        .rfind(|segment| !segment.is_empty())
        .or(url.host_str())?;
    Some(percent_decode_str(name).decode_utf8_lossy().into_owned())
}
