//! Builds the Maven or Gradle command that runs a project's tests.

use patchproof_sdk::runner::{Helper, Places, Settings};
use patchproof_sdk::script::{filter_if_it_fits, helper, quote, quote_all};
use patchproof_sdk::{path, repo};

const GRADLE_INIT_SCRIPT: &str = concat!(
    "allprojects { tasks.withType(Test).configureEach {\n",
    "    ignoreFailures = true; failFast = false; filter.failOnNoMatchingTests = false; ",
    "reports.junitXml.required = true\n",
    "    if (it.hasProperty('failOnNoDiscoveredTests')) { it.failOnNoDiscoveredTests = false }\n",
    "} }\n",
    // A run of only some tests would never reach the project's minimum coverage.
    "allprojects { tasks.withType(JacocoCoverageVerification).configureEach { enabled = false } }",
);

/// Maven records which mirror each file came from, and refuses the file if that mirror is not
/// configured. Offline commands have no mirrors, so the second option hides that record.
const MAVEN_OFFLINE_OPTIONS: &str =
    "--offline -Daether.enhancedLocalRepository.trackingFilename=_untracked";

/// Whether a command can reach the network. Only set-up can.
pub enum Network {
    Online,
    Offline,
}

pub fn is_maven_project(root: &str) -> bool {
    repo::has(root, "pom.xml")
}

/// Returns the helper file that makes Gradle go on past failures and write XML reports. A script
/// that runs a [`test_command`] must include it.
pub fn gradle_init_script() -> Helper {
    helper("init.gradle", GRADLE_INIT_SCRIPT)
}

/// Returns a shell line that runs the test classes in `files`, and succeeds even if tests fail.
///
/// It runs all tests if `files` is empty or includes a folder.
pub fn test_command(
    root: &str,
    settings: &Settings,
    places: &Places,
    files: &[String],
    network: Network,
) -> String {
    let classes: Option<Vec<&str>> = files.iter().map(|file| class_name(file)).collect();
    let classes = classes.unwrap_or_default();
    let arguments = quote_all(&settings.arguments);

    if is_maven_project(root) {
        maven_command(&classes, &arguments, network)
    } else {
        gradle_command(&classes, &arguments, network, places)
    }
}

/// Returns a file's name without its extension. A name with no extension is taken to be a folder.
fn class_name(file: &str) -> Option<&str> {
    let (_, file_name) = path::split(file);
    let (class, _extension) = file_name.split_once('.')?;
    Some(class)
}

fn maven_command(classes: &[&str], arguments: &str, network: Network) -> String {
    let offline_options = match network {
        Network::Online => "",
        Network::Offline => MAVEN_OFFLINE_OPTIONS,
    };
    let class_filter = if classes.is_empty() {
        String::new()
    } else {
        filter_if_it_fits(quote(&format!("-Dtest={}", classes.join(","))))
    };

    format!(
        "mvn --batch-mode --quiet {offline_options} test -Dmaven.test.failure.ignore=true \
         -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Djacoco.skip=true \
         {class_filter} {arguments}"
    )
}

fn gradle_command(classes: &[&str], arguments: &str, network: Network, places: &Places) -> String {
    let offline_option = match network {
        Network::Online => "",
        Network::Offline => "--offline",
    };
    let filter_words = classes
        .iter()
        .flat_map(|class| ["--tests".into(), format!("*{class}*")]);
    let class_filter = filter_if_it_fits(quote_all(filter_words));
    let exchange = quote(&places.exchange);

    // The project's wrapper is used if it works, and otherwise the installed Gradle.
    format!(
        "gradle=gradle; sh ./gradlew --version >/dev/null 2>&1 && gradle='sh ./gradlew'; \
         $gradle --no-daemon --no-build-cache --quiet {offline_option} \
         --init-script {exchange}/init.gradle test {class_filter} {arguments}"
    )
}
