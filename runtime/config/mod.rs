//! Turns flags, variables and settings files into one validated [`Settings`].
//!
//! Flags beat the environment, then `.env`, then the repository's file, then the user's.

mod budget;
mod collector;
mod endpoints;
mod files;
mod fleet;
mod places;
mod repository;
mod server;
mod skills_file;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
pub use budget::{Budget, Limits};
pub use collector::Collector;
use files::UserSettings;
pub use fleet::{FleetSettings, USUAL_QUEUE};
pub use places::Places;
pub use repository::RepositorySettings;
use serde::{Deserialize, Serialize};
pub use server::{OAuthClient, ServerSettings};
use variables::Variables;
pub use variables::is_credential;

use crate::failure::{Failure, FailureKind};
use crate::model::Endpoint;
use crate::network::{Network, parse_web_url};
use crate::secret::{Redactor, Secret};
use crate::skills::{HostEnvironment, SkillServers, TrustedOwners};
use crate::store::{Caches, RunFolders, SharedArchive};
use crate::{github, plugin, sandbox};

const REGISTRY: &str = "https://skills.sh";
const DEFAULT_CYCLES: u32 = 3;
const DEFAULT_TIMEOUT_SECONDS: u64 = 900;
const DEFAULT_CONTEXT_TOKENS: u32 = 8000;

/// The settings that have a flag. A run keeps them, to go on as it began.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub base: Option<String>,
    pub runner: Option<String>,
    pub sandbox: Option<sandbox::BackendChoice>,
    pub image: Option<String>,
    pub max_retries: Option<u32>,
    pub limits: Limits,
    pub allow_tcp: bool,
    pub allow_new_deps: bool,
    /// Whose share of the shared caches to use.
    pub user: Option<String>,
}

pub struct Settings {
    pub flags: Flags,
    pub places: Places,
    /// The folders of `places`, unless a fleet's database takes their place.
    pub runs: SharedArchive,
    /// A command that needs no model ignores the failure.
    pub model: Result<Endpoint, Failure>,
    /// Only where one is named.
    pub review_model: Option<Result<Endpoint, Failure>>,
    pub github: github::GitHubAccess,
    /// Only `serve` minds the failure.
    pub server: Result<ServerSettings, Failure>,
    pub fleet: FleetSettings,
    /// None, unless a fleet's are attached.
    pub caches: Caches,
    pub collector: Option<Collector>,
    pub sandbox: sandbox::Options,
    plugin_limits: plugin::Limits,
    /// `None` where discovery is off.
    pub discovery: Option<TrustedOwners>,
    pub host: HostEnvironment,
    pub redactor: Redactor,
    pub base: Option<String>,
    pub budget: Budget,
    /// For the summary and the map in the first request.
    pub context_tokens: usize,
    /// Whether an unverified patch is opened as a draft.
    pub drafts: bool,
    /// Whether a token that cannot push may fork.
    pub fork: bool,
    pub warnings: Vec<String>,
    environments: BTreeMap<String, PathBuf>,
    above_repository: Shared,
    below_repository: Shared,
}

/// The settings that a repository may give too.
#[derive(Clone)]
struct Shared {
    max_retries: Option<u32>,
    sandbox_timeout: Option<u64>,
}

/// Those settings, once the repository's file has been read.
pub struct ForRepository {
    pub cycles: u32,
    pub timeout: Duration,
}

impl Settings {
    /// `folder` is where to look for `.env`.
    pub fn load(flags: Flags, host: HostEnvironment, folder: &Path) -> Result<Self> {
        let (variables, warnings) = Variables::load(&host, folder)?;
        let mut places = Places::find(&host, folder)?;
        let user = UserSettings::read(&places.config_file)?;
        let chosen = variables
            .get("WORKSPACE_DIR")
            .or(variables.get("CLONE_DIR"))
            .or(user.workspace_dir.as_deref());
        if let Some(chosen) = chosen {
            places.repositories = folder.join(chosen);
        }
        places.check_private()?;

        let (limits, redactor) = (plugin::Limits::default(), variables.redactor());
        let endpoint = |named: Option<&str>| {
            endpoints::model(named, &variables, &user).map_err(|e| Failure::from_error(&e))
        };
        let reviewer = flags
            .review_model
            .as_deref()
            .or(variables.get("REVIEW_MODEL"))
            .or(user.review_model.as_deref());
        let mut container = user.container.clone();
        container.image = flags.image.clone().or(container.image);
        Ok(Self {
            model: endpoint(
                flags
                    .model
                    .as_deref()
                    .or(variables.get("LLM_MODEL"))
                    .or(user.model.as_deref()),
            ),
            review_model: reviewer.map(|named| endpoint(Some(named))),
            github: endpoints::github(&variables, folder, &redactor)?,
            server: user
                .server
                .clone()
                .with(&variables)
                .map_err(|error| Failure::from_error(&error)),
            fleet: user.fleet.clone().with(&host),
            caches: Caches::default(),
            collector: Collector::find(&host, &redactor)?,
            budget: flags.limits.budget(&user)?,
            sandbox: sandbox::Options {
                choice: flags
                    .sandbox
                    .or(flags
                        .image
                        .as_ref()
                        .map(|_| sandbox::BackendChoice::Container))
                    .or(user.sandbox)
                    .unwrap_or_default(),
                allow_tcp: flags.allow_tcp || user.allow_tcp,
                landlock_abi: user.landlock_abi,
                bubblewrap: host.find_program("bwrap"),
                container: sandbox::ContainerBackend::find_engine(container, &host.0, |name| {
                    host.find_program(name)
                }),
            },
            plugin_limits: plugin::Limits {
                timeout: user.plugins.timeout.map_or(limits.timeout, |seconds| {
                    Duration::from_secs(seconds.get().into())
                }),
                memory_mib: user
                    .plugins
                    .memory_mib
                    .map_or(limits.memory_mib, Into::into),
            },
            discovery: user
                .discovery
                .enabled
                .then_some(TrustedOwners(user.discovery.trusted)),
            redactor,
            base: flags
                .base
                .clone()
                .or(variables.get("BASE_BRANCH").map(String::from))
                .or(user.base_branch),
            context_tokens: variables
                .number("CONTEXT_TOKENS", 0)?
                .or(user.context_tokens)
                .unwrap_or(DEFAULT_CONTEXT_TOKENS) as usize,
            drafts: user.drafts.unwrap_or(true),
            above_repository: Shared {
                max_retries: flags
                    .max_retries
                    .map_or_else(|| variables.number("MAX_RETRIES", 0), |n| Ok(Some(n)))?,
                sandbox_timeout: variables.number("SANDBOX_TIMEOUT", 1)?.map(u64::from),
            },
            below_repository: Shared {
                max_retries: user.max_retries,
                sandbox_timeout: user.sandbox_timeout.map(|seconds| seconds.get().into()),
            },
            fork: user.fork.unwrap_or(true),
            environments: user.environments,
            runs: Arc::new(RunFolders(places.runs.clone())),
            flags,
            places,
            host,
            warnings,
        })
    }

    pub fn skill_servers(&self, network: &Network) -> Result<SkillServers> {
        let registry_url = self
            .host
            .0
            .get("SKILLS_API_URL")
            .filter(|url| !url.is_empty())
            .map_or(REGISTRY, |url| url.trim_end_matches('/'));
        if parse_web_url(registry_url).is_none() {
            return Err(FailureKind::Usage.error(
                "SKILLS_API_URL is no usable URL",
                format!("Write it like {REGISTRY}, with no password."),
            ));
        }
        Ok(SkillServers {
            registry_url: registry_url.to_owned(),
            github_url: self.github.server_url.clone(),
            github_token: self.github.token.clone(),
            network: network.clone(),
            cache_folder: self.places.cache.join("skills"),
        })
    }

    /// As [`Self::skill_servers`]. The public registry's `owner/repo` is on github.com, and on an
    /// Enterprise Server anyone could have taken a trusted owner's name.
    pub fn discovery_servers(&self, network: &Network) -> Result<SkillServers> {
        let mut servers = self.skill_servers(network)?;
        if servers.registry_url == REGISTRY && servers.github_url != endpoints::PUBLIC_GITHUB {
            (servers.github_url, servers.github_token) = (endpoints::PUBLIC_GITHUB.into(), None);
        }
        Ok(servers)
    }

    pub fn engine(&self, network: &Network) -> Result<plugin::Engine> {
        plugin::Engine::new(
            &self.places.cache.join("plugins"),
            self.plugin_limits,
            network,
        )
    }

    pub fn use_github_token(&mut self, token: Secret) {
        self.redactor.add(&token);
        self.github.token = Some(token);
    }

    /// The environment that the user has named for `repository`, as `owner/name` or its folder.
    pub fn environment_for(&self, repository: &str) -> Result<Option<PathBuf>> {
        let named = self
            .environments
            .iter()
            .find(|(name, _)| name.trim_end_matches('/').eq_ignore_ascii_case(repository));
        let real = |(_, folder): (_, &PathBuf)| {
            let missing = || {
                FailureKind::Usage.error(
                    format!("the environment {} is not there", folder.display()),
                    "Give its absolute path under [environments] in config.toml.",
                )
            };
            folder
                .canonicalize()
                .ok()
                .filter(|_| folder.is_absolute())
                .ok_or_else(missing)
        };
        named.map(real).transpose()
    }

    /// Also lets `--runner` take the place of the repository's choices.
    pub fn for_repository(&self, repository: &mut RepositorySettings) -> ForRepository {
        if self.flags.runner.is_some() {
            let wishes = &mut repository.wishes;
            wishes
                .projects
                .values_mut()
                .for_each(|own| own.runner = None);
            wishes.defaults.runner.clone_from(&self.flags.runner);
        }
        let (above, below) = (self.above_repository.clone(), self.below_repository.clone());
        let own_timeout = repository
            .sandbox_timeout
            .map(|seconds| seconds.get().into());
        let timeout = above
            .sandbox_timeout
            .or(own_timeout)
            .or(below.sandbox_timeout);
        ForRepository {
            cycles: above
                .max_retries
                .or(repository.max_retries)
                .or(below.max_retries)
                .unwrap_or(DEFAULT_CYCLES)
                .max(1),
            timeout: Duration::from_secs(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
        }
    }
}
