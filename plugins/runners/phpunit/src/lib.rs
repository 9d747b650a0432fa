//! The PHPUnit runner.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting, selected_files, shell, variables};
use patchproof_sdk::{junit, outline, path, repo, report, roles};

/// No flag undoes `stopOnFailure`, behind which later failures would hide. The copy lies beside the settings for their paths.
const NEVER_STOP_EARLY: &str = r#"own=; for file in phpunit.xml phpunit.dist.xml phpunit.xml.dist; do
    [ -f $file ] || continue
    grep -q stopOn $file && own='-c .patchproof.xml' && sed -E 's/stopOn[A-Za-z]+ *= *.(true|1).//g' $file >.patchproof.xml
    break
done"#;

struct PhpUnit;
patchproof_sdk::export_runner!(PhpUnit);

impl Guest for PhpUnit {
    fn detect() -> Vec<Project> {
        let roots =
            repo::outermost_project_folders("{phpunit.xml,phpunit.xml.dist,phpunit.dist.xml}");
        roots
            .iter()
            .map(|root| {
                repo::project(
                    root,
                    "composer.json",
                    Confidence::Certain,
                    "it has PHPUnit's settings file",
                )
            })
            .collect()
    }

    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        let install = repo::has(&project.root, "composer.json")
            .then(|| shell("composer install --no-interaction --no-progress --quiet"));
        Setup {
            install: install.into_iter().collect(),
            inputs: repo::globs_in(&project.root, &["composer.{json,lock}"]),
            path: vec![format!(
                "{}/{}",
                places.tree,
                path::join(&project.root, "vendor/bin")
            )],
            variables: variables(&[
                ("COMPOSER_CACHE_DIR", &places.downloads),
                ("COMPOSER_ALLOW_SUPERUSER", "1"),
            ]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        const TESTS: &str =
            r#"(method_declaration name: (name) @name (#match? @name "^test")) @test"#;
        let split = |change: &Change| {
            let is_settings = path::split(&change.path).1.starts_with("phpunit.");
            let role = roles::role(
                &project.root,
                &change.path,
                change.path.ends_with("Test.php"),
                is_settings,
            );
            roles::split(change, role, |source| {
                outline::tests("php", source, TESTS, "")
            })
        };
        changes.iter().map(split).collect()
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        // Older versions take only one path, so files are picked by their classes' names.
        let class = |file: &String| path::split(file).1.strip_suffix(".php").map(String::from);
        let classes = selected_files(&project.root, &selection)
            .and_then(|files| files.iter().map(class).collect::<Option<Vec<_>>>());
        let only = classes.map(|classes| {
            format!(
                "--filter {}",
                quote(&format!("/({})::/", classes.join("|")))
            )
        });
        let line = format!(
            "{NEVER_STOP_EARLY}; exec phpunit $own --colors=never --no-coverage --log-junit {}/report.xml {} {}",
            quote(&places.exchange),
            only.unwrap_or_default(),
            quote_all(&settings.arguments)
        );
        reporting(&line, Vec::new(), "report.xml")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        let (cases, whole) = junit::parse(&output.reports.concat());
        let mut report = report::empty();
        // A warning about the suite itself comes as a passing case with no class.
        for junit::TestCase {
            class,
            name,
            file,
            outcome,
            message,
        } in cases.into_iter().filter(|case| !case.class.is_empty())
        {
            let file = path::relative(&places.tree, &file)
                .unwrap_or_default()
                .to_owned();
            let method = name.split(' ').next().unwrap_or_default().to_owned();
            // The message opens with the test's own name.
            let message = message
                .split_once('\n')
                .map_or(&*message, |(_, rest)| rest)
                .to_owned();
            report.cases.push(Case {
                id: format!("{class}::{name}"),
                file,
                name: method,
                outcome,
                message,
            });
        }
        let is_error = |line: &str| {
            ["Parse error", "Fatal error", "ParseError"]
                .iter()
                .any(|sign| line.contains(sign))
        };
        let unbuilt = !whole && output.exit_status.is_some() && output.text.lines().any(is_error);
        report
            .build_failures
            .extend(unbuilt.then(|| report::build_failure(&project.root, &output.text, is_error)));
        let nothing_ran = output.text.contains("No tests executed");
        report::finish(report, whole || unbuilt || nothing_ran, &output)
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, places, project};

    use super::*;

    #[test]
    fn damage_never_reads_as_a_pass() {
        let sample = r#"<testsuites><testsuite name="SumTest" tests="2">
            <testcase name="testKeeps with data set #0" class="SumTest" classname="SumTest" file="/tree/SumTest.php"/>
            <testcase name="testAdds" class="SumTest" classname="SumTest" file="/tree/SumTest.php"><failure>SumTest::testAdds
Failed asserting that -1 is 5.</failure></testcase></testsuite></testsuites>"#;
        check_damage(sample, |output| {
            PhpUnit::parse(project(), places(), Selection::All, output.clone())
        });
    }
}
