//! Tests of the `command` runner, which runs any test command that no other runner understands.

use super::toolchains::{has_tool, run_test, run_verify, world_with_toolchains};
use crate::support::{World, assert_has};

const BUGGY_CODE: &str = "add() { echo $(($1 - $2)); }\n";
/// This shell condition holds only with the fix.
const ADDS: &str = "[ $(add 2 3) = 5 ]";

/// Asserts that the `command` runner is chosen and that the tests fail, and then fixes the code.
fn assert_fails_then_fix(world: &World) {
    let result = run_test(world);
    result.assert_status("failed", 1);
    assert_eq!(result.json["projects"][0]["runner"], "command");
    world.write_file("clone/calc.sh", BUGGY_CODE.replace(" - ", " + "));
}

/// Makes `script` the project's test, and asserts that the fix is verified by the test named
/// `expected_test`.
fn assert_verifies_fix(world: &World, script: &str, expected_test: &str) {
    world.write_file("clone/tests/check.sh", format!(". ./calc.sh\n{script}\n"));
    assert_fails_then_fix(world);

    let result = run_verify(world);

    result.assert_status("verified", 0);
    assert_eq!(result.test_names("fixed"), [expected_test]);
}

#[test]
fn make_test_is_judged_by_its_exit_status() {
    let world = world_with_toolchains(&[
        ("calc.sh", BUGGY_CODE),
        // This would hang if a test command's standard input were left open.
        ("tests/check.sh", "read line || true"),
        ("Makefile", "test:\n\tsh tests/check.sh\n"),
    ]);

    assert_verifies_fix(&world, ADDS, "the test command");
}

#[test]
fn tap_is_read_through_a_flood_of_output() {
    let world = world_with_toolchains(&[
        ("calc.sh", BUGGY_CODE),
        ("tests/check.sh", "echo 1..1; echo ok 1 - steady"),
        ("patchproof.toml", "test = 'sh tests/check.sh'"),
    ]);
    let noisy_script = format!(
        "echo 1..2; yes | head -c 3000000; echo ok 1 - steady; yes | head -c 3000000\n\
         {ADDS} && echo ok 2 - adds || {{ echo not ok 2 - adds; exit 1; }}"
    );

    assert_verifies_fix(&world, &noisy_script, "adds");

    // Each of these exits with 0, but has no tests, too few tests, or a failing test.
    for script in [
        "echo 1..0",
        "echo 1..2; echo ok 1",
        "echo 1..1; echo not ok 1",
    ] {
        world.write_file("clone/tests/check.sh", script);
        assert_ne!(run_test(&world).exit_code, 0, "{script}");
    }
}

#[test]
fn a_junit_report_that_the_settings_name_must_be_written() {
    let settings = "test = 'sh tests/check.sh'\nreport = 'out-*.xml'";
    let world = world_with_toolchains(&[
        ("calc.sh", BUGGY_CODE),
        ("tests/check.sh", "echo '<testsuite/>' > out-1.xml"),
        ("patchproof.toml", settings),
    ]);
    let reporting_script = format!(
        "{ADDS} || bad='<failure/>'; \
         echo \"<testsuite><testcase name='adds'>$bad</testcase></testsuite>\" > out-1.xml; \
         [ -z \"$bad\" ]"
    );

    assert_verifies_fix(&world, &reporting_script, "adds");

    world.write_file("clone/tests/check.sh", "true");
    let without_report = run_test(&world);
    without_report.assert_status("error", 4);
    assert_has(&without_report.stdout, "does not explain");
}

#[test]
fn npm_test_and_tox_are_used_when_no_runner_fits() {
    let tox_ini = concat!(
        "[tox]\n",
        "skipsdist = true\n",
        "[testenv]\n",
        "allowlist_externals = sh\n",
        "commands = sh tests/check.sh\n",
    );
    let package_json = r#"{"scripts": {"test": "sh tests/check.sh"}}"#;
    for (probe, manifest) in [
        ("npm --version", ("package.json", package_json)),
        ("python3 -m ensurepip --version", ("tox.ini", tox_ini)),
    ] {
        if !has_tool(probe) {
            continue;
        }
        let script = format!(". ./calc.sh\n{ADDS}\n");
        let world = world_with_toolchains(&[
            ("calc.sh", BUGGY_CODE),
            ("tests/check.sh", &script),
            manifest,
        ]);

        assert_fails_then_fix(&world);
        run_test(&world).assert_status("passed", 0);
    }
}

#[test]
fn a_gigabyte_of_output_is_cut_and_keeps_its_end() {
    // The output is one enormous line, and then very many ordinary ones.
    let script = concat!(
        "head -c 600000000 /dev/zero | tr '\\0' x; ",
        "yes $(seq 999) | head -c 500000000; ",
        "echo; echo last words; exit 1",
    );
    let world = world_with_toolchains(&[
        ("check.sh", script),
        ("patchproof.toml", "test = 'sh check.sh'"),
    ]);

    let result = run_test(&world);

    result.assert_status("failed", 1);
    assert_has(&result.stdout, "last words");
    let printed_bytes = result.stdout.len();
    assert!(printed_bytes < 200_000, "{printed_bytes} bytes");
}
