//! Finding out which user we are on GitHub.

use anyhow::Result;
use serde_json::Value;

use super::client::GitHub;

impl GitHub {
    /// Returns our login, or `None` for a token that may not ask for it, such as an App's or a
    /// workflow's. The answer is cached.
    pub fn login(&self) -> Result<Option<&str>> {
        if let Some(login) = self.cached_login.get() {
            return Ok(login.as_deref());
        }
        let login = self.request_login()?;
        Ok(self.cached_login.get_or_init(|| login).as_deref())
    }

    fn request_login(&self) -> Result<Option<String>> {
        let response = self.get("/user")?;
        let is_refused = response.status.is_client_error() && !response.is_rate_limited();
        if is_refused {
            return Ok(None);
        }
        let user: Value = response.parse("ask who we are")?;
        Ok(user["login"].as_str().map(String::from))
    }

    /// Returns whether `user`, the author of something in GitHub's JSON, is us.
    pub(super) fn is_current_user(&self, user: &Value) -> Result<bool> {
        Ok(match self.login()? {
            Some(login) => user["login"] == login,
            // All that we know of a token without a login is that it writes as a bot.
            None => user["type"] == "Bot",
        })
    }
}
