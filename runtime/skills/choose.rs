//! Asks the runners what they can test, and picks one for each project.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{ProjectSettings, Skill, TestSettings};
use crate::failure::Kind;
use crate::plugin::contract::{Confidence, Project};
use crate::plugin::{Engine, Runner};
use crate::workspace::Tree;

/// The runner that takes a command from the settings.
const ANY_COMMAND: &str = "command";

#[derive(Clone)]
pub struct ProjectRunner {
    pub skill: Skill,
    /// Sets the project up.
    pub installer: Runner,
    /// Tests it. It is another one only where the settings give a test command.
    pub runner: Runner,
    pub project: Project,
    pub wishes: ProjectSettings,
}

struct Chooser<'a> {
    engine: &'a Engine,
    skills: &'a [Skill],
    tree: &'a Tree,
}

/// Sorted by folder, so that an outer project comes before those inside it.
pub fn choose_runners(
    engine: &Engine,
    skills: &[Skill],
    tree: &Tree,
    wishes: &TestSettings,
) -> Result<Vec<ProjectRunner>> {
    let chooser = Chooser {
        engine,
        skills,
        tree,
    };
    let mut chosen = match &wishes.everywhere.runner {
        Some(name) => chooser.named(name, None)?,
        None => chooser.detected(wishes.language.as_deref())?,
    };
    // One test command covers the whole repository.
    if wishes.everywhere.test.is_some() {
        chosen.retain(|each| each.project.root.is_empty());
        chosen.truncate(1);
        if chosen.is_empty() {
            chosen = chooser.named(ANY_COMMAND, Some(""))?;
        }
    }
    for (folder, own) in wishes.projects.iter().filter(|(_, own)| !own.skip) {
        let missing = own.test.is_some() && chosen.iter().all(|each| each.project.root != *folder);
        if let Some(name) = own.runner.as_deref().or(missing.then_some(ANY_COMMAND)) {
            chosen.retain(|each| each.project.root != *folder);
            chosen.extend(chooser.named(name, Some(folder))?);
        }
    }
    for each in &mut chosen {
        each.wishes = wishes
            .projects
            .get(&each.project.root)
            .unwrap_or(&wishes.everywhere)
            .clone();
        if each.wishes.test.is_some() {
            each.runner = chooser.load(chooser.find(ANY_COMMAND)?)?;
            each.project.reason = "the settings give its test command".into();
        }
    }
    chosen.retain(|each| !each.wishes.skip);
    chosen.sort_by(|one, other| one.project.root.cmp(&other.project.root));
    if chosen.is_empty() {
        let hint = "Commit a first test, give the command as `test` in patchproof.toml, or add a skill; docs/runners.md shows how.";
        return Err(Kind::Outside.error("no runner finds a project here that it can test", hint));
    }
    Ok(chosen)
}

impl Chooser<'_> {
    fn find(&self, name: &str) -> Result<&Skill> {
        let runners = || {
            self.skills
                .iter()
                .filter(|skill| skill.manifest.runner.is_some())
        };
        runners()
            .find(|skill| skill.is_called(name))
            .ok_or_else(|| {
                let known = runners()
                    .map(|skill| skill.name.as_str())
                    .collect::<Vec<_>>()
                    .join(", ");
                Kind::Usage.error(
                    format!("there is no runner named {name}"),
                    format!("Choose one of: {known}."),
                )
            })
    }

    fn load(&self, skill: &Skill) -> Result<Runner> {
        Runner::load(self.engine, &skill.name, &skill.component)
    }

    fn has_folder(&self, folder: &str) -> bool {
        self.tree
            .files()
            .keys()
            .filter_map(|path| path.parent())
            .any(|parent| parent.starts_with(folder))
    }

    fn claims(&self, skill: &Skill, runner: &Runner) -> Result<Vec<ProjectRunner>> {
        let claim = |project: Project| match self.has_folder(&project.root) {
            true => Ok(ProjectRunner::new(skill, runner, project)),
            false => Err(runner.fault(
                "detect",
                &format!("{} is not a folder of the repository", project.root),
            )),
        };
        runner.detect(self.tree)?.into_iter().map(claim).collect()
    }

    /// The runner's projects, or the one in `folder`, whether or not it would have found it.
    fn named(&self, name: &str, folder: Option<&str>) -> Result<Vec<ProjectRunner>> {
        let skill = self.find(name)?;
        let runner = self.load(skill)?;
        let mut chosen = self.claims(skill, &runner)?;
        chosen.retain(|each| folder.is_none_or(|folder| each.project.root == folder));
        if chosen.is_empty() {
            let root = folder.unwrap_or_default().to_owned();
            if !self.has_folder(&root) {
                return Err(Kind::Usage.error(
                    format!("patchproof.toml names the project {root}, which is no folder"),
                    "Mend the name.",
                ));
            }
            chosen.push(ProjectRunner::new(
                skill,
                &runner,
                Project {
                    root,
                    confidence: Confidence::Certain,
                    reason: String::new(),
                    uses: Vec::new(),
                },
            ));
        }
        chosen.iter_mut().for_each(|each| {
            each.project.reason = "it was named with --runner or in the settings".into()
        });
        Ok(chosen)
    }

    /// The surest runner for each folder and language; the earlier skill wins a tie.
    fn detected(&self, language: Option<&str>) -> Result<Vec<ProjectRunner>> {
        let applies = |skill: &&Skill| self.tree.has_any(&skill.as_runner().when);
        let speaks = |skill: &&Skill| {
            skill
                .as_runner()
                .language
                .as_deref()
                .zip(language)
                .is_some_and(|(own, asked)| own.eq_ignore_ascii_case(asked))
        };
        let (mut specific, general): (Vec<_>, Vec<_>) = self
            .skills
            .iter()
            .filter(applies)
            .partition(|skill| skill.as_runner().language.is_some());
        if specific.iter().any(speaks) {
            specific.retain(speaks);
        }

        let mut best: BTreeMap<(String, Option<String>), ProjectRunner> = BTreeMap::new();
        for skills in [specific, general] {
            for skill in skills {
                for claim in self.claims(skill, &self.load(skill)?)? {
                    let place = (
                        claim.project.root.clone(),
                        skill.as_runner().language.clone(),
                    );
                    if best.get(&place).is_none_or(|other| {
                        claim.project.confidence as u8 > other.project.confidence as u8
                    }) {
                        best.insert(place, claim);
                    }
                }
            }
            if !best.is_empty() {
                break;
            }
        }
        Ok(best.into_values().collect())
    }
}

impl ProjectRunner {
    fn new(skill: &Skill, runner: &Runner, project: Project) -> Self {
        Self {
            skill: skill.clone(),
            installer: runner.clone(),
            runner: runner.clone(),
            project,
            wishes: ProjectSettings::default(),
        }
    }

    /// How results name this project.
    pub fn label(&self) -> String {
        if self.project.root.is_empty() {
            ".".into()
        } else {
            self.project.root.clone()
        }
    }
}
