//! Tests the hook's definition with the real pre-commit, under a real `git commit`.

use std::fs;

use crate::support::machine::{PROJECT_ROOT, fetched_tool, git, stdout_of};
use crate::support::{World, assert_has};
use crate::verify::{write_refactoring, write_regression};

#[test]
fn a_commit_that_breaks_a_test_is_refused() {
    let Some(pre_commit) = fetched_tool("judges/bin/pre-commit") else {
        return;
    };
    let world = World::new();
    let definition = fs::read(format!("{PROJECT_ROOT}/.pre-commit-hooks.yaml")).unwrap();
    world.write_file("hooks/.pre-commit-hooks.yaml", definition);
    let hooks = world.root.join("hooks");
    git(&hooks, &["init", "--quiet"]);
    git(&hooks, &["add", "--all"]);
    git(&hooks, &["commit", "--quiet", "--message=Define the hook"]);
    let revision = git(&hooks, &["rev-parse", "HEAD"]);
    let settings =
        format!("repos: [{{repo: {hooks:?}, rev: '{revision}', hooks: [id: patchproof]}}]");
    world.write_file("clone/.pre-commit-config.yaml", settings);
    world.commit();
    stdout_of(world.program(pre_commit).arg("install"));
    let commit = || {
        let mut command = world.program("git");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
        command.args(["commit", "--all", "--allow-empty", "--message=Change"]);
        world.check_output(command.output().unwrap())
    };

    assert_eq!(commit().exit_code, 0);

    write_regression(&world);
    let refused = commit();
    assert_eq!(refused.exit_code, 1);
    assert_has(&refused.stderr, "test_double");

    write_refactoring(&world);
    let accepted = commit();
    assert_eq!(accepted.exit_code, 0, "{}", accepted.stderr);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}
