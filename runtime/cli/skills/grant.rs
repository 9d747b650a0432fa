//! Showing what a plugin asks for, and granting it.

use anyhow::Result;

use crate::cli::terminal::{Terminal, Tone};
use crate::config;
use crate::failure::Kind;
use crate::network::Interrupt;
use crate::skills::{Grants, Skill};

/// Empty if it asks for nothing.
pub fn requests(skill: &Skill) -> String {
    skill.requests().iter().map(|request| format!("\n  - {request}")).collect()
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
    if skill.granted || skill.requests().is_empty() {
        return Ok(format!("{name} has all that it asks for."));
    }
    if let Some(variable) = skill.requested_variables().find(|variable| config::is_credential(variable)) {
        return Err(Kind::Declined.error(
            format!("{name} asks for {variable}, which no command may see"),
            "Remove the skill, or tell its author.",
        ));
    }
    let place = skill.folder.place();
    terminal.say(
        Tone::Plain,
        &format!("With a grant, the commands of {name} ({}) may:{}", place.display(), requests(skill)),
    );
    if !agreed && !terminal.ask("Grant this, until the plugin changes?", interrupt) {
        return Err(
            Kind::Declined.error(format!("{name} was granted nothing"), "To grant without being asked, pass --yes.")
        );
    }
    grants.give(skill)?;
    Ok(format!("Granted to {name}, with the digest {:.12}.", skill.digest()))
}
