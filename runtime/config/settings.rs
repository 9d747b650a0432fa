//! The one value that holds all of the user's settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::budget::Budget;
use super::collector::Collector;
use super::embeddings::semantic_options;
use super::flags::Flags;
use super::fleet::FleetSettings;
use super::github_access::github_access;
use super::paths::StoragePaths;
use super::repository::RepositorySettings;
use super::repository_limits::{RepositoryLimits, UserLimits};
use super::server::ServerSettings;
use super::skill_servers::{for_discovery, registry_url};
use super::sources::Sources;
use super::user::UserSettings;
use super::variables::Variables;
use crate::context::SemanticOptions;
use crate::failure::{Failure, FailureKind};
use crate::github::GitHubAccess;
use crate::model::Endpoint;
use crate::network::Network;
use crate::secret::{Redactor, Secret};
use crate::skills::{HostEnvironment, SkillServers, TrustedOwners};
use crate::store::vectors::SharedVectors;
use crate::store::{Caches, RunFolders, SharedArchive};
use crate::{plugin, sandbox};

const DEFAULT_CACHE_LIMIT_MIB: u32 = 20 << 10;

/// The user's settings, validated and merged from all their sources.
///
/// A field that is a `Result` is needed by only some commands, so only those report its failure.
pub struct Settings {
    pub flags: Flags,
    pub paths: StoragePaths,
    /// Runs are stored here. It is the folder for runs, until a fleet attaches its database.
    pub runs: SharedArchive,
    pub model: Result<Endpoint, Failure>,
    /// This is `None` unless the user names a model for reviews.
    pub review_model: Option<Result<Endpoint, Failure>>,
    /// This is `None` unless the user names an embedding model.
    pub semantic_search: Option<Result<SemanticOptions, Failure>>,
    /// Vectors are kept on disk, until a fleet attaches its store.
    pub shared_vectors: Option<SharedVectors>,
    pub github: GitHubAccess,
    pub server: Result<ServerSettings, Failure>,
    pub fleet: FleetSettings,
    /// There are no shared caches until a fleet attaches some.
    pub caches: Caches,
    /// Traces are sent here.
    pub collector: Option<Collector>,
    pub sandbox: sandbox::Options,
    /// Discovery trusts these owners of skills. It is `None` if discovery is switched off.
    pub discovery: Option<TrustedOwners>,
    pub host: HostEnvironment,
    pub redactor: Redactor,
    /// This is the branch or revision to start from, if the user names one.
    pub base: Option<String>,
    pub budget: Budget,
    /// The summary and the map of the repository may take this many tokens of the first request.
    pub context_tokens: usize,
    /// Whether an unverified patch is opened as a draft.
    pub allow_drafts: bool,
    /// Whether the repository may be forked if the token cannot push to it.
    pub allow_fork: bool,
    /// Whether a toolchain that is not installed may be fetched.
    pub fetch_toolchains: bool,
    /// Whether two test runs may go on at once.
    pub parallel_runs: bool,
    pub cache_limit_bytes: u64,
    /// Whether a run tries mutants of its fix.
    pub try_mutants: bool,
    /// These describe problems that did not stop the settings from loading.
    pub warnings: Vec<String>,
    plugin_limits: plugin::Limits,
    environments: BTreeMap<String, PathBuf>,
    user_limits: UserLimits,
}

impl Settings {
    /// Reads and validates the settings. `folder` is where `.env` is, and where relative paths start.
    pub fn load(flags: Flags, host: HostEnvironment, folder: &Path) -> Result<Self> {
        let (variables, mut warnings) = Variables::load(&host, folder)?;
        let mut paths = StoragePaths::find(&host, folder)?;
        let user = UserSettings::read(&paths.config_file)?;
        let sources = Sources {
            flags: &flags,
            variables: &variables,
            user: &user,
        };

        if let Some(workspace_folder) = sources.workspace_folder() {
            paths.repositories = folder.join(workspace_folder);
        }
        paths.check_private()?;

        let cache_limit_mib = user
            .cache_limit_mib
            .map_or(DEFAULT_CACHE_LIMIT_MIB, u32::from);
        let redactor = variables.redactor();
        let server = user.server.clone().with_credentials(&variables);
        Ok(Self {
            model: sources.model(),
            review_model: sources.review_model(),
            semantic_search: semantic_options(&variables, &user),
            shared_vectors: None,
            github: github_access(&variables, folder, &redactor)?,
            server: server.map_err(|error| Failure::from_error(&error)),
            collector: Collector::find(&host, &redactor, &mut warnings),
            budget: Budget::resolve(flags.limits, &user)?,
            sandbox: sources.sandbox_options(&host),
            base: sources.base().map(String::from),
            context_tokens: sources.context_tokens()?,
            user_limits: UserLimits::read(&flags, &variables, &user)?,
            try_mutants: user.try_mutants(&host)?,
            plugin_limits: user.plugins.with_defaults(),
            discovery: user.discovery.trusted_owners(),
            fleet: user.fleet.with_addresses(&host),
            allow_drafts: user.drafts.unwrap_or(true),
            allow_fork: user.fork.unwrap_or(true),
            fetch_toolchains: user.fetch_toolchains.unwrap_or(true),
            parallel_runs: user.parallel_runs.unwrap_or(true),
            cache_limit_bytes: u64::from(cache_limit_mib) << 20,
            environments: user.environments,
            runs: Arc::new(RunFolders(paths.runs.clone())),
            caches: Caches::default(),
            paths,
            flags,
            host,
            redactor,
            warnings,
        })
    }

    /// Returns the servers for the skills that the user or a lock file names.
    pub fn skill_servers(&self, network: &Network) -> Result<SkillServers> {
        Ok(SkillServers {
            registry_url: registry_url(&self.host)?,
            github_url: self.github.server_url.clone(),
            github_token: self.github.token.clone(),
            network: network.clone(),
            cache_folder: self.paths.cache.join("skills"),
        })
    }

    /// Returns the servers for the skills that a run finds by itself in the registry.
    pub fn discovery_servers(&self, network: &Network) -> Result<SkillServers> {
        // A run can do without these skills, so it waits out no rate limit for them.
        let network = network.with_wait_limit(Duration::ZERO);
        self.skill_servers(&network).map(for_discovery)
    }

    /// Creates the engine that compiles and runs plugins, within the user's limits.
    pub fn plugin_engine(&self, network: &Network) -> Result<plugin::Engine> {
        let cache_folder = self.paths.cache.join("plugins");
        plugin::Engine::new(&cache_folder, self.plugin_limits, network)
    }

    /// Replaces the GitHub token, and masks the new one from here on.
    pub fn use_github_token(&mut self, token: Secret) {
        self.redactor.add(&token);
        self.github.token = Some(token);
    }

    /// Returns the ready-made environment that replaces set-up for `repository`, if the user names
    /// one. `repository` is an `owner/name` or the folder of a clone.
    pub fn environment_for(&self, repository: &str) -> Result<Option<PathBuf>> {
        let entry = self
            .environments
            .iter()
            .find(|(name, _)| name.trim_end_matches('/').eq_ignore_ascii_case(repository));
        let Some((_, folder)) = entry else {
            return Ok(None);
        };
        match folder.canonicalize() {
            Ok(real_folder) if folder.is_absolute() => Ok(Some(real_folder)),
            _ => Err(FailureKind::Usage.error(
                format!("the environment {} is not there", folder.display()),
                "Give its absolute path under [environments] in config.toml.",
            )),
        }
    }

    /// Lets `--runner` override the runners that `repository` names, and returns the limits that
    /// follow from the user's and the repository's settings together.
    pub fn apply_to_repository(&self, repository: &mut RepositorySettings) -> RepositoryLimits {
        if let Some(runner) = &self.flags.runner {
            repository.use_only_runner(runner);
        }
        self.user_limits.resolve(repository)
    }
}
