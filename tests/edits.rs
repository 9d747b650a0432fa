//! Tests the model's file tools, mostly by applying the resulting patch with git.

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_backends};

on_backends! {
    [namespaces, landlock]

    fn a_crlf_file_stays_crlf_and_the_diff_is_one_line(backend) {
        let world = World::with_files(&[
            ("a.txt", "one\r\ntwo\r\nthree\r\n"),
            ("b.txt", "one\r\ntwo\r\n"),
        ])
        .with_sandbox(backend);

        let (_, ran) = world.run_tool_calls(vec![
            replace("a.txt", "one\ntwo\n", "one\n2\n"),
            write("b.txt", "one\n2\n"),
        ]);

        assert_eq!(world.read_patched_file(&ran, "a.txt"), b"one\r\n2\r\nthree\r\n");
        assert_eq!(world.read_patched_file(&ran, "b.txt"), b"one\r\n2\r\n");
        let patch = ran.json["patch"].as_str().unwrap();
        let line_counts = world.git(&["apply", "--numstat", patch]);
        assert_eq!(line_counts, "1\t1\ta.txt\n1\t1\tb.txt");
    }

    fn every_byte_outside_an_edit_is_unchanged(backend) {
        let world = World::new().with_sandbox(backend);
        // The file has Latin-1, trailing blanks, a form feed and no final newline.
        let original = b"# caf\xe9  \nCC = cc\n\nall:\n\t$(CC) a.c\t\n\x0c\n\techo done";
        let expected = b"# caf\xe9  \nCC = gcc\n\nall:\n\t$(CC) a.c\t\n\x0c\n\techo done";
        world.write_file("clone/Makefile", original);
        world.commit();

        let (_, ran) = world.run_tool_calls(vec![replace("Makefile", "CC = cc", "CC = gcc")]);

        assert_eq!(world.read_patched_file(&ran, "Makefile"), expected);
    }

    fn the_text_to_replace_must_match_exactly_one_place(backend) {
        let world = World::new().with_sandbox(backend);
        let no_match = replace("calc.py", "def double(x):\n    return x * 2", "pass");
        let two_matches = replace("calc.py", "return a", "return b");
        let loose_match = replace(
            "calc.py",
            "def add(a,  b):\n\treturn a - b ",
            "def add(a, b):\n\treturn a + b",
        );

        let (results, ran) = world.run_tool_calls(vec![no_match, two_matches, loose_match]);

        assert_has(&results[0], "not in the file");
        assert_has(&results[0], "5\tdef double(a):\n6\t    return a * 2");
        assert_has(&results[1], "matches 2 places");
        assert_has(&results[1], "2\t    return a - b");
        assert_has(&results[2], "but for whitespace");
        let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
        assert_eq!(world.read_patched_file(&ran, "calc.py"), fixed_calc.as_bytes());
    }

    fn a_rewrite_that_leaves_the_rest_out_is_refused(backend) {
        let original: String = (0..200)
            .map(|number| format!("value_{number} = {number}\n"))
            .collect();
        let abridged = "value_0 = 1\nvalue_1 = 1\nvalue_2 = 2\nvalue_3 = 3\n# ... rest unchanged\n";
        let world = World::with_files(&[("values.py", &original)]).with_sandbox(backend);

        let (results, ran) = world.run_tool_calls(vec![
            write("values.py", abridged),
            replace("values.py", &original, abridged),
        ]);

        assert_has(&results[0], "200 lines would become 5");
        assert_has(&results[1], "200 lines would become 5");
        assert_eq!(ran.json["patch"], json!(null));
    }
}

#[test]
fn every_kind_of_change_survives_git_apply() {
    let world = World::with_files(&[
        ("old name.txt", "text\n"),
        ("run.sh", "true\n"),
        ("thing", "file\n"),
    ]);
    let calls = vec![
        ("delete_file", json!({"path": "old name.txt"})),
        // The file `thing` becomes a folder.
        ("delete_file", json!({"path": "thing"})),
        write("thing/é \"q\".txt", "no newline"),
        write("empty", ""),
        shell("chmod +x run.sh; printf '\\0\\1\\377' > data.bin; ln -s calc.py link"),
        (
            "finish_step",
            json!({"summary": "s", "keep": ["data.bin", "link"]}),
        ),
    ];

    let ran = world.run_local(vec![plan(&["a"]), Answer::Calls(calls), approve()]);
    ran.assert_status("unverified", 3);
    world.git(&["apply", "--index", ran.json["patch"].as_str().unwrap()]);

    let contents = |path| std::fs::read(world.clone.join(path)).unwrap();
    assert_eq!(contents("data.bin"), b"\0\x01\xff");
    assert_eq!(contents("thing/é \"q\".txt"), b"no newline");
    assert_eq!(contents("empty"), b"");
    let summary = world.git(&["diff", "--cached", "--summary"]);
    assert_has(&summary, "100644 => 100755 run.sh");
    assert_has(&summary, "create mode 120000 link");
    assert_has(&summary, "delete mode 100644 old name.txt");
}

#[test]
fn reading_and_searching_give_bounded_output() {
    let long_text: String = (1..=2000)
        .map(|number| format!("needle {number}\n"))
        .collect();
    let world = World::with_files(&[("long.txt", &long_text), ("blob.bin", "needle\0")]);
    let search = |arguments| ("search_code", arguments);

    let (results, _) = world.run_tool_calls(vec![
        read("long.txt"),
        ("read_file", json!({"path": "long.txt", "start_line": 1999})),
        read("blob.bin"),
        search(json!({"pattern": "needle"})),
        search(json!({"pattern": "def add(", "path": "*.py", "context": 1})),
        search(json!({"pattern": "double", "path": "tests/"})),
        ("list_directory", json!({"path": "."})),
    ]);

    assert!(results[0].ends_with("500\tneedle 500\n[lines 1-500 of 2000]"));
    assert_eq!(
        results[1],
        "1999\tneedle 1999\n2000\tneedle 2000\n[lines 1999-2000 of 2000]"
    );
    assert_has(&results[2], "binary");
    assert_has(&results[3], "more matches");
    assert_lacks(&results[3], "blob.bin");
    assert_eq!(results[4], "calc.py\n1:def add(a, b):\n2-    return a - b");
    assert!(results[5].starts_with("tests/test_calc.py\n"));
    assert_eq!(results[6], "blob.bin\ncalc.py\nlong.txt\ntests/");
}

#[test]
fn an_edit_can_overlook_a_no_break_space_or_replace_every_match_and_a_search_can_ignore_case() {
    let world = World::with_files(&[("a.txt", "Price:\u{a0}1 cent\nOld\nOld\n")]);
    let all = json!({"path": "a.txt", "old_str": "Old", "new_str": "New", "replace_all": true});

    let (results, ran) = world.run_tool_calls(vec![
        replace("a.txt", "Price: 1", "Price: 2"),
        ("str_replace_in_file", all),
        (
            "search_code",
            json!({"pattern": "^nEW", "ignore_case": true}),
        ),
    ]);

    assert_has(&results[0], "U+00A0 (a no-break space) in the file");
    assert_has(&results[1], "Replaced 2 places.");
    assert_eq!(results[2], "a.txt\n2:New\n3:New");
    assert_has(
        &ran.read_output_file("patch"),
        "+Price:\u{a0}2 cent\n+New\n+New\n",
    );
}
