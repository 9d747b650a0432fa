//! The runner for PHPUnit. It reads the JUnit XML report that PHPUnit writes.

mod trees;

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Outcome, Output, Places, Project, Report,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{
    filter_if_it_fits, quote, quote_all, reporting, selected_files, shell, variables,
};
use patchproof_sdk::{junit, outline, outside_tests, path, repo, report, roles};

use trees::{PhpTrees, path_package_manifests};

const CONFIG_FILES: &str = "{phpunit.xml,phpunit.xml.dist,phpunit.dist.xml}";
const COMPOSER_INSTALL: &str = "composer install --no-interaction --no-progress --quiet";
const TESTS_QUERY: &str =
    r#"(method_declaration name: (name) @name (#match? @name "^test")) @test"#;
const FATAL_ERROR_MARKERS: &[&str] = &["Parse error", "Fatal error", "ParseError"];
/// PHPUnit 9 reports a risky test, such as one without assertions, as an `<error>` of one of these
/// types. It does not count that test as failed, though.
const RISKY_EXCEPTIONS: &[&str] = &[
    r"PHPUnit\Framework\RiskyTestError",
    r"PHPUnit\Framework\CoveredCodeNotExecutedException",
    r"PHPUnit\Framework\MissingCoversAnnotationException",
    r"PHPUnit\Framework\OutputError",
    r"PHPUnit\Framework\UnintentionallyCoveredCodeError",
];
/// A higher exit status comes from a shutdown function or a crash, and not from PHPUnit.
const MAX_PHPUNIT_STATUS: i32 = 2;

/// A setting such as `stopOnFailure` would hide the failures after the first, and no flag overrides
/// it. So this script copies the configuration without those settings, and sets `$config_option` to
/// use the copy. The copy lies beside the original, because the paths in it are relative.
const DISABLE_EARLY_STOP: &str = r#"config_option=
for file in phpunit.xml phpunit.dist.xml phpunit.xml.dist; do
    [ -f $file ] || continue
    grep -q stopOn $file && config_option='-c .patchproof.xml' &&
        sed -E 's/stopOn[A-Za-z]+ *= *.(true|1).//g' $file >.patchproof.xml
    break
done"#;

struct PhpUnit;
patchproof_sdk::export_runner!(PhpUnit);
patchproof_sdk::export_trees!(PhpTrees);

impl Guest for PhpUnit {
    fn detect() -> Vec<Project> {
        let reason = "it has PHPUnit's settings file";
        repo::outermost_project_folders(CONFIG_FILES)
            .iter()
            .map(|root| repo::project(root, "composer.json", Confidence::Certain, reason))
            .collect()
    }

    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        let mut install = Vec::new();
        if repo::has(&project.root, "composer.json") {
            install.push(shell(COMPOSER_INSTALL));
        }
        let bin_folder = path::join(&project.root, "vendor/bin");
        let mut inputs = repo::globs_in(&project.root, &["composer.{json,lock}"]);
        inputs.extend(path_package_manifests(&project.root));

        Setup {
            install,
            inputs,
            path: vec![format!("{}/{bin_folder}", places.tree)],
            variables: variables(&[
                ("COMPOSER_CACHE_DIR", &places.downloads),
                ("COMPOSER_ALLOW_SUPERUSER", "1"),
            ]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        changes
            .iter()
            .map(|change| classify_change(&project.root, change))
            .collect()
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let exchange = quote(&places.exchange);
        let class_filter = class_filter(&project.root, &selection).unwrap_or_default();
        let arguments = quote_all(&settings.arguments);
        let line = format!(
            "{DISABLE_EARLY_STOP}; exec phpunit $config_option --colors=never --no-coverage \
             --log-junit {exchange}/report.xml {class_filter} {arguments}"
        );
        reporting(&line, Vec::new(), "report.xml")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        let (test_cases, is_xml_intact) = junit::parse_in_detail(&output.reports.concat());
        let mut report = report::empty();
        for test_case in &test_cases {
            let case = to_case(&project.root, &places.tree, test_case);
            report.cases.extend(case);
        }
        if let Some(status) = output.exit_status
            && status > MAX_PHPUNIT_STATUS
            && is_xml_intact
        {
            let log = text_after_summary(&output.text);
            let case = outside_tests::exit_status_case(&project.root, status, log);
            report.cases.push(case);
        }

        let has_crashed = !is_xml_intact && output.exit_status.is_some();
        let has_build_failed = has_crashed && output.text.lines().any(is_fatal_error);
        if has_build_failed {
            let failure = report::build_failure(&project.root, &output.text, is_fatal_error);
            report.build_failures.push(failure);
        }

        let has_no_tests = output.text.contains("No tests executed");
        let has_ended = is_xml_intact || has_build_failed || has_no_tests;
        report::conclude(&project.root, report, has_ended, &output)
    }
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_tests = file_name.ends_with("Test.php");
    let is_support = file_name.ends_with(".phpt") || is_bootstrap(root, file_name);

    let role = roles::role(root, &change.path, is_tests, is_support);
    roles::split(change, role, |source| {
        outline::tests("php", source, TESTS_QUERY, "")
    })
}

/// The `bootstrap` setting may also name the product's own loader, so the name must fit too.
fn is_bootstrap(root: &str, file_name: &str) -> bool {
    if !file_name.to_lowercase().contains("bootstrap") {
        return false;
    }
    let config_files = repo::texts(repo::find(root, &[CONFIG_FILES]));
    config_files
        .iter()
        .any(|(_, text)| text.contains(file_name))
}

/// Returns the option that picks the selected files by their classes' names, because older versions
/// of PHPUnit accept only one path. Returns `None` to run everything, as for a selected folder.
fn class_filter(root: &str, selection: &Selection) -> Option<String> {
    let files = selected_files(root, selection)?;
    let mut classes = Vec::new();
    for file in &files {
        let (_, file_name) = path::split(file);
        if depends_on_another_class(&repo::text(root, file).unwrap_or_default()) {
            return None;
        }
        // Any other file may hold tests that a class of another name inherits.
        let class = file_name.strip_suffix(".php")?;
        classes.push(class.ends_with("Test").then_some(class)?);
    }
    let pattern = format!("/({})::/", classes.join("|"));
    Some(filter_if_it_fits(format!("--filter {}", quote(&pattern))))
}

/// PHPUnit skips a test if one that it depends on is not selected.
fn depends_on_another_class(source: &str) -> bool {
    let is_annotation = |line: &str| line.contains("@depends") && line.contains("::");
    source.lines().any(is_annotation)
        || source.contains("DependsExternal")
        || source.contains("DependsOnClass")
}

/// Returns `None` for a warning about the suite itself, which PHPUnit reports as a passing case.
fn to_case(root: &str, tree: &str, detailed: &junit::DetailedCase) -> Option<Case> {
    let test_case = &detailed.case;
    // The name may go on after the method, as in `testAdds with data set #0`.
    let method = test_case.name.split(' ').next().unwrap_or_default();
    // The message's first line only repeats the test's name.
    let message = match test_case.message.split_once('\n') {
        Some((_test_name, cause)) => cause,
        None => &test_case.message,
    };
    let case = |id: String, file: &str, name: &str| Case {
        id,
        file: file.to_owned(),
        name: name.to_owned(),
        outcome: if is_only_risky(&detailed.faults) {
            Outcome::Skipped
        } else {
            test_case.outcome
        },
        message: message.to_owned(),
    };

    if test_case.name.ends_with(".phpt") {
        let file = path::relative(tree, &test_case.name).unwrap_or(&test_case.name);
        Some(case(file.to_owned(), file, path::split(file).1))
    } else if test_case.class.is_empty() || method == "tearDownAfterClass" {
        // The first line names the hook or the data provider, and the second gives its error.
        let message = message.replacen('\n', " ", 1);
        (test_case.outcome == Outcome::Failed).then(|| outside_tests::case(root, &message))
    } else {
        let file = path::relative(tree, &test_case.file).unwrap_or_default();
        Some(case(
            format!("{}::{}", test_case.class, test_case.name),
            file,
            method,
        ))
    }
}

fn is_only_risky(faults: &[junit::Fault]) -> bool {
    let is_risky = |fault: &junit::Fault| {
        fault.element == "error" && RISKY_EXCEPTIONS.contains(&fault.exception.as_str())
    };
    !faults.is_empty() && faults.iter().all(is_risky)
}

fn text_after_summary(text: &str) -> &str {
    text.rsplit("\nTests: ").next().unwrap_or(text)
}

fn is_fatal_error(line: &str) -> bool {
    FATAL_ERROR_MARKERS
        .iter()
        .any(|marker| line.contains(marker))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases, output, places, project};

    use super::*;

    const SAMPLE: &str = r#"<testsuites><testsuite name="SumTest" tests="2">
        <testcase name="testKeeps with data set #0" class="SumTest" classname="SumTest"
            file="/tree/SumTest.php"/>
        <testcase name="testAdds" class="SumTest" classname="SumTest" file="/tree/SumTest.php">
            <failure>SumTest::testAdds
Failed asserting that -1 is 5.</failure></testcase></testsuite></testsuites>"#;

    fn parse(output: &Output) -> Report {
        PhpUnit::parse(project(), places(), Selection::All, output.clone())
    }

    #[test]
    fn an_error_at_shutdown_is_seen_behind_a_failed_test() {
        let output = Output {
            exit_status: Some(255),
            text: "Failed asserting that -1 is 5.\n\nFAILURES!\n\
                   Tests: 2, Assertions: 2, Failures: 1.\n\
                   PHP Fatal error:  Uncaught Exception: no log in /tree/calc.php:3"
                .into(),
            reports: vec![SAMPLE.into()],
        };

        let report = parse(&output);

        assert!(report.complete);
        assert_eq!(report.cases[2].name, outside_tests::NAME);
        assert!(report.cases[2].message.starts_with("PHP Fatal error"));
    }

    #[test]
    fn scripts_risky_tests_and_hooks_are_told_apart() {
        let xml = r#"<testsuite><testcase name="/tree/tests/sum.phpt"/>
            <testcase name="testRuns" classname="T">
            <error type="PHPUnit\Framework\RiskyTestError">T::testRuns
This test did not perform any assertions</error></testcase>
            <testcase name="tearDownAfterClass"><failure>tearDownAfterClass
Exception in T::tearDownAfterClass
no log</failure></testcase></testsuite>"#;

        let cases = parse(&output(xml, 1)).cases;

        let results: Vec<_> = cases.iter().map(|case| (&*case.id, case.outcome)).collect();
        assert_eq!(
            results,
            [
                ("tests/sum.phpt", Outcome::Passed),
                ("T::testRuns", Outcome::Skipped),
                (outside_tests::NAME, Outcome::Failed),
            ]
        );
        assert_eq!(
            cases[2].message,
            "Exception in T::tearDownAfterClass no log"
        );
    }

    #[test]
    fn neither_a_message_nor_a_risk_beside_it_excuses_a_failure() {
        let risk = r#"<error type="PHPUnit\Framework\RiskyTestError">T::testA</error>"#;
        for faults in [
            "<failure>T::testA\nThis test should have thrown</failure>",
            "<error type='Exception'>T::testA\nThis test did not perform any assertions</error>",
            &risk.replace("error", "failure"),
            &format!("<failure>T::testA</failure>{risk}"),
            &format!("{risk}<error type='TypeError'>T::testA</error>"),
        ] {
            let xml = format!("<testcase name='testA' classname='T'>{faults}</testcase>");

            let cases = parse(&output(&xml, 1)).cases;

            assert_eq!(cases[0].outcome, Outcome::Failed, "{faults}");
        }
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
