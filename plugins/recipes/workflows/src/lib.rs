//! Reads a project's recipe from its GitHub workflows.
//!
//! - `github` lists what each job would run, and `shell` follows its scripts.
//! - `commands` says what each of those commands means for the project.
//! - `recipe` chooses the main test job, and writes the recipe from it.
//! - `checks` finds the format, lint and type checks, there and in the project's other files.

mod call;
mod cargo_workspace;
mod checks;
mod commands;
mod github;
mod names;
mod recipe;
mod shell;
mod target;
#[cfg(test)]
mod tests;

use patchproof_sdk::checks as check_source;
use patchproof_sdk::recipes::{Guest, Omission, Project, Recipe, Source, SourceKind};
use patchproof_sdk::{path, repo};

use target::Target;

const AGENT_SETUP: &str = "copilot-setup-steps";

struct Workflows;
patchproof_sdk::export_recipes!(Workflows);
patchproof_sdk::export_checks!(Workflows);

impl Guest for Workflows {
    fn read(project: Project) -> Recipe {
        let mut agent_jobs = Vec::new();
        let mut jobs = Vec::new();
        let mut omissions = Vec::new();
        for (file, text) in workflow_files() {
            let is_for_agent = path::split(&file).1.starts_with(AGENT_SETUP);
            match github::read_jobs(&file, &text) {
                Some(file_jobs) if is_for_agent => agent_jobs.extend(file_jobs),
                Some(file_jobs) => jobs.extend(file_jobs),
                None => omissions.push(unreadable(file, is_for_agent)),
            }
        }

        let agent_job = agent_jobs
            .iter()
            .find(|job| job.place.ends_with(AGENT_SETUP));
        let mut recipe = recipe::write(&Target::new(project), agent_job, &jobs);
        recipe.omissions.extend(omissions);
        recipe
    }
}

impl check_source::Guest for Workflows {
    fn find(project: check_source::Project) -> check_source::Commands {
        let mut jobs = Vec::new();
        if project.read_ci {
            for (file, text) in workflow_files() {
                jobs.extend(github::read_jobs(&file, &text).unwrap_or_default());
            }
        }
        let target = Target::new(Project {
            root: project.root,
            runner: project.runner,
            language: project.language,
            arguments: Vec::new(),
        });
        checks::find(&target, &jobs, &project.known_commands)
    }
}

/// Returns the path and the text of each workflow.
fn workflow_files() -> Vec<(String, String)> {
    repo::texts(repo::find(".github/workflows", &["*.{yml,yaml}"]))
}

fn unreadable(file: String, is_for_agent: bool) -> Omission {
    let kind = if is_for_agent {
        SourceKind::AgentSetup
    } else {
        SourceKind::CiJob
    };
    Omission {
        what: "the whole workflow".into(),
        reason: "it cannot be read as YAML".into(),
        is_suite: false,
        source: Source { kind, place: file },
    }
}
