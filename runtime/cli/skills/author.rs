//! `patchproof skills new` and `skills check`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::grant;
use crate::cli::process::Process;
use crate::cli::progress::Watcher;
use crate::cli::result;
use crate::cli::terminal::{Terminal, Tone};
use crate::commands::{self, Check};
use crate::config::Settings;
use crate::run::Session;
use crate::skills::{self, Skill};

pub fn new(name: &str, kind: &str, parent: &Path) -> Result<super::Row> {
    let project = skills::scaffold(parent, name, kind)?;
    let next = "rustup target add wasm32-wasip2\n  ./build\n  patchproof skills check .";
    let said = format!(
        "Made a {kind} plugin in {}. Next:\n  cd {name}\n  {next}",
        project.display()
    );
    Ok((
        said,
        json!({"name": name, "kinds": [kind], "path": project}),
    ))
}

/// `folder` holds one skill, at any depth.
pub fn check(
    folder: &Path,
    granted: bool,
    json: bool,
    settings: &Settings,
    process: &Process,
    terminal: &Terminal,
) -> Result<ExitCode> {
    let mut skill = Skill::load_from_project(folder)?;
    if granted && skill.lacks_grant() {
        grant::refuse_credentials(&skill)?;
        terminal.say(
            Tone::Plain,
            &format!(
                "For this check, {} may:{}",
                skill.name,
                grant::requests(&skill)
            ),
        );
        skill.granted = true;
    }
    let (own, watcher) = (
        skill.folder.location(),
        Watcher::new(terminal, &process.network.interrupt),
    );
    let samples = own
        .ancestors()
        .take(3)
        .map(|folder| folder.join("samples"))
        .find(|samples| samples.is_dir());
    let checks = commands::check_skill(
        Session::new(settings, &process.network, &watcher),
        &skill,
        &samples.unwrap_or(folder.join("samples")),
    )?;

    terminal.end_status();
    let passed = checks.iter().all(|check| check.passed);
    let status = if passed { "passed" } else { "failed" };
    if json {
        result::print_json(
            &json!({"status": status, "skill": skill.name, "checks": checks}),
            &terminal.redactor,
        );
    } else {
        checks.iter().for_each(|check| print(check, terminal));
        terminal.print(if passed { Tone::Good } else { Tone::Bad }, status);
    }
    Ok(u8::from(!passed).into())
}

fn print(
    Check {
        sample,
        name,
        passed,
        detail,
        hint,
    }: &Check,
    terminal: &Terminal,
) {
    let (tone, mark) = if *passed {
        (Tone::Plain, "ok")
    } else {
        (Tone::Bad, "FAILED")
    };
    let name = sample
        .as_ref()
        .map_or(name.to_string(), |sample| format!("{sample}: {name}"));
    terminal.print(
        tone,
        &format!(
            "{mark:<7}{name:<22} {}",
            detail.trim_end().replace('\n', "\n       ")
        ),
    );
    hint.iter()
        .for_each(|hint| terminal.print(Tone::Plain, &format!("       next: {hint}")));
}
