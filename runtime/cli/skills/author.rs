//! `patchproof skills new` and `check`, which are for those who write plugins.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::context::SkillsContext;
use super::grant::{permission_list, refuse_credentials};
use super::row::Row;
use crate::cli::progress::ProgressPrinter;
use crate::cli::terminal::{Terminal, Tone};
use crate::commands::{self, Check};
use crate::run::Session;
use crate::skills::{self, Skill};

/// Makes the project for a plugin in a new folder called `name`.
pub fn new_plugin(context: &SkillsContext, name: &str, kind: &str) -> Result<Row> {
    let project = skills::scaffold(&context.start_folder, name, kind)?;
    let lines = [
        &format!("Made a {kind} plugin in {}. Next:", project.display()),
        &format!("  cd {name}"),
        "  rustup target add wasm32-wasip2",
        "  ./build",
        "  patchproof skills check .",
    ];
    Ok(Row {
        text: lines.join("\n"),
        json: json!({"name": name, "kinds": [kind], "path": project}),
    })
}

/// Checks the one skill that `folder` holds, at any depth.
///
/// With `grant_for_check`, the skill gets the permissions that it requests, but no grant is stored.
pub fn check(context: &SkillsContext, folder: &Path, grant_for_check: bool) -> Result<ExitCode> {
    let terminal = context.terminal;
    let network = &context.process.network;
    let folder = context.start_folder.join(folder);

    let mut skill = Skill::load_from_project(&folder)?;
    if grant_for_check && skill.lacks_grant() {
        refuse_credentials(&skill)?;
        let notice = format!(
            "For this check, {} may:{}",
            skill.name,
            permission_list(&skill)
        );
        terminal.eprint(Tone::Plain, &notice);
        skill.granted = true;
    }
    let samples = find_samples(&skill).unwrap_or_else(|| folder.join("samples"));

    let progress = ProgressPrinter::new(terminal, &network.interrupt);
    let session = Session::new(context.settings, network, &progress);
    let checks = commands::check_skill(session, &skill, &samples)?;
    terminal.end_status();

    let has_passed = checks.iter().all(|check| check.passed);
    let status = if has_passed { "passed" } else { "failed" };
    if terminal.options.json {
        terminal.print_json(&json!({"status": status, "skill": skill.name, "checks": checks}));
    } else {
        for check in &checks {
            print_check(check, terminal);
        }
        let tone = if has_passed { Tone::Good } else { Tone::Bad };
        terminal.print(tone, status);
    }
    Ok(if has_passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Looks for `samples/` in the skill's folder, and in the two folders above it.
fn find_samples(skill: &Skill) -> Option<PathBuf> {
    let skill_folder = skill.folder.location();
    skill_folder
        .ancestors()
        .take(3)
        .map(|folder| folder.join("samples"))
        .find(|samples| samples.is_dir())
}

fn print_check(check: &Check, terminal: &Terminal) {
    let tone = if check.passed { Tone::Plain } else { Tone::Bad };
    let status = if check.passed { "ok" } else { "FAILED" };
    let name = match &check.sample {
        Some(sample) => format!("{sample}: {}", check.name),
        None => check.name.to_owned(),
    };
    let detail = check.detail.trim_end().replace('\n', "\n       ");
    terminal.print(tone, &format!("{status:<7}{name:<22} {detail}"));
    if let Some(hint) = &check.hint {
        terminal.print(Tone::Plain, &format!("       next: {hint}"));
    }
}
