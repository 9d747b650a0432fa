//! `test`: runs the working tree's tests in the sandbox, and judges nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::evidence::Suite;
use crate::failure::FailureKind;
use crate::prepare::{self, LocalClone, Plugins, SetupTrees};
use crate::run::{Location, Session, Stage};
use crate::testbed;

/// The results of one project. Its JSON is one item of `test --json`.
#[derive(Serialize)]
pub struct TestedProject {
    /// The project's folder in the repository.
    pub root: String,
    pub runner: String,
    #[serde(flatten)]
    pub suite: Suite,
}

/// Runs the tests in `files`, which are absolute paths of files or folders, or else all tests.
pub fn test(
    session: Session,
    location: &Location,
    files: &[PathBuf],
) -> Result<Vec<TestedProject>> {
    session.warn_about_settings();
    session.announce(Stage::Preflight, 0);
    let checkout = LocalClone::find(location)?.require(location)?;
    let root = checkout.root().canonicalize()?;
    let files = files
        .iter()
        .map(|file| path_in_repository(file, &root))
        .collect::<Result<Vec<_>>>()?;
    let repository = prepare::open_checkout(session, checkout, None)?;
    let sandbox = prepare::start_sandbox(session, &repository, None)?;

    session.check_interrupt()?;
    session.announce(Stage::LoadContext, 0);
    let tree = prepare::working_tree(session, &repository)?.tree;
    let plugins = Plugins::find(session, &tree)?;
    let trees = SetupTrees::only(&tree);
    let mut testbed =
        prepare::set_up_testbed(session, &repository, sandbox, &trees, &plugins)?.testbed;

    session.check_interrupt()?;
    session.announce(Stage::Test, 0);
    if files.is_empty() {
        // The user wants to see the tests run, so no stored result may stand in for them.
        testbed::take_fresh_baselines(&mut testbed, &session.progress())?;
    }
    let results = testbed::run_tests(&testbed, &tree, &files, None)?;
    let projects = results
        .into_iter()
        .map(|(project_runner, suite)| TestedProject {
            root: project_runner.label(),
            runner: project_runner.runner.name.clone(),
            suite,
        });
    Ok(projects.collect())
}

/// Makes `file` relative to `root`, and fails if it does not exist there.
fn path_in_repository(file: &Path, root: &Path) -> Result<String> {
    if let Ok(real_path) = file.canonicalize()
        && let Ok(relative_path) = real_path.strip_prefix(root)
        && let Some(path) = relative_path.to_str()
    {
        return Ok(path.to_owned());
    }
    Err(FailureKind::Usage.error(
        format!(
            "{} is no file or folder in {}",
            file.display(),
            root.display()
        ),
        "Name test files or folders of this repository.",
    ))
}
