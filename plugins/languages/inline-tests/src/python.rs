//! Finds Python's doctests, and the tests that stand in a module of code.

use std::ops::Range;

use patchproof_sdk::runner::{Change, Role};
use patchproof_sdk::{path, repo};

use crate::ProjectFacts;
use crate::halves::{self, Region, lines_with_ranges, with_space_before};
use crate::syntax_nodes::matches;

const DOCTEST_PROMPT: &str = ">>>";
const TEXT_EXTENSIONS: &[&str] = &[".txt", ".rst", ".md", ".doctest"];
/// A project that runs its doctests says so in one of these files.
const FILES_THAT_RUN_DOCTESTS: &[&str] = &[
    "{pyproject.toml,setup.cfg,tox.ini,pytest.ini,.pytest.ini,pytest.toml}",
    "{patchproof.toml,Makefile,*.sh}",
    "**/{conftest,test*,*_test,__init__}.py",
];

const DEFINITIONS_QUERY: &str = r"
    (class_definition name: (_) @name body: (_) @body) @definition
    (function_definition name: (_) @name body: (_) @body) @definition";
const STRINGS_QUERY: &str = "(expression_statement . (string) .) @string";
const TOP_LEVEL_QUERY: &str = r"
    (module [(class_definition name: (_) @name) (function_definition name: (_) @name)] @statement)
    (module (decorated_definition definition: (_ name: (_) @name)) @statement)
    (module (if_statement condition: (_) @name) @statement)";

/// Returns the role of a file that is not named as a test.
pub fn role(project: &ProjectFacts, change: &Change) -> Role {
    let has_doctests = halves::mentions(change, DOCTEST_PROMPT) && runs_doctests(project, change);
    let has_extension = |extension: &&str| change.path.ends_with(extension);

    if change.path.ends_with(".py") {
        halves::role_without_names(change, |source| find_regions(source, has_doctests))
    } else if has_doctests && TEXT_EXTENSIONS.iter().any(has_extension) {
        Role::Support
    } else {
        Role::Code
    }
}

/// Many projects show examples that nothing runs. Editing one of those changes no test.
fn runs_doctests(project: &ProjectFacts, change: &Change) -> bool {
    let (_, file_name) = path::split(&change.path);
    // pytest collects these files without being asked.
    let is_collected = file_name.starts_with("test") && file_name.ends_with(".txt");
    let search_project = || mentions_doctest(project.root);
    is_collected
        || halves::mentions(change, "doctest")
        || *project.mentions_doctest.get_or_init(search_project)
}

fn mentions_doctest(root: &str) -> bool {
    let mut paths = repo::find(root, FILES_THAT_RUN_DOCTESTS);
    paths.push("patchproof.toml".into());
    let files = repo::texts(paths);
    files.iter().any(|(_, text)| text.contains("doctest"))
}

fn find_regions(source: &str, has_doctests: bool) -> Vec<Region> {
    let mut regions = test_statements(source);
    if has_doctests {
        let mut docstrings = docstrings(source);
        docstrings.retain(|docstring| {
            let is_around = |test: &Region| test.range.contains(&docstring.range.start);
            !regions.iter().any(is_around)
        });
        regions.extend(docstrings);
    }
    regions.push(Region::end_of("", source.len()));
    regions
}

/// Finds the top-level test functions and classes, and a main block that makes assertions.
fn test_statements(source: &str) -> Vec<Region> {
    let mut regions = Vec::new();
    for found in matches("python", source, TOP_LEVEL_QUERY) {
        if let Some(range) = found.range("statement")
            && let Some(name) = found.range("name").and_then(|name| source.get(name))
            && let Some(text) = source.get(range.clone())
            && is_test_statement(name, text)
        {
            regions.push(Region::tests("", name, with_space_before(source, range)));
        }
    }
    regions
}

/// A name such as `test_connection` is common in code too, so a test must also assert something.
fn is_test_statement(name: &str, text: &str) -> bool {
    let is_test_class =
        text.contains(" def test") && (name.starts_with("Test") || text.contains("TestCase"));
    let is_named_as_test = name.starts_with("test_") || name.contains("__main__");
    (is_test_class || is_named_as_test) && text.contains("assert")
}

/// Finds the docstring of the module and of each definition. One that has none gets an empty region
/// where its docstring would be.
fn docstrings(source: &str) -> Vec<Region> {
    let strings = matches("python", source, STRINGS_QUERY);
    let mut strings: Vec<_> = strings
        .iter()
        .filter_map(|found| found.range("string"))
        .collect();
    strings.sort_by_key(|string| string.start);

    let mut definitions = Vec::new();
    for found in matches("python", source, DEFINITIONS_QUERY) {
        if let Some(whole) = found.range("definition")
            && let Some(name) = found.range("name").and_then(|name| source.get(name))
            && let Some(body) = found.range("body")
        {
            definitions.push((whole, name, body));
        }
    }
    definitions.sort_by_key(|(whole, _, _)| whole.start);

    let mut regions = Vec::new();
    regions.extend(docstring(source, "module", 0..source.len(), &strings));
    let mut enclosing: Vec<(usize, &str)> = Vec::new();
    for (whole, name, body) in definitions {
        enclosing.retain(|(end, _)| *end > whole.start);
        enclosing.push((whole.end, name));
        let owner: String = enclosing.iter().flat_map(|(_, name)| [".", name]).collect();
        regions.extend(docstring(source, &owner, body, &strings));
    }
    regions
}

/// Returns the whole lines of the docstring that opens `body`. A body that shares its line with the
/// definition has no room for one.
fn docstring(
    source: &str,
    owner: &str,
    body: Range<usize>,
    strings: &[Range<usize>],
) -> Option<Region> {
    let is_code = |line: &str| !line.is_empty() && !line.trim_start().starts_with('#');
    let mut lines = lines_with_ranges(source.get(body.clone())?);
    let (first_line, range) = lines.find(|(line, _)| is_code(line))?;
    let start = body.start + range.end - first_line.trim_start().len();

    let line_start = source[..start].rfind('\n').map_or(0, |offset| offset + 1);
    if !source[line_start..start].trim().is_empty() {
        return None;
    }
    let end = match strings.binary_search_by_key(&start, |string| string.start) {
        Ok(index) => {
            let string_end = strings[index].end;
            let rest_of_line = source.get(string_end..)?.split_inclusive('\n').next();
            string_end + rest_of_line.unwrap_or_default().len()
        }
        Err(_) => line_start,
    };

    // Lines with another indentation would not fit into the other version.
    let indentation = start - line_start;
    Some(Region {
        holds_tests: source[line_start..end].contains(DOCTEST_PROMPT),
        ..Region::tests(&format!("{owner} {indentation}"), "", line_start..end)
    })
}
