//! Two ways to use the pages: plain HTTP with cookies, which can also forge, and a real Chromium.

use std::{collections::BTreeMap, process::Command};

use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::{NEW, Pipe, assert_holds, http_client, repository_file};

/// It follows no redirect.
#[derive(Clone)]
pub(crate) struct Visitor {
    /// What its browser takes for the gateway's origin.
    pub origin: String,
    /// Where its requests go.
    pub instance: String,
    pub cookies: BTreeMap<String, String>,
}

#[derive(Debug)]
pub(crate) struct Seen {
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

impl Visitor {
    pub(crate) fn at(origin: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            instance: origin.to_owned(),
            cookies: BTreeMap::new(),
        }
    }

    pub(crate) async fn get(&mut self, target: &str) -> Seen {
        self.send(http_client().get(self.url(target))).await
    }

    /// As one of the gateway's own forms would.
    pub(crate) async fn post(&mut self, target: &str, fields: &[(&str, &str)]) -> Seen {
        self.send(self.bare_post(target, fields).header("origin", &self.origin))
            .await
    }

    pub(crate) fn bare_post(&self, target: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let post = http_client().post(self.url(target));
        post.header("content-type", "application/x-www-form-urlencoded")
            .body(encoded(fields))
    }

    pub(crate) async fn send(&mut self, request: RequestBuilder) -> Seen {
        let cookies = Vec::from_iter(self.cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
        let (_, host) = self.origin.split_once("://").unwrap();
        let response = request
            .header("cookie", cookies)
            .header("host", host)
            .send()
            .await
            .unwrap();
        for line in response.headers().get_all("set-cookie") {
            let (name, value) = line
                .to_str()
                .unwrap()
                .split(';')
                .next()
                .unwrap()
                .split_once('=')
                .unwrap();
            self.cookies.insert(name.to_owned(), value.to_owned());
        }
        self.cookies.retain(|_, value| !value.is_empty());
        Seen {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            // These wrap each piece of foreign text, and would split the words that tests look for.
            html: response
                .text()
                .await
                .unwrap()
                .replace("<bdi>", "")
                .replace("</bdi>", ""),
        }
    }

    fn url(&self, target: &str) -> String {
        [&self.instance, target.strip_prefix(&self.origin).unwrap_or(target)].concat()
    }
}

impl Seen {
    #[track_caller]
    pub(crate) fn says(self, status: u16, words: &str) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        assert_holds(&self.html, words);
        self
    }

    #[track_caller]
    pub(crate) fn location(&self) -> &str {
        assert_eq!(self.status, 303, "{self:?}");
        self.header("location")
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.html).unwrap()
    }

    /// What stands after `start`, up to the next quote or tag.
    #[track_caller]
    pub(crate) fn after(&self, start: &str) -> String {
        let (_, rest) = self
            .html
            .split_once(start)
            .unwrap_or_else(|| panic!("no {start} in {}", self.html));
        rest.split(['"', '<', '&']).next().unwrap().to_owned()
    }
}

pub(crate) fn encoded(fields: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish()
}

/// Empty if the address lacks it.
pub(crate) fn parameter(address: &str, name: &str) -> String {
    let url = url::Url::parse(address).unwrap();
    url.query_pairs()
        .find(|(own, _)| own == name)
        .unwrap_or_default()
        .1
        .into_owned()
}

/// Driven through `tests/interop/browser.mjs`. Each step gives the page's `url` and `text`.
pub(crate) struct Chromium(Pipe);

impl Chromium {
    pub(crate) async fn start() -> Self {
        let mut command = Command::new("node");
        command.arg(repository_file("tests/interop/browser.mjs"));
        Self(Pipe::start(command, NEW))
    }

    pub(crate) async fn step(&mut self, step: Value) -> Value {
        self.0.send(&step).await;
        let page = self.0.receive().await;
        assert_eq!(page["error"], Value::Null, "{step}: {page}");
        page
    }

    /// Another person's browser, with no cookie.
    pub(crate) async fn become_a_stranger(&mut self) {
        self.step(json!({"forget": true})).await;
    }

    pub(crate) async fn open(&mut self, url: &str) -> Value {
        self.step(json!({"open": url})).await
    }

    pub(crate) async fn click(&mut self, selector: &str) -> Value {
        self.step(json!({"click": selector})).await
    }

    pub(crate) async fn fill(&mut self, selector: &str, text: &str) {
        self.step(json!({"fill": selector, "text": text})).await;
    }

    /// Loads the page again in both languages, widths and colour schemes. axe must find no fault, and nothing may stick
    /// out sideways. The variable `SCREENSHOTS` names a folder for pictures.
    pub(crate) async fn inspect(&mut self, name: &str) {
        assert_eq!(self.step(json!({"inspect": name})).await["faults"], json!([]), "{name}");
    }

    pub(crate) async fn finish(self) {
        self.0.finish().await;
    }
}

#[track_caller]
pub(crate) fn assert_shows(page: &Value, words: &str) {
    assert_holds(page["text"].as_str().unwrap(), words);
}
