//! Names the languages of a repository that no runner fits, and looks for skills that may run them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::document::slug;
use super::registry::{SearchResult, search_registry};
use super::servers::SkillServers;

const SUFFIXES_BY_LANGUAGE: &str = include_str!("../../skills/languages.toml");
const MAX_LANGUAGES: usize = 3;
const MAX_SKILLS_PER_LANGUAGE: usize = 3;
/// A skill with one of these in its name is more likely a runner than advice.
const RUNNER_WORDS: [&str; 5] = ["patchproof", "runner", "test", "spec", "unit"];

/// Returns the commonest languages among `paths`, with the commonest first.
pub fn languages_in<'a>(paths: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let table: BTreeMap<String, Vec<String>> = toml::from_str(SUFFIXES_BY_LANGUAGE)?;

    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for suffix in paths.filter_map(|path| Path::new(path).extension()) {
        for (language, suffixes) in &table {
            if suffixes
                .iter()
                .any(|known| suffix.eq_ignore_ascii_case(known))
            {
                *counts.entry(language).or_default() += 1;
            }
        }
    }

    let mut languages: Vec<&String> = counts.keys().copied().collect();
    languages.sort_by_key(|language| Reverse(counts[language]));
    Ok(languages.into_iter().take(MAX_LANGUAGES).cloned().collect())
}

/// Returns the sources of the registry's skills that may run the tests of `language`. The registry
/// gives only names, so it cannot be known whether they do.
pub fn search_runners(servers: &SkillServers, language: &str) -> Result<Vec<String>> {
    let words = format!("{} test runner", language.to_lowercase());
    Ok(likely_runners(
        search_registry(servers, &words, None)?,
        language,
    ))
}

fn likely_runners(mut results: Vec<SearchResult>, language: &str) -> Vec<String> {
    let language_word = format!("-{}-", slug(language));
    let has_language =
        |result: &SearchResult| format!("-{}-", result.name).contains(&language_word);
    let has_runner_word =
        |result: &SearchResult| RUNNER_WORDS.iter().any(|word| result.name.contains(word));

    // The search is loose, so a name with the language rules out the names without it.
    if results
        .iter()
        .any(|result| has_language(result) && has_runner_word(result))
    {
        results.retain(has_language);
    }
    if results.iter().any(has_runner_word) {
        results.retain(has_runner_word);
    } else {
        results.retain(has_language);
    }
    results.truncate(MAX_SKILLS_PER_LANGUAGE);
    results.into_iter().map(|result| result.source).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_language_comes_first_and_other_files_do_not_count() {
        let paths = ["a.lua", "lib/b.EX", "c.exs", "README.md", "Makefile"];

        assert_eq!(languages_in(paths.into_iter()).unwrap(), ["Elixir", "Lua"]);
    }

    #[test]
    fn a_name_that_sounds_like_a_runner_is_preferred_to_advice() {
        for (names, expected) in [
            ("lua-style lua-test web-testing", "lua-test"),
            ("lua-style luaunit pdf", "luaunit"),
            ("lua-style pdf", "lua-style"),
            ("pdf", ""),
        ] {
            let result = |name: &str| SearchResult {
                name: name.into(),
                source: name.into(),
                installs: 0,
            };
            let results = names.split(' ').map(result).collect();
            assert_eq!(likely_runners(results, "Lua").join(" "), expected);
        }
    }
}
