//! Tests `verify --scope related`.

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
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

#[test]
fn a_test_file_that_uses_little_of_the_changed_file_is_left_out() {
    let names = [
        "one", "two", "three", "four", "five", "six", "seven", "eight",
    ];
    let definitions = names
        .map(|name| format!("def {name}():\n    return 1\n"))
        .concat();
    let calls = names.map(|name| format!("counting.{name}()")).join("; ");
    let world = World::with_files(&[
        (
            "counting.py",
            &format!("{definitions}def rare():\n    return 1\n"),
        ),
        (
            "shop.py",
            "from counting import rare\ndef order():\n    return rare()\n",
        ),
        (
            "tests/test_all.py",
            &module_that_runs(&format!("import counting; {calls}")),
        ),
        (
            "tests/test_far.py",
            &module_that_runs("from shop import order; order()"),
        ),
    ]);
    let change = format!("{definitions}def rare():\n    return 2\n");

    let ran = verify_change(&world, &[("counting.py", &change)], &["--scope", "related"]);

    assert_has(&ran.read_observations(), "test_all.py");
    assert_lacks(&ran.read_observations(), "test_far.py");
}
