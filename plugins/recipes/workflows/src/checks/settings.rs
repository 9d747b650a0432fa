//! Finds the tools that have settings of their own in the project's folder.

use patchproof_sdk::{path, repo};

use super::scripts::start_in;
use crate::call::Call;
use crate::target::Target;

/// Each has a command, a glob for files, and a text with which a line of such a file must start.
const SIGNS: &[(&str, &str, &str)] = &[
    ("ruff check .", "{ruff,.ruff}.toml", ""),
    ("ruff check .", "pyproject.toml", "[tool.ruff"),
    ("ruff format .", "{ruff,.ruff}.toml", "[format]"),
    ("ruff format .", "pyproject.toml", "[tool.ruff.format]"),
    ("black .", "pyproject.toml", "[tool.black]"),
    ("isort .", "pyproject.toml", "[tool.isort]"),
    ("flake8", "{.flake8,setup.cfg,tox.ini}", "[flake8]"),
    ("mypy .", "pyproject.toml", "[tool.mypy]"),
    ("mypy .", "{mypy.ini,.mypy.ini,setup.cfg}", "[mypy]"),
    ("pyright", "pyproject.toml", "[tool.pyright]"),
    ("pyright", "pyrightconfig.json", ""),
    ("eslint .", "{eslint.config.*,.eslintrc,.eslintrc.*}", ""),
    ("prettier .", "{prettier.config.*,.prettierrc*}", ""),
    ("biome check .", "biome.{json,jsonc}", ""),
    ("go tool staticcheck ./...", "go.mod", STATICCHECK_TOOL),
    ("staticcheck ./...", "staticcheck.conf", ""),
    ("golangci-lint run", ".golangci.{yml,yaml,toml,json}", ""),
    // golangci-lint is seldom installed, and these two of its linters come with Go.
    ("gofmt .", ".golangci.{yml,yaml}", "- gofmt"),
    ("go vet ./...", ".golangci.{yml,yaml}", "- govet"),
    ("cargo fmt --all", "{rustfmt,.rustfmt}.toml", ""),
    ("cargo clippy --workspace", "{clippy,.clippy}.toml", ""),
    ("cargo clippy --workspace", "Cargo.toml", "[lints.clippy]"),
    (
        "cargo clippy --workspace",
        "Cargo.toml",
        "[workspace.lints.clippy]",
    ),
    ("rubocop", ".rubocop.yml", ""),
    ("phpstan analyse", "phpstan.{neon,neon.dist,dist.neon}", ""),
    ("phpcs", "{phpcs,.phpcs}.{xml,xml.dist}", ""),
];
const STATICCHECK_TOOL: &str = "tool honnef.co/go/tools/cmd/staticcheck";

/// Returns the usual call of each such tool, with the file that shows it.
pub fn calls(target: &Target) -> Vec<(String, Call)> {
    let mut calls = Vec::new();
    for (command, glob, line_start) in SIGNS {
        for (file, text) in repo::texts(repo::find(&target.root, &[glob])) {
            let has_line = text.lines().any(|line| line.trim().starts_with(line_start));
            if line_start.is_empty() || has_line {
                let mut words: Vec<&str> = command.split(' ').collect();
                if words[0] == "mypy" && names_mypy_files(path::split(&file).1, &text) {
                    words.pop();
                }
                calls.push((file, start_in(&target.root).with_words(&words)));
            }
        }
    }
    calls
}

/// An operand would replace the files that mypy's settings name.
fn names_mypy_files(file_name: &str, text: &str) -> bool {
    let header = match file_name {
        "pyproject.toml" => "[tool.mypy]",
        _ => "[mypy]",
    };
    let from_header = text.lines().skip_while(|line| line.trim() != header);
    from_header
        .skip(1)
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| line.split_once('='))
        .any(|(key, _)| matches!(key.trim(), "files" | "packages" | "modules"))
}
