//! Tests when `verify` shows the evidence of an earlier run again.

use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};
use crate::verify::write_fix_and_test;

fn is_reused(ran: &CommandResult) -> bool {
    let has_run_tests = ran.stderr.contains("after     ");
    assert_eq!(ran.json["evidence"]["taken_at"].is_string(), !has_run_tests);
    !has_run_tests
}

#[test]
fn only_the_same_trees_and_recipe_get_the_same_evidence_again() {
    let mut world = World::new();
    write_fix_and_test(&world);
    let verify = |world: &World, flags: &[&str]| {
        world.run(&[&["verify", "--path", "clone"], flags].concat())
    };
    let first = verify(&world, &[]);
    assert!(!is_reused(&first));

    let second = verify(&world, &[]);
    second.assert_status("verified", 0);
    assert!(is_reused(&second));
    assert_eq!(
        second.json["evidence"]["fixed"],
        first.json["evidence"]["fixed"]
    );
    assert_has(
        &second.read_output_file("report"),
        "This evidence was taken at",
    );

    let fresh = verify(&world, &["--fresh"]);
    assert!(!is_reused(&fresh));
    assert_lacks(&fresh.stderr, "from an earlier run");

    world.set_variable("SANDBOX_TIMEOUT", "500");
    assert!(!is_reused(&verify(&world, &[])));
    assert!(!is_reused(&verify(&world, &["--scope", "related"])));

    world.write_file("clone/calc.py", CALC_SOURCE.replace("a - b", "a * b"));
    verify(&world, &[]).assert_status("failed", 1);
}
