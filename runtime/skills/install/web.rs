//! Skills from a site: through its well-known index, or as one download.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::archive::{MOST_BYTES, Unpacking};
use super::fetch::{Order, Package, opened};
use crate::skills::Servers;
use crate::skills::document::slug;
use crate::skills::folder::{Folder, Root};

const INDEXES: [&str; 2] = [
    ".well-known/agent-skills/index.json",
    ".well-known/skills/index.json",
];
const DOWNLOADS: [&str; 5] = [".md", ".zip", ".tar", ".tgz", ".gz"];
const LARGEST_INDEX: usize = 4 << 20;

#[derive(Deserialize)]
struct Index {
    skills: Vec<Listing>,
}

/// Version 0.2 has `url` and `digest`, and 0.1 has `files`.
#[derive(Deserialize)]
struct Listing {
    name: String,
    url: Option<String>,
    digest: Option<String>,
    #[serde(default)]
    files: Vec<String>,
}

impl Servers {
    pub(super) fn fetch_from_web(&self, order: &Order, url: &Url) -> Result<Vec<Package>> {
        let Some((place, index)) = self.find_index(url)? else {
            return order.gather(&opened(self.required(url)?)?);
        };
        let offered: BTreeMap<_, _> = index
            .skills
            .into_iter()
            .map(|listing| (slug(&listing.name), listing))
            .filter(|(name, _)| !name.is_empty())
            .collect();
        let fetch = |(name, listing): (&String, _)| {
            self.fetch_listed(&place, listing)
                .and_then(|folder| Package::read(name, &folder))
                .with_context(|| format!("{name} is refused"))
        };
        order.choose(offered)?.iter().map(fetch).collect()
    }

    fn find_index(&self, site: &Url) -> Result<Option<(Url, Index)>> {
        let places = match site.path() {
            path if DOWNLOADS.iter().any(|ending| path.ends_with(ending)) => Vec::new(),
            path if path.ends_with("/index.json") => vec![site.clone()],
            path => INDEXES
                .iter()
                .map(|index| site.join(&format!("{}/{index}", path.trim_end_matches('/'))))
                .collect::<Result<_, _>>()?,
        };
        for place in places {
            // Many sites answer every path with a page.
            if let Some(index) = self
                .download(&place, LARGEST_INDEX)?
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            {
                return Ok(Some((place, index)));
            }
        }
        Ok(None)
    }

    fn fetch_listed(&self, index: &Url, listing: &Listing) -> Result<Folder> {
        if let Some(url) = &listing.url {
            let bytes = self.required(&index.join(url)?)?;
            let digest = format!("sha256:{:x}", Sha256::digest(&bytes));
            ensure!(
                listing.digest.as_ref() == Some(&digest),
                "its download has {digest}, which is not the index's digest"
            );
            return opened(bytes);
        }
        let mut unpacking = Unpacking::default();
        for file in &listing.files {
            unpacking.add(
                file,
                0,
                &*self.required(&index.join(&format!("./{}/{file}", listing.name))?)?,
            )?;
        }
        Ok(Folder::new(Root::Memory(Arc::new(unpacking.contents))))
    }

    fn required(&self, url: &Url) -> Result<Vec<u8>> {
        self.download(url, MOST_BYTES)?
            .with_context(|| format!("there is nothing at {url}"))
    }
}
