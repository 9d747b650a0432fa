//! Tells which tests pytest's paths and filters select, given the project's settings.

use patchproof_sdk::{path, repo};

use super::kind::Selection;
use crate::call::{is_within, read_file};
use crate::commands::pytest_settings;
use crate::names::{is_listed, mentions};

/// Projects do not turn off the tests with these markers.
const USUAL_MARKERS: &str = "unit fast smoke";
/// With one of these, a `conftest.py` may skip tests unless `-m` asks for them.
const READS_OF_MARKERS: [&str; 3] = ["markexpr", "getoption(\"-m\"", "getoption('-m'"];

/// `paths` are all the existing paths of one command.
pub fn of_paths(root: &str, paths: &[String], asks_for_doctests: bool) -> Selection {
    let settings = pytest_settings(root);
    let usual_paths = match setting(&settings, "testpaths") {
        words if words.is_empty() => vec![root.to_owned()],
        words => resolve_all(root, &words),
    };
    let ignored_paths = ignored_paths(root, &settings);
    let test_files = repo::find(root, &["**/{test_*,*_test}.py"]);
    let collects_doctests = asks_for_doctests || settings.contains("--doctest-");

    let is_under =
        |folders: &[String], file: &str| folders.iter().any(|folder| is_within(folder, file));
    let is_usual = |file: &String| is_under(&usual_paths, file) && !is_under(&ignored_paths, file);
    let is_odd_file = |path: &String| read_file(path).is_some() && !test_files.contains(path);
    let leaves_out = |file: &String| is_usual(file) && !is_under(paths, file);
    let takes = |file: &String| is_usual(file) && is_under(paths, file);

    let adds_tests = paths
        .iter()
        .any(|path| !is_usual(path) || is_odd_file(path));
    let loses_tests = test_files.iter().any(leaves_out);
    if adds_tests && loses_tests && !test_files.iter().any(takes) {
        Selection::Other
    } else if adds_tests {
        Selection::More
    } else if loses_tests || (collects_doctests && usual_paths.iter().any(leaves_out)) {
        Selection::Part
    } else {
        Selection::Usual
    }
}

/// `option` is `-m` or `-k`. It replaces the same option in the project's `addopts`.
pub fn of_filter(root: &str, option: &str, expression: &str) -> Selection {
    let settings = pytest_settings(root);
    let options = setting(&settings, "addopts");
    let from_option = options.iter().skip_while(|word| **word != option).skip(1);
    let configured_words: Vec<&str> = from_option
        .take_while(|word| !word.starts_with('-'))
        .copied()
        .collect();
    let configured = configured_words.join(" ");
    let expression = expression.trim();

    let asks_for_marked_tests = !expression.is_empty() && !mentions(expression, "not");
    let adds_tests = if configured.is_empty() {
        option == "-m" && asks_for_marked_tests && reads_markers(root)
    } else {
        !is_at_least_as_strict(expression, &configured)
    };
    match adds_tests && !is_listed(USUAL_MARKERS, expression) {
        true if asks_for_marked_tests => Selection::Other,
        true => Selection::More,
        false if expression.is_empty() => Selection::Usual,
        false => Selection::Part,
    }
}

fn is_at_least_as_strict(expression: &str, other: &str) -> bool {
    let has_condition = |condition: &str| expression.split(" and ").any(|part| part == condition);
    expression == other || (!mentions(expression, "or") && other.split(" and ").all(has_condition))
}

fn reads_markers(root: &str) -> bool {
    let texts = repo::texts(repo::find(root, &["**/conftest.py"]));
    let reads = |text: &str| READS_OF_MARKERS.iter().any(|sign| text.contains(sign));
    texts.iter().any(|(_, text)| reads(text))
}

/// Returns the paths that pytest enters only if the command names them.
fn ignored_paths(root: &str, settings: &str) -> Vec<String> {
    let options = setting(settings, "addopts");
    let pairs = options.windows(2).filter(|pair| pair[0] == "--ignore");
    let mut words: Vec<&str> = pairs.map(|pair| pair[1]).collect();
    let folder_names = setting(settings, "norecursedirs");
    words.extend(&folder_names);

    let mut paths = resolve_all(root, &words);
    // A name in `norecursedirs` holds at any depth.
    for file in repo::find(root, &["**/{test_*,*_test}.py"]) {
        let is_named = |folder: &&str| folder_names.contains(&path::split(folder).1);
        let mut folders = path::upwards(&file).take_while(|folder| *folder != root);
        paths.extend(folders.find(is_named).map(String::from));
    }
    paths.dedup();
    paths
}

fn resolve_all(root: &str, words: &[&str]) -> Vec<String> {
    let paths = words.iter().filter_map(|word| path::resolve(root, word));
    paths.collect()
}

/// Returns the words of a setting's value, whether it is written as INI or as TOML.
fn setting<'a>(settings: &'a str, key: &str) -> Vec<&'a str> {
    let (_, rest) = settings.split_once(&format!("\n{key}")).unwrap_or_default();
    let mut lines = rest.lines();
    let first_line = lines.next();
    let more_lines =
        lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '"', '#']));
    let all_lines = first_line.into_iter().chain(more_lines);
    all_lines
        .filter_map(|line| line.split('#').next())
        .flat_map(|line| line.split([' ', '\t', '=', '[', ']', ',', '"', '\'', '\\']))
        .filter(|word| !word.is_empty())
        .collect()
}
