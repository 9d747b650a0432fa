//! Describing commands.

use crate::runner::{Helper, Invocation, Script, Selection, Setup};
use crate::{path, repo};

/// `word` as a shell reads it literally.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Each word quoted, with spaces between.
pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words
        .into_iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// A command that runs `line` in a shell.
pub fn shell(line: &str) -> Vec<String> {
    vec!["sh".into(), "-c".into(), line.into()]
}

pub fn helper(name: &str, contents: &str) -> Helper {
    Helper {
        name: name.to_owned(),
        contents: contents.to_owned(),
    }
}

pub fn variables(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

/// Runs one shell line, which writes `report` in the exchange folder.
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

/// Runs one shell line, whose output holds the results on the lines that match `result_lines`.
pub fn streaming(line: &str, result_lines: &str) -> Invocation {
    let script = Script {
        helpers: Vec::new(),
        commands: vec![shell(line)],
    };
    Invocation {
        script,
        reports: Vec::new(),
        result_lines: Some(result_lines.into()),
    }
}

/// The sorted files or folders that a selection names, as seen from `root`. `None` means all,
/// which is also the answer for a test whose file is not known.
pub fn selected_files(root: &str, selection: &Selection) -> Option<Vec<String>> {
    let files: Vec<&String> = match selection {
        Selection::All => return None,
        Selection::Files(files) => files.iter().collect(),
        Selection::Named(tests) => tests.iter().map(|test| &test.file).collect(),
    };
    let local = |file: &String| {
        path::relative(root, file)
            .filter(|file| !file.is_empty())
            .map(String::from)
    };
    let mut files: Vec<String> = files.into_iter().map(local).collect::<Option<_>>()?;
    files.sort();
    files.dedup();
    Some(files)
}

/// The files under `root` that match `globs` and that `selection` asks for, as seen from `root`.
pub fn test_files(root: &str, globs: &[&str], selection: &Selection) -> Vec<String> {
    let (all, wanted) = (repo::find(root, globs), selected_files(root, selection));
    let is_wanted = |file: &&str| {
        wanted.as_ref().is_none_or(|wanted| {
            path::upwards(file).any(|place| wanted.iter().any(|one| one == place))
        })
    };
    all.iter()
        .filter_map(|file| path::relative(root, file))
        .filter(is_wanted)
        .map(String::from)
        .collect()
}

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
