//! Finds the cause of a failure in a program's plain output.
//!
//! The host shows the start of a message as the cause. Use this module where a framework gives only
//! a log, which may open with banners, progress and counts.

use crate::colour::uncoloured;

const MAX_EXCERPT_CHARS: usize = 3000;
const MAX_EARLIER_LINES: usize = 10;
const MAX_EARLIER_LINE_CHARS: usize = 100;

/// These are in lower case. A line with one of them states what went wrong.
const ASSERTION_MARKERS: &[&str] = &[
    "assertion",
    "asserting",
    "expected",
    "got:",
    "got ",
    "want ",
    "panic:",
    "fatal error",
    "error:",
    "error[",
    "data race",
    "sanitizer",
    "segmentation fault",
];
/// These are in lower case. A line with one of them at least tells of a failure.
const FAILURE_MARKERS: &[&str] = &["fail", "error", "leak", "abort", "wrong", "mismatch"];
/// With these, a line reports progress, a pass, or only that some command has failed.
const BANNER_PREFIXES: &[&str] = &[
    "> ",
    "ok ",
    "PASS",
    "FAIL\t",
    "[ ",
    "[--",
    "[==",
    "===",
    "---",
    "⎯",
    "✓",
    "✔",
    "make:",
    "make[",
    "npm ",
    "exit status ",
    "error: test failed",
    "error: 1 target",
    "Node.js v",
    "Traceback ",
    "<?xml",
    "<test",
    "</",
];
/// A line that has only these words and numbers is a summary.
const SUMMARY_WORDS: &str = "and assertion check error example fail failed failing failure in of \
    ok out pass passed passing ran run s skip skipped suite test total";

/// How well a line serves as the cause. A later variant is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Banner,
    Ordinary,
    Failure,
    Assertion,
    Exception,
}

/// Returns the part of `log` that explains a failure, with the cause on its first line.
///
/// The cause is the first exception, or else the first assertion, or else the first line that
/// mentions a failure. If there is none of these, it is the last line that is not a banner.
pub fn excerpt(log: &str) -> String {
    let log = uncoloured(log);
    let lines: Vec<&str> = log.lines().collect();
    let ranks: Vec<Rank> = lines.iter().map(|line| rank(line)).collect();

    let start = match ranks.iter().max() {
        None | Some(Rank::Banner) => None,
        Some(Rank::Ordinary) => ranks.iter().rposition(|rank| *rank == Rank::Ordinary),
        Some(best) => ranks.iter().position(|rank| rank == best),
    };
    let Some(start) = start else {
        let message = format!("it failed without saying why\n{}", log.trim());
        return format!("{:.MAX_EXCERPT_CHARS$}", message.trim_end());
    };

    let mut excerpt = format!("{:.MAX_EXCERPT_CHARS$}", lines[start..].join("\n").trim());
    let earlier_lines = &lines[start.saturating_sub(MAX_EARLIER_LINES)..start];
    if earlier_lines.iter().any(|line| !line.trim().is_empty()) {
        excerpt += "\n[printed before that]";
        for line in earlier_lines {
            excerpt += &format!("\n{line:.MAX_EARLIER_LINE_CHARS$}");
        }
    }
    excerpt
}

/// Tells whether any line of `log` speaks of a failure, other than in a banner or a count.
pub fn mentions_failure(log: &str) -> bool {
    log.lines().any(|line| rank(line) > Rank::Ordinary)
}

fn rank(line: &str) -> Rank {
    let line = line.trim();
    let lower_case = line.to_lowercase();
    let has_any = |markers: &[&str]| markers.iter().any(|marker| lower_case.contains(marker));

    if is_banner(line) || is_summary(&lower_case) || is_location(line) {
        Rank::Banner
    } else if names_exception(line) {
        Rank::Exception
    } else if has_any(ASSERTION_MARKERS) {
        Rank::Assertion
    } else if has_any(FAILURE_MARKERS) {
        Rank::Failure
    } else {
        Rank::Ordinary
    }
}

fn is_banner(line: &str) -> bool {
    !line.contains(char::is_alphanumeric)
        || BANNER_PREFIXES
            .iter()
            .any(|prefix| line.starts_with(prefix))
}

/// Recognises lines such as `3 checks, 0 failures` and `failed (errors=1)`.
fn is_summary(lower_case: &str) -> bool {
    let mut words = lower_case
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .peekable();
    let is_summary_word = |word: &str| {
        SUMMARY_WORDS
            .split(' ')
            .any(|known| word == known || word.strip_suffix('s') == Some(known))
    };
    words.peek().is_some() && words.all(is_summary_word)
}

/// Recognises a path alone and a frame of a stack.
fn is_location(line: &str) -> bool {
    let is_path = !line.contains(' ') && line.contains('/');
    is_path || line.starts_with("at ") || line.starts_with("File \"")
}

/// Recognises lines such as `ValueError: no rate` and `AssertionError [ERR_ASSERTION]: 1 == 2`.
fn names_exception(line: &str) -> bool {
    let name = line.split([':', '[']).next().unwrap_or_default().trim_end();
    !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_line_that_tells_of_the_failure() {
        for (log, expected_cause) in [
            ("3 checks, 0 failures\nno database\n", "no database"),
            (
                "sh check.sh\n-1 != 5\nmake: *** [Makefile:2: test] Error 1\n",
                "-1 != 5",
            ),
            (
                "=== suite ===\nPASS handles errors\nFAIL sums: -1\ncleaning up\n1 failed\n",
                "FAIL sums: -1",
            ),
            (
                "FAIL: test_add (t.T.test_add)\nTraceback (most recent call last):\n  \
                 File \"t.py\", line 4\n    check(expected)\nAssertionError: -1 != 5\n\n\
                 Ran 1 test in 0.001s\nFAILED (failures=1)\n",
                "AssertionError: -1 != 5",
            ),
            (
                "/tree/a.js:1\nthrow new Error('no log')\n^\n\n\u{1b}[31mError: no log\u{1b}[0m\n    \
                 at /tree/a.js:1:7\n\nNode.js v20.20.2\n",
                "Error: no log",
            ),
            (
                "check: check.c:4: main: Assertion `add(2, 3) == 5' failed.\n",
                "check: check.c:4: main: Assertion `add(2, 3) == 5' failed.",
            ),
            ("2 tests, 1 failure\n", "it failed without saying why"),
            ("", "it failed without saying why"),
        ] {
            assert_eq!(excerpt(log).lines().next(), Some(expected_cause), "{log}");
        }
    }

    #[test]
    fn the_lines_around_the_cause_are_kept() {
        assert_eq!(
            excerpt("connecting\nError: refused\n  at a.js:1"),
            "Error: refused\n  at a.js:1\n[printed before that]\nconnecting"
        );
    }
}
