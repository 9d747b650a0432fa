//! The context extractors. One is compiled only when it has work to do, and one that fails costs only
//! its own outlines and facts.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use globset::GlobSet;
use rayon::prelude::*;

use super::Outline;
use crate::digest;
use crate::plugin::extracted::{Fact, Source};
use crate::plugin::{Engine, Extractor};
use crate::skills::Skill;
use crate::store::Key;
use crate::workspace::{Tree, glob_set};

/// The source of one call. Small calls spread evenly over the cores, and stay far from the limits.
const CALL_BYTES: usize = 64 << 10;
/// So that an extractor which hangs is not waited for again and again.
const MOST_FAILURES: usize = 3;

pub struct Languages {
    engine: Engine,
    all: Vec<Language>,
    warnings: Mutex<Vec<String>>,
}

struct Language {
    skill: Skill,
    sources: GlobSet,
    tests: OnceLock<GlobSet>,
    digest: OnceLock<String>,
    extractor: OnceLock<Option<Extractor>>,
    failures: AtomicUsize,
}

/// A file to outline.
pub struct Job<'a> {
    pub key: Key,
    pub path: &'a str,
    pub language: usize,
    pub source: Source,
}

impl Languages {
    pub fn new(engine: &Engine, skills: &[Skill]) -> Self {
        let language = |skill: &Skill| {
            Some(Language {
                sources: glob_set(&skill.as_extractor()?.sources),
                skill: skill.clone(),
                tests: OnceLock::new(),
                digest: OnceLock::new(),
                extractor: OnceLock::new(),
                failures: AtomicUsize::new(0),
            })
        };
        Self {
            engine: engine.clone(),
            all: skills.iter().filter_map(language).collect(),
            warnings: Mutex::default(),
        }
    }

    /// The first extractor that takes `path`, and whether that calls it a test file.
    pub fn claim(&self, path: &str) -> Option<(usize, bool)> {
        let path = globset::Candidate::new(path);
        let (at, language) = self
            .all
            .iter()
            .enumerate()
            .find(|(_, each)| each.sources.is_match_candidate(&path))?;
        let tests = || {
            language
                .skill
                .as_extractor()
                .map(|own| glob_set(&own.tests))
                .unwrap_or_default()
        };
        Some((
            at,
            language.tests.get_or_init(tests).is_match_candidate(&path),
        ))
    }

    pub fn digest(&self, language: usize) -> &str {
        self.all[language]
            .digest
            .get_or_init(|| digest::of([&self.all[language].skill.component]))
    }

    /// Does the jobs on all cores. Gives the outlines that were made.
    pub fn extract(&self, mut jobs: Vec<Job>) -> Vec<(Key, Outline)> {
        jobs.sort_by_key(|job| (job.language, Reverse(job.source.text.len())));
        // Compiling uses the same threads, so it cannot wait until they are busy.
        jobs.retain(|job| self.extractor(job.language).is_some());
        let mut size = 0;
        let calls = jobs.chunk_by(|last, next| {
            size += last.source.text.len();
            let goes_on = last.language == next.language && size < CALL_BYTES;
            size *= usize::from(goes_on);
            goes_on
        });
        calls
            .par_bridge()
            .flat_map_iter(|jobs| self.extract_together(jobs))
            .collect()
    }

    fn extract_together(&self, jobs: &[Job]) -> Vec<(Key, Outline)> {
        let Some(extractor) = jobs.first().and_then(|job| self.extractor(job.language)) else {
            return Vec::new();
        };
        match (
            extractor.extract(
                &jobs
                    .iter()
                    .map(|job| job.source.clone())
                    .collect::<Vec<_>>(),
            ),
            jobs,
        ) {
            (Ok(found), _) => jobs
                .iter()
                .zip(found)
                .map(|(job, found)| (job.key, Outline::new(&job.source.text, found)))
                .collect(),
            (Err(error), [job]) => {
                self.note_failure(
                    job.language,
                    format!("{} is taken as plain text, as {error:#}.", job.path),
                );
                Vec::new()
            }
            (Err(_), _) => jobs
                .chunks(1)
                .flat_map(|alone| self.extract_together(alone))
                .collect(),
        }
    }

    pub fn facts(&self, language: usize, tree: &Tree, tests: &[String]) -> Vec<Fact> {
        let facts = self
            .extractor(language)
            .map_or(Ok(Vec::new()), |extractor| extractor.facts(tree, tests));
        facts
            .inspect_err(|error| {
                self.note_failure(
                    language,
                    format!("The project's facts are missing, as {error:#}."),
                )
            })
            .unwrap_or_default()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// `None` if it does not load, or has failed too often.
    fn extractor(&self, language: usize) -> Option<&Extractor> {
        let Language {
            skill,
            extractor,
            failures,
            ..
        } = &self.all[language];
        let warn = |error: &anyhow::Error| {
            self.note_failure(
                language,
                format!(
                    "Some files are taken as plain text, as {error:#}. Mend or remove that skill."
                ),
            );
        };
        let load = || {
            Extractor::load(&self.engine, &skill.name, &skill.component)
                .inspect_err(warn)
                .ok()
        };
        extractor
            .get_or_init(load)
            .as_ref()
            .filter(|_| failures.load(Ordering::Relaxed) < MOST_FAILURES)
    }

    fn note_failure(&self, language: usize, warning: String) {
        let is_last =
            self.all[language].failures.fetch_add(1, Ordering::Relaxed) + 1 == MOST_FAILURES;
        let ending = if is_last {
            " It is not asked again in this run."
        } else {
            ""
        };
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(warning + ending);
    }
}
