//! Tests which change `verify` and `test` take from a clone or a patch, and by whose settings it is
//! judged. `runtime/workspace/tests/` compares many more clones and patches with git.

use std::fs::File;

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::{verify, write_fix_and_test};

/// Makes `double` wrong, which `test_double` notices.
fn break_double(world: &World) {
    let source = std::fs::read_to_string(world.clone.join("calc.py")).unwrap();
    world.write_file("clone/calc.py", source.replace("a * 2", "a * 3"));
}

#[test]
fn an_untracked_env_file_reaches_neither_the_tests_nor_the_patch() {
    let test_env = ("test_env", "import os; assert not os.path.exists('.env')");
    let world = World::with_files(&[("tests/test_env.py", &test_module(&[test_env]))]);
    write_fix_and_test(&world);
    world.write_file("clone/.env", "PASSWORD=canary-in-env\n");
    world.write_file("clone/.env.example", "PASSWORD=\n");

    let verified = verify(&world, &[]);
    let tested = world.run(&["test", "--path", "clone"]);

    verified.assert_status("verified", 0);
    tested.assert_status("passed", 0);
    assert_eq!(
        verified.json["files"],
        json!([".env.example", "calc.py", "tests/test_add.py"])
    );
    for ran in [verified, tested] {
        assert_has(&ran.stderr, "left out if they may hold credentials: .env.");
    }
    std::fs::remove_file(world.clone.join(".env")).unwrap();
    world.assert_no_leak_of(&["canary-in-env"]);
}

#[test]
fn the_clear_text_of_a_filtered_file_is_never_stored() {
    let world = World::with_files(&[(".gitattributes", "vault filter=crypt\n")]);
    world.git(&["config", "filter.crypt.clean", "tr a-z b-za"]);
    world.write_file("clone/vault", "canary-in-vault\n");
    write_fix_and_test(&world);

    let ran = verify(&world, &[]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "vault through the filter `crypt`");

    world.git(&["add", "vault"]);
    let ran = verify(&world, &[]);
    ran.assert_status("verified", 0);
    assert_has(&ran.read_output_file("patch"), "+dbobsz-jo-wbvmu");
    std::fs::remove_file(world.clone.join("vault")).unwrap();
    world.assert_no_leak_of(&["canary-in-vault"]);
}

#[test]
fn every_commit_of_a_series_on_standard_input_counts() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.write_file(
        "clone/calc.py",
        format!("{CALC_SOURCE}\n\n\n\ndouble = abs\n"),
    );
    world.commit();
    write_fix_and_test(&world);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
    world.write_file(
        "clone/calc.py",
        format!("{fixed_calc}\n\n\n\ndouble = abs\n"),
    );
    world.commit();
    let series = world.git(&["format-patch", "--stdout", "trunk"]) + "\n";
    let series = world.write_file("series.mbox", series);
    world.git(&["switch", "--quiet", "trunk"]);
    world.write_file("clone/calc.py", format!("# A new line.\n{CALC_SOURCE}"));
    world.commit();

    let mut command = world.command(&["verify", "--path", "clone", "--patch", "-", "--json"]);
    let output = command.stdin(File::open(series).unwrap()).output().unwrap();

    let ran = world.check_output(output);
    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_double"]);
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
}

#[test]
fn a_change_cannot_narrow_the_tests_that_judge_it() {
    let world = World::new();
    write_fix_and_test(&world);
    break_double(&world);
    let settings = "test = 'python3 -m unittest tests/test_add.py'";
    world.write_file("clone/patchproof.toml", settings);

    let ran = verify(&world, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_double"]);
    assert_has(&ran.stderr, "The change to patchproof.toml does not apply");
}

#[test]
fn the_working_trees_settings_apply_if_the_tests_do_not_run_without_them() {
    let world = World::with_files(&[("patchproof.toml", "setup = 'exit 1'")]);
    write_fix_and_test(&world);
    world.write_file("clone/patchproof.toml", "setup = 'true'");

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "The change to patchproof.toml applies");

    // A revision may be someone else's, so its settings never apply.
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.commit();
    let ran = verify(&world, &["--head", "work"]);

    ran.assert_status("error", 4);
    assert_has(&ran.stderr, "The change to patchproof.toml does not apply");
}

#[test]
fn an_unclear_base_must_be_named() {
    let world = World::new();
    world.git(&["branch", "--move", "stable"]);
    world.git(&["switch", "--quiet", "--create", "work"]);
    write_fix_and_test(&world);

    let ran = verify(&world, &[]);

    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "Name it with --base");
}

#[test]
fn a_merge_must_be_resolved_and_what_it_brings_is_no_part_of_the_change() {
    let world = World::with_files(&[("notes.txt", "first\n")]);
    world.git(&["branch", "work"]);
    write_fix_and_test(&world);
    world.write_file("clone/notes.txt", "theirs\n");
    world.commit();
    world.git(&["switch", "--quiet", "work"]);
    world.write_file("clone/notes.txt", "ours\n");
    world.commit();
    // The alias hides the exit status by which git reports the conflict.
    world.git(&["-c", "alias.try=!git merge trunk || true", "try"]);

    let ran = verify(&world, &[]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "unresolved conflicts in notes.txt");

    world.write_file("clone/notes.txt", "both\n");
    world.git(&["add", "notes.txt"]);
    let ran = verify(&world, &[]);
    ran.assert_status("unverified", 3);
    assert_eq!(ran.json["files"], json!(["notes.txt"]));
}
