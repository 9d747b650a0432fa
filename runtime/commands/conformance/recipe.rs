//! Checks a source of recipes on a sample. It must find something for one of the sample's projects.

use anyhow::{Result, ensure};

use super::checks::Checks;
use super::host::{Host, built_in_skills};
use super::sample::Sample;
use crate::plugin::RecipeReader;
use crate::text::pluralize;

/// Runs the check for a source of recipes on one sample.
pub fn check_recipes(checks: &mut Checks, host: &Host, sample: &Sample) {
    let hint =
        "The sample needs a project that a runner detects, and a file that your plugin reads.";
    checks.record("recipes", hint, read_recipes(host, sample));
}

fn read_recipes(host: &Host, sample: &Sample) -> Result<String> {
    let skill = host.skill;
    let reader = RecipeReader::load(&host.engine, &skill.name, &skill.component)?;
    let mut skills = built_in_skills();
    skills.insert(0, skill.clone());

    let mut line_count = 0;
    for runner in host.choose_runners(&skills, sample)? {
        if runner.suite.is_none() {
            let recipe = reader.read(&sample.tree, &runner.describe_for_recipe(Vec::new()))?;
            line_count += recipe.sources().count() + recipe.omissions.len();
            let commands = reader.find_commands(&sample.tree, &runner.describe_for_checks(&[]))?;
            line_count += commands.checks.len() + commands.tests.len();
        }
    }
    ensure!(line_count > 0, "it found nothing");
    Ok(pluralize(line_count, "line"))
}
