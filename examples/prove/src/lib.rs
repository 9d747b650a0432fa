//! A runner for Perl's `t/*.t` files, which print TAP. Each top-level assertion or subtest is a case.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Outcome, Output, Places, Project, Report,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::{path, repo, report, roles, script, tap};

const TEST_FILES: &str = "t/**/*.t";
const MANIFESTS: &str = "{cpanfile,Makefile.PL,Build.PL,dist.ini}";
/// A case that every file has, so that one which dies between two assertions fails.
const ENDS: &str = "runs to its end";

/// Runs the files that are its arguments, with a mark before and after each. Tests cannot print a
/// mark by chance, as their lines are indented.
const DRIVER: &str = r#"
status=0
for file; do
    echo "FILE $file"
    perl -Ilib "./$file" >"$TMPDIR/said" 2>&1
    ended=$?
    awk '{ print " " $0 }' "$TMPDIR/said"
    echo "EXIT $ended"
    [ $ended = 0 ] || status=1
done
echo "DONE $#"
exit $status
"#;

struct Prove;
patchproof_sdk::export_runner!(Prove);

impl Guest for Prove {
    fn detect() -> Vec<Project> {
        let mut roots = repo::outermost_project_folders(MANIFESTS);
        if roots.is_empty() {
            roots.push(String::new());
        }
        let tested = roots.iter().filter(|root| repo::has(root, TEST_FILES));
        tested
            .map(|root| repo::project(root, MANIFESTS, Confidence::Likely, "it has t/*.t files"))
            .collect()
    }

    /// Modules from CPAN are the user's to install, with `setup` in patchproof.toml.
    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        Setup {
            inputs: repo::globs_in(&project.root, &[MANIFESTS]),
            variables: vec![(
                "PERL5LIB".into(),
                format!("{}/lib/perl5", places.environment),
            )],
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let split = |change: &Change| {
            let is_support =
                path::relative(&path::join(&project.root, "t"), &change.path).is_some();
            let role = roles::role(
                &project.root,
                &change.path,
                change.path.ends_with(".t"),
                is_support,
            );
            roles::split(change, role, |_| Vec::new())
        };
        changes.iter().map(split).collect()
    }

    fn invoke(project: Project, _: Settings, _: Places, selection: Selection) -> Invocation {
        let files = script::quote_all(script::test_files(&project.root, &[TEST_FILES], &selection));
        script::streaming(
            &format!("set -- {files}\n{DRIVER}"),
            r"^(FILE |EXIT |DONE | (not )?ok\b| 1\.\.\d)",
        )
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (mut report, mut files, mut ended) = (report::empty(), 0, false);
        let (mut file, mut said) = (String::new(), String::new());
        for line in output.text.lines() {
            match line.split_once(' ') {
                Some(("FILE", name)) => {
                    (file, said) = (path::join(&project.root, name), String::new())
                }
                Some(("EXIT", status)) => {
                    files += 1;
                    add_file(&mut report, &file, &said, status == "0");
                }
                Some(("DONE", count)) => ended = count == files.to_string(),
                Some(("", text)) => said += &format!("{text}\n"),
                _ => {}
            }
        }
        report::finish(report, ended, &output)
    }
}

fn add_file(report: &mut Report, file: &str, said: &str, succeeded: bool) {
    // A file that dies before `done_testing` has no plan, and an empty one keeps its cases.
    let (mut cases, whole) = tap::parse(said)
        .or_else(|| tap::parse(&format!("{said}1..0")))
        .unwrap_or_default();
    if cases.is_empty() && !succeeded {
        return report
            .build_failures
            .push(report::build_failure(file, said, |line| {
                line.contains(" line ")
            }));
    }
    let explained = succeeded || cases.iter().any(|case| case.outcome == Outcome::Failed);
    let (outcome, message) = match whole && explained {
        true => (Outcome::Passed, String::new()),
        false => (
            Outcome::Failed,
            report::build_failure(file, said, |line| line.contains(" line ")).message,
        ),
    };
    cases.push(Case {
        id: String::new(),
        file: String::new(),
        name: ENDS.into(),
        outcome,
        message,
    });
    report.cases.extend(cases.into_iter().map(|case| Case {
        id: format!("{file}::{}", case.name),
        file: file.to_owned(),
        ..case
    }));
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, output, places, project, repository};

    use super::*;

    fn parse(output: &Output) -> Report {
        Prove::parse(project(), places(), Selection::All, output.clone())
    }

    #[test]
    fn each_distribution_with_tests_is_a_project() {
        repository(&[("a/cpanfile", ""), ("a/t/one.t", ""), ("b/cpanfile", "")]);
        assert_eq!(
            Prove::detect()
                .iter()
                .map(|project| &project.root)
                .collect::<Vec<_>>(),
            ["a"]
        );
    }

    #[test]
    fn a_file_that_dies_fails_and_one_that_never_starts_is_unbuilt() {
        let text = "FILE t/a.t\n ok 1 - one\n Died at t/a.t line 4.\nEXIT 255\nFILE t/b.t\n syntax error\nEXIT 255\nDONE 2";
        let report = parse(&output(text, 1));
        let cases: Vec<_> = report
            .cases
            .iter()
            .map(|case| (case.id.as_str(), case.outcome))
            .collect();
        assert_eq!(
            cases,
            [
                ("t/a.t::one", Outcome::Passed),
                ("t/a.t::runs to its end", Outcome::Failed)
            ]
        );
        assert_eq!(
            (report.build_failures[0].path.as_str(), report.complete),
            ("t/b.t", true)
        );
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(
            "FILE t/a.t\n ok 1 - doubles\n not ok 2 - adds\n 1..2\nEXIT 1\nDONE 1",
            parse,
        );
    }
}
