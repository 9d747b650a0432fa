//! Searching a provider's list of models for a name, or for the names that resemble it.

use serde_json::Value;

use super::assembler::array_or_empty;
use crate::input::closest_name;

const MAX_NEAR_NAMES: usize = 3;
/// Names are near each other from this Jaro-Winkler similarity up, where 1 means equal.
const MIN_SIMILARITY: f64 = 0.85;

/// The answer to `GET /models`. An answer of any other shape is an empty list.
pub struct ModelList(Value);

impl ModelList {
    pub fn new(body: Value) -> Self {
        Self(body)
    }

    /// Returns the entry that has `name` as its id or as an alias.
    pub fn find(&self, name: &str) -> Option<&Value> {
        self.entries().iter().find(|entry| {
            let ids = array_or_empty(&entry["aliases"])
                .iter()
                .chain([&entry["id"]]);
            ids.filter_map(Value::as_str)
                .any(|id| short_name(id) == short_name(name))
        })
    }

    /// Returns the listed name of which `name` looks like a misspelling.
    pub fn correction_of(&self, name: &str) -> Option<&str> {
        closest_name(name, self.names())
    }

    /// Returns a few listed names that resemble `name`, the nearest first.
    pub fn names_near(&self, name: &str) -> Vec<&str> {
        let similarity = |listed: &str| strsim::jaro_winkler(name, listed);
        let mut names: Vec<&str> = self
            .names()
            .filter(|listed| listed.contains(name) || similarity(listed) >= MIN_SIMILARITY)
            .collect();
        names.sort_by_cached_key(|listed| strsim::damerau_levenshtein(name, listed));
        names.truncate(MAX_NEAR_NAMES);
        names
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let ids = self
            .entries()
            .iter()
            .filter_map(|entry| entry["id"].as_str());
        ids.map(short_name)
    }

    fn entries(&self) -> &[Value] {
        array_or_empty(&self.0["data"])
    }
}

/// Gemini lists its models with a prefix, and Ollama with a tag, which a request may leave out.
fn short_name(id: &str) -> &str {
    id.trim_start_matches("models/").trim_end_matches(":latest")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_found_in_each_providers_spelling_and_near_ones_are_ranked() {
        let list = ModelList::new(json!({"data": [
            {"id": "models/gemini-flash-latest"},
            {"id": "qwen3:latest"},
            {"id": "mistral-small-2603", "aliases": ["mistral-small-latest"]},
            {"id": "claude-sonnet-4-6"},
            {"id": "claude-sonnet-5-5"},
            7,
        ]}));

        for name in ["gemini-flash-latest", "qwen3", "mistral-small-latest"] {
            assert!(list.find(name).is_some(), "{name}");
        }
        assert!(list.find("qwen3:8b").is_none());
        assert_eq!(
            list.names_near("claude-sonet-5-5"),
            ["claude-sonnet-5-5", "claude-sonnet-4-6"]
        );
        assert_eq!(list.names_near("flash"), ["gemini-flash-latest"]);
        assert!(list.names_near("horoscope").is_empty());
    }
}
