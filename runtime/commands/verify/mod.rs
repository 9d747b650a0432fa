//! `verify`: measures the evidence for anyone's change.
//!
//! It is recorded as a run, with a journal and a report, but it has no model and cannot be resumed.

mod change;
mod measurement;
mod pull_request;

use std::path::PathBuf;

use anyhow::Result;

pub use self::change::Change;
pub(super) use self::change::OpenedChange;
use self::measurement::ChangeToMeasure;
pub use self::pull_request::Posts;
use super::test::path_in_repository;
use crate::config::{ChangeDescription, Policy, RepositorySettings};
use crate::evidence::{Evidence, Requirement, RequirementResult};
use crate::failure::Failure;
use crate::github::Annotation;
use crate::run::{Location, Outcome, Run, Session, Stage};
use crate::workspace::Tree;
use crate::{graph, prepare, publishing, testbed};

/// What the user asked of `verify`.
pub struct VerifyRequest {
    pub change: Change,
    pub location: Location,
    /// Whether to also revert each hunk of the fix, to see if a test notices.
    pub hunks: bool,
    /// Whether to also alter each line of the fix, to see if a test notices.
    pub mutants: bool,
    /// This is the value of `--require`.
    pub requirement: Option<Requirement>,
    /// A pull request's own title and labels take the place of these.
    pub description: ChangeDescription,
    pub posts: Posts,
    /// The reports will be written to these absolute paths, which are no part of the change.
    pub report_files: Vec<PathBuf>,
}

impl VerifyRequest {
    /// Makes a request with every option off.
    pub fn new(change: Change, location: Location) -> Self {
        Self {
            change,
            location,
            hunks: false,
            mutants: false,
            requirement: None,
            description: ChangeDescription::default(),
            posts: Posts::default(),
            report_files: Vec::new(),
        }
    }
}

/// How `verify` ended, in the forms that a CI service shows.
pub struct Verification {
    pub outcome: Outcome,
    /// This holds the evidence, or else the error that kept it from being taken.
    pub markdown: String,
    pub annotations: Vec<Annotation>,
    /// Whether a check run shows the Markdown and the annotations already.
    pub has_check_run: bool,
}

/// Fails only if there is nowhere to keep a journal. Every other end is an [`Outcome`].
pub fn verify(session: Session, request: &VerifyRequest) -> Result<Verification> {
    let mut run = Run::start_verification(session)?;
    let mut opened = None;
    let mut annotations = Vec::new();
    let mut result = open_change(&mut run, request).and_then(|change| {
        annotations = judge_change(&mut run, request, opened.insert(change))?;
        Ok(())
    });

    let markdown = match (&result, &run.state.evidence) {
        (Err(error), _) => publishing::error_report(&Failure::from_error(error)),
        (Ok(()), Some(evidence)) => publishing::evidence_comment(&run.state, evidence),
        (Ok(()), None) => String::new(),
    };
    let markdown = session.settings.redactor.redact(&markdown);

    let mut has_check_run = false;
    if let Some(change) = &opened {
        match request
            .posts
            .send(&mut run, change, &markdown, &annotations)
        {
            Ok(is_created) => has_check_run = is_created,
            Err(interruption) => result = Err(interruption),
        }
    }
    Ok(Verification {
        outcome: graph::conclude(&run, result),
        markdown,
        annotations,
        has_check_run,
    })
}

fn open_change(run: &mut Run, request: &VerifyRequest) -> Result<OpenedChange> {
    run.enter(Stage::Preflight)?;
    request.posts.require_token(run.settings)?;
    let change = OpenedChange::open(run.session(), &request.change, &request.location)?;
    run.state.pr_url = change.pull_request.as_ref().map(|pull| pull.url.clone());
    Ok(change)
}

/// Puts the evidence and the requirement's result into the run's state.
fn judge_change(
    run: &mut Run,
    request: &VerifyRequest,
    change: &OpenedChange,
) -> Result<Vec<Annotation>> {
    let repository = &change.repository;
    let sandbox = prepare::start_sandbox(run.session(), repository, None)?;

    run.enter(Stage::LoadContext)?;
    let (base, mut after) = change.read_trees(run.session(), &request.change)?;
    if matches!(request.change, Change::WorkingTree) {
        after = without_report_files(request, change, &base, after)?;
    }
    run.store_patch(&base, &after)?;

    let policy = read_policy(run.session(), change, &base)?;
    let to_measure = ChangeToMeasure {
        repository,
        sandbox,
        base: &base,
        after: &after,
        hunks: request.hunks,
        mutants: request.mutants,
    };
    let mut evidence = take_evidence(run, &request.change, &to_measure, &policy)?;
    let settings_error = RepositorySettings::read(&after).err();
    evidence.settings_problem = settings_error.map(|error| format!("{error:#}"));

    let pull_request = change.pull_request.as_ref();
    let description = pull_request.map_or(&request.description, |pull| &pull.description);
    let (name, source) = policy.requirement(request.requirement, description);
    run.state.requirement = Some(RequirementResult::judge(&evidence, name, source));

    let annotations = publishing::annotations(&evidence, &after, &run.settings.redactor);
    if evidence.needed_no_test() {
        run.state.evidence = Some(evidence);
    } else {
        run.record_evidence(evidence);
    }
    Ok(annotations)
}

/// Runs the tests, unless the change is empty or the policy declares it harmless.
fn take_evidence(
    run: &mut Run,
    change: &Change,
    to_measure: &ChangeToMeasure,
    policy: &Policy,
) -> Result<Evidence> {
    let ChangeToMeasure { base, after, .. } = to_measure;
    let unmeasured = Evidence {
        mutants: to_measure.mutants.then(Vec::new),
        ..testbed::empty_evidence(&to_measure.sandbox)
    };
    if base.id() == after.id() {
        run.session().note(format!(
            "nothing differs from {}; to verify commits that are on it, pass --base, \
             as in --base HEAD~1",
            to_measure.repository.base_name
        ));
        return Ok(unmeasured);
    }

    let mut submodules = base.changed_submodules(after);
    let changed_paths = [base.changed_paths(after), submodules.clone()].concat();
    if policy.are_harmless(&changed_paths) {
        return Ok(Evidence {
            is_harmless: true,
            code_files: path_texts(&changed_paths),
            ..unmeasured
        });
    }

    let measured = match change {
        Change::WorkingTree => to_measure.measure_working_tree(run)?,
        _ => to_measure.measure_by_base_settings(run)?,
    };
    submodules.retain(|folder| after.lacks_submodule_files(folder));
    Ok(Evidence {
        untested_submodules: path_texts(&submodules),
        ..measured
    })
}

fn path_texts(paths: &[PathBuf]) -> Vec<String> {
    paths
        .iter()
        .map(|path| path.display().to_string())
        .collect()
}

/// Reads the policy from the newest commit of the base branch. An author could otherwise get a
/// looser one by branching off from an old commit.
fn read_policy(session: Session, change: &OpenedChange, base: &Tree) -> Result<Policy> {
    let repository = &change.repository;
    if change.target_commit == repository.base {
        // Setting the projects up reads the same file, and reports what is wrong with it.
        return Ok(RepositorySettings::read(base).unwrap_or_default().policy);
    }

    let tree = prepare::commit_tree(repository, change.target_commit);
    match tree.and_then(|tree| RepositorySettings::read(&tree)) {
        Ok(settings) => Ok(settings.policy),
        // A required check must not pass for lack of its policy.
        Err(error) if change.pull_request.is_some() => Err(error),
        Err(error) => {
            let branch = &repository.base_name;
            session.warn(format!("The policy on {branch} is not used: {error:#}"));
            Ok(Policy::default())
        }
    }
}

/// Takes out of the working tree the reports that an earlier `verify` has left there.
fn without_report_files(
    request: &VerifyRequest,
    change: &OpenedChange,
    base: &Tree,
    after: Tree,
) -> Result<Tree> {
    let Some(checkout) = &change.repository.checkout else {
        return Ok(after);
    };
    let root = checkout.root().canonicalize()?;
    let removals: Vec<_> = request
        .report_files
        .iter()
        .filter_map(|file| path_in_repository(file, &root).ok())
        .filter(|path| base.entry(path).is_none() && after.entry(path).is_some())
        .map(|path| (path.into(), None))
        .collect();
    if removals.is_empty() {
        return Ok(after);
    }
    after.with_changes(removals)
}
