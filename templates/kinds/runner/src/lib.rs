//! A runner for shell scripts: each `tests/test_*.sh` is one test, which passes if it exits with 0.
//! Change the five calls for your framework. `vendor/wit/runner.wit` documents each of them.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::{path, repo, report, roles, script, tap};

const TEST_FILES: &str = "tests/**/test_*.sh";

/// Runs the files that are its arguments, and prints TAP.
const DRIVER: &str = r#"
status=0
echo "1..$#"
for file; do
    if said=$(sh "./$file" 2>&1); then
        echo "ok - $file"
    else
        echo "not ok - $file"
        printf '%s\n' "$said" | sed 's/^/# /'
        status=1
    fi
done
exit $status
"#;

struct Runner;
patchproof_sdk::export_runner!(Runner);

impl Guest for Runner {
    fn detect() -> Vec<Project> {
        if !repo::has("", TEST_FILES) {
            return Vec::new();
        }
        let reason = format!("there are files like {TEST_FILES}");
        vec![Project {
            root: String::new(),
            confidence: Confidence::Likely,
            reason,
            uses: Vec::new(),
        }]
    }

    /// Nothing needs installing. Otherwise, put the commands in `install` and the manifests in `inputs`.
    fn prepare(_: Project, _: Settings, _: Places) -> Setup {
        Setup::default()
    }

    /// Test changes alone make the tree on which a regression test must fail.
    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let split = |change: &Change| {
            let name = path::split(&change.path).1;
            let is_tests = name.starts_with("test_") && name.ends_with(".sh");
            // Here a file is one test. Where it holds several, give each one's place, or a renamed one counts as lost.
            roles::split(
                change,
                roles::role(&project.root, &change.path, is_tests, false),
                |_| Vec::new(),
            )
        };
        changes.iter().map(split).collect()
    }

    fn invoke(project: Project, _: Settings, _: Places, selection: Selection) -> Invocation {
        let files = script::test_files(&project.root, &[TEST_FILES], &selection);
        script::streaming(
            &format!("set -- {}\n{DRIVER}", script::quote_all(files)),
            tap::RESULT_LINES,
        )
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (cases, ended) = tap::parse(&output.text).unwrap_or_default();
        let cases = cases.into_iter().map(|case| Case {
            file: path::join(&project.root, &case.name),
            ..case
        });
        report::finish(
            Report {
                cases: cases.collect(),
                ..report::empty()
            },
            ended,
            &output,
        )
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, places, project, repository};

    use super::*;

    #[test]
    fn a_project_needs_a_test_file() {
        repository(&[("tests/helper.sh", "")]);
        assert!(Runner::detect().is_empty());
        repository(&[("tests/test_add.sh", "")]);
        assert_eq!(Runner::detect().len(), 1);
    }

    #[test]
    fn a_damaged_report_never_reads_as_a_pass() {
        let sample = "1..2\nok - tests/test_double.sh\nnot ok - tests/test_add.sh";
        check_damage(sample, |output| {
            Runner::parse(project(), places(), Selection::All, output.clone())
        });
    }
}
