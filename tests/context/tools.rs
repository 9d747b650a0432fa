use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

fn find(name: &str) -> Call {
    ("find_symbol", json!({"name": name}))
}

fn shape(pattern: &str) -> Call {
    ("search_structure", json!({"pattern": pattern}))
}

#[test]
fn symbols_follow_the_models_edits() {
    let classes = "class A:\n    def run(self): pass\nclass B:\n    def run(self): return calc.add(1, 2)  # padded\nHOOKS = ['add']\n";
    let (results, _) = World::new().try_calls(vec![
        find("run"),
        write("more.py", classes),
        find("run"),
        find("B::run()"),
        find("add"),
        ("outline_file", json!({"path": "./more.py"})),
    ]);
    assert_has(&results[0], "No definition of run was found.");
    assert_has(
        &results[2],
        "A.run is defined in more.py, lines 2-2:\n2\t    def run(self): pass\nB.run is defined",
    );
    assert_lacks(&results[3], "A.run is defined");
    assert_eq!(
        results[4],
        "add is defined in calc.py, lines 1-2:\n1\tdef add(a, b):\n2\t    return a - b\n\n\
         Used in:\nmore.py\n4:[B.run] def run(self): return calc.add(1, 2)  # padded\n\n\
         Also written in:\nmore.py\n5:[HOOKS] HOOKS = ['add']"
    );
    assert_has(
        &results[5],
        "more.py (5 lines)\n1-2\tclass A:\n2-2\t    def run(self): pass\n3-4\tclass B:",
    );
}

#[test]
fn structural_search_sees_syntax_and_not_layout() {
    let code = "# open(a, 'w')\nopen(a)\nopen(\n    b, 'w')\nif a == a:\n    print(a == b)\ndef f(x):\n    return 1\n";
    let (results, _) = World::with(&[("io.py", code)]).try_calls(vec![
        shape("open($F, 'w')"),
        shape("$A == $A"),
        shape("def $F(x):\n    $$$"),
    ]);
    assert_eq!(
        results,
        [
            "io.py\n3:open(\n4-    b, 'w')",
            "io.py\n5:if a == a:",
            "io.py\n7:def f(x):\n8-    return 1"
        ]
    );
}

#[test]
fn a_wrong_call_says_what_to_do() {
    let (results, _) = World::with(&[("notes.txt", "add")]).try_calls(vec![
        shape("open("),
        shape("$$$"),
        shape(""),
        (
            "search_structure",
            json!({"pattern": "a", "path": "notes.txt"}),
        ),
        ("outline_file", json!({"path": "notes.txt"})),
        ("outline_file", json!({"path": "../outside.py"})),
        find("two words"),
        ("find_symbol", json!({"name": "add", "path": "nowhere"})),
    ]);
    let whole = "not one whole expression, statement or definition in python";
    let complaints = [
        whole,
        whole,
        whole,
        "use search_code",
        "use read_file",
        "outside",
        "give one name",
        "no file of the project",
    ];
    results
        .iter()
        .zip(complaints)
        .for_each(|(result, complaint)| assert_has(result, complaint));
}

#[test]
fn a_folders_instructions_arrive_once_when_work_reaches_it() {
    let world = World::with(&[
        ("AGENTS.md", "Root rule."),
        ("a/AGENTS.md", "Outer rule. <!-- Hidden rule. -->"),
        ("a/b/CLAUDE.md", "Inner rule."),
        ("a/b/x.txt", "x\n"),
        ("other.md", "Other rule."),
        ("c/y.txt", "y\n"),
        ("d/AGENTS.md", "Unreached rule."),
    ]);
    std::os::unix::fs::symlink("../other.md", world.clone.join("c/AGENTS.md")).unwrap();
    world.commit();
    let (results, _) = world.try_calls(vec![
        read("calc.py"),
        read("a/b/x.txt"),
        write("a/new.txt", "z"),
        shell("echo z > c/y.txt"),
    ]);
    let rules = |text: &str| {
        text.lines()
            .filter(|line| line.contains(" rule."))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(rules(&world.model.prompt(0)), "Root rule.");
    assert_eq!(
        results
            .iter()
            .map(|result| rules(result))
            .collect::<Vec<_>>(),
        ["", "Outer rule. Inner rule.", "", "Other rule."]
    );
}

#[test]
fn calls_blocks_and_definitions_can_be_searched_for_in_every_grammar() {
    // In each file, line 2 defines, line 3 branches and line 4 calls.
    let languages = [
        (
            "a.go",
            "package a\nfunc f(n int) bool {\nif n > 0 {\nlog.Print(n)\n}\nreturn true\n}\n",
            [
                "func $F($$$) bool { $$$ }",
                "if $N > 0 { $$$ }",
                "log.Print($A)",
            ],
        ),
        (
            "a.rs",
            "\nfn f(n: u8) {\nif n > 0 {\nlog.print(n);\n}\n}\n",
            ["fn $F($$$) { $$$ }", "if $N > 0 { $$$ }", "$L.print($A)"],
        ),
        (
            "a.ts",
            "\nfunction f(n: number) {\nif (n > 0) {\nlog.print(n);\n}\n}\n",
            [
                "function $F($$$) { $$$ }",
                "if ($N > 0) { $$$ }",
                "$L.print($A)",
            ],
        ),
        (
            "A.java",
            "class A {\nvoid f(int n) {\nif (n > 0) {\nlog.print(n);\n}\n}\n}\n",
            [
                "void $F($$$) { $$$ }",
                "if ($N > 0) { $$$ }",
                "$L.print($A)",
            ],
        ),
        (
            "a.php",
            "<?php\nfunction f($n) {\nif ($n > 0) {\n$log->print($n);\n}\n}\n",
            [
                "function $F($$$) { $$$ }",
                "if ($N > 0) { $$$ }",
                "$log->print($A)",
            ],
        ),
        (
            "a.rb",
            "\ndef f(n)\nif n > 0\nlog.print(n)\nend\nend\n",
            [
                "def $F($$$)\n$$$\nend",
                "if $N > 0\n$$$\nend",
                "$L.print($A)",
            ],
        ),
        (
            "a.c",
            "\nvoid f(int n) {\nif (n > 0) {\nprint(n);\n}\n}\n",
            ["void $F($$$) { $$$ }", "if ($N > 0) { $$$ }", "print($A)"],
        ),
        (
            "a.cc",
            "\nvoid f(int n) {\nif (n > 0) {\nlog.print(n);\n}\n}\n",
            [
                "void $F($$$) { if ($C) $B }",
                "if ($N > 0) { $$$ }",
                "$L.print($A)",
            ],
        ),
    ];
    let searches: Vec<_> = languages
        .iter()
        .flat_map(|(path, _, patterns)| {
            patterns
                .iter()
                .zip(2..)
                .map(move |(pattern, line)| (path, pattern, line))
        })
        .collect();
    let calls = searches.iter().map(|(path, pattern, _)| {
        (
            "search_structure",
            json!({"pattern": pattern, "path": path}),
        )
    });
    let files = languages.iter().map(|(path, text, _)| (*path, *text));
    let (results, _) = World::with(&files.collect::<Vec<_>>()).try_calls(calls.collect());
    let missed = searches
        .iter()
        .zip(&results)
        .filter(|((path, _, line), result)| !result.starts_with(&format!("{path}\n{line}:")));
    assert_eq!(
        missed
            .map(|miss| format!("{miss:?}"))
            .collect::<Vec<_>>()
            .join("\n"),
        ""
    );
}
