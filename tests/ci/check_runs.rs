//! Tests `verify --check`, with the tokens of a workflow, of a person and of a fork.

use serde_json::{Value, json};

use super::open_pull_request;
use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};
use crate::verify::{write_fix_and_test, write_refactoring, write_regression};

fn check(world: &World, flags: &[&str]) -> CommandResult {
    let arguments = ["verify", "octo/calc#43", "--check", "--require=no-worse"];
    world.run(&[&arguments, flags].concat())
}

fn last_check_run(world: &World) -> Value {
    world.github.state().created_check_runs.pop().unwrap()
}

/// Returns each annotation's level, place and title.
fn annotation_lines(check_run: &Value) -> Vec<String> {
    let annotations = check_run["output"]["annotations"].as_array().unwrap();
    let describe = |it: &Value| {
        let fields = ["annotation_level", "path", "start_line", "title"];
        fields
            .map(|key| it[key].to_string().replace('"', ""))
            .join(" ")
    };
    annotations.iter().map(describe).collect()
}

#[test]
fn a_check_run_points_to_broken_tests_new_lint_findings_and_surviving_mutants() {
    let world = World::with_files(&[
        (
            "patchproof.toml",
            "[checks]\nlint = '! grep -Hn TODO *.py'\n",
        ),
        ("old.py", "# TODO\n"),
    ]);
    write_regression(&world);
    world.write_file("clone/new.py", "\n# TODO\n".repeat(60));
    open_pull_request(&world, "Triple", &[]);

    check(&world, &[]).assert_status("failed", 1);

    let check_run = last_check_run(&world);
    let head = git(&world.github.remote, &["rev-parse", "refs/pull/43/head"]);
    assert_eq!(check_run["head_sha"], head);
    assert_eq!(check_run["conclusion"], "failure");
    assert_has(
        check_run["output"]["summary"].as_str().unwrap(),
        "| **broken** |",
    );
    let lines = annotation_lines(&check_run);
    assert_eq!(
        lines[..2],
        [
            format!("failure {TEST_FILE} 8 Broken test: {TEST_FILE}::CalcTest::test_double"),
            "warning new.py 2 New finding of the check lint".into(),
        ]
    );
    // The last of these needs a second request.
    assert_eq!(lines.len(), 51);

    write_fix_and_test(&world);
    let fixed = CALC_SOURCE.replace("a - b", "a + b");
    world.write_file(
        "clone/calc.py",
        fixed + "\n\ndef is_small(a):\n    return a < 3\n",
    );
    open_pull_request(&world, "Add", &[]);

    check(&world, &["--mutants"]).assert_status("verified", 0);

    let check_run = last_check_run(&world);
    assert_eq!(check_run["conclusion"], "success");
    assert_eq!(
        annotation_lines(&check_run),
        ["warning calc.py 10 A mutant survives"]
    );
}

#[test]
fn a_change_that_cannot_be_tested_fails_the_check_with_the_cause() {
    let world = World::with_files(&[("patchproof.toml", "reqire = 'no-worse'")]);
    write_refactoring(&world);
    open_pull_request(&world, "Tidy up", &[]);

    check(&world, &[]).assert_status("error", 2);

    let check_run = last_check_run(&world);
    assert_eq!(check_run["conclusion"], "failure");
    assert_has(
        check_run["output"]["summary"].as_str().unwrap(),
        "did you mean `require`?",
    );
}

#[test]
fn a_persons_token_sets_a_commit_status() {
    let world = World::new();
    world.github.state().token_is_personal = true;
    write_refactoring(&world);
    open_pull_request(&world, "Tidy up", &[]);

    check(&world, &[]).assert_status("unverified", 0);

    let status = world.github.state().created_statuses[0].clone();
    assert_eq!(status["context"], "Patchproof");
    assert_eq!(status["state"], "success");
}

#[test]
fn a_fork_in_a_shallow_checkout_reports_through_the_job() {
    let mut world = World::new();
    world.commit_and_push();
    write_regression(&world);
    open_pull_request(&world, "Triple", &[]);
    world.github.state().read_only = true;
    let remote = format!("file://{}", world.github.remote.display());
    git(
        &world.root,
        &["clone", "--quiet", "--depth=1", &remote, "shallow"],
    );
    let origin = [
        "remote",
        "set-url",
        "origin",
        "https://github.com/octo/calc",
    ];
    git(&world.root.join("shallow"), &origin);
    let summary = world.write_file("summary.md", "An earlier step.\n");
    world.set_variable("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());

    let ran = check(&world, &["--path", "shallow"]);

    ran.assert_status("failed", 1);
    assert_has(&ran.stderr, "The check is missing");
    assert_has(&ran.stderr, &format!("\n::error file={TEST_FILE},line=8,"));
    assert_lacks(&ran.stdout, "::error");
    let summary = std::fs::read_to_string(summary).unwrap();
    assert!(
        summary.starts_with("An earlier step.\n## Evidence"),
        "{summary}"
    );
    assert_has(&summary, "does not meet the requirement no-worse");
}

#[test]
fn an_older_commit_never_stands_in_for_the_pull_requests_last() {
    let world = World::new();
    write_refactoring(&world);
    open_pull_request(&world, "Tidy up", &[]);
    world.github.state().pulls[0]["head"] = json!({"sha": "1".repeat(40)});

    let ran = check(&world, &[]);

    ran.assert_status("error", 4);
    assert_has(
        &ran.reason_and_hint(),
        "does not serve the pull request's commit",
    );
}
