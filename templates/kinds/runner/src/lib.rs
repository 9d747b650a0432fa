//! A runner for shell scripts: each `tests/test_*.sh` is one test, which passes if it exits with 0.
//!
//! Change the five calls to suit your framework. `vendor/wit/runner.wit` documents each of them.

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::{path, repo, report, roles, script, tap};

const TEST_FILES: &str = "tests/**/test_*.sh";

/// This script runs the files that are its arguments, and prints their results as TAP.
const DRIVER: &str = r#"
status=0
echo "1..$#"
for file; do
    if output=$(sh "./$file" 2>&1); then
        echo "ok - $file"
    else
        echo "not ok - $file"
        printf '%s\n' "$output" | sed 's/^/# /'
        status=1
    fi
done
exit $status
"#;

struct Runner;
patchproof_sdk::export_runner!(Runner);

impl Guest for Runner {
    /// Returns the projects in the repository that this runner can test.
    fn detect() -> Vec<Project> {
        if !repo::has("", TEST_FILES) {
            return Vec::new();
        }
        vec![Project {
            root: String::new(),
            confidence: Confidence::Likely,
            reason: format!("there are files like {TEST_FILES}"),
            uses: Vec::new(),
        }]
    }

    /// Says how to install the dependencies. Shell scripts have none. If your framework does, put
    /// the commands in `install`, and globs for the files that they read in `inputs`.
    fn prepare(_: Project, _: Settings, _: Places) -> Setup {
        Setup::default()
    }

    /// Says which changed files are tests. The host applies only those changes to the old code, to
    /// check that a new test fails without the fix.
    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        changes
            .iter()
            .map(|change| classify_change(&project.root, change))
            .collect()
    }

    /// Returns the command that runs the selected tests. The host runs it in its sandbox.
    fn invoke(project: Project, _: Settings, _: Places, selection: Selection) -> Invocation {
        let files = script::test_files(&project.root, &[TEST_FILES], &selection);
        let line = format!("set -- {}\n{DRIVER}", script::quote_all(files));
        script::streaming(&line, tap::RESULT_LINES)
    }

    /// Reads the results from what that command printed.
    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (mut cases, has_ended) = tap::parse(&output.text).unwrap_or_default();
        // The driver names each case after its file.
        for case in &mut cases {
            case.file = path::join(&project.root, &case.name);
        }

        let report = Report {
            cases,
            ..report::empty()
        };
        report::finish(report, has_ended, &output)
    }
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_tests = file_name.starts_with("test_") && file_name.ends_with(".sh");
    let is_support = false;
    let role = roles::role(root, &change.path, is_tests, is_support);

    // Here each file is one test. If your files hold several, return where each one is written, for
    // example with `patchproof_sdk::outline`. Otherwise a renamed test counts as lost.
    roles::split(change, role, |_source| Vec::new())
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases, places, project, repository};

    use super::*;

    /// Replace this with your framework's output for a run with one pass and one failure.
    const SAMPLE: &str = "1..2\nok - tests/test_double.sh\nnot ok - tests/test_add.sh";

    fn parse(output: &Output) -> Report {
        Runner::parse(project(), places(), Selection::All, output.clone())
    }

    #[test]
    fn a_project_needs_a_test_file() {
        repository(&[("tests/helper.sh", "")]);
        assert!(Runner::detect().is_empty());

        repository(&[("tests/test_add.sh", "")]);
        assert_eq!(Runner::detect().len(), 1);
    }

    #[test]
    fn a_damaged_report_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse);
    }
}
