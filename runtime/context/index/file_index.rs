//! The index itself, which reads files from git and caches their terms and outlines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::bag::TermBag;
use super::extractors::{ExtractorId, Extractors, OutlineJob};
use super::file::{Document, IndexedFile};
use super::history::History;
use super::keys::{object_key, outline_key};
use super::outline::Outline;
use super::roles::{self, Role};
use super::skip;
use crate::context::terms;
use crate::plugin::Engine;
use crate::plugin::types::extractor::{Fact, Source};
use crate::skills::Skill;
use crate::store::{RecordCache, RecordKey};
use crate::text;
use crate::workspace::{ObjectStore, Oid, Tree, TreeEntry};

/// Raise the number in this name when terms, limits, grammars or a record's layout change.
const CACHE_FOLDER: &str = "index-1";
/// How many blobs are indexed before their terms move into the cache. This bounds the memory in
/// use.
const BLOBS_PER_BATCH: usize = 4096;
/// A language with less than this share of the code files contributes no facts about the project.
const MIN_MAIN_LANGUAGE_PERCENT: usize = 10;

/// The cached terms and outlines of a repository's files, for any of its trees.
pub struct Index {
    objects: ObjectStore,
    cache_folder: PathBuf,
    /// Each blob's encoded [`TermBag`]. An empty record marks a blob that is skipped.
    term_bags: RecordCache,
    outlines: RecordCache,
    extractors: Extractors,
}

impl Index {
    /// Opens the repository's cache. Outlines come from the extractors among `skills`.
    pub fn open(objects: &ObjectStore, engine: &Engine, skills: &[Skill]) -> Self {
        let cache_folder = objects.folder().join(CACHE_FOLDER);
        Self {
            objects: objects.clone(),
            term_bags: RecordCache::open(cache_folder.join("terms")),
            outlines: RecordCache::open(cache_folder.join("outlines")),
            cache_folder,
            extractors: Extractors::new(engine, skills),
        }
    }

    /// Indexes the files of `tree` that are not cached yet. Returns the files that are worth
    /// searching, in the tree's order.
    pub fn index_tree<'a>(&mut self, tree: &'a Tree) -> Vec<IndexedFile<'a>> {
        let mut paths = Vec::new();
        let mut blobs = Vec::new();
        for (path, entry) in tree.files() {
            if entry.mode != TreeEntry::LINK
                && let Some(path) = path.to_str()
                && !skip::is_skipped_by_path(path)
            {
                paths.push(path);
                blobs.push(entry.blob);
            }
        }
        self.index_new_blobs(&blobs);

        let claims: Vec<_> = paths
            .iter()
            .map(|path| self.extractors.claim(path))
            .collect();
        let roles =
            roles::assign_roles(&paths, |position| claims[position].map(|claim| claim.role));

        let mut files = Vec::with_capacity(paths.len());
        for (position, blob) in blobs.into_iter().enumerate() {
            let record = self.term_bags.get(&object_key(blob));
            if record.is_some_and(|bytes| !bytes.is_empty()) {
                files.push(IndexedFile {
                    path: paths[position],
                    role: roles[position],
                    extractor: claims[position].map(|claim| claim.extractor),
                    blob,
                });
            }
        }
        files
    }

    /// Returns the terms of a file, with their counts.
    pub fn term_bag(&self, file: &IndexedFile) -> TermBag<'_> {
        let record = self.term_bags.get(&file.cache_key());
        TermBag::new(record.unwrap_or_default())
    }

    /// Returns those of `files` in which `name` is written as a whole word.
    pub fn files_containing<'a>(
        &self,
        files: &[IndexedFile<'a>],
        name: &str,
    ) -> Vec<IndexedFile<'a>> {
        let mut name_terms = Vec::new();
        terms::for_each_term(name.as_bytes(), |term, _| name_terms.push(term));

        // The cached terms rule out most files. Terms are inexact, so the others have to be read.
        let has_all_terms = |file: &&IndexedFile| {
            let mut terms = name_terms.iter();
            terms.all(|term| self.term_bag(file).contains(*term))
        };
        let likely_files: Vec<&IndexedFile> = files.iter().filter(has_all_terms).collect();

        let matching_files = self
            .objects
            .read_in_parallel(&likely_files, |reader, file| {
                let has_name = reader.with_contents(file.blob, |contents| {
                    text::has_word(&String::from_utf8_lossy(contents), name)
                })?;
                has_name.then_some(**file)
            });
        matching_files.into_iter().flatten().collect()
    }

    /// Returns the text of each of `files`, which is empty for one that cannot be read.
    pub fn read_texts(&self, files: &[IndexedFile]) -> Vec<String> {
        let texts = self.objects.read_in_parallel(files, |reader, file| {
            reader.with_contents(file.blob, |contents| {
                String::from_utf8_lossy(contents).into_owned()
            })
        });
        texts.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// Returns the text and the outline of each of `files`. It parses those whose outlines are not
    /// cached yet.
    pub fn read_documents(&mut self, files: &[IndexedFile]) -> Vec<Document> {
        let keys: Vec<Option<RecordKey>> = files
            .iter()
            .map(|file| {
                let extractor_digest = self.extractors.digest(file.extractor?);
                outline_key(file.blob, file.extension(), extractor_digest)
            })
            .collect();
        let texts = self.read_texts(files);
        self.outline_new_files(files, &keys, &texts);

        let mut documents = Vec::with_capacity(files.len());
        for ((file, key), text) in files.iter().zip(keys).zip(texts) {
            let mut outline = key
                .and_then(|key| self.cached_outline(&key))
                .unwrap_or_default();
            outline.apply_file_role(file.role);
            documents.push(Document { text, outline });
        }
        documents
    }

    /// Loads the commits that led to `base`.
    pub fn load_history(&self, base: Oid) -> History {
        History::load(self.cache_folder.join("history"), &self.objects, base)
    }

    /// Asks the extractors of the project's main languages what they can tell about the project.
    /// The facts of the most used language come first.
    pub fn project_facts(&self, tree: &Tree, files: &[IndexedFile]) -> Vec<Fact> {
        let mut facts = Vec::new();
        for extractor in main_extractors(files) {
            let test_paths: Vec<String> = files
                .iter()
                .filter(|file| file.role == Role::Test && file.extractor == Some(extractor))
                .map(|file| file.path.to_owned())
                .collect();
            facts.extend(self.extractors.project_facts(extractor, tree, &test_paths));
        }
        facts
    }

    /// Returns the warnings about extractors that have failed since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.extractors.take_warnings()
    }

    /// Counts and caches the terms of those `blobs` that are not cached yet, on all cores.
    fn index_new_blobs(&mut self, blobs: &[Oid]) {
        let mut seen_blobs = HashSet::new();
        let mut new_blobs = Vec::new();
        for &blob in blobs {
            let is_cached = self.term_bags.get(&object_key(blob)).is_some();
            if !is_cached && seen_blobs.insert(blob) {
                new_blobs.push(blob);
            }
        }

        for batch in new_blobs.chunks(BLOBS_PER_BATCH) {
            let records = self.objects.read_in_parallel(batch, |reader, blob| {
                if reader.size(*blob)? > skip::MAX_FILE_BYTES {
                    return Some(Vec::new());
                }
                reader.with_contents(*blob, term_record)
            });
            for (blob, record) in batch.iter().zip(records) {
                if let Some(record) = record {
                    self.term_bags.insert(object_key(*blob), &record);
                }
            }
        }
        self.term_bags.save(blobs.iter().copied().map(object_key));
    }

    /// Makes and caches the outlines that are not cached yet. `keys` and `texts` have one item for
    /// each of `files`.
    fn outline_new_files(
        &mut self,
        files: &[IndexedFile],
        keys: &[Option<RecordKey>],
        texts: &[String],
    ) {
        let mut jobs = Vec::new();
        for ((file, key), text) in files.iter().zip(keys).zip(texts) {
            if let Some(key) = *key
                && let Some(extractor) = file.extractor
                && self.outlines.get(&key).is_none()
                && !text.is_empty()
            {
                let source = Source {
                    extension: file.extension().to_owned(),
                    text: text.clone(),
                };
                jobs.push(OutlineJob {
                    key,
                    path: file.path,
                    extractor,
                    source,
                });
            }
        }

        for (key, outline) in self.extractors.extract_outlines(jobs) {
            let record = postcard::to_allocvec(&outline).unwrap_or_default();
            self.outlines.insert(key, &record);
        }
        self.outlines.save(keys.iter().copied().flatten());
    }

    fn cached_outline(&self, key: &RecordKey) -> Option<Outline> {
        postcard::from_bytes(self.outlines.get(key)?).ok()
    }
}

/// Returns the record to cache for a blob: its encoded terms, or nothing if it is skipped.
fn term_record(contents: &[u8]) -> Vec<u8> {
    if skip::is_skipped_by_contents(contents) {
        Vec::new()
    } else {
        TermBag::encode(contents)
    }
}

/// Returns the extractors of the project's main languages, the one with the most code files first.
fn main_extractors(files: &[IndexedFile]) -> Vec<ExtractorId> {
    let mut file_counts: BTreeMap<ExtractorId, usize> = BTreeMap::new();
    for file in files {
        if file.role == Role::Code
            && let Some(extractor) = file.extractor
        {
            *file_counts.entry(extractor).or_default() += 1;
        }
    }

    let total_count: usize = file_counts.values().sum();
    file_counts.retain(|_, count| *count * 100 >= total_count * MIN_MAIN_LANGUAGE_PERCENT);

    let mut extractors: Vec<ExtractorId> = file_counts.keys().copied().collect();
    extractors.sort_by_key(|extractor| Reverse(file_counts[extractor]));
    extractors
}
