//! Judges a patch by the tests that came with another fix of the same issue.
//!
//! Whether those tests work here is measured first, with that other fix. So a test that this machine
//! cannot run counts against no patch.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::rerun::Trial;
use super::split::words;
use super::{Overrides, Suite, Testbed};
use crate::plugin::contract::Selection;
use crate::workspace::{Scratch, Tree};

/// The accepted fix.
pub struct Reference<'a> {
    /// The base with only its tests, and with all of it.
    pub tests: Tree,
    pub fixed: Tree,
    /// In any runner's spelling.
    pub fail_to_pass: &'a [String],
    pub pass_to_pass: &'a [String],
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Grade {
    Resolved { tests: usize },
    Unresolved { tests: usize, failing: Vec<String> },
    Unjudged { reason: String },
}

/// For each of `names`, the `ids` that spell it the same or go on from it, or else that have all its words and the fewest others.
fn matching<'a>(names: &[String], ids: &[&'a str]) -> Vec<Vec<&'a str>> {
    let worded: Vec<(_, HashSet<_>)> = ids
        .iter()
        .map(|id| (*id, HashSet::from_iter(words(id))))
        .collect();
    let one = |name: &String| {
        if let Some(same) = ids.iter().find(|id| *id == name) {
            return vec![*same];
        }
        // Data sets cut a parameter off at its first space.
        if name.contains('[')
            && !name.ends_with(']')
            && ids.iter().any(|id| id.starts_with(name.as_str()))
        {
            return ids
                .iter()
                .copied()
                .filter(|id| id.starts_with(name.as_str()))
                .collect();
        }
        let own = HashSet::from_iter(words(name));
        let near: Vec<_> = worded
            .iter()
            .filter(|(_, words)| !own.is_empty() && own.is_subset(words))
            .collect();
        let fewest = near.iter().map(|(_, words)| words.len()).min();
        near.into_iter()
            .filter(|(_, words)| Some(words.len()) == fewest)
            .map(|(id, _)| *id)
            .collect()
    };
    names.iter().map(one).collect()
}

impl Testbed {
    pub fn judge(
        &mut self,
        own: &Tree,
        reference: &Reference,
        overrides: &Overrides,
    ) -> Result<Grade> {
        let mut files = self.files_for(reference);
        let mut fixed = self.results(&reference.fixed, &files)?;
        if !files.is_empty()
            && matching(reference.fail_to_pass, &ids(&fixed))
                .iter()
                .any(Vec::is_empty)
        {
            files.clear();
            fixed = self.results(&reference.fixed, &files)?;
        }
        let (all, unfixed) = (
            ids(&fixed),
            self.results(&reference.tests, &files)?.aligned_with(&fixed),
        );
        let passes = |suite: &Suite, id: &str| suite.get(id).is_some_and(|case| case.passed());
        let is_telling = |id: &str| passes(&fixed, id) && !passes(&unfixed, id);

        let named = matching(reference.fail_to_pass, &all);
        let mut required: BTreeSet<&str> = named.iter().flatten().copied().collect();
        if named.is_empty() || named.iter().any(Vec::is_empty) {
            required.extend(all.iter().filter(|id| is_telling(id)));
        }
        if !required.iter().any(|id| is_telling(id)) {
            let reason = format!(
                "here no test tells the accepted fix from the base; with it, {}",
                fixed.counts()
            );
            return Ok(Grade::Unjudged { reason });
        }
        required.extend(matching(reference.pass_to_pass, &all).into_iter().flatten());
        required.retain(|id| passes(&fixed, id));

        let Some(tree) = self.with_tests_of(own, reference, overrides)? else {
            return Ok(Grade::Unjudged {
                reason: "the accepted tests cannot be merged with this patch".into(),
            });
        };
        let (tests, found) = (
            required.len(),
            self.results(&tree, &files)?.aligned_with(&fixed),
        );
        let failing: Vec<String> = required
            .into_iter()
            .filter(|id| !passes(&found, id))
            .map(String::from)
            .collect();
        Ok(if failing.is_empty() {
            Grade::Resolved { tests }
        } else {
            Grade::Unresolved { tests, failing }
        })
    }

    /// The test files that the reference changes or names.
    fn files_for(&self, reference: &Reference) -> Vec<String> {
        let changed = self.base.differences(&reference.tests);
        let names = reference.fail_to_pass.iter().chain(reference.pass_to_pass);
        let named: HashSet<&str> = names
            .filter_map(|name| name.split([':', ' ']).next())
            .collect();
        let globs: Vec<_> = self.runners().map(|chosen| chosen.skill.tests()).collect();
        let is_changed_test = |file: &str| {
            changed.iter().any(|path| path.as_os_str() == file)
                && globs.iter().any(|own| own.is_match(file))
        };
        reference
            .tests
            .paths()
            .filter(|file| named.contains(file) || is_changed_test(file))
            .map(String::from)
            .collect()
    }

    /// The reference's test files replace the patch's. Where one also holds the patch's code, the two are merged.
    fn with_tests_of(
        &self,
        own: &Tree,
        reference: &Reference,
        overrides: &Overrides,
    ) -> Result<Option<Tree>> {
        let (changed, patch) = (
            self.base.differences(&reference.tests),
            self.split(own, overrides)?,
        );
        if changed.iter().any(|path| {
            patch
                .code_files
                .iter()
                .any(|file| path.as_os_str() == &**file)
        }) {
            return self.base.merged(&patch.old_tests, &reference.tests);
        }
        own.with(
            changed
                .into_iter()
                .map(|path| (path.clone(), reference.tests.entry(path))),
        )
        .map(Some)
    }

    /// Of every project together. Without `files`, of all tests.
    fn results(&mut self, tree: &Tree, files: &[String]) -> Result<Suite> {
        let (scratch, mut all) = (Scratch::new()?, Suite::default());
        for (at, project) in self
            .projects
            .iter()
            .enumerate()
            .filter(|(_, project)| project.unavailable.is_none())
        {
            let own: Vec<String> = files
                .iter()
                .filter(|file| self.owner(file.as_ref()) == Some(at))
                .cloned()
                .collect();
            if own.is_empty() == files.is_empty() {
                self.copy.switch(tree)?;
                let selection = if own.is_empty() {
                    Selection::All
                } else {
                    Selection::Files(own)
                };
                let suite = self.run_suite(
                    &Trial {
                        project,
                        tree,
                        scratch: &scratch,
                        timeout: self.options.timeout,
                    },
                    selection,
                )?;
                suite.cases().iter().for_each(|case| all.add(case.clone()));
                all.build_failures.extend(suite.build_failures);
            }
        }
        Ok(all)
    }
}

fn ids(suite: &Suite) -> Vec<&str> {
    suite.cases().iter().map(|case| case.id.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_another_spelling_finds_its_test_and_no_neighbour() {
        let ids = [
            "t/a.x::Sum::test_add",
            "t/a.x::Sum::test_add_more",
            "t/a.x::test_cut[a b]",
            "t/b.x::Set is sorted twice",
            "t/b.x::Set is sorted",
            "t/a.x::test_cut[a b c]",
        ];
        let names = [
            "test_add (t.a.Sum)",
            "t/a.x::test_cut[a",
            "Set > is sorted",
            "test_gone",
            "!",
        ]
        .map(String::from);
        assert_eq!(
            matching(&names, &ids),
            [
                vec![ids[0]],
                vec![ids[2], ids[5]],
                vec![ids[4]],
                vec![],
                vec![]
            ]
        );
    }
}
