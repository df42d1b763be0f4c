//! The files that the simulated back end links to.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use axum::{
    extract::{Path, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use opsgate_domain::digest::random_hex;

use super::data::{Row, text};

/// Older exports go, so that a long demo does not grow.
const KEPT_EXPORTS: usize = 100;

pub(super) struct Files {
    base_url: String,
    exports: Mutex<VecDeque<(String, String)>>,
}

impl Files {
    pub(super) fn new(base_url: &str) -> Self {
        Self {
            base_url: base_url.to_owned(),
            exports: Mutex::default(),
        }
    }

    pub(super) fn customs_url(&self, order_no: &str) -> String {
        format!("{}/files/customs-{order_no}.pdf", self.base_url)
    }

    /// Gives the file's extension and its link, which cannot be guessed.
    pub(super) fn export(&self, orders: &[&Row], as_pdf: bool) -> (&'static str, String) {
        let keys = [
            "order_no",
            "fba_no",
            "outbound_no",
            "container_no",
            "weight_kg",
            "volume_cbm",
        ];
        let lines = [keys.join(",")]
            .into_iter()
            .chain(orders.iter().map(|order| keys.map(|key| text(order, key)).join(",")));
        let (extension, content) = if as_pdf {
            ("pdf", pdf(lines))
        } else {
            ("csv", lines.map(|line| line + "\r\n").collect())
        };
        let name = format!("{}.{extension}", random_hex::<12>());
        let mut exports = self.exports.lock().unwrap_or_else(PoisonError::into_inner);
        exports.push_front((name.clone(), content));
        exports.truncate(KEPT_EXPORTS);
        (extension, format!("{}/files/{name}", self.base_url))
    }
}

pub(super) async fn download(State(files): State<Arc<Files>>, Path(name): Path<String>) -> Response {
    let order_no = name
        .strip_prefix("customs-")
        .and_then(|rest| rest.strip_suffix(".pdf"))
        .filter(|number| number.chars().all(|digit| digit.is_ascii_alphanumeric()));
    let customs = order_no.map(|number| pdf([format!("Simulated customs declaration for {number}")]));
    let exports = files.exports.lock().unwrap_or_else(PoisonError::into_inner);
    match customs.or_else(|| {
        exports
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, content)| content.clone())
    }) {
        Some(content) => (
            [(
                CONTENT_TYPE,
                if name.ends_with(".pdf") {
                    "application/pdf"
                } else {
                    "text/csv"
                },
            )],
            content,
        )
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// One page of ASCII lines, as tall as they need.
fn pdf(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<_> = lines.into_iter().map(|line| format!("({line}) '")).collect();
    let height = 80 + 12 * lines.len();
    let stream = format!("BT /F 9 Tf 12 TL 30 {} Td {} ET", height - 30, lines.join(" "));
    let font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 {height}]/Resources{font}/Contents 4 0 R>>"),
        format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()),
    ];
    let (mut file, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}xref\n0 5\n0000000000 65535 f \n{offsets}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
}
