//! The environment, with `.env` beneath it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::failure::FailureKind;
use crate::input;
use crate::model::PROVIDERS;
use crate::network::parse_web_url;
use crate::secret::{Redactor, Secret};
use crate::skills::HostEnvironment;
use crate::workspace::Checkout;

const GITHUB_TOKENS: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];
const SERVER_SECRETS: [&str; 4] = [
    "PATCHPROOF_API_TOKEN",
    "GITHUB_WEBHOOK_SECRET",
    "GITHUB_SECRET",
    "GOOGLE_OAUTH_CLIENT_SECRET",
];
const OTHERS: [&str; 18] = [
    "GITHUB_CLIENT",
    "GOOGLE_OAUTH_CLIENT_ID",
    "LLM_MODEL",
    "REVIEW_MODEL",
    "GITHUB_APP_ID",
    "GITHUB_PRIVATE_KEY_PATH",
    "GITHUB_INSTALLATION_ID",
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

/// The model, GitHub, server and limit variables that are set and not empty, best source first.
pub struct Variables([BTreeMap<String, String>; 2]);

fn credential_names() -> impl Iterator<Item = String> {
    PROVIDERS
        .iter()
        .map(|provider| provider.key_variable())
        .chain(
            GITHUB_TOKENS
                .into_iter()
                .chain(SERVER_SECRETS)
                .map(String::from),
        )
}

pub fn is_credential(name: &str) -> bool {
    credential_names().any(|known| known == name) || super::fleet::CREDENTIALS.contains(&name)
}

/// A `.env` may be the application's own, so nothing else is taken from it.
fn own_names() -> Vec<String> {
    let urls = PROVIDERS.iter().map(|provider| provider.url_variable());
    OTHERS
        .map(String::from)
        .into_iter()
        .chain(credential_names())
        .chain(urls)
        .collect()
}

impl Variables {
    /// Also gives warnings.
    pub fn load(host: &HostEnvironment, folder: &Path) -> Result<(Self, Vec<String>)> {
        let (path, mut warnings) = (folder.join(".env"), Vec::new());
        let (names, mut from_file) = (own_names(), Vec::new());
        if path.is_file() {
            let tracked = Checkout::discover(folder)
                .and_then(|found| found.map_or(Ok(false), |clone| clone.is_tracked(&path)));
            if tracked.unwrap_or(true) {
                warnings.push(
                    "The .env here is not read: git tracks it, so anyone with a commit could have written it.".into(),
                );
            } else {
                from_file = read_dotenv(&path, &names, &mut warnings)?;
            }
        }
        let own = |pairs: Vec<(String, String)>| {
            let trimmed = pairs
                .into_iter()
                .map(|(name, value)| (name, value.trim().to_owned()));
            trimmed
                .filter(|(name, value)| names.contains(name) && !value.is_empty())
                .collect()
        };
        Ok((
            Self([own(host.0.clone().into_iter().collect()), own(from_file)]),
            warnings,
        ))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find_map(|source| source.get(name))
            .map(String::as_str)
    }

    pub fn secret(&self, name: &str) -> Result<Option<Secret>> {
        match self.get(name) {
            Some(value) if !value.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(FailureKind::Usage.error(
                    format!("{name} holds a space or a character outside ASCII"),
                    "Copy it again.",
                ))
            }
            value => Ok(value.map(Secret::new)),
        }
    }

    pub fn github_token(&self) -> Result<Option<Secret>> {
        let name = self.0.iter().find_map(|source| {
            GITHUB_TOKENS
                .into_iter()
                .find(|name| source.contains_key(*name))
        });
        name.map_or(Ok(None), |name| self.secret(name))
    }

    /// Whether an App is named, in a source that is no worse than any token's.
    pub fn prefers_app(&self) -> bool {
        let has_any = |source: &&BTreeMap<_, _>| {
            GITHUB_TOKENS
                .iter()
                .chain(&["GITHUB_APP_ID"])
                .any(|name| source.contains_key(*name))
        };
        self.0
            .iter()
            .find(has_any)
            .is_some_and(|source| source.contains_key("GITHUB_APP_ID"))
    }

    pub fn number(&self, name: &str, least: u32) -> Result<Option<u32>> {
        let parse = |value: &str| {
            let wrong = || {
                FailureKind::Usage.error(
                    format!("{name} is {value:?}"),
                    format!("Set it to a whole number from {least} up."),
                )
            };
            value
                .parse()
                .ok()
                .filter(|number| *number >= least)
                .ok_or_else(wrong)
        };
        self.get(name).map(parse).transpose()
    }

    /// Without a final `/`.
    pub fn url(&self, name: &str) -> Result<Option<String>> {
        let check = |value: &str| match parse_web_url(value) {
            Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
            None => Err(FailureKind::Usage.error(
                format!("{name} is not a usable URL"),
                "Give https://HOST/PATH, with no user or password.",
            )),
        };
        self.get(name).map(check).transpose()
    }

    /// Knows every credential that is set, used or not.
    pub fn redactor(&self) -> Redactor {
        let redactor = Redactor::default();
        for name in credential_names() {
            self.0
                .iter()
                .filter_map(|source| source.get(&name))
                .for_each(|value| redactor.add(&Secret::new(value)));
        }
        redactor
    }
}

/// Passes over a line that does not parse, unless it would have set one of our variables.
fn read_dotenv(
    path: &Path,
    names: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<(String, String)>> {
    let wrong = |problem: String| {
        FailureKind::Usage.error(
            format!("cannot use {}: {problem}", path.display()),
            "Write it as lines of NAME=value.",
        )
    };
    // Another program's line may be in any encoding.
    let (text, _) = input::decode_leniently(
        &input::read(path, input::MAX_TEXT_BYTES).map_err(|e| wrong(e.to_string()))?,
    );
    let pairs = dotenvy::from_read_iter(text.as_bytes()).flatten();
    let mut pairs: Vec<(String, String)> = pairs.collect();
    // A name in capitals comes last, and so wins.
    pairs.sort_by_key(|(name, _)| names.contains(name));
    pairs
        .iter_mut()
        .for_each(|(name, _)| name.make_ascii_uppercase());

    for (number, line) in (1..).zip(text.lines()) {
        let name = line
            .split(['=', ':'])
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_uppercase();
        let name = name.trim_start_matches("EXPORT ").trim();
        let is_set = |name: &str| pairs.iter().any(|(parsed, _)| parsed == name);
        match input::closest_name(name, names.iter().map(String::as_str))
            .filter(|meant| !is_set(meant))
        {
            Some(meant) if meant == name => {
                return Err(wrong(format!(
                    "line {number}: {name} does not parse, or a quote above it is left open"
                )));
            }
            Some(meant) if is_set(name) => {
                warnings.push(format!(
                    "{}, line {number}: {name} is not read; did you mean {meant}?",
                    path.display()
                ));
            }
            _ => {}
        }
    }
    Ok(pairs)
}
