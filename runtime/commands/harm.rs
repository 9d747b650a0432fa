//! Finds out whether the working tree is worse than its base, for the hooks of agents and of git.

use anyhow::Result;

use super::verify::{Change, OpenedChange, VerifyRequest, verify};
use crate::evidence::{Evidence, Finding};
use crate::failure::{Failure, FailureKind};
use crate::run::{Location, Session};
use crate::store::write_atomically;
use crate::text;

/// This file in the repository's cache names the last pair of trees in which no harm was found.
const LAST_PASS_FILE: &str = "last-harmless-trees";
const MAX_LISTED_TESTS: usize = 5;
const MAX_LINE_BYTES: usize = 200;

/// What is wrong with a working tree.
pub struct Harm {
    /// This is the id of the git tree, by which a caller can tell whether it has changed.
    pub tree_id: String,
    /// These few lines name the tests and their failures.
    pub lines: Vec<String>,
}

/// Returns the harm, if there is any. An error means that Patchproof cannot tell.
///
/// It starts no sandbox if the working tree is its base, or is as it was when it last passed.
pub fn find_harm(session: Session, location: &Location) -> Result<Option<Harm>> {
    let change = OpenedChange::open(session, &Change::WorkingTree, location)?;
    let (base, after) = change.read_trees(session, &Change::WorkingTree)?;
    let is_narrow = session.settings.flags.only_related_tests;
    let trees = format!("{} {} {is_narrow}", base.id(), after.id());
    let last_pass_file = change.repository.objects.folder().join(LAST_PASS_FILE);
    let has_passed = std::fs::read_to_string(&last_pass_file).is_ok_and(|text| text == trees);
    if base.id() == after.id() || has_passed {
        return Ok(None);
    }

    let request = VerifyRequest::new(Change::WorkingTree, location.clone());
    let outcome = verify(session, &request)?.outcome;
    let Some(evidence) = &outcome.evidence else {
        let failure = Failure {
            kind: FailureKind::External,
            message: outcome.reason,
            hint: outcome.hint,
        };
        return Err(failure.into());
    };

    let lines = harm_lines(evidence);
    if lines.is_empty() {
        if evidence.too_slow {
            let message = "the tests need more than their time limit";
            return Err(FailureKind::External.error(message, "Raise SANDBOX_TIMEOUT."));
        }
        // The user may have edited a file between the two readings of the working tree.
        let provenance = evidence.provenance.as_ref();
        if provenance.is_some_and(|it| it.trees.after == after.id().to_string()) {
            write_atomically(&last_pass_file, trees.as_bytes())?;
        }
        return Ok(None);
    }
    if !evidence.not_installed.is_empty() {
        let files = text::truncate(&evidence.not_installed.join(", "), MAX_LINE_BYTES);
        return Err(FailureKind::Usage.error(
            format!("tests fail, but the dependencies in {files} were not installed for them"),
            "Add --allow-new-deps to the hook's command.",
        ));
    }
    Ok(Some(Harm {
        tree_id: after.id().to_string(),
        lines,
    }))
}

fn harm_lines(evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(problem) = evidence.unfinished.as_ref().filter(|_| !evidence.too_slow) {
        lines.push(format!("- The tests did not finish: {}", quote(problem)));
    }
    for (class, findings) in [("broken", &evidence.broken), ("lost", &evidence.lost)] {
        let listed = findings.iter().take(MAX_LISTED_TESTS);
        lines.extend(listed.map(|finding| finding_line(class, finding)));
        if findings.len() > MAX_LISTED_TESTS {
            lines.push(format!(
                "- {class}: {} more",
                findings.len() - MAX_LISTED_TESTS
            ));
        }
    }
    lines
}

fn finding_line(class: &str, finding: &Finding) -> String {
    let place = finding.line.map(|line| format!(" at line {line}"));
    let place = place.unwrap_or_default();
    let id = quote(&finding.id);
    format!("- {class}: {id}{place}: {}", quote(&finding.cause))
}

/// A test's words go to a model, so they are kept to one quoted line that cannot pose as ours.
fn quote(text: &str) -> String {
    format!("{:?}", text::first_line(text, MAX_LINE_BYTES))
}
