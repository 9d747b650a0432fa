//! Tests the built-in tool that reads a dependency, on packages that set-up has really installed.

use std::path::Path;

use serde_json::json;

use super::project::project;
use super::registry::{Registry, go_sum};
use crate::languages::toolchains::has_tool;
use crate::support::machine::files_under;
use crate::support::script::{Answer, plan};
use crate::support::{World, assert_each_has, assert_lacks};

/// Has the model look at the package `name`, whose `file` has `line` at `line_number`.
fn check(project_files: &[(&str, &str)], name: &str, file: &str, line_number: usize, line: &str) {
    let mut world = project(project_files);
    let _registry = Registry::serve(&mut world);
    let calls = [
        json!({"name": "minor"}),
        json!({"name": name, "path": file, "start_line": line_number.to_string()}),
        json!({"name": name, "pattern": r"(?i)number\b.*= \d"}),
        json!({"name": "absent"}),
    ];
    let calls = calls.map(|arguments| ("read_dependency", arguments));

    let ran = world.dry_run_local(vec![Answer::Calls(calls.into()), plan(&["a"])]);

    ran.assert_status("planned", 0);
    assert_lacks(&ran.stderr, "grant");
    let expected_parts = [
        file,
        &format!("\n{line_number}\t{line}"),
        &format!("\n{file}:{line_number}:{line}"),
        "No installed dependency is named absent",
    ];
    assert_each_has(&world.model.tool_results(), &expected_parts);
}

#[test]
fn a_package_from_pip_is_read() {
    let files = [
        ("requirements.txt", "minor==1.1.0"),
        (
            "test_app.py",
            "import unittest\nclass T(unittest.TestCase): pass",
        ),
    ];
    check(&files, "minor", "minor.py", 1, "NUMBER = 1");
}

#[test]
fn a_package_from_npm_is_read() {
    let package = r#"{"scripts": {"test": "node --test"}, "dependencies": {"minor": "1.1.0"}}"#;
    let files = [("web/package.json", package), ("web/a.test.js", "")];
    if has_tool("npm --version") {
        check(&files, "minor", "index.js", 1, "exports.number = 1;");
    }
}

#[test]
fn a_go_module_is_read() {
    let files = [
        (
            "go.mod",
            "module app\ngo 1.18\nrequire example.test/minor v1.1.0\n",
        ),
        ("go.sum", &go_sum(1)),
        (
            "app_test.go",
            "package app\nimport _ \"example.test/minor\"\n",
        ),
    ];
    if has_tool("go version") {
        check(
            &files,
            "example.test/minor",
            "minor.go",
            2,
            "const Number = 1",
        );
    }
}

#[test]
fn a_crate_is_read() {
    let manifest = "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\nminor = '=1.1.0'\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", "")];
    check(
        &files,
        "minor",
        "src/lib.rs",
        1,
        "pub const NUMBER: u8 = 1;",
    );
}

#[test]
fn the_tool_passes_the_checks_that_any_other_plugin_gets() {
    let world = World::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (from, to) in [
        ("skills/dependency-source", "dependency-source"),
        ("plugins/tools/dependency-source/samples", "samples"),
    ] {
        let folder = root.join(from);
        for (path, bytes) in files_under(&folder) {
            let path = path.strip_prefix(&folder).unwrap_or(&path).display();
            world.write_file(&format!("author/{to}/{path}"), bytes);
        }
    }

    let ran = world.run(&["skills", "check", "author", "--grant"]);

    assert_eq!(ran.exit_code, 0, "{}{}", ran.stdout, ran.stderr);
    assert!(
        ran.stdout.contains("8 answers as expected"),
        "{}",
        ran.stdout
    );
}
