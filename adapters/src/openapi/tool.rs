//! One operation as a declared tool.

use opsgate_domain::{
    secret::looks_like_a_credential,
    text::{MAX_TEXT_CHARS, is_unprintable},
};
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::{
    Operation,
    argument::{Keys, keys_of},
    document::{is_set, text_at},
    fields::Fields,
    names::Names,
    parameters::{ListSpelling, Location, Parameter, parameters_of},
    schema::{Schemas, Shape},
    words::{is_identity, one_line},
};
use crate::rest::Route;

const DESCRIPTION_CHARS: usize = 500;
const MAX_PATH_BYTES: usize = 2000;

pub struct ImportedTool {
    pub name: String,
    /// What the reviewer should know: what was left out, and why. They quote the file.
    pub notes: Vec<String>,
    pub(super) title: String,
    pub(super) description: String,
    pub(super) method: &'static str,
    pub(super) base_path: String,
    pub(super) path: String,
    pub(super) has_form: bool,
    pub(super) arguments: Vec<ImportedArgument>,
    pub(super) fields: Fields,
}

pub(super) struct ImportedArgument {
    pub name: String,
    pub keys: Keys,
    /// Printed as a comment, because an agent should not set it unless a person has decided so.
    pub is_off: bool,
}

impl ImportedTool {
    /// It fails with the reason why the operation cannot be a tool.
    pub fn new(operation: &Operation<'_>, name: String) -> Result<Self, String> {
        if !["GET", "POST"].contains(&operation.method) {
            return Err("a declared tool only reads, by GET or POST".to_owned());
        }
        let fields = Fields::of(operation)?;
        let mut tool = Self {
            name,
            notes: fields.notes(),
            title: operation.summary(),
            description: description_of(operation),
            method: operation.method,
            base_path: checked_path(&operation.base_path())?,
            path: String::new(),
            has_form: false,
            arguments: Vec::new(),
            fields,
        };
        if tool.base_path.contains(['{', '?']) {
            return Err("its server's path has a query, or a variable without a default".to_owned());
        }

        let (schemas, mut names) = (Schemas::new(operation.document), Names::default());
        let parameters = parameters_of(operation, &schemas, &mut tool.notes)?;
        tool.add_path(&checked_path(operation.path)?, &parameters, &schemas, &mut names)?;
        for parameter in parameters
            .iter()
            .filter(|parameter| parameter.location != Location::Path)
        {
            tool.add_argument(parameter, &schemas, &mut names)?;
        }
        Ok(tool)
    }

    /// The path's own variables count, whether or not a parameter declares them.
    fn add_path<'a>(
        &mut self,
        path: &str,
        parameters: &[Parameter<'a>],
        schemas: &Schemas<'a>,
        names: &mut Names,
    ) -> Result<(), String> {
        let route: Route = path.parse().map_err(|problem| format!("its path {problem}"))?;
        let mut our_names: Vec<(&str, String)> = Vec::new();
        for variable in route.arguments() {
            if our_names.iter().any(|(known, _)| *known == variable) {
                continue;
            }
            // Spring and Starlette add a pattern, as in {id:\d+}.
            let theirs = variable.split(':').next().unwrap_or(variable);
            let undeclared = Parameter {
                name: theirs.to_owned(),
                location: Location::Path,
                is_required: true,
                description: "",
                shape: Shape::default(),
                list: ListSpelling::Usual,
                is_json_text: false,
            };
            let declared = parameters
                .iter()
                .find(|parameter| parameter.location == Location::Path && parameter.name == theirs);
            let keys = keys_of(declared.unwrap_or(&undeclared), schemas);
            let name = names.for_argument(theirs);
            our_names.push((variable, name.clone()));
            self.arguments.push(ImportedArgument {
                name,
                keys: keys.ok_or_else(|| format!("its parameter {theirs} is not a plain value"))?,
                is_off: false,
            });
        }
        self.path = route.fill(|variable| {
            let ours = our_names.iter().find(|(theirs, _)| *theirs == variable);
            format!("{{{}}}", ours.map_or("", |(_, ours)| ours))
        });
        Ok(())
    }

    fn add_argument<'a>(
        &mut self,
        parameter: &Parameter<'a>,
        schemas: &Schemas<'a>,
        names: &mut Names,
    ) -> Result<(), String> {
        let theirs = &parameter.name;
        let is_in_body = matches!(parameter.location, Location::JsonBody | Location::FormBody);
        let keys = if parameter.location == Location::Cookie {
            Err("is a cookie")
        } else if is_in_body && self.method == "GET" {
            Err("is in the body of a GET")
        } else if theirs.trim().is_empty() || theirs.len() > MAX_TEXT_CHARS || theirs.contains(is_unprintable) {
            Err("has no usable name")
        } else {
            keys_of(parameter, schemas).ok_or("is neither a plain value nor a list of them")
        };
        let mut keys = match keys {
            Ok(keys) => keys,
            Err(problem) if parameter.is_required => return Err(format!("its required parameter {theirs} {problem}")),
            Err(problem) => {
                self.notes
                    .push(format!("left out the optional parameter {theirs}, which {problem}"));
                return Ok(());
            }
        };

        let name = names.for_argument(theirs);
        if name != *theirs {
            keys.insert(1, ("name", json!(theirs)));
        }
        match parameter.location {
            Location::Header => keys.insert(1, ("in", json!("header"))),
            Location::Query if self.method == "POST" => keys.insert(1, ("in", json!("query"))),
            Location::FormBody => self.has_form = true,
            _ => {}
        }
        let is_off = parameter.location == Location::Header
            || looks_like_a_credential(theirs)
            || (is_identity(theirs) && !parameter.is_required);
        let item_types = schemas.shape(&parameter.shape.items()).types();
        if parameter.location == Location::JsonBody && (item_types.contains("integer") || item_types.contains("number"))
        {
            self.notes.push(format!(
                "the numbers in its list {theirs} are sent as texts, which a strict back end refuses"
            ));
        }
        if is_off && !parameter.is_required && parameter.location == Location::Query && looks_like_a_credential(theirs)
        {
            self.notes.push(format!(
                "its parameter {theirs} is only a comment, as it looks like a credential"
            ));
        }
        if is_off && parameter.is_required {
            self.notes.push(format!(
                "its required parameter {theirs} is only a comment. A credential belongs in the service's auth; switch anything else on"
            ));
        }
        self.arguments.push(ImportedArgument { name, keys, is_off });
        Ok(())
    }
}

fn description_of(operation: &Operation<'_>) -> String {
    let summary = operation.summary();
    let details = one_line(text_at(operation.node, "description"), DESCRIPTION_CHARS);
    let description = match (summary.is_empty(), details.is_empty()) {
        (true, true) => one_line(&operation.route(), DESCRIPTION_CHARS),
        (false, true) => summary,
        _ if details.starts_with(summary.trim_end_matches('…')) => details,
        _ => format!("{}: {details}", summary.trim_end_matches(['.', '。'])),
    };
    if is_set(operation.node, "deprecated") {
        format!("Deprecated. {description}")
    } else {
        description
    }
}

/// A path of the file must stay under the service's address.
fn checked_path(path: &str) -> Result<String, String> {
    // Springfox appends the query's template, as in /devices{?page,size}.
    let path = path.split("{?").next().unwrap_or(path);
    let path = path.split('#').next().unwrap_or(path);
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let climbs = decoded.split(['/', '?', ';']).any(|segment| segment.trim() == "..");
    let has_backslash = decoded
        .split('{')
        .any(|piece| piece.rsplit('}').next().is_some_and(|text| text.contains('\\')));
    if climbs || has_backslash || path.len() > MAX_PATH_BYTES || decoded.contains(is_unprintable) {
        return Err("its path is too long, or could lead out of the service's address".to_owned());
    }
    Ok(path.to_owned())
}
