//! Writes the outcome of `verify` as JUnit XML, which most CI services can show.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::evidence::{Evidence, Finding};
use crate::run::{Outcome, Status};
use crate::secret::Redactor;
use crate::text::json_name;

const SUITE_NAME: &str = "patchproof";

/// How a test case ended. A case that did not pass has an element of this name.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Passed,
    Failure,
    Error,
    Skipped,
}

struct TestCase<'a> {
    class: &'a str,
    name: &'a str,
    file: &'a str,
    ending: Ending,
    message: &'a str,
    details: &'a str,
}

/// Returns a report with one case for the verdict, and one for each test that the evidence names.
pub fn junit_report(outcome: &Outcome, redactor: &Redactor) -> io::Result<Vec<u8>> {
    let mut cases = vec![verdict_case(outcome)];
    cases.extend(outcome.evidence.iter().flat_map(finding_cases));

    let count = |ending| cases.iter().filter(|case| case.ending == ending).count();
    let totals = [
        ("tests", cases.len()),
        ("failures", count(Ending::Failure)),
        ("errors", count(Ending::Error)),
        ("skipped", count(Ending::Skipped)),
    ]
    .map(|(name, count)| (name, count.to_string()));
    let totals = || totals.iter().map(|(name, count)| (*name, count.as_str()));

    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = writer.create_element("testsuites");
    suites
        .with_attributes(totals())
        .write_inner_content(|writer| {
            let suite = writer.create_element("testsuite");
            let suite = suite.with_attribute(("name", SUITE_NAME));
            suite
                .with_attributes(totals())
                .write_inner_content(|writer| {
                    let mut cases = cases.iter();
                    cases.try_for_each(|case| write_case(writer, case, redactor))
                })?;
            Ok(())
        })?;
    Ok(writer.into_inner())
}

fn verdict_case(outcome: &Outcome) -> TestCase<'_> {
    let ending = if outcome.meets_requirement() {
        Ending::Passed
    } else if outcome.status == Status::Error {
        Ending::Error
    } else {
        Ending::Failure
    };
    TestCase {
        class: SUITE_NAME,
        name: "verdict",
        file: "",
        ending,
        message: &outcome.reason,
        details: outcome.hint.as_deref().unwrap_or_default(),
    }
}

fn finding_cases(evidence: &Evidence) -> Vec<TestCase<'_>> {
    // A test that is not the change's fault counts as skipped, so that it fails no pipeline.
    let classes: [(&str, &[Finding], Ending); 6] = [
        ("broken", &evidence.broken, Ending::Failure),
        ("lost", &evidence.lost, Ending::Failure),
        ("fixed", &evidence.fixed, Ending::Passed),
        ("changed", &evidence.changed, Ending::Passed),
        ("flaky", &evidence.flaky, Ending::Skipped),
        (
            "already failing",
            &evidence.already_failing,
            Ending::Skipped,
        ),
    ];
    let mut cases = Vec::new();
    for (class, findings, ending) in classes {
        cases.extend(findings.iter().map(|finding| TestCase {
            class,
            name: &finding.id,
            file: &finding.file,
            ending,
            message: &finding.cause,
            details: &finding.details,
        }));
    }
    cases
}

fn write_case(
    writer: &mut Writer<Vec<u8>>,
    case: &TestCase,
    redactor: &Redactor,
) -> io::Result<()> {
    let clean = |text: &str| redactor.redact(text).replace(is_illegal_in_xml, "\u{fffd}");
    let mut element = writer
        .create_element("testcase")
        .with_attribute(("classname", case.class))
        .with_attribute(("name", clean(case.name).as_str()));
    if !case.file.is_empty() {
        element = element.with_attribute(("file", clean(case.file).as_str()));
    }
    if case.ending == Ending::Passed {
        element.write_empty()?;
        return Ok(());
    }

    // Some services show only the element's text, so that has the message too.
    let message = clean(case.message);
    let text = clean(format!("{}\n{}", case.message, case.details).trim());
    element.write_inner_content(|writer| {
        writer
            .create_element(json_name(case.ending))
            .with_attribute(("message", message.as_str()))
            .write_text_content(BytesText::new(&text))?;
        Ok(())
    })?;
    Ok(())
}

/// XML 1.0 has no way to write these characters, even as references.
fn is_illegal_in_xml(character: char) -> bool {
    let is_control = character < ' ' && !matches!(character, '\t' | '\n' | '\r');
    is_control || matches!(character, '\u{fffe}' | '\u{ffff}')
}
