//! Builds the commands that a runner asks the host to run.

use crate::runner::{Helper, Invocation, Script, Selection, Setup};
use crate::{path, repo};

/// Linux refuses an argument of 128 KiB, and a whole shell line is one argument.
const MAX_FILTER_BYTES: usize = 30_000;

/// Returns `filter`, the arguments that select tests, or nothing if they are too long for a command
/// line. Every test then runs, which the host allows.
pub fn filter_if_it_fits(filter: String) -> String {
    if filter.len() > MAX_FILTER_BYTES {
        return String::new();
    }
    filter
}

/// Quotes `word`, so that a shell reads it as one literal argument.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Quotes each word and joins them with spaces.
pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted_words: Vec<String> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    quoted_words.join(" ")
}

/// Makes a command that runs `line` with `sh -c`.
pub fn shell(line: &str) -> Vec<String> {
    vec!["sh".into(), "-c".into(), line.into()]
}

/// Describes a file that the host writes into the exchange folder before it runs a script.
pub fn helper(name: &str, contents: &str) -> Helper {
    Helper {
        name: name.to_owned(),
        contents: contents.to_owned(),
    }
}

/// Copies `(name, value)` pairs into a list of environment variables for a [`Setup`].
pub fn variables(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

/// Makes an invocation of one shell line that writes its results to a file.
///
/// `report` is the name of that file, which the line must create in the exchange folder.
pub fn reporting(line: &str, helpers: Vec<Helper>, report: &str) -> Invocation {
    Invocation {
        script: Script {
            helpers,
            commands: vec![shell(line)],
        },
        reports: vec![report.into()],
        result_lines: None,
    }
}

/// Makes an invocation of one shell line that prints its results.
///
/// `result_lines` is a regular expression for the lines that hold results. The host keeps all of
/// those lines, however much else the command prints.
pub fn streaming(line: &str, result_lines: &str) -> Invocation {
    Invocation {
        script: Script {
            helpers: Vec::new(),
            commands: vec![shell(line)],
        },
        reports: Vec::new(),
        result_lines: Some(result_lines.into()),
    }
}

/// Returns the sorted files or folders that a selection names, relative to `root`.
///
/// `None` means that everything must run. That is the answer for [`Selection::All`], and also when
/// the file of a selected test is unknown or is not inside `root`.
pub fn selected_files(root: &str, selection: &Selection) -> Option<Vec<String>> {
    let repository_paths: Vec<&String> = match selection {
        Selection::All => return None,
        Selection::Files(files) => files.iter().collect(),
        Selection::Named(tests) => tests.iter().map(|test| &test.file).collect(),
    };

    let mut project_paths = Vec::new();
    for repository_path in repository_paths {
        let project_path = path::relative(root, repository_path)?;
        if project_path.is_empty() {
            return None;
        }
        project_paths.push(project_path.to_owned());
    }
    project_paths.sort();
    project_paths.dedup();
    Some(project_paths)
}

/// Returns the files that match `globs` and that `selection` asks for. Both the globs and the
/// results are relative to `root`.
pub fn test_files(root: &str, globs: &[&str], selection: &Selection) -> Vec<String> {
    let mut files: Vec<String> = repo::find(root, globs)
        .iter()
        .filter_map(|file| path::relative(root, file))
        .map(String::from)
        .collect();

    if let Some(selected_paths) = selected_files(root, selection) {
        let is_selected = |path: &str| selected_paths.binary_search(&path.to_owned()).is_ok();
        // Selecting a folder selects every file below it.
        files.retain(|file| path::upwards(file).any(is_selected));
    }
    files
}

/// The default set-up runs no commands and sets no variables.
impl Default for Setup {
    fn default() -> Self {
        Self {
            script: Script {
                helpers: Vec::new(),
                commands: Vec::new(),
            },
            install: Vec::new(),
            datable: false,
            inputs: Vec::new(),
            stale: Vec::new(),
            path: Vec::new(),
            variables: Vec::new(),
            offline_variables: Vec::new(),
        }
    }
}
