//! Decides who may use the server.
//!
//! With no login set up, anyone on this machine may. Otherwise a user needs the API token, or the
//! cookie that logging in gives.

mod authenticator;
mod cookies;
mod crypto;
mod settings;
mod site;

pub use authenticator::{Authenticator, TOKEN_USER};
pub use cookies::{CookieSigner, cookie_key};
pub use crypto::{hmac_sha256, random_secret};
pub use settings::{SET_UP_LOGIN_HINT, check_settings};
pub use site::Site;
