//! Reads the settings of pytest that say which files are tests.

use patchproof_sdk::{path, repo};

/// pytest takes its settings from one of these files.
pub const CONFIG_FILES: [&str; 7] = [
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

/// Returns the sorted files of the project at `root` that `python_files` names as tests.
pub fn configured_test_files(root: &str) -> Vec<String> {
    let mut patterns = words(root, "python_files");
    // Some projects have pytest search all of their code.
    patterns.retain(|word| word.ends_with(".py") && !word.ends_with("/*.py") && word != "*.py");
    find(root, patterns.iter().map(|pattern| format!("**/{pattern}")))
}

/// Returns the sorted files of the project at `root` that lie in its `testpaths`.
pub fn files_in_test_paths(root: &str) -> Vec<String> {
    let test_paths = words(root, "testpaths");
    let patterns = test_paths.iter().filter_map(|word| path::resolve("", word));
    let globs = patterns.flat_map(|pattern| [path::join(&pattern, "**"), pattern]);
    find(root, globs)
}

fn find(root: &str, globs: impl Iterator<Item = String>) -> Vec<String> {
    let globs: Vec<String> = globs.collect();
    repo::find(root, &globs.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Returns the items of a list setting, whether it is written in TOML or in an INI file.
fn words(root: &str, setting: &str) -> Vec<String> {
    let mut words = Vec::new();
    for (_, config) in repo::texts(repo::find(root, &CONFIG_FILES)) {
        let Some((_, rest)) = config.split_once(&format!("\n{setting}")) else {
            continue;
        };
        // The value goes on for as long as the lines are indented.
        let mut lines = rest.lines();
        let first_line = lines.next();
        let later_lines = lines.take_while(|line| line.starts_with([' ', '\t']));
        let items = first_line
            .into_iter()
            .chain(later_lines)
            .filter_map(|line| line.split('#').next())
            .flat_map(|line| line.split([' ', '\t', '=', ',', '[', ']', '"', '\'']));
        words.extend(items.filter(|item| !item.is_empty()).map(String::from));
    }
    words
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn pytests_settings_can_name_other_files_as_tests() {
        for config in [
            "[pytest]\npython_files = check_*.py *.py\nother = calc.py",
            "[pytest]\npython_files = [\n  \"a.py\",\n  \"check_*.py\",\n]",
        ] {
            repository(&[("tox.ini", config), ("calc.py", ""), ("a/check_sum.py", "")]);
            assert_eq!(configured_test_files(""), ["a/check_sum.py"]);
        }
    }
}
