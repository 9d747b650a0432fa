//! Calls an extractor plugin, which outlines the source files of one language.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::adapter::{ExtractorAdapter, MutationsAdapter};
use super::engine::Engine;
use super::loader;
use super::types::extractor::{Fact, Outline, Source};
use super::types::mutations::{Literal, Mutation};
use crate::workspace::Tree;

/// A loaded component of the `context` world. Every error names the plugin and the call.
pub struct Extractor {
    name: String,
    engine: Engine,
    adapter: Arc<dyn ExtractorAdapter>,
    /// This is set if the component also implements the `mutation-source` world.
    mutations: Option<Arc<dyn MutationsAdapter>>,
}

impl Extractor {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        loader::load(engine, name, wasm, "context", |bindings, component| {
            Ok(Self {
                name: name.to_owned(),
                engine: engine.clone(),
                adapter: bindings.adapt_extractor(component.clone())?,
                mutations: bindings.adapt_mutations(component)?,
            })
        })
    }

    /// Returns one outline for each source, in the same order.
    pub fn extract(&self, sources: &[Source]) -> Result<Vec<Outline>> {
        // An outline is cached by its source alone, so the plugin must not see the repository.
        let call = self.engine.new_call(&self.name, None);
        let outlines = self
            .adapter
            .extract(call, sources)?
            .map_err(|cause| self.call_error("extract", &cause))?;

        if outlines.len() != sources.len() {
            let cause = format!(
                "it gave {} answers for {} files",
                outlines.len(),
                sources.len()
            );
            return Err(self.call_error("extract", &cause));
        }
        Ok(outlines)
    }

    /// Asks what a newcomer should know about the project in `tree`. `test_files` are the paths of
    /// the test files in this extractor's language.
    pub fn facts(&self, tree: &Tree, test_files: &[String]) -> Result<Vec<Fact>> {
        let call = self.engine.new_call(&self.name, Some(tree));
        self.adapter
            .facts(call, test_files)?
            .map_err(|cause| self.call_error("facts", &cause))
    }

    /// Returns whether [`Self::mutate`] and [`Self::literals`] can give anything.
    pub fn has_mutations(&self) -> bool {
        self.mutations.is_some()
    }

    /// Returns small faults that start within the bytes in `changed`, with the most telling first.
    pub fn mutate(
        &self,
        path: &str,
        text: &str,
        changed: &[Range<usize>],
    ) -> Result<Vec<Mutation>> {
        let Some(adapter) = &self.mutations else {
            return Ok(Vec::new());
        };
        let call = self.engine.new_call(&self.name, None);
        let mutations = adapter
            .mutate(call, path, text, changed)?
            .flatten()
            .map_err(|cause| self.call_error("mutate", &cause))?;

        for mutation in &mutations {
            if let Some(problem) = mutation_problem(mutation, text, changed) {
                let cause = format!(
                    "its mutation at byte {} of {path} {problem}",
                    mutation.range.start
                );
                return Err(self.call_error("mutate", &cause));
            }
        }
        Ok(mutations)
    }

    /// Returns the literals of a source file.
    pub fn literals(&self, path: &str, text: &str) -> Result<Vec<Literal>> {
        let Some(adapter) = &self.mutations else {
            return Ok(Vec::new());
        };
        let call = self.engine.new_call(&self.name, None);
        let literals = adapter
            .literals(call, path, text)?
            .flatten()
            .map_err(|cause| self.call_error("literals", &cause))?;

        for Literal { range, .. } in &literals {
            if text.get(range.clone()).is_none() {
                let cause = format!(
                    "{path} has no text from byte {} to {}",
                    range.start, range.end
                );
                return Err(self.call_error("literals", &cause));
            }
        }
        Ok(literals)
    }

    fn call_error(&self, function: &str, cause: &str) -> anyhow::Error {
        anyhow!("the plugin {} failed in {function}: {cause}", self.name)
    }
}

/// Says how a mutation breaks the rules of its interface, if it does.
fn mutation_problem(
    mutation: &Mutation,
    text: &str,
    changed: &[Range<usize>],
) -> Option<&'static str> {
    let Some(old_text) = text.get(mutation.range.clone()) else {
        return Some("does not fit the text");
    };
    if !changed
        .iter()
        .any(|range| range.contains(&mutation.range.start))
    {
        Some("is not on a changed line")
    } else if old_text.contains('\n') || mutation.replacement.contains('\n') {
        Some("has a line break")
    } else if old_text == mutation.replacement {
        Some("changes nothing")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutation_must_alter_one_changed_line() {
        for (range, replacement, expected) in [
            (0..2, "e", None),
            (0..1, "e", Some("does not fit the text")),
            (3..9, "e", Some("does not fit the text")),
            (3..4, "e", Some("is not on a changed line")),
            (0..4, "e", Some("has a line break")),
            (0..2, "é", Some("changes nothing")),
        ] {
            let mutation = Mutation {
                range,
                replacement: replacement.into(),
                probe: None,
            };
            assert_eq!(
                mutation_problem(&mutation, "é\nb\nc", &[0..3, 5..6]),
                expected
            );
        }
    }
}
