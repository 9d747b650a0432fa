//! Reverts each hunk of the fix in turn, to find those that no test notices.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, capture_diff_slices, group_diff_ops};

use super::rerun::Trial;
use super::suite::Suite;
use super::{Evidence, Overrides, Progress, Testbed};
use crate::plugin::contract::Selection;
use crate::workspace::{Entry, Scratch, Tree, USUAL_CONTEXT};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hunk {
    pub path: PathBuf,
    /// Its first changed line in the patched file.
    pub line: usize,
    /// Whether, without it, a test that passes with the whole patch no longer does.
    pub noticed: bool,
}

impl Testbed {
    /// `evidence` is that of `after`.
    pub fn try_hunks(
        &mut self,
        after: &Tree,
        evidence: &Evidence,
        overrides: &Overrides,
        progress: &dyn Fn(Progress),
    ) -> Result<Vec<Hunk>> {
        let (before, scratch) = (self.split(after, overrides)?.before, Scratch::new()?);
        let mut hunks = Vec::new();
        for path in before.differences(after) {
            for (line, entry) in reversions(&before, after, &path)? {
                let tree = after.with([(path.clone(), entry)])?;
                let mut noticed = false;
                for (at, scope, whole) in &evidence.after_runs {
                    // The fixed tests are the likeliest to notice, and far quicker than the suite.
                    let label = self.projects[*at].chosen.label();
                    let fixed = evidence.fixed.iter().filter(|test| test.project == label);
                    let files: Vec<String> = fixed.map(|test| test.file.clone()).collect();
                    for selection in (!files.is_empty())
                        .then_some(Selection::Files(files))
                        .into_iter()
                        .chain([scope.clone()])
                    {
                        if noticed {
                            break;
                        }
                        self.copy.switch(&tree)?;
                        let timeout = self.options.timeout.min(whole.generous_time());
                        let suite = self.run_suite(
                            &Trial {
                                project: &self.projects[*at],
                                tree: &tree,
                                scratch: &scratch,
                                timeout,
                            },
                            selection,
                        )?;
                        let (scope, counts) =
                            (format!("{}:{line}", path.display()), suite.counts());
                        progress(Progress::Tested {
                            project: label.clone(),
                            tree: "without".into(),
                            scope,
                            counts,
                            seconds: suite.seconds,
                        });
                        noticed = is_worse(&suite.aligned_with(whole), whole);
                    }
                }
                hunks.push(Hunk {
                    path: path.clone(),
                    line,
                    noticed,
                });
            }
        }
        Ok(hunks)
    }
}

fn is_worse(suite: &Suite, whole: &Suite) -> bool {
    suite.unfinished.is_some()
        || suite
            .build_failures
            .iter()
            .any(|failure| whole.build_failure(&failure.path).is_none())
        || suite
            .cases()
            .iter()
            .any(|case| case.failed() && whole.get(&case.id).is_some_and(|old| old.passed()))
}

/// For each hunk of `path`, its line and the file without it. A new, deleted or binary file is one hunk.
fn reversions(before: &Tree, after: &Tree, path: &Path) -> Result<Vec<(usize, Option<Entry>)>> {
    let text = |tree: &Tree| tree.read(path, 4 << 20).filter(|bytes| !bytes.contains(&0));
    let (Some(old), Some(new), Some(entry)) = (text(before), text(after), after.entry(path)) else {
        return Ok(vec![(1, before.entry(path))]);
    };
    let [old, new] = [&old, &new].map(|bytes| {
        bytes
            .split_inclusive(|byte| *byte == b'\n')
            .collect::<Vec<_>>()
    });
    let mut reversions = Vec::new();
    for hunk in group_diff_ops(
        capture_diff_slices(Algorithm::Myers, &old, &new),
        USUAL_CONTEXT as usize,
    ) {
        let changes: Vec<_> = hunk
            .iter()
            .filter(|change| change.tag() != similar::DiffTag::Equal)
            .collect();
        let (Some(first), Some(last)) = (changes.first(), changes.last()) else {
            continue;
        };
        let restored = &old[first.old_range().start..last.old_range().end];
        let lines = [
            &new[..first.new_range().start],
            restored,
            &new[last.new_range().end..],
        ]
        .concat();
        reversions.push((
            first.new_range().start + 1,
            Some(after.store(&lines.concat(), entry.mode)?),
        ));
    }
    Ok(reversions)
}
