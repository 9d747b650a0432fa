//! Joins what the settings and the plugins say about a project into one recipe.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::repository_placeholder::{REPOSITORY_PLACEHOLDER, with_repository_root};
use super::test_settings::{COMMAND_RUNNER, ProjectSettings};
use crate::plugin::types::recipes::{
    AddedStep, AddedSuite, Arguments, Recipe, Source, SourceKind, ToolchainRequest, Variable,
};

/// Says how much of what CI does is followed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CiLines {
    #[default]
    All,
    /// The arguments that may leave tests out are not used.
    WithoutNarrowing,
    /// Only CI's further suites are used.
    None,
}

impl Recipe {
    /// Returns the lines that patchproof.toml gives. `runner` is the name of the project's runner.
    pub(super) fn from_settings(settings: &ProjectSettings, runner: &str) -> Self {
        let source = Source {
            kind: SourceKind::Settings,
            place: "patchproof.toml".into(),
        };

        let mut recipe = Self::default();
        for (name, versions) in &settings.toolchains {
            recipe.toolchains.push(ToolchainRequest {
                name: name.to_lowercase(),
                versions: versions
                    .split("||")
                    .map(|part| part.trim().into())
                    .collect(),
                source: source.clone(),
            });
        }
        for command in &settings.extra_setup {
            recipe.steps.push(AddedStep {
                command: command.clone(),
                // A user who gives `prepare` has said that it makes all that depends on the tree.
                is_install: settings.prepare.is_some(),
                source: source.clone(),
            });
        }
        recipe.add_variables(settings.env.clone(), &source);
        recipe.set_arguments(settings.test_args.clone(), &source);

        for (name, suite) in settings.suites.iter().filter(|(_, suite)| !suite.skip) {
            let default_runner = suite.test.as_ref().map_or(runner, |_| COMMAND_RUNNER);
            recipe.suites.push(AddedSuite {
                name: name.clone(),
                runner: suite.runner.as_deref().unwrap_or(default_runner).into(),
                command: suite.test.clone(),
                report: suite.report.clone(),
                arguments: suite.test_args.clone(),
                variables: suite.env.clone().into_iter().collect(),
                source: source.clone(),
            });
        }
        recipe
    }

    /// Adds what a plugin has found, apart from what `settings` replace.
    pub(super) fn add(&mut self, mut found: Self, settings: &ProjectSettings) {
        if settings.read_ci == Some(false) {
            found = found.with_ci_lines(CiLines::None);
            found
                .omissions
                .retain(|omission| omission.is_suite || !omission.source.is_ci());
            // The evidence must still name a suite that CI runs, unless the settings speak of it.
            for suite in found.suites.extract_if(.., |suite| suite.source.is_ci()) {
                if !settings.suites.contains_key(&suite.name) {
                    found
                        .omissions
                        .push(suite.into_omission("read_ci is off".into()));
                }
            }
        }
        if settings.setup.is_some() {
            found.steps.clear();
        }
        if settings.test.is_some() || !settings.test_args.is_empty() {
            found.arguments.clear();
        }
        if settings.test.is_some() {
            found.suites.clear();
            found.omissions.retain(|omission| !omission.is_suite);
        }

        // The user's steps come last, so that they can build on the others or overrule them.
        let is_from_settings = |step: &AddedStep| step.source.kind == SourceKind::Settings;
        self.steps.extend(found.steps);
        self.steps.sort_by_key(is_from_settings);

        for suite in found.suites {
            if !settings.suites.contains_key(&suite.name) {
                self.add_suite(suite, settings);
            }
        }
        self.toolchains.extend(found.toolchains);
        self.variables.extend(found.variables);
        self.arguments.extend(found.arguments);
        self.omissions.extend(found.omissions);
    }

    /// Adds `suite` under a name of its own, unless the recipe runs the same tests already.
    fn add_suite(&mut self, mut suite: AddedSuite, settings: &ProjectSettings) {
        // Two sources may start the same script with different package managers.
        let is_same = |other: &AddedSuite| {
            let has_same_command = other.command.is_some() && other.command == suite.command;
            (has_same_command || other.name == suite.name)
                && other.arguments == suite.arguments
                && other.variables == suite.variables
        };
        if self.suites.iter().any(is_same) {
            return;
        }
        let name = suite.name.clone();
        let mut number = 1;
        while self.suites.iter().any(|other| other.name == suite.name) {
            number += 1;
            suite.name = format!("{name}-{number}");
        }
        // The settings may speak of the suite by its new name.
        if !settings.suites.contains_key(&suite.name) {
            self.suites.push(suite);
        }
    }

    /// Returns the recipe of one of this recipe's suites. The steps belong to the main suite alone.
    pub(super) fn for_suite(&self, suite: &AddedSuite) -> Self {
        // A suite's own variables outrank the project's, whatever their sources.
        let is_overridden = |name: &str| suite.variables.iter().any(|(other, _)| other == name);
        let mut recipe = Self {
            toolchains: self.toolchains.clone(),
            variables: self.variables.clone(),
            ..Self::default()
        };
        recipe
            .variables
            .retain(|variable| !is_overridden(&variable.name));

        // These lines make the suite what it is, so they stay if CI's other lines are left out.
        let source = Source {
            kind: SourceKind::Settings,
            place: suite.source.place.clone(),
        };
        recipe.add_variables(suite.variables.clone(), &source);
        recipe.set_arguments(suite.arguments.clone(), &source);
        recipe
    }

    /// Returns the recipe without the lines from CI that `ci_lines` leaves out, and without each step
    /// that an earlier source has too.
    pub fn with_ci_lines(&self, ci_lines: CiLines) -> Self {
        let mut recipe = self.clone();
        match ci_lines {
            CiLines::All => {}
            CiLines::WithoutNarrowing => recipe.arguments.retain(|line| !line.narrows),
            CiLines::None => {
                recipe.toolchains.retain(|line| !line.source.is_ci());
                recipe.steps.retain(|line| !line.source.is_ci());
                recipe.variables.retain(|line| !line.source.is_ci());
                recipe.arguments.retain(|line| !line.source.is_ci());
            }
        }

        let mut first_sources = HashMap::new();
        recipe.steps.retain(|step| {
            let entry = first_sources.entry(step.command.clone());
            *entry.or_insert_with(|| step.source.clone()) == step.source
        });
        recipe
    }

    /// Returns the recipe with `root` in the place of each `{repository}`.
    pub fn with_repository_root(mut self, root: &str) -> Self {
        for step in &mut self.steps {
            step.command = with_repository_root(&step.command, root);
        }
        let values = self.variables.iter_mut().map(|line| &mut line.value);
        let words = self.arguments.iter_mut().flat_map(|line| &mut line.words);
        for text in values.chain(words) {
            *text = text.replace(REPOSITORY_PLACEHOLDER, root);
        }
        self
    }

    /// Returns the source of each line that has an effect.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let toolchains = self.toolchains.iter().map(|line| &line.source);
        toolchains
            .chain(self.steps.iter().map(|line| &line.source))
            .chain(self.variables.iter().map(|line| &line.source))
            .chain(self.arguments.iter().map(|line| &line.source))
            .chain(self.suites.iter().map(|line| &line.source))
    }

    /// Returns the first request for the toolchain `name` from the strongest kind of source.
    pub fn toolchain_request(&self, name: &str) -> Option<&ToolchainRequest> {
        let requests = self.toolchains.iter().rev();
        requests
            .filter(|request| request.name == name && !request.versions.is_empty())
            .max_by_key(|request| request.source.kind)
    }

    /// Returns the line that decides each variable. That is the last from the strongest source.
    pub fn effective_variables(&self) -> impl Iterator<Item = &Variable> {
        let mut variables: Vec<&Variable> = self.variables.iter().collect();
        variables.sort_by_key(|variable| variable.source.kind);
        let by_name: BTreeMap<&str, &Variable> = variables
            .into_iter()
            .map(|variable| (variable.name.as_str(), variable))
            .collect();
        by_name.into_values()
    }

    /// Returns the value of each variable, by its name.
    pub fn variable_values(&self) -> BTreeMap<String, String> {
        self.effective_variables()
            .map(|variable| (variable.name.clone(), variable.value.clone()))
            .collect()
    }

    /// Returns all the arguments for the test framework.
    pub fn argument_words(&self) -> Vec<String> {
        let lines = self.arguments.iter();
        lines.flat_map(|line| line.words.clone()).collect()
    }

    fn add_variables(
        &mut self,
        pairs: impl IntoIterator<Item = (String, String)>,
        source: &Source,
    ) {
        for (name, value) in pairs {
            self.variables.push(Variable {
                name,
                value,
                source: source.clone(),
            });
        }
    }

    fn set_arguments(&mut self, words: Vec<String>, source: &Source) {
        if !words.is_empty() {
            self.arguments = vec![Arguments {
                words,
                narrows: false,
                source: source.clone(),
            }];
        }
    }
}

#[cfg(test)]
mod tests;
