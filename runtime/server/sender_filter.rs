//! Keeps webhook events out of the queue if their sender may not start a run.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::dispatch::RunExecutor;
use crate::github::RepoName;

const CACHE_LIFETIME: Duration = Duration::from_secs(60);

/// What is known about the sender of an event.
pub enum SenderCheck {
    Allowed,
    /// The event starts nothing, for this reason.
    Ignored(&'static str),
}

/// The name of a repository, and a sender's login.
type CacheKey = (String, String);

struct CachedAccess {
    may_write: bool,
    checked_at: Instant,
}

/// Asks GitHub whether a sender has write access, and caches the answers for a short time.
#[derive(Default)]
pub struct SenderFilter {
    cache: Mutex<HashMap<CacheKey, CachedAccess>>,
}

impl SenderFilter {
    /// Checks whether `sender` may start a run on `repo`. `could_be_our_reply` is for an event that
    /// GitHub also sends when Patchproof itself replies.
    pub fn check(
        &self,
        executor: &RunExecutor,
        repo: &RepoName,
        sender: &str,
        could_be_our_reply: bool,
    ) -> Result<SenderCheck> {
        self.lock_cache()
            .retain(|_, access| access.checked_at.elapsed() < CACHE_LIFETIME);

        if could_be_our_reply && executor.github(repo)?.login()? == Some(sender) {
            return Ok(SenderCheck::Ignored("it is our own reply"));
        }
        if !self.may_write(executor, repo, sender)? {
            return Ok(SenderCheck::Ignored("the sender has no write access"));
        }
        Ok(SenderCheck::Allowed)
    }

    fn may_write(&self, executor: &RunExecutor, repo: &RepoName, sender: &str) -> Result<bool> {
        let key = (repo.to_string(), sender.to_owned());
        if let Some(access) = self.lock_cache().get(&key) {
            return Ok(access.may_write);
        }

        // The cache is not locked during this request, so that other deliveries need not wait.
        let may_write = executor.github(repo)?.has_write_access(repo, sender)?;
        self.lock_cache().entry(key).or_insert(CachedAccess {
            may_write,
            checked_at: Instant::now(),
        });
        Ok(may_write)
    }

    fn lock_cache(&self) -> MutexGuard<'_, HashMap<CacheKey, CachedAccess>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
