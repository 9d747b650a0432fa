//! What a file is for, judged by its path.

use std::collections::HashSet;

use super::Languages;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    Code,
    Test,
    /// Code that is not the product: samples, benchmarks, build output and other people's.
    Aside,
    /// Prose, settings and data.
    Text,
}

const TEST_FOLDERS: &str = "tests __tests__ __mocks__ __snapshots__ testdata test-data test_data fixtures __fixtures__ e2e";
/// Products have folders of these names too, so below the top they must hold a test.
const LIKELY_TEST_FOLDERS: &str = "test testing spec specs";
const ASIDE_FOLDERS: &str = "examples benches benchmarks vendor _vendor third_party third-party";
const TOP_ASIDE_FOLDERS: &str =
    "doc docs example samples demo demos bench benchmark dist deps website .github";
const TEXT_EXTENSIONS: &str = "adoc cfg conf csv dat html ini ipynb json jsonl log markdown md mdx po pot properties rdoc rst \
    snap svg tex toml tsv txt xml yaml yml";

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Each folder above `path`, outermost first, with its name.
fn folders(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut start = 0;
    let ends = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/');
    ends.map(move |(end, _)| {
        (
            &path[..end],
            &path[std::mem::replace(&mut start, end + 1)..end],
        )
    })
}

/// For each path, its role and its extractor.
pub fn assign(paths: &[&str], languages: &Languages) -> Vec<(Role, Option<usize>)> {
    let claims: Vec<_> = paths.iter().map(|path| languages.claim(path)).collect();
    let tests = paths
        .iter()
        .zip(&claims)
        .filter(|(_, claim)| claim.is_some_and(|(_, is_test)| is_test));
    let holding_tests: HashSet<&str> = tests
        .flat_map(|(path, _)| folders(path))
        .map(|(folder, _)| folder)
        .collect();

    let mut known = foldhash::HashMap::default();
    let mut of_folder = |(folder, name)| {
        *known.entry(folder).or_insert_with(|| {
            let is_top = folder == name;
            if listed(TEST_FOLDERS, name)
                || listed(LIKELY_TEST_FOLDERS, name) && (is_top || holding_tests.contains(folder))
            {
                Some(Role::Test)
            } else {
                (listed(ASIDE_FOLDERS, name) || is_top && listed(TOP_ASIDE_FOLDERS, name))
                    .then_some(Role::Aside)
            }
        })
    };
    let mut roles = Vec::new();
    for (path, claim) in paths.iter().zip(claims) {
        let role = match (claim, folders(path).find_map(&mut of_folder)) {
            (Some((_, true)), _) | (_, Some(Role::Test)) => Role::Test,
            (None, _) if is_text(path) => Role::Text,
            (_, by_folder) => by_folder.unwrap_or(Role::Code),
        };
        roles.push((role, claim.map(|(language, _)| language)));
    }
    roles
}

/// A name with no extension, such as CHANGES or .gitignore, is text too.
fn is_text(path: &str) -> bool {
    std::path::Path::new(path)
        .extension()
        .and_then(|end| end.to_str())
        .is_none_or(|end| listed(TEXT_EXTENSIONS, end))
}
