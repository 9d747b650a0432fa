//! Checks rules about the source tree itself. `docs/architecture.md` gives the reasons for them.

mod imports;
mod reading;
mod sources;

use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::support::machine::{PROJECT_ROOT, stdout_of};
use sources::rust_sources;

#[test]
fn the_committed_components_match_their_sources() {
    let script = Path::new(PROJECT_ROOT).join("plugins/build");

    let complaint = stdout_of(Command::new("bash").arg(script).arg("--check"));

    assert_eq!(complaint, "");
}

#[test]
fn the_runtime_knows_no_language_and_only_plugin_names_wasmtime() {
    let language_words =
        r"(?i)\b(pytest|unittest|python|pip|pyproject|npm|jest|maven|gradle|go\.mod|venv)\b";
    let language_words = Regex::new(language_words).unwrap();

    for (path, text) in rust_sources("runtime") {
        assert!(
            path == "plugin/grammars.rs" || !language_words.is_match(&text),
            "{path} names a language"
        );
        assert!(
            path.starts_with("plugin/") || !text.contains("wasmtime"),
            "{path} names wasmtime"
        );
    }
}

/// Cargo ignores a file that no `mod` line names, so its tests would silently never run.
#[test]
fn every_test_file_is_linked() {
    let sources = rust_sources("tests");

    for path in sources.keys().filter(|path| *path != "main.rs") {
        let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        let (parent_file, name) = match module.rsplit_once('/') {
            Some((folder, name)) => (format!("{folder}/mod.rs"), name),
            None => ("main.rs".to_owned(), module),
        };
        let is_linked = sources
            .get(&parent_file)
            .is_some_and(|parent| parent.contains(&format!("mod {name};")));
        assert!(is_linked, "{path} is not named in {parent_file}");
    }
}
