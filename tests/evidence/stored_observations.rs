//! Tests the file in which a run keeps the results behind its evidence.

use serde_json::Value;

use super::check::{check_working_tree, world_with_tests};
use crate::support::github::TOKEN;
use crate::support::{assert_has, assert_lacks};
use crate::verify::write_fix_and_test;

#[test]
fn every_test_run_is_stored_with_the_run_and_credentials_are_masked() {
    let leak = format!("self.fail('{TOKEN}')");
    let world = world_with_tests(&[("test_leak", &leak)]);
    write_fix_and_test(&world);

    let findings = ["fixed:test_add", "already_failing:test_leak"];
    let ran = check_working_tree(&world, "verified", &findings);

    let text = ran.read_observations();
    assert_lacks(&text, TOKEN);
    assert_has(&text, "AssertionError: [redacted]");

    let stored: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(stored["version"], 1);
    let project = &stored["projects"][0];
    assert_eq!(project["project"]["runner"], "unittest");
    let runs = project["runs"].as_array().unwrap().iter();
    let trees: Vec<&str> = runs
        .map(|run| run["request"]["tree"].as_str().unwrap())
        .collect();
    assert_eq!(
        trees.join(" "),
        "base after before before before after after base"
    );
}
