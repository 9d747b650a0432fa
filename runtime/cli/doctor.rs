//! `patchproof doctor`: checks, in parallel, all that a run depends on.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::arguments::Doctor;
use super::process::Process;
use super::result;
use super::terminal::{Terminal, Tone};
use crate::config::{Flags, Settings};
use crate::failure::{Failure, FailureKind};
use crate::github::GitHub;
use crate::network::Network;
use crate::sandbox::{Access, Job, Sandbox};
use crate::skills::{self, Skill};
use crate::workspace::Scratch;
use crate::{fleet, store, testbed, text};

const GENERAL: [&str; 4] = ["folders", "sandbox", "model", "github"];
/// Checked where the settings name them, or on request.
const SERVICES: [&str; 3] = ["temporal", "postgres", "redis"];

#[derive(Serialize)]
struct Check {
    name: String,
    /// `passed`, `failed`, or `missing` for a toolchain that was not asked for by name.
    status: &'static str,
    detail: String,
    hint: Option<String>,
}

pub fn run(
    arguments: Doctor,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let skills = skills::Catalogue::load(None, &[], None).skills;
    let toolchains = skills
        .iter()
        .filter(|skill| skill.toolchain_check().is_some())
        .map(|skill| skill.name.as_str());
    let mut names: Vec<&str> = GENERAL
        .into_iter()
        .chain(SERVICES)
        .chain(toolchains)
        .collect();
    if let Some(unknown) = arguments
        .only
        .iter()
        .find(|name| !names.contains(&name.as_str()))
    {
        return Err(FailureKind::Usage.error(
            format!("there is no check named {unknown}"),
            format!("Choose from: {}.", names.join(", ")),
        ));
    }
    names
        .retain(|name| arguments.only.is_empty() || arguments.only.iter().any(|only| only == name));
    if arguments.list {
        match json {
            true => result::print_json(
                &json!({"checks": Vec::from_iter(names.iter().map(|name| json!({"name": name})))}),
                &terminal.redactor,
            ),
            false => terminal.print(Tone::Plain, &names.join("\n")),
        }
        return Ok(ExitCode::SUCCESS);
    }

    let mut settings = process.settings(
        Flags {
            model: arguments.model,
            ..arguments.confinement.into()
        },
        terminal,
    )?;
    let named = fleet::services(&settings);
    names.retain(|name| {
        !SERVICES.contains(name) || named.contains(name) || !arguments.only.is_empty()
    });
    if names.contains(&"github") {
        process.find_github_token(&mut settings, terminal);
    }
    let one = |name: &str| {
        let skill = skills.iter().find(|skill| skill.name == name);
        let (status, detail, hint) = match check(name, skill, &settings, &process.network)
            .map_err(|error| Failure::from_error(&error))
        {
            Ok(detail) => ("passed", detail, None),
            Err(failure) if skill.is_some() && arguments.only.is_empty() => {
                ("missing", failure.message, None)
            }
            Err(failure) => ("failed", failure.message, failure.hint),
        };
        Check {
            name: name.to_owned(),
            status,
            detail,
            hint,
        }
    };
    let checks: Vec<Check> = std::thread::scope(|scope| {
        let threads: Vec<_> = names.iter().map(|name| scope.spawn(|| one(name))).collect();
        threads
            .into_iter()
            .filter_map(|thread| thread.join().ok())
            .collect()
    });

    let failed = checks.len() < names.len() || checks.iter().any(|check| check.status == "failed");
    if json {
        result::print_json(
            &json!({"status": if failed { "failed" } else { "passed" }, "checks": checks}),
            &terminal.redactor,
        );
    }
    for Check {
        name,
        status,
        detail,
        hint,
    } in checks.iter().filter(|_| !json)
    {
        let tone = [("passed", Tone::Plain), ("missing", Tone::Quiet)]
            .iter()
            .find(|(known, _)| known == status)
            .map_or(Tone::Bad, |(_, tone)| *tone);
        terminal.print(tone, &format!("{status:<8}{name:<12}{detail}"));
        hint.iter()
            .for_each(|hint| terminal.print(Tone::Plain, &format!("{:20}{hint}", "")));
    }
    Ok(u8::from(failed).into())
}

fn check(
    name: &str,
    skill: Option<&Skill>,
    settings: &Settings,
    network: &Network,
) -> Result<String> {
    let sandbox = || Sandbox::probe(&settings.sandbox, &network.interrupt);
    match (name, skill) {
        (_, Some(skill)) => toolchain(skill, &sandbox()?.0, settings),
        ("sandbox", _) => sandbox().map(|(sandbox, passed_over)| {
            [&[sandbox.name().to_owned()][..], &passed_over]
                .concat()
                .join("; not ")
        }),
        _ if SERVICES.contains(&name) => fleet::check(name, settings, network),
        ("model", _) => settings.model.clone()?.check_connection(network),
        ("github", _) => GitHub::new(&settings.github, network)?.check_credentials(),
        _ => {
            for folder in [&settings.places.runs, &settings.places.repositories] {
                tempfile::tempfile_in(store::create_private_folder(folder)?)?;
            }
            Ok(format!(
                "runs are kept in {}",
                settings.places.runs.display()
            ))
        }
    }
}

/// In the sandbox, where a program that works in the user's shell may not.
fn toolchain(skill: &Skill, sandbox: &Sandbox, settings: &Settings) -> Result<String> {
    if sandbox.needs_image() {
        return Ok(format!(
            "not tried; a run would use {}",
            skill.image().unwrap_or("the image that --image names")
        ));
    }
    let (grant, scratch) = (skill.host_access(&settings.host, sandbox), Scratch::new()?);
    let finished = sandbox.run(&Job {
        command: ["sh", "-c", skill.toolchain_check().unwrap_or_default()]
            .map(String::from)
            .into(),
        folder: scratch.home(),
        variables: testbed::command_variables(&grant, &scratch),
        access: Access {
            readable: grant.readable_paths,
            writable: scratch.folders().into(),
            network: false,
        },
        timeout: Duration::from_secs(60),
        output_limit: 2000,
        result_lines: None,
    })?;
    let said = text::first_line(&finished.output, 100);
    ensure!(
        finished.status == Some(0),
        FailureKind::External.error(said, "Install it, and put it on your PATH.")
    );
    Ok(said)
}
