//! Finds the checks and the test command of small repositories.

use patchproof_sdk::checks::{Commands, Guest, Project};
use patchproof_sdk::testing::repository;

use super::{WORKFLOW, workflow_running};
use crate::Workflows;

fn find(language: &str, files: &[(&str, &str)], scripts: &[&str], known: &[&str]) -> Commands {
    let workflow = workflow_running(scripts);
    repository(&[files, &[(WORKFLOW, &workflow)]].concat());
    Workflows::find(Project {
        root: String::new(),
        runner: "any".into(),
        language: Some(language.into()),
        known_commands: known.iter().map(|line| line.to_string()).collect(),
        read_ci: true,
    })
}

fn lines(commands: &Commands) -> Vec<&str> {
    let checks = commands.checks.iter();
    checks.map(|check| check.command.as_str()).collect()
}

#[test]
fn ci_outranks_pre_commit_which_outranks_settings() {
    let hooks = "repos:\n- hooks:\n  - {id: ruff, args: [--fix]}\n  - {id: black, args: [-q]}\n  \
                 - {id: isort, files: ^docs/}\n";
    let files = [
        ("scripts/check", "#!/bin/sh\nALL='a b'\nruff check $ALL\n"),
        (".pre-commit-config.yaml", hooks),
        ("pyproject.toml", "[tool.black]\n[tool.mypy]\nfiles = 'a'\n"),
    ];
    let scripts = ["scripts/check", "flake8 --exit-zero", "pylint a || true"];

    let found = find("python", &files, &scripts, &[]);

    let expected = ["ruff check a b --no-fix", "black -q . --check", "mypy"];
    assert_eq!(lines(&found), expected);
}

#[test]
fn a_script_that_writes_is_made_to_report_and_a_known_tool_is_left_out() {
    let package = r#"{"scripts": {"lint": "eslint .", "format": "prettier --write 'a b'",
        "types": "tsc", "build:types": "vue-tsc", "test": "mocha --check-leaks"}}"#;

    let files = [("package.json", package)];
    let found = find("javascript", &files, &[], &["npm run lint"]);

    assert_eq!(lines(&found), ["tsc --noEmit", "prettier 'a b' --check"]);
    assert_eq!(found.tests[0].command, "npm test");
    assert_eq!(found.tests[0].starts, ["mocha --check-leaks"]);
}

#[test]
fn tools_that_exit_with_0_on_a_finding_are_made_to_fail() {
    let makefile = "fmt:\n\tgofmt -s -w .\ntest:\n\tgo test -race .\n";
    let found = find("go", &[("Makefile", makefile)], &["make test"], &[]);
    assert_eq!(lines(&found), ["! gofmt -d -s . | grep ."]);
    assert_eq!(found.tests[0].command, "make test");
    assert_eq!(found.tests[0].starts, ["go test -race ."]);

    let scripts = ["cargo clippy --tests", "cargo fmt -- --check"];
    let found = find("rust", &[], &scripts, &[]);
    let expected = [
        "cargo clippy --tests --quiet -- -D warnings",
        "cargo fmt -- --check",
    ];
    assert_eq!(lines(&found), expected);
}

#[test]
fn a_manifest_alone_shows_no_check() {
    let files = [("go.mod", "module a\n"), ("pyproject.toml", "[tool.black]")];
    assert!(find("go", &files, &[], &[]).checks.is_empty());
}
