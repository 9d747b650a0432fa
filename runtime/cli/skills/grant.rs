//! Showing what a plugin asks for, and granting it.

use anyhow::Result;

use crate::cli::terminal::{Terminal, Tone};
use crate::config;
use crate::failure::FailureKind;
use crate::network::Interrupt;
use crate::skills::{Grants, Scope, Skill};

/// Empty if it asks for nothing.
pub fn requests(skill: &Skill) -> String {
    skill
        .requested_permissions()
        .iter()
        .map(|request| format!("\n  - {request}"))
        .collect()
}

/// With `agreed`, the user is not asked. Gives the result in words.
pub fn grant(
    skill: &Skill,
    grants: &mut Grants,
    agreed: bool,
    terminal: &Terminal,
    interrupt: &Interrupt,
) -> Result<String> {
    let name = &skill.name;
    if !skill.lacks_grant() {
        return Ok(format!("{name} has all that it asks for."));
    } else if skill.scope == Scope::Discovered {
        return Err(FailureKind::Usage.error(
            format!("{name} was only discovered"),
            "Install it with `patchproof skills add` first.",
        ));
    }
    refuse_credentials(skill)?;
    let place = skill.folder.location();
    terminal.say(
        Tone::Plain,
        &format!(
            "With a grant, {name} ({}) and its commands may:{}",
            place.display(),
            requests(skill)
        ),
    );
    if !agreed && !terminal.ask("Grant this, until the plugin changes?", interrupt) {
        return Err(FailureKind::Declined.error(
            format!("{name} was granted nothing"),
            "To grant without being asked, pass --yes.",
        ));
    }
    grants.grant(skill)?;
    Ok(format!(
        "Granted to {name}, with the digest {:.12}.",
        skill.digest()
    ))
}

pub fn refuse_credentials(skill: &Skill) -> Result<()> {
    match skill
        .requested_variables()
        .find(|variable| config::is_credential(variable))
    {
        Some(variable) => Err(FailureKind::Declined.error(
            format!(
                "{} asks for {variable}, which no command may see",
                skill.name
            ),
            "Remove the skill, or tell its author.",
        )),
        None => Ok(()),
    }
}
