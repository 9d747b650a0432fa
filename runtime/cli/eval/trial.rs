//! One instance: its clone, its run, and then its judgement.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::instances::Instance;
use super::results::{Record, Results};
use crate::cli::process::Process;
use crate::cli::terminal::{Terminal, Tone};
use crate::commands::{self, AcceptedFix};
use crate::config::{Flags, Settings};
use crate::digest;
use crate::failure::Hint;
use crate::github::{Issue, RepoName};
use crate::graph;
use crate::run::{
    Event, Goal, History, Observer, Request, Session, Status, StoppedRun, Subject, has_checkpoint,
};
use crate::store::{self, StoredRun};
use crate::testbed::Grade;
use crate::workspace::{self, Remote, make_empty_folder};

pub struct Course<'a> {
    pub process: &'a Process,
    pub terminal: &'a Terminal,
    pub results: &'a Results,
    pub flags: Flags,
    pub clones: Option<PathBuf>,
    pub attempts: u32,
    pub judges: bool,
}

struct Progress<'a>(&'a Terminal, &'a str);

impl Observer for Progress<'_> {
    fn on_event(&self, event: &Event) {
        match event {
            Event::StageStarted { stage, .. } => {
                self.0.set_status(&format!("{}: {stage:?}", self.1))
            }
            Event::Warning { text } => self.0.say(Tone::Quiet, &format!("{}: {text}", self.1)),
            _ => {}
        }
    }

    fn confirm(&self, _: &str, _: &str) -> bool {
        false
    }
}

impl Course<'_> {
    /// Does what `record` still lacks, and stores each step.
    pub fn complete(&self, instance: &Instance, record: &mut Record) -> Result<()> {
        if record.status != Status::Error && (record.judgement.is_some() || !self.judges) {
            return Ok(());
        }
        let mut settings = self.process.load_settings(Flags {
            base: Some(instance.base_commit.clone()),
            ..self.flags.clone()
        })?;
        // Nothing is shared between instances: what set-up built from a later commit could hold this one's fix.
        let own_folder = settings.places.evaluation_copies().join(&record.run_id);
        settings.places.repositories.clone_from(&own_folder);
        let location = self
            .process
            .location(Some(&self.clone_of(&instance.repo, &settings)?));
        let (network, observer) = (
            &self.process.network,
            &Progress(self.terminal, &instance.instance_id),
        );
        let session = Session::new(&settings, network, observer);
        let stored = StoredRun::new(&settings.runs, &record.run_id);

        if record.status == Status::Error {
            self.results.save(record)?;
            let outcome = if has_checkpoint(&stored)? {
                graph::resume(
                    session,
                    StoppedRun::open(&settings.runs, &record.run_id, &settings.redactor)?,
                )
            } else {
                let issue = Issue::from_text(&instance.problem_statement)
                    .context("its statement is empty")?;
                let request = Request::new(Subject::Given(issue), location.clone(), Goal::Patch);
                graph::run(
                    session,
                    &record.run_id,
                    Request {
                        attempts: self.attempts,
                        ..request
                    },
                )
            }?;
            record.patch =
                String::from_utf8_lossy(&stored.read_file("patch.diff")?.unwrap_or_default())
                    .into_owned();
            (record.cost_usd, record.seconds) =
                (outcome.usage.cost_usd, History::read(&stored)?.seconds);
            (record.status, record.reason) = (outcome.status, outcome.reason);
            self.results.save(record)?;
        }
        // The accepted fix comes into the copy only once the run can go no further.
        if record.status != Status::Error && self.judges {
            let Instance {
                patch,
                test_patch,
                fail_to_pass,
                pass_to_pass,
                ..
            } = instance;
            let accepted = AcceptedFix {
                patch,
                test_patch,
                fail_to_pass,
                pass_to_pass,
            };
            let own = stored
                .read_file("patch.diff")?
                .unwrap_or(record.patch.clone().into());
            let judged = commands::grade(session, &location, &own, &accepted);
            network.interrupt.check()?;
            record.judgement = Some(judged.unwrap_or_else(|error| Grade::Unjudged {
                reason: format!("{error:#}"),
            }));
            self.results.save(record)?;
        }
        make_empty_folder(&own_folder).and_then(|()| Ok(std::fs::remove_dir(&own_folder)?))
    }

    fn clone_of(&self, repo: &RepoName, settings: &Settings) -> Result<PathBuf> {
        let names = [
            repo.to_string(),
            format!("{}__{}", repo.owner(), repo.name()),
            repo.name().to_owned(),
        ];
        if let Some(clones) = &self.clones {
            let found = names
                .iter()
                .map(|name| clones.join(name))
                .find(|folder| folder.is_dir());
            return found
                .with_context(|| format!("{} has none of {}", clones.display(), names.join(", ")));
        }
        let url = format!("{}/{repo}.git", settings.github.server_url);
        let folder = store::create_private_folder(&settings.places.cache.join("eval/clones"))?
            .join(&digest::sha256_hex([&url])[..16]);
        let _lock = store::lock_file(&folder.with_extension("lock"))?;
        if !folder.exists() {
            let (unfinished, token) =
                (folder.with_extension("part"), settings.github.token.clone());
            self.terminal.say(Tone::Quiet, &format!("cloning {repo}"));
            make_empty_folder(&unfinished)?;
            let cloned = workspace::clone_repository(
                &Remote {
                    url,
                    token,
                    network: self.process.network.clone(),
                },
                &unfinished,
            );
            cloned.context("cannot clone").hint("Give --clones DIR.")?;
            std::fs::rename(unfinished, &folder)?;
        }
        Ok(folder)
    }
}
