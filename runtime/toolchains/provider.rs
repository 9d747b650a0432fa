//! Finds or fetches each toolchain that a project's skill lists.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::choose::{Wanted, choose};
use super::fetch::{FetchProblem, Fetcher};
use super::installation::{Installation, Origin};
use super::installed::Prober;
use super::toolchain::Toolchain;
use crate::plugin::types::recipes::Recipe;
use crate::sandbox::Sandbox;
use crate::skills::{HostAccess, HostEnvironment, ProjectRunner, Skill, VersionedToolchain};
use crate::workspace::{Tree, glob_set};

/// Says what happens to a toolchain that is not installed.
#[derive(Clone, Copy)]
pub enum Fetching<'a> {
    /// It is fetched. The function gets each request just before its download starts.
    Now(&'a dyn Fn(&str)),
    /// It is only marked as one that would be fetched.
    Later,
}

/// Provides toolchains to the projects of one run.
#[derive(Clone)]
pub struct ToolchainProvider {
    host: HostEnvironment,
    cache_folder: PathBuf,
    may_fetch: bool,
    /// This is the time limit for one download.
    timeout: Duration,
    /// The projects of a repository mostly ask for the same, so each answer is kept.
    answers: RefCell<HashMap<String, Toolchain>>,
    /// These keep the fetched toolchains in the cache for as long as the run lasts.
    in_use_locks: RefCell<Vec<Arc<File>>>,
}

impl ToolchainProvider {
    pub fn new(
        host: HostEnvironment,
        cache_folder: PathBuf,
        may_fetch: bool,
        timeout: Duration,
    ) -> Self {
        Self {
            host,
            cache_folder,
            may_fetch,
            timeout,
            answers: RefCell::default(),
            in_use_locks: RefCell::default(),
        }
    }

    /// Returns the toolchains that `project` needs in `tree`, in the versions that `recipe` asks
    /// for. One that cannot be had is no error, since the tests may well work with another version.
    pub fn provide(
        &self,
        sandbox: &Sandbox,
        project: &ProjectRunner,
        recipe: &Recipe,
        tree: &Tree,
        fetching: Fetching,
    ) -> Result<Vec<Toolchain>> {
        let skill = &project.skill;
        if !skill.granted {
            return Ok(Vec::new());
        }
        let access = skill.host_access(&self.host, sandbox);

        let mut toolchains = Vec::new();
        for (name, definition) in skill.versioned_toolchains() {
            if !is_needed(definition, &project.project.root, tree) {
                continue;
            }
            let request = recipe.toolchain_request(name).cloned();
            let versions = request.as_ref().map(|request| &request.versions);
            let key = format!("{:?}", (definition, &access.path, versions));

            let known_answer = self.answers.borrow().get(&key).cloned();
            let mut toolchain = known_answer.clone().unwrap_or_else(|| Toolchain {
                name: name.clone(),
                request: None,
                definition: definition.clone(),
                installation: None,
                problem: None,
                awaits_fetch: false,
            });
            toolchain.request = request;
            if known_answer.is_none() {
                self.settle(&mut toolchain, sandbox, &access, fetching)?;
            }
            if !toolchain.awaits_fetch {
                self.answers.borrow_mut().insert(key, toolchain.clone());
            }
            toolchains.push(toolchain);
        }
        Ok(toolchains)
    }

    /// Returns `toolchain` with its installation filled in, if the default was taken without a look
    /// at it. That is only for showing its version.
    pub fn with_version(
        &self,
        toolchain: &Toolchain,
        sandbox: &Sandbox,
        skill: &Skill,
    ) -> Result<Toolchain> {
        if toolchain.installation.is_some() || toolchain.problem.is_some() {
            return Ok(toolchain.clone());
        }
        let access = skill.host_access(&self.host, sandbox);
        let key = format!("default {:?}", (&toolchain.definition, &access.path));
        if let Some(known_answer) = self.answers.borrow().get(&key) {
            return Ok(known_answer.clone());
        }

        let prober = Prober {
            definition: &toolchain.definition,
            access: &access,
            sandbox,
            cache_folder: &self.cache_folder,
        };
        // A version that cannot be read must not cost the verdict.
        let installation = prober.find_default().unwrap_or_default();
        sandbox.interrupt.check()?;
        let answer = Toolchain {
            installation,
            ..toolchain.clone()
        };
        self.answers.borrow_mut().insert(key, answer.clone());
        Ok(answer)
    }

    /// Gives `toolchain` the installation that fits its request best.
    fn settle(
        &self,
        toolchain: &mut Toolchain,
        sandbox: &Sandbox,
        access: &HostAccess,
        fetching: Fetching,
    ) -> Result<()> {
        let definition = toolchain.definition.clone();
        let has_program = sandbox.is_container() || access.has_program(&definition.program);
        if toolchain.request.is_none() && has_program {
            return Ok(());
        }

        let prober = Prober {
            definition: &definition,
            access,
            sandbox,
            cache_folder: &self.cache_folder,
        };
        let versions = match &toolchain.request {
            Some(request) => request.versions.clone(),
            None => vec!["*".to_owned()],
        };
        let fits = |installation: &Installation| installation.fits_any(&versions);

        toolchain.installation = prober.find_default()?;
        if toolchain.installation.as_ref().is_some_and(fits) {
            return Ok(());
        }
        if sandbox.is_container() {
            toolchain.problem = Some(FetchProblem::Container);
            return Ok(());
        }

        let fetcher = Fetcher {
            packages: &definition.packages,
            host: &self.host,
            sandbox,
            cache_folder: &self.cache_folder,
            timeout: self.timeout,
        };
        let in_use_lock = Arc::new(fetcher.mark_in_use()?);
        self.in_use_locks.borrow_mut().push(in_use_lock);

        let mut installations = Vec::from_iter(toolchain.installation.take());
        installations.extend(prober.find_others(&self.host)?);
        for prefix in fetcher.fetched_prefixes() {
            installations.extend(inspect_fetched(&prober, prefix)?);
        }

        let mut problem = fetcher.find_micromamba().err();
        if !self.may_fetch {
            problem = Some(FetchProblem::SwitchedOff);
        }
        let mut fetch = |range| {
            // Only a missing version leaves hope for another range.
            if !matches!(problem, None | Some(FetchProblem::NoSuchVersion)) {
                return Ok(None);
            }
            let Fetching::Now(announce) = fetching else {
                toolchain.awaits_fetch = true;
                return Ok(None);
            };
            match fetcher.fetch(range, announce)? {
                Ok(prefix) => inspect_fetched(&prober, prefix),
                Err(new_problem) => {
                    problem = Some(new_problem);
                    Ok(None)
                }
            }
        };

        let wanted = Wanted {
            versions: &versions,
            usual_version: definition.usual_version.as_deref(),
        };
        toolchain.installation = choose(&wanted, &installations, &mut fetch)?;
        if !toolchain.installation.as_ref().is_some_and(fits) && !toolchain.awaits_fetch {
            toolchain.problem = problem.or(Some(FetchProblem::NoSuchVersion));
        }
        Ok(())
    }
}

fn inspect_fetched(prober: &Prober, prefix: PathBuf) -> Result<Option<Installation>> {
    let subfolder = prober.definition.package_folder.as_deref();
    let folder = installation_folder(&prefix, subfolder);
    prober.inspect(&folder, Origin::Fetched(prefix))
}

/// Not every version of a package has the subfolder: OpenJDK 8 lies in the prefix itself.
fn installation_folder(prefix: &Path, subfolder: Option<&str>) -> PathBuf {
    let folder = subfolder.map(|name| prefix.join(name));
    let folder = folder.filter(|folder| folder.is_dir());
    folder.unwrap_or_else(|| prefix.to_owned())
}

fn is_needed(definition: &VersionedToolchain, root: &str, tree: &Tree) -> bool {
    let Some(patterns) = &definition.when else {
        return true;
    };
    let globs = glob_set(patterns);
    let paths = tree.files().keys();
    let mut project_paths = paths.filter_map(|path| path.strip_prefix(root).ok());
    project_paths.any(|path| globs.is_match(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fetched_installation_is_in_the_subfolder_only_if_its_package_made_one() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path();
        assert_eq!(installation_folder(prefix, Some("lib/jvm")), prefix);

        let subfolder = prefix.join("lib/jvm");
        std::fs::create_dir_all(&subfolder).unwrap();
        assert_eq!(installation_folder(prefix, Some("lib/jvm")), subfolder);
        assert_eq!(installation_folder(prefix, None), prefix);
    }
}
