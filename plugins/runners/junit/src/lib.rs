//! The runner for JUnit tests under Maven or Gradle.

mod results;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Role, Script,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{
    helper, quote, quote_all, reporting, selected_files, shell, variables,
};
use patchproof_sdk::{outline, path, repo, roles};

const GRADLE_INIT: &str = "allprojects { tasks.withType(Test).configureEach {
    ignoreFailures = true; failFast = false; filter.failOnNoMatchingTests = false; reports.junitXml.required = true
    if (it.hasProperty('failOnNoDiscoveredTests')) { it.failOnNoDiscoveredTests = false }
} }";
/// Java takes neither folder from the environment.
const JAVA_FOLDERS: &str =
    r#"export JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=$TMPDIR -Duser.home=$HOME""#;

struct JUnit;
patchproof_sdk::export_runner!(JUnit);

impl Guest for JUnit {
    fn detect() -> Vec<Project> {
        let claim = |root: &String| {
            let reason = if is_maven(root) {
                "it has a pom.xml"
            } else {
                "it has a Gradle build"
            };
            repo::project(root, "pom.xml", Confidence::Certain, reason)
        };
        repo::outermost_project_folders(
            "{pom.xml,build.gradle,build.gradle.kts,settings.gradle,settings.gradle.kts}",
        )
        .iter()
        .map(claim)
        .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        // Both tools fetch what runs the tests only when a test runs, so run one class of each module.
        let mut samples = repo::find(
            &project.root,
            &["**/src/test/**/*{Test,Tests}.{java,kt,groovy}"],
        );
        samples.dedup_by_key(|file| file.split("src/test/").next().map(String::from));
        let warm = command(&project.root, &settings, &places, Some(samples), true);
        Setup {
            script: Script {
                helpers: vec![helper("init.gradle", GRADLE_INIT)],
                commands: Vec::new(),
            },
            install: vec![shell(&format!("{JAVA_FOLDERS}; {warm}"))],
            inputs: repo::globs_in(
                &project.root,
                &["**/{pom.xml,*.gradle,*.gradle.kts,gradle.properties,*.versions.toml}"],
            ),
            stale: repo::globs_in(&project.root, &["**/{target,build,.gradle}/**"]),
            variables: variables(&[
                (
                    "MAVEN_OPTS",
                    &format!("-Dmaven.repo.local={}/repository", places.environment),
                ),
                // Gradle writes to its downloads even offline.
                ("GRADLE_USER_HOME", &format!("{}/gradle", places.build)),
            ]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        const TESTS: &str = r#"
            (class_body (class_declaration name: (identifier) @name) @group)
            (method_declaration name: (identifier) @name (#match? @name "^test")) @test
            (method_declaration (modifiers) @_marks name: (identifier) @name (#match? @_marks "@[A-Za-z]*Test")) @test"#;
        let split = |change: &Change| {
            let in_tests = change.path.contains("src/test/");
            let name = path::split(&change.path).1;
            let is_tests = in_tests
                && name.contains("Test")
                && [".java", ".kt", ".groovy"]
                    .iter()
                    .any(|end| name.ends_with(end));
            // A package of the main code may be named `test` or `spec` too.
            let role = if change
                .path
                .split("src/test/")
                .next()
                .is_some_and(|start| start.contains("src/main/"))
            {
                Role::Code
            } else {
                roles::role(&project.root, &change.path, is_tests, in_tests)
            };
            roles::split(change, role, |source| {
                outline::tests("java", source, TESTS, "$")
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
        let run = command(
            &project.root,
            &settings,
            &places,
            selected_files(&project.root, &selection),
            false,
        );
        let reports = r"find . \( -path '*/surefire-reports/*' -o -path '*/test-results/*' \) -name 'TEST-*.xml'";
        // Failures are ignored so that every module runs; the exit status is put right here.
        let line = format!(
            "{reports} -delete; {JAVA_FOLDERS}; {run}; status=$?; cd {exchange}; (cd \"$OLDPWD\"; {reports} -exec cat {{}} +) >report.xml; \
             [ $status = 0 ] || exit 2; ! grep -qE '<(failure|error|flakyFailure|flakyError) (message|type)=' report.xml",
            exchange = quote(&places.exchange)
        );
        reporting(
            &line,
            vec![helper("init.gradle", GRADLE_INIT)],
            "report.xml",
        )
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        results::parse(
            &project.root,
            &repo::find(&project.root, &["**/src/test/**/*.{java,kt,groovy}"]),
            &output,
        )
    }
}

fn is_maven(root: &str) -> bool {
    repo::has(root, "pom.xml")
}

/// Runs the classes in `files`, or all.
fn command(
    root: &str,
    settings: &Settings,
    places: &Places,
    files: Option<Vec<String>>,
    online: bool,
) -> String {
    let class = |file: &String| {
        path::split(file)
            .1
            .split_once('.')
            .map(|(class, _)| class.to_owned())
    };
    let classes: Option<Vec<String>> = files
        .and_then(|files| files.iter().map(class).collect())
        .filter(|all: &Vec<_>| !all.is_empty());
    let (offline, arguments) = (
        if online { "" } else { "--offline" },
        quote_all(&settings.arguments),
    );
    if is_maven(root) {
        let only = classes
            .map(|classes| quote(&format!("-Dtest={}", classes.join(","))))
            .unwrap_or_default();
        // Offline, the mirror that a file came from is no longer named, so do not ask where it came from.
        let origins = "-Daether.enhancedLocalRepository.trackingFilename=_untracked";
        let offline = if online {
            String::new()
        } else {
            format!("{offline} {origins}")
        };
        return format!(
            "mvn --batch-mode --quiet {offline} test -Dmaven.test.failure.ignore=true -DfailIfNoTests=false \
             -Dsurefire.failIfNoSpecifiedTests=false {only} {arguments}"
        );
    }
    let only = classes
        .into_iter()
        .flatten()
        .flat_map(|class| ["--tests".into(), format!("*{class}*")]);
    format!(
        "gradle=gradle; sh ./gradlew --version >/dev/null 2>&1 && gradle='sh ./gradlew'; \
         $gradle --no-daemon --no-build-cache --quiet {offline} --init-script {}/init.gradle test {} {arguments}",
        quote(&places.exchange),
        quote_all(only)
    )
}
