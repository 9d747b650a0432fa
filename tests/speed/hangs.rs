//! Tests the shorter wait for a test that hangs without the fix.

use super::observations::stored_runs;
use crate::support::World;
use crate::support::script::*;
use crate::verify::write_fix_and_test;

#[test]
fn a_hang_under_the_short_limit_counts_once_the_same_tests_are_quick_on_after() {
    let hanging_calc = CALC_SOURCE.replace("return a - b", "import time; time.sleep(3000)");
    let world = World::with_files(&[("calc.py", &hanging_calc)]);
    write_fix_and_test(&world);

    let ran = world.run(&["verify", "--path", "clone"]);

    ran.assert_status("verified", 0);
    let runs = stored_runs(&ran);
    let on_before = runs.iter().filter(|run| run["request"]["tree"] == "before");
    let [search] = on_before.collect::<Vec<_>>()[..] else {
        panic!("the hang was not waited for exactly once: {runs:?}");
    };
    let is_timing_run = |run: &serde_json::Value| {
        let request = &run["request"];
        request["tree"] == "after" && request["selection"] == search["request"]["selection"]
    };
    assert!(runs.iter().any(is_timing_run));
}
