//! `test --explain`: shows each project's recipe with the source of each line, and runs nothing.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::working_copy::WorkingCopy;
use crate::run::{Location, Session};
use crate::testbed::{self, ProjectRecipe, Testbed};
use crate::text;
use crate::toolchains::Toolchain;

const SETTINGS_SOURCE: &str = "patchproof.toml";
const MAX_NAMED_MANIFESTS: usize = 4;

/// The recipes of all projects. This is the object that `test --explain --json` prints.
#[derive(Serialize)]
pub struct Explanation {
    pub projects: Vec<ExplainedProject>,
    /// Each sentence tells of a way in which the recipes depart from what the repository asks for.
    pub notes: Vec<String>,
}

/// The recipe of one project.
#[derive(Serialize)]
pub struct ExplainedProject {
    pub root: String,
    pub runner: String,
    pub recipe: Vec<RecipeLine>,
}

/// One thing that is done for a project, or that is left out.
#[derive(Serialize)]
pub struct RecipeLine {
    /// This is `toolchain`, `install`, `prepare`, `variable`, `suite`, `arguments`, `check` or
    /// `skipped`.
    pub part: &'static str,
    pub value: String,
    pub source: String,
}

/// Writes a heading for each project, and under it each line with its source.
impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut paragraphs = Vec::new();
        for project in &self.projects {
            let mut paragraph = format!("{}/ with {}", project.root, project.runner);
            for line in &project.recipe {
                let value = line.value.trim().replace('\n', &format!("\n{:13}", ""));
                paragraph += &format!("\n  {:<10} {value}  [{}]", line.part, line.source);
            }
            paragraphs.push(paragraph);
        }
        paragraphs.extend(self.notes.iter().cloned());
        formatter.write_str(&paragraphs.join("\n\n"))
    }
}

/// Returns the recipes that `test` would use for the working tree.
pub fn explain(session: Session, location: &Location) -> Result<Explanation> {
    let copy = WorkingCopy::open(session, WorkingCopy::find_clone(session, location)?)?;
    Ok(explain_testbed(&copy.plan_testbed(&copy.tree)?))
}

pub(super) fn explain_testbed(testbed: &Testbed) -> Explanation {
    let mut explanation = Explanation {
        projects: Vec::new(),
        notes: Vec::from_iter(testbed::recipe_note(testbed).map(String::from)),
    };
    for project in testbed::project_recipes(testbed) {
        for hint in project.toolchains.iter().filter_map(Toolchain::hint) {
            if !explanation.notes.contains(&hint) {
                explanation.notes.push(hint);
            }
        }

        let mut lines = Lines::default();
        lines.add_setup(&project);
        lines.add_suites(&project);
        lines.add_checks(&project);
        lines.add_omissions(&project);
        explanation.projects.push(ExplainedProject {
            root: project.runner.label(),
            runner: project.runner.runner.name.clone(),
            recipe: lines.0,
        });
    }
    explanation
}

#[derive(Default)]
struct Lines(Vec<RecipeLine>);

impl Lines {
    fn add(&mut self, part: &'static str, value: impl Into<String>, source: &str) {
        self.0.push(RecipeLine {
            part,
            value: value.into(),
            source: source.into(),
        });
    }

    fn add_setup(&mut self, project: &ProjectRecipe) {
        for toolchain in &project.toolchains {
            let source = match &toolchain.request {
                Some(request) => {
                    format!("{}: {}", request.source.place, toolchain.wanted_versions())
                }
                None => "no version is asked for".into(),
            };
            self.add("toolchain", toolchain.describe(), &source);
        }

        let settings = &project.runner.settings;
        if let Some(command) = &settings.setup {
            self.add("install", command, SETTINGS_SOURCE);
        } else if !project.manifests.is_empty() {
            let named_count = project.manifests.len().min(MAX_NAMED_MANIFESTS);
            let others = text::and_more(project.manifests.len() - named_count);
            let files = project.manifests[..named_count].join(", ") + &others;
            self.add("install", "what the manifests name", &files);
        }
        for step in &project.recipe.steps {
            let part = if step.is_install {
                "install"
            } else {
                "prepare"
            };
            self.add(part, &step.command, &step.source.place);
        }
        if let Some(command) = &settings.prepare {
            self.add("prepare", command, SETTINGS_SOURCE);
        }

        for variable in project.recipe.effective_variables() {
            let value = format!("{}={}", variable.name, variable.value);
            self.add("variable", value, &variable.source.place);
        }
    }

    fn add_suites(&mut self, project: &ProjectRecipe) {
        let runner = &project.runner;
        let main_suite = runner.settings.test.as_ref().unwrap_or(&runner.runner.name);
        self.add("suite", main_suite, &runner.project.reason);
        for arguments in &project.recipe.arguments {
            let mut value = arguments.words.join(" ");
            if arguments.narrows {
                value += " (unless more tests pass without them)";
            }
            self.add("arguments", value, &arguments.source.place);
        }

        for suite in &project.recipe.suites {
            let value = format!("{}: {}", suite.name, suite.command_line());
            self.add("suite", value, &suite.source.place);
        }
    }

    fn add_checks(&mut self, project: &ProjectRecipe) {
        let runner = &project.runner;
        for check in &runner.commands.checks {
            let mut value = format!("{}: {}", check.name, check.command);
            if check.folder != runner.project.root {
                value += &format!(" (in ./{})", check.folder);
            }
            self.add("check", value, &check.place);
        }
        for (skill, problem) in &runner.commands.problems {
            self.add("skipped", format!("its checks: {problem}"), skill);
        }
    }

    fn add_omissions(&mut self, project: &ProjectRecipe) {
        for omission in &project.recipe.omissions {
            let value = format!("{}: {}", omission.what, omission.reason);
            self.add("skipped", value, &omission.source.place);
        }
    }
}
