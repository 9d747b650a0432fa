//! Finds out whether the working tree is worse than its base, for the hooks of agents and of git.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::verify::{Change, OpenedChange, VerifyRequest, verify};
use crate::evidence::{self, Evidence, Finding};
use crate::failure::{Failure, FailureKind};
use crate::run::{Location, Outcome, Session};
use crate::store::write_atomically;
use crate::text;

/// This file in the repository's cache holds the last answer.
const LAST_ANSWER_FILE: &str = "hook-answer.json";
/// An answer other than a pass may have a cause outside the trees, which the user can mend. So it is
/// kept only if it took long to get, and only for a while.
const MIN_TIME_TO_KEEP: Duration = Duration::from_secs(10);
const MAX_FAILURE_AGE: SignedDuration = SignedDuration::from_mins(10);
const MAX_LISTED_TESTS: usize = 5;
const MAX_LINE_BYTES: usize = 200;

/// What is wrong with a working tree.
pub struct Harm {
    /// This is the id of the git tree, by which a caller can tell whether it has changed.
    pub tree_id: String,
    /// These few lines name the tests and their failures.
    pub lines: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Answer {
    NoHarm,
    Harm(Vec<String>),
    Unknown {
        reason: String,
        hint: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredAnswer {
    /// This names the trees and the flags.
    key: String,
    taken_at: Timestamp,
    answer: Answer,
}

/// Returns the harm, if there is any. An error means that Patchproof cannot tell.
///
/// It starts no sandbox if the working tree is its base, or is as it was for the last answer.
pub fn find_harm(session: Session, location: &Location) -> Result<Option<Harm>> {
    let change = OpenedChange::open(session, &Change::WorkingTree, location)?;
    let (base, after) = change.read_trees(session, &Change::WorkingTree)?;
    if base.id() == after.id() {
        return Ok(None);
    }

    let tree_id = after.id().to_string();
    let flags = &session.settings.flags;
    let key = serde_json::to_string(&(
        base.id().to_string(),
        &tree_id,
        flags,
        flags.only_related_tests,
    ))?;
    let file = change.repository.objects.folder().join(LAST_ANSWER_FILE);
    let answer = match recall_answer(&file, &key) {
        Some(answer) => answer,
        None => {
            let started = Instant::now();
            let request = VerifyRequest::new(Change::WorkingTree, location.clone());
            let outcome = verify(session, &request)?.outcome;
            session.check_interrupt()?;

            // The user may have edited a file between the two readings of the working tree.
            let provenance = outcome
                .evidence
                .as_ref()
                .and_then(|it| it.provenance.as_ref());
            let is_same_tree = provenance.is_none_or(|it| it.trees.after == tree_id);
            let answer = answer_for(outcome);
            if is_same_tree && (answer == Answer::NoHarm || started.elapsed() >= MIN_TIME_TO_KEEP) {
                store_answer(&file, key, answer.clone());
            }
            answer
        }
    };

    match answer {
        Answer::NoHarm => Ok(None),
        Answer::Harm(lines) => Ok(Some(Harm { tree_id, lines })),
        Answer::Unknown { reason, hint } => Err(Failure {
            kind: FailureKind::External,
            message: reason,
            hint,
        }
        .into()),
    }
}

fn recall_answer(file: &Path, key: &str) -> Option<Answer> {
    let stored: StoredAnswer = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    let age = Timestamp::now().duration_since(stored.taken_at);
    let is_current = stored.answer == Answer::NoHarm || age.abs() < MAX_FAILURE_AGE;
    (stored.key == key && is_current).then_some(stored.answer)
}

/// A failure is ignored, because the stored answer only saves time.
fn store_answer(file: &Path, key: String, answer: Answer) {
    let stored = StoredAnswer {
        key,
        taken_at: Timestamp::now(),
        answer,
    };
    if let Ok(json) = serde_json::to_vec(&stored) {
        let _ = write_atomically(file, &json);
    }
}

fn answer_for(outcome: Outcome) -> Answer {
    let Outcome { reason, hint, .. } = outcome;
    let Some(evidence) = outcome.evidence else {
        return Answer::Unknown { reason, hint };
    };

    let lines = harm_lines(&evidence);
    if lines.is_empty() {
        return match evidence::objection(&evidence) {
            Some(_) => Answer::Unknown { reason, hint },
            None => Answer::NoHarm,
        };
    }
    if !evidence.not_installed.is_empty() {
        let files = text::truncate(&evidence.not_installed.join(", "), MAX_LINE_BYTES);
        return Answer::Unknown {
            reason: format!("tests fail, but the dependencies in {files} were not installed"),
            hint: Some("Add --allow-new-deps to the hook's command.".into()),
        };
    }
    Answer::Harm(lines)
}

fn harm_lines(evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(problem) = evidence.unfinished.as_ref().filter(|_| !evidence.too_slow) {
        lines.push(format!("- The tests did not finish: {}", quote(problem)));
    }
    for (class, findings) in [("broken", &evidence.broken), ("lost", &evidence.lost)] {
        let listed = findings.iter().take(MAX_LISTED_TESTS);
        lines.extend(listed.map(|finding| finding_line(evidence, class, finding)));
        if findings.len() > MAX_LISTED_TESTS {
            lines.push(format!(
                "- {class}: {} more",
                findings.len() - MAX_LISTED_TESTS
            ));
        }
    }
    lines
}

fn finding_line(evidence: &Evidence, class: &str, finding: &Finding) -> String {
    let place = finding.line.map(|line| format!(" at line {line}"));
    let place = place.unwrap_or_default();
    let id = quote(&finding.id);
    let mut line = format!("- {class}: {id}{place}: {}", quote(&finding.cause));
    if let Some(origin) = evidence.line_naming_the_fix(finding) {
        line += &format!(", from {}", quote(origin));
    }
    line
}

/// A test's words go to a model, so they are kept to one quoted line that cannot pose as ours.
fn quote(text: &str) -> String {
    format!("{:?}", text::first_line(text, MAX_LINE_BYTES))
}
