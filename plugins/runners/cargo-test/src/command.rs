//! Makes the shell script that builds, lists and runs the tests, with a marker line between the
//! steps. The `results` module explains why it needs all three.

use patchproof_sdk::runner::Selection;
use patchproof_sdk::script::{filter_if_it_fits, quote, quote_all};

use crate::arguments::{Arguments, is_among};
use crate::results::{BUILT_MARKER, LISTED_MARKER};
use crate::selection::{self, Subset};
use crate::test_name;

const BUILD_FLAGS: &str = "--no-run --message-format=json-render-diagnostics";
/// Cargo prints this once it has tried to build, and not if it refuses its arguments.
const BUILD_ATTEMPT_MARKER: &str = r#""reason":"build-finished""#;

struct Run<'a> {
    /// This is the start of every Cargo command.
    cargo_test: String,
    arguments: &'a Arguments,
    selection: &'a Selection,
}

/// Returns the script for the workspace at `root`. It may write to the folder `exchange`.
pub fn test_script(
    root: &str,
    arguments: &Arguments,
    selection: &Selection,
    exchange: &str,
) -> String {
    let run = Run {
        cargo_test: format!(
            "{} --no-fail-fast --color=never",
            arguments.cargo_test(root)
        ),
        arguments,
        selection,
    };
    if arguments.has_few_targets() || *selection == Selection::All {
        return run.on_all_targets();
    }
    match selection::subset(root, selection) {
        None => run.on_all_targets(),
        Some(subset) if subset.target_flags.is_empty() => {
            format!("echo {BUILT_MARKER}; echo {LISTED_MARKER}; echo no selected file exists")
        }
        Some(subset) => format!(
            "{}\n{}",
            run.on_subset(&subset, exchange),
            run.on_all_targets()
        ),
    }
}

impl Run<'_> {
    fn on_all_targets(&self) -> String {
        let cargo_test = &self.cargo_test;
        let build_targets = self.arguments.targets_to_build();
        let libtest_arguments = self.libtest_arguments(self.name_filters());

        let mut run_targets = quote_all(&self.arguments.targets);
        let mut list_targets = run_targets.clone();
        if run_targets.is_empty() {
            list_targets = "--tests".into();
            if !self.may_have_doctests() {
                run_targets = "--tests".into();
            }
        }
        let list = if self.arguments.has_only_doctests() {
            "true".into()
        } else {
            format!("{cargo_test} {list_targets} -- --list {libtest_arguments}")
        };

        format!(
            "{cargo_test} {build_targets} {BUILD_FLAGS} || exit; echo {BUILT_MARKER}; \
             {list}; echo {LISTED_MARKER}; exec {cargo_test} {run_targets} -- {libtest_arguments}"
        )
    }

    /// Returns lines that run `subset` and exit. They do nothing if Cargo refuses its targets, as it
    /// does for one that requires a feature, or whose package is not tested.
    fn on_subset(&self, subset: &Subset, exchange: &str) -> String {
        let cargo_test = format!("{} {}", self.cargo_test, quote_all(&subset.target_flags));
        let log = quote(&format!("{exchange}/build.log"));
        let mut filters = self.name_filters();
        if filters.is_empty() {
            filters.extend(subset.filters.iter().map(String::as_str));
        }
        let libtest_arguments = self.libtest_arguments(filters);

        // Cargo refuses `--doc` beside any other target, and runs no doctest if one is given.
        let mut run_doctests = String::new();
        if !subset.doctest_filters.is_empty() && self.arguments.targets.is_empty() {
            let filters = subset.doctest_filters.iter().map(String::as_str);
            let libtest_arguments = self.libtest_arguments(filters.collect());
            run_doctests = format!("{} --doc -- {libtest_arguments} || exit", self.cargo_test);
        }

        format!(
            "{cargo_test} {BUILD_FLAGS} >{log} 2>&1; status=$?
            if grep -q '{BUILD_ATTEMPT_MARKER}' {log}; then
                cat {log}; [ $status = 0 ] || exit $status; echo {BUILT_MARKER}
                {cargo_test} -- --list {libtest_arguments}; echo {LISTED_MARKER}
                {cargo_test} -- {libtest_arguments}; status=$?
                {run_doctests}
                exit $status
            fi"
        )
    }

    fn name_filters(&self) -> Vec<&str> {
        let Selection::Named(tests) = self.selection else {
            return Vec::new();
        };
        tests
            .iter()
            .map(|test| test_name::filter_for(&test.name))
            .collect()
    }

    fn may_have_doctests(&self) -> bool {
        match self.selection {
            Selection::Named(tests) => tests.iter().any(|test| test_name::is_doctest(&test.name)),
            _ => true,
        }
    }

    fn libtest_arguments(&self, mut filters: Vec<&str>) -> String {
        let mut words = self.arguments.libtest.clone();
        if matches!(self.selection, Selection::Named(_)) {
            // On one thread, libtest prints a test's name before running it, so we can tell which
            // test caused a crash.
            words.retain(|word| !is_among(&["--test-threads"], word));
            words.push("--test-threads=1".into());
        }
        // A filter is only a part of a name, so it would match nothing exactly.
        if words.iter().any(|word| word == "--exact") {
            filters.clear();
        }
        // A script repeats the filters up to five times, and must still fit one argument.
        let filters = quote_all(filters);
        let do_filters_fit = !filter_if_it_fits(filters.repeat(2)).is_empty();
        let filters = if do_filters_fit { &filters } else { "" };
        format!("{} {filters}", quote_all(words))
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::runner::TestName;
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::arguments::tests::words;

    /// Returns the flags after `--color=never` of each Cargo command.
    fn commands(line: &str, selection: &Selection) -> Vec<String> {
        repository(&[("Cargo.toml", "package.name = 'calc'"), ("tests/a.rs", "")]);
        let script = test_script("", &Arguments::parse(&words(line)), selection, "/x");
        let script = script.replace(BUILD_FLAGS, "BUILD").replace('\'', "");
        let tails = script.split("--color=never").skip(1);
        let flags = tails.filter_map(|tail| tail.split([';', '|', '>']).next());
        flags.map(|flags| words(flags).join(" ")).collect()
    }

    #[test]
    fn given_targets_are_neither_widened_nor_replaced() {
        let selection = Selection::Files(words("tests/a.rs"));

        assert_eq!(
            commands("--lib -- --skip slow", &selection),
            [
                "--lib BUILD",
                "--lib -- --list --skip=slow",
                "--lib -- --skip=slow"
            ]
        );
        assert_eq!(commands("--doc", &selection), ["--lib BUILD", "--doc --"]);
    }

    #[test]
    fn a_named_test_runs_in_its_target_or_else_in_all() {
        let selection = Selection::Named(vec![TestName {
            file: "tests/a.rs".into(),
            name: "adds".into(),
            except: Vec::new(),
        }]);

        let narrowed = commands("--all-targets -- --test-threads 4", &selection);
        let exact = commands("-- --exact", &selection);

        assert_eq!(narrowed[2], "--test=a -- --test-threads=1 adds");
        assert_eq!(narrowed[5], "--all-targets -- --test-threads=1 adds");
        assert_eq!(exact[5], "--tests -- --exact --test-threads=1");
    }
}
