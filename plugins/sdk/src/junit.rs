//! Reads JUnit XML, the report format that most test frameworks can write.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::cause;
use crate::runner::Outcome;

const MAX_DETAILS_CHARS: usize = 4000;
const MAX_STDOUT_CHARS: usize = 2000;

/// One `<testcase>` element of a report.
#[derive(Debug)]
pub struct TestCase {
    /// This is the `classname` attribute, or empty if there is none.
    pub class: String,
    /// This is the `name` attribute, which may include the test's parameters.
    pub name: String,
    /// This is the `file` attribute. Many frameworks omit it, and then it is empty.
    pub file: String,
    /// The case passed, failed or was skipped. One that passed only on a retry counts as failed.
    pub outcome: Outcome,
    /// This says why the case failed or was skipped. The first line is the cause.
    pub message: String,
}

/// A [`TestCase`] with the further facts that some frameworks' reports need.
#[derive(Debug)]
#[non_exhaustive]
pub struct DetailedCase {
    /// This is what [`parse`] gives for the same element.
    pub case: TestCase,
    /// This is the `name` attribute of the innermost `<testsuite>` around the case, or empty.
    pub suite: String,
    /// These are the elements that made the case fail, in order.
    pub faults: Vec<Fault>,
}

/// An element such as `<failure>` or `<error>` inside a `<testcase>`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fault {
    /// This is the element's name.
    pub element: String,
    /// This is the `type` attribute, which is usually the class of an exception. It may be empty.
    pub exception: String,
}

/// Reads the test cases in `xml`, which may be several documents one after another.
///
/// Returns the cases that were read to their end, and whether `xml` was intact: it has at least
/// one test suite, no syntax error and no element left open.
pub fn parse(xml: &str) -> (Vec<TestCase>, bool) {
    let (detailed_cases, is_intact) = parse_in_detail(xml);
    let cases = detailed_cases.into_iter().map(|detailed| detailed.case);
    (cases.collect(), is_intact)
}

/// Does what [`parse`] does, and also gives each case's suite and faults.
pub fn parse_in_detail(xml: &str) -> (Vec<DetailedCase>, bool) {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;

    let mut cases = Vec::new();
    let mut open_case: Option<DetailedCase> = None;
    // These are the names of the open elements around the cases, such as `<testsuite>`.
    let mut open_suites: Vec<String> = Vec::new();
    let mut has_suite = false;

    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut open_case) {
                (element, Some(case)) => {
                    // This also consumes the element's end tag.
                    let Ok(content) = reader.read_text(tag.name()) else {
                        return (cases, false);
                    };
                    apply_child_element(case, element, &tag, &content);
                }
                ("testcase", None) => {
                    open_case = Some(DetailedCase {
                        case: start_case(&tag),
                        suite: open_suites.last().cloned().unwrap_or_default(),
                        faults: Vec::new(),
                    });
                }
                (element, None) => {
                    open_suites.push(attribute(&tag, "name"));
                    has_suite |= element.starts_with("testsuite");
                }
            },
            Ok(Event::End(_)) => match open_case.take() {
                Some(case) => cases.push(case),
                None => {
                    open_suites.pop();
                }
            },
            Ok(Event::Eof) => {
                let is_intact = has_suite && open_suites.is_empty() && open_case.is_none();
                return (cases, is_intact);
            }
            Ok(_) => {}
            Err(_) => return (cases, false),
        }
    }
}

/// Makes a case from its start tag. An enabled case has passed unless a child element says
/// otherwise.
fn start_case(tag: &BytesStart) -> TestCase {
    let outcome = if matches!(&*attribute(tag, "status"), "disabled" | "notrun") {
        Outcome::Skipped
    } else {
        Outcome::Passed
    };
    TestCase {
        class: attribute(tag, "classname"),
        name: attribute(tag, "name"),
        file: attribute(tag, "file"),
        outcome,
        message: String::new(),
    }
}

/// Updates a case from one element inside it, such as `<failure>` or `<skipped>`.
fn apply_child_element(
    detailed: &mut DetailedCase,
    element: &str,
    tag: &BytesStart,
    content: &str,
) {
    let case = &mut detailed.case;
    let headline = &attribute(tag, "message");
    let text = decode_content(content);
    let text = text.trim();
    let has_failed = case.outcome == Outcome::Failed;

    match element {
        "failure" | "error" | "flakyFailure" | "flakyError" => {
            case.outcome = Outcome::Failed;
            case.message = format_message(headline, text);
            detailed.faults.push(Fault {
                element: element.to_owned(),
                exception: attribute(tag, "type"),
            });
        }
        "skipped" if !has_failed => {
            case.outcome = Outcome::Skipped;
            case.message = format_message(headline, text);
        }
        "system-out" | "system-err" if has_failed && !text.is_empty() => add_output(case, text),
        _ => {}
    }
}

/// Adds what a failed test printed. That comes first if the failure itself gives no cause.
fn add_output(case: &mut TestCase, printed: &str) {
    let excerpt = cause::excerpt(printed);
    if matches!(case.message.as_str(), "" | "Failed") {
        case.message = excerpt;
    } else if cause::mentions_failure(printed) {
        case.message += &format!("\n{excerpt}");
    } else {
        case.message += &format!("\n{printed:.MAX_STDOUT_CHARS$}");
    }
}

fn format_message(headline: &str, details: &str) -> String {
    let message = format!("{}\n{details:.MAX_DETAILS_CHARS$}", headline.trim());
    message.trim().to_owned()
}

/// Turns an element's content into plain text. It may mix escaped text, CDATA sections and further
/// elements, such as `<stackTrace>`, whose tags are left out.
fn decode_content(content: &str) -> String {
    let mut text = String::new();
    let mut rest = content;
    while let Some((escaped_text, markup)) = rest.split_once('<') {
        text += &unescape_leniently(escaped_text);
        if let Some(section) = markup.strip_prefix("![CDATA[") {
            let (data, after_section) = section.split_once("]]>").unwrap_or((section, ""));
            text += data;
            rest = after_section;
        } else {
            rest = markup.split_once('>').map_or("", |(_tag, after)| after);
        }
    }
    text + &unescape_leniently(rest)
}

/// Returns an attribute's value, or an empty string if the tag lacks it.
fn attribute(tag: &BytesStart, key: &str) -> String {
    for attribute in tag.attributes().flatten() {
        if attribute.key.as_ref() == key {
            return unescape_leniently(&attribute.value);
        }
    }
    String::new()
}

/// Resolves entities such as `&amp;`. An invalid one stays as it is.
fn unescape_leniently(text: &str) -> String {
    let pieces = text.split_inclusive(';');
    pieces
        .map(|piece| unescape(piece).unwrap_or(piece.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::{Case, Output, Report};
    use crate::{report, testing};

    const SAMPLE: &str = r#"<?xml version="1.0"?><testsuite><testcase classname="A" name="passes"/>
        <testcase name="a &amp; b">
            <failure message="1 != 2"><![CDATA[at <here>]]></failure>
        </testcase>
        <testcase name="later"><skipped/></testcase></testsuite>"#;

    fn parse_report(output: &Output) -> Report {
        let (test_cases, is_intact) = parse(&output.text);
        let mut report = report::empty();
        for test_case in test_cases {
            report.cases.push(Case {
                id: test_case.name.clone(),
                file: test_case.file,
                name: test_case.name,
                outcome: test_case.outcome,
                message: test_case.message,
            });
        }
        report::finish(report, is_intact, output)
    }

    #[test]
    fn reads_documents_that_follow_one_another() {
        let (cases, is_intact) = parse(&SAMPLE.repeat(2));
        let outcomes: Vec<_> = cases.iter().map(|case| case.outcome).collect();

        assert!(is_intact);
        assert_eq!(
            outcomes,
            [Outcome::Passed, Outcome::Failed, Outcome::Skipped].repeat(2)
        );
        assert_eq!(cases[1].name, "a & b");
        assert_eq!(cases[1].message, "1 != 2\nat <here>");
    }

    #[test]
    fn a_message_starts_with_the_cause_and_holds_no_markup() {
        for (content, expected_cause) in [
            (
                "<flakyFailure><stackTrace><![CDATA[1 < 2]]></stackTrace></flakyFailure>",
                "1 < 2",
            ),
            (
                "<failure><![CDATA[a]]]]><![CDATA[> b]]></failure>",
                "a]]> b",
            ),
            ("<failure>&lt;1&gt; &bad;</failure>", "<1> &bad;"),
            (
                "<failure message='Failed'/><system-out>go\nexpected 5</system-out>",
                "expected 5",
            ),
        ] {
            let (cases, _) = parse(&format!("<testcase>{content}</testcase>"));
            assert_eq!(cases[0].message.lines().next(), Some(expected_cause));
        }
    }

    #[test]
    fn a_case_knows_its_innermost_suite_and_its_faults() {
        let xml = r#"<testsuite name="outer"><testsuite name="inner"><testcase/></testsuite>
            <properties/><testcase><error type="Risky"/><failure/></testcase></testsuite>"#;

        let (cases, _) = parse_in_detail(xml);

        assert_eq!([&cases[0].suite, &cases[1].suite], ["inner", "outer"]);
        let faults = cases[1].faults.iter();
        let faults: Vec<_> = faults.map(|one| [&one.element, &one.exception]).collect();
        assert_eq!(faults, [["error", "Risky"], ["failure", ""]]);
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        testing::check_damage(SAMPLE, parse_report);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        testing::check_lost_cases(SAMPLE, parse_report);
    }
}
