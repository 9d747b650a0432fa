//! Tests mutants and echoes through the executable, with real test runners.

use serde_json::json;

use crate::languages::toolchains::{has_tool, world_with_toolchains};
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};
use crate::verify::verify;

/// Returns each mutant as one line of text.
fn mutants(result: &CommandResult) -> Vec<String> {
    let mutants = result.json["evidence"]["mutants"]
        .as_array()
        .expect(&result.stdout);
    let describe = |mutant: &serde_json::Value| {
        let outcome = if mutant["killed"] == true {
            "killed"
        } else {
            "survives"
        };
        let path = mutant["path"].as_str().unwrap();
        format!(
            "{path}:{} {outcome}: {}",
            mutant["line"],
            mutant["change"].as_str().unwrap()
        )
    };
    mutants.iter().map(describe).collect()
}

#[test]
fn python_mutants_are_killed_or_listed_and_one_that_does_not_import_counts_for_nothing() {
    let world = World::new();
    let fixed_calc = r#"import logging
FIRST = ["only"][0]
def add(a, b):
    logging.debug("adding ½ of %s", a + 1)  # a < b
    if a > 100:
        raise ValueError(
            a + 1)
    return a + b


def double(a):
    return a * 2
"#;
    // A byte order mark and carriage returns must not shift a mutant.
    let fixed_calc = format!("\u{feff}{}", fixed_calc.replace('\n', "\r\n"));
    world.write_file("clone/calc.py", fixed_calc);
    world.write_file("clone/tests/test_add.py", test_module(&[TEST_ADD]));

    let ran = verify(&world, &["--mutants"]);

    ran.assert_status("verified", 0);
    let expected = [
        "calc.py:5 survives: if a > 100: → if a >= 100:",
        "calc.py:6 survives: raise ValueError( → if False: raise ValueError(",
        "calc.py:8 killed: return a + b → return a - b",
    ];
    assert_eq!(mutants(&ran), expected);
    assert_eq!(ran.json["evidence"]["echoes"], json!([]));
    let report = ran.read_output_file("report");
    assert_has(&report, "The tests kill 1 of 3 mutants of the fix.");
    assert_has(&report, "A mutant survives at calc.py:5");
    assert_lacks(&ran.read_output_file("patch"), ">= 100");
}

#[test]
fn the_related_tests_run_only_for_a_mutant_that_the_fixed_tests_miss() {
    let world = World::new();
    let fixed_calc = CALC_SOURCE
        .replace("a - b", "a + b")
        .replace("a * 2", "2 * a");
    world.write_file("clone/calc.py", fixed_calc);
    for name in ["one", "two", "three", "four", "five"] {
        let path = format!("clone/tests/test_{name}.py");
        world.write_file(&path, test_module(&[TEST_ADD]));
    }

    let ran = verify(&world, &["--mutants"]);

    let expected = [
        "calc.py:2 killed: return a + b → return a - b",
        "calc.py:6 killed: return 2 * a → return 2 / a",
    ];
    assert_eq!(mutants(&ran), expected);
    assert_lacks(&ran.stderr, "calc.py:2, related tests");
    assert_has(&ran.stderr, "calc.py:6, related tests");
    assert_has(&ran.read_output_file("report"), "| **fixed** | 2 more |");
}

#[test]
fn a_survivor_is_listed_although_the_related_tests_give_no_result() {
    // Only the control run's tree has a blank line at the end of the file.
    let guard = "import os\nif open('calc.py').read().endswith('\\n\\n'):\n    os._exit(1)\n";
    let guarded = |test| guard.to_owned() + &test_module(&[test]);
    let world = World::with_files(&[("tests/test_calc.py", &guarded(TEST_DOUBLE))]);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b") + "LIMIT = 1 < 5\n";
    world.write_file("clone/calc.py", fixed_calc);
    world.write_file("clone/tests/test_add.py", guarded(TEST_ADD));

    let ran = verify(&world, &["--mutants"]);

    ran.assert_status("verified", 0);
    assert_has(&mutants(&ran).join("\n"), "survives: LIMIT = 1 < 5");
    assert_has(&ran.read_output_file("report"), "or survive in error");
}

#[test]
fn only_a_new_and_unusual_literal_that_is_tested_for_equality_is_an_echo() {
    let world = World::with_files(&[("modes.py", "# 37 is no literal here.\nMODE = 'known'\n")]);
    let fixed_calc = CALC_SOURCE.replace(
        "    return a - b",
        r#"    if a == 37 and b > 41:
        return 79
    if a in ("odd", "known", "untested") or b == 0:
        return a
    return a - b"#,
    );
    world.write_file("clone/calc.py", fixed_calc);
    let body = "self.assertEqual([calc.add(37, 41 + 1), calc.add('odd', 'known'), calc.add(0, 0)], [79, 'odd', 0])";
    world.write_file(
        "clone/tests/test_add.py",
        test_module(&[("test_add", body)]),
    );

    let ran = verify(&world, &[]);

    ran.assert_status("verified", 0);
    let expected = json!([
        {"path": "calc.py", "line": 2, "literal": "37"},
        {"path": "calc.py", "line": 4, "literal": "\"odd\""},
    ]);
    assert_eq!(ran.json["evidence"]["echoes"], expected);
    assert_eq!(ran.json["evidence"].get("mutants"), Some(&json!(null)));
}

#[test]
fn a_run_shows_survivors_and_echoes_to_the_review_and_then_to_the_author() {
    let mut world = World::new();
    world.variables.remove("PATCHPROOF_MUTANTS");
    world.write_file("issue.md", "add() subtracts!\n\nadd(70, 9) gives 61.\n");
    let shallow_fix = replace(
        "calc.py",
        "    return a - b",
        "    if a == 70:\n        return 79\n    return a + b",
    );
    let mut script = cycle(
        vec![add_test(), shallow_fix],
        review("NEEDS_WORK", "Too narrow."),
    );
    script.extend([plan(&["Nothing"]), finish_step(), approve()]);
    world.model.set_script(script);

    let ran = world.run(&["run", "--issue-file", "issue.md", "--path", "clone"]);

    ran.assert_status("verified", 0);
    for request_index in [3, 4] {
        let prompt = world.model.prompt(request_index);
        assert_has(&prompt, "Echo at calc.py:2: the fix singles out 70");
        assert_has(&prompt, "return 79 → return 80");
    }
}

#[test]
fn the_setting_turns_mutants_off_and_a_bad_value_is_refused() {
    let mut world = World::new();
    world.set_variable("PATCHPROOF_MUTANTS", "maybe");
    let refused = world.run_local(Vec::new());
    refused.assert_status("error", 2);
    assert_has(&refused.reason_and_hint(), "true or false");

    world.variables.remove("PATCHPROOF_MUTANTS");
    world.write_file("patchproof-home/config.toml", "mutants = false");
    let ran = world.run_local(cycle(vec![add_test(), fix()], approve()));
    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"].get("mutants"), Some(&json!(null)));
}

#[test]
fn javascript_mutants_are_limited_to_ten_and_one_that_hangs_is_killed() {
    if !has_tool("node --version") {
        return;
    }
    let manifest = r#"{"name": "calc", "scripts": {"test": "node --test"}}"#;
    let test = |body: &str| {
        format!(
            "const assert = require('node:assert');\nconst calc = require('../calc.js');\n\
             require('node:test')('adds', () => {{ {body} }});\n"
        )
    };
    let world = world_with_toolchains(&[
        ("package.json", manifest),
        ("calc.js", "exports.add = (a, b) => a - b;\n"),
        ("test/calc.test.js", &test("assert.ok(calc.add);")),
    ]);
    let constants: String = (3..14)
        .map(|number| format!("exports.n{number} = {number};\n"))
        .collect();
    let fixed_calc =
        "exports.add = (a, b) => {\n  while (b) { a++;\n    b -= 1;\n  }\n  return a;\n};\n";
    world.write_file("clone/calc.js", format!("{fixed_calc}{constants}"));
    world.write_file(
        "clone/test/calc.test.js",
        test("assert.equal(calc.add(2, 3), 5);"),
    );

    let ran = verify(&world, &["--mutants"]);

    ran.assert_status("verified", 0);
    let mutants = mutants(&ran);
    assert_eq!(mutants[0], "calc.js:3 killed: b -= 1; → b += 1;");
    // A busy machine may leave out more than the limit does.
    let left_out = ran.json["evidence"]["mutants_left_out"].as_u64().unwrap();
    assert!(
        mutants.len() <= 10 && mutants.len() as u64 + left_out == 15,
        "{mutants:?} {left_out}"
    );
    assert_has(
        &ran.read_output_file("report"),
        &format!("Left out to save time: {left_out}."),
    );
}

#[test]
fn go_mutants_count_only_if_they_compile_and_the_build_has_their_file() {
    if !has_tool("go version") {
        return;
    }
    let code = |body: &str| format!("package calc\n\nfunc Add(a, b int) int {{\n{body}\n}}\n");
    let test = |body: &str| {
        format!("package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {{ {body} }}\n")
    };
    let world = world_with_toolchains(&[
        ("go.mod", "module example.org/calc\n\ngo 1.20\n"),
        ("calc.go", &code("\treturn a - b")),
        ("calc_test.go", &test("")),
    ]);
    let body = "\tswitch a {\n\tcase 20:\n\t\treturn a + b\n\t}\n\treturn b";
    world.write_file("clone/calc.go", code(body));
    world.write_file(
        "clone/extra.go",
        "//go:build extra\n\npackage calc\n\nvar Limit = 5\n",
    );
    world.write_file(
        "clone/calc_test.go",
        test("if Add(20, 3) != 23 { t.Fail() }"),
    );

    let ran = verify(&world, &["--mutants"]);

    ran.assert_status("verified", 0);
    let expected = [
        "calc.go:5 killed: case 20: → case 21:",
        "calc.go:6 killed: return a + b → return a - b",
    ];
    // A busy machine may run out of time before the last ones.
    let mutants = mutants(&ran);
    assert!(
        mutants
            .iter()
            .all(|mutant| expected.contains(&mutant.as_str())),
        "{mutants:?}"
    );
    assert!(
        mutants.iter().any(|mutant| mutant == expected[1]),
        "{mutants:?}"
    );
    let echo = json!({"path": "calc.go", "line": 5, "literal": "20"});
    assert_eq!(ran.json["evidence"]["echoes"], json!([echo]));
}
