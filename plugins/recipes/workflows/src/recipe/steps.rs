//! Turns what a job does before its tests into the steps of a recipe.

use patchproof_sdk::recipes::{Omission, Recipe, Source, Step};
use patchproof_sdk::{path, repo};

use super::variables;
use crate::call::{Call, Doubt, Variables, is_known, quote, way};
use crate::commands::{Effect, Item, Reason, is_package};
use crate::github::Variant;
use crate::names::{is_for_checks, is_for_set_up, mentions};
use crate::target::Target;

const MAX_OMISSION_CHARACTERS: usize = 120;
const PIP_INSTALL: &str = "python -m pip install";
const NPM_INSTALL: &str = "npm install --no-save --no-audit --no-fund --legacy-peer-deps";
/// An environment lacks pip if the runner had nothing to install, or installed it with uv.
const ADD_PIP: &str = "python -m ensurepip --default-pip";
/// A package may depend on a release of the project, with which pip then replaces the project.
const KEEP_PROJECT_EDITABLE: &str = r#"python -m pip list --editable | grep -q " $(pwd -P)$" || python -m pip install --no-deps -e ."#;

/// What the steps of one job share.
pub struct StepWriter<'a> {
    pub target: &'a Target,
    pub source: &'a Source,
    pub job: &'a Variant,
    /// Every command of the project gets these.
    pub variables: &'a Variables,
}

impl StepWriter<'_> {
    pub fn add<'i>(&self, recipe: &mut Recipe, items: impl Iterator<Item = &'i Item>) {
        let items: Vec<&Item> = items.filter(|item| self.is_relevant(item)).collect();
        let is_tool = |program: &str| {
            items
                .iter()
                .any(|item| item.effect == Effect::InstallsTool(program.into()))
        };
        let runs_tool = |item: &Item| {
            item.effect == Effect::Omitted(Reason::UnknownProgram) && is_tool(item.call.program())
        };
        let may_use_tools =
            |item: &&Item| matches!(item.effect, Effect::Script(_)) || runs_tool(item);

        for (index, item) in items.iter().enumerate() {
            let call = &item.call;
            let line = match &item.effect {
                Effect::PipInstall(words) => format!("{PIP_INSTALL} {}", quote_words(words)),
                Effect::NpmInstall(words) => format!("{NPM_INSTALL} {}", quote_words(words)),
                Effect::Install(line) | Effect::Script(line) => self.in_its_place(call, line),
                Effect::MakesFile => self.in_its_place(call, &call.line()),
                // Building a tool takes long, and most of them serve steps that the recipe lacks.
                Effect::InstallsTool(_) if items[index..].iter().any(may_use_tools) => call.line(),
                Effect::Omitted(_) if runs_tool(item) => self.in_its_place(call, &call.line()),
                Effect::Omitted(reason) => {
                    omit(recipe, &describe(call), *reason, false, self.source);
                    continue;
                }
                _ => continue,
            };
            let is_install = !matches!(
                item.effect,
                Effect::Script(_) | Effect::MakesFile | Effect::Omitted(_)
            );
            match self.obstacle(item) {
                Some(_) if item.effect == Effect::MakesFile => {}
                Some(reason) => omit(recipe, &describe(call), reason, false, self.source),
                None => self.push(recipe, line, is_install),
            }
        }
    }

    fn is_relevant(&self, item: &Item) -> bool {
        let call = &item.call;
        let is_check = is_for_checks(&call.step_name) && !is_for_set_up(&call.step_name);
        let is_in_project = call
            .folder
            .as_ref()
            .is_none_or(|folder| self.target.is_prepared_in(folder));
        !is_check && (is_in_project || matches!(item.effect, Effect::PipInstall(_)))
    }

    fn obstacle(&self, item: &Item) -> Option<Reason> {
        let call = &item.call;
        let is_copied_whole = !matches!(item.effect, Effect::PipInstall(_) | Effect::NpmInstall(_));
        let text = call.words.join(" ");
        let has_unknown_output = call
            .output
            .as_ref()
            .is_some_and(|(_, file)| !is_known(file));
        match call.doubt {
            Some(Doubt::Condition) => Some(Reason::UnknownCondition),
            Some(Doubt::Background) => Some(Reason::Service),
            _ if !is_copied_whole => None,
            Some(Doubt::Pipeline) => Some(Reason::Pipeline),
            None if text.contains("secrets.") => Some(Reason::Secret),
            None if !call.is_known() || has_unknown_output => Some(Reason::UnknownValue),
            None if text.contains("://") || mentions(&text, "download") => Some(Reason::Download),
            None if !self.job.services().is_empty()
                && mentions(&text, "db database migrate seed") =>
            {
                Some(Reason::Service)
            }
            None => None,
        }
    }

    /// Gives a line the folder and the variables that its call has in the job.
    fn in_its_place(&self, call: &Call, line: &str) -> String {
        let mut command = String::new();
        if let Some(folder) = call
            .folder
            .as_ref()
            .filter(|folder| **folder != self.target.root)
        {
            command += &format!("cd {} && ", quote(&way(&self.target.root, folder)));
        }
        for (name, value) in variables::wanted(&call.variables, self.job) {
            if self.variables.get(&name) != Some(&value) {
                command += &format!("{name}={} ", quote(&value));
            }
        }
        command + line + if call.may_fail { " || true" } else { "" }
    }

    fn push(&self, recipe: &mut Recipe, command: String, is_install: bool) {
        if recipe.steps.iter().any(|step| step.command == command) {
            return;
        }
        // A second `npm install --no-save` would remove what the first has added.
        if let Some(packages) = command.strip_prefix(NPM_INSTALL)
            && let Some(step) = recipe
                .steps
                .iter_mut()
                .find(|step| step.command.starts_with(NPM_INSTALL))
        {
            step.command += packages;
            return;
        }
        recipe.steps.push(Step {
            command,
            is_install,
            source: self.source.clone(),
        });
    }
}

/// Adds what the steps that use pip need before and after them.
pub fn complete_pip_steps(target: &Target, steps: &mut Vec<Step>) {
    let uses_pip = |step: &Step| step.command.starts_with(PIP_INSTALL);
    let beside = |step: &Step, command: &str| Step {
        command: command.into(),
        ..step.clone()
    };
    if let Some(last) = steps.iter().rposition(uses_pip)
        && is_package(&target.root)
        && !steps[last].command.contains("-e '.[")
    {
        steps.insert(last + 1, beside(&steps[last], KEEP_PROJECT_EDITABLE));
    }
    if let Some(first) = steps.iter().position(uses_pip)
        && (target.runner != "pytest" || path::upwards(&target.root).any(has_uv_settings))
    {
        steps.insert(first, beside(&steps[first], ADD_PIP));
    }
}

fn has_uv_settings(folder: &str) -> bool {
    repo::text(folder, "pyproject.toml").is_some_and(|text| text.contains("[tool.uv"))
}

/// Writes a call for the user to read.
pub fn describe(call: &Call) -> String {
    call.words.join(" ")
}

pub fn omit(recipe: &mut Recipe, what: &str, reason: Reason, is_suite: bool, source: &Source) {
    let line = what.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut what: String = line.chars().take(MAX_OMISSION_CHARACTERS).collect();
    if what.len() < line.len() {
        what += "...";
    }
    // Only the omissions of suites reach the evidence, so that of a step cannot stand for one.
    let is_same = |other: &Omission| other.what == what && (other.is_suite || !is_suite);
    if !recipe.omissions.iter().any(is_same) {
        recipe.omissions.push(Omission {
            what,
            reason: reason.text().into(),
            is_suite,
            source: source.clone(),
        });
    }
}

fn quote_words(words: &[String]) -> String {
    words
        .iter()
        .map(|word| quote(word))
        .collect::<Vec<_>>()
        .join(" ")
}
