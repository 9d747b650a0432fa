//! Makes the one line that a report shows for a failure.
//!
//! A runner should put the cause first in its message, but a message can be any program's output.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

const MAX_CAUSE_BYTES: usize = 200;
/// No more than this many lines are joined to the first.
const MAX_JOINED_LINES: usize = 12;

/// This matches a trimmed line that says nothing about what went wrong.
static BANNER: LazyLock<Regex> = text::pattern!(
    r"(?x)
    ^[^\p{L}\p{N}]*$                        # a rule, or nothing
    | ^[=_*⎯-]{3}.*[=_*⎯-]{3}$              # a heading between two rules
    | ^(?i:failed|failure|error)!?$
    | ^Traceback\x20
    | ^</?(\?xml|testsuite|testcase|failure|error|stackTrace|system-)
    | ^[\w.:@/-]*/[\w.@-]+(:\d+)*:?$        # a path
    | ^[\w-]+\.\w+(:\d+)+:?(\x20Failure)?$  # a file's name and a line
    "
);
/// This matches the start of a stack, or of a remark of ours such as `[12 bytes left out]`.
static END_OF_CAUSE: LazyLock<Regex> =
    text::pattern!(r#"^(at \S|File "|\[(printed before that|\d+ bytes left out)\])"#);
/// This matches a line that gives one side of a comparison.
static COMPARED_VALUE: LazyLock<Regex> =
    text::pattern!(r"^(?i:expected|received|actual|got|want)( [a-z]+)? *: +\S");

/// Returns the first line of `message` that is no banner, with the lines that complete it.
pub(super) fn cause_of(message: &str) -> String {
    let mut lines = message
        .lines()
        .map(str::trim)
        .skip_while(|line| BANNER.is_match(line));
    let Some(first_line) = lines.next() else {
        return text::first_line(message, MAX_CAUSE_BYTES);
    };
    let later_lines = lines
        .filter(|line| !line.is_empty())
        .take_while(|line| !END_OF_CAUSE.is_match(line))
        .take(MAX_JOINED_LINES);

    let mut cause = first_line.to_owned();
    // A line that ends in a colon only announces what follows.
    if first_line.ends_with(':') {
        for word in later_lines.flat_map(str::split_whitespace) {
            cause.extend([" ", word]);
        }
    } else {
        for value in later_lines.take_while(|line| COMPARED_VALUE.is_match(line)) {
            cause.extend(["; ", value]);
        }
    }
    text::truncate(&cause, MAX_CAUSE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::cause_of;

    #[test]
    fn a_cause_that_ends_in_a_colon_continues_on_the_next_lines() {
        assert_eq!(cause_of("not equal:\n\n  1 !== 2"), "not equal: 1 !== 2");
        assert_eq!(
            cause_of("not equal:\n1 !== 2\n at a.x:3"),
            "not equal: 1 !== 2"
        );
        assert_eq!(cause_of("1 is not 2\n  at a.x:3"), "1 is not 2");
    }

    #[test]
    fn the_compared_values_are_part_of_the_cause() {
        let message = "Error: expect(received).toBe(expected) // Object.is equality\n\n\
                       Expected: 5\nReceived: -1\n    at Object.toBe (a.test.js:2:38)";
        assert_eq!(
            cause_of(message),
            "Error: expect(received).toBe(expected) // Object.is equality; Expected: 5; Received: -1"
        );
    }

    #[test]
    fn a_banner_a_path_or_markup_is_never_the_cause() {
        for opening in [
            "Failed",
            "==========",
            "⎯⎯⎯ Unhandled Rejection ⎯⎯⎯",
            "file:///tree/test/sum.js:3",
            "sum_test.cc:5: Failure",
            "<?xml version=\"1.0\"?>\n<testsuite tests=\"1\">",
        ] {
            assert_eq!(cause_of(&format!("{opening}\n-1 is not 5")), "-1 is not 5");
        }
    }

    #[test]
    fn a_cause_that_only_resembles_a_banner_is_kept() {
        for cause in ["<5> expected but was <-1>", "a_test.go:9: got 1", "-1 != 5"] {
            assert_eq!(cause_of(&format!("{cause}\nmore")), cause);
        }
        assert_eq!(cause_of("Failed"), "Failed");
    }
}
