//! Makes the private copy of a repository and sets its projects up, so that tests can run.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::no_runner::no_runner_error;
use super::plugins::Plugins;
use crate::config::{Flags, RepositorySettings};
use crate::context::{Index, find_related_tests};
use crate::plugin::types::recipes::shell_line;
use crate::run::{Event, RunRepository, Session};
use crate::sandbox::Sandbox;
use crate::skills::{NoRunner, ProjectRunner, RunnerChooser, Skill};
use crate::testbed::{self, FileRoleOverrides, TestFinder, Testbed, TestbedOptions};
use crate::toolchains::ToolchainProvider;
use crate::workspace::{self, PrivateCopy, Tree};

/// The trees that decide how a testbed is set up.
pub struct SetupTrees<'a> {
    pub base: &'a Tree,
    /// The tree from which the repository's settings are read.
    pub settings: &'a Tree,
    /// The patched tree, if it is known already. Then only the projects it affects are set up.
    pub patched: Option<&'a Tree>,
}

impl<'a> SetupTrees<'a> {
    /// Sets every project of `base` up, by the settings in `base`.
    pub fn only(base: &'a Tree) -> Self {
        Self {
            base,
            settings: base,
            patched: None,
        }
    }
}

/// A testbed with its projects, and what the repository's settings say about using it.
pub struct PreparedTestbed {
    pub testbed: Testbed,
    pub repository_settings: RepositorySettings,
    /// The paths that the settings declare to be tests or code.
    pub overrides: FileRoleOverrides,
    pub max_cycles: u32,
}

/// Chooses a runner for each project, and installs the projects' dependencies.
pub fn set_up_testbed(
    session: Session,
    repository: &RunRepository,
    sandbox: Sandbox,
    trees: &SetupTrees,
    plugins: &Plugins,
) -> Result<PreparedTestbed> {
    let mut prepared = plan_testbed(session, repository, sandbox, trees, plugins)?;
    testbed::set_up(&mut prepared.testbed, &session.progress())?;
    Ok(prepared)
}

/// Chooses a runner and reads the recipe for each project, and installs nothing.
pub fn plan_testbed(
    session: Session,
    repository: &RunRepository,
    sandbox: Sandbox,
    trees: &SetupTrees,
    plugins: &Plugins,
) -> Result<PreparedTestbed> {
    let mut repository_settings = RepositorySettings::read(trees.settings)?;
    let limits = session
        .settings
        .apply_to_repository(&mut repository_settings);
    session.warn_all(&repository_settings.warnings);

    let chooser = RunnerChooser {
        engine: plugins.engine.clone(),
        skills: plugins.skills.clone(),
        settings: repository_settings.test_settings.clone(),
    };
    let runners = match choose_runners(trees, &chooser) {
        Err(error) if error.is::<NoRunner>() => return Err(no_runner_error(session, trees.base)),
        result => result?,
    };
    warn_about_unused_skills_and_settings(session, trees.base, &chooser, &runners);
    for runner in &runners {
        announce_runner(session, runner);
    }

    let mut testbed = new_testbed(session, repository, sandbox, trees.base, limits.timeout)?;
    testbed.runner_chooser = Some(chooser);
    testbed.test_finder = Some(test_finder(repository, plugins));
    testbed::add_projects(&mut testbed, runners, trees.patched, &session.progress())?;
    trim_cache(session);

    let overrides = FileRoleOverrides::new(
        &repository_settings.test_paths,
        &repository_settings.code_paths,
    );
    Ok(PreparedTestbed {
        testbed,
        repository_settings,
        overrides,
        max_cycles: limits.cycles,
    })
}

/// Makes a testbed whose projects are not set up yet. `timeout` is for one command.
pub fn new_testbed(
    session: Session,
    repository: &RunRepository,
    sandbox: Sandbox,
    base: &Tree,
    timeout: Duration,
) -> Result<Testbed> {
    let settings = session.settings;
    let user_environment = settings.environment_for(&repository.name())?;
    // A folder that cannot be read may have changed, so it gets a digest that matches no other.
    let user_environment_digest = user_environment.as_deref().map(|folder| {
        workspace::folder_digest(folder).unwrap_or_else(|_| fastrand::u64(..).to_string())
    });
    let options = TestbedOptions {
        host: settings.host.clone(),
        toolchain_provider: ToolchainProvider::new(
            settings.host.clone(),
            settings.paths.toolchains(),
            settings.fetch_toolchains,
            timeout,
        ),
        command_timeout: timeout,
        base_commit: repository.base,
        base_day: repository.objects.commit_date(repository.base)?,
        user_environment,
        user_environment_digest,
        only_related_tests: settings.flags.only_related_tests,
        fresh_results: settings.flags.fresh_results,
        parallel_runs: settings.parallel_runs,
        allow_new_deps: settings.flags.allow_new_deps,
        setup_flags: setup_flags(&settings.flags),
    };
    let checkout = repository.checkout.as_ref();
    let copy = PrivateCopy::open(&repository.objects, checkout, repository.base)?;
    Ok(Testbed::new(copy, base.clone(), sandbox, options))
}

/// Makes room in the cache. What this run needs must be marked as in use by now.
fn trim_cache(session: Session) {
    let settings = session.settings;
    let folders = settings.paths.limited_folders();
    // A cache that is too large must not cost the run its verdict.
    if let Err(error) = workspace::trim_cache(&folders, settings.cache_limit_bytes) {
        session.warn(format!("The cache stays over its limit: {error:#}"));
    }
}

/// The index is opened only when it is needed, which in most runs is never.
fn test_finder(repository: &RunRepository, plugins: &Plugins) -> TestFinder {
    let objects = repository.objects.clone();
    let engine = plugins.engine.clone();
    let skills = plugins.skills.clone();
    let index = RefCell::new(None);
    Box::new(move |tree, changed_paths| {
        let mut index = index.borrow_mut();
        let index = index.get_or_insert_with(|| Index::open(&objects, &engine, &skills));
        find_related_tests(index, tree, changed_paths)
    })
}

fn setup_flags(flags: &Flags) -> Vec<String> {
    let mut words = Vec::new();
    for (flag, value) in [("--runner", &flags.runner), ("--image", &flags.image)] {
        let quoted = value.clone().map(|value| shell_line(&[value]));
        words.extend(quoted.map(|value| format!("{flag}={value}")));
    }
    words.extend(flags.allow_tcp.then(|| "--allow-tcp".into()));
    words.extend(flags.allow_new_deps.then(|| "--allow-new-deps".into()));
    words.extend(flags.only_related_tests.then(|| "--scope=related".into()));
    words
}

fn choose_runners(trees: &SetupTrees, chooser: &RunnerChooser) -> Result<Vec<ProjectRunner>> {
    match (chooser.choose(trees.base), trees.patched) {
        // The change may bring a project's first tests.
        (Err(error), Some(patched)) => chooser.choose(patched).map_err(|_| error),
        (result, _) => result,
    }
}

fn announce_runner(session: Session, project_runner: &ProjectRunner) {
    session.emit(Event::RunnerChosen {
        project: project_runner.label(),
        runner: project_runner.runner.name.clone(),
        reason: project_runner.project.reason.clone(),
    });
    if project_runner.skill.lacks_grant() && project_runner.suite.is_none() {
        let name = &project_runner.skill.name;
        session.warn(format!(
            "{name} has no grant, so it works offline with the system's programs. \
             See `patchproof skills grant {name}`."
        ));
    }
}

/// Warns of a skill whose recipes are not read, and of a toolchain that no runner knows.
fn warn_about_unused_skills_and_settings(
    session: Session,
    tree: &Tree,
    chooser: &RunnerChooser,
    runners: &[ProjectRunner],
) {
    let recipe_skills = chooser
        .skills
        .iter()
        .filter(|skill| skill.has_recipes_for(tree));
    session.warn_all(recipe_skills.filter_map(Skill::grant_hint));

    let skills = runners.iter().map(|runner| &runner.skill);
    let known_names: BTreeSet<&str> = skills
        .flat_map(|skill| skill.versioned_toolchains().keys().map(String::as_str))
        .collect();
    let settings = runners.iter().map(|runner| &runner.settings);
    let names: BTreeSet<&String> = settings
        .flat_map(|settings| settings.toolchains.keys())
        .collect();
    for name in names {
        if !known_names.contains(name.to_lowercase().as_str()) {
            let known_list = Vec::from_iter(known_names.clone()).join(", ");
            session.warn(format!(
                "patchproof.toml names the toolchain {name}, which no runner here uses. \
                 They use: {known_list}."
            ));
        }
    }
}
