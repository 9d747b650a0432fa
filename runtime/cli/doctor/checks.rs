//! The checks that `doctor` can run.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use crate::config::Settings;
use crate::failure::{Failure, FailureKind};
use crate::github::GitHub;
use crate::model::{Finding, Usage, check_endpoint, embed};
use crate::network::Network;
use crate::sandbox::Sandbox;
use crate::skills::Skill;
use crate::workspace::Scratch;
use crate::{fleet, store, text};

const GENERAL_CHECKS: [&str; 4] = ["folders", "sandbox", "model", "github"];
/// A run goes on without semantic search, so this check fails only if the user names it.
pub const EMBEDDINGS_CHECK: &str = "embeddings";
const FLEET_SERVICES: [&str; 3] = ["temporal", "postgres", "redis"];

const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(30);
const TOOLCHAIN_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TOOLCHAIN_DETAIL_BYTES: usize = 100;

/// How one check ended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    /// A toolchain or the embedding model does not work, but the user did not ask for it by name.
    Missing,
}

/// The result of one check. Its JSON is one item of `checks` in `doctor --json`.
#[derive(Serialize)]
pub struct CheckResult {
    pub name: String,
    pub status: CheckStatus,
    /// What the check found, or why it failed.
    pub detail: String,
    pub hint: Option<String>,
}

/// Lists every check. The check of a toolchain has the name of the skill that needs it.
pub fn all_names(skills: &[Skill]) -> Vec<&str> {
    let toolchains = skills
        .iter()
        .filter(|skill| skill.toolchain_check().is_some())
        .map(|skill| skill.name.as_str());
    GENERAL_CHECKS
        .into_iter()
        .chain([EMBEDDINGS_CHECK])
        .chain(FLEET_SERVICES)
        .chain(toolchains)
        .collect()
}

/// Whether the check is of a service that only a fleet uses.
pub fn is_fleet_service(name: &str) -> bool {
    FLEET_SERVICES.contains(&name)
}

/// Runs checks by their names.
pub struct Checker<'a> {
    pub settings: &'a Settings,
    pub network: &'a Network,
    pub skills: &'a [Skill],
    /// Whether a toolchain or an embedding model that does not work is failed, and not only missing.
    pub requires_all: bool,
}

impl Checker<'_> {
    /// Returns the results in the order of `names`. A check that panics has no result.
    pub fn run_in_parallel(&self, names: &[&str]) -> Vec<CheckResult> {
        std::thread::scope(|scope| {
            let threads: Vec<_> = names
                .iter()
                .map(|name| scope.spawn(|| self.run(name)))
                .collect();
            threads
                .into_iter()
                .filter_map(|thread| thread.join().ok())
                .collect()
        })
    }

    fn run(&self, name: &str) -> CheckResult {
        let skill = self.skills.iter().find(|skill| skill.name == name);
        let checked = match skill {
            Some(skill) => self.check_toolchain(skill),
            None => self.check_by_name(name),
        };
        let is_optional = (skill.is_some() || name == EMBEDDINGS_CHECK) && !self.requires_all;

        let result = |status, detail, hint| CheckResult {
            name: name.to_owned(),
            status,
            detail,
            hint,
        };
        match checked.map_err(|error| Failure::from_error(&error)) {
            Ok(detail) => result(CheckStatus::Passed, detail, None),
            Err(failure) if is_optional => result(CheckStatus::Missing, failure.message, None),
            Err(failure) => result(CheckStatus::Failed, failure.message, failure.hint),
        }
    }

    fn check_by_name(&self, name: &str) -> Result<String> {
        match name {
            "folders" => self.check_folders(),
            "sandbox" => self.check_sandbox(),
            "model" => self.check_models(),
            EMBEDDINGS_CHECK => self.check_embedding_model(),
            "github" => GitHub::new(&self.settings.github, self.network)?.check_credentials(),
            service => fleet::check_service(service, self.settings, self.network),
        }
    }

    fn check_folders(&self) -> Result<String> {
        let places = &self.settings.paths;
        for folder in [&places.runs, &places.repositories] {
            tempfile::tempfile_in(store::create_private_folder(folder)?)?;
        }
        Ok(format!("runs are kept in {}", places.runs.display()))
    }

    /// Checks the model and the review model. Unlike a run, this also fails on a doubtful answer.
    fn check_models(&self) -> Result<String> {
        let mut details = Vec::new();
        for endpoint in std::iter::once(&self.settings.model).chain(&self.settings.review_model) {
            match check_endpoint(&endpoint.clone()?, self.network)? {
                Finding::Passed(detail) | Finding::Unlisted(detail) => details.push(detail),
                Finding::Doubtful(failure) | Finding::Refused(failure) => {
                    return Err(failure.into());
                }
            }
        }
        Ok(details.join("; "))
    }

    /// Embeds one word, which costs next to nothing.
    fn check_embedding_model(&self) -> Result<String> {
        let Some(options) = self.settings.semantic_search.clone() else {
            let hint = "Set EMBEDDING_MODEL to PROVIDER/NAME.";
            return Err(FailureKind::Usage.error("no embedding model is named", hint));
        };
        let endpoint = options?.endpoint;
        let network = self.network.with_time_limit(EMBEDDING_TIMEOUT);
        let vectors = embed(&endpoint, &["check"], &network, &mut Usage::default())?;
        let length = vectors.concat().len();
        Ok(format!(
            "{} gives vectors of {length} numbers",
            endpoint.name()
        ))
    }

    /// Names the backend that works, and says why each better one does not.
    fn check_sandbox(&self) -> Result<String> {
        let (sandbox, rejections) =
            Sandbox::probe(&self.settings.sandbox, &self.network.interrupt)?;
        let mut detail = sandbox.name().to_owned();
        for rejection in rejections {
            detail += &format!("; not {rejection}");
        }
        Ok(detail)
    }

    /// Runs the skill's check in the sandbox, where a program can fail that works in a shell.
    fn check_toolchain(&self, skill: &Skill) -> Result<String> {
        let (sandbox, _) = Sandbox::probe(&self.settings.sandbox, &self.network.interrupt)?;
        if sandbox.needs_image() {
            let image = skill.image().unwrap_or("the image that --image names");
            return Ok(format!("not tried; a run would use {image}"));
        }

        let host_access = skill.host_access(&self.settings.host, &sandbox);
        let scratch = Scratch::new()?;
        let script = skill.toolchain_check().unwrap_or_default();
        let command = ["sh", "-c", script].map(String::from).into();
        let job = host_access.job_in_scratch(command, &scratch, TOOLCHAIN_TIMEOUT);
        let finished = sandbox.run(&job)?;

        let detail = text::first_line(&finished.output, MAX_TOOLCHAIN_DETAIL_BYTES);
        if finished.status != Some(0) {
            return Err(FailureKind::External.error(detail, "Install it, and put it on your PATH."));
        }
        Ok(detail)
    }
}
