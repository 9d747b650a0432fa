//! Takes failing new tests out of a patch, once the review has found them wrong.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::split::Patch;
use super::{Evidence, Overrides, Progress, Testbed};
use crate::workspace::{Entry, Tree};

impl Testbed {
    /// The tree without `evidence`'s broken tests, and its own evidence.
    pub fn drop_broken_tests(
        &mut self,
        after: &Tree,
        evidence: &Evidence,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<(Tree, Evidence)> {
        let patch = self.split(after, overrides)?;
        let mut by_file: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for finding in &evidence.broken {
            by_file
                .entry(&finding.file)
                .or_default()
                .push(&finding.name);
        }
        let reverted = after.with(
            by_file
                .keys()
                .map(|file| (PathBuf::from(file), self.base.entry(file))),
        )?;
        let mut cuts = Vec::new();
        for (file, names) in &by_file {
            cuts.extend(cut(&patch, file, names)?.map(|entry| (PathBuf::from(file), Some(entry))));
        }

        let mut tree = reverted.with(cuts)?;
        let mut again = self.measure(&tree, overrides, progress)?;
        // A cut can leave a file that does not build, such as a class with no body.
        if !again.broken.is_empty() && tree.id() != reverted.id() {
            again = self.measure(&reverted, overrides, progress)?;
            tree = reverted;
        }
        Ok((
            tree,
            Evidence {
                dropped: evidence.broken.clone(),
                ..again
            },
        ))
    }
}

/// `file` without the named tests. `None` where the whole change to it should go instead: a test
/// cannot be cut cleanly, or no other test in it was added or edited.
fn cut(patch: &Patch, file: &str, names: &[&str]) -> Result<Option<Entry>> {
    let (Some(tests), Some(entry)) = (patch.test_files.get(file), patch.after.entry(file)) else {
        return Ok(None);
    };
    let all_added = names
        .iter()
        .all(|name| tests.patched.contains_key(*name) && !tests.base.contains_key(*name));
    let others_stay = tests
        .patched
        .keys()
        .any(|name| !names.contains(&name.as_str()) && patch.adds_or_edits(file, name));
    let Some(contents) = patch
        .after
        .read(file, usize::MAX)
        .filter(|_| all_added && others_stay)
    else {
        return Ok(None);
    };

    let spans = tests
        .definitions
        .iter()
        .filter(|test| names.contains(&test.name.as_str()));
    let spans: Vec<_> = spans
        .map(|test| test.start as usize..test.end as usize)
        .collect();
    let kept = contents
        .iter()
        .enumerate()
        .filter(|(at, _)| !spans.iter().any(|span| span.contains(at)));
    patch
        .after
        .store(&kept.map(|(_, byte)| *byte).collect::<Vec<_>>(), entry.mode)
        .map(Some)
}
