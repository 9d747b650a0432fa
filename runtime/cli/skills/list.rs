//! `patchproof skills list`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::context::SkillsContext;
use super::row::Row;
use crate::skills::{self, InstalledSkills, Scope, Skill};
use crate::text;

const MAX_DESCRIPTION_BYTES: usize = 70;

/// Describes every skill, with its pin if it has one.
pub fn list(context: &SkillsContext) -> Result<Vec<Row>> {
    let catalogue = context.load_catalogue()?;
    let discovered = skills::list_discovered_skills(&context.servers);
    let project_skills = context.project_skills();
    let user_skills = context.user_skills();
    let read_pins = |installed: &Option<InstalledSkills>| match installed {
        Some(installed) => installed.read_lock().map(|lock| lock.skills),
        None => Ok(BTreeMap::new()),
    };
    let project_pins = read_pins(&project_skills)?;
    let user_pins = read_pins(&user_skills)?;

    let mut rows = Vec::new();
    for skill in &catalogue.skills {
        let name = &skill.name;
        let (installed, pin) = match skill.scope {
            Scope::Project => (project_skills.as_ref(), project_pins.get(name)),
            Scope::User => (user_skills.as_ref(), user_pins.get(name)),
            Scope::Discovered => (None, discovered.get(name).map(|(pin, _folder)| pin)),
            Scope::BuiltIn => (None, None),
        };
        let is_modified = match (installed, pin) {
            (Some(installed), Some(pin)) => differs_from_pin(installed, name, &pin.sha256),
            _ => false,
        };
        rows.push(Row {
            text: describe(skill, is_modified),
            json: json!({
                "name": name,
                "description": skill.description,
                "scope": skill.scope,
                "kinds": skill.kinds(),
                "pin": pin,
                "modified": is_modified,
                "requests": skill.requested_permissions(),
                "granted": skill.granted,
            }),
        });
    }
    Ok(rows)
}

fn differs_from_pin(installed: &InstalledSkills, name: &str, pinned_sha256: &str) -> bool {
    installed.contains(name) && installed.sha256(name).as_deref() != Some(pinned_sha256)
}

fn describe(skill: &Skill, is_modified: bool) -> String {
    let scope = text::json_name(skill.scope).replace('_', "-");
    let kinds = skill.kinds().join(",");
    let mark = if is_modified {
        "[differs from its pin] "
    } else {
        ""
    };
    let description = text::truncate(&skill.description, MAX_DESCRIPTION_BYTES);
    format!("{:24} {scope:10} {kinds:8} {mark}{description}", skill.name)
}
