//! Reads and changes a folder of installed skills, and the lock file that goes with it.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::lock::{LOCK_FILE, Lock};
use super::package::Package;
use crate::failure::FailureKind;
use crate::skills::catalogue::PROJECT_SKILLS_FOLDER;
use crate::skills::folder::Folder;
use crate::skills::servers::SkillServers;
use crate::store;

/// The skills that are installed for one project, or for the user.
pub struct InstalledSkills {
    /// This has a subfolder for each skill.
    pub(super) skills_folder: PathBuf,
    /// This holds the lock file. A relative path in the lock file starts here.
    pub(super) root: PathBuf,
}

impl InstalledSkills {
    /// Refers to the skills of the project whose checkout is at `root`.
    pub fn for_project(root: &Path) -> Self {
        Self {
            skills_folder: root.join(PROJECT_SKILLS_FOLDER),
            root: root.into(),
        }
    }

    /// Refers to the user's skills, whose lock file lies in the same folder.
    pub fn for_user(folder: &Path) -> Self {
        Self {
            skills_folder: folder.into(),
            root: folder.into(),
        }
    }

    /// Reads the lock file. A missing one counts as empty.
    pub fn read_lock(&self) -> Result<Lock> {
        match fs::read(self.root.join(LOCK_FILE)) {
            Ok(bytes) => Lock::parse(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Lock::empty()),
            Err(error) => Err(error).with_context(|| format!("cannot read {LOCK_FILE}")),
        }
    }

    /// Returns whether anything is installed under `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.path_of(name).exists()
    }

    /// Returns the hash of the files installed under `name`, to compare with its pin. It is `None`
    /// if they cannot be read.
    pub fn sha256(&self, name: &str) -> Option<String> {
        let package = Package::read(name, &Folder::on_disk(self.path_of(name))).ok()?;
        Some(package.sha256())
    }

    /// Returns the name and folder of each pinned skill that a run has restored into the cache.
    pub fn restored_skills(&self, servers: &SkillServers) -> Result<Vec<(String, Folder)>> {
        let mut restored_skills = Vec::new();
        for (name, pin) in self.read_lock()?.skills {
            let path = servers.cache_folder.join(pin.sha256);
            if path.is_dir() {
                restored_skills.push((name, Folder::on_disk(path)));
            }
        }
        Ok(restored_skills)
    }

    /// Removes the skills' folders and their pins. If any name is unknown, it removes nothing.
    pub fn remove(&self, names: &[String]) -> Result<()> {
        let _guard = self.begin_change()?;
        let mut lock = self.read_lock()?;
        let installed_names = self.installed_names(&lock);

        for name in names {
            if !installed_names.contains(name) && !lock.skills.contains_key(name) {
                let folder = self.skills_folder.display();
                return Err(FailureKind::Usage.error(
                    format!("there is no skill named {name} in {folder}"),
                    "See `patchproof skills list`. Your own skills need --global.",
                ));
            }
        }

        for name in names {
            if installed_names.contains(name) {
                // If the folder is a link, this removes only the link.
                fs::remove_dir_all(self.path_of(name))
                    .with_context(|| format!("cannot remove {name}"))?;
            }
            if lock.skills.remove(name).is_some() {
                self.write_lock(&lock)?;
            }
        }
        Ok(())
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.skills_folder.join(name)
    }

    /// Checks that the skills are safe to change, and keeps other processes from changing them
    /// until the returned file is dropped.
    pub(super) fn begin_change(&self) -> Result<fs::File> {
        fs::create_dir_all(&self.root)?;
        self.ensure_folder_is_inside_root()?;

        let guard = fs::File::open(&self.root)?;
        guard.lock()?;
        Ok(guard)
    }

    pub(super) fn write_lock(&self, lock: &Lock) -> Result<()> {
        let path = self.root.join(LOCK_FILE);
        let json = serde_json::to_string_pretty(lock)? + "\n";
        store::write_atomically(&path, json.as_bytes())?;

        // The file was created as private, but it is an ordinary file of the project.
        fs::set_permissions(path, fs::Permissions::from_mode(0o644))?;
        Ok(())
    }

    /// Returns the names of the subfolders that are skills, because they have a pin or a SKILL.md.
    fn installed_names(&self, lock: &Lock) -> BTreeSet<String> {
        let has_document = |name: &str| {
            let folder = Folder::on_disk(self.path_of(name));
            folder.read_document().is_some()
        };
        let mut names = Folder::on_disk(&self.skills_folder).subfolders();
        names.retain(|name| lock.skills.contains_key(name) || has_document(name));
        names
    }

    /// Whoever wrote a project may have made its skills folder a link to anywhere.
    fn ensure_folder_is_inside_root(&self) -> Result<()> {
        // The folder may not exist yet. In that case its nearest existing ancestor decides.
        let real_path = self
            .skills_folder
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok())
            .unwrap_or_default();
        if real_path.starts_with(self.root.canonicalize()?) {
            return Ok(());
        }

        let message = format!(
            "{} leads out of the project, to {}",
            self.skills_folder.display(),
            real_path.display()
        );
        let hint = "Remove that link, or pass --global for your own skills.";
        Err(FailureKind::Usage.error(message, hint))
    }
}
