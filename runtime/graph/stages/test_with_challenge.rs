//! The test stage of a run that has challenge tests: tries them, and adds the sound ones to the patch.
//!
//! They stay in the patch only if it is verified with them. Otherwise the author's patch is measured
//! alone, so a challenge test never lowers the status.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::test;
use crate::agent::AgentContext;
use crate::evidence::{self, ChallengeResult, Evidence, Finding, Suite, Verdict};
use crate::run::{ChallengeFile, Request, Run, RunRepository};
use crate::testbed::{self, TrialFile};
use crate::workspace::Tree;

type Files = BTreeMap<String, ChallengeFile>;

pub fn run(
    run: &mut Run,
    repository: &RunRepository,
    agent: &mut AgentContext,
    request: &Request,
) -> Result<()> {
    let challenge = run.state.challenge.as_ref();
    let mut files = challenge.map_or_else(Files::new, |challenge| challenge.files.clone());
    let authors_tree = take_out(&mut files, &agent.toolbox.draft.tree)?;
    adopt(run, agent, &authors_tree, &files)?;

    let mut tree = authors_tree.clone();
    for (path, file) in &mut files {
        let trial_file = TrialFile {
            path,
            content: &file.content,
        };
        file.results = results_with_patch(run, agent, trial_file)?;

        let is_sound = file.fails_on_base && file.results.iter().all(ChallengeResult::passed);
        file.is_in_patch = is_sound && !file.was_deleted && is_free(&tree, path);
        if file.is_in_patch {
            tree = trial_file.add_to(&tree)?;
        }
    }

    if tree.id() != authors_tree.id() {
        adopt(run, agent, &tree, &files)?;
        let measured = test::run(run, repository, agent, request);
        run.session().check_interrupt()?;
        let evidence = run.state.evidence.as_ref();
        if measured.is_ok() && evidence.is_some_and(|evidence| confirms(evidence, &files)) {
            return Ok(());
        }
        run.session()
            .note("testing the patch again, without the challenge tests");
        take_out(&mut files, &tree)?;
    }
    adopt(run, agent, &authors_tree, &files)?;
    test::run(run, repository, agent, request)
}

/// Returns `tree` without the files that the runtime added. One that the author has edited since
/// is the author's, and stays.
fn take_out(files: &mut Files, tree: &Tree) -> Result<Tree> {
    let mut removals = Vec::new();
    for (path, file) in files {
        if !std::mem::take(&mut file.is_in_patch) {
            continue;
        }
        let contents = tree.read(path, usize::MAX);
        file.was_deleted = contents.is_none();
        if contents.as_deref() == Some(file.content.as_bytes()) {
            removals.push((PathBuf::from(path), None));
        }
    }
    tree.with_changes(removals)
}

/// Makes `tree` the run's patch, and stores with it which of `files` it holds.
fn adopt(run: &mut Run, agent: &mut AgentContext, tree: &Tree, files: &Files) -> Result<()> {
    agent.toolbox.adopt_patch(tree, &run.session().progress())?;
    run.state.clear_evidence_and_review();
    if let Some(challenge) = &mut run.state.challenge {
        challenge.files = files.clone();
    }
    run.store_patch(&agent.parent_tree, tree)
}

/// Whether a file at `path` would replace none of the tree's, even where case is ignored.
fn is_free(tree: &Tree, path: &str) -> bool {
    let path = PathBuf::from(path.to_lowercase());
    !tree.paths().any(|other| {
        let other = PathBuf::from(other.to_lowercase());
        other.starts_with(&path) || path.starts_with(&other)
    })
}

/// Runs one file with the author's patch. A run that cannot be made counts as no result.
fn results_with_patch(
    run: &Run,
    agent: &mut AgentContext,
    file: TrialFile,
) -> Result<Vec<ChallengeResult>> {
    let session = run.session();
    let progress = session.progress();
    let testbed = agent.toolbox.testbed.wait(&progress)?;
    let tree = &agent.toolbox.draft.tree;

    let suite = testbed::run_trial_with_patch(testbed, tree, file, &agent.overrides, &progress)
        .unwrap_or_else(|error| Suite::unfinished(&format!("{error:#}")));
    session.check_interrupt()?;
    Ok(ChallengeResult::of_file(file.path, &suite))
}

/// Whether the patch is verified, and each added file has a fixed test and no flaky one.
fn confirms(evidence: &Evidence, files: &Files) -> bool {
    let mut added_files = files.iter().filter(|(_, file)| file.is_in_patch);
    let is_reliable = |path: &str| {
        let is_in_file = |finding: &Finding| finding.file == path;
        evidence.fixed.iter().any(is_in_file) && !evidence.flaky.iter().any(is_in_file)
    };
    evidence::verdict(evidence).0 == Verdict::Verified
        && added_files.all(|(path, _)| is_reliable(path))
}
