//! The settings that say which GitHub to use, and with which credentials.

use url::Url;

use super::app::App;
use crate::secret::Secret;

/// The address of github.com or of an Enterprise Server, and our credentials there.
#[derive(Clone)]
pub struct GitHubAccess {
    /// This is the root of the REST API, without a trailing `/`.
    pub api_url: String,
    /// This is the root of the web pages and the git repositories, without a trailing `/`.
    pub server_url: String,
    pub token: Option<Secret>,
    /// If there is an App, its tokens are used in place of `token`.
    pub app: Option<App>,
}

impl GitHubAccess {
    /// Returns the host name in `server_url`, or "" if it has none.
    pub fn host(&self) -> String {
        match Url::parse(&self.server_url) {
            Ok(url) => url.host_str().unwrap_or_default().to_owned(),
            Err(_) => String::new(),
        }
    }

    /// Returns whether a link to `host` is certainly for another GitHub than this one. That is
    /// never certain on an Enterprise Server, which may have several names.
    pub fn is_other_host(&self, host: &str) -> bool {
        self.host() == "github.com" && host != "github.com"
    }

    /// Returns whether we act with a fine-grained personal access token.
    pub fn has_fine_grained_token(&self) -> bool {
        let is_fine_grained = |token: &Secret| token.expose().starts_with("github_pat_");
        self.app.is_none() && self.token.as_ref().is_some_and(is_fine_grained)
    }

    /// Returns whether we have no credentials of any kind.
    pub fn is_anonymous(&self) -> bool {
        self.token.is_none() && self.app.is_none()
    }
}
