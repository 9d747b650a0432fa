//! Grades a run's patch for `eval`, with the tests of the fix that the maintainers accepted.

use anyhow::{Context, Result};

use crate::prepare::{self, LocalClone, Plugins, SetupTrees};
use crate::run::{Location, Session};
use crate::testbed::{self, Grade, ReferenceFix};
use crate::workspace::{self, GitProgram, Tree};

/// The maintainers' fix, in the terms of SWE-bench. Both patches apply to the base.
pub struct AcceptedFix<'a> {
    /// The change to the code.
    pub patch: &'a str,
    /// The change to the tests.
    pub test_patch: &'a str,
    /// The tests that the fix makes pass.
    pub fail_to_pass: &'a [String],
    /// The tests that pass with the fix and without it.
    pub pass_to_pass: &'a [String],
}

/// Runs the accepted fix's tests on `patch`. The session's settings name the base.
pub fn grade(
    session: Session,
    location: &Location,
    patch: &[u8],
    accepted: &AcceptedFix,
) -> Result<Grade> {
    session.warn_about_settings();
    let checkout = LocalClone::find(location)?.require(location)?;
    let repository = prepare::open_checkout(session, checkout, session.settings.base.clone())?;
    let sandbox = prepare::start_sandbox(session, &repository, None)?;
    let base = prepare::tree_with_submodules(session, &repository, repository.base)?;

    let git = prepare::find_git(session)?;
    let apply = |tree: &Tree, patch: &[u8]| apply_unless_empty(&git, tree, patch);
    let tests = apply(&base, accepted.test_patch.as_bytes()).context("cannot apply test_patch")?;
    let fixed = apply(&tests, accepted.patch.as_bytes()).context("cannot apply patch")?;
    let reference = ReferenceFix {
        tests_tree: tests,
        fixed_tree: fixed,
        fail_to_pass: accepted.fail_to_pass,
        pass_to_pass: accepted.pass_to_pass,
    };

    let plugins = Plugins::find(session, &base)?;
    let trees = SetupTrees::only(&base);
    let mut prepared = prepare::set_up_testbed(session, &repository, sandbox, &trees, &plugins)?;
    testbed::grade_against_reference(
        &mut prepared.testbed,
        &apply(&base, patch)?,
        &reference,
        &prepared.overrides,
    )
}

fn apply_unless_empty(git: &GitProgram, tree: &Tree, patch: &[u8]) -> Result<Tree> {
    if patch.is_empty() {
        return Ok(tree.clone());
    }
    workspace::apply_patch(git, tree, patch)
}
