use super::{has_tool, in_clone, world_of};
use crate::support::World;
use crate::support::assert_has;

const CODE: (&str, &str) = ("calc.sh", "add() { echo $(($1 - $2)); }\n");
const ADDS: &str = "[ $(add 2 3) = 5 ]";

fn fixed_by(world: &World, check: &str) -> Vec<String> {
    world.put("clone/tests/check.sh", format!(". ./calc.sh\n{check}\n"));
    assert_eq!(
        in_clone(world, "test").expect("failed", 1).json["projects"][0]["runner"],
        "command"
    );
    world.put("clone/calc.sh", CODE.1.replace(" - ", " + "));
    in_clone(world, "verify")
        .expect("verified", 0)
        .tests("fixed")
        .into_iter()
        .map(String::from)
        .collect()
}

#[test]
fn make_test_is_judged_by_its_exit_status() {
    let world = world_of(&[
        CODE,
        ("tests/check.sh", "read line || true"),
        ("Makefile", "test:\n\tsh tests/check.sh\n"),
    ]);
    assert_eq!(fixed_by(&world, ADDS), ["the test command"]);
}

#[test]
fn tap_is_read_through_a_flood_of_output() {
    let world = world_of(&[
        CODE,
        ("tests/check.sh", "echo 1..1; echo ok 1 - steady"),
        ("patchproof.toml", "test = 'sh tests/check.sh'"),
    ]);
    let check = format!(
        "echo 1..2; yes | head -c 3000000; echo ok 1 - steady; yes | head -c 3000000\n{ADDS} && echo ok 2 - adds || {{ echo not ok 2 - adds; exit 1; }}"
    );
    assert_eq!(fixed_by(&world, &check), ["adds"]);

    for lie in [
        "echo 1..0",
        "echo 1..2; echo ok 1",
        "echo 1..1; echo not ok 1",
    ] {
        world.put("clone/tests/check.sh", lie);
        assert_ne!(in_clone(&world, "test").code, 0, "{lie}");
    }
}

#[test]
fn a_promised_junit_report_must_be_written() {
    let settings = "test = 'sh tests/check.sh'\nreport = 'out-*.xml'";
    let world = world_of(&[
        CODE,
        ("tests/check.sh", "echo '<testsuite/>' > out-1.xml"),
        ("patchproof.toml", settings),
    ]);
    let check = format!(
        "{ADDS} || bad='<failure/>'; echo \"<testsuite><testcase name='adds'>$bad</testcase></testsuite>\" > out-1.xml; [ -z \"$bad\" ]"
    );
    assert_eq!(fixed_by(&world, &check), ["adds"]);
    world.put("clone/tests/check.sh", "true");
    assert_has(
        &in_clone(&world, "test").expect("error", 4).stdout,
        "does not explain",
    );
}

#[test]
fn npm_test_and_tox_are_used_when_no_runner_fits() {
    let tox = "[tox]\nskipsdist = true\n[testenv]\nallowlist_externals = sh\ncommands = sh tests/check.sh\n";
    let npm = r#"{"scripts": {"test": "sh tests/check.sh"}}"#;
    for (probe, manifest) in [
        ("npm --version", ("package.json", npm)),
        ("python3 -m ensurepip --version", ("tox.ini", tox)),
    ] {
        if has_tool(probe) {
            let world = world_of(&[
                CODE,
                ("tests/check.sh", &format!(". ./calc.sh\n{ADDS}\n")),
                manifest,
            ]);
            assert_eq!(
                in_clone(&world, "test").expect("failed", 1).json["projects"][0]["runner"],
                "command"
            );
            world.put("clone/calc.sh", CODE.1.replace(" - ", " + "));
            in_clone(&world, "test").expect("passed", 0);
        }
    }
}

#[test]
fn a_gigabyte_from_a_test_is_cut_and_keeps_its_end() {
    let check = "head -c 600000000 /dev/zero | tr '\\0' x; yes $(seq 999) | head -c 500000000; echo; echo last words; exit 1";
    let world = world_of(&[
        ("check.sh", check),
        ("patchproof.toml", "test = 'sh check.sh'"),
    ]);
    let ran = in_clone(&world, "test");
    assert_has(&ran.expect("failed", 1).stdout, "last words");
    assert!(ran.stdout.len() < 200_000, "{} bytes", ran.stdout.len());
}
