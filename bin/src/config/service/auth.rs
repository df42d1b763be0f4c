//! A service's `auth`: one of four kinds of credential, or none.

use opsgate_adapters::{
    rest::{BodyFormat, CredentialHeader, Pointer},
    service::{Credential, LoginAddress, LoginRequest},
};
use opsgate_domain::{JsonObject, backend::BaseUrl, secret::Token, setting::SettingError};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AuthSection {
    bearer: Option<Token>,
    header: Option<CredentialHeader>,
    secret: Option<Token>,
    username: Option<String>,
    password: Option<String>,
    login: Option<LoginSection>,
    /// What stands in front of a login's token.
    scheme: Option<Token>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LoginSection {
    path: LoginAddress,
    body: Option<JsonObject>,
    form: Option<Form>,
    token: Pointer,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a table of the form's fields")]
enum Form {
    Fields(JsonObject),
    /// Whether `body` is sent as one.
    Flag(bool),
}

impl AuthSection {
    pub(super) fn credential(&self, base_url: &BaseUrl) -> Result<(Credential, Option<LoginRequest>), SettingError> {
        let basic = self.basic()?;
        if let (Some(login), None, None) = (&self.login, &self.bearer, &self.secret) {
            let request = login.request(base_url, basic.unwrap_or_default())?;
            let header = self.header.clone().unwrap_or_default();
            return Ok((
                Credential::from_login(header, self.scheme.as_ref(), &request),
                Some(request),
            ));
        }

        let is_about_a_login = self.login.is_some() || self.scheme.is_some();
        let credential = match (&self.bearer, &self.header, &self.secret, basic, is_about_a_login) {
            (None, None, None, None, false) => Credential::default(),
            (Some(token), None, None, None, false) => Credential::bearer(token),
            (None, Some(header), Some(secret), None, false) => Credential::in_header(header.clone(), secret),
            (None, None, None, Some(basic), false) => basic,
            _ => {
                let problem = "must be one of { bearer }, { header, secret }, { username, password } and { login }";
                return Err(SettingError::new("", problem));
            }
        };
        Ok((credential, None))
    }

    fn basic(&self) -> Result<Option<Credential>, SettingError> {
        match (&self.username, &self.password) {
            (None, None) => Ok(None),
            (Some(username), _) if username.contains(':') => Err(SettingError::new("username", "cannot hold a colon")),
            (Some(username), Some(password)) => Ok(Some(Credential::basic(username, password))),
            _ => Err(SettingError::new("", "needs both username and password")),
        }
    }
}

impl LoginSection {
    fn request(&self, base_url: &BaseUrl, credential: Credential) -> Result<LoginRequest, SettingError> {
        let body = self.body.clone().unwrap_or_default();
        let (format, fields) = match &self.form {
            None | Some(Form::Flag(false)) => (BodyFormat::Json, body),
            Some(Form::Flag(true)) => (BodyFormat::Form, body),
            Some(Form::Fields(fields)) if self.body.is_none() => (BodyFormat::Form, fields.clone()),
            Some(Form::Fields(_)) => {
                return Err(SettingError::new("login", "has both body and form. Remove one of them"));
            }
        };
        Ok(LoginRequest {
            url: self.path.url(base_url),
            format,
            fields,
            credential,
            token: self.token.clone(),
        })
    }
}
