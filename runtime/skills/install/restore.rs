//! Gives a run the skills that patchproof.toml lists, exactly as the lock pins them.

use std::path::Path;

use anyhow::{Context, Result};

use super::fetch::{Order, Package};
use super::lock::{LOCK_FILE, Lock, Pin};
use super::place;
use super::source::{Place, Source};
use crate::failure::{Hint, Kind};
use crate::skills::Servers;
use crate::skills::catalogue::IN_REPOSITORY;
use crate::skills::folder::{Folder, Root};
use crate::skills::servers::same_server;
use crate::store;
use crate::workspace::Tree;

impl Servers {
    /// Checks each of `names` against the lock in `tree`. Gives those that the tree lacks, from the cache or their source.
    pub fn restore(&self, tree: &Tree, names: &[String]) -> Result<Vec<(String, Folder)>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let root = Folder::new(Root::Git(tree.clone()));
        let (lock, mut restored) = (Lock::parse(root.read(LOCK_FILE).as_deref())?, Vec::new());
        for name in names {
            let hint = format!(
                "Check where the difference comes from. To accept it, run `patchproof skills update {name} --force`, and commit all of its files with `git add -f` and their line endings unchanged."
            );
            let unlocked = || {
                Kind::Usage.error(
                    format!("patchproof.toml lists the skill {name}, which {LOCK_FILE} does not pin"),
                    "Run `patchproof skills add` for it, and commit the lock.",
                )
            };
            let pin = lock.skills.get(name).ok_or_else(unlocked)?;
            let is_pinned =
                |folder: &Folder| Package::read(name, folder).is_ok_and(|package| package.sha256() == pin.sha256);
            let refusal = |place: &str| {
                Kind::Outside.error(format!("the skill {name} in {place} is not what {LOCK_FILE} pins"), &hint)
            };

            let (committed, cached) = (root.inside(IN_REPOSITORY).inside(name), self.cache.join(&pin.sha256));
            if !committed.files()?.is_empty() {
                if !is_pinned(&committed) {
                    return Err(refusal(IN_REPOSITORY));
                }
                continue;
            }
            let _guard = store::lock(&store::private_folder(&self.cache)?.join("restore.lock"))?;
            let folder = Folder::new(Root::Disk(cached.clone()));
            if !is_pinned(&folder) {
                let fetched = self.fetch_pinned(name, pin).with_context(|| format!("cannot restore the skill {name}"));
                let package = fetched.hint("Check the network and the lock's source, or commit the skill's folder.")?;
                if package.sha256() != pin.sha256 {
                    return Err(refusal(&pin.source));
                }
                place(&package, &cached)?;
            }
            restored.push((name.clone(), folder));
        }
        Ok(restored)
    }

    /// Whoever wrote the repository wrote its lock, so that may not point at this machine.
    fn fetch_pinned(&self, name: &str, pin: &Pin) -> Result<Package> {
        let source = Source::parse(&format!("{}@{name}", pin.source), Path::new(""), &self.github_url)?;
        let url = match &source.place {
            Place::Git { url, .. } => url.as_str(),
            Place::Web(url) => url.as_str(),
            Place::Disk(_) => "",
        };
        anyhow::ensure!(
            url.starts_with("https://") || same_server(url, &self.github_url),
            "only sources on GitHub or with HTTPS are restored"
        );
        self.fetch(&Order { source: &source, all: false, commit: pin.commit.as_deref() })?
            .pop()
            .context("it is not there")
    }
}
