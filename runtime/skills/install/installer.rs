//! Carries out `skills add` and `skills update`.
//!
//! Both fetch and check every skill before they write any, so one bad skill changes nothing.

use std::path::Path;

use anyhow::{Context, Result};

use super::fetch::fetch;
use super::installed_skills::InstalledSkills;
use super::lock::{LOCK_FILE, Lock, Pin};
use super::package::Package;
use super::request::FetchRequest;
use super::source::{Location, Source};
use crate::failure::{FailureKind, Hint};
use crate::plugin::Engine;
use crate::secret::without_url_credentials;
use crate::skills::folder::DOCUMENT_FILE;
use crate::skills::servers::SkillServers;
use crate::skills::skill::{Scope, Skill};

const SOURCE_FORMS_HINT: &str = "A source is owner/repo[#ref][@skill], a URL, or a path that \
    starts with ./ or /. Nothing was installed.";

/// Installs skills for a project or for the user.
pub struct Installer<'a> {
    pub destination: &'a InstalledSkills,
    pub servers: &'a SkillServers,
    /// This compiles each plugin, to check that it loads before it is installed.
    pub engine: &'a Engine,
    /// If this is set, a folder is replaced even if it was edited or came from another source.
    pub force: bool,
}

/// The result of installing or updating one skill.
pub struct InstallOutcome {
    pub skill: Skill,
    pub pin: Pin,
    /// This says whether the skill's files differ from those that were there before.
    pub changed: bool,
}

/// A skill that has been fetched and checked, but not yet written to disk.
struct PendingInstall {
    package: Package,
    outcome: InstallOutcome,
}

impl Installer<'_> {
    /// Installs skills from the source that the user typed. A relative path in `input` starts at
    /// `current_folder`. With `take_all`, a source may have several skills.
    pub fn add(
        &self,
        input: &str,
        current_folder: &Path,
        take_all: bool,
    ) -> Result<Vec<InstallOutcome>> {
        let mut source = self.parse_source(input, current_folder)?;

        if let Location::Disk(path) = &source.location {
            let path = path.canonicalize().unwrap_or_else(|_| path.clone());
            let is_skill_folder = path.join(DOCUMENT_FILE).exists();
            if is_skill_folder && self.destination.skills_folder.starts_with(&path) {
                return Err(FailureKind::Usage.error(
                    format!("{input} would be installed into itself"),
                    "Install it into another project with --path, or pass --global.",
                ));
            }
            source.text = self.path_for_lock_file(&path);
        }

        self.install(self.fetch_and_check(&source, take_all)?)
    }

    /// Installs what the named skills' sources hold today. With no names, it updates every skill in
    /// the lock file.
    pub fn update(&self, names: &[String]) -> Result<Vec<InstallOutcome>> {
        let pins = self.destination.read_lock()?.skills;
        if let Some(name) = names.iter().find(|name| !pins.contains_key(*name)) {
            return Err(FailureKind::Usage.error(
                format!("{LOCK_FILE} does not have {name}"),
                "Install it with `patchproof skills add`. Your own skills need --global.",
            ));
        }

        let mut pending_installs = Vec::new();
        for (name, pin) in &pins {
            if names.is_empty() || names.contains(name) {
                pending_installs.extend(self.fetch_update(name, pin)?);
            }
        }
        self.install(pending_installs)
    }

    fn parse_source(&self, input: &str, base_folder: &Path) -> Result<Source> {
        Source::parse(input, base_folder, &self.servers.github_url).map_err(|error| {
            let message = format!("cannot use {}: {error}", without_url_credentials(input));
            FailureKind::Usage.error(message, SOURCE_FORMS_HINT)
        })
    }

    /// A path inside the project is recorded as a relative one, so that it works in every clone.
    fn path_for_lock_file(&self, path: &Path) -> String {
        match path.strip_prefix(&self.destination.root) {
            Ok(relative_path) => Path::new(".").join(relative_path).display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    fn fetch_update(&self, name: &str, pin: &Pin) -> Result<Vec<PendingInstall>> {
        let source =
            self.parse_source(&format!("{}@{name}", pin.source), &self.destination.root)?;
        let take_all = false;
        self.fetch_and_check(&source, take_all).map_err(|error| {
            let hint = format!(
                "Nothing was updated. Name the other skills, or run \
                 `patchproof skills remove {name}`."
            );
            FailureKind::External.error(format!("{name}: {error:#}"), hint)
        })
    }

    fn fetch_and_check(&self, source: &Source, take_all: bool) -> Result<Vec<PendingInstall>> {
        let request = FetchRequest {
            source,
            take_all,
            commit: None,
        };
        let check = |package| self.check_package(package, source);
        fetch(self.servers, &request)
            .and_then(|packages| packages.into_iter().map(check).collect())
            .with_context(|| format!("cannot install from {}", source.text))
            .hint(SOURCE_FORMS_HINT)
    }

    /// Checks that a package loads as a skill, and that its plugin, if any, loads too.
    fn check_package(&self, package: Package, source: &Source) -> Result<PendingInstall> {
        let skill = Skill::load(&package.name, &package.to_folder(), Scope::User)
            .with_context(|| format!("{} is refused", package.name))?;
        skill.check_component(self.engine)?;

        let outcome = InstallOutcome {
            skill,
            pin: package.pin(&source.text),
            // `install` compares the files later, once no other process can change them.
            changed: true,
        };
        Ok(PendingInstall { package, outcome })
    }

    fn install(&self, mut pending_installs: Vec<PendingInstall>) -> Result<Vec<InstallOutcome>> {
        let _guard = self.destination.begin_change()?;
        let mut lock = self.destination.read_lock()?;

        for PendingInstall { package, outcome } in &mut pending_installs {
            let current_sha256 = self.destination.sha256(&package.name);
            outcome.changed = current_sha256.as_ref() != Some(&outcome.pin.sha256);
            if outcome.changed && !self.force {
                let current_sha256 = current_sha256.as_deref();
                self.ensure_replaceable(&package.name, current_sha256, &outcome.pin, &lock)?;
            }
        }

        let mut outcomes = Vec::new();
        for PendingInstall { package, outcome } in pending_installs {
            if outcome.changed {
                package
                    .write_to(&self.destination.path_of(&package.name))
                    .hint("Make that folder writable.")?;
            }
            // Saving after each skill keeps the lock file true if a later one cannot be written.
            lock.skills.insert(package.name, outcome.pin.clone());
            self.destination.write_lock(&lock)?;
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }

    /// Fails if replacing the folder for `name` could destroy the user's work. Only an unmodified
    /// copy that was installed from the same source is safe to replace.
    fn ensure_replaceable(
        &self,
        name: &str,
        current_sha256: Option<&str>,
        new_pin: &Pin,
        lock: &Lock,
    ) -> Result<()> {
        let path = self.destination.path_of(name);
        if path.symlink_metadata().is_err() {
            return Ok(());
        }

        let is_unmodified_copy = lock.skills.get(name).is_some_and(|old_pin| {
            has_same_source(old_pin, new_pin) && current_sha256 == Some(&old_pin.sha256)
        });
        // The hash leaves `.git` out, but it may hold commits that exist nowhere else.
        let is_git_checkout = path.join(".git").exists();
        if is_unmodified_copy && !is_git_checkout {
            return Ok(());
        }

        let message = format!(
            "{} was not installed from this source, or was changed since",
            path.display()
        );
        let hint = "Move that folder away, or pass --force to replace it.";
        Err(FailureKind::Usage.error(message, hint))
    }
}

/// Another `#reference` of the same repository counts as the same source.
fn has_same_source(old_pin: &Pin, new_pin: &Pin) -> bool {
    old_pin.source.split('#').next() == new_pin.source.split('#').next()
}
