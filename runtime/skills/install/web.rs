//! Fetches skills from a web site, either through its well-known index or as a single download.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::archive::unpack_download;
use super::package::{FileCollector, MAX_PACKAGE_BYTES, Package};
use super::request::FetchRequest;
use crate::skills::document::slug;
use crate::skills::folder::Folder;
use crate::skills::servers::SkillServers;

/// A site may have its index at either of these paths. They are tried in this order.
const INDEX_PATHS: [&str; 2] = [
    ".well-known/agent-skills/index.json",
    ".well-known/skills/index.json",
];
/// A URL that ends in one of these is a file to download, so it has no index beneath it.
const DOWNLOAD_SUFFIXES: [&str; 5] = [".md", ".zip", ".tar", ".tgz", ".gz"];
const MAX_INDEX_BYTES: usize = 4 << 20;

/// A site's list of its skills.
#[derive(Deserialize)]
struct Index {
    skills: Vec<IndexEntry>,
}

/// One skill in an index. Version 0.2 of the format has `url` and `digest`, and 0.1 has `files`.
#[derive(Deserialize)]
struct IndexEntry {
    name: String,
    url: Option<String>,
    digest: Option<String>,
    #[serde(default)]
    files: Vec<String>,
}

/// Fetches the requested skills from the site's index. If there is none, it downloads `url` itself.
pub fn fetch_from_web(
    servers: &SkillServers,
    request: &FetchRequest,
    url: &Url,
) -> Result<Vec<Package>> {
    let (index_url, index) = match find_index(servers, url) {
        Ok(Some(found)) => found,
        Ok(None) => return fetch_download(servers, request, url),
        Err(index_error) => {
            return fetch_download(servers, request, url).with_context(|| {
                format!("{index_error:#}, and the address itself gives no skill")
            });
        }
    };

    let entries_by_name: BTreeMap<String, IndexEntry> = index
        .skills
        .into_iter()
        .map(|entry| (slug(&entry.name), entry))
        .filter(|(name, _)| !name.is_empty())
        .collect();

    let mut packages = Vec::new();
    for (name, entry) in request.select(entries_by_name)? {
        let package = fetch_entry(servers, &index_url, &entry)
            .and_then(|folder| Package::read(&name, &folder))
            .with_context(|| format!("{name} is refused"))?;
        packages.push(package);
    }
    Ok(packages)
}

fn fetch_download(
    servers: &SkillServers,
    request: &FetchRequest,
    url: &Url,
) -> Result<Vec<Package>> {
    let folder = unpack_download(download_file(servers, url)?)?;
    request.read_packages(&folder)
}

/// Returns the site's index and the URL that it was found at. Some sites refuse a path that they do
/// not have, so a failure counts only if no index is found.
fn find_index(servers: &SkillServers, site: &Url) -> Result<Option<(Url, Index)>> {
    let mut first_error = None;
    for url in possible_index_urls(site)? {
        let body = match servers.download(&url, MAX_INDEX_BYTES) {
            Ok(body) => body.unwrap_or_default(),
            Err(error) => {
                first_error.get_or_insert(error.context(format!("cannot read {url}")));
                continue;
            }
        };
        // Many sites answer every path with a web page, so a body that is no index is no error.
        if let Ok(index) = serde_json::from_slice(&body) {
            return Ok(Some((url, index)));
        }
    }
    first_error.map_or(Ok(None), Err)
}

fn possible_index_urls(site: &Url) -> Result<Vec<Url>> {
    let path = site.path();
    let is_download = DOWNLOAD_SUFFIXES
        .iter()
        .any(|suffix| path.ends_with(suffix));
    if is_download {
        return Ok(Vec::new());
    }
    if path.ends_with("/index.json") {
        return Ok(vec![site.clone()]);
    }

    let folder = path.trim_end_matches('/');
    let mut urls = Vec::new();
    for index_path in INDEX_PATHS {
        urls.push(site.join(&format!("{folder}/{index_path}"))?);
    }
    Ok(urls)
}

fn fetch_entry(servers: &SkillServers, index_url: &Url, entry: &IndexEntry) -> Result<Folder> {
    let Some(relative_url) = &entry.url else {
        return fetch_separate_files(servers, index_url, entry);
    };

    let bytes = download_file(servers, &index_url.join(relative_url)?)?;
    let digest = format!("sha256:{:x}", Sha256::digest(&bytes));
    ensure!(
        entry.digest.as_ref() == Some(&digest),
        "its download has {digest}, which is not the index's digest"
    );
    unpack_download(bytes)
}

/// In version 0.1 of the format, a skill's files lie in a folder of its name beside the index.
fn fetch_separate_files(
    servers: &SkillServers,
    index_url: &Url,
    entry: &IndexEntry,
) -> Result<Folder> {
    const NO_MODE: u32 = 0;

    let mut collector = FileCollector::default();
    for path in &entry.files {
        let url = index_url.join(&format!("./{}/{path}", entry.name))?;
        let bytes = download_file(servers, &url)?;
        collector.add(path, NO_MODE, bytes.as_slice())?;
    }
    Ok(Folder::in_memory(Arc::new(collector.finish())))
}

/// Downloads a file that must exist.
fn download_file(servers: &SkillServers, url: &Url) -> Result<Vec<u8>> {
    servers
        .download(url, MAX_PACKAGE_BYTES)?
        .with_context(|| format!("there is nothing at {url}"))
}
