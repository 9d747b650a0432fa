//! Reads the results of the tests inside a GoogleTest program, from CTest's verbose output.
//!
//! To CTest the whole program is one test, so an old failure in it would hide a new one.

use std::collections::BTreeMap;

use patchproof_sdk::runner::Outcome;

/// This regular expression matches the lines that the host must keep in a long output.
pub const RESULT_LINES: &str = r"^ +Start +\d+: |^\d+: .*\[ +(RUN|OK|FAILED|SKIPPED) +\] ";
const START_MARKER: &str = "[ RUN      ] ";
const END_MARKERS: &[(&str, Outcome)] = &[
    ("[       OK ] ", Outcome::Passed),
    ("[  FAILED  ] ", Outcome::Failed),
    ("[  SKIPPED ] ", Outcome::Skipped),
];

/// One test inside a program.
pub struct InnerTest<'a> {
    pub name: &'a str,
    /// This is `Interrupted` if the program died during the test.
    pub outcome: Outcome,
    pub printed: String,
}

/// Returns the inner tests by the name under which CTest ran their program.
pub fn parse(text: &str) -> BTreeMap<&str, Vec<InnerTest<'_>>> {
    let mut program_by_number = BTreeMap::new();
    let mut tests_by_program: BTreeMap<&str, Vec<InnerTest>> = BTreeMap::new();
    for line in text.lines() {
        // CTest puts a test's number in front of each line that the test prints.
        let (prefix, rest) = line.split_once(": ").unwrap_or_default();
        if let Some(number) = prefix.trim_start().strip_prefix("Start ") {
            program_by_number.insert(number.trim_start(), rest);
        } else if let Some(program) = program_by_number.get(prefix) {
            read_line(tests_by_program.entry(program).or_default(), rest);
        }
    }
    tests_by_program
}

fn read_line<'a>(tests: &mut Vec<InnerTest<'a>>, line: &'a str) {
    if let Some((_, name)) = line.split_once(START_MARKER) {
        tests.push(InnerTest {
            name,
            outcome: Outcome::Interrupted,
            printed: String::new(),
        });
    } else if let Some(test) = tests.last_mut()
        && test.outcome == Outcome::Interrupted
    {
        match END_MARKERS.iter().find(|(marker, _)| line.contains(marker)) {
            Some((_, outcome)) => test.outcome = *outcome,
            // A place alone is never taken for the cause, which is on the next line.
            None => test
                .printed
                .extend([line.trim_end_matches(": Failure"), "\n"]),
        }
    }
}
