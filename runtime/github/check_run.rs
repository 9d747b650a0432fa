//! A result that is shown on a commit: a check run, with annotations on its lines.

use serde::Serialize;

/// A finished check.
pub struct CheckRun {
    /// A branch's rules require a check by this name.
    pub name: &'static str,
    pub commit: String,
    pub has_passed: bool,
    /// This is plain text on one line.
    pub title: String,
    /// This is Markdown.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AnnotationLevel {
    Failure,
    Warning,
}

/// A remark on one line of a file. GitHub shows its title and its message as plain text.
#[derive(Debug, PartialEq)]
pub struct Annotation {
    pub path: String,
    /// This is counted from 1.
    pub line: usize,
    pub level: AnnotationLevel,
    pub title: String,
    pub message: String,
}

impl Annotation {
    /// Returns the line with which a step of a workflow makes this annotation.
    pub fn workflow_command(&self) -> String {
        let command = match self.level {
            AnnotationLevel::Failure => "error",
            AnnotationLevel::Warning => "warning",
        };
        format!(
            "::{command} file={},line={},title={}::{}",
            escape_property(&self.path),
            self.line,
            escape_property(&self.title),
            escape_message(&self.message)
        )
    }
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_workflow_command_or_begin_another() {
        let annotation = Annotation {
            path: "a,line=9.x".into(),
            line: 3,
            level: AnnotationLevel::Failure,
            title: "t::u".into(),
            message: "100%0A\r\n::add-mask::x".into(),
        };
        assert_eq!(
            annotation.workflow_command(),
            "::error file=a%2Cline=9.x,line=3,title=t%3A%3Au::100%250A%0D%0A::add-mask::x"
        );
    }
}
