//! Finds out which user made a request.
//!
//! A user's name is `github:LOGIN`, `google:ADDRESS`, [`TOKEN_USER`] or [`LOCAL_USER`].

use axum::http::HeaderMap;
use hmac::Mac;

use super::cookies::CookieSigner;
use super::settings::has_login;
use crate::config::ServerSettings;
use crate::secret::Secret;
use crate::server::request::header_text;

/// This is the name of whoever has the API token.
pub const TOKEN_USER: &str = "token:";
/// This is the name of every user of a server that has no login.
const LOCAL_USER: &str = "local:";

const LOGIN_COOKIE: &str = "patchproof_login";
const LOGIN_LIFETIME_SECONDS: i64 = 12 * 3600;

/// Checks the API token and login cookies.
pub struct Authenticator {
    pub cookies: CookieSigner,
    requires_login: bool,
    api_token: Option<Secret>,
    /// These are GitHub logins, Google addresses and `@domain` entries, in lower case.
    allow_list: Vec<String>,
}

impl Authenticator {
    pub fn new(settings: &ServerSettings, cookies: CookieSigner) -> Self {
        let allow_list = settings
            .allowed_users
            .iter()
            .map(|entry| entry.to_lowercase());
        Self {
            cookies,
            requires_login: has_login(settings),
            api_token: settings.credentials.api_token.clone(),
            allow_list: allow_list.collect(),
        }
    }

    pub fn requires_login(&self) -> bool {
        self.requires_login
    }

    /// Returns the name of the user who sent `headers`, if that user may use the server.
    pub fn identify(&self, headers: &HeaderMap) -> Option<String> {
        if !self.requires_login {
            return Some(LOCAL_USER.to_owned());
        }
        if bearer_token(headers).is_some_and(|token| self.is_api_token(token)) {
            return Some(TOKEN_USER.to_owned());
        }
        // The list is checked on every request, so that taking a name off it ends that login.
        let user = self.cookies.read(headers, LOGIN_COOKIE)?;
        (user == TOKEN_USER || self.is_on_allow_list(&user)).then_some(user)
    }

    pub fn is_api_token(&self, candidate: &str) -> bool {
        let Some(api_token) = &self.api_token else {
            return false;
        };
        // Comparing HMACs takes the same time however much of a guess is right.
        let expected = self.cookies.hmac(api_token.expose()).finalize();
        let given = self.cookies.hmac(candidate.trim()).finalize();
        expected == given
    }

    /// Whether the `allow` setting admits `user`, who has logged in with GitHub or Google.
    pub fn is_on_allow_list(&self, user: &str) -> bool {
        let (_provider, name) = user.split_once(':').unwrap_or_default();
        let name = name.to_lowercase();

        // Only Google's names may have an `@`, so that a login cannot pass for an address.
        let is_google_user = user.starts_with("google:");
        if name.contains('@') != is_google_user {
            return false;
        }
        self.allow_list.iter().any(|entry| {
            let is_domain = entry.starts_with('@');
            *entry == name || (is_domain && name.ends_with(entry))
        })
    }

    /// Returns the value for `Set-Cookie` that logs `user` in.
    pub fn login_cookie(&self, user: &str) -> String {
        self.cookies
            .write(LOGIN_COOKIE, user, LOGIN_LIFETIME_SECONDS)
    }

    /// Returns the value for `Set-Cookie` that removes the login from the browser.
    pub fn logout_cookie(&self) -> String {
        self.cookies.write(LOGIN_COOKIE, "", 0)
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header_text(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}
