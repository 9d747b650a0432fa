//! Adds mutants and echoes to a run's evidence, for the stages that measure a patch.

use anyhow::Result;

use crate::evidence::Evidence;
use crate::run::Run;
use crate::testbed::{self, FileRoleOverrides, StrengthRequest, Testbed};
use crate::workspace::Tree;

pub(super) fn add_to(
    evidence: &mut Evidence,
    run: &Run,
    testbed: &mut Testbed,
    after: &Tree,
    overrides: &FileRoleOverrides,
) -> Result<()> {
    let issue = &run.state.issue;
    let mut texts = vec![issue.title.as_str(), &issue.body];
    texts.extend(issue.comments.iter().map(|comment| comment.body.as_str()));

    let request = StrengthRequest {
        after,
        overrides,
        issue: &texts.join("\n"),
        // A patch that breaks a test has to change anyway, so its mutants would only cost time.
        mutants: run.settings.try_mutants && evidence.broken.is_empty(),
    };
    testbed::measure_strength(testbed, &request, evidence, &run.session().progress())
}
