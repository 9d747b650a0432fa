//! Finds the tests that a C or C++ file keeps behind a line such as `#ifdef SELF_TEST`.

use patchproof_sdk::runner::{Change, Role};

use crate::halves::{self, Region, lines_with_ranges, with_space_before};

const EXTENSIONS: &[&str] = &[".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"];

pub fn is_source(file: &str) -> bool {
    EXTENSIONS.iter().any(|extension| file.ends_with(extension))
}

/// Returns the role of a source file that is not named as a test.
pub fn role(change: &Change) -> Role {
    halves::role_without_names(change, find_regions)
}

/// Tells whether `source` has a block that only tests turn on.
pub fn has_test_block(source: &str) -> bool {
    find_regions(source).iter().any(|region| region.holds_tests)
}

fn find_regions(source: &str) -> Vec<Region> {
    let mut regions = vec![Region::end_of("", source.len())];
    // This has an entry for each open condition, with its start if it is the one for tests.
    let mut open_conditions: Vec<Option<usize>> = Vec::new();

    for (line, range) in lines_with_ranges(source) {
        let directive = line
            .trim_start()
            .strip_prefix('#')
            .unwrap_or_default()
            .trim();
        if directive.starts_with("if") {
            let is_in_tests = open_conditions.iter().any(Option::is_some);
            let starts_tests = !is_in_tests && is_test_condition(directive);
            open_conditions.push(starts_tests.then_some(range.start));
        } else if directive.starts_with("el") {
            // The other branch is code, and the two cannot be moved apart.
            open_conditions.pop();
            open_conditions.push(None);
        } else if directive.starts_with("endif")
            && let Some(Some(start)) = open_conditions.pop()
        {
            let range = with_space_before(source, start..range.end);
            regions.push(Region::tests("", "", range));
        }
    }
    regions
}

fn is_test_condition(directive: &str) -> bool {
    let is_negated = directive.starts_with("ifndef") || directive.contains('!');
    let mut words = directive.split(|c: char| !c.is_alphanumeric());
    !is_negated
        && words.any(|word| matches!(word, "TEST" | "TESTS" | "TESTING" | "SELFTEST" | "UNITTEST"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::halves::tests::describe;

    #[test]
    fn only_a_block_that_tests_turn_on_is_a_test() {
        for (block, expected) in [
            ("#ifdef SELF_TEST\n#if A\n#endif\nf(1);\n#endif", "support"),
            ("#ifndef SELF_TEST\nf(1);\n#endif", "code"),
            ("#ifdef TEST\n#else\nf(1);\n#endif", "code"),
            ("#if LATEST\nf(1);\n#endif", "code"),
        ] {
            assert_eq!(describe(role, block, &block.replace('1', "2")), expected);
        }
    }
}
