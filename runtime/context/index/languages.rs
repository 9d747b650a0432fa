//! The context extractors. One is compiled only when it has work to do, and one that fails costs only
//! its own outlines and facts.

use std::cmp::Reverse;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use globset::GlobSet;
use rayon::prelude::*;

use super::Outline;
use crate::digest;
use crate::plugin::extracted::{Fact, Source};
use crate::plugin::{Engine, Extractor};
use crate::skills::Skill;
use crate::workspace::{Tree, glob_set};

/// The source of one call. Small calls spread evenly over the cores, and stay far from the limits.
const CALL_BYTES: usize = 64 << 10;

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
    /// Set at its first failure, so that one that hangs is waited for only once.
    failed: OnceLock<()>,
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
                failed: OnceLock::new(),
            })
        };
        Self { engine: engine.clone(), all: skills.iter().filter_map(language).collect(), warnings: Mutex::default() }
    }

    /// The first extractor that takes `path`, and whether that calls it a test file.
    pub fn claim(&self, path: &str) -> Option<(usize, bool)> {
        let path = globset::Candidate::new(path);
        let (at, language) = self.all.iter().enumerate().find(|(_, each)| each.sources.is_match_candidate(&path))?;
        let tests = || language.skill.as_extractor().map(|own| glob_set(&own.tests)).unwrap_or_default();
        Some((at, language.tests.get_or_init(tests).is_match_candidate(&path)))
    }

    pub fn digest(&self, language: usize) -> &str {
        self.all[language].digest.get_or_init(|| digest::of([&self.all[language].skill.component]))
    }

    /// Outlines each source with its language's extractor, on all cores. Gives those that were made, each with its `T`.
    pub fn extract<T: Send>(&self, mut sources: Vec<(T, usize, Source)>) -> Vec<(T, Outline)> {
        sources.sort_by_key(|(_, language, source)| (*language, Reverse(source.text.len())));
        let mut calls: Vec<(usize, Vec<T>, Vec<Source>)> = Vec::new();
        for (label, language, source) in sources {
            // Compiling uses the same threads, so it cannot wait until they are busy.
            self.extractor(language);
            let has_room = |batch: &[Source]| batch.iter().map(|each| each.text.len()).sum::<usize>() < CALL_BYTES;
            match calls.last_mut().filter(|(own, _, batch)| *own == language && has_room(batch)) {
                Some((_, labels, batch)) => {
                    labels.push(label);
                    batch.push(source);
                }
                None => calls.push((language, vec![label], vec![source])),
            }
        }
        let extract = |(language, labels, batch): (usize, Vec<T>, Vec<Source>)| {
            let found = self.call(language, |extractor| extractor.extract(&batch)).unwrap_or_default();
            labels
                .into_iter()
                .zip(batch.into_iter().zip(found).map(|(source, found)| Outline::new(&source.text, found)))
        };
        calls.into_iter().par_bridge().flat_map_iter(extract).collect()
    }

    pub fn facts(&self, language: usize, tree: &Tree, tests: &[String]) -> Vec<Fact> {
        self.call(language, |extractor| extractor.facts(tree, tests)).unwrap_or_default()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn extractor(&self, language: usize) -> Option<&Extractor> {
        let Language { skill, extractor, .. } = &self.all[language];
        let load = || self.unless_failed(language, Extractor::load(&self.engine, &skill.name, &skill.component));
        extractor.get_or_init(load).as_ref()
    }

    fn call<T>(&self, language: usize, call: impl FnOnce(&Extractor) -> Result<T>) -> Option<T> {
        let extractor = self.extractor(language).filter(|_| self.all[language].failed.get().is_none())?;
        self.unless_failed(language, call(extractor))
    }

    fn unless_failed<T>(&self, language: usize, result: Result<T>) -> Option<T> {
        let warn = |error: &anyhow::Error| {
            if self.all[language].failed.set(()).is_ok() {
                let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
                warnings.push(format!("{error:#}. Its files are taken as plain text; mend or remove that skill."));
            }
        };
        result.inspect_err(warn).ok()
    }
}
