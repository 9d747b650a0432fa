//! Tells the user what to do about a push that failed.

use crate::failure::{Failure, FailureKind};

const KEPT_PATCH_HINT: &str =
    "The tested patch is kept: `git apply` it on the base branch to publish it yourself.";

/// Each row has words of GitHub's in lower case, and the next step. The first that fits is taken.
const HINTS: [(&str, &str); 7] = [
    (
        "to create or update workflow",
        "Give the token the `workflow` scope, or the App the `workflows` permission, and resume the run.",
    ),
    ("push protection", SECRET_HINT),
    ("secret detected", SECRET_HINT),
    (
        "verified signatures",
        "Commits there must be signed, so commit the patch with your own key.",
    ),
    (
        "private email",
        "Set git's user.email to your noreply address at GitHub, and resume the run.",
    ),
    (
        "rule violations",
        "Meet that rule, or have the token's user or App put on its bypass list, and resume the run.",
    ),
    (
        "protected branch",
        "Have the branch's protection let the token push, and resume the run.",
    ),
];
const SECRET_HINT: &str = "GitHub takes part of the patch for a secret. If it is one, revoke it. \
                           If it is not, allow it on GitHub and resume the run.";

/// Adds the next step to an error from git or the API.
pub fn with_hint(error: anyhow::Error) -> anyhow::Error {
    if error.is::<Failure>() {
        return error;
    }
    let message = format!("{error:#}");
    let lowercase_message = message.to_lowercase();
    let fitting = HINTS
        .iter()
        .find(|(words, _)| lowercase_message.contains(words));
    let hint = match fitting {
        Some((_, hint)) => format!("{hint} {KEPT_PATCH_HINT}"),
        None => KEPT_PATCH_HINT.to_owned(),
    };
    FailureKind::External.error(message, hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hint_fits_what_github_said() {
        let cases = [
            (
                "refusing to allow an OAuth App to create or update workflow `a.yml`",
                "`workflow` scope",
            ),
            (
                "GH013: Repository rule violations found - GITHUB PUSH PROTECTION",
                "revoke it",
            ),
            (
                "GH006: Protected branch update failed - Commits must have verified signatures.",
                "your own key",
            ),
            ("GH007: Your push would publish a private email", "noreply"),
            ("GH013: Repository rule violations found", "bypass list"),
            ("unpacker error", "The tested patch is kept"),
        ];
        for (message, expected) in cases {
            let failure = Failure::from_error(&with_hint(anyhow::Error::msg(message)));

            assert_eq!(failure.message, message);
            assert!(failure.hint.unwrap().contains(expected), "{message}");
        }
    }
}
