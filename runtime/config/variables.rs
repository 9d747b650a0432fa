//! Looks variables up in the environment and then in `.env`, and validates their values.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use super::dotenv::Dotenv;
use super::variable_names::{GITHUB_TOKENS, dotenv_credentials, dotenv_names};
use crate::failure::FailureKind;
use crate::network::parse_web_url;
use crate::secret::{Redactor, Secret};
use crate::skills::HostEnvironment;

/// The variables for models, GitHub, the server and limits, which `.env` may set too.
///
/// Values are trimmed, and an empty one counts as not set.
pub struct Variables {
    environment: BTreeMap<String, String>,
    dotenv: BTreeMap<String, String>,
}

impl Variables {
    /// Reads the environment and the `.env` in `folder`. Also returns warnings about that file.
    pub fn load(host: &HostEnvironment, folder: &Path) -> Result<(Self, Vec<String>)> {
        let known_names = dotenv_names();
        let dotenv = Dotenv::read(folder, &known_names)?;
        let variables = Self {
            environment: known_values(host.0.clone(), &known_names),
            dotenv: known_values(dotenv.assignments, &known_names),
        };
        Ok((variables, dotenv.warnings))
    }

    /// Returns a variable's value. It finds only the names that [`dotenv_names`] lists.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name).or(self.dotenv.get(name));
        value.map(String::as_str)
    }

    pub fn is_in_environment(&self, name: &str) -> bool {
        self.environment.contains_key(name)
    }

    /// Returns a credential, which must be printable ASCII without spaces.
    pub fn secret(&self, name: &str) -> Result<Option<Secret>> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(FailureKind::Usage.error(
                format!("{name} holds a space or a character outside ASCII"),
                "Copy it again.",
            ));
        }
        Ok(Some(Secret::new(value)))
    }

    /// Returns a whole number, which must be at least `minimum`.
    pub fn number(&self, name: &str, minimum: u32) -> Result<Option<u32>> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        match value.parse::<u32>() {
            Ok(number) if number >= minimum => Ok(Some(number)),
            _ => Err(FailureKind::Usage.error(
                format!("{name} is {value:?}"),
                format!("Set it to a whole number from {minimum} up."),
            )),
        }
    }

    /// Returns one of the values that the flag of the same setting takes, in any letter case.
    pub fn choice<T: ValueEnum>(&self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        let ignore_case = true;
        T::from_str(value, ignore_case).map(Some).map_err(|_| {
            let choices = T::value_variants().iter().filter_map(T::to_possible_value);
            let names: Vec<_> = choices.map(|choice| choice.get_name().to_owned()).collect();
            FailureKind::Usage.error(
                format!("{name} is {value:?}"),
                format!("Set it to one of: {}.", names.join(", ")),
            )
        })
    }

    /// Returns an HTTP or HTTPS URL, without a trailing `/`.
    pub fn url(&self, name: &str) -> Result<Option<String>> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        match parse_web_url(value) {
            Some(url) => Ok(Some(url.as_str().trim_end_matches('/').to_owned())),
            None => Err(FailureKind::Usage.error(
                format!("{name} is not a usable URL"),
                "Give https://HOST/PATH, with no user or password.",
            )),
        }
    }

    /// Returns the GitHub token. One in the environment beats one in `.env`, under either name.
    pub fn github_token(&self) -> Result<Option<Secret>> {
        match self.sources().into_iter().find_map(github_token_name) {
            Some(name) => self.secret(name),
            None => Ok(None),
        }
    }

    /// Returns the id of the GitHub App to use. An App beats a token from the same source, but an
    /// App in `.env` loses to a token in the environment.
    pub fn github_app_id(&self) -> Option<&str> {
        for source in self.sources() {
            if let Some(id) = source.get("GITHUB_APP_ID") {
                return Some(id);
            }
            if github_token_name(source).is_some() {
                return None;
            }
        }
        None
    }

    /// Returns a redactor that masks every credential here, even one that is overridden or unused.
    pub fn redactor(&self) -> Redactor {
        let redactor = Redactor::default();
        for name in dotenv_credentials() {
            for source in self.sources() {
                if let Some(value) = source.get(&name) {
                    redactor.add(&Secret::new(value));
                }
            }
        }
        redactor
    }

    /// Returns both sources, in order of precedence.
    fn sources(&self) -> [&BTreeMap<String, String>; 2] {
        [&self.environment, &self.dotenv]
    }
}

/// Returns the trimmed value of a variable that `.env` cannot set. An empty one counts as not set.
pub fn host_variable<'a>(host: &'a HostEnvironment, name: &str) -> Option<&'a str> {
    let value = host.0.get(name)?.trim();
    (!value.is_empty()).then_some(value)
}

fn known_values(
    assignments: impl IntoIterator<Item = (String, String)>,
    known_names: &[String],
) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    for (name, value) in assignments {
        let value = value.trim();
        if known_names.contains(&name) && !value.is_empty() {
            values.insert(name, value.to_owned());
        }
    }
    values
}

fn github_token_name(source: &BTreeMap<String, String>) -> Option<&'static str> {
    GITHUB_TOKENS
        .into_iter()
        .find(|name| source.contains_key(*name))
}
