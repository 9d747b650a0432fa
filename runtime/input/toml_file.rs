//! Parsing TOML files, with errors that name the line and suggest a key for a misspelt one.

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::encoding::line_number_at;
use super::suggestion::closest_name;

/// A parsed TOML file.
///
/// Its errors give a line's number but never quote the line, which may hold a credential.
pub struct Toml<'a> {
    text: &'a str,
    table: Spanned<DeTable<'a>>,
}

impl<'a> Toml<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let table = DeTable::parse(text).map_err(|error| describe_error(text, &error, &[]))?;
        Ok(Self { text, table })
    }

    /// Fails if the file has an integer `version` other than `supported_version`.
    pub fn check_version(&self, supported_version: u32) -> Result<(), String> {
        let value = self.table.get_ref().get("version");
        let Some(version) = value.and_then(|value| value.get_ref().as_integer()) else {
            return Ok(());
        };
        let version = version.as_str();
        if version != supported_version.to_string() {
            return Err(format!(
                "it has version {version}, and this Patchproof reads version {supported_version}"
            ));
        }
        Ok(())
    }

    /// Deserializes the whole file.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, String> {
        self.deserialize_without(&[])
    }

    /// Deserializes the file without the top-level `skipped_keys`, which another type reads.
    pub fn deserialize_without<T: DeserializeOwned>(
        &self,
        skipped_keys: &[&str],
    ) -> Result<T, String> {
        let mut table = self.table.clone();
        for key in skipped_keys {
            table.get_mut().remove(*key);
        }
        T::deserialize(Deserializer::from(table))
            .map_err(|error| describe_error(self.text, &error, skipped_keys))
    }
}

/// Words `error` for the user. `extra_keys` are valid too, although serde does not list them.
fn describe_error(text: &str, error: &toml::de::Error, extra_keys: &[&str]) -> String {
    let offset = error.span().map_or(0, |span| span.start);
    let line = line_number_at(text, offset);
    let message = error.message();
    match with_suggestion(message, extra_keys) {
        Some(improved_message) => format!("line {line}: {improved_message}"),
        None => format!("line {line}: {message}"),
    }
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" to suggest the closest name.
/// It returns `None` for any other kind of message.
fn with_suggestion(message: &str, extra_keys: &[&str]) -> Option<String> {
    if !message.starts_with("unknown ") {
        return None;
    }
    let (problem, expectation) = message.split_once(", expected ")?;
    let unknown_name = backquoted_words(problem).next().unwrap_or_default();
    let mut valid_names: Vec<&str> = backquoted_words(expectation).collect();
    valid_names.extend(extra_keys);

    Some(
        match closest_name(unknown_name, valid_names.iter().copied()) {
            Some(suggestion) => format!("{problem}; did you mean `{suggestion}`?"),
            None => format!("{problem}, expected one of `{}`", valid_names.join("`, `")),
        },
    )
}

fn backquoted_words(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Settings {
        #[serde(rename = "runner")]
        _runner: Option<String>,
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line_and_the_alternatives() {
        for (text, expected) in [
            (
                "\nRunner = 'x'",
                "line 2: unknown field `Runner`; did you mean `runner`?",
            ),
            (
                "\n\nmax_retrys = 1",
                "line 3: unknown field `max_retrys`; did you mean `max_retries`?",
            ),
            (
                "other = 1",
                "line 1: unknown field `other`, expected one of `runner`, `max_retries`",
            ),
        ] {
            let file = Toml::parse(text).unwrap();
            let error = file
                .deserialize_without::<Settings>(&["max_retries"])
                .unwrap_err();
            assert_eq!(error, expected);
        }
    }
}
