//! Names the branches that Patchproof pushes.

use std::collections::BTreeMap;

use crate::github::{BRANCH_PREFIX, FLAT_BRANCH_PREFIX, Issue, topic_of_our_branch};

/// The limit for the part of a name that comes from the issue's title.
const MAX_SLUG_BYTES: usize = 40;
/// Rulesets that limit the names of branches mostly allow one of these.
const COMMON_PREFIXES: [&str; 4] = ["fix/", "bugfix/", "feature/", "feat/"];

/// Whether `branch` has a name that Patchproof gives a fix of issue `number`.
pub fn is_branch_for_issue(branch: &str, number: u64) -> bool {
    topic_of_our_branch(branch)
        .and_then(|topic| topic.strip_prefix(&format!("fix-{number}")))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Returns a name such as `patchproof/fix-42-words-of-the-title`, and the names to try if a rule
/// refuses it. Git could create each of them beside `branches`, so no branch is ever moved.
pub fn candidate_names<T>(
    issue: &Issue,
    branches: &BTreeMap<String, T>,
    required_prefix: Option<&str>,
) -> (String, Vec<String>) {
    let topic = topic(issue);
    let flat_name = format!("{FLAT_BRANCH_PREFIX}{topic}");
    let mut names = vec![format!("{BRANCH_PREFIX}{topic}"), flat_name.clone()];
    let required_prefix = required_prefix.filter(|prefix| is_plain(prefix));
    for prefix in required_prefix.into_iter().chain(COMMON_PREFIXES) {
        names.push(format!("{prefix}{flat_name}"));
    }

    // Git keeps `a/b` in a folder `a`, so it cannot also have a branch of that name.
    names.retain(|name| !branches.keys().any(|branch| is_below(name, branch)));
    let mut names = names.iter().map(|name| with_free_number(name, branches));
    (names.next().unwrap_or(flat_name), names.collect())
}

/// Whether `prefix` is sure to give a valid name.
fn is_plain(prefix: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_/".contains(c);
    prefix.chars().all(is_allowed) && !prefix.starts_with(['/', '-']) && !prefix.contains("//")
}

fn is_below(name: &str, folder: &str) -> bool {
    name.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

fn with_free_number<T>(name: &str, branches: &BTreeMap<String, T>) -> String {
    let is_taken = |candidate: &str| {
        let mut names = branches.keys();
        names.any(|branch| branch == candidate || is_below(branch, candidate))
    };
    let mut candidate = name.to_owned();
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

fn topic(issue: &Issue) -> String {
    let mut name = match issue.number {
        Some(number) => format!("fix-{number}"),
        None => "change".to_owned(),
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

    fn names(issue: &Issue, taken: &[&str], prefix: Option<&str>) -> (String, Vec<String>) {
        let branches = taken.iter().map(|name| (name.to_string(), ())).collect();
        candidate_names(issue, &branches, prefix)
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
            assert_eq!(names(&issue, &[], None).0, expected);
        }
    }

    #[test]
    fn a_taken_name_gets_a_number_and_is_still_recognised() {
        let taken = ["patchproof/fix-7-bug", "patchproof/fix-7-bug-2/below"];

        let (name, _) = names(&issue(Some(7), "Bug"), &taken, None);

        assert_eq!(name, "patchproof/fix-7-bug-3");
        assert!(is_branch_for_issue(&name, 7));
        assert!(!is_branch_for_issue("patchproof/fix-70-bug", 7));
    }

    #[test]
    fn no_name_lies_below_a_branch_and_every_name_is_recognised() {
        let taken = ["patchproof", "bugfix", "feat", "feature"];

        let (usual, others) = names(&issue(Some(7), "Bug"), &taken, Some("bots/"));

        assert_eq!(usual, "patchproof-fix-7-bug");
        assert_eq!(
            others,
            ["bots/patchproof-fix-7-bug", "fix/patchproof-fix-7-bug"]
        );
        assert!(
            others
                .iter()
                .chain([&usual])
                .all(|name| is_branch_for_issue(name, 7))
        );
        assert_eq!(topic_of_our_branch("add-patchproof-workflow"), None);
    }

    #[test]
    fn a_prefix_that_git_would_refuse_is_not_used() {
        let (_, others) = names(&issue(Some(7), "Bug"), &[], Some("a:b/"));

        assert!(others.iter().all(|name| !name.contains(':')));
    }
}
