//! Finds the changed files that may steer a check: its scripts, and the settings of its tools.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::plugin::types::checks::Check;
use crate::testbed::named_files::named_paths;
use crate::testbed::project::Project;
use crate::workspace::Tree;

const MAX_SCRIPT_BYTES: usize = 64 << 10;
const MAX_READ_FILES: usize = 50;
/// The word after one of these is a script.
const SCRIPT_STARTERS: [&str; 6] = ["sh", "bash", "source", ".", "exec", "run"];
/// A file with one of these suffixes holds settings, wherever it is.
const SETTINGS_SUFFIXES: [&str; 6] = ["toml", "cfg", "ini", "conf", "neon", "mk"];
/// A file with one of these may also hold data, so it counts only at the top of a project.
const DATA_SUFFIXES: [&str; 6] = ["json", "jsonc", "yml", "yaml", "xml", "dist"];

/// Returns the files that the change from `base` to `after` touches, and that may steer `check`.
pub(super) fn changed_rule_files(
    project: &Project,
    check: &Check,
    base: &Tree,
    after: &Tree,
) -> Vec<PathBuf> {
    let named_files = named_files(project, check, base);
    let mut paths = base.changed_paths(after);
    paths.retain(|path| named_files.contains(path) || is_settings_file(project.root(), path));
    paths
}

/// Returns the files that the check's command names, and those that these name in turn. The
/// project's sources are what is being checked, so one counts only if it is run as a script.
fn named_files(project: &Project, check: &Check, base: &Tree) -> BTreeSet<PathBuf> {
    let folder = Path::new(&check.folder);
    let read = |path: &Path| String::from_utf8(base.read(path, MAX_SCRIPT_BYTES)?).ok();
    let mut texts = vec![check.command.clone()];
    // A task runner finds its file by itself, and the command then names only a task in it.
    for path in base
        .files()
        .keys()
        .filter(|path| path.parent() == Some(folder))
    {
        if is_settings_file(folder, path) {
            texts.extend(
                read(path)
                    .iter()
                    .flat_map(|text| tasks(text, &check.command)),
            );
        }
    }

    let toolchains = project.skill().versioned_toolchains();
    let interpreters: Vec<&str> = toolchains.keys().map(String::as_str).collect();
    let mut files = BTreeSet::new();
    while let Some(text) = texts.pop() {
        let scripts = named_paths(&script_words(&text, &interpreters).join(" "), folder);
        for path in named_paths(&text.replace([',', '[', ']'], " "), folder) {
            let is_rule = scripts.contains(&path) || !project.owns_source(&path);
            if is_rule && base.entry(&path).is_some() && files.insert(path.clone()) {
                texts.extend(read(&path).filter(|_| files.len() <= MAX_READ_FILES));
            }
        }
    }
    files
}

/// Returns the definitions in `text` of the tasks that `command` may name. A definition is a line
/// such as `NAME: ...` or `"NAME": ...`, with the lines after it that start with a tab.
fn tasks(text: &str, command: &str) -> Vec<String> {
    let mut definitions = Vec::new();
    let mut is_in_task = false;
    for line in text.lines() {
        let line = line.replace('"', "");
        let body = command.split_whitespace().find_map(|name| {
            let rest = line.trim_start().strip_prefix(name)?;
            rest.strip_prefix(':')
                .filter(|body| body.is_empty() || body.starts_with(' '))
        });
        is_in_task = body.is_some() || (is_in_task && line.starts_with('\t'));
        if is_in_task {
            let body = body.unwrap_or(&line);
            definitions.push(body.trim().trim_matches(['@', ',']).to_owned());
        }
    }
    definitions
}

/// Returns the words of `text` that are run: each command's program, and an interpreter's script.
fn script_words<'a>(text: &'a str, interpreters: &[&str]) -> Vec<&'a str> {
    let runs_next_word = |word: &str| {
        let program = word.rsplit('/').next().unwrap_or(word);
        SCRIPT_STARTERS.contains(&program)
            || interpreters.iter().any(|name| program.starts_with(name))
            || word.contains('=')
    };

    let mut scripts = Vec::new();
    for command in text.split(['\n', ';', '&', '|', '(', '!']) {
        let words = command.split_whitespace();
        for word in words.filter(|word| !word.starts_with('-')) {
            scripts.push(word);
            if !runs_next_word(word) {
                break;
            }
        }
    }
    scripts
}

/// Tells by its name whether a tool may read the file at `path` without being told to.
fn is_settings_file(project_root: &Path, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    let suffix = name.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    let folder = path.parent().unwrap_or(path);
    let is_at_top = project_root.starts_with(folder);
    let is_build_file = suffix.is_empty() && (name.ends_with("file") || name.ends_with("rc"));

    let is_anywhere = name.starts_with('.')
        || name.contains(".config.")
        || SETTINGS_SUFFIXES.contains(&suffix)
        || (name.contains("config") && DATA_SUFFIXES.contains(&suffix));
    (is_at_top && (is_anywhere || is_build_file || DATA_SUFFIXES.contains(&suffix)))
        || (is_anywhere && path.starts_with(project_root))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_known_by_their_names_and_places() {
        for (path, is_settings) in [
            (".lintrc", true),
            ("Makefile", true),
            ("web/tasks.json", true),
            ("web/lib/lint.config.x", true),
            ("web/lib/data.json", false),
            ("web/config.x", false),
            ("other/lint.toml", false),
        ] {
            let found = is_settings_file(Path::new("web"), Path::new(path));
            assert_eq!(found, is_settings, "{path}");
        }
    }

    #[test]
    fn a_file_that_is_only_checked_is_no_script() {
        let words = script_words("A=1 lua5 -W lint.x a.x && ./types.x b.x", &["lua"]);
        assert_eq!(words, ["A=1", "lua5", "lint.x", "./types.x"]);
    }

    #[test]
    fn a_task_is_found_by_its_name() {
        let text = "lint: a\n\t@sh b\nother:\n\tc\n  \"lint\": \"d e\",\n  \"lint:fix\": \"f\"";
        assert_eq!(tasks(text, "run lint"), ["a", "sh b", "d e"]);
    }
}
