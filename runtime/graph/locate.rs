//! Ranks the files that an issue is about. It needs no model, no sandbox and no private copy.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::preflight::{self, Site};
use super::session::Run;
use super::source::{self, Local, Location};
use super::workbench::{self, Plugins};
use super::{Observer, Subject};
use crate::config::Settings;
use crate::context::{Definition, Index, Ranker};
use crate::github::Issue;
use crate::network::Network;

pub struct Search {
    pub subject: Subject,
    pub location: Location,
    /// Without it, what the user's clone has checked out, or else the default branch.
    pub revision: Option<String>,
    pub top: usize,
}

#[derive(Serialize)]
pub struct Located {
    pub path: String,
    pub score: f64,
    pub symbols: Vec<Definition>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<&'static str, f64>,
}

pub fn locate(
    search: Search,
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Vec<Located>> {
    let run = &Run::unrecorded(settings, network, observer);
    let top = search.top;
    let (site, issue) = open(run, search)?;
    let tree = workbench::commit_tree(&site, site.base)?;
    let Plugins { engine, skills } = Plugins::find(run, &tree)?;

    let mut index = Index::open(&site.objects, &engine, &skills);
    let files = index.files(&tree);
    let ranking = Ranker::new(&index, &files, &issue).rank(&mut index, site.base, top);
    network.interrupt.check()?;
    index
        .take_warnings()
        .iter()
        .for_each(|warning| run.warn(warning));
    let rounded = |number: f32| (f64::from(number) * 1000.0).round() / 1000.0;
    let located = ranking.into_iter().map(|ranked| Located {
        path: ranked.file.path.to_owned(),
        score: rounded(ranked.score),
        symbols: ranked
            .reading
            .iter()
            .flat_map(|reading| reading.symbols())
            .cloned()
            .collect(),
        signals: ranked
            .signals
            .into_iter()
            .map(|(name, value)| (name, rounded(value)))
            .collect(),
    });
    Ok(located.collect())
}

fn open(run: &Run, search: Search) -> Result<(Site, Issue)> {
    let local = Local::find(&search.location)?;
    let (repo, number) = match search.subject {
        Subject::Given(issue) => {
            return Ok((
                preflight::on_disk(run, local.required(&search.location)?, search.revision)?,
                issue,
            ));
        }
        Subject::OnGitHub { repo, number } | Subject::FollowUp { repo, number, .. } => {
            (repo, number)
        }
    };
    let (upstream, checkout) = preflight::connect(run, local, repo.as_ref())?;
    let issue = upstream.github.issue(&upstream.repo, number)?;
    if let Some(checkout) = checkout {
        return Ok((preflight::on_disk(run, checkout, search.revision)?, issue));
    }
    let remote = upstream.remote()?;
    let objects = source::open_objects(run, None, &remote.url)?;
    let base_name = search
        .revision
        .unwrap_or(upstream.facts.default_branch.clone());
    let base = source::remote_revision(run, &objects, &remote, &base_name)?;
    Ok((
        Site {
            checkout: None,
            objects,
            base,
            base_name,
            head: None,
            upstream: Some(upstream),
        },
        issue,
    ))
}
