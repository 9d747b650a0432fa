//! Checks a skill as a whole, and hands each sample to the checks for its kinds of plugin.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::checks::{Check, Checks};
use super::extractor::check_extractor;
use super::host::Host;
use super::recipe::check_recipes;
use super::runner::check_runner;
use super::sample::{Sample, sample_folders};
use super::tool::check_tool;
use crate::run::Session;
use crate::skills::Skill;

/// Checks `skill`, and tries its plugin on each folder in `samples_folder`.
///
/// A check that fails is part of the results, and is not an error.
pub fn check_skill(session: Session, skill: &Skill, samples_folder: &Path) -> Result<Vec<Check>> {
    session.warn_about_settings();
    let host = Host {
        session,
        engine: session.settings.plugin_engine(session.network)?,
        skill,
    };
    let mut checks = Checks::default();

    let hint = "The Agent Skills specification asks for that.";
    checks.record("SKILL.md", hint, skill.check_document());
    if skill.is_prose() {
        return Ok(checks.results);
    }

    if let Err(error) = skill.check_component(&host.engine) {
        checks.record_failure("loads", None, &error);
        return Ok(checks.results);
    }
    checks.record_pass("loads", skill.kinds().join(", "));

    let hint = "Make [tool] in skill.toml say what the component uses, or stop importing it.";
    checks.record("imports", hint, check_imports(&host));

    check_samples(&mut checks, &host, samples_folder)?;
    Ok(checks.results)
}

/// Checks that the component imports the interfaces that skill.toml asks for, and no others.
fn check_imports(host: &Host) -> Result<String> {
    let imports = host.engine.imported_interfaces(&host.skill.component)?;
    let tool = host.skill.as_tool();

    for (interface, is_requested) in [
        ("run", tool.is_some()),
        ("edit", tool.is_some_and(|tool| tool.edit)),
        ("process", tool.is_some_and(|tool| tool.process)),
    ] {
        let is_imported = imports.iter().any(|name| name == interface);
        if is_imported && !is_requested {
            bail!("it imports `{interface}`, which skill.toml does not ask for");
        }
        // Every tool plugin is offered `run`, but need not use it.
        if is_requested && !is_imported && interface != "run" {
            bail!("skill.toml asks for `{interface}`, which it does not import");
        }
    }

    if imports.is_empty() {
        return Ok("nothing".into());
    }
    Ok(imports.join(", "))
}

fn check_samples(checks: &mut Checks, host: &Host, samples_folder: &Path) -> Result<()> {
    const HINT: &str =
        "Put a small project in samples/NAME/project/; docs/plugins.md describes samples.";

    let folders = sample_folders(samples_folder);
    if folders.is_empty() {
        let error = anyhow!("there is none in {}", samples_folder.display());
        checks.record_failure("samples", Some(HINT), &error);
    }

    for folder in folders {
        let name = folder.file_name();
        checks.current_sample = name.map(|name| name.to_string_lossy().into_owned());
        match Sample::open(host.session, folder) {
            Ok(sample) => check_sample(checks, host, &sample),
            Err(error) => checks.record_failure("project", Some(HINT), &error),
        }
        host.session.check_interrupt()?;
    }
    Ok(())
}

fn check_sample(checks: &mut Checks, host: &Host, sample: &Sample) {
    for kind in host.skill.kinds() {
        match kind {
            "runner" => check_runner(checks, host, sample),
            "context" => check_extractor(checks, host, sample),
            "recipe" => check_recipes(checks, host, sample),
            _ => check_tool(checks, host, sample),
        }
    }
}
