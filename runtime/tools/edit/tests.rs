//! Tests of replacing and rewriting a file's text.

use super::*;

/// Asserts that replacing `old` with `new` in `contents` gives `expected`.
#[track_caller]
fn check(contents: &str, old: &str, new: &str, expected: &str) {
    let edited = replace(contents.as_bytes(), old, new).unwrap();
    assert_eq!(String::from_utf8(edited.contents).unwrap(), expected);
}

/// Returns the message with which a replacement is refused.
fn refusal(contents: &str, old: &str, new: &str) -> String {
    let result = replace(contents.as_bytes(), old, new);
    result.err().unwrap().to_string()
}

/// Picks fewer than `limit` of `pieces` at random, with repeats.
fn random_pieces<T: Copy>(random: &mut fastrand::Rng, pieces: &[T], limit: usize) -> Vec<T> {
    (0..random.usize(..limit))
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}

#[test]
fn a_loose_match_takes_the_files_indentation() {
    check(
        "if a:\n    b()\n    c()\n",
        "b()\nc()\n",
        "b()\nif x:\n    c()\n",
        "if a:\n    b()\n    if x:\n        c()\n",
    );
    check(
        "all:\n\tcc a\n\tcc b\n",
        "all:\n    cc a",
        "all:\n    cc z\n    cc y",
        "all:\n\tcc z\n\tcc y\n\tcc b\n",
    );
    check(
        "f:\n\tx\n",
        "    x",
        "    if y:\n        x",
        "f:\n\tif y:\n\t\tx\n",
    );
    check(
        "f:\n        x\n",
        "    x",
        "    y\n    x",
        "f:\n        y\n        x\n",
    );
    check(
        "a = f(1,  2)  \nb\n",
        "f(1, 2)",
        "g(1, 2)",
        "a = g(1, 2)  \nb\n",
    );
}

#[test]
fn a_loose_match_does_not_end_inside_a_word() {
    assert!(refusal("x = 10\n", "x  = 1\n", "x = 2\n").contains("not in the file"));
}

#[test]
fn overlapping_matches_are_ambiguous() {
    assert!(refusal("a\na\na\n", "a\na\n", "b\n").contains("matches 2 places"));
}

#[test]
fn a_repeated_edit_is_pointed_out() {
    assert!(refusal("x = 2\n", "x = 1", "x = 2").contains("done already"));
}

#[test]
fn each_line_of_a_mixed_file_keeps_its_end() {
    check("a\r\nb\nc\r\n", "b", "b\nB", "a\r\nb\nB\nc\r\n");
    check("a\r\nb\nc\r\n", "c", "c\nC", "a\r\nb\nc\r\nC\r\n");
    check("a\r\nb\r\n", "\nb", "\nB", "a\r\nB\r\n");
}

#[test]
fn a_rewrite_keeps_the_byte_order_mark_and_line_ends() {
    assert_eq!(
        rewrite(b"\xef\xbb\xbfa\r\nb\r\n", "a\nc\n").unwrap(),
        b"\xef\xbb\xbfa\r\nc\r\n"
    );
}

#[test]
fn placeholders_are_refused_and_real_comments_are_not() {
    let long_file = "line\n".repeat(200);
    for comment in [
        "# ... rest unchanged",
        "// rest of the file stays the same",
        "/* ... existing code ... */",
        "<!-- remaining content omitted -->",
        "    # other methods unchanged",
        "... (unchanged)",
    ] {
        assert!(
            rewrite(long_file.as_bytes(), &format!("line\n{comment}\n")).is_err(),
            "{comment}"
        );
    }
    for comment in [
        "# Returns the input unchanged.",
        "# the rest is parsed by the caller",
        "rest = same(here)",
    ] {
        assert!(
            rewrite(long_file.as_bytes(), &format!("line\n{comment}\n")).is_ok(),
            "{comment}"
        );
    }
}

#[test]
fn every_byte_outside_the_edit_survives() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let line_end = if random.bool() { "\r\n" } else { "\n" };
        let noise: [&[u8]; 7] = [
            b"\t",
            b"  ",
            b"\xe9",
            b"\xff\xfe",
            "日".as_bytes(),
            b"x = 1",
            line_end.as_bytes(),
        ];
        let head = random_pieces(&mut random, &noise, 30).concat();
        let tail = random_pieces(&mut random, &noise, 30).concat();
        let surround = |lines: &str| {
            let lines = format!("\n{lines}\n").replace('\n', line_end);
            [&head, lines.as_bytes(), &tail].concat()
        };
        let contents = surround("\tFIRST (a)\n\tSECOND");
        let expected = surround("\tONE\n\tTWO\n\tTHREE");

        // Even seeds match exactly, and odd ones loosely.
        let variant = seed as usize % 2;
        let old = ["\tFIRST (a)\n\tSECOND", "    FIRST  (a) \n    SECOND"][variant];
        let new = ["\tONE\n\tTWO\n\tTHREE", "    ONE\n    TWO\n    THREE"][variant];
        assert_eq!(
            replace(&contents, old, new).unwrap().contents,
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn any_input_gives_an_edit_or_a_reason() {
    let pieces = [
        "a", "b", " ", "\t", "\n", "\r\n", "\r", "é", "\u{a0}", "\u{2003}", "\u{200b}", "’", "(",
        "\\",
    ];
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let contents = random_pieces(&mut random, &pieces, 20).concat();
        let old = random_pieces(&mut random, &pieces, 5).concat();
        let new = random_pieces(&mut random, &pieces, 5).concat();

        match replace(contents.as_bytes(), &old, &new) {
            Ok(edited) => assert!(String::from_utf8(edited.contents).is_ok(), "seed {seed}"),
            Err(reason) => assert!(
                reason.to_string().contains("old_str"),
                "seed {seed}: {reason}"
            ),
        }
    }
}

#[test]
fn indentation_is_never_guessed() {
    let contents = "def f():\n    if a:\n        raise E\n";
    check(
        contents,
        "if a: \n        raise E",
        "if a:\n        raise E\n    b()",
        &format!("{contents}    b()\n"),
    );

    let message = refusal(
        "def f():\n    return 1\n",
        "        return 1",
        "        return 2\n    def g():\n        return 3",
    );
    assert!(message.contains("indented differently"));
    assert!(refusal("if a:\n    b\n", "if a:\nb", "if a:\nb\nc").contains("indented differently"));
}

#[test]
fn encodings_are_never_mixed() {
    assert!(replace(b"a = 'caf\xe9'\nb = 1\n", "b = 1", "b = 'thé'").is_err());

    // In Shift JIS, the letter after 0x83 is the second half of a character.
    assert!(replace_all(b"A = '\x83A'\n", "A", "B").is_err());
    let edited = replace_all(b"A = 'caf\xe9' + A\n", "A", "B").unwrap();
    assert_eq!(edited.contents, b"B = 'caf\xe9' + B\n");
}

#[test]
fn look_alikes_match_and_those_outside_the_change_are_kept() {
    check(
        "x =\u{a0}a - b\n",
        "x = a - b",
        "x = a + b",
        "x =\u{a0}a + b\n",
    );
    check(
        "a(\u{200b}“b”)\n",
        "a(\"b\")",
        "c(\"b\")",
        "c(\u{200b}“b”)\n",
    );
    check("it's 1\n", "it’s 1", "it’s 2", "it's 2\n");
    check(
        "\u{feff}if a:\r\n\tb\u{a0}= 1\r\n",
        "if a:\n    b = 1\n",
        "if a:\n    b = 1\n    c = 2\n",
        "\u{feff}if a:\r\n\tb\u{a0}= 1\r\n\tc = 2\r\n",
    );
    // The model replaces the apostrophe on purpose, and cannot see the space.
    check("it’s a\u{a0}b\n", "it’s a b", "it's a b", "it's a\u{a0}b\n");
}

#[test]
fn a_look_alike_between_two_changes_is_never_overwritten() {
    let message = refusal("f('it’s', 1)\n", "f('it's', 1)", "g('it's', 2)");
    assert!(message.contains("U+2019"), "{message}");
    let message = refusal("1\na\u{200c}b\n2\n", "1\nab\n2", "3\nab\n4");
    assert!(message.contains("U+200C"), "{message}");

    check("say(it’s late)\n", "say(it's late)", "say(go)", "say(go)\n");
}

#[test]
fn a_difference_that_cannot_be_seen_is_named() {
    let edited = replace("a\u{a0}b\n".as_bytes(), "a b", "a c").unwrap();
    assert!(
        edited
            .remark
            .contains("U+00A0 (a no-break space) in the file")
    );

    assert!(refusal("v\u{430}lue = 1\n", "value = 1", "value = 2").contains("U+0430"));
    assert!(refusal("cafe\u{301} = 1\n", "café = 1", "café = 2").contains("U+0301"));
    assert!(refusal("a\u{a0}b\na\u{2009}b\n", "a b", "c").contains("matches 2 places"));
}

#[test]
fn every_exact_match_can_be_replaced() {
    let edited = replace_all("a b\r\naa b\na\u{a0}b\n".as_bytes(), "a b", "a b\nc").unwrap();

    assert_eq!(
        edited.contents,
        "a b\r\nc\r\naa b\nc\na\u{a0}b\n".as_bytes()
    );
    assert!(edited.remark.starts_with("Replaced 2 places. Others look"));
    assert_eq!(replace_all(b"a  b\n", "a b", "c").unwrap().contents, b"c\n");
    assert!(replace_all(b"a  b\na\tb\n", "a b", "c").is_err());
}
