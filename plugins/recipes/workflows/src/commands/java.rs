//! The commands of Maven and Gradle.

use patchproof_sdk::{path, repo};

use super::effect::{Effect, Item, Reason, TestRun, only};
use crate::call::{Call, is_within, way};
use crate::names::{is_listed, mentions};
use crate::target::Target;

const UNIT_TEST_TASKS: &str = "test package integration-test verify install check build";
const MAVEN_INTEGRATION_GOALS: &str = "integration-test verify install failsafe:integration-test";
/// Failsafe runs these classes unless it is told otherwise.
const FAILSAFE_CLASSES: &str = "**/src/{*test*,it}/**/{IT[A-Z][a-z]*,*IT,*ITCase}.{java,kt,groovy}";
const FAILSAFE_SELECTORS: [&str; 3] = ["<include", "<groups>", "<testSourceDirectory>"];
const GRADLE_TEST_SOURCES: &str =
    "**/src/{*Test,*Tests,*-test,it,itest,integration}/**/*.{java,kt,groovy}";
const GRADLE_TEST_TASKS: &str = "integrationtest integtest inttest functionaltest";

pub fn interpret(target: &Target, call: &Call) -> Option<Vec<Item>> {
    let mut call = call.clone();
    let is_maven = is_listed("mvn mvnw", call.program());
    if !is_maven && !is_listed("gradle gradlew", call.program()) {
        return None;
    }
    let folder_options = if is_maven {
        ["-f", "--file"]
    } else {
        ["-p", "--project-dir"]
    };
    if let Some(location) = call.values_of(&folder_options).pop() {
        call.folder = call.resolve(location.trim_end_matches("pom.xml"));
    }

    let (runs_unit_tests, runs_other_tests) = if is_maven {
        maven_tests(&call)
    } else {
        gradle_tests(&call)
    };
    let left_out = runs_other_tests.then_some(Reason::IntegrationTests);
    let effect = if runs_unit_tests {
        Effect::Tests(TestRun {
            obstacle: is_separate_build(target, &call).then_some(Reason::SeparateBuild),
            left_out,
            ..TestRun::of("junit", &call.arguments())
        })
    } else if runs_other_tests {
        Effect::Tests(TestRun {
            obstacle: left_out,
            left_out,
            ..TestRun::default()
        })
    } else {
        Effect::Needless
    };
    Some(only(&call, effect))
}

/// Tells whether the call runs the unit tests, and whether it runs others.
fn maven_tests(call: &Call) -> (bool, bool) {
    let sets = |properties: &str| {
        let mut words = call.arguments().into_iter();
        words.any(|word| is_listed(properties, word.trim_end_matches("=true")))
    };
    if sets("-DskipTests -Dmaven.test.skip") {
        return (false, false);
    }
    let pom = call.read("pom.xml").unwrap_or_default();
    let mut goals = call.operands();
    if goals.is_empty() && !call.has("-v") && !call.has("--version") {
        goals.extend(default_goals(&pom));
    }
    let has_goal = |list: &str| goals.iter().any(|goal| is_listed(list, goal));
    let runs_other_tests = has_goal(MAVEN_INTEGRATION_GOALS)
        && !sets("-DskipITs")
        && call
            .folder
            .as_deref()
            .is_some_and(has_maven_integration_tests);
    (has_goal(UNIT_TEST_TASKS), runs_other_tests)
}

/// Maven runs these if the command names none.
fn default_goals(pom: &str) -> impl Iterator<Item = &str> {
    let (_, rest) = pom.split_once("<defaultGoal>").unwrap_or_default();
    let (goals, _) = rest.split_once('<').unwrap_or_default();
    goals.split_whitespace()
}

fn has_maven_integration_tests(folder: &str) -> bool {
    let poms = repo::texts(repo::find(folder, &["**/pom.xml"]));
    let has = |text: &str| poms.iter().any(|(_, pom)| pom.contains(text));
    let selects_classes = |after_name: &str| {
        let settings = after_name.split("</plugin>").next().unwrap_or_default();
        FAILSAFE_SELECTORS.iter().any(|tag| settings.contains(tag))
    };
    let mut failsafe_settings = poms
        .iter()
        .flat_map(|(_, pom)| pom.split("maven-failsafe-plugin").skip(1));

    // A parent from outside the repository may turn Failsafe on.
    let may_use_failsafe = has("maven-failsafe-plugin") || has("<parent>");
    (may_use_failsafe && repo::has(folder, FAILSAFE_CLASSES))
        || failsafe_settings.any(selects_classes)
        || (has("maven-invoker-plugin") && repo::has(folder, "**/src/it/**/pom.xml"))
}

/// Tells whether the call runs the unit tests, and whether it runs others.
fn gradle_tests(call: &Call) -> (bool, bool) {
    let excluded_tasks = call.values_of(&["-x", "--exclude-task"]);
    let filters = call.values_of(&["--tests"]);
    let mut tasks = call.operands();
    tasks.retain(|task| !excluded_tasks.contains(task) && !filters.contains(task));
    let has_task = |list: &str| tasks.iter().any(|task| is_listed(list, task_name(task)));
    let excludes = |list: &str| excluded_tasks.iter().any(|task| is_listed(list, task));

    let checks_more = has_task("check build")
        && !excludes("check")
        && !excluded_tasks.iter().any(|task| is_further_test_task(task))
        && call
            .folder
            .as_deref()
            .is_some_and(has_gradle_integration_tests);
    (
        has_task(UNIT_TEST_TASKS) && !excludes("test check"),
        checks_more || tasks.iter().any(|task| is_further_test_task(task)),
    )
}

fn task_name(task: &str) -> &str {
    task.rsplit(':').next().unwrap_or_default()
}

fn is_further_test_task(task: &str) -> bool {
    let name = task_name(task);
    let is_chore = [
        "assemble",
        "checkstyle",
        "clean",
        "compile",
        "pmd",
        "spotbugs",
    ]
    .iter()
    .any(|start| name.starts_with(start));
    (name.ends_with("Test") || name.ends_with("Tests")) && !is_chore
}

fn has_gradle_integration_tests(folder: &str) -> bool {
    // Android's tests need a device, so `check` does not run them.
    let sources = repo::find(folder, &[GRADLE_TEST_SOURCES]);
    let scripts = repo::texts(repo::find(folder, &["**/*.{gradle,gradle.kts}"]));
    sources.iter().any(|file| !file.contains("/androidTest/"))
        || scripts
            .iter()
            .any(|(_, text)| mentions(text, GRADLE_TEST_TASKS))
}

/// Tells whether the call's folder has a build of its own, which the project's does not include.
fn is_separate_build(target: &Target, call: &Call) -> bool {
    let Some(folder) = &call.folder else {
        return false;
    };
    let is_listed_in = |outer: &str| {
        let pom = repo::text(outer, "pom.xml").unwrap_or_default();
        let mut modules = pom.split("<module>").skip(1);
        modules.any(|rest| {
            let module = rest.split('<').next().unwrap_or_default().trim();
            path::resolve("", module.trim_end_matches("pom.xml")) == Some(way(outer, folder))
        })
    };
    let is_separate = if repo::has(folder, "pom.xml") {
        !path::upwards(folder).skip(1).any(is_listed_in)
    } else {
        repo::has(folder, "settings.{gradle,gradle.kts}")
    };
    is_separate && *folder != target.root && is_within(&target.root, folder)
}
