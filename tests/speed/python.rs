//! Tests what the Python runners do to start sooner: keep compiled modules, and measure no coverage.

use std::fs;
use std::path::PathBuf;

use crate::support::World;
use crate::support::script::*;
use crate::trees::project::verify_change;

/// Lists the compiled modules that were kept from the runs on the base.
fn kept_modules(world: &World) -> Vec<PathBuf> {
    let repositories = world.root.join("patchproof-home/cache/repositories");
    let repository = fs::read_dir(repositories).unwrap().next().unwrap().unwrap();
    let entries = fs::read_dir(repository.path().join("v1-0/cached/0/bytecode")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn only_the_bases_modules_are_kept_and_a_warning_from_compiling_is_never_lost() {
    let old_calc = format!("{CALC_SOURCE}PATTERN = '\\d'\n");
    let world = World::with_files(&[("calc.py", &old_calc)]);
    let body = "import importlib, warnings; warnings.simplefilter('error'); importlib.reload(calc)";
    let tests = test_module(&[TEST_DOUBLE, ("test_compiles_silently", body)]);
    let new_calc = old_calc.replace("PATTERN = '", "PATTERN = r'");

    let ran = verify_change(&world, &[("calc.py", &new_calc), (TEST_FILE, &tests)], &[]);

    ran.assert_status("verified", 0);
    let is_kept = |word: &str| {
        let mut contents = kept_modules(&world)
            .into_iter()
            .map(|path| fs::read(path).unwrap());
        contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(word))
    };
    assert!(is_kept("test_double"));
    assert!(!is_kept("test_compiles_silently"));
}

#[test]
fn pytest_rewrites_each_version_of_a_test_and_runs_without_coverage() {
    let tests = |total: u8| {
        format!(
            "import sys, pytest, calc\n\
             def test_untraced(): assert sys.gettrace() is None\n\
             @pytest.mark.no_cover\n\
             def test_add(): assert calc.add(2, 3) == {total}\n"
        )
    };
    let files = [
        (TEST_FILE, &*tests(9)),
        ("pytest.ini", "[pytest]\naddopts = --cov=calc\n"),
        ("requirements.txt", "pytest-cov==6.0.0\n"),
    ];
    let Some(world) = World::with_files(&files).with_wheels() else {
        return;
    };
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");

    // Both files keep their sizes, which would mislead Python's own cache.
    let ran = verify_change(
        &world,
        &[("calc.py", &fixed_calc), (TEST_FILE, &tests(5))],
        &[],
    );

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["fixed"][0]["cause"], "assert -1 == 5");
    assert_eq!(ran.json["evidence"]["after"]["passed"], 2);
}
