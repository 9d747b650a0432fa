//! Asks the plugins for mutations of the fix, and decides in which order their lines are tried.

use std::path::Path;

use anyhow::Result;

use super::changed_file::ChangedFile;
use super::languages::Languages;
use crate::plugin::types::mutations::Mutation;
use crate::testbed::affected::project_of;
use crate::testbed::state::Testbed;
use crate::workspace::glob_set;

/// A line is given up if this many of its mutations do not build.
const MAX_MUTATIONS_PER_LINE: usize = 3;
/// The diff of a long line shows this much on each side of the change.
const MAX_CONTEXT_BYTES: usize = 60;
const MAX_CHANGED_BYTES: usize = 120;

/// A line of the fix, with the ways to alter it.
pub(super) struct MutatedLine<'a> {
    pub file: &'a ChangedFile,
    /// This is counted from 1.
    pub number: usize,
    /// The best comes first. The others stand in if it does not build.
    pub mutations: Vec<Mutation>,
}

/// Returns the lines that can be mutated. The files take turns, so that a limit leaves none out.
pub(super) fn find<'a>(
    testbed: &Testbed,
    languages: &Languages,
    fix: &'a [ChangedFile],
) -> Result<Vec<MutatedLine<'a>>> {
    let mut ranked_lines = Vec::new();
    for file in fix
        .iter()
        .filter(|file| is_tested_code(testbed, &file.path))
    {
        if let Some(extractor) = languages.extractor_of(&file.path) {
            let mutations = extractor.mutate(&file.path, &file.text, &file.changed)?;
            ranked_lines.extend(group_by_line(file, mutations).into_iter().enumerate());
        }
    }
    ranked_lines.sort_by_key(|(rank, _)| *rank);
    Ok(ranked_lines.into_iter().map(|(_, line)| line).collect())
}

/// A program that set-up reads is left alone, because altering it would change what is installed.
fn is_tested_code(testbed: &Testbed, path: &str) -> bool {
    let mut projects = testbed.main_suites();
    project_of(&testbed.projects, Path::new(path)).is_some()
        && !projects.any(|project| glob_set(&project.setup.inputs).is_match(path))
}

fn group_by_line(file: &ChangedFile, mutations: Vec<Mutation>) -> Vec<MutatedLine<'_>> {
    let mut lines: Vec<MutatedLine> = Vec::new();
    for mutation in mutations {
        let number = file.line_at(mutation.range.start);
        match lines.iter_mut().find(|line| line.number == number) {
            Some(line) if line.mutations.len() == MAX_MUTATIONS_PER_LINE => {}
            Some(line) => line.mutations.push(mutation),
            None => lines.push(MutatedLine {
                file,
                number,
                mutations: vec![mutation],
            }),
        }
    }
    lines
}

/// Writes the line before and after `mutation`, with an arrow between them.
pub(super) fn describe_change(text: &str, mutation: &Mutation) -> String {
    let range = mutation.range.clone();
    let start = text[..range.start]
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .trim_start();
    let end = text[range.end..]
        .split('\n')
        .next()
        .unwrap_or_default()
        .trim_end();
    let start = match start.len().checked_sub(MAX_CONTEXT_BYTES) {
        Some(excess @ 1..) => format!("…{}", &start[start.ceil_char_boundary(excess)..]),
        _ => start.to_owned(),
    };
    let end = shorten(end, MAX_CONTEXT_BYTES);

    let old = shorten(&text[range], MAX_CHANGED_BYTES);
    let new = shorten(&mutation.replacement, MAX_CHANGED_BYTES);
    format!("{start}{old}{end} → {start}{new}{end}")
}

fn shorten(text: &str, max_bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(max_bytes)];
    let mark = if kept.len() < text.len() { "…" } else { "" };
    format!("{kept}{mark}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change_in(text: &str) -> String {
        let offset = text.find('<').unwrap();
        let mutation = Mutation {
            range: offset..offset + 1,
            replacement: "<=".into(),
            probe: None,
        };
        describe_change(text, &mutation)
    }

    #[test]
    fn a_change_is_one_short_line() {
        assert_eq!(change_in("a\r\n  if a < b:\r\nb"), "if a < b: → if a <= b:");

        let long = "é".repeat(100);
        let kept = "é".repeat(29);
        let expected = format!("…{kept} < {kept}… → …{kept} <= {kept}…");
        assert_eq!(change_in(&format!("{long} < {long}")), expected);
    }
}
