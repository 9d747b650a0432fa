//! Finds the rules of a Makefile that run its tests, which may hold what those tests expect.

mod definitions;
mod test_programs;
pub mod test_targets;

use patchproof_sdk::roles::text_of;
use patchproof_sdk::runner::{Change, Role};

use crate::halves::{self, Region, lines_with_ranges, with_space_before};

/// Returns the role of a Makefile.
pub fn role(change: &Change) -> Role {
    let both_versions = format!("{}\n{}", text_of(&change.base), text_of(&change.patched));
    let rules = test_rules(&both_versions);
    let is_for_tests = |variable: &str| {
        let uses = use_count(&rules, variable);
        is_named_for_tests(&variable.to_lowercase())
            || (uses > 0 && uses == use_count(&both_versions, variable))
    };
    halves::role_without_names(change, |source| {
        let mut regions = assignments(source);
        regions.retain(|assignment| is_for_tests(&assignment.name));
        regions.extend(find_regions(source));
        regions
    })
}

fn use_count(text: &str, variable: &str) -> usize {
    let references = ["$(", "${"]
        .into_iter()
        .flat_map(|opening| text.split(opening).skip(1));
    references
        .filter_map(|reference| reference.strip_prefix(variable))
        .filter(|rest| rest.starts_with([')', '}', ':']))
        .count()
}

/// Returns a region for each assignment, which is named after its variable.
fn assignments(source: &str) -> Vec<Region> {
    let mut regions: Vec<Region> = Vec::new();
    let mut is_continued = false;
    for (line, range) in lines_with_ranges(source) {
        if is_continued && let Some(assignment) = regions.last_mut() {
            assignment.range.end = range.end;
        } else if let Some(variable) = assigned_variable(line) {
            regions.push(Region::tests(
                "",
                variable,
                with_space_before(source, range),
            ));
        } else {
            continue;
        }
        is_continued = line.ends_with('\\');
    }
    regions
}

fn assigned_variable(line: &str) -> Option<&str> {
    let (left, _) = line.trim_start_matches("export ").split_once('=')?;
    let name = left.trim_end_matches([' ', '\t', ':', '+', '?']);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_name.then_some(name)
}

/// Returns the text of the rules that run tests.
fn test_rules(makefile: &str) -> String {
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
    (is_named_for_tests(target) && !is_assignment).then_some(target)
}

fn is_named_for_tests(name: &str) -> bool {
    let mut words = name.split(['-', '_', ' ', '\t']);
    words.any(|word| matches!(word, "test" | "tests" | "check"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::halves::tests::describe;

    #[test]
    fn a_variable_is_for_tests_if_only_they_use_it_or_its_name_says_so() {
        for (makefile, expected) in [
            ("SUM := a \\\n\t1\ntest:\n\tsh t.sh $(SUM)", "support"),
            ("TESTS = 1\nclean:\n\trm $(TESTS)", "support"),
            (
                "SUM = 1\ntest:\n\tsh t.sh $(SUM)\nall:\n\tcc ${SUM}",
                "code",
            ),
            ("CFLAGS = 1", "code"),
        ] {
            let patched = makefile.replace('1', "2");
            assert_eq!(describe(role, makefile, &patched), expected, "{makefile}");
        }
    }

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
