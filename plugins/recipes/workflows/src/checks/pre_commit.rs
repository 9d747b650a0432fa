//! Reads the hooks of `.pre-commit-config.yaml`.
//!
//! pre-commit itself downloads its tools, so each hook becomes a call of the project's own copy.

use patchproof_sdk::repo;

use super::scripts::start_in;
use crate::call::Call;
use crate::github::Value;
use crate::names::is_listed;
use crate::target::Target;

/// Each has the ids of some hooks, their command, and the operand that stands for all files.
const HOOKS: &[(&str, &str, &str)] = &[
    ("ruff ruff-check", "ruff check", "."),
    ("ruff-format", "ruff format", "."),
    ("black black-jupyter", "black", "."),
    ("isort", "isort", "."),
    ("flake8", "flake8", "."),
    ("mypy", "mypy", "."),
    ("pyright", "pyright", ""),
    ("eslint", "eslint", "."),
    ("prettier", "prettier", "."),
    ("biome-check biome-ci", "biome check", "."),
    ("go-fmt gofmt", "gofmt", "."),
    ("go-vet", "go vet", "./..."),
    ("golangci-lint golangci-lint-full", "golangci-lint run", ""),
    ("fmt cargo-fmt rustfmt", "cargo fmt", ""),
    ("clippy cargo-clippy", "cargo clippy", ""),
    ("rubocop", "rubocop", ""),
];

/// Returns a call for each hook that we know, with its place.
pub fn calls(target: &Target) -> Vec<(String, Call)> {
    let mut calls = Vec::new();
    for (file, text) in repo::texts(repo::find("", &[".pre-commit-config.{yml,yaml}"])) {
        let Some(config) = Value::parse(&text) else {
            continue;
        };
        for source in config.get("repos").items() {
            for hook in source.get("hooks").items() {
                calls.extend(call_of(target, hook).map(|call| (file.clone(), call)));
            }
        }
    }
    calls
}

fn call_of(target: &Target, hook: &Value) -> Option<Call> {
    let id = hook.get("id").text();
    let (_, command, all_files) = HOOKS.iter().find(|(ids, ..)| is_listed(ids, id))?;

    // A hook for only some files would report on the others here, which the project leaves alone.
    let is_manual = hook.get("stages").all_text().trim() == "manual";
    if is_manual || !hook.get("files").text().is_empty() {
        return None;
    }

    let mut words: Vec<&str> = command.split(' ').collect();
    // The paths in the arguments start at the repository's root.
    if target.root.is_empty() {
        words.extend(hook.get("args").items().iter().map(Value::text));
    }
    let names_its_files = *hook.get("pass_filenames") == Value::Bool(false)
        && words.len() > command.split(' ').count();
    if !names_its_files {
        words.extend(all_files.split_whitespace());
    }
    Some(start_in(&target.root).with_words(&words))
}
