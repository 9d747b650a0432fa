//! Adds mutants and echoes to the evidence. Both point to a shallow fix, and neither affects the status.

mod changed_file;
mod echoes;
mod languages;
mod mutant_tests;
mod mutants;
mod mutated_lines;
mod test_selection;
mod trial;

use anyhow::Result;

use self::changed_file::changed_files;
use self::languages::Languages;
use super::progress::TestbedProgress;
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use crate::evidence::Evidence;
use crate::text;
use crate::workspace::Tree;

const MAX_PROBLEM_BYTES: usize = 300;

/// The patch whose strength is to be measured.
pub struct StrengthRequest<'a> {
    pub after: &'a Tree,
    pub overrides: &'a FileRoleOverrides,
    /// This is the issue's text, or empty if there is no issue.
    pub issue: &'a str,
    /// Whether to try mutants. Echoes need no test run, so they are always looked for.
    pub mutants: bool,
}

/// Fills in the echoes and the mutants of `evidence`, which must come from measuring the same patch
/// in the same testbed. A failure becomes a note there, so only an interruption is an error.
pub fn measure_strength(
    testbed: &mut Testbed,
    request: &StrengthRequest,
    evidence: &mut Evidence,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    evidence.mutants = request.mutants.then(Vec::new);
    if evidence.code_files.is_empty() {
        return Ok(());
    }

    if let Err(error) = add_measures(testbed, request, evidence, progress) {
        testbed.sandbox.interrupt.check()?;
        let note = failure_note("Mutants and echoes", &error);
        evidence.strength_notes.push(note);
    }
    Ok(())
}

fn add_measures(
    testbed: &mut Testbed,
    request: &StrengthRequest,
    evidence: &mut Evidence,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let after = request.after;
    let before = split_patch(testbed, after, request.overrides)?.before;
    let mut fix = changed_files(&before, after)?;
    let tests = changed_files(&testbed.base, &before)?;

    let (languages, errors) = Languages::load(testbed, &fix);
    for error in &errors {
        let note = failure_note("Mutants and echoes", error);
        evidence.strength_notes.push(note);
    }
    fix.retain(|file| languages.extractor_of(&file.path).is_some());

    match echoes::find(testbed, &languages, &fix, &tests, request.issue) {
        Ok(echoes) => evidence.echoes = echoes,
        Err(error) => evidence.strength_notes.push(failure_note("Echoes", &error)),
    }
    testbed.sandbox.interrupt.check()?;

    if request.mutants && evidence.unfinished.is_none() {
        let lines = mutated_lines::find(testbed, &languages, &fix);
        let result =
            lines.and_then(|lines| mutants::try_all(testbed, after, &lines, evidence, progress));
        if let Err(error) = result {
            testbed.sandbox.interrupt.check()?;
            evidence
                .strength_notes
                .push(failure_note("Mutants", &error));
        }
        testbed.copy.switch(after)?;
    }
    Ok(())
}

fn failure_note(measures: &str, error: &anyhow::Error) -> String {
    let problem = text::first_line(&format!("{error:#}"), MAX_PROBLEM_BYTES);
    format!(
        "{measures} may be missing: {}.",
        problem.trim_end_matches('.')
    )
}
