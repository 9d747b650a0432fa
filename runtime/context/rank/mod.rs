//! Ranks a tree's files for an issue, in two passes. The first weighs every file by its terms, its
//! path and its past. The second parses the best few and reads them closely.

mod mentions;
mod names;
mod passages;
mod past;
mod query;
mod reading;
mod signals;
mod suitable_tests;

use std::collections::BTreeMap;

use foldhash::HashMap;
use mentions::Mention;
pub use passages::{Passage, Reading};
use query::{Collection, Hits, Query};
use rayon::prelude::*;
use signals::Table;

use super::index::{File, Index, Role};
use super::paths::Paths;
use crate::github::Issue;
use crate::text;
use crate::workspace::Oid;

const CLOSELY_READ: usize = 16;
const BODY_BYTES: usize = 64_000;
const COMMENTS_BYTES: usize = 16_000;

pub struct Ranker<'a> {
    files: &'a [File<'a>],
    paths: Paths<'a>,
    mentions: Vec<Mention>,
    query: Query,
    /// For each file.
    hits: Vec<Hits>,
    code: Collection,
}

pub struct Ranked<'a> {
    pub file: File<'a>,
    pub score: f32,
    pub signals: BTreeMap<&'static str, f32>,
    /// Only for the best files.
    pub reading: Option<Reading>,
}

impl<'a> Ranker<'a> {
    pub fn new(index: &Index, files: &'a [File<'a>], issue: &Issue) -> Self {
        let comments: String = issue
            .comments
            .iter()
            .flat_map(|comment| ["\n", &comment.body])
            .collect();
        let body = text::ends(&issue.body, BODY_BYTES) + &text::ends(&comments, COMMENTS_BYTES);
        let (paths, query) = (Paths::new(files), Query::new(&issue.title, &body));
        let hits: Vec<Hits> = files
            .par_iter()
            .map(|file| query.hits(index.bag(file)))
            .collect();
        let code = query.collection(with_role(files, &hits, Role::Code));
        let mentions = mentions::files(&format!("{}\n{body}", issue.title), &paths);
        Self {
            files,
            paths,
            mentions,
            query,
            hits,
            code,
        }
    }

    /// The `top` files, the best first. `base` is the commit that they are from.
    pub fn rank(&self, index: &mut Index, base: Oid, top: usize) -> Vec<Ranked<'a>> {
        let mut table = Table::new(self.files);
        self.weigh_contents(&mut table);
        self.weigh_kinds(&mut table);
        self.weigh_names(&mut table);
        self.weigh_mentions(&mut table);
        self.weigh_past(&mut table, &index.history(base));

        let best = |ranking: &[(usize, f32)]| {
            ranking
                .iter()
                .take(CLOSELY_READ)
                .map(|(at, _)| *at)
                .collect::<Vec<_>>()
        };
        let mut readings = self.read(index, best(&table.ranking()), false);
        self.weigh_readings(&mut table, &readings);

        let mut ranking = table.ranking();
        ranking.truncate(top);
        let risen = best(&ranking)
            .into_iter()
            .filter(|at| !readings.contains_key(at))
            .collect();
        readings.append(&mut self.read(index, risen, false));
        let ranked = |(at, score)| Ranked {
            file: self.files[at],
            score,
            signals: table.of_file(at),
            reading: readings.remove(&at),
        };
        ranking.into_iter().map(ranked).collect()
    }

    fn weigh_contents(&self, table: &mut Table) {
        let scores: Vec<_> = self
            .hits
            .iter()
            .map(|hits| self.query.score(hits, &self.code))
            .collect();
        table.put_relative(signals::WORDS, scores.iter().map(|score| score.whole));
        table.put_relative(signals::TITLE, scores.iter().map(|score| score.title));
    }

    fn weigh_kinds(&self, table: &mut Table) {
        for (signal, role) in [
            (signals::IS_TEST, Role::Test),
            (signals::IS_ASIDE, Role::Aside),
            (signals::IS_TEXT, Role::Text),
        ] {
            table.put(
                signal,
                self.files.iter().map(|file| f32::from(file.role == role)),
            );
        }

        // Without an extractor, an extension stands for a language.
        let language = |file: &'a File| file.language.ok_or_else(|| file.extension());
        let mut counts: HashMap<_, f32> = HashMap::default();
        with_role(self.files, self.files, Role::Code)
            .for_each(|file| *counts.entry(language(file)).or_default() += 1.0);
        let count = |file| counts.get(&language(file)).copied().unwrap_or(0.0);
        table.put_relative(
            signals::LANGUAGE,
            self.files.iter().map(|file| count(file).sqrt()),
        );
    }
}

/// Of one value for each file, those of the files with `role`.
fn with_role<'a, T>(files: &'a [File], values: &'a [T], role: Role) -> impl Iterator<Item = &'a T> {
    values
        .iter()
        .zip(files)
        .filter(move |(_, file)| file.role == role)
        .map(|(value, _)| value)
}
