//! `test`: runs the working tree's tests in the sandbox, and judges nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::working_copy::WorkingCopy;
use crate::evidence::Suite;
use crate::failure::FailureKind;
use crate::run::{Location, Session, Stage};
use crate::testbed::{self, Testbed};
use crate::toolchains::Toolchain;

/// The results of one suite of a project. Its JSON is one item of `test --json`.
#[derive(Serialize)]
pub struct TestedProject {
    /// The project's folder in the repository.
    pub root: String,
    pub runner: String,
    /// The name of a further suite. It is left out for the project's main one.
    #[serde(rename = "suite", skip_serializing_if = "Option::is_none")]
    pub suite_name: Option<String>,
    /// Whether this is a further suite that the user never named.
    #[serde(skip)]
    pub is_found_suite: bool,
    #[serde(flatten)]
    pub suite: Suite,
}

impl TestedProject {
    /// Names the project, its suite and its runner.
    pub fn heading(&self) -> String {
        match &self.suite_name {
            Some(name) => format!("{}/, suite {name}, with {}", self.root, self.runner),
            None => format!("{}/ with {}", self.root, self.runner),
        }
    }
}

/// Runs the tests in `files`, which are absolute paths of files or folders, or else all tests.
pub fn test(
    session: Session,
    location: &Location,
    files: &[PathBuf],
) -> Result<Vec<TestedProject>> {
    let checkout = WorkingCopy::find_clone(session, location)?;
    let root = checkout.root().canonicalize()?;
    let files = files
        .iter()
        .map(|file| path_in_repository(file, &root))
        .collect::<Result<Vec<_>>>()?;

    let copy = WorkingCopy::open(session, checkout)?;
    let mut testbed = copy.plan_testbed(&copy.tree)?;
    set_up_and_test(session, &mut testbed, &files)
}

/// Sets `testbed` up, and runs the tests in `files`, or else all tests, on its base.
pub(super) fn set_up_and_test(
    session: Session,
    testbed: &mut Testbed,
    files: &[String],
) -> Result<Vec<TestedProject>> {
    testbed::set_up(testbed, &session.progress())?;

    session.check_interrupt()?;
    session.announce(Stage::Test, 0);
    if files.is_empty() {
        // The user wants to see the tests run, so no stored result may stand in for them.
        testbed::take_fresh_baselines(testbed, &session.progress())?;
    }
    let results = testbed::run_tests(testbed, &testbed.base, files, None)?;
    let projects = results
        .into_iter()
        .map(|(project_runner, suite)| TestedProject {
            root: project_runner.label(),
            runner: project_runner.runner.name.clone(),
            suite_name: project_runner.suite_name().map(String::from),
            is_found_suite: project_runner.is_found_suite(),
            suite,
        })
        .collect();

    warn_about_shortfalls(session, testbed);
    Ok(projects)
}

/// Tells the user where the run falls short of what the repository asks for.
fn warn_about_shortfalls(session: Session, testbed: &Testbed) {
    let mut warnings = BTreeSet::from_iter(testbed::recipe_note(testbed).map(String::from));
    for project in testbed::project_recipes(testbed) {
        let toolchains = project.toolchains.iter();
        let substitutes = toolchains.filter(|toolchain| toolchain.is_substitute());
        warnings.extend(substitutes.filter_map(Toolchain::hint));
        for (name, problem) in &project.unusable_suites {
            warnings.insert(format!(
                "The suite {name} does not run here, so it is left out: {problem}"
            ));
        }
    }
    session.warn_all(warnings);
}

/// Makes `file` relative to `root`, and fails if it does not exist there.
pub(super) fn path_in_repository(file: &Path, root: &Path) -> Result<String> {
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
