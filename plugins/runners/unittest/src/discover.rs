//! Reads the `unittest discover` commands of a project, which put a folder on Python's path.

use patchproof_sdk::runner::Change;
use patchproof_sdk::{path, repo, roles};

const COMMAND_FILES: &[&str] = &["Makefile", "tox.ini"];
const WORKFLOW_FOLDER: &str = ".github/workflows";

/// Returns the folders that the commands put on the path, relative to the project at `root`.
pub fn import_folders(root: &str) -> Vec<String> {
    let mut files = repo::find(root, COMMAND_FILES);
    files.extend(repo::find(WORKFLOW_FOLDER, &["*.{yml,yaml}"]));

    let mut folders = Vec::new();
    for (_, text) in repo::texts(files) {
        for folder in folders_in(&text) {
            // A workflow may start in the repository's root or in the project's folder.
            let folder = path::relative(root, &folder).unwrap_or(&folder);
            folders.push(folder.to_owned());
        }
    }
    folders
}

/// Tells whether a change alters where the tests import from, which is a setting of the tests.
pub fn changes_import_folders(change: &Change) -> bool {
    let (folder, file_name) = path::split(&change.path);
    let read = |side| folders_in(&roles::text_of(side));
    (COMMAND_FILES.contains(&file_name) || folder == WORKFLOW_FOLDER)
        && read(&change.base) != read(&change.patched)
}

fn folders_in(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", " ");
    text.lines()
        .filter_map(|line| line.split('#').next())
        .flat_map(|line| line.split([';', '&', '|']))
        .filter_map(|command| top_level_folder(command.split_once("unittest discover")?.1))
        .map(|folder| folder.trim_start_matches("{toxinidir}"))
        .filter_map(|folder| path::resolve("", folder))
        .filter(|folder| !folder.is_empty())
        .collect()
}

/// The top-level folder is the start folder, unless the arguments name another.
fn top_level_folder(arguments: &str) -> Option<&str> {
    let mut words = arguments
        .split([' ', '\t', '=', '"', '\''])
        .filter(|word| !word.is_empty());
    let mut start = None;
    let mut positional = Vec::new();
    while let Some(word) = words.next() {
        match word {
            "-t" | "--top-level-directory" => return words.next(),
            "-s" | "--start-directory" => start = words.next(),
            "-p" | "--pattern" | "-k" | "--durations" => {
                words.next();
            }
            _ if word.starts_with('-') => {}
            _ => positional.push(word),
        }
    }
    match positional[..] {
        [_start, _pattern, top_level] => Some(top_level),
        _ => start.or(positional.first().copied()),
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn the_top_level_folder_of_each_command_is_on_the_path() {
        for (arguments, expected) in [
            ("-v -s tests", "tests"),
            ("--start-directory=./tests/ && ls -t a", "tests"),
            ("-p '*_test.py' \\\n\t{toxinidir}/tests", "tests"),
            ("-s src/tests -t src", "src"),
            ("tests 'test*.py' .", ""),
            ("# -s tests", ""),
        ] {
            let command = format!("python -m unittest discover {arguments}");
            assert_eq!(folders_in(&command).concat(), expected, "{command}");
        }
    }

    #[test]
    fn a_workflow_may_name_the_folder_from_the_root() {
        let workflow = "- run: python -m unittest discover -s api/tests";
        repository(&[(".github/workflows/ci.yml", workflow)]);

        assert_eq!(import_folders("api"), ["tests"]);
    }
}
