//! Evaluates one instance: runs it, and then grades its patch with the accepted fix's tests.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::clones;
use super::instances::Instance;
use super::results::{Record, ResultsFolder};
use crate::cli::process::Process;
use crate::cli::terminal::{Terminal, Tone};
use crate::commands::{self, AcceptedFix};
use crate::config::Flags;
use crate::github::Issue;
use crate::graph;
use crate::run::{
    Event, Goal, History, Location, Observer, Request, Session, StoppedRun, Subject, has_checkpoint,
};
use crate::store::StoredRun;
use crate::testbed::Grade;
use crate::workspace::make_empty_folder;

/// What all instances of one evaluation share.
pub struct Evaluator<'a> {
    pub process: &'a Process,
    pub terminal: &'a Terminal,
    pub results: &'a ResultsFolder,
    pub flags: Flags,
    /// The folder that `--clones` names.
    pub clones_folder: Option<PathBuf>,
    /// How many independent attempts each run makes.
    pub attempts: u32,
    /// It is `false` with `--no-judge`.
    pub grades_patches: bool,
}

impl Evaluator<'_> {
    /// Does the steps that `record` still lacks, and stores it after each.
    pub fn complete_record(&self, instance: &Instance, record: &mut Record) -> Result<()> {
        let lacks_grade = self.grades_patches && record.grade.is_none();
        if record.has_result() && !lacks_grade {
            return Ok(());
        }

        let mut settings = self.process.load_settings_without_terminal(Flags {
            base: Some(instance.base_commit.clone()),
            ..self.flags.clone()
        })?;
        // Instances share no private copy and no set-up. What set-up built from a later commit
        // could hold this instance's fix.
        let working_folder = settings.paths.evaluation_copies().join(&record.run_id);
        settings.paths.repositories.clone_from(&working_folder);

        let network = &self.process.network;
        let clone = match &self.clones_folder {
            Some(folder) => clones::find_in_folder(folder, &instance.repo)?,
            None => clones::cached_clone(&instance.repo, &settings, network, self.terminal)?,
        };
        let location = self.process.location(Some(&clone));
        let progress = InstanceProgress {
            terminal: self.terminal,
            instance_id: &instance.instance_id,
        };
        let session = Session::new(&settings, network, &progress);

        if !record.has_result() {
            // The run's id is stored first, so that an interrupted evaluation can resume the run.
            self.results.write_record(record)?;
            self.start_or_resume_run(session, &location, instance, record)?;
            self.results.write_record(record)?;
        }
        // The accepted fix enters the private copy only once the run can go no further.
        if record.has_result() && self.grades_patches {
            record.grade = Some(grade_patch(session, &location, instance, record)?);
            self.results.write_record(record)?;
        }

        make_empty_folder(&working_folder)?;
        std::fs::remove_dir(&working_folder)?;
        Ok(())
    }

    /// Takes the instance's run to its end, and puts the outcome into `record`.
    fn start_or_resume_run(
        &self,
        session: Session,
        location: &Location,
        instance: &Instance,
        record: &mut Record,
    ) -> Result<()> {
        let settings = session.settings;
        let stored = StoredRun::new(&settings.runs, &record.run_id);
        let outcome = if has_checkpoint(&stored)? {
            let stopped = StoppedRun::open(&settings.runs, &record.run_id, &settings.redactor)?;
            graph::resume(session, stopped)?
        } else {
            let issue =
                Issue::from_text(&instance.problem_statement).context("its statement is empty")?;
            let request = Request {
                attempts: self.attempts,
                ..Request::new(Subject::Given(issue), location.clone(), Goal::Patch)
            };
            graph::run(session, &record.run_id, request)?
        };

        let patch = stored.read_file("patch.diff")?.unwrap_or_default();
        record.patch = String::from_utf8_lossy(&patch).into_owned();
        record.seconds = History::read(&stored)?.seconds;
        record.cost_usd = outcome.usage.cost_usd;
        record.status = outcome.status;
        record.reason = outcome.reason;
        Ok(())
    }
}

/// Runs the accepted fix's tests on the record's patch.
fn grade_patch(
    session: Session,
    location: &Location,
    instance: &Instance,
    record: &Record,
) -> Result<Grade> {
    let accepted_fix = AcceptedFix {
        patch: &instance.patch,
        test_patch: &instance.test_patch,
        fail_to_pass: &instance.fail_to_pass,
        pass_to_pass: &instance.pass_to_pass,
    };
    // The run's file comes first, as the record's copy has lost any bytes that are not UTF-8.
    let stored = StoredRun::new(&session.settings.runs, &record.run_id);
    let patch = stored
        .read_file("patch.diff")?
        .unwrap_or_else(|| record.patch.clone().into());

    let graded = commands::grade(session, location, &patch, &accepted_fix);
    // An interruption must not be stored as a grade, or the instance would never be graded.
    session.check_interrupt()?;
    Ok(graded.unwrap_or_else(|error| Grade::Unjudged {
        reason: format!("{error:#}"),
    }))
}

/// The observer for one of several runs that share the terminal. It shows stages and warnings.
struct InstanceProgress<'a> {
    terminal: &'a Terminal,
    instance_id: &'a str,
}

impl Observer for InstanceProgress<'_> {
    fn on_event(&self, event: &Event) {
        let id = self.instance_id;
        match event {
            Event::StageStarted { stage, .. } => {
                self.terminal.set_status(&format!("{id}: {stage:?}"))
            }
            Event::Warning { text } => self.terminal.eprint(Tone::Quiet, &format!("{id}: {text}")),
            _ => {}
        }
    }

    fn confirm(&self, _title: &str, _diff: &str) -> bool {
        false
    }
}
