//! Tests the runs that go on in a second copy, beside the full run on after.

use std::thread::available_parallelism;

use super::observations::stored_runs;
use crate::support::machine::require;
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has};
use crate::trees::project::verify_change;

/// This takes a fixed port and a fixed file for a while, as the new test does too.
const HOLD_PORT_AND_FILE: &str = "import socket, time; server = socket.create_server(('', 4567)); \
                                  os.mkdir('held'); time.sleep(SECONDS); server.close(); os.rmdir('held')";

fn world_with_slow_suite() -> Option<World> {
    let has_two_cores = available_parallelism().unwrap().get() > 1;
    if !has_sandbox("namespaces") || !require("two cores", has_two_cores) {
        return None;
    }
    let slow_test = HOLD_PORT_AND_FILE.replace("SECONDS", "1.2");
    let slow_module = test_module(&[("test_slow", &slow_test)]);
    Some(World::with_files(&[("tests/test_slow.py", &slow_module)]))
}

/// Lists the trees of the runs, and marks with a star those that went on beside another.
fn run_order(ran: &CommandResult) -> String {
    let names = stored_runs(ran).into_iter().map(|run| {
        let mark = if run["is_parallel"] == true { "*" } else { "" };
        format!("{}{mark}", run["request"]["tree"].as_str().unwrap())
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn small_runs_go_on_beside_the_whole_suite_and_see_their_own_tree() {
    let Some(world) = world_with_slow_suite() else {
        return;
    };
    let body = format!(
        "{}; {}",
        HOLD_PORT_AND_FILE.replace("SECONDS", "0"),
        TEST_ADD.1
    );
    let tests = test_module(&[TEST_DOUBLE, ("test_add", &body)]);
    let verify = |calc: &str| verify_change(&world, &[("calc.py", calc), (TEST_FILE, &tests)], &[]);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");

    let ran = verify(&fixed_calc);
    ran.assert_status("verified", 0);
    assert_has(
        ran.json["evidence"]["fixed"][0]["cause"].as_str().unwrap(),
        "-1 != 5",
    );
    // The last repeat on before has the machine to itself.
    let order = "base after* before* before* before after* after* old_tests*";
    assert_eq!(run_order(&ran), order);

    // The second copy still holds the last patch, and the forecast is wrong this time.
    let ran = verify(&fixed_calc.replace("a * 2", "a * 3"));
    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_double"]);

    world.write_file("patchproof-home/config.toml", "parallel_runs = false");
    let ran = verify(&format!("{fixed_calc}# Edited.\n"));
    ran.assert_status("verified", 0);
    assert_eq!(run_order(&ran), order.replace('*', ""));
}
