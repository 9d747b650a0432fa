//! Tests opening a clone, and finding the branch that its changes start from.

use super::clone::TestClone;
use crate::failure::Failure;
use crate::workspace::Checkout;

#[test]
fn the_default_branch_is_found_or_is_known_to_be_unclear() {
    for (script, expected) in [
        ("git switch -qc work", Some("main")),
        (
            "git branch -m develop; git switch -qc work",
            Some("develop"),
        ),
        ("git branch -m stable", Some("stable")),
        (
            "git branch -m stable; git update-ref refs/remotes/origin/stable HEAD",
            Some("origin/stable"),
        ),
        ("git branch -m stable; git switch -qc work", None),
        ("git switch -q --detach; git branch -qD main", None),
    ] {
        let branch = TestClone::after(script).checkout().default_branch();

        assert_eq!(branch.as_deref(), expected, "{script}");
    }
}

#[test]
fn an_unsupported_format_is_named() {
    for (script, advice) in [
        (
            "rm -rf .git; git init --quiet --object-format=sha256",
            "does not support SHA-256",
        ),
        (
            "git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable",
            "git refs migrate",
        ),
    ] {
        let clone = TestClone::after(script);

        let error = Checkout::discover(&clone.path("clone")).err().unwrap();

        let hint = Failure::from_error(&error).hint.unwrap();
        assert!(hint.contains(advice), "{error}: {hint}");
    }
}
