//! Tests that nothing which one test run leaves behind reaches the next.

use super::project::verify_change;
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn a_file_that_the_new_code_leaves_at_home_does_not_make_the_old_code_fail() {
    // Each version reads its own file, and fails on the file of the other.
    let remember = |word: &str| {
        format!(
            "import pathlib\n\
             def remember():\n    \
                 file = pathlib.Path.home() / 'note'\n    \
                 file.exists() or file.write_text('{word}')\n    \
                 return file.read_text() == '{word}'\n"
        )
    };
    let tests = test_module(&[("test_note", "import note; self.assertTrue(note.remember())")]);
    let world = World::with_files(&[("note.py", &remember("old")), (TEST_FILE, &tests)]);

    let change = [
        ("note.py", &*remember("new")),
        (TEST_FILE, &*(tests + "# Edited.\n")),
    ];
    let ran = verify_change(&world, &change, &[]);

    ran.assert_status("unverified", 3);
}

#[test]
fn a_test_that_does_not_clean_up_passes_every_time() {
    let world = World::new();
    let body = "[os.mkdir(folder + '/out') for folder in ('.', os.environ['TMPDIR'], \
                os.environ['HOME'])]; self.assertEqual(calc.add(2, 3), 5)";
    let tests = test_module(&[TEST_DOUBLE, ("test_add", body)]);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");

    let ran = verify_change(
        &world,
        &[("calc.py", &fixed_calc), (TEST_FILE, &tests)],
        &[],
    );

    ran.assert_status("verified", 0);
}

#[test]
fn a_report_that_is_too_large_is_named_as_the_cause() {
    let body = "import sys; os.truncate(os.path.dirname(sys.argv[0]) + '/report.jsonl', 65 << 20)";
    let world = World::with_files(&[(TEST_FILE, &test_module(&[("test_bloat", body)]))]);

    let ran = world.run(&["test", "--path", "clone"]);

    assert_has(
        &ran.stdout,
        "the test report cannot be read: report.jsonl is too large",
    );
}
