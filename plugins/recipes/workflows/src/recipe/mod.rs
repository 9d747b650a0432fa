//! Writes a project's recipe from the jobs of its repository.

mod arguments;
mod choice;
mod coverage;
mod main_suite;
mod options;
mod selection;
mod source;
mod steps;
mod suites;
mod test_command;
mod variables;
mod versions;

use patchproof_sdk::recipes::{self, Recipe, Source, SourceKind, Toolchain, Variable};
use patchproof_sdk::repo;

use crate::call::Variables;
use crate::commands::{Effect, Item, Reason, TestRun};
use crate::github::Job;
use crate::names::mentions;
use crate::target::Target;
use arguments::Arguments;
use choice::Run;
pub use choice::test_jobs;
use main_suite::MainSuite;
use source::ci_source;
use steps::{StepWriter, omit};

const TOOLCHAINS: [&str; 7] = ["python", "node", "go", "rust", "java", "ruby", "php"];
/// GitHub's runners have such a Maven. A parent POM or a plugin may need it without the repository
/// saying so.
const MAVEN_OF_RUNNERS: &str = ">=3.9";

/// `agent_job` sets the repository up for a coding agent, and `jobs` are those of CI.
pub fn write(target: &Target, agent_job: Option<&Job>, jobs: &[Job]) -> Recipe {
    let mut recipe = Recipe::default();
    if let Some(job) = agent_job {
        add_agent_setup(&mut recipe, target, job);
    }
    let runs = test_jobs(target, jobs);
    match runs.first() {
        Some(main_run) => add_test_job(&mut recipe, target, main_run, &runs),
        None => omit_remote_workflows(&mut recipe, jobs),
    }
    steps::complete_pip_steps(target, &mut recipe.steps);
    recipe
}

fn add_agent_setup(recipe: &mut Recipe, target: &Target, job: &Job) {
    let Some(variant) = job.variants.first() else {
        return;
    };
    let run = Run::new(target, job, variant);
    let source = Source {
        kind: SourceKind::AgentSetup,
        place: job.place.clone(),
    };
    add_set_up(
        recipe,
        target,
        &run,
        &source,
        &run.variables,
        run.items.iter(),
    );
}

fn add_test_job(recipe: &mut Recipe, target: &Target, run: &Run, all_runs: &[Run]) {
    let Some(main_suite) = MainSuite::choose(target, run) else {
        return;
    };
    let source = ci_source(run.job);
    let command = &main_suite.command;
    let (earlier_items, later_items) = run.items.split_at(command.index);

    // A job may install optional packages and then run the tests again, so that more of them run.
    let last_test = run
        .tests(target)
        .last()
        .map_or(command.index, |(index, _)| *index);
    let later_installs = later_items[..last_test - command.index]
        .iter()
        .take_while(|item| item.effect != Effect::Omitted(Reason::OtherSetUp))
        .filter(|item| matches!(item.effect, Effect::PipInstall(_)));
    let items = earlier_items.iter().chain(later_installs);
    add_set_up(recipe, target, run, &source, &command.call.variables, items);

    if target.toolchain == Some("java") && repo::has(&target.root, "pom.xml") {
        recipe.toolchains.push(Toolchain {
            name: "maven".into(),
            versions: vec![MAVEN_OF_RUNNERS.into()],
            source: source.clone(),
        });
    }

    let mut arguments = suites::add_further_suites(recipe, &main_suite, all_runs);
    if target.runner == "ctest" {
        arguments = cmake_arguments(target, earlier_items);
    }
    // Given any path, a framework looks nowhere else. So even a path that adds tests may lose some.
    let choosing_words = [arguments.widening, arguments.narrowing].concat().concat();
    for (words, narrows) in [(arguments.kept.concat(), false), (choosing_words, true)] {
        if !words.is_empty() {
            let source = source.clone();
            recipe.arguments.push(recipes::Arguments {
                words,
                narrows,
                source,
            });
        }
    }
}

fn add_set_up<'a>(
    recipe: &mut Recipe,
    target: &Target,
    run: &Run,
    source: &Source,
    all_variables: &Variables,
    items: impl Iterator<Item = &'a Item>,
) {
    for name in TOOLCHAINS {
        let is_wanted = target.toolchain.is_none_or(|toolchain| toolchain == name);
        let versions = if is_wanted {
            versions::request(name, &run.versions(target, name))
        } else {
            Vec::new()
        };
        if !versions.is_empty() {
            recipe.toolchains.push(Toolchain {
                name: name.into(),
                versions,
                source: source.clone(),
            });
        }
    }

    let variables = variables::wanted(all_variables, run.variant);
    for (name, value) in &variables {
        if recipe
            .variables
            .iter()
            .all(|variable| variable.name != *name)
        {
            recipe.variables.push(Variable {
                name: name.clone(),
                value: value.clone(),
                source: source.clone(),
            });
        }
    }
    for name in variables::secret_names(all_variables) {
        omit(
            recipe,
            &format!("the variable {name}"),
            Reason::Secret,
            false,
            source,
        );
    }
    for name in run.variant.services() {
        omit(
            recipe,
            &format!("the service {name}"),
            Reason::Docker,
            false,
            source,
        );
    }

    let writer = StepWriter {
        target,
        source,
        job: run.variant,
        variables: &variables,
    };
    writer.add(recipe, items);
}

/// CTest's runner gives its arguments to the command that configures the build.
fn cmake_arguments(target: &Target, items: &[Item]) -> Arguments {
    let arguments_of = |item: &Item| match &item.effect {
        Effect::Configure(words) if item.call.doubt.is_none() => Some(Arguments::of(
            target,
            &TestRun::of("ctest", words),
            &item.call,
        )),
        _ => None,
    };
    items
        .iter()
        .rev()
        .find_map(arguments_of)
        .unwrap_or_default()
}

fn omit_remote_workflows(recipe: &mut Recipe, jobs: &[Job]) {
    for job in jobs
        .iter()
        .filter(|job| job.is_routine && mentions(&job.names, "test tests ci"))
    {
        if let Some(workflow) = &job.remote_workflow {
            omit(
                recipe,
                workflow,
                Reason::RemoteWorkflow,
                false,
                &ci_source(job),
            );
        }
    }
}
