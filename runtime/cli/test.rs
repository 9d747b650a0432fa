//! `patchproof test`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::arguments::Test;
use super::process::Process;
use super::progress::Watcher;
use super::result;
use super::terminal::{Terminal, Tone};
use crate::commands::{self, TestedProject};
use crate::config::Flags;
use crate::evidence::{self, Suite};
use crate::run::Session;

pub fn run(
    arguments: Test,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let settings = process.settings(Flags::from(arguments.testing), terminal)?;
    let start = location
        .path
        .as_ref()
        .filter(|_| arguments.files.iter().any(|file| !file.exists()))
        .unwrap_or(&process.folder);
    let files: Vec<_> = arguments
        .files
        .iter()
        .map(|file| start.join(file))
        .collect();
    let projects = commands::test(
        Session::new(
            &settings,
            &process.network,
            &Watcher::new(terminal, &process.network.interrupt),
        ),
        &location,
        &files,
    )?;

    terminal.end_status();
    let any = |test: fn(&Suite) -> bool| projects.iter().any(|project| test(&project.suite));
    let (status, tone, code) = if any(|suite| suite.counts().failed + suite.counts().unbuilt > 0) {
        ("failed", Tone::Bad, 1)
    } else if any(|suite| suite.unfinished.is_some()) {
        ("error", Tone::Bad, 4)
    } else if any(|suite| suite.counts().passed > 0) {
        ("passed", Tone::Good, 0)
    } else {
        ("failed", Tone::Bad, 1)
    };
    if json {
        result::print_json(
            &json!({"status": status, "projects": projects}),
            &terminal.redactor,
        );
    } else {
        for TestedProject {
            root,
            runner,
            suite,
        } in &projects
        {
            terminal.print(
                Tone::Plain,
                &format!("{root}/ with {runner}: {}\n", evidence::suite_text(suite,)),
            );
        }
        terminal.print(tone, status);
    }
    Ok(code.into())
}
