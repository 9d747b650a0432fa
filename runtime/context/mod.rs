//! Finds the code that an issue is about, with no model, and describes a project to one.

mod budget;
mod index;
mod instructions;
mod map;
mod paths;
mod rank;
mod summary;
mod terms;

use std::path::Path;

use budget::Budget;
pub use index::{Definition, Document, File, Index};
use instructions::Instructions;
pub use paths::Paths;
pub use rank::Ranker;
use serde::{Deserialize, Serialize};

use crate::github::Issue;
use crate::workspace::{Oid, Tree};

/// Few enough for code with line numbers, so that the budget holds with any model's tokens.
const BYTES_A_TOKEN: usize = 3;

/// Knows the way around a project, from the model's briefing to its last call.
pub struct Guide {
    pub index: Index,
    pub instructions: Instructions,
}

pub struct Topic<'a> {
    pub issue: &'a Issue,
    pub commit: Oid,
    pub tree: &'a Tree,
    pub manifests: &'a [String],
    /// For the summary and the map together.
    pub tokens: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Briefing {
    /// With the project's instructions, which no budget cuts.
    pub summary: String,
    pub map: String,
}

impl Guide {
    pub fn new(index: Index, base: &Tree) -> Self {
        Self {
            index,
            instructions: Instructions::new(base),
        }
    }

    pub fn brief(&mut self, topic: &Topic) -> Briefing {
        let files = self.index.files(topic.tree);
        let (facts, mut budget) = (
            self.index.facts(topic.tree, &files),
            Budget(topic.tokens * BYTES_A_TOKEN),
        );
        let mut summary = budget.share(35, |budget| {
            summary::write(topic.tree, &facts, topic.manifests, budget)
        });

        let ranker = Ranker::new(&self.index, &files, topic.issue);
        let ranking = ranker.rank(&mut self.index, topic.commit, map::FILES);
        let map = map::draw(
            &ranking,
            &ranker.suitable_tests(&mut self.index, &ranking),
            &mut budget,
        );
        summary.extend(
            [""].iter()
                .chain(&map.quoted)
                .flat_map(|path| self.instructions.reaching(Path::new(path))),
        );
        Briefing {
            summary: summary.join("\n"),
            map: map.text,
        }
    }
}
