//! Finds or makes the clone of an instance's repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cli::terminal::{Terminal, Tone};
use crate::config::Settings;
use crate::failure::Hint;
use crate::github::RepoName;
use crate::network::Network;
use crate::workspace::{self, Remote, make_empty_folder};
use crate::{digest, store};

/// Finds the clone of `repo` in the folder that `--clones` names.
pub fn find_in_folder(clones_folder: &Path, repo: &RepoName) -> Result<PathBuf> {
    let names = [
        repo.to_string(),
        format!("{}__{}", repo.owner(), repo.name()),
        repo.name().to_owned(),
    ];
    names
        .iter()
        .map(|name| clones_folder.join(name))
        .find(|folder| folder.is_dir())
        .with_context(|| {
            format!(
                "{} has none of {}",
                clones_folder.display(),
                names.join(", ")
            )
        })
}

/// Returns the cached clone of `repo`. It is cloned from GitHub if it is not in the cache yet.
pub fn cached_clone(
    repo: &RepoName,
    settings: &Settings,
    network: &Network,
    terminal: &Terminal,
) -> Result<PathBuf> {
    let url = format!("{}/{repo}.git", settings.github.server_url);
    let cache = settings.paths.cache.join("eval/clones");
    let url_digest = digest::sha256_hex([&url]);
    let folder = store::create_private_folder(&cache)?.join(&url_digest[..16]);
    // Instances of one repository may run at the same time.
    let _lock = store::lock_file(&folder.with_extension("lock"))?;
    if folder.exists() {
        return Ok(folder);
    }

    terminal.eprint(Tone::Quiet, &format!("cloning {repo}"));
    let remote = Remote {
        url,
        token: settings.github.token.clone(),
        network: network.clone(),
    };
    // The clone gets its final name only when it is complete, so an interrupted one is never used.
    let partial_folder = folder.with_extension("part");
    make_empty_folder(&partial_folder)?;
    workspace::clone_repository(&remote, &partial_folder)
        .context("cannot clone")
        .hint("Give --clones DIR.")?;
    std::fs::rename(partial_folder, &folder)?;
    Ok(folder)
}
