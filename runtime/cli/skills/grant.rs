//! `patchproof skills grant` and `revoke`, which decide whether a plugin gets what it asks for.

use anyhow::Result;
use serde_json::json;

use super::context::SkillsContext;
use super::row::Row;
use crate::cli::terminal::Tone;
use crate::config;
use crate::failure::FailureKind;
use crate::skills::{Scope, Skill};

/// Grants a plugin the permissions that it requests. With `assume_yes`, the user is not asked.
pub fn grant(context: &SkillsContext, name: &str, assume_yes: bool) -> Result<Row> {
    let catalogue = context.load_catalogue()?;
    let Some(skill) = catalogue.skills.iter().find(|skill| skill.name == name) else {
        return Err(FailureKind::Usage.error(
            format!("there is no skill named {name}"),
            "See `patchproof skills list`; `skills add` installs one.",
        ));
    };
    let mut grants = context.read_grants()?;

    let text = if skill.lacks_grant() {
        refuse_discovered_skill(skill)?;
        refuse_credentials(skill)?;
        obtain_consent(context, skill, assume_yes)?;
        grants.grant(skill)?;
        format!("Granted to {name}, with the digest {:.12}.", skill.digest())
    } else {
        format!("{name} has all that it asks for.")
    };
    Ok(Row {
        text,
        json: json!({"name": name, "requests": skill.requested_permissions(), "granted": true}),
    })
}

pub fn revoke(context: &SkillsContext, name: &str) -> Result<Row> {
    let catalogue = context.load_catalogue()?;
    let skill = catalogue.skills.iter().find(|skill| skill.name == name);
    let had_grant = context.read_grants()?.revoke(name, skill)?;
    if !had_grant {
        return Err(FailureKind::Usage.error(
            format!("you have granted nothing to {name}"),
            "See `patchproof skills list`.",
        ));
    }
    Ok(Row {
        text: format!("{name} has no grant now."),
        json: json!({"name": name, "granted": false}),
    })
}

/// Lists the permissions that the skill requests. Each item starts with a line break.
pub fn permission_list(skill: &Skill) -> String {
    skill
        .requested_permissions()
        .iter()
        .map(|permission| format!("\n  - {permission}"))
        .collect()
}

/// Fails if the skill requests a variable that holds a credential, which no grant can allow.
pub fn refuse_credentials(skill: &Skill) -> Result<()> {
    for variable in skill.requested_variables() {
        if config::is_credential(variable) {
            return Err(FailureKind::Declined.error(
                format!(
                    "{} asks for {variable}, which no command may see",
                    skill.name
                ),
                "Remove the skill, or tell its author.",
            ));
        }
    }
    Ok(())
}

fn refuse_discovered_skill(skill: &Skill) -> Result<()> {
    if skill.scope == Scope::Discovered {
        return Err(FailureKind::Usage.error(
            format!("{} was only discovered", skill.name),
            "Install it with `patchproof skills add` first.",
        ));
    }
    Ok(())
}

/// Shows what a grant would allow, and fails unless the user agrees.
fn obtain_consent(context: &SkillsContext, skill: &Skill, assume_yes: bool) -> Result<()> {
    let explanation = format!(
        "With a grant, {} ({}) and its commands may:{}",
        skill.name,
        skill.folder.location().display(),
        permission_list(skill)
    );
    context.terminal.eprint(Tone::Plain, &explanation);

    let question = "Grant this, until the plugin changes?";
    let interrupt = &context.process.network.interrupt;
    if assume_yes || context.terminal.ask(question, interrupt) {
        return Ok(());
    }
    Err(FailureKind::Declined.error(
        format!("{} was granted nothing", skill.name),
        "To grant without being asked, pass --yes.",
    ))
}
