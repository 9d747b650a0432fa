//! Asks the runners what they can test, and picks one for each project.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::Skill;
use crate::failure::Kind;
use crate::plugin::contract::Project;
use crate::plugin::{Engine, Runner};
use crate::workspace::{Tree, glob_set};

pub struct Chosen {
    pub skill: Skill,
    pub runner: Runner,
    pub project: Project,
}

/// The surest runner for each root; the earlier skill wins a tie. `only` names the one to use.
pub fn choose_runners(engine: &Engine, skills: &[Skill], base: &Tree, only: Option<&str>) -> Result<Vec<Chosen>> {
    let known = skills.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>().join(", ");
    if let Some(name) = only.filter(|name| !skills.iter().any(|skill| skill.name == *name)) {
        return Err(Kind::Usage.error(format!("there is no runner named {name}"), format!("Choose one of: {known}.")));
    }
    let applies = |skill: &&Skill| match only {
        Some(name) => skill.name == name,
        None => {
            let globs = glob_set(&skill.manifest.runner.when);
            base.paths().any(|path| globs.is_match(path))
        }
    };

    let mut by_root: BTreeMap<String, Chosen> = BTreeMap::new();
    for skill in skills.iter().filter(applies) {
        let runner = Runner::load(engine, &skill.name, &skill.component)?;
        for mut project in runner.detect(base)? {
            if !base.files().keys().filter_map(|path| path.parent()).any(|up| up.starts_with(Path::new(&project.root)))
            {
                return Err(runner.fault("detect", &format!("{} is not a folder of the repository", project.root)));
            }
            if only.is_some() {
                project.reason = "it was named with --runner or in patchproof.toml".into();
            }
            if by_root.get(&project.root).is_none_or(|best| project.confidence as u8 > best.project.confidence as u8) {
                by_root.insert(project.root.clone(), Chosen { skill: skill.clone(), runner: runner.clone(), project });
            }
        }
    }
    if by_root.is_empty() {
        return Err(Kind::Outside.error(
            format!("no runner finds a project here that it can test (asked: {})", only.unwrap_or(&known)),
            "Add a skill for this language; docs/plugins.md shows how.",
        ));
    }
    Ok(by_root.into_values().collect())
}
