//! Checks an extractor on a sample. It must outline the files, whole or cut, and give its facts.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::checks::Checks;
use super::host::Host;
use super::mutations::{check_literals, check_mutations};
use super::sample::Sample;
use crate::plugin::Extractor;
use crate::plugin::types::extractor::{Definition, Outline, Source};
use crate::text::{pluralize, truncate};
use crate::workspace::{Tree, glob_set};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_FILES_TO_CUT: usize = 5;
const MAX_DETAIL_BYTES: usize = 200;

struct SourceFile<'a> {
    path: &'a str,
    text: String,
}

/// Runs the checks for an extractor on one sample.
pub fn check_extractor(checks: &mut Checks, host: &Host, sample: &Sample) {
    let skill = host.skill;
    let Some(manifest) = skill.as_extractor() else {
        return;
    };
    // The check "loads" has passed already.
    let Ok(extractor) = Extractor::load(&host.engine, &skill.name, &skill.component) else {
        return;
    };
    let files = read_sources(&sample.tree, &manifest.sources);

    let hint = "`sources` in skill.toml must match a file. Positions count bytes, and `named-at` is where the name is written.";
    checks.record("outlines", hint, check_outlines(&extractor, &files));

    let hint = "`extract` must give what it can of a source with syntax errors.";
    checks.record("damage", hint, check_cut_files(&extractor, &files));

    let hint = "`facts` may give nothing, but must not fail.";
    let result = check_facts(&extractor, &sample.tree, &manifest.tests);
    checks.record("facts", hint, result);

    if extractor.has_mutations() {
        let sources: Vec<_> = files
            .iter()
            .map(|file| (file.path, file.text.as_str()))
            .collect();
        let hint = "`mutate` must alter some line of the sample, and keep within the changed lines. Positions count bytes.";
        checks.record("mutations", hint, check_mutations(&extractor, &sources));

        let hint = "`literals` may give nothing, but must not fail, even for a cut file. Positions count bytes.";
        checks.record("literals", hint, check_literals(&extractor, &sources));
    }
}

/// Reads the files that match `patterns`, except those that are too large or not UTF-8.
fn read_sources<'a>(tree: &'a Tree, patterns: &[String]) -> Vec<SourceFile<'a>> {
    let globs = glob_set(patterns);
    let mut files = Vec::new();
    for path in tree.paths().filter(|path| globs.is_match(path)) {
        if let Some(bytes) = tree.read(path, MAX_FILE_BYTES)
            && let Ok(text) = String::from_utf8(bytes)
        {
            files.push(SourceFile { path, text });
        }
    }
    files
}

fn check_outlines(extractor: &Extractor, files: &[SourceFile]) -> Result<String> {
    let mut names = Vec::new();
    for file in files {
        let outline = checked_outline(extractor, file.path, &file.text)?;
        for definition in outline.definitions {
            names.push(definition.name);
        }
    }
    ensure!(
        !names.is_empty(),
        "it finds no definition in {}",
        pluralize(files.len(), "file")
    );
    Ok(truncate(&names.join(", "), MAX_DETAIL_BYTES))
}

/// Checks that the extractor copes with the first zero, one, two and three quarters of a file.
fn check_cut_files(extractor: &Extractor, files: &[SourceFile]) -> Result<String> {
    for SourceFile { path, text } in files.iter().take(MAX_FILES_TO_CUT) {
        for quarters in 0..4 {
            let end = text.floor_char_boundary(text.len() * quarters / 4);
            checked_outline(extractor, path, &text[..end])
                .with_context(|| format!("cut after {end} bytes"))?;
        }
    }
    Ok("cut files are outlined too".into())
}

fn check_facts(extractor: &Extractor, tree: &Tree, test_patterns: &[String]) -> Result<String> {
    let test_globs = glob_set(test_patterns);
    let test_paths: Vec<String> = tree
        .paths()
        .filter(|path| test_globs.is_match(path))
        .map(String::from)
        .collect();

    let facts = extractor.facts(tree, &test_paths)?;
    if facts.is_empty() {
        return Ok("none".into());
    }
    let descriptions: Vec<String> = facts
        .iter()
        .map(|fact| format!("{}: {}", fact.topic, fact.text))
        .collect();
    Ok(truncate(&descriptions.join("; "), MAX_DETAIL_BYTES))
}

/// Outlines one file, and checks that every position in the outline fits `text`.
fn checked_outline(extractor: &Extractor, path: &str, text: &str) -> Result<Outline> {
    let extension = Path::new(path).extension().unwrap_or_default();
    let source = Source {
        extension: extension.to_string_lossy().into_owned(),
        text: text.to_owned(),
    };
    let mut outlines = extractor.extract(&[source]).context(path.to_owned())?;
    let outline = outlines.remove(0);

    let definitions = outline.definitions.iter();
    let spans = definitions
        .map(|definition| &definition.whole)
        .chain(&outline.references)
        .chain(&outline.tests);
    for span in spans {
        ensure!(
            text.get(span.start as usize..span.end as usize).is_some(),
            "{path} has no text from byte {} to {}",
            span.start,
            span.end
        );
    }

    for definition in &outline.definitions {
        ensure!(
            is_named_where_it_says(definition, text),
            "{:?} is not written at byte {} of {path}, within its span",
            definition.name,
            definition.named_at
        );
    }
    Ok(outline)
}

/// Returns whether `named_at` lies within the definition, with the name on the rest of that line.
fn is_named_where_it_says(definition: &Definition, text: &str) -> bool {
    if definition.named_at < definition.whole.start {
        return false;
    }
    let from_name = text.get(definition.named_at as usize..definition.whole.end as usize);
    let Some(line) = from_name.and_then(|rest| rest.lines().next()) else {
        return false;
    };
    let first_line_of_name = definition.name.lines().next().unwrap_or_default();
    line.contains(first_line_of_name)
}
