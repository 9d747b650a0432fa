//! The runner for CMake projects, through CTest.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting, shell};
use patchproof_sdk::{junit, repo, report, roles};

const BUILT: &str = "patchproof-built";

struct CTest;
patchproof_sdk::export_runner!(CTest);

impl Guest for CTest {
    fn detect() -> Vec<Project> {
        let has_tests = |root: &String| {
            let lists = repo::texts(repo::find(root, &["CMakeLists.txt", "*/CMakeLists.txt"]));
            lists.iter().any(|(_, text)| {
                ["enable_testing", "include(ctest"]
                    .iter()
                    .any(|sign| text.to_lowercase().contains(sign))
            })
        };
        let roots = repo::outermost_project_folders("CMakeLists.txt")
            .into_iter()
            .filter(has_tests);
        roots
            .map(|root| {
                repo::project(
                    &root,
                    "CMakeLists.txt",
                    Confidence::Certain,
                    "its CMakeLists.txt enables testing",
                )
            })
            .collect()
    }

    fn prepare(_: Project, settings: Settings, places: Places) -> Setup {
        let build = quote(&places.build);
        let configure = format!(
            "cmake -S . -B {build} {} >/dev/null",
            quote_all(&settings.arguments)
        );
        Setup {
            install: vec![shell(&format!(
                "{configure} && {{ cmake --build {build} --parallel \"$(nproc)\" >/dev/null || true; }}"
            ))],
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        // CTest knows programs and not their sources, so any test may depend on any test file.
        let split = |change: &Change| {
            let stem = change
                .path
                .rsplit('/')
                .next()
                .and_then(|name| name.split('.').next())
                .unwrap_or_default();
            let named_as_test =
                stem.starts_with("test_") || stem.ends_with("_test") || stem.ends_with("-test");
            roles::split(
                change,
                roles::role(&project.root, &change.path, false, named_as_test),
                |_| Vec::new(),
            )
        };
        changes.iter().map(split).collect()
    }

    fn invoke(_: Project, settings: Settings, places: Places, selection: Selection) -> Invocation {
        let (build, mut only) = (quote(&places.build), String::new());
        if let Selection::Named(tests) = &selection {
            let names: Vec<_> = tests
                .iter()
                .map(|test| test.name.replace(|c: char| !c.is_alphanumeric(), "."))
                .collect();
            only = format!(
                "--tests-regex {}",
                quote(&format!("^({})$", names.join("|")))
            );
        }
        let line = format!(
            "cmake -S . -B {build} {} && cmake --build {build} --parallel \"$(nproc)\" || exit; echo {BUILT}; \
             exec ctest --test-dir {build} --output-junit {}/report.xml {only}",
            quote_all(&settings.arguments),
            quote(&places.exchange)
        );
        Invocation {
            result_lines: Some(format!("^{BUILT}$")),
            ..reporting(&line, Vec::new(), "report.xml")
        }
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (cases, whole) = junit::parse(&output.reports.concat());
        let case = |junit::TestCase {
                        name,
                        outcome,
                        message,
                        ..
                    }| Case {
            id: name.clone(),
            file: project.root.clone(),
            name,
            outcome,
            message,
        };
        let mut report = Report {
            cases: cases.into_iter().map(case).collect(),
            ..report::empty()
        };
        let unbuilt =
            output.exit_status.is_some() && !output.text.lines().any(|line| line == BUILT);
        let is_error = |line: &str| line.to_lowercase().contains("error");
        report
            .build_failures
            .extend(unbuilt.then(|| report::build_failure(&project.root, &output.text, is_error)));
        report::finish(
            report,
            whole || unbuilt || output.text.contains("No tests were found"),
            &output,
        )
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, places, project};

    use super::*;

    #[test]
    fn damage_never_reads_as_a_pass() {
        let sample = r#"<testsuite tests="2"><testcase name="keeps" classname="keeps" status="run"/>
            <testcase name="adds" classname="adds" status="fail"><failure message="Failed"/></testcase></testsuite>"#;
        check_damage(sample, |output| {
            CTest::parse(
                project(),
                places(),
                Selection::All,
                Output {
                    text: BUILT.into(),
                    ..output.clone()
                },
            )
        });
    }
}
