//! JUnit XML, as most frameworks can write it. Several documents may follow one another.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::runner::Outcome;

#[derive(Debug)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    /// Not every framework gives it.
    pub file: String,
    pub outcome: Outcome,
    pub message: String,
}

/// The cases that were read whole, and whether that was all of `xml`.
pub fn parse(xml: &str) -> (Vec<TestCase>, bool) {
    let (mut reader, mut cases) = (Reader::from_str(xml), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut current, mut depth, mut suites) = (None::<TestCase>, 0usize, 0);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut current) {
                ("testcase", None) => {
                    let [class, name, file] =
                        ["classname", "name", "file"].map(|key| attribute(&tag, key));
                    let outcome = if attribute(&tag, "status") == "disabled" {
                        Outcome::Skipped
                    } else {
                        Outcome::Passed
                    };
                    current = Some(TestCase {
                        class,
                        name,
                        file,
                        outcome,
                        message: String::new(),
                    });
                }
                (kind, Some(case)) => {
                    let Ok(text) = reader.read_text(tag.name()) else {
                        return (cases, false);
                    };
                    case.note(kind, &attribute(&tag, "message"), &text);
                }
                (kind, None) => {
                    depth += 1;
                    suites += usize::from(kind.starts_with("testsuite"));
                }
            },
            Ok(Event::End(_)) => match current.take() {
                Some(case) => cases.push(case),
                None => depth = depth.saturating_sub(1),
            },
            Ok(Event::Eof) => return (cases, depth == 0 && suites > 0 && current.is_none()),
            Ok(_) => {}
            Err(_) => return (cases, false),
        }
    }
}

impl TestCase {
    fn note(&mut self, kind: &str, headline: &str, raw: &str) {
        let text = match raw.trim().strip_prefix("<![CDATA[") {
            Some(data) => data.trim_end_matches("]]>").into(),
            None => unescape(raw).unwrap_or(raw.into()),
        };
        let text = text.trim();
        match kind {
            "failure" | "error" | "flakyFailure" | "flakyError" => self.outcome = Outcome::Failed,
            "skipped" if self.outcome != Outcome::Failed => self.outcome = Outcome::Skipped,
            "system-out" if self.outcome == Outcome::Failed => {
                return self.message += &format!("\n{text:.2000}");
            }
            _ => return,
        }
        self.message = format!("{}\n{text:.4000}", headline.trim())
            .trim()
            .to_owned();
    }
}

fn attribute(tag: &BytesStart, key: &str) -> String {
    let found = tag
        .attributes()
        .flatten()
        .find(|attribute| attribute.key.as_ref() == key);
    found
        .map(|found| unescape(&found.value).map_or_else(|_| found.value.to_string(), Into::into))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Case;
    use crate::{report, testing};

    const XML: &str = r#"<?xml version="1.0"?><testsuite><testcase classname="A" name="passes"/>
        <testcase name="a &amp; b"><failure message="1 != 2"><![CDATA[at <here>]]></failure></testcase>
        <testcase name="later"><skipped/></testcase></testsuite>"#;

    #[test]
    fn reads_documents_that_follow_one_another() {
        let (cases, whole) = parse(&XML.repeat(2));
        let outcomes: Vec<_> = cases.iter().map(|case| case.outcome).collect();
        assert_eq!(
            (outcomes, whole),
            (
                [Outcome::Passed, Outcome::Failed, Outcome::Skipped].repeat(2),
                true
            )
        );
        assert_eq!(
            [&cases[1].name, &cases[1].message],
            ["a & b", "1 != 2\nat <here>"]
        );
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        testing::check_damage(XML, |output| {
            let (cases, whole) = parse(&output.text);
            let case = |c: TestCase| Case {
                id: c.name.clone(),
                file: c.file,
                name: c.name,
                outcome: c.outcome,
                message: c.message,
            };
            report::finish(
                crate::runner::Report {
                    cases: cases.into_iter().map(case).collect(),
                    ..report::empty()
                },
                whole,
                output,
            )
        });
    }
}
