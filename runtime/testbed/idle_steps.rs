//! Finds the steps of set-up that work without the network only because they have nothing to do.
//!
//! A package manager succeeds if its packages are installed already. That makes it no generator, and
//! the list of packages that it names must stay a manifest.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::installation::{Step, StepOrigin};
use super::state::{Testbed, is_lock_file};
use super::steps::run_steps;
use crate::workspace::Overlay;

/// Marks each step that names a file of the base, and without which the others make the same files.
/// All of `steps` must have just run on the base with `overlay`.
pub(super) fn mark_idle_steps(
    testbed: &mut Testbed,
    steps: &mut [Step],
    overlay: &Overlay,
) -> Result<()> {
    let mut indices = Vec::from_iter(0..steps.len());
    indices.retain(|index| steps.len() > 1 && names_tracked_file(testbed, &steps[*index]));
    if indices.is_empty() {
        return Ok(());
    }

    let all_files = written_sizes(testbed)?;
    for index in indices {
        let mut other_steps = steps.to_vec();
        other_steps.remove(index);
        testbed.copy.reset(&testbed.base, &[overlay], &[])?;
        let do_others_work = run_steps(testbed, &other_steps)?.is_none();
        steps[index].is_idle = do_others_work && written_sizes(testbed)? == all_files;
    }
    Ok(())
}

fn names_tracked_file(testbed: &Testbed, step: &Step) -> bool {
    let paths = testbed.projects[step.project_index].paths_named_by(&step.command);
    step.origin != StepOrigin::Runner && paths.iter().any(|path| testbed.base.entry(path).is_some())
}

/// Sizes are compared in place of contents, because a generated file often holds the time.
fn written_sizes(testbed: &Testbed) -> Result<BTreeMap<PathBuf, Option<u64>>> {
    let root = testbed.copy.files().root();
    let mut sizes = BTreeMap::new();
    for path in testbed.copy.written_by_products(&testbed.base)? {
        if !is_lock_file(&path.to_string_lossy()) {
            let metadata = root.join(&path).symlink_metadata().ok();
            sizes.insert(path, metadata.map(|metadata| metadata.len()));
        }
    }
    Ok(sizes)
}
