//! Runs the working tree's tests in the sandbox, with no patch and no model.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::session::Run;
use super::source::{Local, Location};
use super::workbench::{self, Plugins, Trees};
use super::{Observer, Stage, preflight};
use crate::config::Settings;
use crate::evidence::Suite;
use crate::failure::Kind;
use crate::network::Network;
use crate::workspace::Scratch;

#[derive(Serialize)]
pub struct TestedProject {
    pub root: String,
    pub runner: String,
    #[serde(flatten)]
    pub suite: Suite,
}

/// `files` are absolute, and may be folders. Without any, all tests run.
pub fn test(
    location: &Location,
    files: &[PathBuf],
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Vec<TestedProject>> {
    let run = &mut Run::unrecorded(settings, network, observer);
    run.announce();
    let checkout = Local::find(location)?.required(location)?;
    let root = checkout.root().canonicalize()?;
    let inside = |file: &PathBuf| {
        let path = file
            .canonicalize()
            .ok()
            .and_then(|real| Some(real.strip_prefix(&root).ok()?.to_str()?.to_owned()));
        path.ok_or_else(|| {
            Kind::Usage.error(
                format!(
                    "{} is no file or folder in {}",
                    file.display(),
                    root.display()
                ),
                "Name test files or folders of this repository.",
            )
        })
    };
    let files = files.iter().map(inside).collect::<Result<Vec<_>>>()?;
    let site = preflight::on_disk(run, checkout, None)?;
    let sandbox = preflight::finish(run, &site, None)?;

    run.enter(Stage::LoadContext)?;
    let tree = site
        .checkout
        .as_ref()
        .context("no clone")?
        .working_tree(&workbench::tree_of(run, &site, site.base)?)?;
    let plugins = Plugins::find(run, &tree)?;
    let (mut bench, _) = workbench::open(
        run,
        &site,
        sandbox,
        &Trees {
            base: &tree,
            settings: &tree,
            patch: None,
        },
        &plugins,
    )?;

    run.enter(Stage::Test)?;
    if files.is_empty() {
        bench.take_fresh_baselines(&run.progress())?;
    }
    let results = bench
        .try_tests(&tree, &Scratch::new()?, &files, None)?
        .into_iter();
    Ok(results
        .map(|(chosen, suite)| TestedProject {
            root: chosen.label(),
            runner: chosen.runner.name.clone(),
            suite,
        })
        .collect())
}
