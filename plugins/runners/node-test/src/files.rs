//! Works out which of the selected files the project's `node --test` command would run.
//!
//! Node.js runs any file that it is given, even one that is written for another framework. From
//! version 21 on, it does not search a folder that it is given.

use patchproof_sdk::runner::Selection;
use patchproof_sdk::script::{selected_files, test_files};
use patchproof_sdk::{path, repo};

/// Without paths, Node.js runs the files that match these.
const DEFAULT_GLOBS: &[&str] = &[
    "**/test/**/*.{js,cjs,mjs}",
    "**/{test,test-*,*.test,*-test,*_test}.{js,cjs,mjs}",
];
/// Whether it runs these too depends on its version, and on whether they are compiled first.
const TYPESCRIPT_GLOB: &str = "**/*.{ts,cts,mts,tsx}";

/// Returns the selected files that a command with the shell words `paths` runs, relative to `root`.
/// `None` means that the command has to run as it is.
pub fn select(root: &str, paths: &[&str], selection: &Selection) -> Option<Vec<String>> {
    let is_generated = |file: &String| {
        let (folder, _) = path::split(file);
        repo::find(&path::join(root, folder), &["**"]).is_empty()
    };
    if selected_files(root, selection)?.iter().any(is_generated) {
        return None;
    }

    if paths.is_empty() {
        let has_typescript = !test_files(root, &[TYPESCRIPT_GLOB], selection).is_empty();
        return (!has_typescript).then(|| test_files(root, DEFAULT_GLOBS, selection));
    }
    let globs: Option<Vec<String>> = paths.iter().map(|word| to_glob(root, word)).collect();
    let globs = globs?;
    let globs: Vec<&str> = globs.iter().map(String::as_str).collect();
    Some(test_files(root, &globs, selection))
}

/// Returns a glob for the files that a shell word names. Returns `None` if it names no tracked file,
/// as is so for a folder, for compiled tests and for a pattern in a notation that we do not know.
fn to_glob(root: &str, word: &str) -> Option<String> {
    let glob = word.trim_matches(['"', '\'']).trim_start_matches("./");
    let mut readings = vec![glob.to_owned()];
    if !word.starts_with(['"', '\'']) {
        // To the shell `**` is the same as `*`. It passes the word on only if that matches nothing.
        readings.insert(0, glob.replace("**", "*"));
    }
    readings.into_iter().find(|glob| repo::has(root, glob))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn only_the_selected_files_that_the_command_collects_are_run() {
        repository(&[
            ("test/a.js", ""),
            ("test/deep/b.js", ""),
            ("test/data.json", ""),
            ("e2e/c.js", ""),
            ("src/d.test.ts", ""),
        ]);
        for (paths, selected, expected) in [
            ("", "test", Some("test/a.js test/deep/b.js")),
            ("", "e2e/c.js", Some("")),
            ("", "test/gone.js", Some("")),
            ("./e2e/*.js", "e2e/c.js", Some("e2e/c.js")),
            ("e2e/c.js", "test/a.js", Some("")),
            ("test/**/*.js", "test", Some("test/deep/b.js")),
            ("'test/**/*.js'", "test", Some("test/a.js test/deep/b.js")),
            ("", "src/d.test.ts", None),
            ("", "dist/test/a.js", None),
            ("dist/*.js", "test/a.js", None),
            ("test", "test/a.js", None),
        ] {
            let words: Vec<&str> = paths.split_whitespace().collect();

            let files = select("", &words, &Selection::Files(vec![selected.into()]));

            let files = files.map(|files| files.join(" "));
            assert_eq!(files.as_deref(), expected, "{paths} with {selected}");
        }
    }
}
