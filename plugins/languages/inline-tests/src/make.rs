//! Finds the rules of a Makefile that run its tests, which may hold what those tests expect.

use patchproof_sdk::runner::{Change, Role};

use crate::halves::{self, Region, lines_with_ranges, with_space_before};

/// Returns the role of a Makefile.
pub fn role(change: &Change) -> Role {
    halves::role_without_names(change, find_regions)
}

/// Returns the text of the rules that run tests.
pub fn test_rules(makefile: &str) -> String {
    let regions = find_regions(makefile).into_iter();
    regions.map(|region| &makefile[region.range]).collect()
}

fn find_regions(source: &str) -> Vec<Region> {
    let mut regions: Vec<Region> = Vec::new();
    let mut is_in_test_rule = false;
    for (line, range) in lines_with_ranges(source) {
        if line.starts_with('\t') {
            if is_in_test_rule && let Some(rule) = regions.last_mut() {
                rule.range.end = range.end;
            }
        } else if !line.is_empty() && !line.starts_with('#') {
            let target = test_target(line);
            is_in_test_rule = target.is_some();
            let range = with_space_before(source, range);
            regions.extend(target.map(|target| Region::tests("", target, range)));
        }
    }
    regions.push(Region::end_of("", source.len()));
    regions
}

/// Returns the target of a line such as `test-unit: calc`.
fn test_target(line: &str) -> Option<&str> {
    let (target, rest) = line.split_once(':')?;
    let is_assignment = target.contains('=') || rest.starts_with('=');
    let mut words = target.trim().split(['-', '_']);
    let is_test = words.any(|word| matches!(word, "test" | "tests" | "check"));
    (is_test && !is_assignment).then_some(target)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::halves::tests::describe;

    #[test]
    fn a_rule_that_tests_is_split_from_one_that_builds() {
        let makefile =
            |flag, sum| format!("calc:\n\tcc {flag}\ntest: calc\n\t[ $$(./calc) = {sum} ]\n");
        let base = makefile("-O0", 5);

        assert_eq!(describe(role, &base, &makefile("-O0", -1)), "support");
        assert_eq!(describe(role, &base, &makefile("-O2", 5)), "code");
        assert_eq!(
            describe(role, &base, &makefile("-O2", -1)),
            format!("{}|{}", makefile("-O0", -1), makefile("-O2", 5))
        );
    }
}
