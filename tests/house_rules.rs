//! Rules about the source tree itself.

use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::support::machine::{PROJECT, files_under, output};

/// Each Rust file under `folder`, by its path from there.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(PROJECT).join(folder);
    let files = files_under(&root)
        .into_iter()
        .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "rs"));
    files
        .map(|(path, bytes)| {
            (
                path.strip_prefix(&root).unwrap().display().to_string(),
                String::from_utf8(bytes).unwrap(),
            )
        })
        .collect()
}

#[test]
fn the_committed_components_match_their_sources() {
    assert_eq!(
        output(
            Command::new("bash")
                .arg(Path::new(PROJECT).join("plugins/build"))
                .arg("--check")
        ),
        ""
    );
}

#[test]
fn the_runtime_knows_no_language_and_only_plugin_names_wasmtime() {
    let language = Regex::new(
        r"(?i)\b(pytest|unittest|python|pip|pyproject|npm|jest|maven|gradle|go\.mod|venv)\b",
    )
    .unwrap();
    for (path, text) in sources("runtime") {
        assert!(
            path == "plugin/grammars.rs" || !language.is_match(&text),
            "{path} names a language"
        );
        assert!(
            path.starts_with("plugin/") || !text.contains("wasmtime"),
            "{path} names wasmtime"
        );
    }
}

#[test]
fn imports_point_one_way() {
    let order = "cli fleet server dispatch graph config tools context evidence github model skills plugin sandbox workspace store";
    let rank = |module: &str| order.split(' ').position(|name| name == module);
    let import = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for (path, text) in sources("runtime") {
        let own = rank(path.split('/').next().unwrap()).unwrap_or(usize::MAX);
        for found in import.captures_iter(&text) {
            let upward = found[1]
                .split(|c: char| !c.is_alphanumeric())
                .find(|name| rank(name).is_some_and(|rank| rank < own));
            assert_eq!(upward, None, "{path} imports from above itself");
        }
    }
}

#[test]
fn every_test_file_is_linked() {
    let sources = sources("tests");
    let (_, main) = sources.iter().find(|(path, _)| path == "main.rs").unwrap();
    for (path, _) in sources
        .iter()
        .filter(|(path, _)| !path.contains('/') && path != "main.rs")
    {
        assert!(
            main.contains(&format!("mod {};", path.trim_end_matches(".rs"))),
            "{path} is not in main.rs"
        );
    }
}
