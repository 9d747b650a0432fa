//! Records which third-party plugins the user has granted the permissions that they ask for.
//!
//! The file lies beside the user's settings, where no repository can write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::skill::{Scope, Skill};
use crate::failure::FailureKind;
use crate::store;

const FORMAT_VERSION: u32 = 1;

/// The user's grants, and the file that they are saved in.
pub struct Grants {
    path: PathBuf,
    stored: Stored,
}

/// The contents of the grants file.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// This maps each granted plugin's [`Skill::digest`] to its name.
    granted: BTreeMap<String, String>,
}

impl Grants {
    /// Reads the grants at `path`. A missing file holds none.
    pub fn read(path: &Path) -> Result<Self> {
        let stored = read_file(path).map_err(|error| {
            FailureKind::Usage.error(
                format!("cannot use {}: {error}", path.display()),
                "Upgrade Patchproof, or remove the file and grant again.",
            )
        })?;
        Ok(Self {
            path: path.to_owned(),
            stored,
        })
    }

    /// Marks each of `skills` that has a grant. A discovered skill must be installed to get one.
    pub fn apply(&self, skills: &mut [Skill]) {
        for skill in skills {
            if skill.lacks_grant() && skill.scope != Scope::Discovered {
                skill.granted = self.stored.granted.contains_key(&skill.digest());
            }
        }
    }

    /// Grants this exact version of `skill` what it asks for, and saves the file.
    pub fn grant(&mut self, skill: &Skill) -> Result<()> {
        self.update(|names_by_digest| {
            names_by_digest.insert(skill.digest(), skill.name.clone());
        })
    }

    /// Revokes the grants of every version of the skill called `name`. It also revokes that of
    /// `installed_skill`, which may have been granted under another name.
    ///
    /// Returns whether there was anything to revoke.
    pub fn revoke(&mut self, name: &str, installed_skill: Option<&Skill>) -> Result<bool> {
        let installed_digest = installed_skill.map(Skill::digest);
        self.update(|names_by_digest| {
            let count_before = names_by_digest.len();
            names_by_digest.retain(|digest, granted_name| {
                granted_name != name && Some(digest) != installed_digest.as_ref()
            });
            names_by_digest.len() < count_before
        })
    }

    /// Applies `change` to the grants and saves them.
    fn update<T>(&mut self, change: impl FnOnce(&mut BTreeMap<String, String>) -> T) -> Result<T> {
        if let Some(folder) = self.path.parent() {
            store::create_private_folder(folder)?;
        }
        let _lock = store::lock_file(&self.path.with_extension("lock"))?;

        // Another process may have changed the file since it was read.
        *self = Self::read(&self.path)?;
        let result = change(&mut self.stored.granted);

        let json = serde_json::to_string_pretty(&self.stored)? + "\n";
        store::write_atomically(&self.path, json.as_bytes())?;
        Ok(result)
    }
}

fn read_file(path: &Path) -> Result<Stored> {
    if !path.exists() {
        return Ok(Stored {
            version: FORMAT_VERSION,
            granted: BTreeMap::new(),
        });
    }

    let stored: Stored = serde_json::from_slice(&std::fs::read(path)?)?;
    ensure!(
        stored.version == FORMAT_VERSION,
        "it has version {}, and this Patchproof reads {FORMAT_VERSION}",
        stored.version
    );
    Ok(stored)
}
