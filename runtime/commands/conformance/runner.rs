//! Checks a runner on a sample. It must detect the project, run its tests, select among them, and
//! verify the sample's fix.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::checks::Checks;
use super::host::{Host, built_in_skills};
use super::runner_calls::{check_damaged_output, check_test_definitions};
use super::sample::Sample;
use crate::evidence::{self, Suite, Verdict};
use crate::skills::ProjectRunner;
use crate::testbed::{self, FileRoleOverrides, Testbed};
use crate::text::pluralize;
use crate::workspace::Tree;

const NO_FIX_WARNING: &str =
    "This sample has no fix/, so `classify` and failing tests are not checked on it.";

/// Runs the checks for a runner on one sample. It stops at a failure that later checks depend on.
pub fn check_runner(checks: &mut Checks, host: &Host, sample: &Sample) {
    let tree = &sample.tree;

    let hint = "`when` in skill.toml must match a file, and `detect` must give a project, as surely as any built-in of its language.";
    let result = detect_projects(host, sample);
    let describe = |runners: &Vec<ProjectRunner>| describe_projects(runners);
    let Some(runners) = checks.record_value("detect", hint, result, describe) else {
        return;
    };
    let Some(first_runner) = runners.first().cloned() else {
        return;
    };

    let hint = "`parse` must not panic, nor call a report complete that may be cut.";
    checks.record("damage", hint, check_damaged_output(&first_runner, tree));

    let hint = host.with_grant_reminder("The commands from `prepare` must succeed in the sandbox.");
    let result = host.set_up_testbed(sample, runners);
    let describe = |_: &Testbed| "its commands succeed".to_owned();
    let Some(mut testbed) = checks.record_value("set-up", &hint, result, describe) else {
        return;
    };

    let hint = host.with_grant_reminder(
        "`parse` must give the cases and call the report complete, and the exit status must be 0 exactly when nothing failed. -v shows the commands.",
    );
    let result = check_all_tests(&testbed, tree);
    let describe = |suite: &Suite| suite.counts().to_string();
    let Some(suite) = checks.record_value("all tests", &hint, result, describe) else {
        return;
    };

    let hint = "Leave times and positions out of `case.name`, and give `case.file` from the repository's root.";
    checks.record("ids", hint, check_ids(&testbed, tree, &suite));

    let hint = "`invoke` may run more than a selection asks for, never less.";
    checks.record("selection", hint, check_selection(&testbed, tree, &suite));

    let result = match sample.apply_fix(host.session) {
        Ok(Some(fixed_tree)) => check_fix(host, &mut testbed, &first_runner, tree, &fixed_tree),
        Ok(None) => return host.session.warn(NO_FIX_WARNING),
        Err(error) => Err(error),
    };
    let hint = "fix/ needs a change to the code and a test that fails without it, and `classify` must tell the two apart.";
    checks.record("fix", hint, result);
}

/// Lets the skill compete with the built-in runners, and returns the projects that it wins.
fn detect_projects(host: &Host, sample: &Sample) -> Result<Vec<ProjectRunner>> {
    let skill_name = &host.skill.name;
    let mut skills = built_in_skills();
    skills.retain(|skill| skill.name != *skill_name);
    skills.insert(0, host.skill.clone());

    let (won, lost): (Vec<_>, Vec<_>) = host
        .choose_runners(&skills, sample)?
        .into_iter()
        .partition(|runner| runner.skill.name == *skill_name);
    if won.is_empty()
        && let Some(other) = lost.first()
    {
        bail!("the runner {} is chosen instead", other.skill.name);
    }
    Ok(won)
}

fn describe_projects(runners: &[ProjectRunner]) -> String {
    let descriptions: Vec<String> = runners
        .iter()
        .map(|runner| format!("{}/ ({})", runner.label(), runner.project.reason))
        .collect();
    descriptions.join(", ")
}

fn check_all_tests(testbed: &Testbed, tree: &Tree) -> Result<Suite> {
    let suite = run_all_tests(testbed, tree)?;
    ensure!(
        suite.counts().passed > 0,
        "no test passed: {}",
        evidence::suite_text(&suite)
    );
    Ok(suite)
}

/// Checks that a second run reports the same cases, and that their files exist.
fn check_ids(testbed: &Testbed, tree: &Tree, first_suite: &Suite) -> Result<String> {
    let second_suite = run_all_tests(testbed, tree)?;
    let first_ids = files_and_names(first_suite);
    let second_ids = files_and_names(&second_suite);
    if let Some((file, name)) = first_ids.symmetric_difference(&second_ids).next() {
        bail!("{name:?} in {file:?} is in only one of two runs");
    }

    for (file, name) in first_ids {
        // This also accepts a folder, and the empty path of a case that names no file.
        let exists = tree.files().keys().any(|path| path.starts_with(file));
        ensure!(
            exists,
            "{name:?} is said to be in {file:?}, which the repository does not have"
        );
    }
    Ok("a second run gives the same".into())
}

/// Checks that one case of `full_suite` runs when it is selected by its file, and by its name.
fn check_selection(testbed: &Testbed, tree: &Tree, full_suite: &Suite) -> Result<String> {
    let mut cases = full_suite.cases().iter();
    let Some(case) = cases.rfind(|case| !case.file.is_empty()) else {
        return Ok("no case names its file, so every selection runs all".into());
    };

    let files = std::slice::from_ref(&case.file);
    for (selector, name) in [("file", None), ("name", Some(case.name.as_str()))] {
        let suite =
            run_tests(testbed, tree, files, name).with_context(|| format!("by {selector}"))?;
        let has_run = files_and_names(&suite).contains(&(case.file.as_str(), case.name.as_str()));
        ensure!(
            has_run,
            "selected by its {selector}, {} did not run",
            case.id
        );
    }
    Ok(format!("{} runs by its file and by its name", case.id))
}

/// Checks that the sample's fix is verified, and that the runner finds the tests in its files.
fn check_fix(
    host: &Host,
    testbed: &mut Testbed,
    runner: &ProjectRunner,
    base_tree: &Tree,
    fixed_tree: &Tree,
) -> Result<String> {
    let no_overrides = FileRoleOverrides::new(&[], &[]);
    let evidence = testbed::measure(testbed, fixed_tree, &no_overrides, &|_| {})?;
    let (verdict, reason) = evidence::verdict(&evidence);
    ensure!(
        verdict == Verdict::Verified,
        "{reason} Tests: {:?}. Code: {:?}.\n{}",
        evidence.test_files,
        evidence.code_files,
        evidence::report_text(&evidence, true).trim_end()
    );

    let suite = run_all_tests(testbed, fixed_tree)?;
    check_test_definitions(host.session, runner, base_tree, fixed_tree, &suite)?;
    Ok(format!("verified by {}", evidence.fixed[0].id))
}

fn files_and_names(suite: &Suite) -> BTreeSet<(&str, &str)> {
    let cases = suite.cases().iter();
    cases
        .map(|case| (case.file.as_str(), case.name.as_str()))
        .collect()
}

fn run_all_tests(testbed: &Testbed, tree: &Tree) -> Result<Suite> {
    run_tests(testbed, tree, &[], None)
}

/// Runs the selected tests and returns the first project's results, which must be complete.
fn run_tests(
    testbed: &Testbed,
    tree: &Tree,
    files: &[String],
    name: Option<&str>,
) -> Result<Suite> {
    let results = testbed::run_tests(testbed, tree, files, name)?;
    let (_, suite) = results.into_iter().next().context("no project ran")?;
    if let Some(problem) = &suite.unfinished {
        let cases = pluralize(suite.cases().len(), "case");
        bail!("after {cases}, {problem}");
    }
    Ok(suite)
}
