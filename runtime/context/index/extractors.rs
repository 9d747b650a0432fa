//! Runs the extractors, which are the plugins that outline the source files of one language.
//!
//! An extractor is compiled only when it has work to do. If one fails, only its outlines and facts
//! are lost, and its files are searched as plain text.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use globset::GlobSet;
use rayon::prelude::*;

use super::outline::Outline;
use super::roles::Role;
use crate::digest;
use crate::plugin::types::extractor::{Fact, Source};
use crate::plugin::{Engine, Extractor};
use crate::skills::Skill;
use crate::store::RecordKey;
use crate::workspace::{Tree, glob_set};

/// About this much source goes into one call of an extractor. Small calls spread evenly over the
/// cores, and stay far from a plugin's limits on time and memory.
const BATCH_BYTES: usize = 64 << 10;
/// After this many failures an extractor is no longer called, so that one which hangs is not waited
/// for again and again.
const MAX_FAILURES: usize = 3;

/// Identifies one of the extractors in [`Extractors`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExtractorId(usize);

/// All the extractors that are available to a run.
pub struct Extractors {
    engine: Engine,
    entries: Vec<ExtractorEntry>,
    warnings: Mutex<Vec<String>>,
}

/// One extractor. Most are never needed in a given repository, so what is costly is made lazily.
struct ExtractorEntry {
    skill: Skill,
    source_globs: GlobSet,
    test_globs: OnceLock<GlobSet>,
    component_digest: OnceLock<String>,
    /// The compiled plugin, or `None` if it failed to load.
    plugin: OnceLock<Option<Extractor>>,
    failure_count: AtomicUsize,
}

/// An extractor's statement that a file is in its language.
#[derive(Clone, Copy)]
pub struct Claim {
    pub extractor: ExtractorId,
    /// This is `Test` if the extractor's globs call the file a test, and otherwise `Code`.
    pub role: Role,
}

/// A file to outline.
pub struct OutlineJob<'a> {
    /// The key under which the outline will be cached.
    pub key: RecordKey,
    pub path: &'a str,
    pub extractor: ExtractorId,
    pub source: Source,
}

impl ExtractorEntry {
    /// Returns `None` if the skill is not an extractor.
    fn new(skill: &Skill) -> Option<Self> {
        Some(Self {
            source_globs: glob_set(&skill.as_extractor()?.sources),
            skill: skill.clone(),
            test_globs: OnceLock::new(),
            component_digest: OnceLock::new(),
            plugin: OnceLock::new(),
            failure_count: AtomicUsize::new(0),
        })
    }

    fn test_globs(&self) -> &GlobSet {
        self.test_globs.get_or_init(|| {
            self.skill
                .as_extractor()
                .map(|manifest| glob_set(&manifest.tests))
                .unwrap_or_default()
        })
    }
}

impl Extractors {
    /// Picks the extractors out of `skills`, and compiles none of them yet.
    pub fn new(engine: &Engine, skills: &[Skill]) -> Self {
        Self {
            engine: engine.clone(),
            entries: skills.iter().filter_map(ExtractorEntry::new).collect(),
            warnings: Mutex::default(),
        }
    }

    /// Finds the first extractor whose globs match `path`.
    pub fn claim(&self, path: &str) -> Option<Claim> {
        let path = globset::Candidate::new(path);
        let position = self
            .entries
            .iter()
            .position(|entry| entry.source_globs.is_match_candidate(&path))?;

        let test_globs = self.entries[position].test_globs();
        let role = if test_globs.is_match_candidate(&path) {
            Role::Test
        } else {
            Role::Code
        };
        Some(Claim {
            extractor: ExtractorId(position),
            role,
        })
    }

    /// Returns a hash of the extractor's code, so that a new version gets new cache keys.
    pub fn digest(&self, id: ExtractorId) -> &str {
        let entry = self.entry(id);
        entry
            .component_digest
            .get_or_init(|| digest::sha256_hex([&entry.skill.component]))
    }

    /// Runs the jobs on all cores. Returns the outlines of those that succeeded, in no set order.
    pub fn extract_outlines(&self, mut jobs: Vec<OutlineJob>) -> Vec<(RecordKey, Outline)> {
        // Starting with the largest files keeps one of them from running alone at the end.
        jobs.sort_by_key(|job| (job.extractor, Reverse(job.source.text.len())));

        // This compiles the extractors. Compiling uses the same thread pool as the calls below, so
        // it has to happen before they occupy the threads.
        jobs.retain(|job| self.usable_plugin(job.extractor).is_some());

        let mut batch_bytes = 0;
        let batches = jobs.chunk_by(|job, next_job| {
            batch_bytes += job.source.text.len();
            let is_same_batch = job.extractor == next_job.extractor && batch_bytes < BATCH_BYTES;
            if !is_same_batch {
                batch_bytes = 0;
            }
            is_same_batch
        });
        batches
            .par_bridge()
            .flat_map_iter(|batch| self.extract_batch(batch))
            .collect()
    }

    /// Asks an extractor what it can tell about the project. A failure gives a warning and no
    /// facts.
    pub fn project_facts(&self, id: ExtractorId, tree: &Tree, test_paths: &[String]) -> Vec<Fact> {
        let Some(plugin) = self.usable_plugin(id) else {
            return Vec::new();
        };

        match plugin.facts(tree, test_paths) {
            Ok(facts) => facts,
            Err(error) => {
                let warning = format!("The project's facts are missing, as {error:#}.");
                self.record_failure(id, warning);
                Vec::new()
            }
        }
    }

    /// Returns the warnings about failures since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.lock_warnings())
    }

    /// Outlines files that have the same extractor in one call.
    fn extract_batch(&self, jobs: &[OutlineJob]) -> Vec<(RecordKey, Outline)> {
        let Some(first_job) = jobs.first() else {
            return Vec::new();
        };
        let Some(plugin) = self.usable_plugin(first_job.extractor) else {
            return Vec::new();
        };

        let sources: Vec<Source> = jobs.iter().map(|job| job.source.clone()).collect();
        match plugin.extract(&sources) {
            Ok(raw_outlines) => jobs
                .iter()
                .zip(raw_outlines)
                .map(|(job, raw_outline)| (job.key, Outline::new(&job.source.text, raw_outline)))
                .collect(),

            // One bad file fails the whole call, so try the files one by one.
            Err(_) if jobs.len() > 1 => jobs
                .chunks(1)
                .flat_map(|single_job| self.extract_batch(single_job))
                .collect(),

            Err(error) => {
                let warning = format!("{} is taken as plain text, as {error:#}.", first_job.path);
                self.record_failure(first_job.extractor, warning);
                Vec::new()
            }
        }
    }

    /// Returns an extractor's plugin, and compiles it on first use. Returns `None` if it does not
    /// load or has failed too often.
    fn usable_plugin(&self, id: ExtractorId) -> Option<&Extractor> {
        let entry = self.entry(id);
        let plugin = entry.plugin.get_or_init(|| self.load_plugin(id)).as_ref()?;
        let failure_count = entry.failure_count.load(Ordering::Relaxed);
        (failure_count < MAX_FAILURES).then_some(plugin)
    }

    fn load_plugin(&self, id: ExtractorId) -> Option<Extractor> {
        let skill = &self.entry(id).skill;
        match Extractor::load(&self.engine, &skill.name, &skill.component) {
            Ok(plugin) => Some(plugin),
            Err(error) => {
                let warning = format!(
                    "Some files are taken as plain text, as {error:#}. Mend or remove that skill."
                );
                self.record_failure(id, warning);
                None
            }
        }
    }

    fn record_failure(&self, id: ExtractorId, mut warning: String) {
        let earlier_failures = self.entry(id).failure_count.fetch_add(1, Ordering::Relaxed);
        if earlier_failures + 1 == MAX_FAILURES {
            warning += " It is not asked again in this run.";
        }
        self.lock_warnings().push(warning);
    }

    fn entry(&self, id: ExtractorId) -> &ExtractorEntry {
        &self.entries[id.0]
    }

    fn lock_warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
