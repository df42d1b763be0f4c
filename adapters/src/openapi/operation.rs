//! One method on one path.

use opsgate_domain::secret::looks_like_a_credential;
use serde_json::Value;
use url::Url;

use super::{
    Document,
    document::{list_at, members_at, text_at},
    words::{self, one_line},
};
use crate::rest::text_of;

const METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE"];
const SUMMARY_CHARS: usize = 80;

pub struct Operation<'a> {
    pub method: &'static str,
    pub path: &'a str,
    pub(super) document: &'a Document,
    pub(super) path_item: &'a Value,
    pub(super) node: &'a Value,
}

impl Document {
    /// By path, and then by method.
    pub fn operations(&self) -> Vec<Operation<'_>> {
        let mut operations = Vec::new();
        for (path, item) in self.paths() {
            let Some(path_item) = self.resolved(item) else { continue };
            for method in METHODS {
                let mut members = path_item.as_object().into_iter().flatten();
                if let Some((_, node)) = members.find(|(key, _)| key.eq_ignore_ascii_case(method)) {
                    operations.push(Operation {
                        method,
                        path,
                        document: self,
                        path_item,
                        node,
                    });
                }
            }
        }
        operations
    }

    /// Those whose operations cannot be seen, because they are behind a `$ref` that leads out of the file or nowhere.
    pub fn unreadable_paths(&self) -> Vec<&str> {
        let unreadable = self.paths().filter(|(_, item)| self.resolved(item).is_none());
        unreadable.map(|(path, _)| path.as_str()).collect()
    }

    fn paths(&self) -> impl Iterator<Item = (&String, &Value)> {
        let paths = self.top("paths").and_then(Value::as_object).into_iter().flatten();
        paths.filter(|(path, _)| !path.starts_with("x-"))
    }
}

impl<'a> Operation<'a> {
    /// Empty if it has none.
    pub fn operation_id(&self) -> String {
        let id = self.node.get("operationId").filter(|id| !id.is_null());
        id.map(text_of).unwrap_or_default()
    }

    /// Such as `GET /pets/{id}`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn tags(&self) -> Vec<String> {
        list_at(self.node, "tags").iter().map(text_of).collect()
    }

    pub fn summary(&self) -> String {
        one_line(text_at(self.node, "summary"), SUMMARY_CHARS)
    }

    /// Why a GET may be more than a harmless read, by its name and its path.
    pub fn doubt(&self) -> Option<&'static str> {
        let last_word = self
            .path
            .rsplit('/')
            .find(|segment| !segment.is_empty() && !segment.starts_with('{'));
        if words::name_acts(&self.operation_id()) || words::name_acts(&self.summary()) || words::path_acts(self.path) {
            Some("its name or path says that it acts")
        } else if last_word.is_some_and(looks_like_a_credential) {
            Some("its path says that it hands out a credential")
        } else {
            None
        }
    }

    /// What stands between the host and the path. It is empty, or starts with `/`.
    pub(super) fn base_path(&self) -> String {
        let servers = [
            self.node.get("servers"),
            self.path_item.get("servers"),
            self.document.top("servers"),
        ];
        let path = match servers.into_iter().find_map(|servers| servers?.get(0)) {
            Some(server) => path_of_server(server),
            None => self.document.top("basePath").map(text_of).unwrap_or_default(),
        };
        match path.trim().trim_matches('/') {
            "" => String::new(),
            path => format!("/{path}"),
        }
    }

    /// A Swagger 2.0 list of media types, which is the operation's own or else the file's.
    pub(super) fn media_types(&self, key: &str) -> Vec<&'a str> {
        let stated = self.node.get(key).or(self.document.top(key));
        stated
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }
}

fn path_of_server(server: &Value) -> String {
    let mut address = text_at(server, "url").to_owned();
    for (name, variable) in members_at(server, "variables").take(20) {
        let default = variable.get("default").map(text_of).unwrap_or_default();
        address = address.replacen(&format!("{{{name}}}"), &default, 1);
    }
    let first = address.split('/').next().unwrap_or_default();
    let starts_with_a_host = first == "localhost" || first.trim_matches('.').contains(['.', ':', '{']);
    match (Url::parse(&address), address.split_once("//")) {
        (Ok(url), _) if url.has_host() => url.path().to_owned(),
        // A host that is still a template, or one without a scheme.
        (_, Some((_, host_and_path))) => host_and_path.split_once('/').unwrap_or_default().1.to_owned(),
        _ if address.starts_with('/') || !starts_with_a_host => address.trim_start_matches("./").to_owned(),
        _ => address.split_once('/').unwrap_or_default().1.to_owned(),
    }
}

pub(super) fn is_json(media_type: &str) -> bool {
    let media_type = media_type.to_lowercase();
    media_type.contains("json") || media_type.starts_with("*/*")
}
