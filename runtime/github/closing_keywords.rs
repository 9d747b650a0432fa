//! Finding the issues that a text closes with one of GitHub's keywords, as in "Fixes #1".

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::issue_reference::IssueReference;
use super::repo_name::RepoName;
use crate::text::pattern;

/// Returns the numbers of the issues in `repo` that a pull request with this body would close.
pub fn issues_closed_by(markdown: &str, repo: &RepoName) -> Vec<u64> {
    static KEYWORD_AND_ISSUE: LazyLock<Regex> = pattern!(
        r"(?ix)
        \b (?: close[sd]? | fix(?:e[sd])? | resolve[sd]? ) :? \x20+
        ( (?:[\w.-]+/[\w.-]+)? \#\d+ | https?://\S+/issues/\d+ ) \b"
    );

    let mut numbers = Vec::new();
    for captures in KEYWORD_AND_ISSUE.captures_iter(&prose_of(markdown)) {
        let Some(issue) = IssueReference::parse(&captures[1]) else {
            continue;
        };
        if issue
            .repo
            .is_none_or(|issue_repo| issue_repo.is_same_as(repo))
        {
            numbers.push(issue.number);
        }
    }
    numbers
}

/// Returns the text of `markdown` without code and HTML comments, where a keyword closes nothing.
fn prose_of(markdown: &str) -> String {
    let mut prose = String::new();
    let mut is_in_code_block = false;
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_code_block = false,
            Event::Text(text) if !is_in_code_block => prose += &text,
            // Emphasis and links do not separate a keyword from its issue, but anything else does.
            Event::Start(_) | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => prose += "\n",
        }
    }
    prose
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_keyword_with_this_repositorys_issue_closes_it() {
        let text = "Fixes #1, CLOSES: Octo/Calc#2 and resolved \
                    https://github.com/octo/calc/issues/3.\n\
                    See #4, prefixes #5, fixes else/where#6, fixes #7a <!-- fixes #8 --> \
                    `fixes #9`, fixes \\#\u{200b}10";
        let repo = "octo/calc".parse().unwrap();
        assert_eq!(issues_closed_by(text, &repo), [1, 2, 3]);
    }
}
