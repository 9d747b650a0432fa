//! Reads which Java a Gradle build needs, and which ones its version of Gradle runs on.

use super::release::{feature_release, releases};
use crate::files;
use crate::reader::Versions;
use crate::version::{self, Version};

const ROOT_FILES: [&str; 4] = [
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];
/// A build may leave these settings to its subprojects, or to the plugins that they share.
const OTHER_SCRIPTS: [&str; 2] = [
    "*/build.{gradle,gradle.kts}",
    "{buildSrc,build-logic}/**/src/main/**/*.{gradle,gradle.kts}",
];
const WRAPPER_FILE: &str = "gradle/wrapper/gradle-wrapper.properties";
const LEVEL_SETTINGS: [&str; 3] = [
    "sourceCompatibility",
    "targetCompatibility",
    "options.release",
];

/// A version of Gradle that is older than the one in a row runs on at most that row's Java.
const NEWEST_JAVA_BEFORE: [([u64; 3], u64); 17] = [
    ([4, 3, 0], 8),
    ([4, 7, 0], 9),
    ([5, 0, 0], 10),
    ([5, 4, 0], 11),
    ([6, 0, 0], 12),
    ([6, 3, 0], 13),
    ([6, 7, 0], 14),
    ([7, 0, 0], 15),
    ([7, 3, 0], 16),
    ([7, 5, 0], 17),
    ([7, 6, 0], 18),
    ([8, 3, 0], 19),
    ([8, 5, 0], 20),
    ([8, 8, 0], 21),
    ([8, 10, 0], 22),
    ([8, 14, 0], 23),
    ([9, 1, 0], 24),
];

/// What one script says about Java.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    /// The script has such a setting, but its value is not written there.
    Computed,
    AtLeast(u64),
    /// Gradle accepts no other release for a toolchain.
    Exactly(u64),
}

/// Returns the versions that the build in `folder` needs, with the file that says most about them.
pub fn read_build(folder: &str) -> Option<(String, Versions)> {
    let read_all = |names: &[&str]| -> Vec<(String, String)> {
        let scripts = names.iter().flat_map(|name| files::texts(folder, name));
        scripts.collect()
    };
    let mut scripts = read_all(&ROOT_FILES);
    if scripts.is_empty() {
        return None;
    }
    if strongest_demand(&scripts).is_none() {
        scripts = read_all(&OTHER_SCRIPTS);
    }

    let wrapper = files::texts(folder, WRAPPER_FILE).pop();
    let gradle = wrapper.as_ref().and_then(|(_, text)| gradle_version(text));
    match strongest_demand(&scripts) {
        Some((demand, file)) => Some((file.into(), reconcile(Some(demand), gradle))),
        None => Some((wrapper?.0, reconcile(None, gradle))),
    }
}

/// Combines what the scripts ask for with what Gradle itself runs on.
fn reconcile(demand: Option<Demand>, gradle: Option<Version>) -> Versions {
    let is_gradle_9 = gradle.is_some_and(|gradle| gradle.numbers[0] >= 9);
    let oldest = if is_gradle_9 { 17 } else { 8 };
    let newest = gradle.and_then(|gradle| {
        let mut rows = NEWEST_JAVA_BEFORE.iter();
        let (_, java) = rows.find(|(later_gradle, _)| gradle.numbers < *later_gradle)?;
        Some(*java)
    });

    let mut versions = match demand {
        Some(Demand::AtLeast(level)) => return vec![Ok(releases(level.max(oldest), newest))],
        Some(Demand::Exactly(release)) => {
            if (oldest..=newest.unwrap_or(release)).contains(&release) {
                return vec![Ok(release.to_string())];
            }
            let reason = format!("Gradle itself does not run on Java {release}");
            vec![Err(reason)]
        }
        Some(Demand::Computed) => version::computed(),
        None => Vec::new(),
    };
    versions.extend(gradle.map(|_| Ok(releases(oldest, newest))));
    versions
}

fn gradle_version(wrapper_properties: &str) -> Option<Version> {
    let url = files::property(wrapper_properties, "distributionUrl")?;
    Version::parse(url.rsplit_once("gradle-")?.1)
}

fn strongest_demand(scripts: &[(String, String)]) -> Option<(Demand, &str)> {
    let demands = scripts
        .iter()
        .filter_map(|(file, text)| Some((read_script(text)?, file.as_str())));
    demands.max()
}

fn read_script(text: &str) -> Option<Demand> {
    let code = without_comments(text);
    let mut demands = Vec::new();
    for call in ["JavaLanguageVersion.of(", "jvmToolchain("] {
        for (start, _) in code.match_indices(call) {
            let (before, argument) = code.split_at(start + call.len());
            // The `javaToolchains` service finds further JDKs for single tasks.
            let owner = before.rsplit_once("oolchain");
            if owner.is_some_and(|(_, rest)| !rest.starts_with('s')) {
                demands.push(literal(argument).map_or(Demand::Computed, Demand::Exactly));
            }
        }
    }
    for setting in LEVEL_SETTINGS {
        for value in code.split(setting).skip(1) {
            demands.push(literal(value).map_or(Demand::Computed, Demand::AtLeast));
        }
    }
    demands.into_iter().max()
}

/// Reads the release with which `code` starts, as in `= JavaVersion.VERSION_1_8` or `.set(17)`.
fn literal(code: &str) -> Option<u64> {
    let is_punctuation = |c: char| " \t=(\"'".contains(c);
    let mut value = code.lines().next()?;
    for prefix in [".set", "JavaVersion.VERSION_", "JavaVersion.toVersion"] {
        value = value
            .trim_start_matches(is_punctuation)
            .trim_start_matches(prefix);
    }
    feature_release(&value.trim_start_matches(is_punctuation).replace('_', "."))
}

/// A block comment counts only at the start of a line, because globs in strings have `/*` too.
fn without_comments(script: &str) -> String {
    let mut code = String::new();
    let mut is_in_block = false;
    for line in script.lines() {
        is_in_block |= line.trim_start().starts_with("/*");
        if !is_in_block {
            code += line.split_once("//").map_or(line, |(before, _)| before);
            code.push('\n');
        }
        is_in_block &= !line.contains("*/");
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{check, describe};

    const TOOLCHAIN: &str = "java.toolchain.languageVersion.set(JavaLanguageVersion.of(11))\n";

    #[test]
    fn a_toolchain_is_a_pin_and_a_language_level_is_a_minimum() {
        let file = "build.gradle";
        check(&[
            (file, &format!("{TOOLCHAIN}sourceCompatibility = 8"), "11"),
            ("build.gradle.kts", "kotlin { jvmToolchain(21) }", "21"),
            (file, "sourceCompatibility = JavaVersion.VERSION_1_8", ">=8"),
            (
                file,
                "sourceCompatibility '17'\ntargetCompatibility = sourceCompatibility",
                ">=17",
            ),
            (
                file,
                "/*\njvmToolchain(9)\n*/\n// jvmToolchain(9)\noptions.release.set(11)",
                ">=11",
            ),
            (
                file,
                "javaToolchains.launcherFor { JavaLanguageVersion.of(8) }",
                "",
            ),
            (
                file,
                "sourceCompatibility = level",
                "the file computes the version",
            ),
        ]);
        let subproject = [("settings.gradle", ""), ("lib/build.gradle.kts", TOOLCHAIN)];
        assert_eq!(describe(&subproject), "11");
    }

    #[test]
    fn the_wrapper_limits_the_range_to_what_its_gradle_runs_on() {
        for (gradle, script, expected) in [
            ("6.8.3", "", ">=8, <16"),
            ("8.5", "sourceCompatibility = 11", ">=11, <22"),
            ("7.4", "sourceCompatibility = 17", "17"),
            ("8.14", TOOLCHAIN, "11"),
            (
                "9.1.0",
                TOOLCHAIN,
                ">=17; Gradle itself does not run on Java 11",
            ),
        ] {
            let wrapper = format!("distributionUrl=https\\://example.test/gradle-{gradle}-bin.zip");
            let files = [("build.gradle", script), (WRAPPER_FILE, &wrapper)];
            assert_eq!(describe(&files), expected, "{gradle}");
        }
    }
}
