//! Tests `verify --scope related`.

use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::trees::project::verify_change;

fn module_that_runs(statement: &str) -> String {
    format!(
        "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {statement}\n"
    )
}

#[test]
fn a_test_that_reaches_the_change_only_through_imports_runs_and_an_unrelated_one_does_not() {
    let world = World::with_files(&[
        (
            "pricing.py",
            "from calc import double\ndef pair_price(price):\n    return double(price)\n",
        ),
        (
            "tests/test_shop.py",
            &module_that_runs("from pricing import pair_price; assert pair_price(4) == 8"),
        ),
        ("tests/test_weather.py", &module_that_runs("pass")),
    ]);
    let verify = |calc: &str| {
        // The patch's own tests no longer cover `double`.
        let tests = test_module(&[("test_double", "pass"), TEST_ADD]);
        let change = [("calc.py", calc), (TEST_FILE, &tests)];
        verify_change(&world, &change, &["--scope", "related"])
    };
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");

    let ran = verify(&fixed_calc);
    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["scope"], "related");
    assert_eq!(ran.json["evidence"]["after"]["passed"], 3);
    assert_has(
        &ran.read_output_file("report"),
        "Only the tests related to the change ran",
    );

    let ran = verify(&fixed_calc.replace("a * 2", "a * 3"));
    ran.assert_status("failed", 1);
    assert_eq!(
        ran.json["evidence"]["broken"][0]["file"],
        "tests/test_shop.py"
    );
}
