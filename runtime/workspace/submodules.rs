//! Adds submodules' files to a tree, from the user's clone or from the submodules' remotes.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use git2::{AutotagOption, Config, Oid, Repository};
use url::Url;

use super::checkout::Checkout;
use super::remote::Remote;
use super::tree::Tree;
use crate::digest;
use crate::network::{Network, ssh_to_https};

const MAX_GITMODULES_BYTES: usize = 1 << 20;
/// Each submodule's branches are fetched under this many characters of its URL's digest.
const URL_DIGEST_LENGTH: usize = 16;

/// Adds the files of every submodule to `tree`, nested submodules included.
///
/// A commit that `checkout` lacks is fetched only if there is an `origin`, so work on a local
/// change never uses the network. A submodule that cannot be loaded stays empty, and the result is
/// then a warning for the user.
pub fn load_submodules(
    tree: &mut Tree,
    checkout: Option<&Checkout>,
    origin: Option<&Remote>,
    network: &Network,
) -> Option<String> {
    let mut visited_folders = BTreeSet::new();
    let mut failures = Vec::new();

    // Loading a submodule can reveal others inside it, so the list is consulted afresh each time.
    while let Some((folder, commit)) = next_submodule(tree, &visited_folders) {
        let result = obtain_commit(tree, &folder, commit, checkout, origin, network)
            .and_then(|()| tree.add_submodule_files(&folder, commit));
        if let Err(error) = result {
            failures.push((folder.clone(), error));
        }
        visited_folders.insert(folder);
    }
    describe_failures(&failures)
}

fn next_submodule(tree: &Tree, visited_folders: &BTreeSet<PathBuf>) -> Option<(PathBuf, Oid)> {
    let (folder, commit) = tree
        .submodules()
        .iter()
        .find(|(folder, _)| !visited_folders.contains(*folder))?;
    Some((folder.clone(), *commit))
}

/// Writes one warning, which explains the first failure and counts the rest.
fn describe_failures(failures: &[(PathBuf, Error)]) -> Option<String> {
    let (folder, error) = failures.first()?;
    let others = match failures.len() - 1 {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    Some(format!(
        "The submodule {} is empty in this run ({error:#}){others}. \
         Run `git submodule update --init` in your clone.",
        folder.display()
    ))
}

/// Tries to make the `commit` of the submodule at `folder` readable from the tree's object store.
fn obtain_commit(
    tree: &Tree,
    folder: &Path,
    commit: Oid,
    checkout: Option<&Checkout>,
    origin: Option<&Remote>,
    network: &Network,
) -> Result<()> {
    let objects = tree.objects();
    if let Some(checkout) = checkout
        && let Ok(local_clone) = Repository::open(checkout.root().join(folder))
    {
        let local_objects = local_clone.commondir().join("objects");
        let git = objects.git();
        git.odb()?
            .add_disk_alternate(&local_objects.to_string_lossy())?;
    }
    if objects.git().find_commit(commit).is_ok() {
        return Ok(());
    }

    let origin = origin.context("your clone lacks its commit")?;
    let remote = submodule_remote(tree, folder, origin, network)?;
    let url_digest = digest::sha256_hex([&remote.url]);
    let refspec = format!(
        "+refs/heads/*:refs/submodules/{}/*",
        &url_digest[..URL_DIGEST_LENGTH]
    );
    remote.fetch(objects, &refspec, AutotagOption::None)?;
    Ok(())
}

/// Returns the remote of the submodule at `folder`. The repository chooses that URL, so the token
/// of `origin` is sent only if the submodule is on the same server.
fn submodule_remote(
    tree: &Tree,
    folder: &Path,
    origin: &Remote,
    network: &Network,
) -> Result<Remote> {
    // The final slash makes `../other` resolve as git resolves it.
    let origin_url = Url::parse(&format!("{}/", origin.url))?;
    let url = resolve_url(&declared_url(tree, folder)?, &origin_url)?;

    let is_same_server = origin_url.origin() == url.origin();
    ensure!(
        is_same_server || url.scheme() == "https",
        "it is on another server, without HTTPS"
    );

    let token = if is_same_server {
        origin.token.clone()
    } else {
        None
    };
    Ok(Remote {
        url: url.as_str().trim_end_matches('/').to_owned(),
        token,
        network: network.clone(),
    })
}

/// Returns the URL that `.gitmodules` gives for the submodule at `folder`.
fn declared_url(tree: &Tree, folder: &Path) -> Result<String> {
    let parent = parent_repository(tree, folder);
    let gitmodules = tree
        .read(parent.join(".gitmodules"), MAX_GITMODULES_BYTES)
        .context("there is no .gitmodules")?;

    // libgit2 would follow an include to any file on the host.
    let has_include = String::from_utf8_lossy(&gitmodules)
        .to_lowercase()
        .contains("[include");
    ensure!(!has_include, ".gitmodules includes another file");

    // libgit2 parses this format only from a file.
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&gitmodules)?;
    let config = Config::open(file.path())?;

    let url_key = find_url_key(&config, parent, folder)?.context(".gitmodules does not list it")?;
    Ok(config.get_string(&url_key)?)
}

/// Returns the folder of the repository that declares the submodule at `folder`. That is the
/// innermost submodule around it, or else the root.
fn parent_repository<'a>(tree: &'a Tree, folder: &Path) -> &'a Path {
    let enclosing_submodule = tree
        .submodules()
        .keys()
        .rfind(|outer| folder.starts_with(outer) && folder != *outer);
    enclosing_submodule.map_or(Path::new(""), PathBuf::as_path)
}

/// Finds the `submodule.NAME.path` that leads from `parent` to `folder`, and returns the matching
/// key `submodule.NAME.url`.
fn find_url_key(config: &Config, parent: &Path, folder: &Path) -> Result<Option<String>> {
    let mut url_key = None;
    let path_entries = config.entries(Some(r"^submodule\..*\.path$"))?;
    path_entries.for_each(|entry| {
        if !entry.has_value() {
            return;
        }
        let declared_path = String::from_utf8_lossy(entry.value_bytes());
        if parent.join(&*declared_path) == folder {
            let path_key = String::from_utf8_lossy(entry.name_bytes());
            let section = path_key.strip_suffix("path");
            url_key = section.map(|section| format!("{section}url"));
        }
    })?;
    Ok(url_key)
}

/// Makes a relative URL absolute, and turns an SSH address into the HTTPS one.
fn resolve_url(declared_url: &str, origin_url: &Url) -> Result<Url> {
    if declared_url.starts_with("../") || declared_url.starts_with("./") {
        return Ok(origin_url.join(declared_url)?);
    }

    let https_url = ssh_to_https(declared_url);
    Url::parse(https_url.as_deref().unwrap_or(declared_url)).context("its URL does not parse")
}
