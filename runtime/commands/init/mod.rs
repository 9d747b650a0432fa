//! `init`: writes a repository's recipe as patchproof.toml, and proves it by running the tests.

mod settings_text;
mod trial;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use self::settings_text::settings_text;
use self::trial::{Trial, settings_path, with_settings};
use super::test::TestedProject;
use super::working_copy::WorkingCopy;
use crate::agent::{RepairTask, TrialAnswer, repair_settings};
use crate::failure::{Failure, FailureKind};
use crate::input::{self, MAX_TEXT_BYTES};
use crate::model::{Model, Usage};
use crate::run::{Location, Session};

const DIFF_CONTEXT_LINES: u32 = 3;

/// What the user asked of `init`.
pub struct InitRequest {
    pub location: Location,
    /// This model repairs the settings if the tests do not work.
    pub model: Option<Model>,
    /// Whether a repair may replace a file that the user already has.
    pub may_replace: bool,
}

/// What `init` did.
pub struct Initialised {
    /// This is the settings file in the user's clone.
    pub path: PathBuf,
    pub is_written: bool,
    /// This leads from the user's file, or from none, to the settings that were tried last.
    pub diff: String,
    /// This is true if the results with those settings are good enough to measure a patch against.
    pub works: bool,
    pub projects: Vec<TestedProject>,
    /// If no test could run, this says why.
    pub failure: Option<Failure>,
    /// This is `None` unless a model was called.
    pub usage: Option<Usage>,
}

/// A version of the settings, and what came of it.
struct Candidate {
    text: String,
    trial: Trial,
}

/// Writes the settings for the working tree, unless it has some, and runs its tests with them.
pub fn init(session: Session, request: InitRequest) -> Result<Initialised> {
    let copy = WorkingCopy::open(
        session,
        WorkingCopy::find_clone(session, &request.location)?,
    )?;
    let path = copy.root.join(settings_path(&copy.tree));
    // A file that git ignores is not in the tree, and must not be overwritten either.
    let has_file = path.symlink_metadata().is_ok();
    if path.is_symlink() || (has_file && !path.is_file()) {
        // A link could lead anywhere, and the file's text may be sent to a model or replaced.
        return Err(FailureKind::Usage.error(
            format!("{} is not a plain file", path.display()),
            "Replace it with one, or try it with `patchproof test`.",
        ));
    }

    let first = first_candidate(&copy, has_file.then_some(&path))?;
    let first_text = first.text.clone();
    let mut usage = None;
    let best = match request.model {
        Some(model) if !first.trial.works() => repair(&copy, model, first, &mut usage)?,
        _ => first,
    };
    if best.trial.recipes.is_empty()
        && let Some(failure) = best.trial.failure
    {
        return Err(failure.into());
    }

    let is_changed = !has_file || best.text != first_text;
    let mut diff = String::new();
    if is_changed {
        let new_tree = with_settings(&copy.tree, &best.text)?;
        diff = copy.tree.diff_to(&new_tree, DIFF_CONTEXT_LINES)?;
    }
    let is_written = is_changed && (!has_file || request.may_replace);
    if is_written {
        // The user may have created the file while the tests ran.
        let mut options = File::options();
        options.write(true).truncate(true).create_new(!has_file);
        options
            .open(&path)
            .and_then(|mut file| file.write_all(best.text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }

    Ok(Initialised {
        path,
        is_written,
        diff,
        works: best.trial.works(),
        projects: best.trial.projects,
        failure: best.trial.failure,
        usage,
    })
}

/// Returns the user's settings, or else those that say what works without any.
fn first_candidate(copy: &WorkingCopy, user_file: Option<&PathBuf>) -> Result<Candidate> {
    if let Some(path) = user_file {
        let bytes = input::read(path, MAX_TEXT_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let (text, _) = input::decode_leniently(&bytes);
        return try_text(copy, text);
    }

    let trial = Trial::run(copy, &copy.tree)?;
    let text = settings_text(&trial);
    let has_keys = toml::from_str::<toml::Table>(&text)?.len() > 1;
    if has_keys {
        copy.session
            .note("running the tests again, with the new settings");
        return try_text(copy, text);
    }
    Ok(Candidate { text, trial })
}

fn try_text(copy: &WorkingCopy, text: String) -> Result<Candidate> {
    let trial = Trial::run(copy, &with_settings(&copy.tree, &text)?)?;
    Ok(Candidate { text, trial })
}

/// Lets the model try other settings, and returns the candidate under which the most tests pass.
fn repair(
    copy: &WorkingCopy,
    mut model: Model,
    first: Candidate,
    usage: &mut Option<Usage>,
) -> Result<Candidate> {
    let task = RepairTask {
        tree: &copy.tree,
        settings: first.text.clone(),
        report: first.trial.report(),
    };

    let mut best = first;
    let mut try_settings = |text: String| {
        let candidate = try_text(copy, text)?;
        let trial = &candidate.trial;
        let mut answer = TrialAnswer {
            report: trial.report(),
            is_repaired: false,
        };
        if trial.failure.is_some() {
            return Ok(answer);
        }

        if let Some(label) = trial.abandoned_project(&best.trial) {
            answer.report += &format!("\n\nRefused: the project in {label} must keep its runner.");
        } else if trial.passed_count() < best.trial.passed_count() {
            answer.report += "\n\nRefused: fewer tests pass than before.";
        } else if trial.works() || trial.passed_count() > best.trial.passed_count() {
            answer.is_repaired = trial.works();
            best = candidate;
        }
        Ok(answer)
    };

    let result = repair_settings(
        copy.session,
        &mut model,
        &task,
        usage.insert(Usage::ZERO),
        &mut try_settings,
    );
    copy.session.check_interrupt()?;
    // What was gained so far is kept, whatever ended the repair.
    if let Err(error) = result {
        let failure = Failure::from_error(&error);
        let hint = failure.hint.unwrap_or_default();
        copy.session
            .warn(format!("The repair ended: {}. {hint}", failure.message));
    }
    Ok(best)
}
