//! Checks the `mutation-source` world of an extractor. `Extractor` itself refuses an answer that
//! does not fit its source, so these checks only have to make the calls.

use std::slice;

use anyhow::{Context, Result, ensure};

use crate::plugin::Extractor;
use crate::text::{pluralize, truncate};

/// An author reads the detail to see what the plugin does, so it is longer than other checks'.
const MAX_DETAIL_BYTES: usize = 1000;

/// Asks for the mutations of each whole file, of its first half, and of the file cut to that half.
/// A source is a path and its text.
pub fn check_mutations(extractor: &Extractor, sources: &[(&str, &str)]) -> Result<String> {
    let mut descriptions = Vec::new();
    for &(path, text) in sources {
        for mutation in extractor.mutate(path, text, slice::from_ref(&(0..text.len())))? {
            let line = text[..mutation.range.start].matches('\n').count() + 1;
            let old_text = &text[mutation.range];
            descriptions.push(format!("{line}: {old_text} → {}", mutation.replacement));
        }

        let half = first_half(text);
        let changed = 0..half.rfind('\n').map_or(0, |offset| offset + 1);
        extractor.mutate(path, text, slice::from_ref(&changed))?;
        extractor
            .mutate(path, half, slice::from_ref(&changed))
            .with_context(|| format!("cut after {} bytes", half.len()))?;
    }
    ensure!(
        !descriptions.is_empty(),
        "it finds no mutation in {}",
        pluralize(sources.len(), "file")
    );
    Ok(truncate(&descriptions.join(", "), MAX_DETAIL_BYTES))
}

/// Asks for the literals of each file, whole and cut, and names those that are compared.
pub fn check_literals(extractor: &Extractor, sources: &[(&str, &str)]) -> Result<String> {
    let mut compared = Vec::new();
    for &(path, text) in sources {
        let literals = extractor.literals(path, text)?.into_iter();
        compared.extend(
            literals
                .filter(|literal| literal.is_compared)
                .map(|literal| &text[literal.range]),
        );

        let half = first_half(text);
        extractor
            .literals(path, half)
            .with_context(|| format!("cut after {} bytes", half.len()))?;
    }
    if compared.is_empty() {
        return Ok("none is compared".into());
    }
    Ok(truncate(
        &format!("compared: {}", compared.join(" ")),
        MAX_DETAIL_BYTES,
    ))
}

fn first_half(text: &str) -> &str {
    &text[..text.floor_char_boundary(text.len() / 2)]
}
