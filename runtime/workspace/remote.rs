//! Fetching from and pushing to a git repository over HTTP.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use git2::{AutotagOption, Direction, FetchOptions, Oid, PushOptions, RemoteCallbacks};

use super::objects::ObjectStore;
use super::server_message::{self, MAX_RAW_BYTES};
use super::transport::{self, Connection, FailureCause, TransportError};
use crate::network::{Network, retry};
use crate::secret::Secret;

/// The error for an operation that the git server does not allow with this token.
#[derive(Debug)]
pub struct AccessDenied(String);

impl fmt::Display for AccessDenied {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for AccessDenied {}

/// The error for a push that the server has received and turned down. It holds the server's words.
#[derive(Debug)]
pub struct PushRefused(String);

impl fmt::Display for PushRefused {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for PushRefused {}

/// A git repository on an HTTP server, with the token to access it.
#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// The token is sent in a header, so it never appears in a URL or in git's configuration.
    pub token: Option<Secret>,
    pub network: Network,
}

impl Remote {
    /// Runs a libgit2 `operation` whose HTTP requests go to this remote, with its token.
    ///
    /// The operation is retried after a transient failure. That is safe, because a fetch or a push
    /// that took effect does nothing the second time.
    pub(super) fn with_connection<T>(
        &self,
        mut operation: impl FnMut() -> Result<T, git2::Error>,
    ) -> Result<T> {
        let attempt = || {
            let connection = Connection {
                url: self.url.clone(),
                token: self.token.clone(),
                network: self.network.clone(),
            };
            let outcome = transport::run(connection, &mut operation);
            // libgit2 reports an interrupted request as just another failure.
            self.network.interrupt.check()?;
            Ok(outcome)
        };
        let outcome = retry(
            &self.network,
            attempt,
            |outcome| match outcome.as_ref().err()?.cause {
                FailureCause::Transient(setback) => Some(setback),
                FailureCause::AccessDenied | FailureCause::Other => None,
            },
            |_, delay| tracing::info!("Trying {} again in {delay:.1?}.", self.url),
        )?;
        outcome.map_err(|error| self.describe_error(&error))
    }

    fn describe_error(&self, error: &TransportError) -> anyhow::Error {
        let message = format!("{}: {}", self.url, error.git_error.message());
        match error.cause {
            FailureCause::AccessDenied => AccessDenied(message).into(),
            FailureCause::Transient(_) | FailureCause::Other => anyhow::Error::msg(message),
        }
    }

    /// Fetches a full reference such as `refs/heads/main`, with the tags in its history. It returns
    /// what the reference points to, or `None` if the remote has no such reference.
    ///
    /// `local_commit` is a commit that we have already, whose history need not be downloaded.
    pub fn fetch_reference(
        &self,
        objects: &ObjectStore,
        reference: &str,
        local_commit: Option<Oid>,
    ) -> Result<Option<Oid>> {
        if !git2::Reference::is_valid_name(reference) {
            return Ok(None);
        }
        // Git tells the server only about the commits that a local reference leads to.
        if let Some(commit) = local_commit {
            let _lock = objects.lock_references()?;
            objects.git().reference("refs/known", commit, true, "")?;
        }

        let refspec = format!("+{reference}:refs/fetched");
        let advertised_references = self.fetch(objects, &refspec, AutotagOption::Auto)?;
        Ok(advertised_references
            .into_iter()
            .find(|(name, _)| name == reference)
            .map(|(_, target)| target))
    }

    /// Fetches `HEAD`, or the branch or else the tag called `name`, and returns its commit.
    pub fn fetch_revision(&self, objects: &ObjectStore, name: &str) -> Result<Option<Oid>> {
        let candidates = if name == "HEAD" {
            vec![name.to_owned()]
        } else {
            vec![format!("refs/heads/{name}"), format!("refs/tags/{name}")]
        };
        for reference in &candidates {
            if let Some(target) = self.fetch_reference(objects, reference, None)? {
                return Ok(objects.peel_to_commit(target));
            }
        }
        Ok(None)
    }

    /// Fetches every branch and tag, unless we have `commit` already. It returns `None` if the
    /// commit is still missing afterwards.
    pub fn fetch_commit(&self, objects: &ObjectStore, commit: Oid) -> Result<Option<Oid>> {
        if objects.peel_to_commit(commit).is_none() {
            self.fetch(objects, "+refs/heads/*:refs/branches/*", AutotagOption::All)?;
        }
        Ok(objects.peel_to_commit(commit))
    }

    /// Fetches `refspec`, and returns the name and target of every reference that the remote has.
    pub(super) fn fetch(
        &self,
        objects: &ObjectStore,
        refspec: &str,
        tags: AutotagOption,
    ) -> Result<Vec<(String, Oid)>> {
        let _lock = objects.lock_references()?;
        let git = objects.git();
        self.with_connection(|| {
            let mut remote = git.remote_anonymous(&self.url)?;
            let mut options = FetchOptions::new();
            options.download_tags(tags).update_fetchhead(false);
            remote.fetch(&[refspec], Some(&mut options), None)?;
            list_references(&remote)
        })
    }

    /// Lists the remote's branches with their tips. It connects as if to push, so it also proves
    /// that the token may push, and fails if it may not.
    pub fn branches_for_push(&self, objects: &ObjectStore) -> Result<BTreeMap<String, Oid>> {
        let git = objects.git();
        let advertised_references = self.with_connection(|| {
            let mut remote = git.remote_anonymous(&self.url)?;
            remote.connect(Direction::Push)?;
            list_references(&remote)
        })?;

        let mut branches = BTreeMap::new();
        for (reference, tip) in advertised_references {
            if let Some(branch) = reference.strip_prefix("refs/heads/") {
                branches.insert(branch.to_owned(), tip);
            }
        }
        Ok(branches)
    }

    /// Pushes `commit` to `branch`. The push is never forced, so it cannot discard a commit.
    pub fn push(&self, objects: &ObjectStore, commit: Oid, branch: &str) -> Result<()> {
        let git = objects.git();
        let refspec = format!("{commit}:refs/heads/{branch}");

        // When the server rejects the update, libgit2 still succeeds and tells only this callback.
        let rejection = RefCell::new(None);
        // The reason is terse. The rule that was broken is named in the side messages.
        let side_messages = RefCell::new(Vec::new());
        self.with_connection(|| {
            side_messages.take();
            let mut callbacks = RemoteCallbacks::new();
            callbacks.sideband_progress(|bytes| {
                let mut messages = side_messages.borrow_mut();
                if messages.len() < MAX_RAW_BYTES {
                    messages.extend_from_slice(bytes);
                }
                true
            });
            callbacks.push_update_reference(|_, reason| {
                rejection.replace(reason.map(String::from));
                Ok(())
            });
            let mut options = PushOptions::new();
            options.remote_callbacks(callbacks);

            let mut remote = git.remote_anonymous(&self.url)?;
            remote.push(&[&refspec], Some(&mut options))
        })
        .with_context(|| format!("cannot push {branch}"))?;

        let Some(reason) = rejection.take() else {
            return Ok(());
        };
        let reason = server_message::to_line(reason.as_bytes());
        let mut message = format!("{} refused {branch}: {reason}", self.url);
        let explanation = server_message::to_line(&side_messages.take());
        if !explanation.is_empty() {
            message += &format!(". It said: {explanation}");
        }
        Err(PushRefused(message).into())
    }
}

/// Returns the name and target of every reference that `remote` advertised when it connected.
fn list_references(remote: &git2::Remote) -> Result<Vec<(String, Oid)>, git2::Error> {
    let heads = remote.list()?;
    Ok(heads
        .iter()
        .map(|head| (head.name().to_owned(), head.oid()))
        .collect())
}
