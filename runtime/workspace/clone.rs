//! Clones a repository for a user who has no checkout of it yet.

use std::path::Path;

use anyhow::Result;
use git2::build::RepoBuilder;

use super::checkout::Checkout;
use super::remote::Remote;

/// Clones `remote` into `folder`, which must be missing or empty.
pub fn clone_repository(remote: &Remote, folder: &Path) -> Result<Checkout> {
    let repository = remote.with_connection(|| RepoBuilder::new().clone(&remote.url, folder))?;
    Ok(Checkout::new(repository))
}
