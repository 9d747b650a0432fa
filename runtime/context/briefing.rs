//! Writes the briefing, which is what the model's first request says about the project.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::index::Index;
use super::instructions::Instructions;
use super::rank::Ranker;
use super::semantic::SemanticSearch;
use super::{contributing, map, summary};
use crate::github::Issue;
use crate::model::Usage;
use crate::workspace::{Oid, Tree};

/// A low estimate, so that the budget holds for code with line numbers under any model's tokenizer.
const BYTES_PER_TOKEN: usize = 3;
/// The summary may use this much of the budget, and the map gets whatever it leaves.
const SUMMARY_PERCENT: usize = 35;
/// The guide for contributors may be this large, on top of the budget.
const GUIDE_PERCENT: usize = 25;

/// What a run knows about the project. It writes the briefing, and then serves the model's tools.
pub struct ProjectContext {
    pub index: Index,
    pub instructions: Instructions,
    /// This is `None` unless the user has an embedding model.
    pub semantic_search: Option<SemanticSearch>,
}

/// What a briefing is to be about, and how long it may be.
pub struct BriefingRequest<'a> {
    pub issue: &'a Issue,
    /// The commit whose history helps to rank the files.
    pub commit: Oid,
    /// The files of that commit.
    pub tree: &'a Tree,
    /// The paths of the project's manifests. The first few are quoted.
    pub manifests: &'a [String],
    /// The limit for the summary and the map together.
    pub max_tokens: usize,
    /// This is told how far the embedding of files has come.
    pub progress: &'a dyn Fn(String),
}

/// What the model is told about the project at the start of a run.
#[derive(Serialize, Deserialize)]
pub struct Briefing {
    /// An overview of the project, followed by its guide for contributors and its instructions for
    /// agents. Those two do not count against the budget.
    pub summary: String,
    /// The files, code and tests that best match the issue.
    pub map: String,
}

impl ProjectContext {
    /// Creates a context that takes the project's instructions from `base`.
    pub fn new(index: Index, base: &Tree) -> Self {
        Self {
            index,
            instructions: Instructions::new(base),
            semantic_search: None,
        }
    }

    /// Returns the warnings of the index and of semantic search since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let mut warnings = self.index.take_warnings();
        if let Some(search) = &mut self.semantic_search {
            warnings.extend(search.take_warnings());
        }
        warnings
    }

    /// Returns what the embedding model has used since the last call.
    pub fn take_embedding_usage(&mut self) -> Option<Usage> {
        let usage = self.semantic_search.as_mut()?.take_usage();
        (usage.tokens() > 0).then_some(usage)
    }

    /// Ranks the project's files for the issue and writes the briefing. The instructions that it
    /// includes count as given, so the tools do not repeat them.
    pub fn write_briefing(&mut self, request: &BriefingRequest) -> Briefing {
        let files = self.index.index_tree(request.tree);
        let facts = self.index.project_facts(request.tree, &files);

        let mut budget = Budget::new(request.max_tokens * BYTES_PER_TOKEN);
        let mut summary_parts = budget.with_share(SUMMARY_PERCENT, |budget| {
            summary::summarize(request.tree, &facts, request.manifests, budget)
        });

        let mut ranker = Ranker::new(&self.index, &files, request.issue, request.commit);
        if let Some(search) = &mut self.semantic_search {
            ranker.add_meaning(&mut self.index, request.issue, search, request.progress);
        }
        let ranking = ranker.rank(&mut self.index, map::MAX_FILES);
        let test_files = ranker.suitable_tests(&mut self.index, &ranking);
        let map = map::render(&ranking, &test_files, &mut budget);

        let max_guide_bytes = request.max_tokens * BYTES_PER_TOKEN * GUIDE_PERCENT / 100;
        summary_parts.extend(contributing::quote_guide(request.tree, max_guide_bytes));

        let root = Path::new("");
        summary_parts.extend(self.instructions.take_new_for(root));
        for path in &map.quoted_paths {
            summary_parts.extend(self.instructions.take_new_for(Path::new(path)));
        }

        Briefing {
            summary: summary_parts.join("\n"),
            map: map.text,
        }
    }
}
