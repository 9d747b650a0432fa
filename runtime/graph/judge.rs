//! Tries a finished run's patch against the tests of the fix that was accepted.

use anyhow::{Context, Result};

use super::session::Run;
use super::source::{Local, Location};
use super::workbench::{self, Plugins, Trees};
use super::{Observer, preflight};
use crate::config::Settings;
use crate::network::Network;
use crate::testbed::{Grade, Overrides, Reference};
use crate::workspace::Tree;

/// The accepted fix, whose patches apply to the base.
pub struct Accepted<'a> {
    pub patch: &'a str,
    pub test_patch: &'a str,
    pub fail_to_pass: &'a [String],
    pub pass_to_pass: &'a [String],
}

fn patched(tree: &Tree, patch: &[u8]) -> Result<Tree> {
    if patch.is_empty() {
        Ok(tree.clone())
    } else {
        tree.patched(patch)
    }
}

/// The settings name the base.
pub fn judge(
    location: &Location,
    (patch, accepted): (&[u8], &Accepted),
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Grade> {
    let run = &mut Run::unrecorded(settings, network, observer);
    let site = preflight::on_disk(
        run,
        Local::find(location)?.required(location)?,
        settings.base.clone(),
    )?;
    let (sandbox, base) = (
        preflight::finish(run, &site, None)?,
        workbench::tree_of(run, &site, site.base)?,
    );
    let tests =
        patched(&base, accepted.test_patch.as_bytes()).context("cannot apply test_patch")?;
    let fixed = patched(&tests, accepted.patch.as_bytes()).context("cannot apply patch")?;
    let reference = Reference {
        tests,
        fixed,
        fail_to_pass: accepted.fail_to_pass,
        pass_to_pass: accepted.pass_to_pass,
    };

    let (trees, plugins) = (
        Trees {
            base: &base,
            settings: &base,
            patch: None,
        },
        Plugins::find(run, &base)?,
    );
    let (mut bench, repository) = workbench::open(run, &site, sandbox, &trees, &plugins)?;
    bench.judge(
        &patched(&base, patch)?,
        &reference,
        &Overrides::new(&repository.test_paths, &repository.code_paths),
    )
}
