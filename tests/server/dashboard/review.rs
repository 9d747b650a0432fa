//! Tests that an approver sees every changed path, and all the measures of the patch.

use super::run_scenario;
use crate::support::World;
use crate::support::script::*;
use crate::support::serve::ServeProcess;

#[test]
fn every_path_rename_mode_change_and_link_is_shown() {
    let world = World::with_files(&[("old name.txt", "Words.\n"), ("run me.sh", "true\n")]);
    std::os::unix::fs::symlink("run me.sh", world.clone.join("latest")).unwrap();
    world.commit_and_push();
    let calls = vec![
        add_test(),
        fix(),
        write("my b/café notes.txt", "Notes.\n"),
        shell("mv 'old name.txt' 'new name.txt' && chmod +x 'run me.sh' && ln -sf calc.py latest"),
    ];
    world.model.set_script(cycle(calls, approve()));
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "paths").is_some() {
        assert_eq!(server.list_runs("state=awaiting_approval").len(), 1);
    }
}

#[test]
fn the_checks_the_survivors_the_challenge_and_the_provenance_are_shown() {
    let settings = "max_retries = 1\nchecks.lint = 'true'";
    let mut world = World::with_files(&[("patchproof.toml", settings)]);
    world.set_variable("PATCHPROOF_MUTANTS", "true");
    let wrong_test = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");
    let untested = "def is_small(a):\n    return a < 3\n\n\ndef double";
    let mut script = vec![
        Answer::Calls(vec![write_challenge("tests/test_sums.py", &[wrong_test])]),
        Answer::Calls(vec![submit_tests()]),
    ];
    let calls = vec![
        add_test(),
        fix(),
        replace("calc.py", "def double", untested),
    ];
    script.extend(cycle(calls, approve()));
    world.model.set_script(script);
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "measures").is_some() {
        assert_eq!(server.list_runs("state=awaiting_approval").len(), 1);
    }
}
