//! A route's path, in which `{argument}` stands for one segment.

use std::str::FromStr;

use opsgate_domain::{backend::BaseUrl, rest::Unsendable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_with::DeserializeFromStr;

/// All but what RFC 3986 calls unreserved.
const ENCODED_IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// It starts with `/`, and may have a query.
#[derive(Clone, DeserializeFromStr)]
pub struct Route(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Literal(String),
    Argument(String),
}

impl Route {
    /// A path of our own making, without arguments.
    pub fn fixed(path: String) -> Self {
        Self(vec![Piece::Literal(path)])
    }

    /// Puts a base path in front, unless the back end's address already ends with it.
    pub fn below(mut self, base_path: &str, base_url: Option<&BaseUrl>) -> Self {
        let base_path = format!("/{}", base_path.trim().trim_matches('/'));
        let is_in_address = base_url.is_some_and(|address| address.url().path().ends_with(&base_path));
        if base_path != "/" && !is_in_address {
            self.0.insert(0, Piece::Literal(base_path));
        }
        self
    }

    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Argument(name) => Some(name.as_str()),
            Piece::Literal(_) => None,
        })
    }

    /// The names of the parameters in its own query, such as `s` in `/index.php?s=/api/track`.
    pub(super) fn query_names(&self) -> Vec<String> {
        let filled = self.fill(|_| String::new());
        let (_, query) = filled.split_once('?').unwrap_or_default();
        url::form_urlencoded::parse(query.as_bytes())
            .map(|(name, _)| name.into_owned())
            .collect()
    }

    /// `segment_for` gives an argument's encoded value.
    pub(crate) fn fill(&self, segment_for: impl Fn(&str) -> String) -> String {
        let mut path = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => path.push_str(text),
                Piece::Argument(name) => path.push_str(&segment_for(name)),
            }
        }
        path
    }
}

/// Servers decode a path before they route, some twice, so encoding alone would not keep these in their segment.
pub(super) fn segment(value: &str) -> Result<String, Unsendable> {
    if ["", ".", ".."].contains(&value) || value.contains(['/', '\\', '%']) {
        return Err(Unsendable::NotAPathSegment);
    }
    Ok(utf8_percent_encode(value, ENCODED_IN_A_SEGMENT).to_string())
}

impl FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNPAIRED: &str = "has a brace without its partner. Write an argument as {name}";
        if !text.trim().starts_with('/') {
            return Err("must be a path that starts with /");
        }
        let mut pieces = Vec::new();
        let mut rest = text.trim();
        while let Some((literal, opened)) = rest.split_once('{') {
            let (name, after) = opened.split_once('}').ok_or(UNPAIRED)?;
            pieces.extend([
                Piece::Literal(literal.to_owned()),
                Piece::Argument(name.trim().to_owned()),
            ]);
            rest = after;
        }
        pieces.push(Piece::Literal(rest.to_owned()));
        if text.matches('{').count() != text.matches('}').count() {
            return Err(UNPAIRED);
        }
        Ok(Self(pieces))
    }
}
