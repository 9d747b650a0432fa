//! Tests of the tools with which the model explores code: `find_symbol`, `outline_file` and
//! `search_structure`.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::script::{ToolCall, read, shell, write};
use crate::support::{World, assert_each_has, assert_has, assert_lacks};

fn find_symbol(name: &str) -> ToolCall {
    ("find_symbol", json!({"name": name}))
}

fn outline_file(path: &str) -> ToolCall {
    ("outline_file", json!({"path": path}))
}

fn search_structure(pattern: &str) -> ToolCall {
    ("search_structure", json!({"pattern": pattern}))
}

fn search_structure_in(path: &str, pattern: &str) -> ToolCall {
    let arguments = json!({"pattern": pattern, "path": path});
    ("search_structure", arguments)
}

#[test]
fn symbols_follow_the_models_edits() {
    let classes = concat!(
        "class A:\n",
        "    def run(self): pass\n",
        "class B:\n",
        "    def run(self): return calc.add(1, 2)  # padded\n",
        "HOOKS = ['add']\n",
    );

    let (tool_results, _) = World::new().run_tool_calls(vec![
        find_symbol("run"),
        write("more.py", classes),
        find_symbol("run"),
        find_symbol("B::run()"),
        find_symbol("add"),
        outline_file("./more.py"),
    ]);

    let [before_edit, _, after_edit, qualified, with_uses, outline] = &tool_results[..] else {
        panic!("expected six results: {tool_results:#?}");
    };
    assert_has(before_edit, "No definition of run was found.");
    assert_has(
        after_edit,
        concat!(
            "A.run is defined in more.py, lines 2-2:\n",
            "2\t    def run(self): pass\n",
            "B.run is defined",
        ),
    );
    assert_lacks(qualified, "A.run is defined");
    assert_eq!(
        with_uses,
        concat!(
            "add is defined in calc.py, lines 1-2:\n",
            "1\tdef add(a, b):\n",
            "2\t    return a - b\n\n",
            "Used in:\n",
            "more.py\n",
            "4:[B.run] def run(self): return calc.add(1, 2)  # padded\n\n",
            "Also written in:\n",
            "more.py\n",
            "5:[HOOKS] HOOKS = ['add']",
        )
    );
    assert_has(
        outline,
        concat!(
            "more.py (5 lines)\n",
            "1-2\tclass A:\n",
            "2-2\t    def run(self): pass\n",
            "3-4\tclass B:",
        ),
    );
}

#[test]
fn structural_search_sees_syntax_and_not_layout() {
    let source = concat!(
        "# open(a, 'w')\n",
        "open(a)\n",
        "open(\n",
        "    b, 'w')\n",
        "if a == a:\n",
        "    print(a == b)\n",
        "def f(x):\n",
        "    return 1\n",
    );
    let world = World::with_files(&[("io.py", source)]);

    let (tool_results, _) = world.run_tool_calls(vec![
        search_structure("open($F, 'w')"),
        search_structure("$A == $A"),
        search_structure("def $F(x):\n    $$$"),
    ]);

    let expected = [
        "io.py\n3:open(\n4-    b, 'w')",
        "io.py\n5:if a == a:",
        "io.py\n7:def f(x):\n8-    return 1",
    ];
    assert_eq!(tool_results, expected);
}

#[test]
fn a_wrong_call_says_what_to_do() {
    let world = World::with_files(&[("notes.txt", "add")]);
    let bad_pattern = "not one whole expression, statement or definition in python";
    let find_in_missing_path = ("find_symbol", json!({"name": "add", "path": "nowhere"}));
    // Each row is a call, and a part of the error that it gets.
    let cases = [
        (search_structure("open("), bad_pattern),
        (search_structure("$$$"), bad_pattern),
        (search_structure(""), bad_pattern),
        (search_structure_in("notes.txt", "a"), "use search_code"),
        (outline_file("notes.txt"), "use read_file"),
        (outline_file("../outside.py"), "is outside the repository"),
        (find_symbol("two words"), "give one name"),
        (find_in_missing_path, "no file of the project"),
    ];
    let (calls, errors): (Vec<_>, Vec<_>) = cases.into_iter().unzip();

    let (tool_results, _) = world.run_tool_calls(calls);

    assert_each_has(&tool_results, &errors);
}

/// Returns the lines of `text` that state a rule, joined by spaces.
fn rules_in(text: &str) -> String {
    let rules: Vec<_> = text
        .lines()
        .filter(|line| line.contains(" rule."))
        .collect();
    rules.join(" ")
}

#[test]
fn a_folders_instructions_arrive_once_when_work_reaches_it() {
    let world = World::with_files(&[
        ("AGENTS.md", "Root rule."),
        ("a/AGENTS.md", "Outer rule. <!-- Hidden rule. -->"),
        ("a/b/CLAUDE.md", "Inner rule."),
        ("a/b/x.txt", "x\n"),
        ("other.md", "Other rule."),
        ("c/y.txt", "y\n"),
        ("d/AGENTS.md", "Unreached rule."),
    ]);
    symlink("../other.md", world.clone.join("c/AGENTS.md")).unwrap();
    world.commit();

    let (tool_results, _) = world.run_tool_calls(vec![
        read("calc.py"),
        read("a/b/x.txt"),
        write("a/new.txt", "z"),
        shell("echo z > c/y.txt"),
    ]);

    assert_eq!(rules_in(&world.model.prompt(0)), "Root rule.");
    let rules: Vec<_> = tool_results.iter().map(|text| rules_in(text)).collect();
    assert_eq!(rules, ["", "Outer rule. Inner rule.", "", "Other rule."]);
}

/// A file in one language, and a pattern for each of three of its lines.
struct GrammarCase {
    path: &'static str,
    source: &'static str,
    /// This pattern matches the function on line 2.
    definition: &'static str,
    /// This pattern matches the `if` on line 3.
    branch: &'static str,
    /// This pattern matches the call on line 4.
    call: &'static str,
}

const GRAMMAR_CASES: [GrammarCase; 8] = [
    GrammarCase {
        path: "a.go",
        source: concat!(
            "package a\n",
            "func f(n int) bool {\n",
            "if n > 0 {\n",
            "log.Print(n)\n",
            "}\n",
            "return true\n",
            "}\n",
        ),
        definition: "func $F($$$) bool { $$$ }",
        branch: "if $N > 0 { $$$ }",
        call: "log.Print($A)",
    },
    GrammarCase {
        path: "a.rs",
        source: "\nfn f(n: u8) {\nif n > 0 {\nlog.print(n);\n}\n}\n",
        definition: "fn $F($$$) { $$$ }",
        branch: "if $N > 0 { $$$ }",
        call: "$L.print($A)",
    },
    GrammarCase {
        path: "a.ts",
        source: "\nfunction f(n: number) {\nif (n > 0) {\nlog.print(n);\n}\n}\n",
        definition: "function $F($$$) { $$$ }",
        branch: "if ($N > 0) { $$$ }",
        call: "$L.print($A)",
    },
    GrammarCase {
        path: "A.java",
        source: "class A {\nvoid f(int n) {\nif (n > 0) {\nlog.print(n);\n}\n}\n}\n",
        definition: "void $F($$$) { $$$ }",
        branch: "if ($N > 0) { $$$ }",
        call: "$L.print($A)",
    },
    GrammarCase {
        path: "a.php",
        source: "<?php\nfunction f($n) {\nif ($n > 0) {\n$log->print($n);\n}\n}\n",
        definition: "function $F($$$) { $$$ }",
        branch: "if ($N > 0) { $$$ }",
        call: "$log->print($A)",
    },
    GrammarCase {
        path: "a.rb",
        source: "\ndef f(n)\nif n > 0\nlog.print(n)\nend\nend\n",
        definition: "def $F($$$)\n$$$\nend",
        branch: "if $N > 0\n$$$\nend",
        call: "$L.print($A)",
    },
    GrammarCase {
        path: "a.c",
        source: "\nvoid f(int n) {\nif (n > 0) {\nprint(n);\n}\n}\n",
        definition: "void $F($$$) { $$$ }",
        branch: "if ($N > 0) { $$$ }",
        call: "print($A)",
    },
    GrammarCase {
        path: "a.cc",
        source: "\nvoid f(int n) {\nif (n > 0) {\nlog.print(n);\n}\n}\n",
        definition: "void $F($$$) { if ($C) $B }",
        branch: "if ($N > 0) { $$$ }",
        call: "$L.print($A)",
    },
];

#[test]
fn calls_blocks_and_definitions_can_be_searched_for_in_every_grammar() {
    let world = World::with_files(&GRAMMAR_CASES.map(|case| (case.path, case.source)));
    let mut calls = Vec::new();
    let mut expected_starts = Vec::new();
    for case in GRAMMAR_CASES {
        for (pattern, line) in [(case.definition, 2), (case.branch, 3), (case.call, 4)] {
            calls.push(search_structure_in(case.path, pattern));
            expected_starts.push(format!("{}\n{line}:", case.path));
        }
    }

    let (tool_results, _) = world.run_tool_calls(calls);

    // All the misses are reported together, as one change to the search often breaks several.
    assert_eq!(tool_results.len(), expected_starts.len());
    let misses: Vec<_> = expected_starts
        .iter()
        .zip(&tool_results)
        .filter(|(start, tool_result)| !tool_result.starts_with(*start))
        .collect();
    assert!(misses.is_empty(), "{misses:#?}");
}
