//! Fetching from and pushing to a repository over HTTP.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use git2::{AutotagOption, Direction, FetchOptions, Oid, PushOptions, RemoteCallbacks};

use super::Objects;
use super::transport::{self, Trouble};
use crate::network::{Network, backoff};
use crate::secret::Secret;

const RETRIES: u32 = 3;

/// The server does not let this token do that.
#[derive(Debug)]
pub struct Refused(String);

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// Travels in a header, so it is never in a URL or a git setting.
    pub token: Option<Secret>,
    pub network: Network,
}

impl Remote {
    /// Runs `operation`, whose HTTP requests use this remote's token, and again after a passing fault.
    /// A fetch or a push that took effect does nothing the second time.
    pub(super) fn connected<T>(
        &self,
        mut operation: impl FnMut() -> Result<T, git2::Error>,
    ) -> Result<T> {
        let mut attempt = 0;
        loop {
            let (result, trouble) = transport::using(self, &mut operation);
            self.network.interrupt.check()?;
            let problem = match result {
                Ok(value) => return Ok(value),
                Err(error) => format!("{}: {}", self.url, error.message()),
            };
            match trouble {
                Some(Trouble::Passing(wait)) if attempt < RETRIES => {
                    self.network.sleep(wait.unwrap_or(backoff(attempt)))?
                }
                Some(Trouble::Refused) => return Err(Refused(problem).into()),
                _ => bail!(problem),
            }
            attempt += 1;
        }
    }

    /// Fetches the reference `source` with the tags in its history. `known` is a commit that saves a download.
    pub fn fetch_reference(
        &self,
        objects: &Objects,
        source: &str,
        known: Option<Oid>,
    ) -> Result<Option<Oid>> {
        if !git2::Reference::is_valid_name(source) {
            return Ok(None);
        }
        if let Some(known) = known {
            let _lock = objects.lock_references()?;
            objects.git().reference("refs/known", known, true, "")?;
        }
        let advertised = self.fetch(
            objects,
            &format!("+{source}:refs/fetched"),
            AutotagOption::Auto,
        )?;
        Ok(advertised
            .into_iter()
            .find(|(name, _)| name == source)
            .map(|(_, commit)| commit))
    }

    /// The commit of `HEAD`, or of a branch or a tag.
    pub fn fetch_revision(&self, objects: &Objects, name: &str) -> Result<Option<Oid>> {
        let references = if name == "HEAD" {
            vec![name.to_owned()]
        } else {
            vec![format!("refs/heads/{name}"), format!("refs/tags/{name}")]
        };
        let found = references
            .iter()
            .find_map(|reference| self.fetch_reference(objects, reference, None).transpose());
        Ok(found.transpose()?.and_then(|id| objects.peeled(id)))
    }

    /// A commit of any branch or tag. Fetches nothing if it is here already.
    pub fn fetch_commit(&self, objects: &Objects, commit: Oid) -> Result<Option<Oid>> {
        if objects.peeled(commit).is_none() {
            self.fetch(objects, "+refs/heads/*:refs/branches/*", AutotagOption::All)?;
        }
        Ok(objects.peeled(commit))
    }

    /// Gives every reference that the remote advertised.
    pub(super) fn fetch(
        &self,
        objects: &Objects,
        refspec: &str,
        tags: AutotagOption,
    ) -> Result<Vec<(String, Oid)>> {
        let _lock = objects.lock_references()?;
        let git = objects.git();
        self.connected(|| {
            let mut remote = git.remote_anonymous(&self.url)?;
            remote.fetch(
                &[refspec],
                Some(
                    FetchOptions::new()
                        .download_tags(tags)
                        .update_fetchhead(false),
                ),
                None,
            )?;
            references(&remote)
        })
    }

    /// The remote's branches, as it shows them to someone who may push. Fails for anyone else.
    pub fn branches_for_push(&self, objects: &Objects) -> Result<BTreeMap<String, Oid>> {
        let git = objects.git();
        let advertised = self.connected(|| {
            let mut remote = git.remote_anonymous(&self.url)?;
            remote.connect(Direction::Push)?;
            references(&remote)
        })?;
        Ok(advertised
            .iter()
            .filter_map(|(name, tip)| Some((name.strip_prefix("refs/heads/")?.into(), *tip)))
            .collect())
    }

    /// Never forced, so it cannot discard a commit.
    pub fn push(&self, objects: &Objects, commit: Oid, branch: &str) -> Result<()> {
        let git = objects.git();
        let refusal = RefCell::new(None);
        let refspec = format!("{commit}:refs/heads/{branch}");
        self.connected(|| {
            let mut callbacks = RemoteCallbacks::new();
            callbacks.push_update_reference(|_, status| {
                refusal.replace(status.map(String::from));
                Ok(())
            });
            git.remote_anonymous(&self.url)?.push(
                &[&refspec],
                Some(PushOptions::new().remote_callbacks(callbacks)),
            )
        })
        .with_context(|| format!("cannot push {branch}"))?;
        match refusal.take() {
            Some(reason) => bail!("{} refused {branch}: {reason}", self.url),
            None => Ok(()),
        }
    }
}

fn references(remote: &git2::Remote) -> Result<Vec<(String, Oid)>, git2::Error> {
    Ok(remote
        .list()?
        .iter()
        .map(|head| (head.name().to_owned(), head.oid()))
        .collect())
}
