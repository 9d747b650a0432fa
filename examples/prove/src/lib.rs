//! An example runner for Perl's `t/*.t` files, which print TAP.
//!
//! Each assertion and each subtest is a case. TAP does not name files, so a shell script runs
//! each file by itself and prints marker lines around its output.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Outcome, Output, Places, Project, Report,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::{path, repo, report, roles, script, tap};

const TEST_FILES: &str = "t/**/*.t";
const MANIFESTS: &str = "{cpanfile,Makefile.PL,Build.PL,dist.ini}";
/// Every file gets an extra case of this name, which fails if the file dies between assertions.
const COMPLETION_CASE_NAME: &str = "runs to its end";

/// This script runs the files that are its arguments. It indents their output by one space, so that
/// nothing a test prints can be mistaken for a marker.
const DRIVER: &str = r#"
status=0
for file; do
    echo "FILE $file"
    perl -Ilib "./$file" >"$TMPDIR/output" 2>&1
    file_status=$?
    awk '{ print " " $0 }' "$TMPDIR/output"
    echo "EXIT $file_status"
    [ $file_status = 0 ] || status=1
done
echo "DONE $#"
exit $status
"#;
/// The host keeps the markers and the indented TAP results, however long the output is.
const RESULT_LINES: &str = r"^(FILE |EXIT |DONE | (not )?ok\b| 1\.\.\d)";

struct Prove;
patchproof_sdk::export_runner!(Prove);

impl Guest for Prove {
    fn detect() -> Vec<Project> {
        let mut roots = repo::outermost_project_folders(MANIFESTS);
        if roots.is_empty() {
            roots.push(String::new());
        }
        roots
            .iter()
            .filter(|root| repo::has(root, TEST_FILES))
            .map(|root| repo::project(root, MANIFESTS, Confidence::Likely, "it has t/*.t files"))
            .collect()
    }

    /// Installs nothing. A user who needs CPAN modules installs them with the `setup` setting in
    /// patchproof.toml, and `PERL5LIB` lets the tests find them.
    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        let library_folder = format!("{}/lib/perl5", places.environment);
        Setup {
            inputs: repo::globs_in(&project.root, &[MANIFESTS]),
            variables: script::variables(&[("PERL5LIB", &library_folder)]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        changes
            .iter()
            .map(|change| classify_change(&project.root, change))
            .collect()
    }

    fn invoke(project: Project, _: Settings, _: Places, selection: Selection) -> Invocation {
        let files = script::test_files(&project.root, &[TEST_FILES], &selection);
        let line = format!("set -- {}\n{DRIVER}", script::quote_all(files));
        script::streaming(&line, RESULT_LINES)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let mut report = report::empty();
        let mut current_file = String::new();
        let mut file_output = String::new();
        let mut finished_file_count = 0;
        let mut has_ended = false;

        for line in output.text.lines() {
            match line.split_once(' ') {
                Some(("FILE", name)) => {
                    current_file = path::join(&project.root, name);
                    file_output.clear();
                }
                // An indented line was printed by the test file.
                Some(("", text)) => file_output += &format!("{text}\n"),
                Some(("EXIT", status)) => {
                    finished_file_count += 1;
                    add_file_results(&mut report, &current_file, &file_output, status == "0");
                }
                Some(("DONE", count)) => has_ended = count == finished_file_count.to_string(),
                _ => {}
            }
        }
        report::finish(report, has_ended, &output)
    }
}

fn classify_change(root: &str, change: &Change) -> Split {
    let test_folder = path::join(root, "t");
    let is_tests = change.path.ends_with(".t");
    let is_support = path::relative(&test_folder, &change.path).is_some();

    let role = roles::role(root, &change.path, is_tests, is_support);
    // The host has no grammar for Perl, so we do not say where each test is written.
    roles::split(change, role, |_| Vec::new())
}

/// Adds the cases of one test file to the report, or a build failure if it never got to a test.
fn add_file_results(report: &mut Report, file: &str, output: &str, has_succeeded: bool) {
    // A file that dies before `done_testing` prints no plan. Adding one lets us read its cases.
    let (mut cases, matches_plan) = tap::parse(output)
        .or_else(|| tap::parse(&format!("{output}1..0")))
        .unwrap_or_default();

    // Perl's error messages end with "at FILE line N."
    let find_error = || report::build_failure(file, output, |line| line.contains(" line "));
    if cases.is_empty() && !has_succeeded {
        report.build_failures.push(find_error());
        return;
    }

    let has_failed_case = cases.iter().any(|case| case.outcome == Outcome::Failed);
    let has_unexplained_failure = !has_succeeded && !has_failed_case;
    let mut completion_case = Case {
        id: String::new(),
        file: String::new(),
        name: COMPLETION_CASE_NAME.into(),
        outcome: Outcome::Passed,
        message: String::new(),
    };
    if !matches_plan || has_unexplained_failure {
        completion_case.outcome = Outcome::Failed;
        completion_case.message = find_error().message;
    }
    cases.push(completion_case);

    for case in cases {
        report.cases.push(Case {
            id: format!("{file}::{}", case.name),
            file: file.to_owned(),
            ..case
        });
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{
        check_damage, check_lost_cases, output, places, project, repository,
    };

    use super::*;

    const SAMPLE: &str = "\
FILE t/a.t
 ok 1 - doubles
 not ok 2 - adds
 1..2
EXIT 1
FILE t/b.t
 ok 1 - halves
 1..1
EXIT 0
DONE 2";

    fn parse(output: &Output) -> Report {
        Prove::parse(project(), places(), Selection::All, output.clone())
    }

    #[test]
    fn each_distribution_with_tests_is_a_project() {
        repository(&[("a/cpanfile", ""), ("a/t/one.t", ""), ("b/cpanfile", "")]);
        let roots: Vec<_> = Prove::detect()
            .into_iter()
            .map(|project| project.root)
            .collect();
        assert_eq!(roots, ["a"]);
    }

    #[test]
    fn a_file_that_dies_fails_and_one_that_never_starts_is_a_build_failure() {
        let text = "\
FILE t/a.t
 ok 1 - one
 Died at t/a.t line 4.
EXIT 255
FILE t/b.t
 syntax error
EXIT 255
DONE 2";
        let report = parse(&output(text, 1));
        let cases: Vec<_> = report
            .cases
            .iter()
            .map(|case| (case.id.as_str(), case.outcome))
            .collect();

        assert!(report.complete);
        assert_eq!(
            cases,
            [
                ("t/a.t::one", Outcome::Passed),
                ("t/a.t::runs to its end", Outcome::Failed)
            ]
        );
        assert_eq!(report.build_failures[0].path, "t/b.t");
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse);
    }
}
