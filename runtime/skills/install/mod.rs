//! Installing, updating and removing skills.

mod archive;
mod discover;
mod fetch;
mod lock;
mod restore;
mod source;
mod web;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use discover::{BackgroundDiscovery, Trust};
use fetch::{Order, Package};
use lock::Lock;
pub use lock::{LOCK_FILE, Pin};
use source::{Place, Source};

use super::catalogue::{IN_REPOSITORY, Scope};
use super::folder::{Folder, Root};
use super::{Servers, Skill};
use crate::failure::{Hint, Kind};
use crate::plugin::Engine;
use crate::secret::without_url_credentials;
use crate::store;

const FORMS: &str = "A source is owner/repo[#ref][@skill], a URL, or a path that starts with ./ or /. Nothing was installed.";

/// A folder of installed skills, with its lock.
pub struct InstalledSkills {
    folder: PathBuf,
    /// Holds the lock. A relative path in that starts here.
    home: PathBuf,
}

pub struct Installer<'a> {
    pub shelf: &'a InstalledSkills,
    pub servers: &'a Servers,
    pub engine: &'a Engine,
    /// Replace a folder that is not as the lock pins it.
    pub force: bool,
}

pub struct Installed {
    pub skill: Skill,
    pub pin: Pin,
    /// Whether its files differ from what was there.
    pub changed: bool,
}

impl InstalledSkills {
    pub fn of_project(root: &Path) -> Self {
        Self {
            folder: root.join(IN_REPOSITORY),
            home: root.into(),
        }
    }

    pub fn of_user(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            home: folder.into(),
        }
    }

    pub fn lock(&self) -> Result<Lock> {
        match fs::read(self.home.join(LOCK_FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Lock::parse(None),
            bytes => Lock::parse(Some(
                &bytes.with_context(|| format!("cannot read {LOCK_FILE}"))?,
            )),
        }
    }

    pub fn holds(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// Of what is installed under `name`.
    pub fn sha256(&self, name: &str) -> Option<String> {
        Package::read(name, &Folder::new(Root::Disk(self.folder.join(name))))
            .ok()
            .map(|package| package.sha256())
    }

    /// The pinned skills that a run has restored into the cache.
    pub fn restored(&self, servers: &Servers) -> Result<Vec<(String, Folder)>> {
        let cached = self
            .lock()?
            .skills
            .into_iter()
            .map(|(name, pin)| (name, servers.cache.join(pin.sha256)));
        Ok(cached
            .filter(|(_, path)| path.is_dir())
            .map(|(name, path)| (name, Folder::new(Root::Disk(path))))
            .collect())
    }

    /// Removes all of `names`, or none.
    pub fn remove(&self, names: &[String]) -> Result<()> {
        let (_guard, mut lock) = (self.guard()?, self.lock()?);
        let mut installed = Folder::new(Root::Disk(self.folder.clone())).subfolders();
        installed.retain(|name| {
            lock.skills.contains_key(name)
                || Folder::new(Root::Disk(self.folder.join(name)))
                    .document()
                    .is_some()
        });
        if let Some(name) = names
            .iter()
            .find(|name| !installed.contains(*name) && !lock.skills.contains_key(*name))
        {
            let message = format!(
                "there is no skill named {name} in {}",
                self.folder.display()
            );
            return Err(Kind::Usage.error(
                message,
                "See `patchproof skills list`. Your own skills need --global.",
            ));
        }
        for name in names {
            if installed.contains(name) {
                // Of a link, this removes only the link.
                fs::remove_dir_all(self.folder.join(name))
                    .with_context(|| format!("cannot remove {name}"))?;
            }
            if lock.skills.remove(name).is_some() {
                self.keep(&lock)?;
            }
        }
        Ok(())
    }

    /// Keeps other processes from changing the shelf.
    fn guard(&self) -> Result<fs::File> {
        fs::create_dir_all(&self.home)?;
        // Whoever wrote a project may have made its skills folder a link to anywhere.
        let real = self
            .folder
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok())
            .unwrap_or_default();
        if !real.starts_with(self.home.canonicalize()?) {
            let message = format!(
                "{} leads out of the project, to {}",
                self.folder.display(),
                real.display()
            );
            return Err(Kind::Usage.error(
                message,
                "Remove that link, or pass --global for your own skills.",
            ));
        }
        let home = fs::File::open(&self.home)?;
        home.lock()?;
        Ok(home)
    }

    fn keep(&self, lock: &Lock) -> Result<()> {
        let path = self.home.join(LOCK_FILE);
        store::write_whole(
            &path,
            (serde_json::to_string_pretty(lock)? + "\n").as_bytes(),
        )?;
        Ok(fs::set_permissions(
            path,
            fs::Permissions::from_mode(0o644),
        )?)
    }
}

impl Installer<'_> {
    /// A path in `typed` starts at `folder`. If any wanted skill is refused, none is installed.
    pub fn add(&self, typed: &str, folder: &Path, all: bool) -> Result<Vec<Installed>> {
        let mut source = self.parse(typed, folder)?;
        if let Place::Disk(path) = &source.place {
            let path = path.canonicalize().unwrap_or(path.clone());
            if path.join("SKILL.md").exists() && self.shelf.folder.starts_with(&path) {
                let hint = "Install it into another project with --path, or pass --global.";
                return Err(
                    Kind::Usage.error(format!("{typed} would be installed into itself"), hint)
                );
            }
            source.text = path
                .strip_prefix(&self.shelf.home)
                .map_or(path.clone(), |inner| Path::new(".").join(inner))
                .display()
                .to_string();
        }
        self.install(self.fetch(&source, all)?)
    }

    /// Moves `names`, or all that the lock has, to where their sources are now.
    pub fn update(&self, names: &[String]) -> Result<Vec<Installed>> {
        let pins = self.shelf.lock()?.skills;
        if let Some(name) = names.iter().find(|name| !pins.contains_key(*name)) {
            let hint = "Install it with `patchproof skills add`. Your own skills need --global.";
            return Err(Kind::Usage.error(format!("{LOCK_FILE} does not have {name}"), hint));
        }
        let mut fetched = Vec::new();
        for (name, pin) in pins
            .iter()
            .filter(|(name, _)| names.is_empty() || names.contains(name))
        {
            let source = self.parse(&format!("{}@{name}", pin.source), &self.shelf.home)?;
            let hint = format!(
                "Nothing was updated. Name the other skills, or run `patchproof skills remove {name}`."
            );
            fetched.extend(
                self.fetch(&source, false)
                    .map_err(|error| Kind::Outside.error(format!("{name}: {error:#}"), hint))?,
            );
        }
        self.install(fetched)
    }

    fn parse(&self, typed: &str, folder: &Path) -> Result<Source> {
        let wrong = |error| {
            Kind::Usage.error(
                format!("cannot use {}: {error}", without_url_credentials(typed)),
                FORMS,
            )
        };
        Source::parse(typed, folder, &self.servers.github_url).map_err(wrong)
    }

    fn fetch(&self, source: &Source, all: bool) -> Result<Vec<(Package, Installed)>> {
        let check = |package: Package| {
            let skill = Skill::load(
                &package.name,
                &Folder::new(Root::Memory(package.contents.clone())),
                Scope::User,
            );
            let skill = skill.with_context(|| format!("{} is refused", package.name))?;
            skill.check_component(self.engine)?;
            let pin = Pin {
                source: source.text.clone(),
                commit: package.commit.clone(),
                sha256: package.sha256(),
            };
            Ok((
                package,
                Installed {
                    skill,
                    pin,
                    changed: true,
                },
            ))
        };
        let fetched = self
            .servers
            .fetch(&Order {
                source,
                all,
                commit: None,
            })
            .and_then(|packages| packages.into_iter().map(check).collect());
        fetched
            .with_context(|| format!("cannot install from {}", source.text))
            .hint(FORMS)
    }

    fn install(&self, mut fetched: Vec<(Package, Installed)>) -> Result<Vec<Installed>> {
        let (shelf, _guard) = (self.shelf, self.shelf.guard()?);
        let mut lock = shelf.lock()?;
        for (Package { name, .. }, installed) in &mut fetched {
            let (present, place) = (shelf.sha256(name), shelf.folder.join(&*name));
            installed.changed = present.as_ref() != Some(&installed.pin.sha256);
            let same_source =
                |pin: &&Pin| pin.source.split('#').next() == installed.pin.source.split('#').next();
            let pin = lock.skills.get(name).filter(same_source);
            let is_ours = pin.is_some_and(|pin| Some(&pin.sha256) == present.as_ref())
                && !place.join(".git").exists();
            if installed.changed && place.symlink_metadata().is_ok() && !is_ours && !self.force {
                let message = format!(
                    "{} was not installed from this source, or was changed since",
                    place.display()
                );
                return Err(Kind::Usage.error(
                    message,
                    "Move that folder away, or pass --force to replace it.",
                ));
            }
        }
        for (package, installed) in &fetched {
            if installed.changed {
                place(package, &shelf.folder.join(&package.name))
                    .hint("Make that folder writable.")?;
            }
            lock.skills
                .insert(package.name.clone(), installed.pin.clone());
            shelf.keep(&lock)?;
        }
        Ok(fetched
            .into_iter()
            .map(|(_, installed)| installed)
            .collect())
    }
}

/// Readers see the old folder or the new one.
fn place(package: &Package, folder: &Path) -> Result<()> {
    let write = || -> Result<()> {
        let parent = folder.parent().context("no folder")?;
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        let new = staging.path().join("new");
        for (path, (bytes, mode)) in package.contents.iter() {
            let file = new.join(path);
            file.parent().map(fs::create_dir_all).transpose()?;
            fs::write(&file, bytes)?;
            fs::set_permissions(file, fs::Permissions::from_mode(mode & 0o777))?;
        }
        if folder.symlink_metadata().is_ok() {
            fs::rename(folder, staging.path().join("old"))?;
        }
        Ok(fs::rename(new, folder)?)
    };
    write().with_context(|| format!("cannot write {}", folder.display()))
}
