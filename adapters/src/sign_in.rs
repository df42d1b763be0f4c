//! The systems that say who a person is.

mod freight;
mod oidc;

pub use freight::{FreightSignIn, FreightSignInSettings};
pub use oidc::{OidcProvider, OidcSettings};
