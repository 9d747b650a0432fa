//! Writes the projects' recipes as a short patchproof.toml, with the source of each line.

use toml::Value;

use super::trial::Trial;
use crate::plugin::types::recipes::Recipe;
use crate::testbed::ProjectRecipe;

const HEADING: &str = "# How Patchproof sets this repository up and tests it.\n\
                       # `patchproof test --explain` shows the whole recipe.\n\
                       version = 1\n";

/// Returns the file for the projects of `trial`, which ran without one.
///
/// What CI gives is copied into the file if it works, so that the user can edit it. What version
/// files and manifests give is only mentioned, because a copy would go out of date.
pub(super) fn settings_text(trial: &Trial) -> String {
    let projects = &trial.recipes;
    let mut file = SettingsFile {
        text: HEADING.into(),
    };
    for folder_projects in projects.chunk_by(|one, next| one.runner.label() == next.runner.label())
    {
        let label = folder_projects[0].runner.label();
        let mut table = String::new();
        file.text.push('\n');
        // Keys at the top would apply to every project that a later commit adds.
        if projects.len() > folder_projects.len() || label != "." {
            table = format!("projects.{}.", key(&label));
            file.line(&format!("[{}]", table.trim_end_matches('.')));
        }

        for project in folder_projects {
            file.describe(project);
        }
        // Projects in several languages share a folder's keys, and one's steps would fail in another.
        if trial.works()
            && let [project] = folder_projects
        {
            file.copy_ci_lines(project, &table, trial.ignores_ci);
        }
    }
    file.text
}

struct SettingsFile {
    text: String,
}

impl SettingsFile {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    /// The text may come from the repository, so it must not be able to end the comment.
    fn comment(&mut self, text: &str) {
        self.line(&format!("# {}", text.replace(char::is_control, " ")));
    }

    /// Mentions what is found anew in every run.
    fn describe(&mut self, project: &ProjectRecipe) {
        let runner = &project.runner;
        self.comment(&format!(
            "Runner: {} ({}).",
            runner.runner.name, runner.project.reason
        ));
        for request in project
            .toolchains
            .iter()
            .filter_map(|toolchain| toolchain.request.as_ref())
        {
            if !request.source.is_ci() {
                let versions = request.versions.join(" || ");
                let place = &request.source.place;
                self.comment(&format!(
                    "Toolchain: {} {versions} ({place}).",
                    request.name
                ));
            }
        }
        for suite in project
            .recipe
            .suites
            .iter()
            .filter(|suite| !suite.source.is_ci())
        {
            self.comment(&format!(
                "Further suite: {} ({}).",
                suite.name, suite.source.place
            ));
        }
        for omission in &project.recipe.omissions {
            self.comment(&format!(
                "Left out, as {}: {}",
                omission.reason, omission.what
            ));
        }
    }

    fn copy_ci_lines(&mut self, project: &ProjectRecipe, table: &str, ignores_ci: bool) {
        let recipe = &project.recipe;
        let ci_sources = project
            .runner
            .recipe
            .sources()
            .filter(|source| source.is_ci());
        let mut places: Vec<&str> = ci_sources.map(|source| &*source.place).collect();
        if places.is_empty() {
            return;
        }
        places.sort();
        places.dedup();
        self.text.push('\n');
        if ignores_ci {
            self.comment(&format!(
                "The tests do worse with the recipe in {}.",
                places.join("; ")
            ));
        } else {
            self.comment(&format!("These lines are from {}.", places.join("; ")));
        }
        self.line("read_ci = false");

        for toolchain in &project.toolchains {
            if toolchain
                .request
                .as_ref()
                .is_some_and(|request| request.source.is_ci())
            {
                let versions = Value::from(toolchain.wanted_versions());
                self.line(&format!("toolchains.{} = {versions}", key(&toolchain.name)));
            }
        }
        self.steps(recipe);
        for variable in recipe
            .effective_variables()
            .filter(|line| line.source.is_ci())
        {
            self.variable(&variable.name, &variable.value);
        }
        self.list("test_args", recipe.argument_words());
        self.suites(project, table);
    }

    fn steps(&mut self, recipe: &Recipe) {
        let steps = recipe.steps.iter().filter(|step| step.source.is_ci());
        let commands: Vec<String> = steps.map(|step| step.command.clone()).collect();
        if commands.len() < 2 {
            return self.list("extra_setup", commands);
        }
        self.line("extra_setup = [");
        for command in commands {
            self.line(&format!("    {},", Value::from(command)));
        }
        self.line("]");
    }

    /// A suite that the file names must work, so one that does not run here is left out.
    fn suites(&mut self, project: &ProjectRecipe, table: &str) {
        for suite in project
            .recipe
            .suites
            .iter()
            .filter(|suite| suite.source.is_ci())
        {
            self.text.push('\n');
            let mut unusable_suites = project.unusable_suites.iter();
            if let Some((name, problem)) = unusable_suites.find(|(name, _)| *name == suite.name) {
                self.comment(&format!("The suite {name} does not run here: {problem}"));
                continue;
            }

            self.line(&format!("[{table}suites.{}]", key(&suite.name)));
            self.line(&format!("runner = {}", Value::from(&*suite.runner)));
            if let Some(command) = &suite.command {
                self.line(&format!("test = {}", Value::from(&**command)));
            }
            self.list("test_args", suite.arguments.clone());
            for (name, value) in &suite.variables {
                self.variable(name, value);
            }
        }
    }

    fn variable(&mut self, name: &str, value: &str) {
        self.line(&format!("env.{} = {}", key(name), Value::from(value)));
    }

    fn list(&mut self, name: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.line(&format!("{name} = {}", Value::from(items)));
        }
    }
}

/// Returns `name` as a key of TOML, in quotes if it needs them.
fn key(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if !name.is_empty() && name.chars().all(is_bare) {
        return name.into();
    }
    // A JSON string is a TOML string too, and never spans several lines.
    serde_json::Value::from(name).to_string()
}
