//! All that a run needs to go on: `checkpoint.json`, and the patch as a git pack beside it.
//!
//! It is replaced whole at each stage, reply and tool result, and before each outside effect.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::Run;
use super::source::Local;
use super::state::{Phase, Stage, State};
use super::{Goal, Observer, Request};
use crate::config::{Flags, Settings};
use crate::evidence::Verdict;
use crate::failure::Kind;
use crate::network::Network;
use crate::secret::Redactor;
use crate::store::{Journal, Runs, Stored};
use crate::workspace::{Oid, Tree};

const FORMAT_VERSION: u64 = 1;
const CHECKPOINT: &str = "checkpoint.json";

#[derive(Serialize, Deserialize)]
struct Checkpoint<R, S> {
    version: u64,
    server_url: String,
    flags: Flags,
    request: R,
    state: S,
}

/// A stored run that this process now holds.
pub struct Resumable {
    pub flags: Flags,
    pub request: Request,
    pub(super) state: State,
    server_url: String,
    journal: Journal,
}

impl Resumable {
    pub fn is_possible(stored: &Stored) -> Result<bool> {
        Ok(stored.kept(CHECKPOINT)?.is_some())
    }

    pub fn open(runs: &Runs, run_id: &str, redactor: &Redactor) -> Result<Self> {
        let journal = Journal::open(runs, run_id, redactor)?;
        let bytes = runs.kept(run_id, CHECKPOINT)?.ok_or_else(|| {
            Kind::Usage.error(
                format!("run {run_id} has nothing to go on from"),
                "Run its command again.",
            )
        })?;
        let damaged = |error| {
            Kind::Outside.error(
                format!("run {run_id} is damaged: {error}"),
                "Its patch.diff may still apply. Start a new run.",
            )
        };
        let json: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        let newer = format!(
            "run {run_id} has version {}, and this Patchproof reads {FORMAT_VERSION}",
            json["version"]
        );
        ensure!(
            json["version"] == FORMAT_VERSION,
            Kind::Usage.error(newer, "Upgrade Patchproof.")
        );
        let Checkpoint {
            server_url,
            flags,
            request,
            state,
            ..
        } = serde_json::from_value(json).map_err(damaged)?;
        Ok(Self {
            flags,
            request,
            state,
            server_url,
            journal,
        })
    }

    /// Makes publishing the next stage of a run that ended without it.
    pub fn publish(&mut self, confirm: bool) -> Result<()> {
        let (state, run_id) = (&mut self.state, &self.journal.run_id);
        let problem = match state.verdict() {
            _ if state.plan_only || state.declined.is_some() => {
                Some(("it made no patch".into(), "Start a new run.".into()))
            }
            _ if state.needs_model() => Some((
                "it is not finished".into(),
                format!("Run `patchproof runs resume {run_id}`."),
            )),
            (Verdict::Failed, reason) => {
                Some((format!("it failed. {reason}"), "Start a new run.".into()))
            }
            _ if matches!(self.request.subject, super::Subject::Given(_))
                && Local::find(&self.request.location)?.origin().is_none() =>
            {
                Some((
                    "its clone has no origin on GitHub".into(),
                    "Add one with `git remote add origin URL`.".into(),
                ))
            }
            _ => None,
        };
        if let Some((problem, hint)) = problem {
            return Err(Kind::Declined.error(
                format!("run {run_id} cannot be published, as {problem}"),
                hint,
            ));
        }
        if !state.published {
            (state.stage, state.phase, state.withheld) = (Stage::Publish, Phase::Entered, None);
            state.unconfirmed = false;
            self.request.goal = Goal::PullRequest { confirm };
        }
        Ok(())
    }

    pub(super) fn into_parts(self) -> (Journal, State) {
        (self.journal, self.state)
    }

    /// Goes on with `settings`, whose credentials are then masked in the journal.
    pub(super) fn into_run<'a>(
        mut self,
        settings: &'a Settings,
        network: &'a Network,
        observer: &'a dyn Observer,
    ) -> Result<(Run<'a>, Request)> {
        let (then, now) = (&self.server_url, &settings.github.server_url);
        let is_local = matches!(self.request.subject, super::Subject::Given(_));
        let elsewhere = format!("the run is for {then}, and the settings now name {now}");
        ensure!(
            is_local || then == now,
            Kind::Usage.error(elsewhere, format!("Set GITHUB_SERVER_URL={then}."))
        );
        self.journal.mask(&settings.redactor);
        let mut run = Run::new(
            settings,
            network,
            observer,
            self.journal,
            self.request.goal,
            self.state,
        );
        run.request = Some(self.request.clone());
        Ok((run, self.request))
    }
}

fn pack_name(tree: &str) -> String {
    format!("{tree}.pack")
}

impl Run<'_> {
    /// As with the journal, a failure to write must not cost the run its work. `save` is for where it must.
    pub fn checkpoint(&mut self) {
        if let Err(error) = self.save() {
            tracing::warn!("{error:#}");
        }
    }

    pub fn save(&mut self) -> Result<()> {
        self.count_time();
        let Some(request) = self
            .request
            .as_ref()
            .filter(|request| request.recording.is_none())
        else {
            return Ok(());
        };
        let settings = self.settings;
        let mut flags = settings.flags.clone();
        flags.model = flags
            .model
            .or(settings.model.as_ref().ok().map(|endpoint| endpoint.name()));
        flags.review_model = flags.review_model.or(settings
            .review_model
            .iter()
            .flatten()
            .map(|own| own.name())
            .next());
        let server_url = settings.github.server_url.clone();
        let checkpoint = Checkpoint {
            version: FORMAT_VERSION,
            server_url,
            flags,
            request,
            state: &self.state,
        };
        self.journal.keep(
            CHECKPOINT,
            settings
                .redactor
                .clean(&serde_json::to_string(&checkpoint)?)
                .as_bytes(),
        )?;
        for tree in self
            .outdated_trees
            .drain(..)
            .filter(|tree| Some(tree) != self.state.tree.as_ref())
        {
            self.journal.keep(&pack_name(&tree), &[])?;
        }
        Ok(())
    }

    /// Puts the patch on disk. It is called after every edit, so that no way of ending loses one.
    pub fn keep_patch(&mut self, origin: &Tree, tree: &Tree) -> Result<()> {
        self.state.patch = self.journal.keep("patch.diff", &origin.patch_to(tree)?)?;
        self.state.files = origin
            .differences(tree)
            .iter()
            .map(|path| path.to_string_lossy().into_owned())
            .collect();
        if self.request.is_some() {
            let id = (tree.id() != origin.id()).then(|| tree.id().to_string());
            if let Some(id) = &id {
                self.journal.keep(&pack_name(id), &origin.pack_to(tree)?)?;
            }
            self.outdated_trees
                .extend(std::mem::replace(&mut self.state.tree, id));
        }
        Ok(())
    }

    /// `origin` with the patch so far.
    pub fn patched(&self, origin: &Tree) -> Result<Tree> {
        patched(
            origin,
            &self.state,
            &Stored::at(&self.settings.runs, &self.journal.run_id),
        )
    }
}

/// `stored` is the run that has `state`.
pub(super) fn patched(origin: &Tree, state: &State, stored: &Stored) -> Result<Tree> {
    let Some(id) = &state.tree else {
        return Ok(origin.clone());
    };
    let pack = stored
        .kept(&pack_name(id))?
        .context("the stored run lacks its patch")?;
    origin
        .unpacked(Oid::from_str(id)?, &pack)
        .context("cannot read the run's patch")
}
