//! Judges from its path what each file is for, so that the ranking can put product code first.

use std::collections::HashSet;
use std::path::Path;

use foldhash::HashMap;

/// What a file is for. `find_symbol` lists files in the order of these variants.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    /// The product's source code, where a fix most likely belongs.
    Code,
    /// A test, or a file that supports tests.
    Test,
    /// Code that is not the product: samples, benchmarks, build output and vendored libraries.
    Auxiliary,
    /// Prose, settings and data.
    Text,
}

// Each of these lists has its names separated by spaces, and is matched without regard to case.

const TEST_FOLDERS: &str = "tests __tests__ __mocks__ __snapshots__ testdata test-data test_data \
    fixtures __fixtures__ e2e";
/// Product code has folders with these names too. Below the top level, such a folder counts only if
/// it holds a test.
const AMBIGUOUS_TEST_FOLDERS: &str = "test testing spec specs";
const AUXILIARY_FOLDERS: &str =
    "examples benches benchmarks vendor _vendor third_party third-party";
/// These count only at the top level of the repository.
const TOP_LEVEL_AUXILIARY_FOLDERS: &str =
    "doc docs example samples demo demos bench benchmark dist deps website .github";
const TEXT_EXTENSIONS: &str = "adoc cfg conf csv dat html ini ipynb json jsonl log markdown md mdx \
    po pot properties rdoc rst snap svg tex toml tsv txt xml yaml yml";

/// One of the folders above a file.
struct Folder<'a> {
    path: &'a str,
    name: &'a str,
}

/// Returns the role of each of `paths`.
///
/// Given a position in `paths`, `claimed_role` says whether that file's extractor takes it for
/// `Code` or for a `Test`. It returns `None` for a file without an extractor.
pub fn assign_roles(paths: &[&str], claimed_role: impl Fn(usize) -> Option<Role>) -> Vec<Role> {
    let mut folders_with_tests = HashSet::new();
    for (position, path) in paths.iter().enumerate() {
        if claimed_role(position) == Some(Role::Test) {
            folders_with_tests.extend(folders_above(path).map(|folder| folder.path));
        }
    }

    // Many files share their folders, so each folder is judged only once.
    let mut roles_by_folder = HashMap::default();
    let mut roles = Vec::with_capacity(paths.len());
    for (position, path) in paths.iter().enumerate() {
        // The outermost folder that has a role passes it on to everything beneath it.
        let inherited_role = folders_above(path).find_map(|folder| {
            *roles_by_folder
                .entry(folder.path)
                .or_insert_with(|| folder_role(&folder, &folders_with_tests))
        });
        roles.push(file_role(path, claimed_role(position), inherited_role));
    }
    roles
}

fn file_role(path: &str, claimed_role: Option<Role>, inherited_role: Option<Role>) -> Role {
    if claimed_role == Some(Role::Test) || inherited_role == Some(Role::Test) {
        return Role::Test;
    }
    if claimed_role.is_none() && is_text(path) {
        return Role::Text;
    }
    inherited_role.unwrap_or(Role::Code)
}

/// Returns the role that a folder's name gives to its files, if any.
fn folder_role(folder: &Folder, folders_with_tests: &HashSet<&str>) -> Option<Role> {
    let is_top_level = folder.path == folder.name;

    if is_listed(TEST_FOLDERS, folder.name) {
        return Some(Role::Test);
    }
    if is_listed(AMBIGUOUS_TEST_FOLDERS, folder.name)
        && (is_top_level || folders_with_tests.contains(folder.path))
    {
        return Some(Role::Test);
    }

    if is_listed(AUXILIARY_FOLDERS, folder.name) {
        return Some(Role::Auxiliary);
    }
    if is_top_level && is_listed(TOP_LEVEL_AUXILIARY_FOLDERS, folder.name) {
        return Some(Role::Auxiliary);
    }
    None
}

/// Returns each folder above `path`, the outermost first.
fn folders_above(path: &str) -> impl Iterator<Item = Folder<'_>> {
    let slashes = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/');
    let mut name_start = 0;
    slashes.map(move |(slash_offset, _)| {
        let folder = Folder {
            path: &path[..slash_offset],
            name: &path[name_start..slash_offset],
        };
        name_start = slash_offset + 1;
        folder
    })
}

/// A file without an extension, such as `CHANGES` or `.gitignore`, counts as text too.
fn is_text(path: &str) -> bool {
    Path::new(path)
        .extension()
        .and_then(|extension| extension.to_str())
        .is_none_or(|extension| is_listed(TEXT_EXTENSIONS, extension))
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|listed_name| listed_name.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::Role::{Auxiliary, Code, Test, Text};
    use super::*;

    #[test]
    fn a_role_follows_from_the_extractor_the_folders_and_the_extension() {
        // Each row has a path, the role that its extractor claims, and the expected role.
        let cases = [
            ("src/parser.c", Some(Code), Code),
            ("src/parser_test.c", Some(Test), Test),
            ("src/parser.zig", None, Code),
            ("CHANGES", None, Text),
            ("docs/guide.md", None, Text),
            ("docs/build.c", Some(Code), Auxiliary),
            ("src/docs/render.c", Some(Code), Code),
            ("src/vendor/tests/input.c", Some(Code), Auxiliary),
            ("tests/data.json", None, Test),
            ("test/setup.c", Some(Code), Test),
            ("src/testing/client.c", Some(Code), Code),
            ("lib/spec/setup.c", Some(Code), Test),
            ("lib/spec/parser_test.c", Some(Test), Test),
        ];

        let paths = cases.map(|(path, _, _)| path);
        let roles = assign_roles(&paths, |position| cases[position].1);
        for ((path, _, expected_role), role) in cases.into_iter().zip(roles) {
            assert_eq!(role, expected_role, "{path}");
        }
    }
}
