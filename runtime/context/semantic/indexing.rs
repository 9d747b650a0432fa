//! Embeds files that have no vectors, for as long as one search may take.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::embedder::Embedder;
use super::passage_texts::{PassageText, passage_texts};
use super::vector_cache::VectorCache;
use crate::context::index::{Index, IndexedFile};
use crate::store::RecordKey;
use crate::store::vectors::{MatchesByBlob, PassageVector, Vector};
use crate::text::pluralize;

/// This many files are parsed at once, on all cores.
const FILES_PER_READ: usize = 16;
/// Small files are gathered until they have this many passages, and are then embedded and stored.
const MIN_GROUP_PASSAGES: usize = 32;
/// A server may refuse one file for good, which must not keep the later ones from being embedded.
const MAX_FAILED_GROUPS: usize = 3;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// Some blobs, each with the texts of its passages.
type Group = Vec<(RecordKey, Vec<PassageText>)>;

pub struct Indexing<'a> {
    embedder: &'a mut Embedder,
    cache: &'a mut VectorCache,
    query: &'a Vector,
    progress: &'a dyn Fn(String),
    outcome: IndexingOutcome,
    file_count: usize,
    /// This many passages have been embedded in this search.
    passage_count: usize,
    start: Instant,
    last_report: Option<Instant>,
}

#[derive(Default)]
pub struct IndexingOutcome {
    /// This has an entry for each file that has vectors, old or new.
    pub matches: MatchesByBlob,
    /// There is one for each group of files that could not be embedded.
    pub errors: Vec<anyhow::Error>,
    pub has_used_allowance: bool,
}

impl<'a> Indexing<'a> {
    pub fn new(
        embedder: &'a mut Embedder,
        cache: &'a mut VectorCache,
        query: &'a Vector,
        progress: &'a dyn Fn(String),
    ) -> Self {
        Self {
            embedder,
            cache,
            query,
            progress,
            outcome: IndexingOutcome::default(),
            file_count: 0,
            passage_count: 0,
            start: Instant::now(),
            last_report: None,
        }
    }

    /// Embeds those of `files` that are not among `cached_matches`, in their order, until a limit is
    /// reached.
    pub fn run(
        mut self,
        index: &mut Index,
        mut files: Vec<IndexedFile>,
        cached_matches: MatchesByBlob,
    ) -> IndexingOutcome {
        self.file_count = files.len();
        files.retain(|file| !cached_matches.contains_key(&file.cache_key()));
        self.outcome.matches = cached_matches;

        let last_group = self.embed_whole_groups(index, &files);
        self.embed_group(last_group);

        if self.passage_count > 0 {
            let passages = pluralize(self.passage_count, "passage");
            let mut note = format!("embedded {passages}: {}", self.describe_coverage());
            if self.outcome.matches.len() < self.file_count {
                note += "; the next search goes on, and `locate --embed-all` does the rest";
            }
            (self.progress)(note);
        }
        self.outcome
    }

    /// Returns the files that were gathered last, and are too few for a whole group.
    fn embed_whole_groups(&mut self, index: &mut Index, files: &[IndexedFile]) -> Group {
        let mut group = Group::new();
        for files in files.chunks(FILES_PER_READ) {
            for (file, mut document) in files.iter().zip(index.read_documents(files)) {
                if group.is_empty() && self.must_stop() {
                    return group;
                }
                document.text = self.embedder.redactor.redact(&document.text);
                group.push((file.cache_key(), passage_texts(&document)));

                let texts = texts_of(&group);
                if !self.embedder.can_afford(&texts) {
                    self.outcome.has_used_allowance = true;
                    group.pop();
                    return group;
                }
                if texts.len() >= MIN_GROUP_PASSAGES {
                    self.embed_group(std::mem::take(&mut group));
                }
            }
        }
        group
    }

    fn must_stop(&self) -> bool {
        let limits = self.embedder.options.limits;
        self.passage_count >= limits.passages
            || self.start.elapsed() >= limits.time
            || self.outcome.errors.len() >= MAX_FAILED_GROUPS
    }

    fn embed_group(&mut self, group: Group) {
        if let Err(error) = self.embed_and_store(group) {
            self.outcome.errors.push(error);
        }
    }

    /// Each group is stored at once, so an interrupted search loses only the one in progress.
    fn embed_and_store(&mut self, group: Group) -> Result<()> {
        let texts = texts_of(&group);
        if !texts.is_empty() {
            self.report_progress();
        }
        let mut vectors = self.embedder.embed_code(&texts, self.query)?.into_iter();
        self.passage_count += texts.len();

        let mut files = Vec::new();
        for (blob, passages) in group {
            let lines = passages.into_iter().map(|passage| passage.lines);
            let passages: Vec<PassageVector> = lines
                .zip(&mut vectors)
                .map(|(lines, vector)| PassageVector { lines, vector })
                .collect();
            let matches = passages.iter().map(|passage| passage.compare(self.query));
            self.outcome.matches.insert(blob, matches.collect());
            files.push((blob, passages));
        }
        self.cache.add(&self.embedder.model_key(self.query), &files)
    }

    fn report_progress(&mut self) {
        let is_due = |time: Instant| time.elapsed() >= PROGRESS_INTERVAL;
        if self.last_report.is_none_or(is_due) {
            self.last_report = Some(Instant::now());
            let model = self.embedder.name();
            let coverage = self.describe_coverage();
            (self.progress)(format!("embedding with {model}: {coverage}"));
        }
    }

    fn describe_coverage(&self) -> String {
        let files = pluralize(self.file_count, "file");
        format!("{} of {files} done", self.outcome.matches.len())
    }
}

fn texts_of(group: &Group) -> Vec<&str> {
    let passages = group.iter().flat_map(|(_, passages)| passages);
    passages.map(|passage| passage.text.as_str()).collect()
}
