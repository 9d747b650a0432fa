//! Tests that a data file is part of the fix only if the code reads it.

use super::check::check_working_tree;
use crate::support::World;
use crate::support::script::*;

#[test]
fn data_that_only_tests_read_fixes_nothing() {
    let read_by_name = "assert open('samples/sum.txt').read() == str(calc.add(5, 3))";
    let read_by_suffix = "assert [open(name).read() for name in \
                          __import__('glob').glob('outputs/*.out')] == [str(calc.add(5, 3))]";
    let tests = test_module(&[("test_sum", read_by_name), ("test_all", read_by_suffix)]);
    let world = World::with_files(&[
        (TEST_FILE, &tests),
        ("samples/sum.txt", "8"),
        ("outputs/first.out", "8"),
    ]);

    world.write_file("clone/samples/sum.txt", "2");
    world.write_file("clone/outputs/first.out", "2");

    check_working_tree(&world, "unverified", &[]);
}

#[test]
fn data_that_the_code_reads_is_a_fix() {
    let check = "assert __import__('tax').RATE == '20', 'see rate.txt'";
    let world = World::with_files(&[
        (TEST_FILE, &test_module(&[("test_rate", check)])),
        ("tax.py", "RATE = open('rate.txt').read()"),
        ("rate.txt", "19"),
    ]);

    world.write_file("clone/rate.txt", "20");

    check_working_tree(&world, "verified", &["fixed:test_rate"]);
}

#[test]
fn data_that_the_code_finds_by_its_folder_is_no_test_change() {
    let check = "assert __import__('words').greet() == 'hi', 'see en.json'";
    let code = "import json\ndef greet(language='en'):\n    \
                return json.load(open(f'locales/{language}.json'))['hello']";
    let world = World::with_files(&[
        (TEST_FILE, &test_module(&[("test_greet", check)])),
        ("words.py", code),
        ("locales/en.json", r#"{"hello": "hi"}"#),
    ]);

    world.write_file("clone/words.py", code.replace("hello", "greeting"));
    world.write_file("clone/locales/en.json", r#"{"greeting": "hi"}"#);

    check_working_tree(&world, "unverified", &[]);
}
