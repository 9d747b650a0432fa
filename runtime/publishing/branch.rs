//! Names the branches that Patchproof pushes.

use crate::github::{BRANCH_PREFIX, Issue};

/// The limit for the part of a name that comes from the issue's title.
const MAX_SLUG_BYTES: usize = 40;

/// Whether `branch` has the name that Patchproof gives a fix of issue `number`.
pub fn is_branch_for_issue(branch: &str, number: u64) -> bool {
    branch
        .strip_prefix(&format!("{BRANCH_PREFIX}fix-{number}"))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Returns a name such as `patchproof/fix-42-words-of-the-title`.
///
/// A number is added if the name is taken, so that no existing branch is ever moved.
pub fn unused_branch_name(issue: &Issue, is_taken: impl Fn(&str) -> bool) -> String {
    let name = branch_name(issue);
    let mut candidate = name.clone();
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

fn branch_name(issue: &Issue) -> String {
    let mut name = match issue.number {
        Some(number) => format!("{BRANCH_PREFIX}fix-{number}"),
        None => format!("{BRANCH_PREFIX}change"),
    };
    let max_length = name.len() + MAX_SLUG_BYTES;

    let title = issue.title.to_ascii_lowercase();
    let words = title
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    for word in words {
        if name.len() + word.len() > max_length {
            break;
        }
        name = format!("{name}-{word}");
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issue(number: Option<u64>, title: &str) -> Issue {
        Issue {
            number,
            title: title.into(),
            ..Issue::default()
        }
    }

    #[test]
    fn a_name_holds_the_number_and_the_first_plain_words_of_the_title() {
        let long_word = "x".repeat(MAX_SLUG_BYTES);
        let cases = [
            (
                issue(Some(7), "add() subtracts!"),
                "patchproof/fix-7-add-subtracts",
            ),
            (issue(Some(7), "../~^: 日本語"), "patchproof/fix-7"),
            (
                issue(Some(7), &format!("a {long_word} b")),
                "patchproof/fix-7-a",
            ),
            (issue(None, "Typo"), "patchproof/change-typo"),
        ];
        for (issue, expected) in cases {
            assert_eq!(unused_branch_name(&issue, |_| false), expected);
        }
    }

    #[test]
    fn a_taken_name_gets_a_number_and_is_still_recognised() {
        let taken = ["patchproof/fix-7-bug", "patchproof/fix-7-bug-2"];

        let name = unused_branch_name(&issue(Some(7), "Bug"), |name| taken.contains(&name));

        assert_eq!(name, "patchproof/fix-7-bug-3");
        assert!(is_branch_for_issue(&name, 7));
        assert!(!is_branch_for_issue("patchproof/fix-70-bug", 7));
    }
}
