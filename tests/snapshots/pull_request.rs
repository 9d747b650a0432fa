//! Snapshots the body of the pull request that a run opens.

use super::compare::assert_matches_snapshot;
use super::run::world_with_a_priced_model;
use crate::support::script::*;

#[test]
fn a_verified_pull_request_shows_its_evidence() {
    let world = world_with_a_priced_model();

    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], false);
    let body = pull["body"].as_str().unwrap();
    assert_matches_snapshot(&world, "pull_request_verified", body);
}

#[test]
fn a_draft_starts_with_why_it_is_not_verified() {
    let world = world_with_a_priced_model();
    let objection = review("NEEDS_WORK", "Add a test that fails without the fix.");

    let ran = world.run_issue(cycle(vec![fix()], objection), &["--max-retries", "1"]);

    ran.assert_status("unverified", 3);
    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], true);
    let body = pull["body"].as_str().unwrap();
    assert_matches_snapshot(&world, "pull_request_draft", body);
}
