//! The Python runners against the real pytest and unittest.

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const PYTEST_MODULE: &str = include_str!("../fixtures/pytest_cases.py");
const UNITTEST_MODULE: &str = include_str!("../fixtures/unittest_cases.py");

fn pytest_world(files: &[(&str, &str)]) -> Option<World> {
    World::with(files).with_wheels()
}

#[test]
fn pytest_reports_every_kind_of_outcome() {
    let settings = "[pytest]\naddopts = -x --strict-markers\n";
    let files = [
        (TESTS, PYTEST_MODULE),
        ("pytest.ini", settings),
        ("tests/test_broken.py", "import missing\n"),
    ];
    let Some(world) = pytest_world(&files) else {
        return;
    };
    let one = json!({"files": [TESTS], "name": "TestGroup::test_inside"});
    let (results, ran) = world.try_calls(vec![("run_tests", json!({})), ("run_tests", one)]);
    assert_has(&ran.stderr, "with pytest: pytest.ini is set up for pytest");
    for part in [
        "4 passed, 5 failed, 2 skipped, 1 did not build",
        "DID NOT BUILD tests/test_broken.py\nModuleNotFoundError: No module named 'missing'",
        "FAILED tests/test_calc.py::test_fails\nassert -1 == 5",
        "test_bad_fixture\nRuntimeError: in the fixture",
        "test_bad_teardown\nRuntimeError: in the teardown",
        "test_parameters[crash]\nthe test process ended with status 7",
        "test_parameters[a::b]",
    ] {
        assert_has(&results[0], part);
    }
    assert_has(&results[1], "1 passed, 0 failed in");
}

#[test]
fn pytest_evidence_copes_with_unstable_ids_and_notices_narrowing() {
    let module = "import time\nimport pytest\nimport calc\n\n\n\
        @pytest.mark.parametrize('stamp', [time.time_ns(), time.time_ns() + 1])\ndef test_clock(stamp):\n    assert calc.double(stamp)\n\n\n\
        @pytest.mark.parametrize('a, b, total', [(1, 0, 1)])\ndef test_add(a, b, total):\n    assert calc.add(a, b) == total\n";
    let Some(world) = pytest_world(&[(TESTS, module)]) else {
        return;
    };
    let new_case = || replace(TESTS, "[(1, 0, 1)]", "[(1, 0, 1), (2, 3, 5)]");
    let ran = world.run_local(cycle(vec![new_case(), fix()], approve()));
    assert_eq!(
        ran.expect("verified", 0).tests("fixed"),
        ["test_add[2-3-5]"]
    );

    for (file, settings) in [
        ("pytest.ini", "[pytest]\naddopts = -k add\n"),
        ("setup.cfg", "[tool:pytest]\npython_functions = test_add\n"),
    ] {
        let ran = world.run_local(cycle(
            vec![new_case(), fix(), write(file, settings)],
            approve(),
        ));
        assert_eq!(ran.expect("unverified", 3).tests("lost").len(), 2, "{file}");
    }

    let imports_the_fix = write("tests/conftest.py", "from calc import NEW\n");
    let ran = world.run_local(cycle(
        vec![
            new_case(),
            imports_the_fix,
            replace("calc.py", "a - b", "a + b\nNEW = 1"),
        ],
        approve(),
    ));
    assert_eq!(
        ran.expect("verified", 0).json["evidence"]["fixed"][0]["basis"],
        "build"
    );
    assert!(
        ran.tests("fixed")
            .iter()
            .all(|test| test.starts_with("test_add"))
    );

    let ran = world.run_local(cycle(
        vec![
            write("pytest.ini", "[pytest]\naddopts = --no-such-flag\n"),
            fix(),
        ],
        approve(),
    ));
    assert_has(
        ran.expect("failed", 1).json["evidence"]["unfinished"]
            .as_str()
            .unwrap(),
        "--no-such-flag",
    );
}

#[test]
fn unittest_reports_every_kind_of_outcome() {
    let world = World::with(&[
        (TESTS, UNITTEST_MODULE),
        ("tests/deeper/test_calc.py", &test_module(&[TEST_DOUBLE])),
    ]);
    let (results, ran) = world.try_calls(vec![
        ("run_tests", json!({})),
        ("run_tests", json!({"files": ["tests/deeper"]})),
    ]);
    assert_has(&ran.stderr, "with unittest:");
    assert_has(&results[0], "3 passed, 5 failed, 3 skipped");
    for test in [
        "Kinds::test_error",
        "Kinds::test_subtests",
        "Kinds::test_surprise",
        "BadFixture::test_held_up",
        "CrashingFixture::test_never_begins",
    ] {
        assert_has(&results[0], &format!("FAILED {TESTS}::{test}"));
    }
    assert_has(&results[1], "1 passed, 0 failed");
}

#[test]
fn a_shipped_testing_package_is_code_and_a_nested_tests_folder_is_not() {
    let world = World::with(&[
        ("lib/__init__.py", ""),
        ("lib/testing/tools.py", ""),
        ("lib/tests/data.json", ""),
    ]);
    let calls = [
        "lib/testing/tools.py",
        "lib/tests/data.json",
        "lib/testament.py",
    ]
    .map(|path| write(path, "# new\n"));
    let evidence = &world.run_local(cycle(calls.into(), approve())).json["evidence"];
    assert_eq!(
        evidence["code_files"],
        json!(["lib/testament.py", "lib/testing/tools.py"])
    );
    assert_eq!(evidence["test_files"], json!(["lib/tests/data.json"]));
}

#[test]
fn the_runner_can_be_named() {
    let mut world = World::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("patchproof.toml", "runner = 'unittest'"),
    ]);
    let ran = world.run_local(good_fix());
    assert_has(
        &ran.expect("verified", 0).stderr,
        "with unittest: it was named",
    );
    assert_lacks(&ran.stderr, "with pytest");
    world.flags.extend(["--runner".into(), "nose".into()]);
    assert_has(
        &world.run_local(vec![]).expect("error", 2).complaint(),
        "Choose one of: cargo-test, ",
    );
}

#[test]
fn unittest_finds_tests_wherever_unittest_itself_would() {
    let doctests = "import doctest, calc\n\ndef load_tests(loader, tests, pattern):\n    return doctest.DocTestSuite(calc)\n";
    let spawn = "import multiprocessing as m; pool = m.get_context('spawn').Pool(1); self.assertEqual(pool.map(calc.double, [1]), [2]); pool.close()";
    let partly = "with self.subTest(): self.skipTest('')\n        with self.subTest(): self.assertTrue(calc)";
    let world = World::with(&[
        (
            "calc.py",
            &format!("\"\"\"\n>>> double(1)\n2\n\"\"\"\n{CALC}"),
        ),
        ("tests/__init__.py", doctests),
        (
            "unit_tests/test_more.py",
            &test_module(&[("test_spawn", spawn), ("test_partly", partly)]),
        ),
        ("scripts/requirements.txt", ""),
    ]);
    assert_has(
        &world.try_calls(vec![("run_tests", json!({}))]).0[0],
        "4 passed, 0 failed in",
    );
}

#[test]
fn pytest_evidence_is_not_fooled_by_settings_rows_or_half_built_files() {
    let rows = "import calc, pytest\n\n@pytest.mark.parametrize('row', [\n    [0, 0, 9],\n])\ndef test_rows(row):\n    assert calc.add(row[0], row[1]) == row[2]\n";
    let half = "import pytest\nfrom calc import double\n\ndef test_double():\n    assert double(1)\n\n\
        class TestBad:\n    @pytest.mark.parametrize('missing', [1])\n    def test_bad(self):\n        assert False\n";
    let settings = "[tool.pytest.ini_options]\naddopts = '--strict-markers'\n";
    let Some(world) = pytest_world(&[
        (TESTS, rows),
        ("tests/test_half.py", half),
        ("pyproject.toml", settings),
    ]) else {
        return;
    };
    let new_row = || replace(TESTS, "[\n", "[\n    [2, 3, 5],\n");
    let ran = world.run_local(cycle(vec![new_row(), fix()], approve()));
    assert_eq!(
        ran.expect("verified", 0).tests("fixed"),
        ["test_rows[row0]"]
    );

    let ran = world.run_local(cycle(
        vec![
            new_row(),
            fix(),
            replace("calc.py", "def double", "def twice"),
        ],
        approve(),
    ));
    assert_eq!(
        ran.expect("failed", 1).tests("broken"),
        ["tests/test_half.py"]
    );

    let marked = write(
        "tests/test_new.py",
        "import pytest\n\n@pytest.mark.novel\ndef test_new():\n    assert True\n",
    );
    let ran = world.run_local(cycle(
        vec![
            marked,
            write(
                "pyproject.toml",
                &format!("{settings}markers = ['novel']\n"),
            ),
        ],
        approve(),
    ));
    assert_eq!(ran.expect("unverified", 3).tests("fixed"), [""; 0]);
}

#[test]
fn a_plain_test_class_calls_for_pytest() {
    let Some(world) = pytest_world(&[(
        "tests/test_plain.py",
        "class TestPlain:\n    def test_it(self):\n        assert 0\n",
    )]) else {
        return;
    };
    assert_eq!(
        world
            .run(&["test", "--path", "clone"])
            .expect("failed", 1)
            .json["projects"][0]["runner"],
        "pytest"
    );
}

#[test]
fn a_row_that_breaks_is_not_taken_for_one_that_was_mended() {
    let rows = "import calc, pytest\n\n@pytest.mark.parametrize('row', [[2, 3, 5], [5, 3, 2]])\n\
                def test_rows(row):\n    same = calc.add(row[0], row[1]) == row[2]\n    assert same\n";
    let Some(world) = pytest_world(&[("tests/test_rows.py", rows)]) else {
        return;
    };
    let ran = world.run_local(cycle(
        vec![
            replace(
                "tests/test_rows.py",
                "    same =",
                "    # Edited.\n    same =",
            ),
            fix(),
        ],
        approve(),
    ));
    assert_eq!(ran.expect("failed", 1).tests("broken"), ["test_rows[row1]"]);
}
