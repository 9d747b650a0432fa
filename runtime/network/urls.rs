//! Checking and converting the URLs that users give.

use url::Url;

/// Parses an HTTP or HTTPS URL. One with a user name or a password is refused, because URLs appear
/// in messages.
pub fn parse_web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_http = matches!(url.scheme(), "http" | "https");
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    (is_http && !has_credentials).then_some(url)
}

/// Converts a git address for SSH, which Patchproof does not speak, to the same one for HTTPS.
/// It returns `None` for any other address.
pub fn ssh_to_https(address: &str) -> Option<String> {
    if let Some(host_and_path) = address.strip_prefix("ssh://git@") {
        return Some(format!("https://{host_and_path}"));
    }
    // The short form is `git@host:path`.
    let host_and_path = address.strip_prefix("git@")?.replacen(':', "/", 1);
    Some(format!("https://{host_and_path}"))
}
