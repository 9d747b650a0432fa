//! The environment, with `.env` beneath it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use url::Url;

use crate::failure::Kind;
use crate::model::PROVIDERS;
use crate::secret::{Redactor, Secret};
use crate::skills::Host;
use crate::workspace::Checkout;

const GITHUB_TOKENS: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];
const OTHERS: [&str; 12] = [
    "LLM_MODEL",
    "MISTRAL_MODEL",
    "ANTHROPIC_VERSION",
    "GITHUB_API_URL",
    "GITHUB_SERVER_URL",
    "MAX_RETRIES",
    "MAX_TOKENS",
    "CONTEXT_TOKENS",
    "SANDBOX_TIMEOUT",
    "BASE_BRANCH",
    "WORKSPACE_DIR",
    "CLONE_DIR",
];

/// The model, GitHub and limit variables that are set and not empty, best source first.
pub struct Variables([BTreeMap<String, String>; 2]);

fn credential_names() -> impl Iterator<Item = String> {
    PROVIDERS.iter().map(|provider| provider.key_variable()).chain(GITHUB_TOKENS.map(String::from))
}

pub fn is_credential(name: &str) -> bool {
    credential_names().any(|known| known == name)
}

/// A `.env` may be the application's own, so nothing else is taken from it.
fn is_ours(name: &str) -> bool {
    OTHERS.contains(&name)
        || credential_names().chain(PROVIDERS.iter().map(|p| p.url_variable())).any(|own| own == name)
}

impl Variables {
    /// Also gives warnings.
    pub fn load(host: &Host, folder: &Path) -> Result<(Self, Vec<String>)> {
        let (path, mut warnings) = (folder.join(".env"), Vec::new());
        let mut from_file = Vec::new();
        if path.is_file() {
            let tracked =
                Checkout::around(folder).and_then(|found| found.map_or(Ok(false), |clone| clone.tracks(&path)));
            if tracked.unwrap_or(true) {
                warnings.push(
                    "The .env here is not read: git tracks it, so anyone with a commit could have written it.".into(),
                );
            } else {
                from_file = read_dotenv(&path)?;
            }
        }
        let own = |pairs: Vec<(String, String)>| {
            let trimmed = pairs.into_iter().map(|(name, value)| (name, value.trim().to_owned()));
            trimmed.filter(|(name, value)| is_ours(name) && !value.is_empty()).collect()
        };
        Ok((Self([own(host.0.clone().into_iter().collect()), own(from_file)]), warnings))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|source| source.get(name)).map(String::as_str)
    }

    pub fn secret(&self, name: &str) -> Result<Option<Secret>> {
        match self.get(name) {
            Some(value) if !value.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(Kind::Usage.error(format!("{name} holds a space or a character outside ASCII"), "Copy it again."))
            }
            value => Ok(value.map(Secret::new)),
        }
    }

    pub fn github_token(&self) -> Result<Option<Secret>> {
        let name = self.0.iter().find_map(|source| GITHUB_TOKENS.into_iter().find(|name| source.contains_key(*name)));
        name.map_or(Ok(None), |name| self.secret(name))
    }

    pub fn number(&self, name: &str, least: u32) -> Result<Option<u32>> {
        let parse = |value: &str| {
            let wrong = || {
                Kind::Usage.error(format!("{name} is {value:?}"), format!("Set it to a whole number from {least} up."))
            };
            value.parse().ok().filter(|number| *number >= least).ok_or_else(wrong)
        };
        self.get(name).map(parse).transpose()
    }

    /// Without a final `/`. It may hold no password, as URLs appear in messages.
    pub fn url(&self, name: &str) -> Result<Option<String>> {
        let usable = |url: &Url| {
            ["http", "https"].contains(&url.scheme()) && url.username().is_empty() && url.password().is_none()
        };
        let check = |value: &str| match Url::parse(value).ok().filter(usable) {
            Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
            None => Err(Kind::Usage
                .error(format!("{name} is not a usable URL"), "Give https://HOST/PATH, with no user or password.")),
        };
        self.get(name).map(check).transpose()
    }

    /// Knows every credential that is set, used or not.
    pub fn redactor(&self) -> Redactor {
        let mut redactor = Redactor::default();
        for name in credential_names() {
            self.0.iter().filter_map(|source| source.get(&name)).for_each(|value| redactor.add(&Secret::new(value)));
        }
        redactor
    }
}

/// Passes over a line that does not parse, unless it would have set one of our variables.
fn read_dotenv(path: &Path) -> Result<Vec<(String, String)>> {
    let wrong = |problem: String| {
        Kind::Usage.error(format!("cannot use {}: {problem}", path.display()), "Write it as UTF-8 lines of NAME=value.")
    };
    let bytes = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
    if bytes.contains(&0) {
        return Err(wrong("it is not UTF-8".into()));
    }
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let pairs: Vec<(String, String)> = dotenvy::from_read_iter(text.as_bytes()).flatten().collect();
    let written = text.lines().filter_map(|line| line.split_once(['=', ':']));
    let mut written = written.map(|(name, _)| name.trim().trim_start_matches("export ").trim());
    match written.find(|name| is_ours(name) && !pairs.iter().any(|(parsed, _)| parsed == name)) {
        Some(name) => Err(wrong(format!("the line for {name} does not parse, or a quote above it is left open"))),
        None => Ok(pairs),
    }
}
