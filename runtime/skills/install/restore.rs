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
            let unlocked = || {
                Kind::Usage.error(
                    format!(
                        "patchproof.toml lists the skill {name}, which {LOCK_FILE} does not pin"
                    ),
                    "Run `patchproof skills add` for it, and commit the lock.",
                )
            };
            let pin = lock.skills.get(name).ok_or_else(unlocked)?;
            let committed = root.inside(IN_REPOSITORY).inside(name);
            if committed.files()?.is_empty() {
                restored.push((name.clone(), self.restore_into_cache(name, pin)?));
            } else if !is_pinned(name, &committed, pin) {
                return Err(refusal(name, IN_REPOSITORY));
            }
        }
        Ok(restored)
    }

    /// The cache's copy, if it has the pinned bytes.
    pub(super) fn cached(&self, name: &str, pin: &Pin) -> Option<Folder> {
        Some(Folder::new(Root::Disk(self.cache.join(&pin.sha256))))
            .filter(|folder| is_pinned(name, folder, pin))
    }

    pub(super) fn restore_into_cache(&self, name: &str, pin: &Pin) -> Result<Folder> {
        let _guard = store::lock(&store::private_folder(&self.cache)?.join("restore.lock"))?;
        if let Some(folder) = self.cached(name, pin) {
            return Ok(folder);
        }
        let fetched = self.fetch_from_afar(name, &pin.source, pin.commit.as_deref());
        let package = fetched
            .with_context(|| format!("cannot restore the skill {name}"))
            .hint("Check the network and the lock's source, or commit the skill's folder.")?;
        if package.sha256() != pin.sha256 {
            return Err(refusal(name, &pin.source));
        }
        let folder = self.cache.join(&pin.sha256);
        place(&package, &folder).map(|()| Folder::new(Root::Disk(folder)))
    }

    /// A repository's lock and the registry's rows are written by others, so they may not point at this machine.
    pub(super) fn fetch_from_afar(
        &self,
        name: &str,
        source: &str,
        commit: Option<&str>,
    ) -> Result<Package> {
        let source = Source::parse(&format!("{source}@{name}"), Path::new(""), &self.github_url)?;
        let url = match &source.place {
            Place::Git { url, .. } => url.as_str(),
            Place::Web(url) => url.as_str(),
            Place::Disk(_) => "",
        };
        anyhow::ensure!(
            url.starts_with("https://") || same_server(url, &self.github_url),
            "only sources on GitHub or with HTTPS are restored"
        );
        self.fetch(&Order {
            source: &source,
            all: false,
            commit,
        })?
        .pop()
        .context("it is not there")
    }
}

fn is_pinned(name: &str, folder: &Folder, pin: &Pin) -> bool {
    Package::read(name, folder).is_ok_and(|package| package.sha256() == pin.sha256)
}

fn refusal(name: &str, place: &str) -> anyhow::Error {
    let hint = format!(
        "Check where the difference comes from. To accept it, run `patchproof skills update {name} --force`, and commit all of its files with `git add -f` and their line endings unchanged."
    );
    Kind::Outside.error(
        format!("the skill {name} in {place} is not what {LOCK_FILE} pins"),
        hint,
    )
}
