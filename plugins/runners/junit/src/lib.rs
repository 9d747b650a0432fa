//! The runner for JUnit tests under Maven or Gradle.

mod build_tool;
mod compiled_classes;
mod display_names;
mod maven_log;
mod report_files;
mod results;
mod selection;
mod trees;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Role, Script,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, reporting, shell, variables};
use patchproof_sdk::{outline, path, repo, roles};

use build_tool::{Network, gradle_helpers, is_maven_project, test_command};
use results::EXIT_BUILD_TOOL_FAILED;
use trees::{JavaTrees, with_empty_sources};

const BUILD_FILES: &str =
    "{pom.xml,build.gradle,build.gradle.kts,settings.gradle,settings.gradle.kts}";
const SETUP_INPUTS: &str = "**/{pom.xml,*.gradle,*.gradle.kts,gradle.properties,*.versions.toml}";
const SOURCE_EXTENSIONS: &[&str] = &[".java", ".kt", ".groovy"];

/// This query finds test methods. Only nested classes are groups, since the file names the outer.
const TESTS_QUERY: &str = r#"
    (class_body (class_declaration name: (identifier) @name) @group)
    (method_declaration name: (identifier) @name (#match? @name "^test")) @test
    (method_declaration (modifiers) @_marks name: (identifier) @name
        (#match? @_marks "@[A-Za-z]*Test")) @test"#;

/// Java ignores TMPDIR and HOME, so this passes the sandbox's folders as system properties.
const EXPORT_JAVA_FOLDERS: &str =
    r#"export JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=$TMPDIR -Duser.home=$HOME""#;
/// A JDK from conda-forge has a list of certificates of its own, which lacks that of a company's
/// proxy. The system's list is the one that an installed JDK would use. Debian keeps it in the first
/// of these places, and Fedora in the second.
const USE_SYSTEM_CERTIFICATES: &str = concat!(
    "for list in /etc/ssl/certs/java/cacerts /etc/pki/ca-trust/extracted/java/cacerts; do ",
    r#"if [ -n "${PATCHPROOF_JAVA_FETCHED-}" ] && [ -r "$list" ]; then "#,
    r#"JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djavax.net.ssl.trustStore=$list"; break; fi; done"#,
);
/// Maven ends before its optimising compiler has paid off. The tests have a JVM of their own, which
/// does not get this option.
const QUICK_JVM_START: &str = "-XX:TieredStopAtLevel=1";
/// This awk program skips the CDATA sections, which hold whatever the tests printed.
const EXIT_WITH_1_IF_A_TEST_FAILED: &str = concat!(
    r#"BEGIN { RS = "]]>" } { sub(/<!\[CDATA\[.*/, "") } "#,
    "/<(failure|error|flakyFailure|flakyError) (message|type)=/ { exit 1 }",
);

struct JUnit;
patchproof_sdk::export_runner!(JUnit);
patchproof_sdk::export_trees!(JavaTrees);

impl Guest for JUnit {
    fn detect() -> Vec<Project> {
        let mut projects = Vec::new();
        for root in repo::outermost_project_folders(BUILD_FILES) {
            let reason = if is_maven_project(&root) {
                "it has a pom.xml"
            } else {
                "it has a Gradle build"
            };
            projects.push(repo::project(&root, "pom.xml", Confidence::Certain, reason));
        }
        projects
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        // Both tools download their test launchers only when a test runs, so set-up must run some.
        let test_files = one_test_file_per_module(&project.root);
        let run_tests = test_command(
            &project.root,
            &settings,
            &places,
            &test_files,
            Network::Online,
        );
        // A patch's dependencies are installed beside the base's sources, which need not compile
        // with them. Empty test classes make the build tool download the same things.
        let run_empty_tests = with_empty_sources(&places.tree, &test_files, &run_tests);
        let install = format!(
            "{EXPORT_JAVA_FOLDERS}; {USE_SYSTEM_CERTIFICATES}; ({run_tests}) || {run_empty_tests}"
        );
        let maven_options = format!(
            "{QUICK_JVM_START} -Dmaven.repo.local={}/repository",
            places.environment
        );

        Setup {
            script: Script {
                helpers: gradle_helpers("", &[]),
                commands: Vec::new(),
            },
            install: vec![shell(&install)],
            inputs: repo::globs_in(&project.root, &[SETUP_INPUTS]),
            stale: repo::globs_in(&project.root, &["**/{target,build,.gradle}/**"]),
            variables: variables(&[
                ("MAVEN_OPTS", &maven_options),
                // Gradle writes to its home even offline, so that cannot be in the environment
                // folder, which is read-only after set-up.
                ("GRADLE_USER_HOME", &format!("{}/gradle", places.build)),
            ]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let find_tests = |source: &str| outline::tests("java", source, TESTS_QUERY, "$");
        changes
            .iter()
            .map(|change| roles::split(change, role_of(&project.root, &change.path), find_tests))
            .collect()
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let files = match selection::files_to_run(&project.root, &selection) {
            // This tree has none of the selected files, so there is nothing to run.
            Some(files) if files.is_empty() => return reporting("true", Vec::new(), "report.xml"),
            files => files.unwrap_or_default(),
        };
        let run_tests = test_command(&project.root, &settings, &places, &files, Network::Offline);
        let exchange = quote(&places.exchange);

        let run_tests = if is_maven_project(&project.root) {
            let maven = maven_log::keeping_failures(&run_tests, &exchange);
            compiled_classes::reusing(&maven, &settings, &places)
        } else {
            format!("{run_tests}; status=$?")
        };

        let list_reports = report_files::list_command(&exchange);
        let steps = [
            format!("{list_reports} | xargs -0 rm -f"),
            format!("{EXPORT_JAVA_FOLDERS}; {run_tests}"),
            // Join the reports of all modules into one file in the exchange folder. Two modules may
            // have tests with the same id, which only a fixed order tells apart.
            format!("cd {exchange}"),
            format!(r#"(cd "$OLDPWD"; {list_reports} | sort -z | xargs -0 cat) >report.xml"#),
            // The build tool ignores failed tests, so that it goes on to every module. The exit
            // status must still show them, so it is worked out from the report.
            format!("[ $status = 0 ] || exit {EXIT_BUILD_TOOL_FAILED}"),
            format!("[ ! -s {} ] || exit 1", maven_log::FAILURES_FILE),
            format!("awk {} report.xml", quote(EXIT_WITH_1_IF_A_TEST_FAILED)),
        ];
        let mut helpers = gradle_helpers(&path::join(&places.tree, &project.root), &files);
        helpers.push(report_files::fixture_list(&project.root));
        helpers.push(compiled_classes::script_helper());
        let mut invocation = reporting(&steps.join("; "), helpers, "report.xml");
        invocation.reports.push(maven_log::FAILURES_FILE.into());
        invocation
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let test_sources = repo::find(&project.root, &["**/src/test/**/*.{java,kt,groovy}"]);
        results::parse(&project.root, &test_sources, &output)
    }
}

fn one_test_file_per_module(root: &str) -> Vec<String> {
    let mut files = repo::find(root, &["**/src/test/**/*{Test,Tests}.{java,kt,groovy}"]);
    files.dedup_by(|file, previous| before_test_folder(file) == before_test_folder(previous));
    files
}

/// Returns the part of a path before `src/test/`, or all of it if it has no such folder.
fn before_test_folder(file: &str) -> &str {
    file.split_once("src/test/")
        .map_or(file, |(before, _)| before)
}

fn role_of(root: &str, file: &str) -> Role {
    // Everything under `src/main` is code, even in a package that is named `test` or `spec`.
    if before_test_folder(file).contains("src/main/") {
        return Role::Code;
    }

    let (_, file_name) = path::split(file);
    let is_source = SOURCE_EXTENSIONS
        .iter()
        .any(|extension| file_name.ends_with(extension));
    let is_in_test_sources = file.contains("src/test/");
    let is_tests = is_in_test_sources && is_source && file_name.contains("Test");
    let is_support = is_in_test_sources || is_in_other_test_sources(file);
    roles::role(root, file, is_tests, is_support)
}

/// Recognises folders such as `src/testFixtures` and `src/integrationTest`.
fn is_in_other_test_sources(file: &str) -> bool {
    let (_, below_src) = file.split_once("src/").unwrap_or_default();
    let (source_set, _) = below_src.split_once('/').unwrap_or_default();
    source_set.starts_with("test") || source_set.ends_with("Test")
}
