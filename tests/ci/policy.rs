//! Tests what `verify` requires of a change, and which changes need no test run.

use serde_json::json;

use super::open_pull_request;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::{verify, write_fix_and_test, write_refactoring, write_regression};

const NO_WORSE: [&str; 2] = ["--require", "no-worse"];

#[test]
fn no_worse_passes_a_change_that_harms_no_test_and_names_its_kind() {
    let world = World::new();
    let passing_test = test_module(&[("test_zero", "self.assertEqual(calc.double(0), 0)")]);
    let refactored = CALC_SOURCE.replace("a * 2", "a + a");

    for (path, text, kind, words) in [
        (
            "README.md",
            "Words.",
            "documentation",
            "edits only documentation",
        ),
        (
            "tests/test_zero.py",
            &passing_test,
            "tests",
            "edits tests, and no code",
        ),
        ("calc.py", &refactored, "code", "as a refactoring does"),
    ] {
        world.write_file(&format!("clone/{path}"), text);

        let ran = verify(&world, &NO_WORSE);

        ran.assert_status("unverified", 0);
        assert_has(ran.json["reason"].as_str().unwrap(), words);
        let expected = json!({"name": "no-worse", "source": "flag", "met": true, "change": kind});
        assert_eq!(ran.json["requirement"], expected);
        // Nothing is taken to be harmless unless the settings say so.
        assert_ne!(ran.json["evidence"]["after"]["passed"], 0);

        let by_default = verify(&world, &[]);
        by_default.assert_status("unverified", 3);
        assert_has(&by_default.reason_and_hint(), words);
        world.commit();
    }
}

#[test]
fn no_worse_refuses_a_broken_or_lost_test_and_a_suite_in_which_nothing_passes() {
    let world = World::new();
    write_regression(&world);
    verify(&world, &NO_WORSE).assert_status("failed", 1);

    let other_test = test_module(&[("test_other", "pass")]);
    world.write_file(&format!("clone/{TEST_FILE}"), other_test);
    let ran = verify(&world, &NO_WORSE);
    ran.assert_status("unverified", 3);
    assert_eq!(ran.test_names("lost"), ["test_double"]);

    world.git(&["checkout", "--", TEST_FILE]);
    world.commit();
    world.write_file("clone/other.py", "");
    let ran = verify(&world, &NO_WORSE);
    ran.assert_status("unverified", 3);
    assert_has(ran.json["reason"].as_str().unwrap(), "No test passes");
}

#[test]
fn only_the_base_can_declare_a_path_harmless_or_loosen_the_requirement() {
    let settings = "require = 'no-worse'\nharmless_paths = ['docs/**']\n";
    let world = World::with_files(&[("patchproof.toml", settings)]);
    world.write_file("clone/docs/guide/page.txt", "Words.");

    let ran = verify(&world, &[]);

    ran.assert_status("unverified", 0);
    assert_has(ran.json["reason"].as_str().unwrap(), "declare harmless");
    assert_lacks(&ran.stderr, "testing ./");
    assert_lacks(&ran.read_output_file("report"), "0 passed");
    verify(&world, &["--require", "fixed"]).assert_status("unverified", 3);

    // A move into the harmless folder also removes a file outside it.
    world.git(&["mv", "calc.py", "docs"]);
    world.write_file("clone/patchproof.toml", "harmless_paths = ['**']");
    verify(&world, &[]).assert_status("failed", 1);

    let strict_world = World::new();
    strict_world.write_file("clone/patchproof.toml", settings);
    verify(&strict_world, &[]).assert_status("unverified", 3);
}

#[test]
fn a_submodule_that_moves_untested_is_neither_harmless_nor_no_worse() {
    let world = World::with_files(&[("patchproof.toml", "harmless_paths = ['*.md']")]);
    let commit_submodule_at = |digit: &str| {
        let entry = format!("160000,{},vendor", digit.repeat(40));
        world.git(&["update-index", "--add", "--cacheinfo", &entry]);
        world.git(&["commit", "--quiet", "--message=Move the submodule"]);
    };
    commit_submodule_at("1");
    world.write_file("clone/notes.md", "Words.");
    world.git(&["add", "notes.md"]);
    commit_submodule_at("2");

    let ran = verify(
        &world,
        &["--head=HEAD", "--base=HEAD~1", "--require=no-worse"],
    );

    ran.assert_status("unverified", 3);
    assert_has(
        ran.json["reason"].as_str().unwrap(),
        "moves the submodule vendor",
    );

    commit_submodule_at("4");
    verify(&world, &["--head=HEAD", "--base=HEAD~1"]).assert_status("unverified", 3);

    // A true fix beside it does not make it verified either.
    write_fix_and_test(&world);
    world.git(&["add", "calc.py", "tests"]);
    commit_submodule_at("3");
    verify(&world, &["--head=HEAD", "--base=HEAD~1"]).assert_status("unverified", 3);
}

#[test]
fn a_label_or_a_title_asks_for_a_fix_by_the_newest_settings_of_the_base_branch() {
    let world = World::new();
    world.git(&["branch", "before-the-policy"]);
    let settings = "[require_fixed]\nlabels = ['bug']\ntitle_prefixes = ['fix']\n";
    world.write_file("clone/patchproof.toml", settings);
    world.commit_and_push();
    world.git(&["switch", "--quiet", "before-the-policy"]);
    let verify_pull_request = || world.run(&["verify", "octo/calc#43", "--require=no-worse"]);

    for (title, label, source, exit_code) in [
        ("Fixtures move", "docs", "flag", 0),
        ("fix(calc): double", "docs", "title", 3),
        ("Tidy up", "Bug", "label", 3),
    ] {
        write_refactoring(&world);
        open_pull_request(&world, title, &[label]);

        let ran = verify_pull_request();

        ran.assert_status("unverified", exit_code);
        assert_eq!(ran.json["requirement"]["source"], source);
    }

    write_fix_and_test(&world);
    open_pull_request(&world, "Fix add", &["bug"]);
    verify_pull_request().assert_status("verified", 0);

    // A policy that cannot be read is not taken for none.
    world.git(&["switch", "--quiet", "trunk"]);
    world.write_file("clone/patchproof.toml", "require = 'anything'");
    world.commit_and_push();
    verify_pull_request().assert_status("error", 2);
}

#[test]
fn the_removal_of_a_test_that_would_still_pass_is_accepted_and_named() {
    let tests = test_module(&[("test_zero", "self.assertEqual(calc.double(0), 0)")]);
    let world = World::with_files(&[("tests/test_zero.py", &tests)]);
    world.git(&["rm", "--quiet", "tests/test_zero.py"]);

    let ran = verify(&world, &NO_WORSE);

    ran.assert_status("unverified", 0);
    assert_has(
        ran.json["reason"].as_str().unwrap(),
        "1 fewer passing test than the base",
    );
}

#[test]
fn a_change_that_leaves_the_settings_unreadable_is_refused_before_it_can_stop_others() {
    let world = World::new();
    world.write_file("clone/patchproof.toml", "requre = 'no-worse'");

    let ran = verify(&world, &NO_WORSE);

    ran.assert_status("unverified", 3);
    assert_has(
        ran.json["reason"].as_str().unwrap(),
        "did you mean `require`?",
    );
}
