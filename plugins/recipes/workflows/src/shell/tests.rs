//! Tests which calls are found in a script.

use patchproof_sdk::testing::repository;

use super::*;

/// Writes each call with its folder, and with a question mark if it is in doubt.
fn calls(script: &str) -> String {
    repository(&[("here.txt", "")]);
    let mut shell = Shell::new(Call {
        folder: Some(String::new()),
        ..Call::default()
    });
    shell.run(script);
    let describe = |call: &Call| {
        let folder = call.folder.as_deref().unwrap_or("unknown");
        let doubt = if call.doubt.is_some() { "?" } else { "" };
        path::join(folder, &call.line()) + doubt
    };
    shell
        .calls
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn a_script_is_followed_as_far_as_it_is_known() {
    for (script, expected) in [
        ("a 'b c' \\\r\n \"d;\" # e\nf >g 2>&1", "a 'b c' 'd;'; f >g"),
        (
            "X='1 2'; a $X \"$X\" ${Y:-3} $Y *.c '*.h'",
            "a 1 2 '1 2' 3 '$Y' *.c '*.h'",
        ),
        (
            "(cd x && a); b; cd y; c; cd -; d; cd /tmp; e",
            "x/a; b; y/c; d; unknown/e",
        ),
        (
            "if [ -f here.txt ]; then a; else b; fi; [[ x == y ]] && c",
            "a",
        ),
        ("if [ $Y = 1 ]; then a; else b; fi; c", "a?; b?; c"),
        (
            "for x in 1 2; do a $x; done; for x in *; do b; done",
            "a 1; a 2; b?",
        ),
        (
            "case $Y in\n x) a;;\n *) b;;\nesac\nf() { c; }; d",
            "a?; b?; c?; d",
        ),
        (
            "cat <<EOF\nsudo x\nEOF\na | b; c | tee log; d &",
            "cat?; a?; b?; c; d?",
        ),
        (
            "a ${{ x && 'y z' }} $(b | c \")\")",
            "a '${{ x && '\\''y z'\\'' }}' '$(b | c \")\")'",
        ),
    ] {
        assert_eq!(calls(script), expected, "{script}");
    }
}

#[test]
fn a_script_that_is_cut_anywhere_is_still_read() {
    let script = "é=\"$(ü '`\\é')\" if [[ ${é:-é} ]]; then x=(1); case é in é) <<é\n f() { `é`";
    for (end, _) in script.char_indices() {
        assert!(calls(&format!("first\n{}", &script[..end])).starts_with("first"));
    }
    assert_eq!(calls(&"( { if ".repeat(10_000)), "");
}
