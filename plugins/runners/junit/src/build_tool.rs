//! Builds the Maven or Gradle command that runs a project's tests.

use patchproof_sdk::runner::{Helper, Places, Settings};
use patchproof_sdk::script::{filter_if_it_fits, helper, quote, quote_all};
use patchproof_sdk::{path, repo};

use crate::selection::class_name;

const GRADLE_INIT_SCRIPT: &str = include_str!("../helpers/init.gradle");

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

/// Returns the helper files that a script with a [`test_command`] must include.
///
/// Gradle builds only the subprojects that hold the `files`, or all of them if there are none. The
/// paths are relative to the absolute path `folder`.
pub fn gradle_helpers(folder: &str, files: &[String]) -> Vec<Helper> {
    let paths: Vec<String> = files.iter().map(|file| path::join(folder, file)).collect();
    vec![
        helper("init.gradle", GRADLE_INIT_SCRIPT),
        helper("selection.txt", &paths.join("\n")),
    ]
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
