//! Reads the reports of Surefire and Gradle.

use std::collections::BTreeMap;

use patchproof_sdk::runner::{Case, Output, Report};
use patchproof_sdk::{junit, report};

/// The script's exit status when the build tool itself failed.
const TOOL_FAILED: i32 = 2;

/// `sources` are the project's test sources, among which each class is looked for.
pub fn parse(root: &str, sources: &[String], output: &Output) -> Report {
    let (xml, mut report, mut files) = (output.reports.concat(), report::empty(), BTreeMap::new());
    let (cases, whole) = junit::parse(&xml);
    for junit::TestCase {
        class,
        name,
        outcome,
        message,
        ..
    } in cases
    {
        let (outer, inner) = class.split_once('$').unwrap_or((&class, ""));
        let file = files.entry(outer.to_owned()).or_insert_with(|| {
            let ending = format!("/{}", outer.replace('.', "/"));
            sources
                .iter()
                .find(|file| {
                    file.rsplit_once('.')
                        .is_some_and(|(stem, _)| stem.ends_with(&ending))
                })
                .cloned()
        });
        let method = name
            .split(['(', '[', '{'])
            .next()
            .unwrap_or_default()
            .trim();
        let local = if inner.is_empty() {
            method.to_owned()
        } else {
            format!("{inner}${method}")
        };
        report.cases.push(Case {
            id: format!("{class}::{name}"),
            file: file.clone().unwrap_or_default(),
            name: local,
            outcome,
            message,
        });
    }
    let tool_failed = output.exit_status == Some(TOOL_FAILED);
    let unbuilt = tool_failed
        && ["COMPILATION ERROR", "Compilation fail", "Compilation error"]
            .iter()
            .any(|sign| output.text.contains(sign));
    let is_error = |line: &str| {
        [".java:", ".kt:"].iter().any(|place| line.contains(place))
            && !line.to_lowercase().contains("warning")
    };
    report.build_failures.extend(
        unbuilt.then(|| report::build_failure(root, &report::uncoloured(&output.text), is_error)),
    );
    report::finish(
        report,
        unbuilt || !tool_failed && (whole || xml.is_empty()),
        output,
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn damage_never_reads_as_a_pass() {
        let sample = r#"<testsuite tests="2"><testcase name="keeps(int)[1]" classname="c.SumTest$Small"/>
            <testcase name="adds()" classname="c.SumTest"><failure message="-1 is not 5"/></testcase></testsuite>"#;
        let sources = ["src/test/java/c/SumTest.java".to_owned()];
        patchproof_sdk::testing::check_damage(sample, |output| super::parse("", &sources, output));
    }
}
