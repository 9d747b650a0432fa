//! `patchproof skills add`, `update` and `remove`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::context::SkillsContext;
use super::grant::permission_list;
use super::row::Row;
use crate::skills::{InstallOutcome, Installer};

// The flags that `add` and `update` share.
#[derive(Args)]
pub struct InstallFlags {
    /// In your own folder, not the project's
    #[arg(long, short)]
    global: bool,
    /// Replace a folder that was changed or installed in another way
    #[arg(long)]
    force: bool,
}

/// Installs a skill from `source`. With `take_all`, it installs every skill that is there.
pub fn add(
    context: &SkillsContext,
    source: &str,
    take_all: bool,
    flags: &InstallFlags,
) -> Result<Vec<Row>> {
    with_installer(context, flags, |installer| {
        installer.add(source, &context.process.current_folder, take_all)
    })
}

/// Updates the named skills, or all pinned ones if `names` is empty.
pub fn update(context: &SkillsContext, names: &[String], flags: &InstallFlags) -> Result<Vec<Row>> {
    with_installer(context, flags, |installer| installer.update(names))
}

pub fn remove(context: &SkillsContext, names: &[String], global: bool) -> Result<Vec<Row>> {
    context.skills_to_change(global)?.remove(names)?;
    let rows = names.iter().map(|name| Row {
        text: format!("Removed {name}."),
        json: json!({"name": name}),
    });
    Ok(rows.collect())
}

fn with_installer(
    context: &SkillsContext,
    flags: &InstallFlags,
    install: impl FnOnce(&Installer) -> Result<Vec<InstallOutcome>>,
) -> Result<Vec<Row>> {
    let engine = context.settings.plugin_engine(&context.process.network)?;
    let installer = Installer {
        destination: &context.skills_to_change(flags.global)?,
        servers: &context.servers,
        engine: &engine,
        force: flags.force,
    };
    let outcomes = install(&installer)?;

    let rows = outcomes.iter().map(|outcome| Row {
        text: describe(outcome),
        json: json!({
            "name": outcome.skill.name,
            "kinds": outcome.skill.kinds(),
            "pin": outcome.pin,
            "changed": outcome.changed,
        }),
    });
    Ok(rows.collect())
}

fn describe(outcome: &InstallOutcome) -> String {
    let skill = &outcome.skill;
    let name = &skill.name;
    if !outcome.changed {
        return format!("{name} is up to date.");
    }

    let kinds = skill.kinds().join(", ");
    let mut source = outcome.pin.source.clone();
    if let Some(commit) = &outcome.pin.commit {
        source += &format!(" at {commit:.10}");
    }
    let mut text = format!("Installed {name} ({kinds}) from {source}.");
    if !skill.requested_permissions().is_empty() {
        let permissions = permission_list(skill);
        text += &format!("\nUntil `patchproof skills grant {name}`, it may not:{permissions}");
    }
    text
}
