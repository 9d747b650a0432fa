//! Tests of the Python runners against the real pytest and unittest.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::toolchains::run_test;
use crate::support::machine::{PROJECT_ROOT, search_path, stdout_of};
use crate::support::script::{
    CALC_SOURCE, TEST_DOUBLE, TEST_FILE, ToolCall, approve, cycle, fix, good_fix, replace,
    test_module, write,
};
use crate::support::{CommandResult, World, assert_has, assert_has_all, assert_lacks};

/// Each of these modules has a test for every way in which a test can end.
const PYTEST_MODULE: &str = include_str!("../fixtures/pytest_cases.py");
const UNITTEST_MODULE: &str = include_str!("../fixtures/unittest_cases.py");

/// Creates a world in which set-up can install pytest.
fn pytest_world(files: &[(&str, &str)]) -> Option<World> {
    World::with_files(files).with_wheels()
}

/// Runs one cycle in which the model makes `edits` and the review approves them.
#[track_caller]
fn run_with_edits(world: &World, edits: Vec<ToolCall>) -> CommandResult {
    world.run_local(cycle(edits, approve()))
}

fn run_all_tests() -> ToolCall {
    ("run_tests", json!({}))
}

#[test]
fn pytest_reports_every_kind_of_outcome() {
    // The runner has to override `-x`, which would stop at the first failure.
    let files = [
        (TEST_FILE, PYTEST_MODULE),
        ("pytest.ini", "[pytest]\naddopts = -x --strict-markers\n"),
        ("tests/test_broken.py", "import missing\n"),
    ];
    let Some(world) = pytest_world(&files) else {
        return;
    };
    let one_test = json!({"files": [TEST_FILE], "name": "TestGroup::test_inside"});

    let (reports, run) = world.run_tool_calls(vec![run_all_tests(), ("run_tests", one_test)]);

    assert_has(&run.stderr, "with pytest: pytest.ini is set up for pytest");
    let expected_parts = [
        "4 passed, 5 failed, 2 skipped, 1 did not build",
        concat!(
            "DID NOT BUILD tests/test_broken.py\n",
            "ModuleNotFoundError: No module named 'missing'",
        ),
        "FAILED tests/test_calc.py::test_fails\nassert -1 == 5",
        "test_bad_fixture\nRuntimeError: in the fixture",
        "test_bad_teardown\nRuntimeError: in the teardown",
        "test_parameters[crash]\nthe test process ended with status 7",
        "test_parameters[a::b]",
    ];
    assert_has_all(&reports[0], &expected_parts);
    assert_has(&reports[1], "1 passed, 0 failed in");
}

#[test]
fn pytest_evidence_copes_with_unstable_ids_and_notices_deselected_tests() {
    // The two cases of `test_clock` have different ids in every run.
    let module = concat!(
        "import time\n",
        "import pytest\n",
        "import calc\n\n\n",
        "@pytest.mark.parametrize('stamp', [time.time_ns(), time.time_ns() + 1])\n",
        "def test_clock(stamp):\n",
        "    assert calc.double(stamp)\n\n\n",
        "@pytest.mark.parametrize('a, b, total', [(1, 0, 1)])\n",
        "def test_add(a, b, total):\n",
        "    assert calc.add(a, b) == total\n",
    );
    let Some(world) = pytest_world(&[(TEST_FILE, module)]) else {
        return;
    };
    let add_case = || replace(TEST_FILE, "[(1, 0, 1)]", "[(1, 0, 1), (2, 3, 5)]");

    let result = run_with_edits(&world, vec![add_case(), fix()]);
    result.assert_status("verified", 0);
    assert_eq!(result.test_names("fixed"), ["test_add[2-3-5]"]);

    // Settings that deselect `test_clock` lose its two cases.
    for (path, settings) in [
        ("pytest.ini", "[pytest]\naddopts = -k add\n"),
        ("setup.cfg", "[tool:pytest]\npython_functions = test_add\n"),
    ] {
        let result = run_with_edits(&world, vec![add_case(), fix(), write(path, settings)]);
        result.assert_status("unverified", 3);
        assert_eq!(result.test_names("lost").len(), 2, "{path}");
    }

    // If no test can load without the fix, only the edited test counts as fixed, by its build.
    let import_new_name = write("tests/conftest.py", "from calc import NEW\n");
    let fix_with_new_name = replace("calc.py", "a - b", "a + b\nNEW = 1");
    let result = run_with_edits(&world, vec![add_case(), import_new_name, fix_with_new_name]);
    result.assert_status("verified", 0);
    assert_eq!(result.json["evidence"]["fixed"][0]["basis"], "build");
    for name in result.test_names("fixed") {
        assert!(name.starts_with("test_add"), "{name}");
    }

    // Settings with which pytest cannot start fail the patch.
    let break_settings = write("pytest.ini", "[pytest]\naddopts = --no-such-flag\n");
    let result = run_with_edits(&world, vec![break_settings, fix()]);
    result.assert_status("failed", 1);
    let cause = result.json["evidence"]["unfinished"].as_str().unwrap();
    assert_has(cause, "--no-such-flag");
}

#[test]
fn unittest_reports_every_kind_of_outcome() {
    let world = World::with_files(&[
        (TEST_FILE, UNITTEST_MODULE),
        ("tests/deeper/test_calc.py", &test_module(&[TEST_DOUBLE])),
    ]);
    let one_folder = json!({"files": ["tests/deeper"]});

    let (reports, run) = world.run_tool_calls(vec![run_all_tests(), ("run_tests", one_folder)]);

    assert_has(&run.stderr, "with unittest:");
    assert_has(&reports[0], "4 passed, 6 failed, 3 skipped");
    for test in [
        "Kinds::test_error",
        "Kinds::test_subtests",
        "Kinds::test_subtests (number=1)",
        "Kinds::test_surprise",
        "BadFixture::test_held_up",
        "CrashingFixture::test_never_begins",
    ] {
        assert_has(&reports[0], &format!("FAILED {TEST_FILE}::{test}"));
    }
    assert_has(&reports[1], "1 passed, 0 failed");
}

#[test]
fn a_shipped_testing_package_is_code_and_a_nested_tests_folder_is_not() {
    let world = World::with_files(&[
        ("lib/__init__.py", ""),
        ("lib/testing/tools.py", ""),
        ("lib/tests/data.json", ""),
    ]);
    let edited_paths = [
        "lib/testing/tools.py",
        "lib/tests/data.json",
        "lib/testament.py",
    ];
    let edits = edited_paths.map(|path| write(path, "# new\n"));

    let result = run_with_edits(&world, edits.into());

    let evidence = &result.json["evidence"];
    assert_eq!(
        evidence["code_files"],
        json!(["lib/testament.py", "lib/testing/tools.py"])
    );
    assert_eq!(evidence["test_files"], json!(["lib/tests/data.json"]));
}

#[test]
fn a_named_runner_beats_detection_and_an_unknown_name_is_refused() {
    let mut world = World::with_files(&[
        ("pytest.ini", "[pytest]\n"),
        ("patchproof.toml", "runner = 'unittest'"),
    ]);

    let named = world.run_local(good_fix());
    named.assert_status("verified", 0);
    assert_has(&named.stderr, "with unittest: it was named");
    assert_lacks(&named.stderr, "with pytest");

    world.flags.extend(["--runner".into(), "nose".into()]);
    let unknown = world.run_local(vec![]);
    unknown.assert_status("error", 2);
    let message = unknown.reason_and_hint();
    let (_, choices) = message.split_once("Choose one of: ").unwrap();
    assert_has(choices, "cargo-test, ");
}

#[test]
fn unittest_finds_tests_wherever_unittest_itself_would() {
    let calc_with_doctest = format!("\"\"\"\n>>> double(1)\n2\n\"\"\"\n{CALC_SOURCE}");
    let doctest_loader = concat!(
        "import doctest, calc\n\n",
        "def load_tests(loader, tests, pattern):\n",
        "    return doctest.DocTestSuite(calc)\n",
    );
    let spawns_a_process = concat!(
        "import multiprocessing as m; pool = m.get_context('spawn').Pool(1); ",
        "self.assertEqual(pool.map(calc.double, [1]), [2]); pool.close()",
    );
    let skips_one_subtest = concat!(
        "with self.subTest(): self.skipTest('')\n",
        "        with self.subTest(): self.assertTrue(calc)",
    );
    let more_tests = test_module(&[
        ("test_spawn", spawns_a_process),
        ("test_partly", skips_one_subtest),
    ]);
    let world = World::with_files(&[
        ("calc.py", &calc_with_doctest),
        ("tests/__init__.py", doctest_loader),
        ("unit_tests/more_tests.py", &more_tests),
        ("unit_tests/run_tests.py", "raise SystemExit('not a test')"),
        ("scripts/requirements.txt", ""),
    ]);

    let (reports, _) = world.run_tool_calls(vec![run_all_tests()]);

    // These are the project's default test, the doctest, the two in `unit_tests` and their subtests.
    assert_has(&reports[0], "5 passed, 0 failed, 1 skipped in");
}

#[test]
fn pytest_evidence_is_not_fooled_by_settings_rows_or_half_built_files() {
    // pytest names rows like these by their position: `row0`, `row1` and so on.
    let rows_module = concat!(
        "import calc, pytest\n\n",
        "@pytest.mark.parametrize('row', [\n",
        "    [0, 0, 9],\n",
        "])\n",
        "def test_rows(row):\n",
        "    assert calc.add(row[0], row[1]) == row[2]\n",
    );
    // `test_double` runs, but `TestBad` cannot be collected.
    let half_built_module = concat!(
        "import pytest\n",
        "from calc import double\n\n",
        "def test_double():\n",
        "    assert double(1)\n\n",
        "class TestBad:\n",
        "    @pytest.mark.parametrize('missing', [1])\n",
        "    def test_bad(self):\n",
        "        assert False\n",
    );
    let settings = "[tool.pytest.ini_options]\naddopts = '--strict-markers'\n";
    let files = [
        (TEST_FILE, rows_module),
        ("tests/test_half.py", half_built_module),
        ("pyproject.toml", settings),
    ];
    let Some(world) = pytest_world(&files) else {
        return;
    };
    let insert_first_row = || replace(TEST_FILE, "[\n", "[\n    [2, 3, 5],\n");

    // The new row takes over the id of a row that always fails.
    let result = run_with_edits(&world, vec![insert_first_row(), fix()]);
    result.assert_status("verified", 0);
    assert_eq!(result.test_names("fixed"), ["test_rows[row0]"]);

    // Breaking the rest of the half-built file counts, though it had an error before.
    let rename_double = replace("calc.py", "def double", "def twice");
    let result = run_with_edits(&world, vec![insert_first_row(), fix(), rename_double]);
    result.assert_status("failed", 1);
    assert_eq!(result.test_names("broken"), ["tests/test_half.py"]);

    // A test that needs only a new marker in the settings fixes nothing.
    let add_marked_test = write(
        "tests/test_new.py",
        "import pytest\n\n@pytest.mark.novel\ndef test_new():\n    assert True\n",
    );
    let declare_marker = write(
        "pyproject.toml",
        &format!("{settings}markers = ['novel']\n"),
    );
    let result = run_with_edits(&world, vec![add_marked_test, declare_marker]);
    result.assert_status("unverified", 3);
    assert!(result.test_names("fixed").is_empty(), "{}", result.stdout);
}

#[test]
fn pytest_is_chosen_for_a_test_class_that_unittest_would_not_find() {
    let plain_class = "class TestPlain:\n    def test_it(self):\n        assert 0\n";
    let Some(world) = pytest_world(&[("tests/test_plain.py", plain_class)]) else {
        return;
    };

    let result = run_test(&world);

    result.assert_status("failed", 1);
    assert_eq!(result.json["projects"][0]["runner"], "pytest");
}

#[test]
fn a_row_that_breaks_is_not_hidden_by_a_row_that_is_fixed() {
    // The fix makes the first row pass and the second fail. Either fails with the same message.
    let rows_module = concat!(
        "import calc, pytest\n\n",
        "@pytest.mark.parametrize('row', [[2, 3, 5], [5, 3, 2]])\n",
        "def test_rows(row):\n",
        "    same = calc.add(row[0], row[1]) == row[2]\n",
        "    assert same\n",
    );
    let Some(world) = pytest_world(&[("tests/test_rows.py", rows_module)]) else {
        return;
    };
    let edit_test = replace(
        "tests/test_rows.py",
        "    same =",
        "    # Edited.\n    same =",
    );

    let result = run_with_edits(&world, vec![edit_test, fix()]);

    result.assert_status("failed", 1);
    assert_eq!(result.test_names("broken"), ["test_rows[row1]"]);
}

#[test]
fn a_second_suite_and_an_added_step_share_the_environment_of_the_first() {
    let settings = "extra_setup = ['pip install wheel']\n[suites.plain]\nrunner = 'pytest'\n";
    let needs_wheel = test_module(&[("test_wheel", "import wheel")]);
    let files = [("patchproof.toml", settings), (TEST_FILE, &needs_wheel)];
    let Some(world) = pytest_world(&files) else {
        return;
    };

    let result = run_test(&world);

    result.assert_status("passed", 0);
    let projects = result.json["projects"].as_array().unwrap();
    let runners: Vec<_> = projects.iter().map(|project| &project["runner"]).collect();
    assert_eq!(runners, ["unittest", "pytest"]);
}

#[test]
fn an_install_as_of_a_past_day_takes_an_older_python_only_if_the_project_allows_it() {
    let choose = "import os, sys\n\
        from patchproof_interpreter import choose_interpreter\n\
        from patchproof_project import Package, Project\n\
        os.environ['PATH'], day, allowed = sys.argv[1:]\n\
        package = Package('', {'project': {'requires-python': allowed}})\n\
        chosen = choose_interpreter(Project(package, package, [], []), day)\n\
        print('same' if chosen == sys.executable else os.path.basename(chosen))";
    let folder = tempfile::tempdir().unwrap();
    let programs = folder.path().join("bin");
    fs::create_dir(&programs).unwrap();
    for name in ["python3.8", "python3.9", "python3.99"] {
        // Each of these says that the third number of its version is 5.
        let program = programs.join(name);
        fs::write(&program, "#!/bin/sh\necho 5\n").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    }

    for (day, allowed, is_pinned, expected) in [
        ("2021-06-01", ">=3.6, <3.99", false, "python3.9"),
        ("2021-06-01", ">=3.6, !=3.9.*", false, "python3.8"),
        ("2015-06-01", "~=3.9", false, "python3.9"),
        ("2021-06-01", ">=3.9.6", false, "same"),
        ("2021-06-01", ">=3.6", true, "same"),
        ("2200-06-01", ">=3.6", false, "same"),
    ] {
        let mut python = Command::new("python3");
        python
            .env("PATH", search_path())
            .envs(is_pinned.then_some(("PATCHPROOF_PYTHON_PINNED", "1")))
            .current_dir(Path::new(PROJECT_ROOT).join("plugins/languages/python/helpers"))
            .args(["-B", "-c", choose, programs.to_str().unwrap(), day, allowed]);
        assert_eq!(stdout_of(&mut python), expected, "{day} {allowed}");
    }
}
