//! Brings submodules' files into a tree, from the user's clone or from their own remotes.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{AutotagOption, Oid, Repository};
use url::Url;

use super::{Checkout, Remote, Tree};
use crate::digest;
use crate::network::Network;

impl Tree {
    /// Lays in every submodule, nested ones too. Gives a warning for each that cannot be had.
    pub fn lay_in_submodules(
        &mut self,
        checkout: Option<&Checkout>,
        origin: Option<&Remote>,
        network: &Network,
    ) -> Vec<String> {
        let mut done = BTreeSet::new();
        let mut warnings = Vec::new();
        while let Some((folder, commit)) = self.next_submodule(&done) {
            let obtained = self.obtain(&folder, commit, checkout, origin, network);
            if let Err(error) = obtained.and_then(|()| self.lay_in(&folder, commit)) {
                warnings.push(format!(
                    "The submodule {} is empty in this run ({error:#}). Run `git submodule update --init` in your clone.",
                    folder.display()
                ));
            }
            done.insert(folder);
        }
        warnings
    }

    fn next_submodule(&self, done: &BTreeSet<PathBuf>) -> Option<(PathBuf, Oid)> {
        self.submodules().iter().find(|(folder, _)| !done.contains(*folder)).map(|(folder, id)| (folder.clone(), *id))
    }

    fn obtain(
        &self,
        folder: &Path,
        commit: Oid,
        checkout: Option<&Checkout>,
        origin: Option<&Remote>,
        network: &Network,
    ) -> Result<()> {
        if let Some(local) = checkout.and_then(|checkout| Repository::open(checkout.root().join(folder)).ok()) {
            let objects = local.commondir().join("objects");
            self.objects().git().odb()?.add_disk_alternate(&objects.to_string_lossy())?;
        }
        if self.objects().git().find_commit(commit).is_ok() {
            return Ok(());
        }
        let home = origin.map(|origin| Url::parse(&format!("{}/", origin.url))).transpose()?;
        let url = resolve(&self.declared_url(folder)?, home.as_ref())?;
        let same_server = home.is_some_and(|home| home.origin() == url.origin());
        ensure!(same_server || url.scheme() == "https", "it is on another server, without HTTPS");
        let token = origin.filter(|_| same_server).and_then(|origin| origin.token.clone());
        let remote = Remote { url: url.as_str().trim_end_matches('/').to_owned(), token, network: network.clone() };
        let refspec = format!("+refs/heads/*:refs/submodules/{}/*", &digest::of([&remote.url])[..16]);
        remote.fetch(self.objects(), &refspec, AutotagOption::None).map(drop)
    }

    fn declared_url(&self, folder: &Path) -> Result<String> {
        let parent = self.submodules().keys().rfind(|outer| folder.starts_with(outer) && folder != *outer);
        let parent = parent.map_or(Path::new(""), PathBuf::as_path);
        let declarations = self.read(parent.join(".gitmodules"), 1 << 20).context("there is no .gitmodules")?;
        // libgit2 would follow an include to any file on this machine.
        let includes = String::from_utf8_lossy(&declarations).to_lowercase().contains("[include");
        ensure!(!includes, ".gitmodules includes another file");
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&declarations)?;
        let config = git2::Config::open(file.path())?;
        let mut key = None;
        config.entries(Some(r"^submodule\..*\.path$"))?.for_each(|entry| {
            if entry.has_value() && parent.join(&*String::from_utf8_lossy(entry.value_bytes())) == folder {
                key = String::from_utf8_lossy(entry.name_bytes()).strip_suffix("path").map(|name| format!("{name}url"));
            }
        })?;
        Ok(config.get_string(&key.context(".gitmodules does not list it")?)?)
    }
}

/// Reads the relative and SSH spellings as HTTPS.
fn resolve(declared: &str, home: Option<&Url>) -> Result<Url> {
    if declared.starts_with("../") || declared.starts_with("./") {
        return Ok(home.context("its URL is relative, and the repository has no remote")?.join(declared)?);
    }
    let ssh = declared.strip_prefix("ssh://git@").map(String::from);
    let ssh = ssh.or_else(|| declared.strip_prefix("git@").map(|rest| rest.replacen(':', "/", 1)));
    Url::parse(&ssh.map_or(declared.to_owned(), |rest| format!("https://{rest}"))).context("its URL does not parse")
}
