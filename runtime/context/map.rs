//! The ranked map: the likeliest files with their definitions, their most relevant code, and its tests.

use std::collections::BTreeMap;

use super::budget::Budget;
use super::index::File;
use super::rank::{Passage, Ranked, Reading};
use crate::text;

pub const FILES: usize = 12;
const TEST_FILES: usize = 2;
const TESTS_A_FILE: usize = 2;
/// A file that scores this much lower than the best has its passages count for 1/e as much.
const FALLOFF: f32 = 2.0;
/// The share of the best passage's worth below which one is only noise.
const LEAST_WORTH: f32 = 0.2;

pub struct Map<'a> {
    pub text: String,
    /// The files of which it shows code.
    pub quoted: Vec<&'a str>,
}

pub fn draw<'a>(
    ranking: &[Ranked<'a>],
    tests: &[(File<'a>, Reading)],
    budget: &mut Budget,
) -> Map<'a> {
    let outlines = budget.share(25, |budget| outlines(ranking, budget));
    let tests = budget.share(30, |budget| {
        let best = tests.iter().take(TEST_FILES).enumerate();
        let mut passages: Vec<_> = best
            .flat_map(|(rank, (_, own))| {
                own.passages
                    .iter()
                    .take(TESTS_A_FILE)
                    .zip(0..)
                    .map(move |(each, place)| (place, rank, each))
            })
            .collect();
        passages.sort_by_key(|(place, rank, _)| (*place, *rank));
        let sources: Vec<_> = tests
            .iter()
            .map(|(file, reading)| (file.path, reading))
            .collect();
        quote(
            "Existing tests:",
            &sources,
            passages
                .into_iter()
                .map(|(_, rank, passage)| (rank, passage)),
            budget,
        )
    });
    let code = relevant_code(ranking, budget);
    let parts = [outlines, code.text, tests.text]
        .into_iter()
        .filter(|part| !part.is_empty());
    Map {
        text: parts.collect::<Vec<_>>().join("\n"),
        quoted: [code.quoted, tests.quoted].concat(),
    }
}

/// Each file's name, and then the signatures of as many of their best definitions as fit.
fn outlines(ranking: &[Ranked], budget: &mut Budget) -> String {
    let named = ranking
        .iter()
        .take_while(|ranked| budget.admit(ranked.file.path))
        .count();
    let outline = |ranked: &Ranked| {
        let mut signatures = BTreeMap::new();
        if let Some(reading) = &ranked.reading {
            let (outline, lines) = (&reading.document.outline, reading.document.lines());
            for symbol in reading.symbols() {
                let holders = outline
                    .definitions
                    .iter()
                    .filter(|each| each.lines().contains(&symbol.line));
                let new = holders.filter(|each| !signatures.contains_key(&each.line));
                let new: BTreeMap<_, _> = new
                    .map(|each| {
                        (
                            each.line,
                            format!("{}\t{}", each.line, each.signature(&lines)),
                        )
                    })
                    .collect();
                if budget.admit(&new.values().cloned().collect::<Vec<_>>().join("\n")) {
                    signatures.extend(new);
                }
            }
        }
        [ranked.file.path.to_owned()]
            .into_iter()
            .chain(signatures.into_values())
            .collect::<Vec<_>>()
            .join("\n")
    };
    ranking[..named]
        .iter()
        .map(outline)
        .collect::<Vec<_>>()
        .join("\n")
}

fn relevant_code<'a>(ranking: &[Ranked<'a>], budget: &mut Budget) -> Map<'a> {
    let (mut sources, mut passages) = (Vec::new(), Vec::new());
    for (ranked, reading) in ranking
        .iter()
        .filter_map(|ranked| Some((ranked, ranked.reading.as_ref()?)))
    {
        let of_file = ((ranked.score - ranking[0].score) / FALLOFF).exp();
        let worth =
            |passage: &Passage| of_file * (passage.score / reading.passages[0].score).powi(2);
        passages.extend(
            reading
                .best_passages()
                .map(|passage| (worth(passage), sources.len(), passage)),
        );
        sources.push((ranked.file.path, reading));
    }
    passages.retain(|(worth, ..)| *worth >= LEAST_WORTH);
    passages.sort_by(|(one, ..), (other, ..)| other.total_cmp(one));
    quote(
        "The code that matches best:",
        &sources,
        passages
            .into_iter()
            .map(|(_, source, passage)| (source, passage)),
        budget,
    )
}

/// Takes each of `passages` that still fits, and shows them by file and line.
fn quote<'a, 'p>(
    heading: &str,
    sources: &[(&'a str, &Reading)],
    passages: impl Iterator<Item = (usize, &'p Passage)>,
    budget: &mut Budget,
) -> Map<'a> {
    let enclosed = |path: &str, code: &str| format!("<code path={path:?}>\n{code}\n</code>");
    let mut chosen: BTreeMap<usize, BTreeMap<usize, String>> = BTreeMap::new();
    for (source, passage) in passages {
        let (path, reading) = sources[source];
        let mut code = text::numbered(&reading.document.text, passage.lines.clone());
        // The middle of a long definition says whose it is.
        if let Some(own) = reading
            .definition_of(passage)
            .filter(|own| own.line < *passage.lines.start())
        {
            code.insert_str(0, &format!("[in {}]\n", own.full_name()));
        }
        let overhead = match chosen.contains_key(&source) {
            true => String::new(),
            false => enclosed(path, "") + if chosen.is_empty() { heading } else { "" },
        };
        if budget.admit(&(overhead + &code + "\n")) {
            chosen
                .entry(source)
                .or_default()
                .insert(*passage.lines.start(), code);
        }
    }
    let quoted: Vec<&str> = chosen.keys().map(|source| sources[*source].0).collect();
    let blocks = quoted
        .iter()
        .zip(chosen.into_values())
        .map(|(path, own)| enclosed(path, &Vec::from_iter(own.into_values()).join("\n\n")));
    let lines: Vec<_> = (!quoted.is_empty())
        .then(|| heading.to_owned())
        .into_iter()
        .chain(blocks)
        .collect();
    Map {
        text: lines.join("\n"),
        quoted,
    }
}
