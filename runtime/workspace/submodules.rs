//! Brings submodules' files into a tree, from the user's clone or from their own remotes.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{AutotagOption, Oid, Repository};
use url::Url;

use super::{Checkout, Remote, Tree};
use crate::digest;
use crate::network::{Network, https_for_ssh};

impl Tree {
    /// Lays in every submodule, nested ones too. Gives one warning for those that cannot be had.
    /// Without `origin` the work is local, and nothing is fetched.
    pub fn lay_in_submodules(
        &mut self,
        checkout: Option<&Checkout>,
        origin: Option<&Remote>,
        network: &Network,
    ) -> Option<String> {
        let (mut done, mut empty) = (BTreeSet::new(), Vec::new());
        while let Some((folder, commit)) = self.next_submodule(&done) {
            let obtained = self.obtain(&folder, commit, checkout, origin, network);
            empty.extend(
                obtained
                    .and_then(|()| self.lay_in(&folder, commit))
                    .err()
                    .map(|error| (folder.clone(), error)),
            );
            done.insert(folder);
        }
        let ((folder, error), others) = empty.split_first()?;
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(", and {} more", others.len())
        };
        Some(format!(
            "The submodule {} is empty in this run ({error:#}){others}. Run `git submodule update --init` in your clone.",
            folder.display()
        ))
    }

    fn next_submodule(&self, done: &BTreeSet<PathBuf>) -> Option<(PathBuf, Oid)> {
        self.submodules()
            .iter()
            .find(|(folder, _)| !done.contains(*folder))
            .map(|(folder, id)| (folder.clone(), *id))
    }

    fn obtain(
        &self,
        folder: &Path,
        commit: Oid,
        checkout: Option<&Checkout>,
        origin: Option<&Remote>,
        network: &Network,
    ) -> Result<()> {
        if let Some(local) =
            checkout.and_then(|checkout| Repository::open(checkout.root().join(folder)).ok())
        {
            let objects = local.commondir().join("objects");
            self.objects()
                .git()
                .odb()?
                .add_disk_alternate(&objects.to_string_lossy())?;
        }
        if self.objects().git().find_commit(commit).is_ok() {
            return Ok(());
        }
        let origin = origin.context("your clone lacks its commit")?;
        let home = Url::parse(&format!("{}/", origin.url))?;
        let url = resolve(&self.declared_url(folder)?, &home)?;
        let same_server = home.origin() == url.origin();
        ensure!(
            same_server || url.scheme() == "https",
            "it is on another server, without HTTPS"
        );
        let token = origin.token.clone().filter(|_| same_server);
        let remote = Remote {
            url: url.as_str().trim_end_matches('/').to_owned(),
            token,
            network: network.clone(),
        };
        let refspec = format!(
            "+refs/heads/*:refs/submodules/{}/*",
            &digest::of([&remote.url])[..16]
        );
        remote
            .fetch(self.objects(), &refspec, AutotagOption::None)
            .map(drop)
    }

    fn declared_url(&self, folder: &Path) -> Result<String> {
        let parent = self
            .submodules()
            .keys()
            .rfind(|outer| folder.starts_with(outer) && folder != *outer);
        let parent = parent.map_or(Path::new(""), PathBuf::as_path);
        let declarations = self
            .read(parent.join(".gitmodules"), 1 << 20)
            .context("there is no .gitmodules")?;
        // libgit2 would follow an include to any file on this machine.
        let includes = String::from_utf8_lossy(&declarations)
            .to_lowercase()
            .contains("[include");
        ensure!(!includes, ".gitmodules includes another file");
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&declarations)?;
        let config = git2::Config::open(file.path())?;
        let mut key = None;
        config
            .entries(Some(r"^submodule\..*\.path$"))?
            .for_each(|entry| {
                if entry.has_value()
                    && parent.join(&*String::from_utf8_lossy(entry.value_bytes())) == folder
                {
                    key = String::from_utf8_lossy(entry.name_bytes())
                        .strip_suffix("path")
                        .map(|name| format!("{name}url"));
                }
            })?;
        Ok(config.get_string(&key.context(".gitmodules does not list it")?)?)
    }
}

/// Reads the relative and SSH spellings as HTTPS.
fn resolve(declared: &str, home: &Url) -> Result<Url> {
    if declared.starts_with("../") || declared.starts_with("./") {
        return Ok(home.join(declared)?);
    }
    Url::parse(https_for_ssh(declared).as_deref().unwrap_or(declared))
        .context("its URL does not parse")
}
