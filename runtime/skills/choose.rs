//! Asks the runners what they can test, and picks one for each project.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;

use super::project_runner::ProjectRunner;
use super::skill::Skill;
use super::suites::with_recipes_and_suites;
use super::test_settings::{COMMAND_RUNNER, TestSettings};
use crate::failure::FailureKind;
use crate::input::MAX_TEXT_BYTES;
use crate::plugin::types::runner::{Confidence, Project};
use crate::plugin::{Engine, Runner};
use crate::text;
use crate::workspace::{Tree, glob_set};

/// The error that says that no runner finds a project.
#[derive(Debug)]
pub struct NoRunner;

impl fmt::Display for NoRunner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("no runner finds a project here that it can test")
    }
}

impl std::error::Error for NoRunner {}

/// Everything but the tree that decides which projects there are, and which runner each gets.
pub struct RunnerChooser {
    pub engine: Engine,
    pub skills: Vec<Skill>,
    pub settings: TestSettings,
}

impl RunnerChooser {
    /// Finds the projects in `tree` and chooses a runner for each of their suites. It fails with
    /// [`NoRunner`] if there are none.
    ///
    /// The result is sorted by folder, so an outer project comes before those inside it.
    pub fn choose(&self, tree: &Tree) -> Result<Vec<ProjectRunner>> {
        let chooser = self.for_tree(tree);
        let mut choices = chooser.choose_by_default_settings()?;
        chooser.apply_project_overrides(&mut choices)?;
        for choice in &mut choices {
            chooser.attach_settings(choice)?;
        }

        choices.retain(|choice| !choice.settings.skip);
        if choices.is_empty() {
            return Err(NoRunner.into());
        }
        choices.sort_by(|left, right| left.project.root.cmp(&right.project.root));
        with_recipes_and_suites(&self.engine, &self.skills, tree, choices)
    }

    /// Returns the labels of the projects that only a last resort such as `make test` would find, if
    /// one of `paths` is a source file in them.
    pub fn last_resort_projects_of(&self, tree: &Tree, paths: &[&PathBuf]) -> Vec<String> {
        let source_patterns: Vec<&String> = self
            .skills
            .iter()
            .flat_map(Skill::source_patterns)
            .collect();
        let source_globs = glob_set(&source_patterns);
        let mut sources = paths.to_vec();
        sources.retain(|path| source_globs.is_match(path));
        if sources.is_empty() {
            return Vec::new();
        }

        let chooser = self.for_tree(tree);
        let (_, fallback_skills) = chooser.applicable_skills();
        // A runner that cannot even look for projects has none to name.
        let projects = chooser
            .choose_most_confident(&fallback_skills)
            .unwrap_or_default();
        let is_affected = |choice: &&ProjectRunner| {
            let root = &choice.project.root;
            let has_settings = self.settings.projects.contains_key(root);
            !has_settings && sources.iter().any(|path| path.starts_with(root))
        };
        projects
            .iter()
            .filter(is_affected)
            .map(ProjectRunner::label)
            .collect()
    }

    fn for_tree<'a>(&'a self, tree: &'a Tree) -> Chooser<'a> {
        Chooser {
            engine: &self.engine,
            skills: &self.skills,
            tree,
            settings: &self.settings,
        }
    }
}

/// The inputs that every step of [`RunnerChooser::choose`] needs.
struct Chooser<'a> {
    engine: &'a Engine,
    skills: &'a [Skill],
    tree: &'a Tree,
    settings: &'a TestSettings,
}

impl Chooser<'_> {
    /// Makes a first choice, from the settings that apply to the whole repository.
    fn choose_by_default_settings(&self) -> Result<Vec<ProjectRunner>> {
        let defaults = &self.settings.defaults;
        let mut choices = match &defaults.runner {
            Some(name) => self.use_named_runner(name, None)?,
            None => self.detect_runners()?,
        };

        // One test command covers the whole repository, so there is only one project, at the root.
        if defaults.test.is_some() {
            choices.retain(|choice| choice.project.root.is_empty());
            choices.truncate(1);
            if choices.is_empty() {
                choices = self.use_named_runner(COMMAND_RUNNER, Some(""))?;
            }
        }
        Ok(choices)
    }

    /// Replaces the choice for each folder whose settings name a runner. Also adds each folder that
    /// has a test command in the settings, but that no runner detected.
    fn apply_project_overrides(&self, choices: &mut Vec<ProjectRunner>) -> Result<()> {
        for (folder, settings) in &self.settings.projects {
            if settings.skip {
                continue;
            }
            let has_runner = choices.iter().any(|choice| choice.project.root == *folder);
            let runner_name = match &settings.runner {
                Some(name) => name.as_str(),
                None if settings.test.is_some() && !has_runner => COMMAND_RUNNER,
                None => continue,
            };

            choices.retain(|choice| choice.project.root != *folder);
            choices.extend(self.use_named_runner(runner_name, Some(folder))?);
        }
        Ok(())
    }

    /// Gives a project its settings. If they have a test command, the command runner tests the
    /// project, and the runner that was chosen only sets it up.
    fn attach_settings(&self, choice: &mut ProjectRunner) -> Result<()> {
        let project_settings = self.settings.projects.get(&choice.project.root);
        choice.settings = project_settings.unwrap_or(&self.settings.defaults).clone();

        if choice.settings.test.is_some() {
            choice.runner = self.load_runner(self.find_runner_skill(COMMAND_RUNNER)?)?;
            choice.project.reason = "the settings give its test command".into();
        }
        Ok(())
    }

    /// Returns the projects that the named runner detects, or only those in `folder`. If it detects
    /// none, the user's word wins, and `folder` or the repository's root becomes a project anyway.
    fn use_named_runner(&self, name: &str, folder: Option<&str>) -> Result<Vec<ProjectRunner>> {
        let skill = self.find_runner_skill(name)?;
        let runner = self.load_runner(skill)?;

        let mut projects = self.detect_projects(&runner)?;
        if let Some(folder) = folder {
            projects.retain(|project| project.root == folder);
        }
        if projects.is_empty() {
            projects.push(self.assume_project(folder.unwrap_or_default())?);
        }

        let mut choices = Vec::new();
        for mut project in projects {
            project.reason = "it was named with --runner or in the settings".into();
            choices.push(ProjectRunner::new(skill, &runner, project));
        }
        Ok(choices)
    }

    fn assume_project(&self, root: &str) -> Result<Project> {
        if !self.has_folder(root) {
            return Err(FailureKind::Usage.error(
                format!("patchproof.toml names the project {root}, which is no folder"),
                "Mend the name.",
            ));
        }
        Ok(Project {
            root: root.to_owned(),
            confidence: Confidence::Certain,
            reason: String::new(),
            uses: Vec::new(),
        })
    }

    /// Asks the runners whose `when` globs match the tree. Those that belong to no language are a
    /// fallback, and are asked only if the others find nothing.
    fn detect_runners(&self) -> Result<Vec<ProjectRunner>> {
        let (mut language_skills, fallback_skills) = self.applicable_skills();

        let is_preferred = |skill: &&Skill| self.is_for_preferred_language(skill);
        if language_skills.iter().any(is_preferred) {
            language_skills.retain(is_preferred);
        }

        let choices = self.choose_most_confident(&language_skills)?;
        if !choices.is_empty() {
            return Ok(choices);
        }
        self.choose_most_confident(&fallback_skills)
    }

    /// Returns the runners whose `when` globs match the tree: those for a language, and the others.
    fn applicable_skills(&self) -> (Vec<&Skill>, Vec<&Skill>) {
        self.skills
            .iter()
            .filter(|skill| self.tree.has_path_matching(&skill.runner_table().when))
            .filter(|skill| self.is_mentioned(skill))
            .partition(|skill| skill.runner_table().language.is_some())
    }

    /// Compiling a component is slow, so a runner can ask to be passed over unless it is named.
    fn is_mentioned(&self, skill: &Skill) -> bool {
        let table = skill.runner_table();
        if table.mentions.is_empty() {
            return true;
        }
        let globs = glob_set(&table.when);
        let paths = self.tree.paths().filter(|path| globs.is_match(path));
        let mut files = paths.filter_map(|path| self.tree.read(path, MAX_TEXT_BYTES));
        files.any(|contents| {
            let contents = String::from_utf8_lossy(&contents);
            table
                .mentions
                .iter()
                .any(|word| text::has_word(&contents, word))
        })
    }

    fn is_for_preferred_language(&self, skill: &Skill) -> bool {
        match (&skill.runner_table().language, &self.settings.language) {
            (Some(language), Some(preferred)) => language.eq_ignore_ascii_case(preferred),
            _ => false,
        }
    }

    /// Picks the most confident runner for each folder and language. The earlier skill wins a tie.
    fn choose_most_confident(&self, skills: &[&Skill]) -> Result<Vec<ProjectRunner>> {
        let mut best_choices: BTreeMap<_, ProjectRunner> = BTreeMap::new();
        for skill in skills {
            let runner = self.load_runner(skill)?;
            for project in self.detect_projects(&runner)? {
                let key = (project.root.clone(), &skill.runner_table().language);
                let is_best = best_choices
                    .get(&key)
                    .is_none_or(|best| project.confidence > best.project.confidence);
                if is_best {
                    best_choices.insert(key, ProjectRunner::new(skill, &runner, project));
                }
            }
        }
        Ok(best_choices.into_values().collect())
    }

    /// Asks a runner for its projects. Commands will run in their folders, so each must really be a
    /// folder of the repository.
    fn detect_projects(&self, runner: &Runner) -> Result<Vec<Project>> {
        let projects = runner.detect(self.tree)?;
        for project in &projects {
            if !self.has_folder(&project.root) {
                let cause = format!("{} is not a folder of the repository", project.root);
                return Err(runner.call_error("detect", &cause));
            }
        }
        Ok(projects)
    }

    fn find_runner_skill(&self, name: &str) -> Result<&Skill> {
        let runner_skills = || self.skills.iter().filter(|skill| skill.is_runner());
        if let Some(skill) = runner_skills().find(|skill| skill.has_name(name)) {
            return Ok(skill);
        }

        let names: Vec<&str> = runner_skills().map(|skill| skill.name.as_str()).collect();
        Err(FailureKind::Usage.error(
            format!("there is no runner named {name}"),
            format!("Choose one of: {}.", names.join(", ")),
        ))
    }

    fn load_runner(&self, skill: &Skill) -> Result<Runner> {
        Runner::load(self.engine, &skill.name, &skill.component)
    }

    fn has_folder(&self, folder: &str) -> bool {
        self.tree
            .files()
            .keys()
            .filter_map(|path| path.parent())
            .any(|parent| parent.starts_with(folder))
    }
}
