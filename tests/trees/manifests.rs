//! Tests which edits to a manifest keep a sound fix from being verified.

use super::project::{verify_change, write_files};
use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::write_fix_and_test;

#[test]
fn a_manifest_that_was_not_installed_matters_only_if_it_names_something_else() {
    let world = World::with_files(&[("requirements.txt", "# Nothing yet.\n")]);
    let verify_fix_with = |requirements, flags| {
        write_fix_and_test(&world);
        verify_change(&world, &[("requirements.txt", requirements)], flags)
    };

    verify_fix_with("# Still nothing.\n", &[]).assert_status("verified", 0);

    let ran = verify_fix_with("!! nonsense\n", &[]);
    ran.assert_status("unverified", 3);
    assert_has(ran.json["reason"].as_str().unwrap(), "requirements.txt");
    assert_has(ran.json["reason"].as_str().unwrap(), "--allow-new-deps");

    let ran = verify_fix_with("!! nonsense\n", &["--allow-new-deps"]);
    ran.assert_status("failed", 1);
    assert_has(&ran.stdout, "Invalid requirement");
}

#[test]
fn a_test_is_not_fixed_by_adding_the_package_that_it_imports() {
    let Some(world) = World::new().with_wheels() else {
        return;
    };
    let tests = test_module(&[TEST_DOUBLE, ("test_import", "import iniconfig")]);
    write_files(&world, &[("calc.py", &format!("{CALC_SOURCE}# No fix.\n"))]);

    let change = [("requirements.txt", "iniconfig\n"), (TEST_FILE, &tests)];
    let ran = verify_change(&world, &change, &["--allow-new-deps"]);

    ran.assert_status("unverified", 3);
    assert_eq!(ran.json["evidence"]["after"]["passed"], 2);
}

#[test]
fn adding_the_package_that_an_old_test_lacks_is_a_fix() {
    let tests = format!("import iniconfig\n{}", test_module(&[TEST_DOUBLE]));
    let Some(world) = World::with_files(&[(TEST_FILE, &tests)]).with_wheels() else {
        return;
    };

    let change = [("requirements.txt", "iniconfig\n")];
    let ran = verify_change(&world, &change, &["--allow-new-deps"]);

    ran.assert_status("verified", 0);
}
