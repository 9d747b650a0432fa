//! Fetches the requested skills from a source into memory, without installing them.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::archive::unpack_download;
use super::package::{MAX_PACKAGE_BYTES, MAX_PACKAGE_MIB, Package};
use super::request::FetchRequest;
use super::source::{GitLocation, Location, Source};
use super::web::fetch_from_web;
use crate::digest;
use crate::skills::folder::{Folder, FolderRoot};
use crate::skills::servers::SkillServers;
use crate::workspace::{ObjectStore, Oid, Remote, Tree};

const COMMIT_ID_HEX_DIGITS: usize = 40;
/// A cached repository's folder is named after this many digits of the hash of its URL.
const CACHE_NAME_HEX_DIGITS: usize = 16;

/// Fetches skills from any kind of source.
pub fn fetch(servers: &SkillServers, request: &FetchRequest) -> Result<Vec<Package>> {
    match &request.source.location {
        Location::Disk(path) => request.read_packages(&open_local_path(path)?),
        Location::Git(location) => fetch_from_git(servers, request, location),
        Location::Web(url) => fetch_from_web(servers, request, url),
    }
}

/// Fetches one skill from a source that the user did not type.
///
/// Other people write a repository's lock file and the registry's results, so such a source may not
/// be a local path or use plain HTTP, unless that is how the configured GitHub server is reached.
pub fn fetch_from_untrusted_source(
    servers: &SkillServers,
    name: &str,
    source: &str,
    commit: Option<&str>,
) -> Result<Package> {
    let input = format!("{source}@{name}");
    let source = Source::parse(&input, Path::new(""), &servers.github_url)?;

    let is_allowed_url = |url: &str| url.starts_with("https://") || servers.is_on_github(url);
    let is_allowed = match &source.location {
        Location::Git(location) => is_allowed_url(&location.url),
        Location::Web(url) => is_allowed_url(url.as_str()),
        Location::Disk(_) => false,
    };
    ensure!(
        is_allowed,
        "only sources on GitHub or with HTTPS are restored"
    );

    let request = FetchRequest {
        source: &source,
        take_all: false,
        commit,
    };
    fetch(servers, &request)?.pop().context("it is not there")
}

/// Opens a folder, an archive or a single SKILL.md.
fn open_local_path(path: &Path) -> Result<Folder> {
    if path.is_dir() {
        return Ok(Folder::on_disk(path));
    }

    let metadata = path
        .metadata()
        .ok()
        .filter(|metadata| metadata.is_file())
        .context("there is no such folder or file")?;
    ensure!(
        metadata.len() <= MAX_PACKAGE_BYTES as u64,
        "it is over {MAX_PACKAGE_MIB} MiB"
    );
    unpack_download(std::fs::read(path)?)
}

fn fetch_from_git(
    servers: &SkillServers,
    request: &FetchRequest,
    location: &GitLocation,
) -> Result<Vec<Package>> {
    let url_hash = digest::sha256_hex([&location.url]);
    let cache_name = format!("git-{}", &url_hash[..CACHE_NAME_HEX_DIGITS]);
    let objects = ObjectStore::open(&servers.cache_folder.join(cache_name), None)?;

    let token = if servers.is_on_github(&location.url) {
        servers.github_token.clone()
    } else {
        None
    };
    let remote = Remote {
        url: location.url.clone(),
        token,
        network: servers.network.clone(),
    };

    let reference = location.reference.as_deref().unwrap_or("HEAD");
    let commit = match request.commit {
        Some(id) => fetch_commit(&remote, &objects, id)?,
        None if is_commit_id(reference) => fetch_commit(&remote, &objects, reference)?,
        None => remote
            .fetch_revision(&objects, reference)?
            .with_context(|| format!("it has no branch or tag named {reference}"))?,
    };

    let repository_root = Folder::new(FolderRoot::Git(Tree::of_commit(&objects, commit)?));
    let mut packages = request.read_packages(&repository_root.join(&location.folder))?;
    for package in &mut packages {
        package.commit = Some(commit.to_string());
    }
    Ok(packages)
}

fn fetch_commit(remote: &Remote, objects: &ObjectStore, id: &str) -> Result<Oid> {
    remote
        .fetch_commit(objects, Oid::from_str(id)?)?
        .with_context(|| format!("it has no commit {id}"))
}

fn is_commit_id(reference: &str) -> bool {
    reference.len() == COMMIT_ID_HEX_DIGITS && Oid::from_str(reference).is_ok()
}
