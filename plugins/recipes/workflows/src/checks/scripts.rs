//! Follows the project's own scripts and targets whose names say that they check the code.

use patchproof_sdk::npm::Package;
use patchproof_sdk::{path, repo};

use crate::call::{Call, quote, read_file};
use crate::commands::{Trace, calls_in, trace};
use crate::github::Event;
use crate::names::{is_checking_tool, mentions};
use crate::target::Target;

const CHECK_WORDS: &str = "\
    lint linter check checks format fmt style prettier eslint type types typecheck tsc mypy vet \
    clippy cs phpstan";
/// A script with one of these words is for a part of the code, or for another purpose.
const OTHER_WORDS: &str = "build clean watch staged doc docs example examples gen generate";
const MAX_SCRIPTS: usize = 20;

/// Returns what those scripts run, each call with its place.
pub fn calls(target: &Target) -> Vec<(String, Call)> {
    let root = &target.root;
    let mut calls = Vec::new();
    let mut add = |file: &str, start: &str, mut names: Vec<&str>| {
        names.retain(|name| is_for_a_check(name));
        // A script that mends the code is only a stand-in for one that checks it.
        names.sort_by_key(|name| (name.contains("fix"), !name.contains("check"), name.len()));
        for name in names.into_iter().take(MAX_SCRIPTS) {
            let place = format!("{}, {name}", path::join(root, file));
            let script_calls = follow(target, &format!("{start} {}", quote(name)));
            calls.extend(script_calls.into_iter().map(|call| (place.clone(), call)));
        }
    };

    let package = Package::read(root);
    add("package.json", "npm run", package.script_names().collect());

    let composer_text = repo::text(root, "composer.json").unwrap_or_default();
    let composer: serde_json::Value = serde_json::from_str(&composer_text).unwrap_or_default();
    let scripts = composer["scripts"].as_object().into_iter().flatten();
    let names = scripts.map(|(name, _)| name.as_str()).collect();
    add("composer.json", "composer", names);

    let makefile = read_file(&path::join(root, "Makefile")).unwrap_or_default();
    add("Makefile", "make", make_targets(&makefile));
    calls
}

/// Returns the programs that `line` starts in the end, if it runs in the project's folder.
pub fn follow(target: &Target, line: &str) -> Vec<Call> {
    let traces = trace_line(target, line).into_iter();
    let leaves = traces.flat_map(|trace| trace.leaves);
    leaves.map(|leaf| leaf.call).collect()
}

pub fn trace_line(target: &Target, line: &str) -> Vec<Trace> {
    let calls = calls_in(line, &start_in(&target.root));
    trace(target, calls.into_iter().map(Event::Call).collect())
}

pub fn start_in(folder: &str) -> Call {
    Call {
        folder: Some(folder.into()),
        ..Call::default()
    }
}

pub fn make_targets(makefile: &str) -> Vec<&str> {
    let is_name = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    let heads = makefile.lines().filter_map(|line| line.split_once(':'));
    heads.map(|(name, _)| name).filter(is_name).collect()
}

fn is_for_a_check(name: &str) -> bool {
    (mentions(name, CHECK_WORDS) || is_checking_tool(name)) && !mentions(name, OTHER_WORDS)
}
