//! Credentials, and keeping them out of everything that is shown, stored or sent as text.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use regex::Regex;

const MASK: &str = "[redacted]";
/// Local servers take placeholder keys such as `none`, and masking those would mangle prose.
const SHORTEST_MASKED: usize = 8;

#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: &str) -> Self {
        Self(value.trim().to_owned())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Masks known credentials, which an error from a server or a careless issue may repeat. Clones
/// share what they know, as an App's tokens arrive during a run.
#[derive(Clone, Default, Debug)]
pub struct Redactor(Arc<RwLock<Vec<Secret>>>);

impl Redactor {
    pub fn add(&self, secret: &Secret) {
        if secret.0.len() >= SHORTEST_MASKED {
            self.0
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .push(secret.clone());
        }
    }

    pub fn clean(&self, text: &str) -> String {
        let secrets = self.0.read().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().fold(text.to_owned(), |text, secret| {
            text.replace(&secret.0, MASK)
        })
    }
}

/// `text` without the `user:password@` of any URL.
pub fn without_url_credentials(text: &str) -> Cow<'_, str> {
    static USER_INFO: LazyLock<Regex> = crate::text::pattern!(r"(https?://)[^/\s]*@");
    USER_INFO.replace_all(text, "$1")
}
