//! Gives a run the skills that patchproof.toml lists, exactly as the lock file pins them.
//!
//! A pinned skill that the repository does not hold is fetched into the cache, in a folder that is
//! named after its hash.

use anyhow::{Context, Result};

use super::fetch::fetch_from_untrusted_source;
use super::lock::{LOCK_FILE, Lock, Pin};
use super::package::Package;
use crate::failure::{FailureKind, Hint};
use crate::skills::catalogue::PROJECT_SKILLS_FOLDER;
use crate::skills::folder::{Folder, FolderRoot};
use crate::skills::servers::SkillServers;
use crate::store;
use crate::workspace::Tree;

/// Checks each of `names` against the lock file in `tree`. Returns the name and the cached folder
/// of each skill that the tree does not hold, fetching it first if need be.
pub fn restore_pinned_skills(
    servers: &SkillServers,
    tree: &Tree,
    names: &[String],
) -> Result<Vec<(String, Folder)>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }

    let repository_root = Folder::new(FolderRoot::Git(tree.clone()));
    let lock = match repository_root.read(LOCK_FILE) {
        Some(bytes) => Lock::parse(&bytes)?,
        None => Lock::empty(),
    };

    let mut restored_skills = Vec::new();
    for name in names {
        let pin = lock.skills.get(name).ok_or_else(|| unpinned_error(name))?;
        let committed_folder = repository_root.join(PROJECT_SKILLS_FOLDER).join(name);
        if committed_folder.files()?.is_empty() {
            restored_skills.push((name.clone(), restore_into_cache(servers, name, pin)?));
        } else if !matches_pin(name, &committed_folder, pin) {
            return Err(mismatch_error(name, PROJECT_SKILLS_FOLDER));
        }
    }
    Ok(restored_skills)
}

/// Returns the cache's copy of a skill, if it is there and has exactly the pinned files.
pub fn find_in_cache(servers: &SkillServers, name: &str, pin: &Pin) -> Option<Folder> {
    let folder = Folder::on_disk(servers.cache_folder.join(&pin.sha256));
    matches_pin(name, &folder, pin).then_some(folder)
}

/// Returns the cache's copy of a skill, fetching it first if it is missing or damaged.
pub fn restore_into_cache(servers: &SkillServers, name: &str, pin: &Pin) -> Result<Folder> {
    let cache_folder = store::create_private_folder(&servers.cache_folder)?;
    let _guard = store::lock_file(&cache_folder.join("restore.lock"))?;
    if let Some(folder) = find_in_cache(servers, name, pin) {
        return Ok(folder);
    }

    let package = fetch_from_untrusted_source(servers, name, &pin.source, pin.commit.as_deref())
        .with_context(|| format!("cannot restore the skill {name}"))
        .hint("Check the network and the lock's source, or commit the skill's folder.")?;
    if package.sha256() != pin.sha256 {
        return Err(mismatch_error(name, &pin.source));
    }

    let path = servers.cache_folder.join(&pin.sha256);
    package.write_to(&path)?;
    Ok(Folder::on_disk(path))
}

fn matches_pin(name: &str, folder: &Folder, pin: &Pin) -> bool {
    Package::read(name, folder).is_ok_and(|package| package.sha256() == pin.sha256)
}

fn unpinned_error(name: &str) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("patchproof.toml lists the skill {name}, which {LOCK_FILE} does not pin"),
        "Run `patchproof skills add` for it, and commit the lock.",
    )
}

fn mismatch_error(name: &str, location: &str) -> anyhow::Error {
    let message = format!("the skill {name} in {location} is not what {LOCK_FILE} pins");
    let hint = format!(
        "Check where the difference comes from. To accept it, run \
         `patchproof skills update {name} --force`, and commit all of its files with `git add -f` \
         and their line endings unchanged."
    );
    FailureKind::External.error(message, hint)
}
