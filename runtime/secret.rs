//! Credentials, and the means to keep them out of any text that is shown, stored or sent.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use regex::Regex;

use crate::text::{escape_inline_markup, pattern};

const MASK: &str = "[redacted]";
/// Shorter secrets are not masked. Local model servers accept placeholder keys such as `none`, and
/// masking those would mangle ordinary prose.
const MIN_MASKED_BYTES: usize = 8;

/// A credential, which cannot be printed by accident: it has no `Display`, and `Debug` masks it.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Wraps `value` without the whitespace around it.
    pub fn new(value: &str) -> Self {
        Self(value.trim().to_owned())
    }

    /// Returns the credential itself, for the request that needs it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Masks known credentials in text, since a server's error or a careless issue may repeat one.
///
/// All clones share one list of secrets, because a GitHub App's tokens are issued during a run.
#[derive(Clone, Default, Debug)]
pub struct Redactor(Arc<RwLock<Vec<Secret>>>);

impl Redactor {
    /// Masks `secret` from here on, unless it is too short to be a real credential.
    pub fn add(&self, secret: &Secret) {
        if secret.expose().len() < MIN_MASKED_BYTES {
            return;
        }
        let mut secrets = self.0.write().unwrap_or_else(PoisonError::into_inner);
        secrets.push(secret.clone());

        // Text for GitHub is escaped before it is masked, and GitHub would show the secret whole.
        let escaped = escape_inline_markup(secret.expose());
        if escaped != secret.expose() {
            secrets.push(Secret(escaped));
        }
    }

    /// Returns `text` with every known secret masked.
    pub fn redact(&self, text: &str) -> String {
        let secrets = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut redacted = text.to_owned();
        for secret in secrets.iter() {
            redacted = redacted.replace(secret.expose(), MASK);
        }
        redacted
    }
}

/// Removes the `user:password@` part from every URL in `text`.
pub fn without_url_credentials(text: &str) -> Cow<'_, str> {
    static USER_INFO: LazyLock<Regex> = pattern!(r"(https?://)[^/\s]*@");
    USER_INFO.replace_all(text, "$1")
}
