//! What an extractor must do with a sample: outline its files, whole or cut, and give its facts.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Checks, Sample};
use crate::plugin::Extractor;
use crate::plugin::types::extractor::{Outline, Source};
use crate::text::{self, pluralize};
use crate::workspace::glob_set;

const LARGEST_FILE: usize = 1 << 20;

impl Checks<'_> {
    pub(super) fn try_extractor(&mut self, sample: &Sample) {
        let loaded = Extractor::load(&self.engine, &self.skill.name, &self.skill.component);
        let (Some(wishes), Ok(extractor)) = (self.skill.as_extractor(), loaded) else {
            return;
        };
        let (sources, tests, tree) = (
            glob_set(&wishes.sources),
            glob_set(&wishes.tests),
            &sample.tree,
        );
        let read = |path| {
            Some((
                path,
                String::from_utf8(tree.read(path, LARGEST_FILE)?).ok()?,
            ))
        };
        let files: Vec<_> = tree
            .paths()
            .filter(|path| sources.is_match(path))
            .filter_map(read)
            .collect();

        let advice = "`sources` in skill.toml must match a file. Positions count bytes, and `named-at` is where the name is written.";
        self.expect("outlines", advice, |_| {
            let mut names = Vec::new();
            for (path, text) in &files {
                names.extend(
                    outline(&extractor, path, text)?
                        .definitions
                        .into_iter()
                        .map(|found| found.name),
                );
            }
            ensure!(
                !names.is_empty(),
                "it finds no definition in {}",
                pluralize(files.len(), "file")
            );
            Ok(text::truncate(&names.join(", "), 200))
        });
        self.expect(
            "damage",
            "`extract` must give what it can of a source with syntax errors.",
            |_| {
                for ((path, text), quarters) in files
                    .iter()
                    .take(5)
                    .flat_map(|file| (0..4).map(move |part| (file, part)))
                {
                    let cut = &text[..text.floor_char_boundary(text.len() * quarters / 4)];
                    outline(&extractor, path, cut)
                        .with_context(|| format!("cut after {} bytes", cut.len()))?;
                }
                Ok("cut files are outlined too".into())
            },
        );
        self.expect(
            "facts",
            "`facts` may give nothing, but must not fail.",
            |_| {
                let tests: Vec<String> = tree
                    .paths()
                    .filter(|path| tests.is_match(path))
                    .map(String::from)
                    .collect();
                let facts = extractor
                    .facts(tree, &tests)?
                    .into_iter()
                    .map(|fact| format!("{}: {}", fact.topic, fact.text));
                Ok(facts
                    .reduce(|all, fact| format!("{all}; {fact}"))
                    .map_or("none".into(), |all| text::truncate(&all, 200)))
            },
        );
    }
}

fn outline(extractor: &Extractor, path: &str, text: &str) -> Result<Outline> {
    let extension = Path::new(path)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let outline = extractor
        .extract(&[Source {
            extension,
            text: text.to_owned(),
        }])
        .context(path.to_owned())?
        .remove(0);
    let wholes = outline
        .definitions
        .iter()
        .map(|definition| &definition.whole);
    for span in wholes.chain(&outline.references).chain(&outline.tests) {
        let is_text = text.get(span.start as usize..span.end as usize).is_some();
        ensure!(
            is_text,
            "{path} has no text from byte {} to {}",
            span.start,
            span.end
        );
    }
    for definition in &outline.definitions {
        let line = text
            .get(definition.named_at as usize..definition.whole.end as usize)
            .and_then(|rest| rest.lines().next());
        let is_named = definition.named_at >= definition.whole.start
            && line.is_some_and(|line| {
                line.contains(definition.name.lines().next().unwrap_or_default())
            });
        ensure!(
            is_named,
            "{:?} is not written at byte {} of {path}, within its span",
            definition.name,
            definition.named_at
        );
    }
    Ok(outline)
}
