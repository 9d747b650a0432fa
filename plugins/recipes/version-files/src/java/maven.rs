//! Reads which Java a `pom.xml` needs.

use super::release::{feature_release, releases};
use crate::reader::Versions;
use crate::version::quote;

/// The compiler plugin has these settings, and reads each from a property too.
const COMPILER_SETTINGS: [&str; 6] = [
    "release",
    "source",
    "target",
    "testRelease",
    "testSource",
    "testTarget",
];
/// Properties may refer to each other in a circle.
const MAX_REFERENCE_DEPTH: usize = 8;

pub fn read_pom(text: &str) -> Versions {
    let whole_pom = without(text, "<!--", "-->");
    // A profile may be for a newer Java than the build needs.
    let pom = without(&whole_pom, "<profiles>", "</profiles>");

    let values = language_levels(&pom);
    let levels = values.iter().filter_map(|value| resolve(&pom, value));
    let levels: Vec<u64> = levels.filter_map(feature_release).collect();
    let enforced_range = elements(&pom, "requireJavaVersion")
        .flat_map(|rule| elements(rule, "version"))
        .find_map(|range| resolve(&pom, range));
    let enforced_minimum =
        enforced_range.and_then(|range| feature_release(range.trim_start_matches(['[', '('])));

    let Some(oldest) = levels.iter().copied().chain(enforced_minimum).max() else {
        let explain = |value: &&str| Err(format!("{} has no version in this file", quote(value)));
        return values.first().map(explain).into_iter().collect();
    };
    let is_level_fixed = !jdk_may_raise_level(&whole_pom, &values);
    let lowest_level = levels.iter().min().filter(|_| is_level_fixed);
    let newest = lowest_level.and_then(|level| newest_compiler_for(*level));
    vec![Ok(releases(oldest, newest))]
}

/// Returns the values of the settings that say which Java the code is written in.
fn language_levels(pom: &str) -> Vec<&str> {
    let mut values: Vec<&str> = elements(pom, "java.version").collect();
    for setting in COMPILER_SETTINGS {
        values.extend(elements(pom, &format!("maven.compiler.{setting}")));
        // Other plugins have settings with the same names.
        let plugins = elements(pom, "plugin").filter(|it| it.contains("maven-compiler-plugin"));
        values.extend(plugins.flat_map(|plugin| elements(plugin, setting)));
    }
    values
}

/// Returns whether a profile that a JDK activates sets the level, or a property that `values` name.
fn jdk_may_raise_level(whole_pom: &str, values: &[&str]) -> bool {
    let properties: Vec<&str> = values
        .iter()
        .filter_map(|value| value.strip_prefix("${")?.strip_suffix('}'))
        .collect();
    let sets_level = |profile: &str| {
        let is_set = |name: &&str| elements(profile, name).next().is_some();
        !language_levels(profile).is_empty() || properties.iter().any(is_set)
    };

    elements(whole_pom, "profile").any(|profile| profile.contains("<jdk>") && sets_level(profile))
}

/// Returns the last Java that compiles for a language level, if a later one has dropped that level.
fn newest_compiler_for(level: u64) -> Option<u64> {
    match level {
        ..=5 => Some(8),
        6 => Some(11),
        7 => Some(19),
        _ => None,
    }
}

/// Follows a value such as `${java.version}` to the property that it names.
fn resolve<'a>(pom: &'a str, mut value: &'a str) -> Option<&'a str> {
    for _ in 0..MAX_REFERENCE_DEPTH {
        let Some(reference) = value.strip_prefix("${") else {
            return Some(value);
        };
        value = elements(pom, reference.strip_suffix('}')?).next()?;
    }
    None
}

/// Iterates over the contents of the elements with this name and without attributes.
fn elements<'a>(xml: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let end_tag = format!("</{name}>");
    let tails: Vec<&str> = xml.split(&format!("<{name}>")).skip(1).collect();
    tails
        .into_iter()
        .filter_map(move |tail| Some(tail.split_once(&end_tag)?.0.trim()))
}

/// Leaves out each part from `start` to `end`.
fn without(xml: &str, start: &str, end: &str) -> String {
    let mut parts = xml.split(start);
    let head = parts.next();
    let tails = parts.filter_map(|part| Some(part.split_once(end)?.1));
    head.into_iter().chain(tails).collect()
}

#[cfg(test)]
mod tests {
    use crate::tests::describe;

    #[test]
    fn the_highest_level_that_every_build_compiles_for_is_the_minimum() {
        let source = |level| format!("<maven.compiler.source>{level}</maven.compiler.source>");
        let plugin = |name, settings| format!("<plugin>maven-{name}-plugin {settings}</plugin>");
        let profile = |settings: &str| {
            format!("<profiles><profile><jdk>[21,)</jdk>{settings}</profile></profiles>")
        };
        let enforcer = "<requireJavaVersion><version>[11,)</version></requireJavaVersion>";
        for (pom, expected) in [
            (source("1.8"), ">=8"),
            (source("1.6"), ">=6, <12"),
            (source("1.6") + &profile(&source("21")), ">=6"),
            (source("${a}") + "<a>6</a>" + &profile("<a>8</a>"), ">=6"),
            (
                source("1.6") + &profile("<doclint>none</doclint>"),
                ">=6, <12",
            ),
            (source("8") + enforcer, ">=11"),
            (source("${a}") + "<a>${b}</a><b> 17 </b>", ">=17"),
            (
                source("${a}") + "<a>${a}</a>",
                "`${a}` has no version in this file",
            ),
            (
                format!("<!-- {} --><java.version>21</java.version>", source("25")),
                ">=21",
            ),
            (
                plugin(
                    "compiler",
                    "<release>8</release><testRelease>17</testRelease>",
                ),
                ">=17",
            ),
            (plugin("javadoc", "<source>17</source>"), ""),
        ] {
            assert_eq!(describe(&[("pom.xml", &pom)]), expected, "{pom}");
        }
    }
}
