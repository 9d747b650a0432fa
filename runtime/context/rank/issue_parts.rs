//! Sorts the lines of an issue's body by how much they say about the problem.
//!
//! Most of a long report is a form, logs and code for reproducing. The reporter's first sentences
//! and the error's message say what is wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// The lead is this much of the first prose.
const LEAD_BYTES: usize = 400;

/// This matches a heading, a line in bold and a checkbox.
static FORM_LINE: LazyLock<Regex> = pattern!(r"^(#+ |\*\*.*\*\*:?$|[-*] \[.\])");
static VERSION: LazyLock<Regex> = pattern!(r"(?i-u)\d\.\d+\.\d|\bversions?\b");
static ERROR_LABEL: LazyLock<Regex> = pattern!(r"(?i-u)(error|exception|panic|warning)\w*:");

#[derive(Default)]
pub struct IssueParts<'a> {
    /// These lines belong to the issue's form, or name the versions in use.
    pub routine_lines: Vec<&'a str>,
    /// These are all the other lines.
    pub telling_lines: Vec<&'a str>,
    /// These are the first words of the prose, without links.
    pub lead_words: Vec<&'a str>,
    pub error_lines: Vec<&'a str>,
}

impl<'a> IssueParts<'a> {
    pub fn of(body: &'a str) -> Self {
        let mut parts = Self::default();
        let mut is_in_code = false;
        let mut lead_bytes = 0;

        for line in body.lines().map(str::trim) {
            let is_fence = line.starts_with("```");
            is_in_code ^= line.matches("```").count() % 2 == 1;
            let is_prose = !is_in_code && !is_fence;
            let is_form = is_prose && FORM_LINE.is_match(line);

            if is_form || VERSION.is_match(line) {
                parts.routine_lines.push(line);
            } else {
                parts.telling_lines.push(line);
            }
            if ERROR_LABEL.is_match(line) {
                parts.error_lines.push(line);
            }
            if is_prose && !is_form {
                for word in line.split_whitespace().filter(|word| !word.contains("://")) {
                    if lead_bytes < LEAD_BYTES {
                        parts.lead_words.push(word);
                        lead_bytes += word.len() + 1;
                    }
                }
            }
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filled_form_is_sorted_into_its_parts() {
        let body = "### What happened\r\n\
            - [x] I have searched\r\n\
            ```\r\n\
            # load it\r\n\
            KeyError: 'tag'\r\n\
            ```\r\n\
            Conversion drops tags, see https://example.org/log\r\n\
            **Setup**\r\n\
            calc 1.2.3";

        let parts = IssueParts::of(body);

        assert_eq!(
            parts.lead_words.join(" "),
            "Conversion drops tags, see calc 1.2.3"
        );
        assert_eq!(parts.error_lines, ["KeyError: 'tag'"]);
        assert_eq!(
            parts.routine_lines,
            [
                "### What happened",
                "- [x] I have searched",
                "**Setup**",
                "calc 1.2.3"
            ]
        );
        assert!(parts.telling_lines.contains(&"# load it"));
    }
}
